"""A cluster's add-ons, rolled by draino and by a loop around `kubectl drain`.

draino has the settings that `audit` suggests. A watch of the pods times each outage.
"""

import time
from collections.abc import Callable, Iterator

import kubectl_loop
import measure
from loaded import running
from localcluster import ControlPlane, Installation, Kubelet, RebootAgent, add_ons, objects, wait_for
from localcluster.agent import REBOOT
from localcluster.control_plane import WORKLOAD_CONTROLLERS
from localcluster.outages import Outages
from measure import Figure

_NAMESPACE = "add-ons"
_START_SECONDS, _REBOOT_SECONDS = 3, 3
# What `drainoctl audit` suggests for them.
_VALUES = {
    "actions": [REBOOT],
    "allowPodPatch": True,
    "defaults": {"evictStatefulSetPods": True, "evictEmptyDirPods": True, "drainBuffer": "0s"},
    "replicaCount": 0,
}
_Roll = Callable[[ControlPlane, RebootAgent, list[str]], float]


def _by_draino(cluster: ControlPlane, agent: RebootAgent, nodes: list[str]) -> float:
    api = cluster.api
    grants = {objects.GRANT_ANNOTATION: "*", "draino/allowed-actions": "*"}
    api.patch("Namespace", _NAMESPACE, {"metadata": {"annotations": grants}})
    with Installation(cluster, _VALUES) as installation, running(installation):
        began = time.monotonic()
        api.create(objects.policy(_NAMESPACE, "{nodeSelector: '*', roll: r1, afterDrain: reboot}"))
        wait_for(
            "the roll to end",
            lambda: len(agent.reboots) == len(nodes) and not api.items("Node", labels="draino/state"),
            measure.PATIENCE_SECONDS,
        )
        return began


def _by_kubectl(cluster: ControlPlane, agent: RebootAgent, nodes: list[str]) -> float:
    return kubectl_loop.reboot_all(cluster, agent, nodes, at_once=1)


def _run(roll: _Roll) -> tuple[float, float, float]:
    """The workloads that had an outage, their seconds in all, and the seconds until every pod is Ready again."""
    with ControlPlane(controllers=WORKLOAD_CONTROLLERS, scheduler=True) as cluster, Kubelet(cluster.api) as kubelet:
        api, nodes = cluster.api, [f"n{number}" for number in range(add_ons.NODES)]
        api.create(objects.tenant(_NAMESPACE))
        for number, node in enumerate(nodes):
            api.create(objects.node(node, add_ons.zone(number)))
        add_ons.create(api, _NAMESPACE)
        pods = len(api.items("Pod", _NAMESPACE))
        kubelet.delay_ready(_NAMESPACE, seconds=_START_SECONDS)
        with RebootAgent(api, _REBOOT_SECONDS) as agent, Outages(api) as outages:
            began = roll(cluster, agent, nodes)
            wait_for("every pod", lambda: sum(map(objects.is_ready, api.items("Pod", _NAMESPACE))) == pods)
            seconds = outages.seconds()
            return len(seconds), sum(seconds.values()), time.monotonic() - began


def rolling(repeats: int) -> Iterator[Figure]:
    measure.say("Rolling the nodes under a cluster's add-ons")
    ours, theirs = (list(zip(*(_run(roll) for _ in range(repeats)))) for roll in (_by_draino, _by_kubectl))
    most = len(add_ons.CANNOT_HAVE_TWO_PODS)
    yield Figure(16, "Workloads with an outage", "", ours[0], "kubectl loop", theirs[0], limit=most, is_count=True)
    yield Figure(16, "Outages, in all", "s", ours[1], "kubectl loop", theirs[1])
    yield Figure(16, "The whole roll", "s", ours[2], "kubectl loop", theirs[2])
