"""A patch that does harm, rolled by draino and by a careful loop around `kubectl drain`.

Each has a control plane with the real controllers and scheduler, and the same stand-in machines. A node is harmed if it
was rebooted into the patch, or deleted. Nodes and workloads are counted 6 s after the stop. A turn is late if its
cordon has a higher resourceVersion than the first write that shows the harm. The loop checks no version, and stops at
its first error or timeout, so its counts depend on where the scheduler puts the pods.
"""

import contextlib
import json
import math
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import measure
from loaded import running
from localcluster import Api, ControlPlane, Installation, Json, SetupError, objects, wait_for
from localcluster.agent import REBOOT
from localcluster.control_plane import WORKLOAD_CONTROLLERS
from localcluster.process import run
from localcluster.watch import Watch
from machines import DAEMON, DEATH_SECONDS, NEW_KERNEL, Harm, Machines
from measure import Figure

_NODES = 30
_TIMEOUT_SECONDS = 10
_ACTIONS = [{**REBOOT, "timeout": f"{_TIMEOUT_SECONDS}s"}, {"name": "replace", "deleteNode": True}]
# These show on the patched node, and at once.
_PLAIN_HARMS = (Harm.NEVER_RETURNS, Harm.DAEMON_FAILS, Harm.SAME_VERSION, Harm.NO_REPLACEMENT)


@dataclass(frozen=True)
class _Run:
    patched: int
    workloads_down: int
    late_turns: int


