"""Whole drains, beside `kubectl drain`, with the real controllers and scheduler.

draino is timed from the condition to `drained`. Under the budget, pods go one at a time and a replacement is ready in
200 ms, so the floor is nine such waits. Requests are counted in the audit log, less events, watches and the Lease.
"""

import itertools
import threading
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import datetime, timezone

import measure
from loaded import NO_LIMITS, running
from localcluster import ControlPlane, Installation, Json, Kubelet, objects, wait_for
from localcluster.control_plane import WORKLOAD_CONTROLLERS
from localcluster.process import run
from localcluster.watch import Watch
from measure import Figure

_FAULT = "KernelDeadlock"
_POLICY = "{nodeSelector: '*', conditions: KernelDeadlock, drainBuffer: 0, maxCordoned: 100%}"
_PLAIN_PODS, _BUDGETED_PODS = 100, 10
_READY_SECONDS = 0.2


@dataclass(frozen=True)
class _Drain:
    seconds: float
    requests_per_pod: float = 0
    evictions_per_pod: float = 0


class _Yard:
    """Makes a fresh node with pods for each drain. A spare node has room for them."""

    def __init__(self, installation: Installation, kubelet: Kubelet) -> None:
        self._installation = installation
        self._api = installation.cluster.api
        self._kubelet = kubelet
        self._names = (f"case-{number}" for number in itertools.count())
        self._api.create(objects.tenant("owner", "*"))
        self._api.create(objects.policy("owner", _POLICY))

    def plain_node(self) -> tuple[str, int]:
        name = self._new_case()
        pods = [objects.pod(f"pod-{number}", name, name, cpu="10m") for number in range(_PLAIN_PODS)]
        measure.in_parallel(self._api.create, pods)
        return self._finish_case(name, _PLAIN_PODS)

    def budgeted_node(self) -> tuple[str, int]:
        name = self._new_case()
        self._kubelet.delay_ready(name, seconds=_READY_SECONDS)
        self._api.create(objects.deployment("web", name, _BUDGETED_PODS, nodeSelector={"case": name}))
        self._api.create(objects.disruption_budget("web", name, {"app": "web"}))
        case = self._finish_case(name, _BUDGETED_PODS)
        wait_for("the budget", lambda: self._allows_disruption(name))
        return case

    def by_kubectl(self, node: str, _pods: int) -> _Drain:
        started = time.monotonic()
        run(["kubectl", "drain", node], self._installation.cluster.environment())
        return _Drain(time.monotonic() - started)

    def by_draino(self, node: str, pods: int) -> _Drain:
        drained = threading.Event()

        def observe(_change: str, seen: Json) -> None:
            if seen["metadata"]["name"] == node and seen["metadata"]["labels"].get("draino/state") == "drained":
                drained.set()

        watch = Watch(self._api, "Node", observe)
        time.sleep(2)  # The watch opens, and the client's rate limit refills.
        since, started = datetime.now(timezone.utc), time.monotonic()
        self._api.set_condition(node, objects.condition(_FAULT))
        wait_for("the drain", lambda: drained.wait(1), measure.PATIENCE_SECONDS)
        seconds = time.monotonic() - started
        watch.stop()
        time.sleep(1)  # The node's conditions and the tenant's status follow, and count too.
        sent = [r.resource for r in self._installation.requests() if r.time > since and r.verb != "watch"]
        counted = [resource for resource in sent if resource not in ("events", "leases")]
        return _Drain(seconds, len(counted) / pods, sent.count("pods/eviction") / pods)

    def _allows_disruption(self, namespace: str) -> bool:
        return bool(self._api.get("PodDisruptionBudget", "web", namespace)["status"]["disruptionsAllowed"])

    def _new_case(self) -> str:
        name = next(self._names)
        self._api.create(objects.tenant(name))
        self._api.create(objects.node(name, {"case": name}))
        return name

    def _finish_case(self, name: str, pods: int) -> tuple[str, int]:
        wait_for("the pods to be ready", lambda: sum(map(objects.is_ready, self._api.items("Pod", name))) == pods)
        self._api.create(objects.node(f"{name}-spare", {"case": name}))
        return name, pods


def draining(repeats: int) -> Iterator[Figure]:
    def runs(make: Callable[[], tuple[str, int]], drain: Callable[[str, int], _Drain]) -> list[_Drain]:
        return [drain(*make()) for _ in range(repeats)]

    def seconds(drains: list[_Drain]) -> list[float]:
        return [drain.seconds for drain in drains]

    with ControlPlane(controllers=WORKLOAD_CONTROLLERS, scheduler=True) as cluster, Kubelet(cluster.api) as kubelet:
        with Installation(cluster, NO_LIMITS) as installation:
            yard = _Yard(installation, kubelet)
            measure.say("Draining with draino")
            with running(installation):
                budgeted, plain = runs(yard.budgeted_node, yard.by_draino), runs(yard.plain_node, yard.by_draino)
            with running(installation, "--kube-api-qps=5", "--kube-api-burst=10"):
                limited = runs(yard.plain_node, yard.by_draino)
            measure.say("Draining with kubectl")
            kubectl_budgeted = seconds(runs(yard.budgeted_node, yard.by_kubectl))
            kubectl_plain = seconds(runs(yard.plain_node, yard.by_kubectl))

    # The last eviction waits for the replacements of all the others, one after another.
    floor = [(_BUDGETED_PODS - 1) * _READY_SECONDS]
    yield Figure(5, "10 pods under a budget", "s", seconds(budgeted), "kubectl drain", kubectl_budgeted, 0.1)
    yield Figure(5, "10 pods under a budget", "s", seconds(budgeted), "the floor", floor, 1.5)
    yield Figure(5, "100 pods", "s", seconds(plain), "kubectl drain", kubectl_plain, 0.1)
    yield Figure(5, "100 pods at 5 requests a second", "s", seconds(limited), "kubectl drain", kubectl_plain)
    yield Figure(5, "Requests a pod, 100 pods", "", [drain.requests_per_pod for drain in plain], limit=1.1)
    yield Figure(5, "Requests a pod, under the budget", "", [drain.requests_per_pod for drain in budgeted], limit=1.1)
    yield Figure(5, "Evictions a pod, under the budget", "", [drain.evictions_per_pod for drain in budgeted], limit=1.1)
