"""Any number of a fleet's objects in protobuf, as a running cluster has them.

A real API server stores one sample of each form, written by the usual managers, and so adds the defaults and the
managedFields. The others are copies of its bytes, with the names exchanged.
"""

import functools
import json
from collections.abc import Callable, Mapping
from contextlib import closing
from dataclasses import dataclass

import fleet
import wire
from localcluster import Api, ControlPlane, Json, objects
from localcluster.api import path_of

Texts = Mapping[bytes, bytes]

_SAMPLE_FLEET = fleet.Fleet(nodes=10, pods=1_000, tenants=1)
_CONTROLLERS = ("ReplicaSet", "StatefulSet", "DaemonSet")
_DRIVER = "ebs.csi.aws.com"


def _texts(**texts: str) -> Texts:
    return {name.encode(): text.encode() for name, text in texts.items()}


def _hex(index: int, salt: int) -> str:
    return f"{(index * 16 + salt) * 0x9E3779B97F4A7C15F39CC0605CEDC835 % 2**128:032x}"


def _uid(index: int, salt: int) -> str:
    digits = _hex(index, salt)
    return f"{digits[:8]}-{digits[8:12]}-{digits[12:16]}-{digits[16:20]}-{digits[20:]}"


def node_uid(index: int) -> str:
    return _uid(index, 1)


def _of_node(size: fleet.Fleet, index: int) -> Texts:
    name, team, zone = fleet.node_name(index), fleet.tenant_name(index % size.tenants), fleet.zone_name(index)
    return _texts(name=name, uid=node_uid(index), team=team, zone=zone, boot=fleet.uid_of(name))


def _of_workload(workload: fleet.Workload) -> Texts:
    namespace, app = workload.namespace, workload.app
    owner = fleet.uid_of(namespace + app)
    return _texts(namespace=namespace, app=app, owner=owner, digest=fleet.digest(app), hash=fleet.digest(app, 10))


def _of_revision(workload: fleet.Workload, age: int) -> Texts:
    revision = f"{workload.app} {age}" if age else workload.app
    return {**_of_workload(workload), **_texts(hash=fleet.digest(revision, 10), uid=fleet.uid_of(revision))}


def _of_pod(size: fleet.Fleet, index: int) -> Texts:
    workload, replica, node = size.locate(index)
    name, sandbox = workload.pod_name(replica), _hex(index, 3) * 2
    return _texts(name=name, node=node, uid=_uid(index, 2), address=fleet.address(index), sandbox=sandbox)


def _plain_name(index: int) -> str:
    return f"plain-{index:07}"


def _of_storage(size: fleet.Fleet, pod_index: int, salt: int) -> Texts:
    workload, replica, node = size.locate(pod_index)
    claim, volume = f"data-{workload.pod_name(replica)}", f"pvc-{_uid(pod_index, 4)}"
    zone, uid = fleet.zone_name(pod_index % size.nodes), _uid(pod_index, salt)
    return _texts(namespace=workload.namespace, claim=claim, volume=volume, node=node, zone=zone, uid=uid)


def _network_annotations(address: str, sandbox: str) -> Json:
    network = [{"name": "k8s-pod-network", "interface": "eth0", "ips": [address], "default": True, "dns": {}}]
    return {
        "cni.projectcalico.org/containerID": sandbox,
        "cni.projectcalico.org/podIP": f"{address}/32",
        "cni.projectcalico.org/podIPs": f"{address}/32",
        "k8s.v1.cni.cncf.io/network-status": json.dumps(network, indent=4),
    }


def _running(spec: Json, address: str, sandbox: str) -> Json:
    def status_of(container: Json, state: Json) -> Json:
        copied = {key: container[key] for key in ("name", "image", "resources", "volumeMounts") if key in container}
        ids = {"containerID": f"containerd://{sandbox}", "imageID": container["image"]}
        return {
            **copied,
            **ids,
            "allocatedResources": container["resources"]["requests"],
            "ready": True,
            "state": state,
        }

    now = objects.timestamp()
    steps = ("PodReadyToStartContainers", "Initialized", "Ready", "ContainersReady", "PodScheduled")
    done = {"terminated": {"exitCode": 0, "reason": "Completed", "startedAt": now, "finishedAt": now}}
    return {
        "phase": "Running",
        "startTime": now,
        "conditions": [{"type": step, "status": "True", "lastTransitionTime": now} for step in steps],
        "hostIP": "10.99.0.1",
        "podIP": address,
        "podIPs": [{"ip": address}],
        "containerStatuses": [status_of(each, {"running": {"startedAt": now}}) for each in spec["containers"]],
        "initContainerStatuses": [status_of(each, done) for each in spec.get("initContainers", [])],
    }


