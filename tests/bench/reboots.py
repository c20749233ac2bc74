"""The CPU that it takes to reboot some nodes in turn, and ten times as many.

They go one at a time: by an admin's requests, by a tenant's, and by a roll. Each node has one pod, and is back at once.
The process's CPU is measured as in `growth`, and the core's alone in virtual time.
"""

import itertools
import json
from collections.abc import Iterator

import fleet
import growth
import measure
from loaded import NO_LIMITS, unaudited_api
from localcluster import Api, ControlPlane, Installation, Json, Kubelet, RebootAgent, objects, program, wait_for
from localcluster.agent import REBOOT
from localcluster.process import run
from measure import Figure

_TENANT = "rebooter"
_VALUES: Json = {**NO_LIMITS, "actions": [REBOOT], "extraArgs": ["--evict-unreplicated-pods"]}
_SETTINGS = "nodeSelector: '*', evictUnreplicatedPods: true, drainBuffer: 0"


class _Reboots(growth.Job):
    """Each node has one pod, and is back at once."""

    most, patience_seconds = 800, 600

    def __init__(self, api: Api, scale: float, agent: RebootAgent) -> None:
        super().__init__(api, scale)
        self._agent = agent
        grants = {objects.GRANT_ANNOTATION: "*", "draino/allowed-actions": "reboot"}
        api.create(objects.manifest("Namespace", _TENANT, metadata={"annotations": grants}))

    def reset(self, size: int) -> None:
        self.api.apply(objects.policy(_TENANT, f"{{{_SETTINGS}, conditions: [NeverSet]}}"))
        self.api.delete("Node")
        self._agent.reboots.clear()
        self.create(objects.node(fleet.node_name(index)) for index in range(size))
        # With a controller, each turn would wait for a replacement that nothing makes.
        self.create(objects.pod(f"web-{index}", _TENANT, fleet.node_name(index), owner=None) for index in range(size))
        wait_for("the pods to run", lambda: all(map(objects.is_ready, self.api.items("Pod", _TENANT))))

    def is_done(self, size: int) -> bool:
        return len(self._agent.reboots) == size and not self.api.items("Node", labels="draino/state")


class _Requests(_Reboots):
    name = "requests for a reboot"
    asker: Json = {}

    def start(self, size: int) -> None:
        request = json.dumps({"reason": "firmware", "then": "reboot", **self.asker})
        change = {"metadata": {"annotations": {"draino/request": request}}}
        measure.in_parallel(lambda index: self.api.patch("Node", fleet.node_name(index), change), range(size))


class _TenantsRequests(_Requests):
    name = "requests of a tenant's"
    asker = {"namespace": _TENANT}


class _Roll(_Reboots):
    name = "nodes in a roll"
    _runs = itertools.count(1)

    def start(self, size: int) -> None:
        # A roll takes no node that joined after it began, so each run needs a new one.
        roll = f"r{next(self._runs)}"
        self.api.apply(objects.policy(_TENANT, f"{{{_SETTINGS}, roll: {roll}, afterDrain: reboot}}"))


def _in_core(work: str, name: str, few: int, repeats: int) -> Figure:
    commands = ([str(program("roll_bench")), str(nodes), work] for nodes in (few, 10 * few))
    small, large = ([float(run(command)) for _ in range(repeats)] for command in commands)
    return Figure(15, f"The core's CPU with {10 * few:,} {name}", "ms", large, f"with {few:,}", small, limit=12)


def growing(scale: float, repeats: int) -> Iterator[Figure]:
    few = max(10, round(_Reboots.most * scale / 10))
    yield _in_core("requests", _Requests.name, few, repeats)
    yield _in_core("tenant-requests", _TenantsRequests.name, few, repeats)
    kinds: list[type[_Reboots]] = [_Requests, _TenantsRequests, _Roll]
    for kind in kinds:
        with ControlPlane() as cluster, Installation(cluster, _VALUES) as installation:
            api = unaudited_api(cluster)
            with Kubelet(api), RebootAgent(api) as agent:
                yield growth.compare(15, installation, kind(api, scale, agent), repeats)
