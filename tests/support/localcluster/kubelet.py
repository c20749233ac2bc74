"""A stand-in for every node's kubelet. It runs nothing; it only tells the API server what a kubelet would."""

import ipaddress
import math
import sys
import threading
import time
import zlib
from collections.abc import Callable
from datetime import datetime, timezone

from . import objects
from .api import Api, ApiError, Json
from .watch import Watch

FOREVER = math.inf
_RETRY_SECONDS = 0.2


class Kubelet:
    """Marks bound pods Running and Ready, gives them addresses, and finishes their graceful deletion.

    A context manager. With `lease_interval`, it also renews each living node's Lease that often. With `namespace`, it
    tends only that one's pods.
    """

    def __init__(self, api: Api, lease_interval: float | None = None, namespace: str = "") -> None:
        self._api = api
        self._namespace = namespace
        self._lease_interval = lease_interval
        self._changed = threading.Condition()
        self._stopping = threading.Event()
        self._dead_nodes: set[str] = set()
        self._delays: dict[tuple[str, str, str], float] = {}  # By step, namespace and prefix of the pod's name.
        self._waiting: dict[str, tuple[float, Json]] = {}  # By UID: since when the pod has needed its next step.
        self._threads = [threading.Thread(target=self._tend_pods, daemon=True)]
        if lease_interval:
            self._threads.append(threading.Thread(target=self._renew_leases, daemon=True))

    def __enter__(self) -> "Kubelet":
        self._watch = Watch(self._api, "Pod", self._observe, self._namespace)
        for thread in self._threads:
            thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._watch.stop()
        self._stopping.set()
        with self._changed:
            self._changed.notify()
        for thread in self._threads:
            thread.join()

    def set_dead(self, node: str, dead: bool = True) -> None:
        """On a dead node, pods neither start nor finish terminating, and the Lease lapses."""
        with self._changed:
            (self._dead_nodes.add if dead else self._dead_nodes.discard)(node)
            self._changed.notify()

    def delay_exit(self, namespace: str, name_prefix: str = "", seconds: float = FOREVER) -> None:
        """Matching pods take this long to terminate. Call it again with 0 to let them go."""
        self._set_delay("exit", namespace, name_prefix, seconds)

    def delay_ready(self, namespace: str, name_prefix: str = "", seconds: float = FOREVER) -> None:
        """Matching pods run this long before they are Ready."""
        self._set_delay("ready", namespace, name_prefix, seconds)

    def _set_delay(self, step: str, namespace: str, name_prefix: str, seconds: float) -> None:
        with self._changed:
            self._delays[step, namespace, name_prefix] = seconds
            self._changed.notify()

    def _observe(self, change: str, pod: Json) -> None:
        uid = pod["metadata"]["uid"]
        with self._changed:
            earlier = self._waiting.pop(uid, None)
            if change != "DELETED" and (step := _next_step(pod)):
                since = earlier[0] if earlier and _next_step(earlier[1]) == step else time.monotonic()
                self._waiting[uid] = (since, pod)
                self._changed.notify()

    def _delay(self, step: str | None, pod: Json) -> float:
        if pod["spec"]["nodeName"] in self._dead_nodes:
            return FOREVER
        metadata = pod["metadata"]
        matching = (
            seconds
            for (delayed_step, namespace, prefix), seconds in self._delays.items()
            if (delayed_step, namespace) == (step, metadata["namespace"]) and metadata["name"].startswith(prefix)
        )
        return max(matching, default=0)

    def _take_due_pods(self) -> list[tuple[float, Json]]:
        with self._changed:
            while not self._stopping.is_set():
                now = time.monotonic()
                due = {uid: since + self._delay(_next_step(pod), pod) for uid, (since, pod) in self._waiting.items()}
                if ripe := [uid for uid, when in due.items() if when <= now]:
                    return [self._waiting.pop(uid) for uid in ripe]
                self._changed.wait(min(min(due.values(), default=FOREVER) - now, 60))
        return []

    def _tend_pods(self) -> None:
        while due := self._take_due_pods():
            failed = [(since, pod) for since, pod in due if not _attempt(lambda: self._advance(pod))]
            if failed:
                with self._changed:
                    for since, pod in failed:
                        self._waiting.setdefault(pod["metadata"]["uid"], (since, pod))
                self._stopping.wait(_RETRY_SECONDS)

    def _advance(self, pod: Json) -> None:
        name, namespace, uid = (pod["metadata"][key] for key in ("name", "namespace", "uid"))
        if _next_step(pod) == "exit":
            self._api.delete("Pod", name, namespace, {"gracePeriodSeconds": 0, "preconditions": {"uid": uid}})
            return
        with self._changed:
            ready = _next_step(pod) == "ready" or self._delay("ready", pod) == 0
        address = _address_of(uid)
        status = {
            "phase": "Running",
            "podIP": address,
            "podIPs": [{"ip": address}],
            "startTime": pod["status"].get("startTime") or objects.timestamp(),
            "conditions": [{"type": "Ready", "status": str(ready), "lastTransitionTime": objects.timestamp()}],
            "containerStatuses": [
                {"name": each["name"], "image": each["image"], "ready": ready, "state": {"running": {}}}
                for each in pod["spec"]["containers"]
            ],
        }
        self._api.patch("Pod", name, {"metadata": {"uid": uid}, "status": status}, namespace, "status")

    def _renew_leases(self) -> None:
        while not self._stopping.is_set():
            _attempt(self._renew_each_lease)
            self._stopping.wait(self._lease_interval)

    def _renew_each_lease(self) -> None:
        for node in self._api.items("Node"):
            name = node["metadata"]["name"]
            if name not in self._dead_nodes:
                now = datetime.now(timezone.utc).strftime("%Y-%m-%dT%H:%M:%S.%fZ")
                spec = {"holderIdentity": name, "leaseDurationSeconds": 40, "renewTime": now}
                self._api.apply(objects.manifest("Lease", name, "kube-node-lease", spec=spec))


def _address_of(uid: str) -> str:
    """Only for EndpointSlices: nothing is there. It follows from the UID, so that a repeated write gives the same."""
    return str(ipaddress.IPv4Address("10.128.0.0") + zlib.crc32(uid.encode()) % 2**23)


def _next_step(pod: Json) -> str | None:
    if not pod["spec"].get("nodeName"):
        return None
    if "deletionTimestamp" in pod["metadata"]:
        return "exit" if pod["metadata"].get("deletionGracePeriodSeconds") else None
    if pod["status"]["phase"] == "Pending":
        return "start"
    return "ready" if pod["status"]["phase"] == "Running" and not objects.is_ready(pod) else None


def _attempt(write: Callable[[], None]) -> bool:
    """False if the write is worth trying again."""
    try:
        write()
    except ConnectionError:
        return False
    except ApiError as error:
        if error.status == 429 or error.status >= 500:
            return False
        if error.status not in (404, 409, 422):  # The pod went, or another took its name.
            print(f"stand-in kubelet: {error}", file=sys.stderr)
    return True