def _claim_and_volume(texts: Texts) -> tuple[Json, Json]:
    namespace, claim, volume, node, zone = (
        texts[key].decode() for key in (b"namespace", b"claim", b"volume", b"node", b"zone")
    )
    both = {"accessModes": ["ReadWriteOnce"], "storageClassName": "gp3", "volumeMode": "Filesystem"}
    notes = {"pv.kubernetes.io/bind-completed": "yes", "volume.kubernetes.io/selected-node": node}
    request = {**both, "resources": {"requests": {"storage": "100Gi"}}, "volumeName": volume}
    term = {"matchExpressions": [{"key": "topology.kubernetes.io/zone", "operator": "In", "values": [zone]}]}
    offer = {
        **both,
        "capacity": {"storage": "100Gi"},
        "csi": {"driver": _DRIVER, "volumeHandle": volume, "fsType": "ext4"},
        "claimRef": {"kind": "PersistentVolumeClaim", "namespace": namespace, "name": claim},
        "nodeAffinity": {"required": {"nodeSelectorTerms": [term]}},
    }
    return (
        objects.manifest("PersistentVolumeClaim", claim, namespace, {"annotations": notes}, spec=request),
        objects.manifest(
            "PersistentVolume", volume, "", {"annotations": {"pv.kubernetes.io/provisioned-by": _DRIVER}}, spec=offer
        ),
    )


def _template(message: bytes, texts: Texts) -> bytes:
    template = message.replace(b"%", b"%%")
    for name, text in sorted(texts.items(), key=lambda entry: -len(entry[1])):
        template = template.replace(text, b"%(" + name + b")b")
    return template


@dataclass(frozen=True)
class Collection:
    kind: str
    count: int
    message: Callable[[int], bytes]
    etcd_key: Callable[[int], str]


