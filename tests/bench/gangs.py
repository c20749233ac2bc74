"""A pool of gangs of mixed sizes, rolled by draino and by a loop around `kubectl drain`."""

import random
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import kubectl_loop
import measure
from loaded import NO_LIMITS, running
from localcluster import ControlPlane, Installation, Kubelet, RebootAgent, objects, wait_for
from localcluster.agent import REBOOT
from localcluster.gangs import Gang, GangController
from measure import Figure

_TEAM = "ml"
_NODES = [f"n{number:02}" for number in range(64)]
_AT_ONCE = 8
_STOP_SECONDS, _REBOOT_SECONDS, _START_SECONDS = 1, 12, 2


@dataclass(frozen=True)
class _Pool:
    name: str
    sizes: tuple[int, ...]
    is_scattered: bool


_POOLS = (
    _Pool("Scattered gangs, 4 spare nodes", (16, 12, 8, 8, 4, 4, 4, 2, 2), True),
    # The hardest for draino: the loop takes the nodes by name, and so by luck takes whole gangs.
    _Pool("Gangs in the loop's order, no spare node", (16, 8, 8, 8, 6, 2, 5, 3, 4, 4), False),
)


@dataclass(frozen=True)
class _Run:
    restarts: int
    node_seconds_lost: float
    seconds: float


def _by_draino(cluster: ControlPlane, agent: RebootAgent) -> float:
    """Returns when it began."""
    api = cluster.api
    keys = f"maxConcurrentDrains: {_AT_ONCE}, maxCordoned: 100%, drainBuffer: 0"
    values = {**NO_LIMITS, "actions": [REBOOT], "replicaCount": 0}
    with Installation(cluster, values) as installation, running(installation):
        began = time.monotonic()
        api.create(objects.policy(_TEAM, f"{{nodeSelector: '*', roll: r1, afterDrain: reboot, {keys}}}"))
        wait_for(
            "the roll to end",
            lambda: len(agent.reboots) == len(_NODES) and not api.items("Node", labels="draino/state"),
            measure.PATIENCE_SECONDS,
        )
        return began


def _by_kubectl(cluster: ControlPlane, agent: RebootAgent) -> float:
    return kubectl_loop.reboot_all(cluster, agent, _NODES, _AT_ONCE)


def _run(pool: _Pool, roll: Callable[[ControlPlane, RebootAgent], float]) -> _Run:
    with (
        ControlPlane(scheduler=True) as cluster,
        Kubelet(cluster.api) as kubelet,
        GangController(cluster.api) as controller,
        RebootAgent(cluster.api, _REBOOT_SECONDS) as agent,
    ):
        grants = {objects.GRANT_ANNOTATION: "*", "draino/allowed-actions": "*"}
        cluster.api.create(objects.manifest("Namespace", _TEAM, metadata={"annotations": grants}))
        for node in _NODES:
            cluster.api.create(objects.node(node))
        free = iter(random.Random(1).sample(_NODES, len(_NODES)) if pool.is_scattered else _NODES)
        gangs = [
            controller.add(Gang(f"job-{number}", _TEAM, size), [next(free) for _ in range(size)])
            for number, size in enumerate(pool.sizes)
        ]
        wait_for("the gangs", lambda: all(gang.is_up() for gang in gangs))
        kubelet.delay_exit(_TEAM, seconds=_STOP_SECONDS)
        kubelet.delay_ready(_TEAM, seconds=_START_SECONDS)
        began = roll(cluster, agent)
        wait_for("the gangs", lambda: all(gang.is_up() for gang in gangs))
        lost = sum(gang.size * gang.seconds_down() for gang in gangs)
        return _Run(sum(gang.restarts for gang in gangs), lost, time.monotonic() - began)


def rolling() -> Iterator[Figure]:
    for pool in _POOLS:
        measure.say(f"Rolling: {pool.name}")
        # Both spend most of their time waiting, so they run at once, each on its own control plane.
        with ThreadPoolExecutor(1) as threads:
            loop = threads.submit(_run, pool, _by_kubectl)
            ours, theirs = _run(pool, _by_draino), loop.result()
        peer, count = "kubectl loop", len(pool.sizes)
        name = f"{pool.name}: restarts of {count} gangs"
        yield Figure(18, name, "", [ours.restarts], peer, [theirs.restarts], count, is_count=True)
        lost = [ours.node_seconds_lost], [theirs.node_seconds_lost]
        yield Figure(18, f"{pool.name}: node-seconds lost", "", lost[0], peer, lost[1])
        yield Figure(18, f"{pool.name}: total time", "s", [ours.seconds], peer, [theirs.seconds])
