"""Stand-in machines that take a bad patch when they reboot. They only tell the API server what would follow."""

import contextlib
import enum
import math
import threading

from localcluster import Api, ApiError, Json, Kubelet, RebootAgent, objects
from localcluster.kubelet import FOREVER
from localcluster.watch import Watch

DAEMON = "network-agent"
_OLD_KERNEL, NEW_KERNEL = "6.1.0", "6.12.0"
_REBOOT_SECONDS, DEATH_SECONDS = 1, 4


class Harm(enum.Enum):
    NEVER_RETURNS = "The node never returns"
    DIES_LATER = "It returns, and dies later"
    DAEMON_FAILS = "Its DaemonSet pod fails"
    PODS_FAIL = "Pods placed on it fail"
    SAME_VERSION = "Its version has not changed"
    NO_REPLACEMENT = "No replacement joins"
    NONE = "A sound patch"


class _Kubelets(Kubelet):
    def __init__(self, api: Api, namespace: str, harm: Harm) -> None:
        super().__init__(api, namespace=namespace)
        self._harm = harm
        self.patched: set[str] = set()

    def is_doomed(self, pod: Json) -> bool:
        doomed_by = Harm.DAEMON_FAILS if pod["metadata"]["labels"]["app"] == DAEMON else Harm.PODS_FAIL
        return self._harm is doomed_by and pod["spec"].get("nodeName") in self.patched

    def _delay(self, step: str | None, pod: Json) -> float:
        return FOREVER if step == "ready" and self.is_doomed(pod) else super()._delay(step, pod)


class Machines(RebootAgent):
    """A context manager. It creates the nodes, and stands in for their kubelets and their reboot agents."""

    def __init__(self, api: Api, namespace: str, count: int, harm: Harm) -> None:
        super().__init__(api, _REBOOT_SECONDS)
        self.namespace, self.harm = namespace, harm
        self.names = [f"{namespace}-{number:03}" for number in range(count)]
        self._kubelets = _Kubelets(api, namespace, harm)
        self._signs: list[int] = []
        self._deleted: set[str] = set()
        self._running = contextlib.ExitStack()

    def __enter__(self) -> "Machines":
        for name in self.names:
            node = objects.node(name)
            node["status"]["nodeInfo"] = {"bootID": "first", "kernelVersion": _OLD_KERNEL}
            self._api.create(node)
        self._running.enter_context(self._kubelets)
        self._running.callback(Watch(self._api, "Pod", self._observe_pod, self.namespace).stop)
        super().__enter__()
        return self

    def __exit__(self, *_: object) -> None:
        super().__exit__()
        self._running.close()

    def is_patched(self, node: str) -> bool:
        return node in self.reboots or node in self._deleted

    def harm_shown_at(self) -> float:
        """The resourceVersion of the first write that showed it. One etcd orders those of nodes and pods."""
        return min(self._signs, default=math.inf)

    def boot(self, node: str) -> None:
        if self.harm is Harm.NEVER_RETURNS:
            return self._die(node)
        self._kubelets.patched.add(node)
        if self.harm is not Harm.SAME_VERSION:
            self._api.patch("Node", node, {"status": {"nodeInfo": {"kernelVersion": NEW_KERNEL}}}, subresource="status")
        super().boot(node)
        if self.harm is Harm.DIES_LATER:
            self._threads.append(threading.Thread(target=self._die, args=[node, DEATH_SECONDS], daemon=True))
            self._threads[-1].start()

    def _die(self, node: str, after_seconds: float = 0) -> None:
        """As the node lifecycle controller tells it."""
        if self._stopping.wait(after_seconds):
            return
        self._kubelets.set_dead(node)
        silent = {"status": {"conditions": [objects.condition("Ready", "Unknown")]}}
        self._note_sign(self._api.patch("Node", node, silent, subresource="status"))
        taint = {"key": "node.kubernetes.io/unreachable", "effect": "NoSchedule"}
        self._api.patch("Node", node, {"spec": {"taints": [taint]}})
        unready = {"status": {"conditions": [{"type": "Ready", "status": "False"}]}}
        for pod in self._api.items("Pod", self.namespace, fields=f"spec.nodeName={node}"):
            with contextlib.suppress(ApiError):  # The pod may be deleted meanwhile.
                self._api.patch("Pod", pod["metadata"]["name"], unready, self.namespace, "status")

    def _note_sign(self, item: Json) -> None:
        self._signs.append(int(item["metadata"]["resourceVersion"]))

    def _observe(self, change: str, node: Json) -> None:
        super()._observe(change, node)
        if change == "DELETED":
            self._deleted.add(node["metadata"]["name"])
        if change == "DELETED" or (self.harm is Harm.SAME_VERSION and node["status"]["nodeInfo"]["bootID"] != "first"):
            self._note_sign(node)

    def _observe_pod(self, _: str, pod: Json) -> None:
        if pod["status"]["phase"] == "Running" and not objects.is_ready(pod) and self._kubelets.is_doomed(pod):
            self._note_sign(pod)
