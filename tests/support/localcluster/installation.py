"""The chart, installed with Helm, and the service run as its Deployment would run it."""

import base64
import json
import tempfile
from collections.abc import Sequence
from pathlib import Path

from . import binaries, objects
from .api import ApiError, Json, path_of
from .audit import Request
from .control_plane import ControlPlane
from .process import run
from .replica import SOURCE_DIR, Replica
from .wait import wait_for

CHART = SOURCE_DIR / "helm" / "draino"

# No container can run here, so the Deployment's own pods are kept off the nodes.
_UNSCHEDULABLE = {"nodeSelector": {"localcluster/runs-containers": "true"}}


class Installation:
    """A context manager: installs the release, and at the end kills its replicas and uninstalls it."""

    def __init__(
        self,
        cluster: ControlPlane,
        values: Json | None = None,
        name: str = "draino",
        namespace: str = "draino",
        helm_version: str | None = None,
    ) -> None:
        self.cluster = cluster
        self.name = name
        self.namespace = namespace
        self.replicas: list[Replica] = []
        self._values = values or {}
        self._helm = binaries.helm(helm_version)

    def __enter__(self) -> "Installation":
        self._deploy("install", self._values, "--create-namespace")
        account = self._pod_spec["serviceAccountName"]
        self.user = f"system:serviceaccount:{self.namespace}:{account}"
        self.token = self.cluster.api.token_for(account, self.namespace)
        self.kubeconfig = self.cluster.write_kubeconfig(f"{self.namespace}-{account}", self.token)
        wait_for("the chart's role to take effect", lambda: self.may("list", "nodes"))
        if self.fence():
            wait_for("the fence to come into force", self.is_fenced)
        return self

    def __exit__(self, *_: object) -> None:
        for replica in self.replicas:
            replica.kill()
        self.helm("uninstall", self.name)

    def helm(self, *arguments: str, stdin: str = "") -> str:
        return run([self._helm, *arguments, f"--namespace={self.namespace}"], self.cluster.environment(), stdin)

    def upgrade(self, values: Json, *flags: str) -> None:
        """Replaces the values. Replicas that are running keep their old arguments."""
        self._deploy("upgrade", values, "--reset-values", *flags)

    @property
    def arguments(self) -> list[str]:
        return list(self._pod_spec["containers"][0]["args"])

    def start(self, extra_arguments: Sequence[str] = (), pod_name: str = "") -> Replica:
        """Starts a replica with the chart's arguments, environment and service account. Does not wait."""
        pod_name = pod_name or f"{self.name}-{len(self.replicas)}"
        fields = {"metadata.name": pod_name, "metadata.namespace": self.namespace}
        environment = {
            variable["name"]: variable.get("value") or fields[variable["valueFrom"]["fieldRef"]["fieldPath"]]
            for variable in self._pod_spec["containers"][0]["env"]
        }
        arguments = [f"--kubeconfig={self.kubeconfig}", *self.arguments, *extra_arguments]
        home = Path(tempfile.mkdtemp(prefix=f"{pod_name}-", dir=self.cluster.directory))
        for path in self.mount_volumes(home):
            arguments = [argument.replace(f"={path}/", f"={home}{path}/") for argument in arguments]
            environment = {name: value.replace(path, f"{home}{path}") for name, value in environment.items()}
        self.replicas.append(Replica(arguments, environment, home))
        return self.replicas[-1]

    def mount_volumes(self, home: Path) -> list[str]:
        """Writes the pod's Secrets and ConfigMaps under `home`, as they are now. Returns their mount paths."""
        volumes = {volume["name"]: volume for volume in self._pod_spec.get("volumes", [])}
        mounts = self._pod_spec["containers"][0].get("volumeMounts", [])
        for mount in mounts:
            volume = volumes[mount["name"]]
            if source := volume.get("secret"):
                stored = self.cluster.api.get("Secret", source["secretName"], self.namespace)["data"]
                data = {key: base64.b64decode(value) for key, value in stored.items()}
            else:
                source = volume["configMap"]
                stored = self.cluster.api.get("ConfigMap", source["name"], self.namespace)["data"]
                data = {key: value.encode() for key, value in stored.items()}
            directory = home / mount["mountPath"].lstrip("/")
            directory.mkdir(parents=True, exist_ok=True)
            for item in source["items"]:
                (directory / item["path"]).write_bytes(data[item["key"]])
        return [mount["mountPath"] for mount in mounts]

    def follow_deployment(self) -> None:
        """Replaces the last replica if someone else has changed the Deployment, as a rollout would."""
        before = self._pod_spec
        self._read_deployment()
        if self._pod_spec != before:
            self.replicas[-1].terminate()
            self.start_leader()

    def start_leader(self, extra_arguments: Sequence[str] = (), pod_name: str = "") -> Replica:
        """Starts a replica, and waits until it leads with synced caches."""
        replica = self.start(extra_arguments, pod_name)
        replica.wait_for_log(msg="caches synced")
        replica.wait_for_log(msg="leading")
        return replica

    def requests(self, verb: str = "", resource: str = "") -> list[Request]:
        """What the audit log holds for this installation's service account."""
        return self.cluster.audit.requests(self.user, verb, resource)

    def may(self, verb: str, resource: str, namespace: str = "", name: str = "", group: str = "") -> bool:
        """Asks the API server whether the service account may do this."""
        resource, _, subresource = resource.partition("/")
        attributes = dict(verb=verb, resource=resource, subresource=subresource, namespace=namespace, name=name)
        review = {"spec": {"user": self.user, "resourceAttributes": {**attributes, "group": group}}}
        reply = self.cluster.api.request("POST", "/apis/authorization.k8s.io/v1/subjectaccessreviews", review)
        return bool(reply["status"]["allowed"])

    def fence(self) -> list[Json]:
        """The release's admission policies. There are none before Kubernetes 1.30."""
        try:
            return self.cluster.api.items("ValidatingAdmissionPolicy", labels=f"app.kubernetes.io/instance={self.name}")
        except ApiError as error:
            if error.status != 404:
                raise
            return []

    def is_fenced(self) -> bool:
        """Whether admission now stops the service account at each fenced kind, whatever its role allows."""
        api = self.cluster.api.as_superuser(self.user)
        probes = [objects.manifest("Node", "fence-probe"), objects.manifest("ConfigMap", "fence-probe", self.namespace)]
        if "--allow-pod-patch" in self.arguments:
            probes.append(objects.pod("fence-probe", self.namespace))
        for probe in probes:
            path = path_of(probe["kind"], namespace=probe["metadata"].get("namespace", ""))
            try:
                api.request("POST", f"{path}?dryRun=All", probe)
                return False
            except ApiError as error:
                if "draino may" not in str(error):
                    raise
        return True

    def _deploy(self, command: str, values: Json, *flags: str) -> None:
        self.helm(command, self.name, str(CHART), "--values=-", *flags, stdin=json.dumps({**_UNSCHEDULABLE, **values}))
        self._read_deployment()

    def _read_deployment(self) -> None:
        (deployment,) = self.cluster.api.items("Deployment", self.namespace, f"app.kubernetes.io/instance={self.name}")
        self._pod_spec: Json = deployment["spec"]["template"]["spec"]