class Samples:
    """It leaves nothing but namespaces in the cluster."""

    def __init__(self, cluster: ControlPlane) -> None:
        self._api: Api = cluster.api
        size = _SAMPLE_FLEET
        self._api.create(objects.tenant(fleet.tenant_name(0)))
        self._pods = {self._form(size.locate(index)[0]): self._sample_pod(index) for index in size.first_of_each_form()}
        node, texts = size.node(0), _of_node(size, 0)
        self._node = self._sample(node, texts, "kubelet")
        lease = {
            "holderIdentity": fleet.node_name(0),
            "leaseDurationSeconds": 40,
            "renewTime": "2026-01-01T00:00:00.500000Z",
        }
        self._lease = self._sample(
            objects.manifest("Lease", fleet.node_name(0), "kube-node-lease", spec=lease), texts, "kubelet"
        )
        texts = _of_storage(size, size.stateful_pods()[0], 4)
        bound: Json = {"status": {"phase": "Bound"}}
        self._claim, self._volume = (
            self._sample(item, texts, "kube-controller-manager", ("kube-controller-manager", "status", bound))
            for item in _claim_and_volume(texts)
        )
        self._controllers = {kind: [self._sample_controller(kind)] for kind in _CONTROLLERS if kind != "DaemonSet"}
        # Their names differ in length, so none can be a copy of another.
        self._controllers["DaemonSet"] = [
            self._sample_controller("DaemonSet", number=number) for number in range(len(fleet.DAEMONS))
        ]
        self._old_replica_set = self._sample_controller("ReplicaSet", replicas=0)
        plain = objects.pod(_plain_name(0), "default", fleet.node_name(0))
        self._plain_pod = self._sample(plain, _texts(name=_plain_name(0), node=fleet.node_name(0)), "kubectl")

    def of(self, size: fleet.Fleet) -> dict[str, Collection]:
        """By resource."""
        stateful = size.stateful_pods()

        @functools.lru_cache(maxsize=16)
        def of_workload(workload: fleet.Workload) -> bytes:
            template = self._pods[self._form(workload)]
            for name, text in _of_workload(workload).items():
                template = template.replace(b"%(" + name + b")b", text)
            return template

        def pod_key(index: int) -> str:
            workload, replica, _ = size.locate(index)
            return f"pods/{workload.namespace}/{workload.pod_name(replica)}"

        def storage(template: bytes, salt: int) -> Callable[[int], bytes]:
            return lambda index: template % _of_storage(size, stateful[index], salt)

        def storage_key(form: bytes) -> Callable[[int], str]:
            return lambda index: storage(form, 0)(index).decode()

        return {
            "nodes": Collection(
                "Node",
                size.nodes,
                lambda index: self._node % _of_node(size, index),
                lambda index: f"minions/{fleet.node_name(index)}",
            ),
            "leases": Collection(
                "Lease",
                size.nodes,
                lambda index: self.lease(index, 0),
                lambda index: f"leases/kube-node-lease/{fleet.node_name(index)}",
            ),
            "pods": Collection(
                "Pod", size.pods, lambda index: of_workload(size.locate(index)[0]) % _of_pod(size, index), pod_key
            ),
            "persistentvolumeclaims": Collection(
                "PersistentVolumeClaim",
                len(stateful),
                storage(self._claim, 4),
                storage_key(b"persistentvolumeclaims/%(namespace)b/%(claim)b"),
            ),
            "persistentvolumes": Collection(
                "PersistentVolume",
                len(stateful),
                storage(self._volume, 5),
                storage_key(b"persistentvolumes/%(volume)b"),
            ),
            **{f"{kind.lower()}s": self._controllers_of(size, kind) for kind in _CONTROLLERS},
        }

    def plain_pods(self, size: fleet.Fleet) -> Collection:
        """Pods with one container and nothing else, beside which a client's fixed costs weigh the most."""

        def message(index: int) -> bytes:
            node = fleet.node_name(index % size.nodes)
            return self._plain_pod % _texts(name=_plain_name(index), node=node, uid=_uid(index, 2))

        return Collection("Pod", size.pods, message, lambda index: f"pods/default/{_plain_name(index)}")

    def lease(self, index: int, renewals: int) -> bytes:
        message = self._lease % _texts(name=fleet.node_name(index), uid=_uid(index, 6))
        # The nanoseconds of renewTime.
        return message.replace(wire.field(2, 500_000_000), wire.field(2, 500_000_000 + 1000 * renewals))

    @staticmethod
    def _form(workload: fleet.Workload) -> tuple[str, int]:
        return workload.kind, workload.number % fleet.FORMS

    def _controllers_of(self, size: fleet.Fleet, kind: str) -> Collection:
        workloads = size.workloads(kind)
        revisions, suffix = (fleet.REVISIONS, b"-%(hash)b") if kind == "ReplicaSet" else (1, b"")
        key = kind.lower().encode() + b"s/%(namespace)b/%(app)b" + suffix

        def texts(index: int) -> Texts:
            return _of_revision(workloads[index // revisions], index % revisions)

        def message(index: int) -> bytes:
            forms = self._controllers[kind]
            return (self._old_replica_set if index % revisions else forms[index % len(forms)]) % texts(index)

        return Collection(kind, len(workloads) * revisions, message, lambda index: (key % texts(index)).decode())

    def _sample_controller(self, kind: str, replicas: int = fleet.PODS_PER_WORKLOAD, number: int = 1) -> bytes:
        # The second of each kind is outside the mesh, as a template is.
        workload = _SAMPLE_FLEET.workloads(kind)[number]
        counts = ("desiredNumberScheduled", "numberReady") if kind == "DaemonSet" else ("replicas", "readyReplicas")
        status = ("kube-controller-manager", "status", {"status": dict.fromkeys(counts, replicas)})
        return self._sample(workload.controller(replicas), _of_workload(workload), "kube-controller-manager", status)

    def _sample_pod(self, index: int) -> bytes:
        workload, replica, node = _SAMPLE_FLEET.locate(index)
        texts = {**_of_workload(workload), **_of_pod(_SAMPLE_FLEET, index)}
        address, sandbox = texts[b"address"].decode(), texts[b"sandbox"].decode()
        pod = workload.pod(workload.pod_name(replica), node)
        network = {"metadata": {"annotations": _network_annotations(address, sandbox)}}
        running = {"status": _running(pod["spec"], address, sandbox)}
        return self._sample(
            pod, texts, "kube-controller-manager", ("calico", "", network), ("kubelet", "status", running)
        )

    def _sample(self, item: Json, texts: Texts, maker: str, *changes: tuple[str, str, Json]) -> bytes:
        """Each change has its manager and its subresource."""
        kind, name, namespace = item["kind"], item["metadata"]["name"], item["metadata"].get("namespace", "")
        made = self._api.request("POST", f"{path_of(kind, '', namespace)}?fieldManager={maker}", item)
        for manager, subresource, change in changes:
            path = f"{path_of(kind, name, namespace, subresource)}?fieldManager={manager}"
            self._api.request("PATCH", path, change, "merge-patch+json")
        with closing(self._api.connect()) as connection:
            stored = self._api.send(connection, "GET", path_of(kind, name, namespace), accept=wire.MEDIA_TYPE).read()
        self._api.patch(kind, name, {"metadata": {"finalizers": None}}, namespace)
        self._api.delete(kind, name, namespace, {"gracePeriodSeconds": 0})
        return _template(wire.message_of(stored), {**texts, b"uid": made["metadata"]["uid"].encode()})
