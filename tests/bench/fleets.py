"""Fleets rolled by draino and by a loop around `kubectl drain`, each against the least possible time.

Each has a control plane with the real controllers and scheduler, and takes as many nodes at once. No fleet has a spare
node. The clock stops when every pod is Ready again. The random fleets have 6 to 12 nodes and run in simulated time, and
their best order is found by trying every set of nodes for every round.
"""

import json
import math
import time
from collections import Counter
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import kubectl_loop
import measure
from loaded import NO_LIMITS, running
from localcluster import (
    Api,
    ControlPlane,
    Installation,
    Json,
    Kubelet,
    RebootAgent,
    add_ons,
    objects,
    program,
    wait_for,
)
from localcluster.agent import REBOOT
from localcluster.control_plane import WORKLOAD_CONTROLLERS
from localcluster.outages import Outages
from localcluster.process import run
from localcluster.watch import Watch
from measure import Figure

_TEAM, _ZONE = "fleet", "topology.kubernetes.io/zone"
_STOP_SECONDS, _REBOOT_SECONDS, _START_SECONDS = 1, 12, 2
_TURN = _STOP_SECONDS + _REBOOT_SECONDS
_VALUES = {**NO_LIMITS, "actions": [REBOOT], "allowPodPatch": True, "replicaCount": 0}

# By workload, as `Outages` names it: how many of its pods must stay ready.
_Floors = dict[str, int]


@dataclass(frozen=True)
class _Fleet:
    name: str
    # Each node's zone, oldest first.
    zones: str
    at_once: int
    create_workloads: Callable[[Api, list[str]], _Floors]
    # The least time for which a turn holds its slot, and the least that the budgets need in all.
    turn: float = _TURN
    budgets_need: float = 0
    # Each node needs all of a budget for so long, so the first of a wave can start only one after another.
    stagger: float = 0
    # A workload must have a pod in each zone.
    keeps_a_node_per_zone: bool = False

    def bound_of_loop(self) -> float:
        """With no canary and no waves, and no wait for a surge or for a node to settle."""
        return max(math.ceil(len(self.zones) / self.at_once) * _TURN, self.budgets_need)

    def lower_bound(self) -> float:
        sizes = list(Counter(self.zones).values())

        def of_wave(size: int, left: int) -> float:
            slots = min(self.at_once, size - 1) if self.keeps_a_node_per_zone else self.at_once
            return math.ceil(left / slots) * self.turn + (left - 1) % slots * self.stagger

        def with_canary_in(first: int) -> float:
            times = (of_wave(size, size - (index == first)) for index, size in enumerate(sizes))
            return self.turn + sum(times)

        return max(min(map(with_canary_in, range(len(sizes)))), self.budgets_need)


