"""From a node's condition to its cordon, on a busy API server.

It is timed from sending the condition to seeing the cordon on a watch, 100 times a run. The clients take turns in
random order. The bare client only watches and patches. Six writers aim at 500 pod and 100 node updates a second.
"""

import statistics
import time
from collections.abc import Iterator, Sequence

import fleet
import measure
from bystanders import BARE_FAULT, Noise, bare_client, forked
from fleet import TENANT_FAULT
from loaded import SOLO_FAULT, Loaded, running, unaudited_api
from localcluster import Replica, objects, wait_for
from measure import Figure
from prober import Prober, Samples

_HELD_FAULT = "HeldFault"
_PLATFORM_POLICY = (_HELD_FAULT, "--capacity-check=require", "--drain-buffer=0", "--max-cordoned=100%")
_PROBES = 100
_HELD = 500


def _against_bare_client(target: int, name: str, runs: Sequence[Samples]) -> Iterator[Figure]:
    for label, share, limit in (("median", 0.5, 1.5), ("p99", 0.99, 3)):
        ours, bare = ([measure.percentile(run[fault], share) for run in runs] for fault in (TENANT_FAULT, BARE_FAULT))
        yield Figure(target, f"{name}, {label}", "ms", ours, "bare client", bare, limit)


def _single_cordons(prober: Prober, count: int, repeats: int) -> Iterator[Figure]:
    measure.say("Timing single cordons")
    runs = [prober.one_by_one((TENANT_FAULT, SOLO_FAULT, BARE_FAULT), count) for _ in range(repeats)]
    many, one = ([statistics.median(run[fault]) for run in runs] for fault in (TENANT_FAULT, SOLO_FAULT))
    yield Figure(3, "Condition to cordon, median", "ms", many, "one tenant", one, limit=1.2)
    yield from _against_bare_client(4, "Condition to cordon", runs)


def _bursts(prober: Prober, count: int, repeats: int) -> Iterator[Figure]:
    measure.say("Timing bursts of cordons")
    runs: Samples = {TENANT_FAULT: [], BARE_FAULT: []}
    for fault in [*runs] * repeats:
        runs[fault].append(prober.cordon(fault, prober.take(count)))
        time.sleep(3)  # For the events that follow.
    yield Figure(4, f"Cordoning {count} nodes", "s", runs[TENANT_FAULT], "bare client", runs[BARE_FAULT], limit=3)


def _hold_for_capacity(loaded: Loaded, prober: Prober, count: int) -> None:
    nodes = prober.take(count)
    pods = [objects.pod(f"huge-{node}", "default", node, cpu="40") for node in nodes]
    measure.in_parallel(unaudited_api(loaded.cluster).create, pods)
    prober.cordon(_HELD_FAULT, nodes)


def cordoning(loaded: Loaded, repeats: int) -> Iterator[Figure]:
    """Leaves most of the cluster's nodes cordoned."""
    size = loaded.fleet.nodes
    # Seven batches of nodes are used up in each repeat.
    count, held = max(1, min(_PROBES, size // (10 * repeats))), min(_HELD, size // 10)
    used = 7 * count * repeats + held
    noise = Noise(loaded, range(used, size))
    with forked(lambda: bare_client(loaded.shared)), running(loaded.shared, *_PLATFORM_POLICY) as shared:
        with running(loaded.solo) as solo, forked(noise.run):
            prober = Prober(loaded.cluster, map(fleet.node_name, range(used)))
            started, cpu = time.monotonic(), measure.cpu_seconds(shared)
            yield from _single_cordons(prober, count, repeats)
            solo.terminate()
            yield from _bursts(prober, count, repeats)

            measure.say(f"Holding {held} nodes for capacity")
            _hold_for_capacity(loaded, prober, held)
            wait_for("the holds", lambda: _held_for_capacity(shared) == held, measure.PATIENCE_SECONDS)
            runs = [prober.one_by_one((TENANT_FAULT, BARE_FAULT), count) for _ in range(repeats)]
            yield from _against_bare_client(6, f"Condition to cordon with {held} nodes held", runs)

            seconds = time.monotonic() - started
            yield Figure(4, "CPU meanwhile", "% of a core", [100 * (measure.cpu_seconds(shared) - cpu) / seconds])
            yield Figure(4, "Pod updates meanwhile", "a second", [noise.pod_writes.read() / seconds])
            yield Figure(4, "Node updates meanwhile", "a second", [noise.node_writes.read() / seconds])


def _held_for_capacity(replica: Replica) -> float:
    return sum(value for series, value in replica.metrics().items() if 'reason="capacity"' in series.lower())
