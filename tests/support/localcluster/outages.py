"""Follows pods, to tell which workloads had no ready pod, and for how long."""

import threading
import time
from collections import Counter, defaultdict

from . import objects
from .api import Api, Json
from .wait import wait_for
from .watch import Watch


def workload_of(pod: Json) -> str:
    """As `drainoctl audit` names it, after its namespace: `shop Deployment/web`."""
    metadata = pod["metadata"]
    owner = (metadata.get("ownerReferences") or [{"kind": "Pod", "name": metadata["name"]}])[0]
    if owner["kind"] == "ReplicaSet" and "pod-template-hash" in metadata.get("labels", {}):
        return f"{metadata['namespace']} Deployment/{owner['name'].rpartition('-')[0]}"
    return f"{metadata['namespace']} {owner['kind']}/{owner['name']}"


class Outages:
    """A context manager. One watch gives the changes of all pods in order, so no outage is too short to be seen."""

    def __init__(self, api: Api) -> None:
        self._api = api
        self._lock = threading.Lock()
        self._ready: defaultdict[str, set[str]] = defaultdict(set)
        self._down_since: dict[str, float] = {}
        self._seconds: defaultdict[str, float] = defaultdict(float)
        self._fewest: Counter[str] = Counter()

    def __enter__(self) -> "Outages":
        self._watch = Watch(self._api, "Pod", self._observe)
        wait_for("the first list of pods", self._watch.has_listed.is_set)
        with self._lock:
            self._fewest = Counter({workload: len(pods) for workload, pods in self._ready.items()})
        return self

    def __exit__(self, *_: object) -> None:
        self._watch.stop()

    def seconds(self) -> dict[str, float]:
        """By workload, of those that have had an outage, one that goes on included."""
        with self._lock:
            going_on = {workload: time.monotonic() - since for workload, since in self._down_since.items()}
            return {each: self._seconds.get(each, 0) + going_on.get(each, 0) for each in {*self._seconds, *going_on}}

    def fewest_ready(self, workload: str) -> int:
        with self._lock:
            return self._fewest[workload]

    def _observe(self, change: str, pod: Json) -> None:
        workload, uid = workload_of(pod), pod["metadata"]["uid"]
        with self._lock:
            pods = self._ready[workload]
            if change != "DELETED" and objects.is_ready(pod) and "deletionTimestamp" not in pod["metadata"]:
                pods.add(uid)
                if workload in self._down_since:
                    self._seconds[workload] += time.monotonic() - self._down_since.pop(workload)
            elif uid in pods:
                pods.remove(uid)
                self._fewest[workload] = min(self._fewest[workload], len(pods))
                if not pods:
                    self._down_since[workload] = time.monotonic()
