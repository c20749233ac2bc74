"""A pool rebooted node by node, with a roll and with a loop around `kubectl drain`.

The nodes are half full, beside one spare. The floor is a pod's stop and a reboot for each round. Cordons and evictions
are counted in the audit log. The CPU is that of the core alone, in virtual time.
"""

import itertools
import math
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import measure
from loaded import NO_LIMITS, running
from localcluster import ControlPlane, Installation, Kubelet, RebootAgent, objects, program, wait_for
from localcluster.agent import REBOOT
from localcluster.control_plane import WORKLOAD_CONTROLLERS
from localcluster.process import run
from measure import Figure

_NODES, _AT_ONCE = 12, 2
# Each node is half full, so the one spare node has room for the pods of the first two.
_APPS, _POD_CPU = ("a", "b", "c", "d"), "1"
_EXIT_SECONDS, _START_SECONDS, _REBOOT_SECONDS = 2, 2, 5


@dataclass(frozen=True)
class _Run:
    seconds: float
    cordoned_seconds: float
    evictions_per_pod: float


class _Pool:
    """Each run has a namespace, its nodes with one pod of each Deployment apiece, and a spare that needs no reboot."""

    def __init__(self, cluster: ControlPlane, kubelet: Kubelet, agent: RebootAgent, size: int) -> None:
        self._cluster, self._api, self._kubelet, self._agent, self._size = cluster, cluster.api, kubelet, agent, size
        self._names = (f"case-{number}" for number in itertools.count())

    def run(self, reboot_all: Callable[[str, list[str]], None]) -> _Run:
        case = next(self._names)
        nodes = [f"{case}-{number:03}" for number in range(self._size)]
        self._set_up(case, nodes)
        started = time.monotonic()
        reboot_all(case, nodes)
        seconds = time.monotonic() - started
        assert [self._agent.reboots[node] for node in nodes] == [1] * len(nodes)

        cordoned = 0.0
        for patch in self._cluster.audit.requests(verb="patch", resource="nodes"):
            if patch.name in nodes and patch.status == 200 and "unschedulable" in (spec := patch.body.get("spec", {})):
                cordoned += patch.time.timestamp() * (-1 if spec["unschedulable"] else 1)
        evictions = self._cluster.audit.requests(verb="create", resource="pods/eviction")
        evicted = {each.name for each in evictions if (each.namespace, each.status) == (case, 201)}
        for kind in ("ConfigMap", "PodDisruptionBudget", "Deployment", "ReplicaSet", "Pod"):
            self._api.delete(kind, namespace=case, options={"gracePeriodSeconds": 0})
        self._api.delete("Node")
        return _Run(seconds, cordoned, len(evicted) / (len(_APPS) * len(nodes)))

    def by_draino(self, case: str, nodes: list[str]) -> None:
        def finished() -> bool:
            rebooted = all(self._agent.reboots[node] for node in nodes)
            return rebooted and not self._api.items("Node", labels="draino/state")

        keys = f"maxConcurrentDrains: {_AT_ONCE}, maxCordoned: 100%, drainBuffer: 0"
        self._api.create(objects.policy(case, f"{{nodeSelector: '!spare', roll: r1, afterDrain: reboot, {keys}}}"))
        wait_for("the roll", finished, measure.PATIENCE_SECONDS)

    def by_kubectl(self, _: str, nodes: list[str]) -> None:
        def reboot(node: str) -> None:
            run(["kubectl", "drain", node], self._cluster.environment())
            self._agent.reboot(node)
            run(["kubectl", "uncordon", node], self._cluster.environment())

        measure.in_parallel(reboot, nodes, _AT_ONCE)

    def _set_up(self, case: str, nodes: list[str]) -> None:
        grants = {objects.GRANT_ANNOTATION: "*", "draino/allowed-actions": "reboot"}
        self._api.create(objects.manifest("Namespace", case, metadata={"annotations": grants}))
        for node in nodes:
            self._api.create(objects.node(node))
        for app in _APPS:
            self._api.create(objects.deployment(app, case, len(nodes), cpu=_POD_CPU))
            self._api.create(objects.disruption_budget(app, case, {"app": app}, max_unavailable=2 * _AT_ONCE))

        def healthy() -> bool:
            budgets = self._api.items("PodDisruptionBudget", case)
            return all(budget["status"]["currentHealthy"] == len(nodes) for budget in budgets)

        wait_for("the pods to be ready", healthy)
        self._api.create(objects.node(f"{case}-spare", {"spare": "true"}))
        self._kubelet.delay_exit(case, seconds=_EXIT_SECONDS)
        self._kubelet.delay_ready(case, seconds=_START_SECONDS)


def rolling(scale: float, repeats: int) -> Iterator[Figure]:
    size = max(4, round(_NODES * scale))
    with (
        ControlPlane(controllers=WORKLOAD_CONTROLLERS, scheduler=True) as cluster,
        Kubelet(cluster.api) as kubelet,
        RebootAgent(cluster.api, _REBOOT_SECONDS) as agent,
        Installation(cluster, {**NO_LIMITS, "actions": [REBOOT], "replicaCount": 0}) as installation,
    ):
        pool = _Pool(cluster, kubelet, agent, size)
        measure.say("Rolling with draino")
        with running(installation):
            ours = [pool.run(pool.by_draino) for _ in range(repeats)]
        measure.say("Rolling with kubectl")
        theirs = [pool.run(pool.by_kubectl) for _ in range(repeats)]

    floor = math.ceil(size / _AT_ONCE) * (_EXIT_SECONDS + _REBOOT_SECONDS)
    name, loop = f"A roll of {size} nodes, {_AT_ONCE} at once", "kubectl loop"
    seconds, evictions = [each.seconds for each in ours], [each.evictions_per_pod for each in ours]
    yield Figure(12, name, "s", seconds, "the floor", [floor], 1.3)
    yield Figure(12, name, "s", seconds, loop, [each.seconds for each in theirs])
    cordoned = [[each.cordoned_seconds for each in runs] for runs in (ours, theirs)]
    yield Figure(12, "Node-seconds cordoned", "s", cordoned[0], loop, cordoned[1])
    yield Figure(12, "Evictions for each pod", "", evictions, limit=1.1)
    yield Figure(12, "Evictions for each pod", "", evictions, loop, [each.evictions_per_pod for each in theirs])


def growing(scale: float, repeats: int) -> Iterator[Figure]:
    few = max(10, round(500 * scale))
    measure.say(f"Rolling {few:,} nodes and {10 * few:,} in virtual time")
    small, large = ([float(run([program("roll_bench"), str(n)])) for _ in range(repeats)] for n in (few, 10 * few))
    yield Figure(12, f"CPU for a roll of {10 * few:,} nodes", "ms", large, f"of {few:,}", small, limit=12)