def _pinned_databases(api: Api, nodes: list[str]) -> _Floors:
    """Each has a pod on four nodes of neighbouring age, and each pod a volume that only its node can reach."""
    for number in range(len(nodes) // 4):
        name = f"db-{number}"
        for replica, node in enumerate(nodes[4 * number : 4 * number + 4]):
            _create_local_volume(api, f"data-{name}-{replica}", node)
        database = objects.stateful_set(name, _TEAM, 4)
        claim = {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}}
        database["spec"]["volumeClaimTemplates"] = [{"metadata": {"name": "data"}, "spec": claim}]
        api.create(database)
        api.create(objects.disruption_budget(name, _TEAM, {"app": name}))
    return {f"{_TEAM} StatefulSet/db-{number}": 3 for number in range(len(nodes) // 4)}


def _create_local_volume(api: Api, name: str, node: str) -> None:
    common: Json = {"accessModes": ["ReadWriteOnce"], "storageClassName": ""}
    size = {"storage": "1Gi"}
    here = {"matchExpressions": [{"key": "kubernetes.io/hostname", "operator": "In", "values": [node]}]}
    place: Json = {"local": {"path": "/data"}, "nodeAffinity": {"required": {"nodeSelectorTerms": [here]}}}
    volume = {**common, **place, "capacity": size, "claimRef": {"namespace": _TEAM, "name": name}}
    api.create(objects.manifest("PersistentVolume", name, spec=volume))
    bound = {"annotations": {"pv.kubernetes.io/bind-completed": "yes"}}
    claim = {**common, "resources": {"requests": size}, "volumeName": name}
    api.create(objects.manifest("PersistentVolumeClaim", name, _TEAM, bound, spec=claim))
    api.patch("PersistentVolumeClaim", name, {"status": {"phase": "Bound"}}, _TEAM, "status")


def _web(pods_per_node: int, most_missing: int) -> Callable[[Api, list[str]], _Floors]:
    def create(api: Api, nodes: list[str]) -> _Floors:
        api.create(objects.deployment("web", _TEAM, pods_per_node * len(nodes), cpu="500m"))
        api.create(objects.disruption_budget("web", _TEAM, {"app": "web"}, most_missing))
        return {f"{_TEAM} Deployment/web": pods_per_node * len(nodes) - most_missing}

    return create


def _add_ons(api: Api, _: list[str]) -> _Floors:
    add_ons.create(api, _TEAM)
    return {f"{_TEAM} Deployment/queries": 1}


_FLEETS = (
    _Fleet("Pinned databases", "a" * 24, 4, _pinned_databases, _TURN + _START_SECONDS, 4 * (_TURN + _START_SECONDS)),
    _Fleet("One large budget", "a" * 13, 4, _web(2, 2), budgets_need=13 * _START_SECONDS, stagger=_START_SECONDS),
    _Fleet("Uneven zones", "abcabcabaaaa", 3, _web(1, 3)),
    # A node settles once its DaemonSet's pod is back, and a single replica is evicted once its surge is ready.
    _Fleet("Add-ons", "abcabcab", 2, _add_ons, _START_SECONDS + _TURN + _START_SECONDS, keeps_a_node_per_zone=True),
)


@dataclass(frozen=True)
class _Run:
    seconds: float
    forecast: float
    broken_limits: int


def _policy(fleet: _Fleet) -> Json:
    keys = f"maxConcurrentDrains: {fleet.at_once}, maxCordoned: 100%, drainBuffer: 0"
    kinds = "evictStatefulSetPods: true, evictEmptyDirPods: true"
    return objects.policy(_TEAM, f"{{nodeSelector: '*', roll: r1, afterDrain: reboot, {keys}, {kinds}}}")


def _by_draino(cluster: ControlPlane, agent: RebootAgent, fleet: _Fleet, nodes: list[str]) -> tuple[float, float]:
    """When it began, and the forecast."""
    api, file = cluster.api, cluster.directory / "policy.json"
    file.write_text(json.dumps(_policy(fleet)))
    with Installation(cluster, _VALUES) as installation, running(installation):
        times = f"--assume=action={_REBOOT_SECONDS}s,podStart={_START_SECONDS}s,podStop={_STOP_SECONDS}s"
        command = [str(program("drainoctl")), "plan", "-ojson", f"-f{file}", times, "--", *installation.arguments]
        plan = run(command, cluster.environment())
        began = time.monotonic()
        api.create(_policy(fleet))
        wait_for(
            "the roll to end",
            lambda: len(agent.reboots) == len(nodes) and not api.items("Node", labels="draino/state"),
            measure.PATIENCE_SECONDS,
        )
        return began, float(json.loads(plan)["forecasts"][0]["seconds"])


def _by_kubectl(cluster: ControlPlane, agent: RebootAgent, fleet: _Fleet, nodes: list[str]) -> tuple[float, float]:
    return kubectl_loop.reboot_all(cluster, agent, nodes, fleet.at_once), 0


def _run(fleet: _Fleet, roll: Callable[[ControlPlane, RebootAgent, _Fleet, list[str]], tuple[float, float]]) -> _Run:
    with ControlPlane(controllers=WORKLOAD_CONTROLLERS, scheduler=True) as cluster, Kubelet(cluster.api) as kubelet:
        api, zones = cluster.api, {f"n{number:02}": zone for number, zone in enumerate(fleet.zones)}
        grants = {objects.GRANT_ANNOTATION: "*", "draino/allowed-actions": "*"}
        api.create(objects.manifest("Namespace", _TEAM, metadata={"annotations": grants}))
        for node, zone in zones.items():
            api.create(objects.node(node, {_ZONE: zone}))
        floors = fleet.create_workloads(api, list(zones))

        def is_whole() -> bool:
            budgets = [budget["status"] for budget in api.items("PodDisruptionBudget", _TEAM)]
            healthy = all(0 < each["currentHealthy"] == each["expectedPods"] for each in budgets)
            return healthy and all(map(objects.is_ready, api.items("Pod", _TEAM)))

        wait_for("the workloads", is_whole)
        kubelet.delay_exit(_TEAM, seconds=_STOP_SECONDS)
        kubelet.delay_ready(_TEAM, seconds=_START_SECONDS)
        cordoned: set[str] = set()
        broken: set[str] = set()

        def note_cordon(_: str, node: Json) -> None:
            (cordoned.add if node["spec"].get("unschedulable") else cordoned.discard)(node["metadata"]["name"])
            if len(cordoned) > fleet.at_once:
                broken.add("nodes at once")
            if len({zones[each] for each in cordoned}) > 1:
                broken.add("one zone at a time")

        watch = Watch(api, "Node", note_cordon)
        try:
            with RebootAgent(api, _REBOOT_SECONDS) as agent, Outages(api) as outages:
                began, forecast = roll(cluster, agent, fleet, list(zones))
                wait_for("every pod", is_whole)
                seconds = time.monotonic() - began
                broken.update(name for name, least in floors.items() if outages.fewest_ready(name) < least)
        finally:
            watch.stop()
        return _Run(seconds, forecast, len(broken))


def rolling() -> Iterator[Figure]:
    for fleet in _FLEETS:
        measure.say(f"Rolling: {fleet.name}")
        # Both spend most of their time waiting, so they run at once, each on its own control plane.
        with ThreadPoolExecutor(1) as pool:
            loop = pool.submit(_run, fleet, _by_kubectl)
            ours, theirs = _run(fleet, _by_draino), loop.result()
        bound = "lower bound"
        yield Figure(17, fleet.name, "s", [ours.seconds], bound, [fleet.lower_bound()], 1.15)
        yield Figure(17, f"{fleet.name}: kubectl loop", "s", [theirs.seconds], f"its {bound}", [fleet.bound_of_loop()])
        error = 100 * abs(ours.forecast / ours.seconds - 1)
        yield Figure(17, f"{fleet.name}: error of the forecast", "%", [error], limit=10)
        yield Figure(17, f"{fleet.name}: budgets and limits broken", "", [ours.broken_limits], limit=0)


def forecasting(scale: float, repeats: int) -> Iterator[Figure]:
    fleets, nodes = max(10, round(1000 * scale)), max(40, round(5000 * scale))
    measure.say(f"Rolling {fleets:,} small fleets and one of {nodes:,} nodes in simulated time")
    mean, worst = map(float, run([program("forecast_bench"), "orders", str(fleets)]).split())
    yield Figure(17, f"{fleets:,} random fleets: time over the best, mean", "", [mean], limit=1.05)
    yield Figure(17, f"{fleets:,} random fleets: time over the best, worst", "", [worst])
    runs = [float(run([program("forecast_bench"), "nodes", str(nodes)]).split()[0]) / 1000 for _ in range(repeats)]
    yield Figure(17, f"CPU for the forecast of {nodes:,} nodes and {30 * nodes:,} pods", "s", runs, limit=10)
