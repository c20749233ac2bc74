"""A node of single-replica Deployments, drained with surges and with `kubectl drain`.

The floor is one pod's start. Budgets are `minAvailable: 1`, under which kubectl alone is stopped after 40 s. Seconds
with no ready endpoint come from a watch of the EndpointSlices: summed over the Services, in the worst run.
"""

import itertools
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import measure
from loaded import NO_LIMITS, running
from localcluster import ControlPlane, Endpoints, Installation, Kubelet, SetupError, objects, wait_for
from localcluster.control_plane import SERVICE_CONTROLLERS
from localcluster.process import run
from measure import UNFINISHED, Figure

_FAULT = "KernelDeadlock"
_DEFAULTS = {"drainBuffer": 0, "maxCordoned": "100%"}
_VALUES = {**NO_LIMITS, "allowPodPatch": True, "conditions": [_FAULT], "defaults": _DEFAULTS}
_DEPLOYMENTS = 30
# From a pod's binding to its readiness: a cached image, a short start, and the probe's default period of 10 s.
_START_SECONDS = 10
# Under these budgets kubectl never ends by itself.
_PATIENCE_SECONDS = 4 * _START_SECONDS


@dataclass(frozen=True)
class _Run:
    seconds: float
    outage_seconds: float  # Summed over the Services.


class _Yard:
    """Each run has a namespace with no grant, a node of the same name that holds its pods, and a spare node."""

    def __init__(self, cluster: ControlPlane, kubelet: Kubelet, endpoints: Endpoints, deployments: int) -> None:
        self._cluster, self._api, self._kubelet, self._endpoints = cluster, cluster.api, kubelet, endpoints
        self._apps = [f"app-{number}" for number in range(deployments)]
        self._names = (f"case-{number}" for number in itertools.count())

    def run(self, drain: Callable[[str], bool], budgets: bool, key: str = "") -> _Run:
        case = self._set_up(budgets, key)
        time.sleep(2)  # The service's watches catch up, and its rate limit refills.
        started = time.monotonic()
        finished = drain(case)
        seconds = time.monotonic() - started if finished else UNFINISHED
        self._wait_until_served(case)
        outages = sum(sum(self._endpoints.outages(case, app)) for app in self._apps)
        for kind in ("ConfigMap", "PodDisruptionBudget", "Service", "Deployment"):
            self._api.delete(kind, namespace=case)
        wait_for("the run's pods to go", lambda: not self._api.items("Pod", case))
        return _Run(seconds, outages)

    def by_draino(self, node: str) -> bool:
        def drained() -> bool:
            return bool(self._api.get("Node", node)["metadata"]["labels"].get("draino/state") == "drained")

        self._api.set_condition(node, objects.condition(_FAULT))
        try:
            return wait_for("the drain", drained, _PATIENCE_SECONDS)
        except TimeoutError:
            return False

    def by_kubectl(self, node: str) -> bool:
        try:
            run(["kubectl", "drain", node, f"--timeout={_PATIENCE_SECONDS}s"], self._cluster.environment())
        except SetupError as error:
            if "global timeout reached" not in str(error):
                raise
            return False
        return True

    def _set_up(self, budgets: bool, key: str) -> str:
        case = next(self._names)
        self._api.create(objects.tenant(case))
        self._api.create(objects.node(case, {"case": case}))
        items = [objects.deployment(app, case, 1, nodeSelector={"case": case}) for app in self._apps]
        items += [objects.service(app, case, {"app": app}) for app in self._apps]
        if budgets:
            items += [objects.disruption_budget(app, case, {"app": app}, min_available=1) for app in self._apps]
        if key:
            items.append(objects.policy(case, f"workloads: [{{{key}: true}}]"))
        measure.in_parallel(self._api.create, items)
        self._wait_until_served(case)
        wait_for("the budgets", lambda: self._budgets_are_counted(case))
        self._kubelet.delay_ready(case, seconds=_START_SECONDS)
        self._api.create(objects.node(f"{case}-spare", {"case": case}))
        return case

    def _budgets_are_counted(self, case: str) -> bool:
        return all(budget["status"]["currentHealthy"] for budget in self._api.items("PodDisruptionBudget", case))

    def _wait_until_served(self, case: str) -> None:
        """Until the watch shows each Service routing to pods that exist, so that no outage is still to be seen."""

        def served() -> bool:
            pods = {pod["metadata"]["name"] for pod in self._api.items("Pod", case)}
            return all((ready := self._endpoints.ready(case, app)) and ready <= pods for app in self._apps)

        wait_for("every Service to have a ready endpoint", served, measure.PATIENCE_SECONDS)


def surging(scale: float, repeats: int) -> Iterator[Figure]:
    count = max(3, round(_DEPLOYMENTS * scale))
    with (
        ControlPlane(controllers=SERVICE_CONTROLLERS, scheduler=True) as cluster,
        Kubelet(cluster.api) as kubelet,
        Endpoints(cluster.api) as endpoints,
        Installation(cluster, _VALUES) as installation,
    ):
        yard = _Yard(cluster, kubelet, endpoints, count)

        def runs(drain: Callable[[str], bool], budgets: bool, key: str = "") -> tuple[list[float], list[float]]:
            done = [yard.run(drain, budgets, key) for _ in range(repeats)]
            # One outage in any run must show, which a median would hide.
            return [each.seconds for each in done], [max(each.outage_seconds for each in done)]

        measure.say("Surging with draino")
        with running(installation):
            plain, plain_outage = runs(yard.by_draino, False, "surge")
            budgeted, budgeted_outage = runs(yard.by_draino, True, "surge")
            helped, helped_outage = runs(yard.by_kubectl, True, "surgeOnCordon")
        measure.say("Draining with kubectl alone")
        kubectl_plain, kubectl_outage = runs(yard.by_kubectl, False)
        kubectl_budgeted, _ = runs(yard.by_kubectl, True)

    for case, seconds, baseline in (("no budgets", plain, kubectl_plain), ("budgets", budgeted, kubectl_budgeted)):
        name = f"Surging {count} single replicas, {case}"
        yield Figure(10, name, "s", seconds, "the floor", [_START_SECONDS], 1.5)
        yield Figure(10, name, "s", seconds, "kubectl drain", baseline)
    yield Figure(10, "The same by kubectl drain, with surgeOnCordon", "s", helped, "kubectl alone", kubectl_budgeted)
    yield Figure(10, "No ready endpoint, no budgets", "s", plain_outage, "kubectl drain", kubectl_outage, 0)
    yield Figure(10, "No ready endpoint, budgets", "s", budgeted_outage, limit=0)
    yield Figure(10, "No ready endpoint, kubectl drain with surgeOnCordon", "s", helped_outage, limit=0)
