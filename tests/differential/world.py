"""A real control plane that holds one generated cluster at a time, and the two judges: the scheduler and the probe."""

import contextlib
import copy
import json
import re
import subprocess
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from generate import HOSTNAME, NAMESPACES, Generator, only_on, volume
from localcluster import ApiError, ControlPlane, Json, program, wait_for
from localcluster.api import api_version, path_of
from localcluster.objects import manifest

CHANGING_KINDS = ("Pod", "PersistentVolumeClaim", "PersistentVolume", "ResourceClaim", "Node")
FIXED_KINDS = (
    *("StorageClass", "CSIDriver", "CSINode", "CSIStorageCapacity"),
    *("ResourceClaimTemplate", "DeviceClass", "ResourceSlice"),
)
# The scheduler says these while a controller is still making the pod's claims, and tries again by itself.
_NOT_A_VERDICT = re.compile("waiting for ephemeral|not found|unbound immediate|not created yet")


@dataclass
class Prediction:
    verdict: str
    destination: str
    reason: str


def control_plane() -> ControlPlane:
    return ControlPlane(
        version="1.34",
        controllers=("resource-claim-controller", "ephemeral-volume", "persistentvolume-binder"),
        api_server_flags=["--disable-admission-plugins=StorageObjectInUseProtection"],
        # The binder retries a conflict only when it next looks at everything.
        controller_flags=["--pvclaimbinder-sync-period=1s"],
        feature_gates="DRAExtendedResource=true",
    )


def identity(item: Json) -> tuple[str, str]:
    return item["metadata"]["name"], item["metadata"].get("namespace", "")


