"""A stand-in for the agent that reboots marked nodes. It only tells the API server what a kubelet would."""

import contextlib
import json
import threading
import time
import uuid
from collections import Counter
from collections.abc import Sequence

from . import objects
from .api import Api, ApiError, Json
from .watch import Watch

MARK = "example.com/reboot"
REBOOT: Json = {"name": "reboot", "annotate": {MARK: "true"}, "until": "rebooted", "timeout": "20m"}


class RebootAgent:
    """A context manager. A reboot takes `seconds`, restarts DaemonSets' pods, and clears the conditions in `cures`.

    Like draino-agent, it reboots a marked node whose record names the present boot.
    """

    def __init__(self, api: Api, seconds: float = 0, cures: Sequence[str] = (), mark: str = MARK) -> None:
        self._api, self._seconds, self._cures, self._mark = api, seconds, cures, mark
        self._stopping = threading.Event()
        self._ended_boots: set[tuple[str, str]] = set()
        self._threads: list[threading.Thread] = []
        self.reboots: Counter[str] = Counter()
        self.never_return: set[str] = set()

    def __enter__(self) -> "RebootAgent":
        self._watch = Watch(self._api, "Node", self._observe)
        return self

    def __exit__(self, *_: object) -> None:
        self._watch.stop()
        self._stopping.set()
        for thread in self._threads:
            thread.join()

    def reboot(self, node: str) -> None:
        """Returns once the node is back."""
        self.reboots[node] += 1
        with contextlib.suppress(ApiError):  # The node may be deleted meanwhile.
            self._api.set_condition(node, objects.condition("Ready", "Unknown"))
            if node not in self.never_return and not self._stopping.wait(self._seconds):
                self.boot(node)

    def boot(self, node: str) -> None:
        conditions = [objects.condition("Ready"), *(objects.condition(kind, "False") for kind in self._cures)]
        status = {"nodeInfo": {"bootID": str(uuid.uuid4())}, "conditions": conditions}
        self._api.patch("Node", node, {"status": status}, subresource="status")
        # As with a kubelet, the pods say what they said before until after the node has reported.
        for pod in self._api.items("Pod", fields=f"spec.nodeName={node}"):
            owners = [owner["kind"] for owner in pod["metadata"].get("ownerReferences", [])]
            if "DaemonSet" in owners and objects.is_ready(pod):
                self._restart(pod)

    def _restart(self, pod: Json) -> None:
        """The stand-in kubelet makes it Ready again. Times have whole seconds, and the new one must differ."""
        (ready,) = (each for each in pod["status"]["conditions"] if each["type"] == "Ready")
        self._stopping.wait(objects.parse_time(ready["lastTransitionTime"]).timestamp() + 1.01 - time.time())
        status = {"conditions": [{"type": "Ready", "status": "False", "lastTransitionTime": objects.timestamp()}]}
        with contextlib.suppress(ApiError):  # The pod may be deleted meanwhile.
            self._api.patch("Pod", pod["metadata"]["name"], {"status": status}, pod["metadata"]["namespace"], "status")

    def _observe(self, change: str, node: Json) -> None:
        metadata, boot_id = node["metadata"], node["status"]["nodeInfo"]["bootID"]
        annotations = metadata.get("annotations", {})
        if change == "DELETED" or self._mark not in annotations or (metadata["uid"], boot_id) in self._ended_boots:
            return
        if json.loads(annotations.get("draino/record", "{}")).get("repair", {}).get("bootID") == boot_id:
            self._ended_boots.add((metadata["uid"], boot_id))
            self._threads.append(threading.Thread(target=self.reboot, args=[metadata["name"]], daemon=True))
            self._threads[-1].start()