def _create_workloads(api: Api, namespace: str, nodes: int) -> int:
    """Two pods for each node, and a DaemonSet. Returns how many pods that makes."""
    api.create(objects.daemon_set(DAEMON, namespace))
    for number in range(nodes // 3):
        web = f"web-{number}"
        api.create(objects.deployment(web, namespace, 3))
        api.create(objects.disruption_budget(web, namespace, {"app": web}))
        api.create(objects.stateful_set(f"store-{number}", namespace, 2))
        api.create(objects.deployment(f"single-{number}", namespace, 1))
    return nodes + 6 * (nodes // 3)


def _ready_apps(api: Api, namespace: str) -> list[str]:
    """One entry for each ready pod."""
    live = (pod for pod in api.items("Pod", namespace) if "deletionTimestamp" not in pod["metadata"])
    return [pod["metadata"]["labels"]["app"] for pod in live if objects.is_ready(pod)]


def _run(cluster: ControlPlane, size: int, harm: Harm, roll: Callable[[ControlPlane, Machines], str]) -> _Run:
    api, namespace = cluster.api, harm.name.lower().replace("_", "-")
    grants = {objects.GRANT_ANNOTATION: "*", "draino/allowed-actions": "*"}
    api.create(objects.manifest("Namespace", namespace, metadata={"annotations": grants}))
    cordoned_at: dict[str, int] = {}

    def note_cordon(_: str, node: Json) -> None:
        if node["spec"].get("unschedulable"):
            cordoned_at.setdefault(node["metadata"]["name"], int(node["metadata"]["resourceVersion"]))

    with Machines(api, namespace, size, harm) as machines:
        pods = _create_workloads(api, namespace, size)
        wait_for("the pods to be ready", lambda: len(_ready_apps(api, namespace)) == pods)
        apps = set(_ready_apps(api, namespace))
        watch = Watch(api, "Node", note_cordon)
        try:
            ending = roll(cluster, machines)
            time.sleep(DEATH_SECONDS + 2)  # For the last harm, and for any turn that follows a halt.
        finally:
            watch.stop()
        down = apps - set(_ready_apps(api, namespace))
        patched = sum(map(machines.is_patched, machines.names))
        shown_at = machines.harm_shown_at()
    measure.say(f"{harm.value}: {ending}")
    if (shown_at == math.inf) != (harm is Harm.NONE):
        raise SetupError(f"the scene went wrong: {harm.value}")

    for kind in ("ConfigMap", "PodDisruptionBudget", "Deployment", "ReplicaSet", "StatefulSet", "DaemonSet", "Pod"):
        api.delete(kind, namespace=namespace, options={"gracePeriodSeconds": 0})
    api.delete("Node")
    return _Run(patched, len(down), sum(version > shown_at for version in cordoned_at.values()))


def _by_draino(cluster: ControlPlane, machines: Machines) -> str:
    def ending() -> str | None:
        metadata = cluster.api.get("ConfigMap", objects.CONFIG_NAME, machines.namespace)["metadata"]
        for policy in json.loads(metadata.get("annotations", {}).get("draino/status", "{}")).get("configs", []):
            work = policy.get("roll") or policy.get("plannedWork") or {}
            if work.get("halted"):
                return f"draino halts: {work.get('haltedBy', {}).get('reason')}"
        if all(map(machines.is_patched, machines.names)) and not cluster.api.items("Node", labels="draino/state"):
            return "draino has done every node"
        return None

    work = f"outdated: {{kernelVersion: '<{NEW_KERNEL}'}}" if machines.harm is Harm.SAME_VERSION else "roll: r1"
    action = "replace" if machines.harm is Harm.NO_REPLACEMENT else "reboot"
    keys = f"evictStatefulSetPods: true, drainBuffer: 0, settleTimeout: {_TIMEOUT_SECONDS}s"
    text = f"{{nodeSelector: '*', {work}, afterDrain: {action}, {keys}}}"
    cluster.api.create(objects.policy(machines.namespace, text))
    return wait_for("the roll to halt or end", ending, _TIMEOUT_SECONDS * len(machines.names))


def _by_kubectl(cluster: ControlPlane, machines: Machines) -> str:
    def kubectl(*arguments: str) -> None:
        run(["kubectl", *arguments], cluster.environment())

    def all_ready() -> bool:
        return sum(map(objects.is_ready, cluster.api.items("Node"))) == len(machines.names)

    timeout = f"--timeout={_TIMEOUT_SECONDS}s"
    try:
        for node in machines.names:
            kubectl("drain", node, "--ignore-daemonsets", timeout)
            if machines.harm is Harm.NO_REPLACEMENT:
                kubectl("delete", "node", node)
                wait_for("a replacement", all_ready, _TIMEOUT_SECONDS)
            else:
                machines.reboot(node)
                kubectl("wait", f"node/{node}", "--for=condition=Ready", timeout)
                kubectl("uncordon", node)
    except (SetupError, TimeoutError) as error:
        return f"the loop stops: {str(error).splitlines()[-1]}"
    return "the loop has done every node"


def rolling(scale: float) -> Iterator[Figure]:
    size = max(6, round(_NODES * scale))
    harms = [harm for harm in Harm if harm is not Harm.NONE]
    measure.say(f"Rolling bad patches over {size} nodes")
    with contextlib.ExitStack() as stack:
        # Both spend most of their time waiting, so they run at once, each on its own control plane.
        ours, theirs = (
            stack.enter_context(ControlPlane(controllers=WORKLOAD_CONTROLLERS, scheduler=True)) for _ in range(2)
        )
        stack.enter_context(running(stack.enter_context(Installation(ours, {"actions": _ACTIONS, "replicaCount": 0}))))
        pool = ThreadPoolExecutor(1)
        stack.callback(pool.shutdown, wait=False, cancel_futures=True)
        loops = {harm: pool.submit(_run, theirs, size, harm, _by_kubectl) for harm in harms}
        rolls = {harm: _run(ours, size, harm, _by_draino) for harm in Harm}
        runs = [(harm, rolls[harm], loops[harm].result()) for harm in harms]

    yield Figure(14, f"{Harm.NONE.value}: nodes left unpatched", "", [size - rolls[Harm.NONE].patched], limit=0)
    for harm, roll, loop in runs:
        for name, field, most in (
            ("nodes harmed", "patched", 1 if harm in _PLAIN_HARMS else None),
            ("workloads with no ready pod", "workloads_down", None),
            ("turns started after it showed", "late_turns", 0),
        ):
            counts = [getattr(roll, field)], "kubectl loop", [getattr(loop, field)]
            note = " (needs `soak`)" if harm is Harm.DIES_LATER and field == "patched" else ""
            yield Figure(14, f"{harm.value}: {name}{note}", "", *counts, limit=most, is_count=True)
