"""A stand-in for the controllers of gangs: when one pod goes, it deletes the others and makes them all anew."""

import contextlib
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, field

from . import objects
from .api import Api, ApiError, Json
from .watch import Watch

_LWS = "leaderworkerset.sigs.k8s.io"
_GANG_LABEL = "example.com/gang"

# By kind, what its controller puts on each pod of the gang of that name. A group's name ends in its index.
MARKS: dict[str, Callable[[str], Json]] = {
    "JobSet": lambda name: {"labels": {f"jobset.sigs.k8s.io/jobset-{key}": name for key in ("uid", "name")}},
    "LeaderWorkerSet": lambda name: {
        "labels": dict(zip((f"{_LWS}/name", f"{_LWS}/group-key", f"{_LWS}/group-index"), _parts_of_group(name)))
    },
    "KubeRay": lambda name: {"labels": {"ray.io/worker-group-replica-name": name}},
    "Kueue": lambda name: {"labels": {"kueue.x-k8s.io/pod-group-name": name}},
    "Volcano": lambda name: {"annotations": {"scheduling.k8s.io/group-name": name}},
    "Coscheduling": lambda name: {"labels": {"scheduling.x-k8s.io/pod-group": name}},
    # No API server that the tests run has schedulingGroup, so a relay must turn this field into it.
    "PodGroup": lambda name: {"spec": {"subdomain": name}},
    "Other": lambda name: {"labels": {"example.com/job": name}},
}


def _parts_of_group(name: str) -> tuple[str, str, str]:
    service, _, index = name.rpartition("-")
    return service or name, name, index


@dataclass(eq=False)
class Gang:
    """Its pods have the label app=NAME. By default each fills a node."""

    name: str
    namespace: str
    size: int
    kind: str = "JobSet"
    cpu: str = "6"
    spec: Json = field(default_factory=dict)
    restarts: int = 0
    # When it was not whole, by time.monotonic(). The last span may have no end yet.
    downtimes: list[list[float]] = field(default_factory=list)
    pods: dict[str, Json] = field(default_factory=dict)
    is_stopping: bool = False

    def is_up(self) -> bool:
        return not self.is_stopping and sum(map(objects.is_ready, list(self.pods.values()))) == self.size

    def nodes(self) -> list[str]:
        return sorted({pod["spec"].get("nodeName", "") for pod in list(self.pods.values())})

    def seconds_down(self) -> float:
        return sum(span[-1] - span[0] for span in self.downtimes)


class GangController:
    """A context manager. Each gang's pods belong to a Job, for which no controller runs."""

    def __init__(self, api: Api) -> None:
        self._api = api
        self._gangs: dict[tuple[str, str], tuple[Gang, Json]] = {}
        self._lock = threading.Lock()

    def __enter__(self) -> "GangController":
        self._watch = Watch(self._api, "Pod", self._observe)
        self._watch.has_listed.wait()
        return self

    def __exit__(self, *_: object) -> None:
        self._watch.stop()

    def add(self, gang: Gang, nodes: list[str] | None = None) -> Gang:
        """Its first pods are bound to `nodes`, if any are given. All later ones go through the scheduler."""
        template = {"spec": objects.pod_spec(restartPolicy="Never")}
        job = self._api.create(objects.manifest("Job", gang.name, gang.namespace, spec={"template": template}))
        owner = {"apiVersion": "batch/v1", "kind": "Job", "name": gang.name, "uid": job["metadata"]["uid"]}
        with self._lock:
            self._gangs[gang.namespace, gang.name] = gang, {**owner, "controller": True}
            self._create_pods(gang, nodes or [""] * gang.size)
        return gang

    def _create_pods(self, gang: Gang, nodes: list[str]) -> None:
        mark = MARKS[gang.kind](gang.name)
        labels = {"app": gang.name, _GANG_LABEL: gang.name, **mark.get("labels", {})}
        for number, node in enumerate(nodes):
            name, spec = f"{gang.name}-{gang.restarts}-{number}", {**gang.spec, **mark.get("spec", {})}
            pod = objects.pod(name, gang.namespace, node, labels, mark.get("annotations"), None, gang.cpu, **spec)
            pod["metadata"]["ownerReferences"] = [self._gangs[gang.namespace, gang.name][1]]
            gang.pods[name] = self._api.create(pod)

    def _observe(self, change: str, pod: Json) -> None:
        metadata = pod["metadata"]
        with self._lock:
            known = self._gangs.get((metadata["namespace"], metadata.get("labels", {}).get(_GANG_LABEL, "")))
            if known is None or metadata["name"] not in known[0].pods:
                return
            gang = known[0]
            gang.pods[metadata["name"]] = pod
            if (change == "DELETED" or "deletionTimestamp" in metadata) and not gang.is_stopping:
                self._stop(gang)
            if change == "DELETED":
                del gang.pods[metadata["name"]]
            if not gang.pods:
                gang.is_stopping = False
                self._create_pods(gang, [""] * gang.size)
            if gang.is_up() and gang.downtimes and len(gang.downtimes[-1]) == 1:
                gang.downtimes[-1].append(time.monotonic())

    def _stop(self, gang: Gang) -> None:
        gang.is_stopping = True
        gang.restarts += 1
        if not gang.downtimes or len(gang.downtimes[-1]) == 2:
            gang.downtimes.append([time.monotonic()])
        for name in gang.pods:
            with contextlib.suppress(ApiError):  # It may be gone already.
                self._api.delete("Pod", name, gang.namespace)