class World:
    def __init__(self, cluster: ControlPlane) -> None:
        self.cluster = cluster
        self.api = cluster.api
        self._fixed: list[Json] = []
        for name, labels in NAMESPACES.items():
            self.api.create(manifest("Namespace", name, metadata={"labels": labels}))
        sandbox = {"metadata": {"name": "sandbox"}, "handler": "sandbox", "overhead": {"podFixed": {"cpu": "1500m"}}}
        self.api.request("POST", "/apis/node.k8s.io/v1/runtimeclasses", sandbox)

    @contextlib.contextmanager
    def holding(self, generator: Generator) -> Iterator[None]:
        for item in generator.cluster():
            self.api.create(item)
        self._await_phase("PersistentVolume", "Available")
        for claim in generator.bound_claims():
            self.api.create(claim)
        self._await_phase("PersistentVolumeClaim", "Bound")
        self._fixed = [self._list(kind) for kind in (*FIXED_KINDS, "Namespace")]
        yield
        for kind in CHANGING_KINDS + FIXED_KINDS:
            wait_for(f"each {kind} to go", lambda: self._purge(kind))

    @contextlib.contextmanager
    def scheduling(self) -> Iterator[None]:
        """A scheduler that has just started has seen everything that came before it, so no cache lag can sway it."""
        self.cluster.start_scheduler()
        yield
        self.cluster.stop_scheduler()

    def predict(self, source: str, extra: Sequence[Json] = ()) -> dict[str, Prediction]:
        """By pod name."""
        snapshot = "\n".join(json.dumps(part) for part in (*self._fixed, *map(self._list, CHANGING_KINDS), *extra))
        command = [str(program("capacity_probe")), source]
        output = subprocess.run(command, input=snapshot, stdout=subprocess.PIPE, text=True, check=True).stdout
        rows = (line.split("\t") for line in output.splitlines())
        return {name.split("/")[1]: Prediction(*rest) for name, *rest in rows}

    def as_if_running(self, pod: Json, node: str) -> Json:
        """The pod with the API server's defaults, bound to the node. Nothing is stored."""
        stored = self.api.request("POST", path_of("Pod", namespace=identity(pod)[1]) + "?dryRun=All", pod)
        stored["spec"]["nodeName"] = node
        return stored

    def schedule(self, pods: Sequence[Json]) -> dict[str, str]:
        """Creates the pods. Returns the scheduler's message for each one that it refused, and deletes those."""
        for pod in pods:
            self.api.create(pod)
        try:
            outcomes = wait_for("the scheduler's verdicts", lambda: self._outcomes(pods))
        except TimeoutError as error:
            unbound = self.api.items("Pod", fields="spec.nodeName=")
            raise TimeoutError(f"{error}: {[(pod['spec'], pod['status']) for pod in unbound]}") from None
        refused = {name: message for name, message in outcomes.items() if message}
        for pod in pods:
            if identity(pod)[0] in refused:
                self.remove(pod)
        return refused

    def remove(self, pod: Json) -> None:
        self.api.delete("Pod", *identity(pod), options={"gracePeriodSeconds": 0})

    def await_release_of_claims(self) -> None:
        def released() -> bool:
            alive = {pod["metadata"]["uid"] for pod in self.api.items("Pod")}
            claims = self.api.items("ResourceClaim")
            # Stands in for the garbage collector.
            for claim in claims:
                if any(owner["uid"] not in alive for owner in claim["metadata"].get("ownerReferences", [])):
                    self.api.delete("ResourceClaim", *identity(claim))
            statuses = [claim.get("status", {}) for claim in claims]
            holders = [{user["uid"] for user in s.get("reservedFor", [])} for s in statuses if "allocation" in s]
            return all(uids and uids <= alive for uids in holders)

        wait_for("the deleted pods' claims to be released", released)

    def _list(self, kind: str) -> Json:
        return {"apiVersion": api_version(kind), "kind": f"{kind}List", "items": self.api.items(kind)}

    def _await_phase(self, kind: str, phase: str) -> None:
        wait_for(
            f"each {kind} to be {phase}", lambda: all(item["status"]["phase"] == phase for item in self.api.items(kind))
        )

    def _outcomes(self, pods: Sequence[Json]) -> dict[str, str] | None:
        outcomes = {identity(pod)[0]: _outcome(self.api.get("Pod", *identity(pod))) for pod in pods}
        settled = {name: outcome for name, outcome in outcomes.items() if outcome is not None}
        if len(settled) == len(pods):
            return settled
        self._provision()
        return None

    def _provision(self) -> None:
        """Stands in for the CSI drivers."""
        for claim in self.api.items("PersistentVolumeClaim"):
            metadata, spec = claim["metadata"], claim["spec"]
            node = metadata.get("annotations", {}).get("volume.kubernetes.io/selected-node")
            if not node or spec.get("volumeName") or self.api.find("PersistentVolume", metadata["uid"]):
                continue
            driver = self.api.get("StorageClass", spec["storageClassName"])["provisioner"]
            self.api.create(
                volume(
                    metadata["uid"],
                    spec["resources"]["requests"]["storage"],
                    spec["storageClassName"],
                    csi={"driver": driver, "volumeHandle": metadata["uid"]},
                    claimRef={key: metadata[key] for key in ("name", "namespace", "uid")},
                    nodeAffinity={"required": only_on(HOSTNAME, node)},
                )
            )

    def _purge(self, kind: str) -> bool:
        items = self.api.items(kind)
        for namespace in {identity(item)[1] for item in items}:
            self.api.delete(kind, namespace=namespace, options={"gracePeriodSeconds": 0})
        for name, namespace in (identity(item) for item in items if item["metadata"].get("finalizers")):
            try:
                self.api.patch(kind, name, {"metadata": {"finalizers": None}}, namespace)
            except ApiError as error:
                if error.status != 404:
                    raise
        return not items


def _outcome(pod: Json) -> str | None:
    """Empty once the pod is bound, the scheduler's message once it is refused, and None before either."""
    if pod["spec"].get("nodeName"):
        return ""
    for condition in pod["status"].get("conditions", []):
        message = str(condition.get("message"))
        refused = condition.get("reason") == "Unschedulable" or "filter plugin" in message
        if refused and not _NOT_A_VERDICT.search(message):
            return message
    return None


def renamed(pod: Json, name: str) -> Json:
    """Another pod from the same template."""
    twin = copy.deepcopy(pod)
    twin["metadata"]["name"] = name
    return twin
