"""A made-up cluster, with objects of the size and variety that real ones have.

Each node runs three DaemonSet pods. The other pods come in workloads of 40: half are in a mesh, a tenth are
StatefulSets with volumes, and a tenth have anti-affinity or spread. Each Deployment has ten old ReplicaSets. Each
tenant has one policy, and an equal share of the nodes. There are no devices.

Texts that differ between objects of one form have a fixed length, so that `samples` can exchange them in protobuf.
"""

import hashlib
import uuid
from dataclasses import dataclass

import mesh
from localcluster import Json, objects

DAEMONS = ("network-agent", "log-shipper", "node-exporter")
TENANT_FAULT = "KernelDeadlock"
_HEALTHY = (TENANT_FAULT, "ReadonlyFilesystem", "MemoryPressure", "DiskPressure", "PIDPressure", "NetworkUnavailable")
PODS_PER_WORKLOAD = 40
REVISIONS = 11  # A Deployment keeps ten old ReplicaSets by default.
FORMS = 20  # Workloads whose numbers differ by this differ only in their names.


def digest(text: str, length: int = 64) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:length]


def uid_of(text: str) -> str:
    return str(uuid.uuid5(uuid.NAMESPACE_DNS, text))


def node_name(index: int) -> str:
    return f"ip-{address(index).replace('.', '-')}.eu-west-1.compute.internal"


def address(index: int) -> str:
    return f"10.{100 + index // 22_500}.{100 + index // 150 % 150}.{100 + index % 150}"


def zone_name(node_index: int) -> str:
    return f"eu-west-1{'abc'[node_index % 3]}"


def tenant_name(index: int) -> str:
    return f"team-{index:04}"


def tenant(name: str) -> Json:
    return objects.tenant(name, f"example.com/team={name}")


def policy(namespace: str, cordon_only: bool = True) -> Json:
    text = f"""
        nodeSelector: example.com/team={namespace}
        conditions: [{TENANT_FAULT}, "Ready=Unknown,10m"]
        protectedPodAnnotations: [example.com/keep=true]
        maxGracePeriod: 5m
        maxCordoned: 100%
        drainBuffer: 0
        skipDrain: {str(cordon_only).lower()}
    """
    return objects.policy(namespace, text)


def node(index: int, team: str) -> Json:
    name, zone = node_name(index), zone_name(index)
    labels = {
        "beta.kubernetes.io/arch": "amd64",
        "beta.kubernetes.io/instance-type": "m6i.8xlarge",
        "beta.kubernetes.io/os": "linux",
        "example.com/capacity-type": "on-demand",
        "example.com/node-image": "ami-0c1f2e3d4b5a69788",
        "example.com/team": team,
        "failure-domain.beta.kubernetes.io/region": "eu-west-1",
        "failure-domain.beta.kubernetes.io/zone": zone,
        "kubernetes.io/arch": "amd64",
        "node.kubernetes.io/instance-type": "m6i.8xlarge",
        "topology.kubernetes.io/region": "eu-west-1",
        "topology.kubernetes.io/zone": zone,
    }
    made = objects.node(name, labels, "32", "128Gi", providerID=f"aws:///{zone}/i-{digest(name, 17)}")
    made["metadata"]["annotations"] = {"volumes.kubernetes.io/controller-managed-attach-detach": "true"}
    status = made["status"]
    status["conditions"] += [objects.condition(kind, "False", 86400) for kind in _HEALTHY]
    for condition in status["conditions"]:
        condition.update(reason=f"KubeletReports{condition['type']}", message="the kubelet is posting this status")
    status["addresses"] = [{"type": "Hostname", "address": name}, {"type": "InternalDNS", "address": name}]
    status["nodeInfo"] = {"machineID": digest(name, 32), "bootID": uid_of(name), "kubeletVersion": "v1.34.3"}
    status["nodeInfo"].update(kernelVersion="6.1.0-28-cloud-amd64", osImage="Debian GNU/Linux 12 (bookworm)")
    images = [f"registry.example.com/apps/image-{number}" for number in range(18)]
    status["images"] = [{"names": [f"{i}@sha256:{digest(i)}", f"{i}:v1.2.3"], "sizeBytes": 123456789} for i in images]
    return made


def _container(app: str, name: str, millicores: int) -> Json:
    probe = {"httpGet": {"path": "/healthz", "port": 8080, "scheme": "HTTP"}, "periodSeconds": 10}
    return {
        "name": name,
        "image": f"registry.example.com/apps/{name}@sha256:{digest(app)}",
        "env": [{"name": f"SETTING_NUMBER_{number}", "value": digest(app, 24)} for number in range(6)],
        "ports": [{"containerPort": 8080, "protocol": "TCP"}],
        "resources": {"requests": {"cpu": f"{millicores}m", "memory": "256Mi"}, "limits": {"memory": "512Mi"}},
        "readinessProbe": probe,
        "volumeMounts": [{"name": "config", "mountPath": "/etc/app", "readOnly": True}],
    }


def _tolerations(*causes: str) -> list[Json]:
    return [{"key": f"node.kubernetes.io/{cause}", "operator": "Exists", "effect": "NoExecute"} for cause in causes]


