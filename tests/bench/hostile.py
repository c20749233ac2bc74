"""One honest tenant's cordons and drain, while every other namespace does its worst.

The service starts first, and `attack` and `attack_owners` then do all that they have at once. Once a client has waited
30 s in a run, the rest of its cordons count as unfinished. The honest drain moves ten pods under `capacityCheck:
require`, and needs a slot that stuck drains hold until they are blocked. Peak RSS is that of the whole life of the
process.
"""

import math
import threading
import time
from collections.abc import Iterator
from contextlib import suppress
from http.client import HTTPException

import costly
import measure
from attack import Attack
from bystanders import BARE_FAULT, bare_client, forked, node_events
from fleet import TENANT_FAULT
from loaded import NO_LIMITS, running, unaudited_api
from localcluster import Api, ControlPlane, Installation, Kubelet, Replica, objects, wait_for
from measure import UNFINISHED, Figure
from prober import Prober

_HONEST = "honest"
_DRAINED, _SPARE, _STUCK = "drained", "spare", ("stuck-0", "stuck-1")
_DRAIN_FAULT = "DrainFault"
_PROBES = 40
_CORDON_PATIENCE, _DRAIN_PATIENCE = 30, 120
# Spreads a round over several turns of the slowest hostile writer.
_GAP_SECONDS = 0.1
# The stuck drains take both its slots, so the third starts only once one of them is blocked.
_POLICY = f"""
    configs:
      - {{name: cordons, nodeSelector: "*", conditions: {TENANT_FAULT}, skipDrain: true, maxCordoned: 100%}}
      - {{name: drains, nodeSelector: "*", conditions: {_DRAIN_FAULT}, maxCordoned: 100%, drainBuffer: 0,
         maxConcurrentDrains: 2, maxGracePeriod: 1s, capacityCheck: require}}
"""


def _settle_in(api: Api, probes: list[str]) -> None:
    api.create(objects.tenant(_HONEST, f"pool={_HONEST}"))
    api.create(objects.policy(_HONEST, _POLICY))
    nodes = [objects.node(name, {"pool": _HONEST}) for name in (_DRAINED, _SPARE, *_STUCK, *probes)]
    pods = [costly.brief_pod(f"web-{number}", _HONEST, _DRAINED) for number in range(10)]
    pods += [costly.budgeted_pod(f"on-{node}", _HONEST, node) for node in _STUCK]
    # No controller runs, so this budget never opens.
    measure.in_parallel(api.create, [*nodes, *pods, costly.budget(0, _HONEST)])
    wait_for("the honest pods to run", lambda: all(map(objects.is_ready, api.items("Pod", _HONEST))))


def _wait_for_bare_client(api: Api) -> None:
    """It knows nothing of what happened before its watch opened."""

    def cordons() -> bool:
        api.set_condition("warm-up", objects.condition(BARE_FAULT))
        return bool(api.get("Node", "warm-up")["spec"].get("unschedulable"))

    api.create(objects.node("warm-up"))
    wait_for("the bare client to cordon a node", cordons)


def _run_kubelets(cluster: ControlPlane, namespace: str = "") -> None:
    with Kubelet(unaudited_api(cluster), namespace=namespace):
        threading.Event().wait()


class _Drain:
    """Breaks the two stuck nodes, then the one that can be drained, and times that one."""

    def __init__(self, api: Api) -> None:
        self._events = node_events(api, f"fieldSelector=metadata.name%3D{_DRAINED}")
        self._seconds = UNFINISHED
        for node in _STUCK:
            api.set_condition(node, objects.condition(_DRAIN_FAULT))
        # A service that does not start them is slow to cordon too, which the figures will show.
        with suppress(TimeoutError):
            wait_for("the stuck drains", lambda: len(api.items("Node", labels="draino/state=draining")) == 2, 5)
        self._started = time.monotonic()
        api.set_condition(_DRAINED, objects.condition(_DRAIN_FAULT))
        self._observer = threading.Thread(target=self._observe, daemon=True)
        self._observer.start()

    def seconds(self) -> float:
        self._observer.join(max(0, self._started + _DRAIN_PATIENCE - time.monotonic()))
        return self._seconds

    def _observe(self) -> None:
        with suppress(OSError, HTTPException):  # The server is stopped at the end.
            if any(b'"draino/state":"drained"' in line for line in self._events):
                self._seconds = time.monotonic() - self._started


def _milliseconds_to_pass_probe(service: Replica) -> float:
    started = time.monotonic()
    with suppress(TimeoutError):
        if service.get("/healthz", timeout=5)[0] == 200:
            return 1000 * (time.monotonic() - started)
    return UNFINISHED


def under_attack(scale: float, repeats: int) -> Iterator[Figure]:
    count = max(10, math.ceil(_PROBES * scale))
    probes = [f"probe-{number}" for number in range(2 * count * repeats)]
    with ControlPlane() as cluster, Installation(cluster, {**NO_LIMITS, "allowPodPatch": True}) as installation:
        api, attack = unaudited_api(cluster), Attack(installation, scale, repeats, _STUCK)
        with (
            forked(lambda: _run_kubelets(cluster)),
            # The one stand-in falls minutes behind on the hostile pods, as a node's own kubelet would not.
            forked(lambda: _run_kubelets(cluster, _HONEST)),
            forked(lambda: bare_client(installation)),
            running(installation, "--eviction-headroom=5s") as service,
        ):
            _settle_in(api, probes)
            _wait_for_bare_client(api)
            attack.prepare()
            measure.say("Loading the hostile objects")
            attack.load(probes)
            with forked(lambda: attack.keep_up(service.port)):
                measure.say("Timing the honest tenant")
                prober, drain = Prober(cluster, probes, _CORDON_PATIENCE), _Drain(api)
                runs, health = [], []
                for number in range(repeats):
                    attack.begin_round(number)
                    runs.append(prober.one_by_one((TENANT_FAULT, BARE_FAULT), count, _GAP_SECONDS))
                    health.append(_milliseconds_to_pass_probe(service))
                drained = drain.seconds()
                peak = measure.peak_rss_mib(service) if service.running else UNFINISHED
                measure.say(f"The hostile drains' nodes: {attack.progress()}")
            service.kill()  # One that is frozen would not heed SIGTERM.

    for label, share, limit in (("median", 0.5, 2), ("slowest", 1, None)):
        ours, bare = ([measure.percentile(run[fault], share) for run in runs] for fault in (TENANT_FAULT, BARE_FAULT))
        yield Figure(8, f"Under attack: condition to cordon, {label}", "ms", ours, "bare client", bare, limit)
    yield Figure(8, "Under attack: the honest drain", "s", [drained], limit=_DRAIN_PATIENCE)
    yield Figure(8, "Under attack: peak RSS", "MiB", [peak], limit=128)
    yield Figure(8, "Under attack: /healthz", "ms", health)