@dataclass(frozen=True)
class Workload:
    namespace: str
    app: str
    kind: str = "ReplicaSet"
    number: int = 1  # Varies the requests. One in ten has anti-affinity or spread, and every other one is in the mesh.

    def pod_name(self, replica: int) -> str:
        if self.kind == "StatefulSet":
            return f"{self.app}-{10 + replica}"
        return f"{self.app}-{digest(self.app, 10)}-{replica:05x}"

    def controller_name(self) -> str:
        return f"{self.app}-{digest(self.app, 10)}" if self.kind == "ReplicaSet" else self.app

    def controller(self, replicas: int) -> Json:
        pod = self.pod(self.app, "")
        labels, annotations = pod["metadata"]["labels"], pod["metadata"]["annotations"]
        template = {"metadata": {"labels": labels, "annotations": annotations}, "spec": pod["spec"]}
        template["spec"].pop("affinity", None)
        spec: Json = {"selector": {"matchLabels": labels}, "template": template}
        metadata: Json = {"labels": labels}
        if self.kind != "DaemonSet":
            spec["replicas"] = replicas
        if self.kind == "ReplicaSet":
            owner = {"apiVersion": "apps/v1", "kind": "Deployment", "name": self.app, "controller": True}
            metadata["ownerReferences"] = [{**owner, "uid": uid_of(self.namespace + self.app)}]
        return objects.manifest(self.kind, self.controller_name(), self.namespace, metadata, spec=spec)

    def pod(self, name: str, on_node: str) -> Json:
        """As its controller makes it."""
        labels = {
            "app.kubernetes.io/name": self.app,
            "app.kubernetes.io/part-of": self.namespace,
            "app.kubernetes.io/version": "1.2.3",
            "pod-template-hash": digest(self.app, 10),
        }
        if self.kind == "StatefulSet":
            labels["statefulset.kubernetes.io/pod-name"] = name
        annotations = {"prometheus.io/scrape": "true", "checksum/config": digest(self.app)}
        made = objects.pod(name, self.namespace, on_node, labels, annotations, self.kind)
        (owner,) = made["metadata"]["ownerReferences"]
        owner.update(name=self.controller_name(), uid=uid_of(self.namespace + self.app))
        made["spec"].update(
            containers=[_container(self.app, "app", 50 + self.number % FORMS * 25)],
            volumes=[{"name": "config", "configMap": {"name": self.app, "defaultMode": 420}}],
            tolerations=_tolerations("not-ready", "unreachable"),
            **self._constraints(on_node),
        )
        if self.kind == "StatefulSet":
            made["spec"]["volumes"].append({"name": "data", "persistentVolumeClaim": {"claimName": f"data-{name}"}})
        if self.number % 2 == 0:
            mesh.inject(made, self.app)
        return made

    def _constraints(self, on_node: str) -> Json:
        required = "requiredDuringSchedulingIgnoredDuringExecution"
        peers = {"labelSelector": {"matchLabels": {"app.kubernetes.io/name": self.app}}}
        if self.kind == "DaemonSet":
            term = {"matchFields": [{"key": "metadata.name", "operator": "In", "values": [on_node]}]}
            return {"affinity": {"nodeAffinity": {required: {"nodeSelectorTerms": [term]}}}}
        if self.number % FORMS == 2:
            return {"affinity": {"podAntiAffinity": {required: [{**peers, "topologyKey": "kubernetes.io/hostname"}]}}}
        if self.number % FORMS == 11:
            spread = {"topologyKey": "topology.kubernetes.io/zone", "maxSkew": 1, "whenUnsatisfiable": "DoNotSchedule"}
            return {"topologySpreadConstraints": [{**peers, **spread}]}
        return {}


@dataclass(frozen=True)
class Fleet:
    """Each node runs the three DaemonSets. The other pods come in workloads of 40, a tenth of them StatefulSets."""

    nodes: int
    pods: int
    tenants: int

    def scaled(self, factor: float) -> "Fleet":
        return Fleet(*(max(1, round(count * factor)) for count in (self.nodes, self.pods, self.tenants)))

    def __str__(self) -> str:
        return f"{self.nodes:,} nodes, {self.pods:,} pods, {self.tenants:,} tenants"

    def node(self, index: int) -> Json:
        return node(index, tenant_name(index % self.tenants))

    def locate(self, index: int) -> tuple[Workload, int, str]:
        """A pod's workload, its number in that workload, and its node."""
        daemon, host = divmod(index, self.nodes)
        if daemon < len(DAEMONS):
            return Workload("kube-system", DAEMONS[daemon], "DaemonSet", daemon), host, node_name(host)
        number, replica = divmod(index - len(DAEMONS) * self.nodes, PODS_PER_WORKLOAD)
        return self._workload(number), replica, node_name(host)

    def stateful_pods(self) -> list[int]:
        first = len(DAEMONS) * self.nodes
        return [index for index in range(first, self.pods) if _is_stateful((index - first) // PODS_PER_WORKLOAD)]

    def workloads(self, kind: str) -> list[Workload]:
        daemons = range(0, len(DAEMONS) * self.nodes, self.nodes)
        every = (self.locate(index)[0] for index in (*daemons, *range(daemons.stop, self.pods, PODS_PER_WORKLOAD)))
        return [workload for workload in every if workload.kind == kind]

    def first_of_each_form(self) -> list[int]:
        daemons = range(0, len(DAEMONS) * self.nodes, self.nodes)
        others = range(daemons.stop, daemons.stop + FORMS * PODS_PER_WORKLOAD, PODS_PER_WORKLOAD)
        return [*daemons, *others]

    def _workload(self, number: int) -> Workload:
        kind = "StatefulSet" if _is_stateful(number) else "ReplicaSet"
        return Workload(tenant_name(number % self.tenants), f"service-{number:05}", kind, number)


def _is_stateful(workload_number: int) -> bool:
    return workload_number % FORMS in (4, 15)
