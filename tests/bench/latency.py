"""Targets 3, 4 and 6: from a node's condition to its cordon, on a busy API server."""

import json
import queue
import random
import statistics
import threading
import time
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from http.client import HTTPException

import fleet
import measure
from bystanders import BARE_FAULT, Noise, bare_client, forked, node_events
from fleet import TENANT_FAULT
from loaded import SOLO_FAULT, Loaded, running, unaudited_api
from localcluster import Replica, objects, wait_for
from measure import Figure

_HELD_FAULT = "HeldFault"
_PLATFORM_POLICY = (_HELD_FAULT, "--capacity-check=require", "--drain-buffer=0", "--max-cordoned=100%")
_PROBES = 100
_HELD = 500
# Lets the events and the status that follow one cordon pass before the next is timed.
_GAP_SECONDS = 0.02

Samples = dict[str, list[float]]  # By the condition, which tells the clients apart.


class _Prober:
    """Breaks nodes, each only once, and times their cordons."""

    def __init__(self, loaded: Loaded, nodes: range) -> None:
        self._api = unaudited_api(loaded.cluster)
        self._unused = map(fleet.node_name, nodes)
        self._cordons: queue.SimpleQueue[tuple[str, float]] = queue.SimpleQueue()
        self._events = node_events(self._api, "fieldSelector=spec.unschedulable%3Dtrue")
        threading.Thread(target=self._observe, daemon=True).start()

    def take(self, count: int) -> list[str]:
        return [next(self._unused) for _ in range(count)]

    def cordon(self, fault: str, nodes: Sequence[str]) -> float:
        """Seconds from sending the first condition to seeing the last cordon."""
        condition, waiting = objects.condition(fault), set(nodes)
        started = seen = time.monotonic()
        if len(nodes) == 1:
            self._api.set_condition(nodes[0], condition)
        else:
            measure.in_parallel(lambda node: self._api.set_condition(node, condition), nodes)
        while waiting:
            node, seen = self._cordons.get(timeout=measure.PATIENCE_SECONDS)
            waiting.discard(node)
        return seen - started

    def one_by_one(self, faults: Collection[str], count: int) -> Samples:
        """In milliseconds. The clients take turns in random order, so all of them meet the same load."""
        samples: Samples = {fault: [] for fault in faults}
        for fault in random.Random(0).sample([*faults] * count, len(faults) * count):
            samples[fault].append(1000 * self.cordon(fault, self.take(1)))
            time.sleep(_GAP_SECONDS)
        return samples

    def hold_for_capacity(self, count: int) -> None:
        nodes = self.take(count)
        measure.in_parallel(self._api.create, [objects.pod(f"huge-{n}", "default", n, cpu="40") for n in nodes])
        self.cordon(_HELD_FAULT, nodes)

    def _observe(self) -> None:
        with suppress(OSError, HTTPException):  # The server is stopped at the end.
            for line in self._events:
                seen = time.monotonic()
                self._cordons.put((json.loads(line)["object"]["metadata"].get("name", ""), seen))


def _against_bare_client(target: int, name: str, runs: Sequence[Samples]) -> Iterator[Figure]:
    for label, share, limit in (("median", 0.5, 1.5), ("p99", 0.99, 3)):
        ours, bare = ([measure.percentile(run[fault], share) for run in runs] for fault in (TENANT_FAULT, BARE_FAULT))
        yield Figure(target, f"{name}, {label}", "ms", ours, "bare client", bare, limit)


def _single_cordons(prober: _Prober, count: int, repeats: int) -> Iterator[Figure]:
    measure.say("Timing single cordons")
    runs = [prober.one_by_one((TENANT_FAULT, SOLO_FAULT, BARE_FAULT), count) for _ in range(repeats)]
    many, one = ([statistics.median(run[fault]) for run in runs] for fault in (TENANT_FAULT, SOLO_FAULT))
    yield Figure(3, "Condition to cordon, median", "ms", many, "one tenant", one, limit=1.2)
    yield from _against_bare_client(4, "Condition to cordon", runs)


def _bursts(prober: _Prober, count: int, repeats: int) -> Iterator[Figure]:
    measure.say("Timing bursts of cordons")
    runs: Samples = {TENANT_FAULT: [], BARE_FAULT: []}
    for fault in [*runs] * repeats:
        runs[fault].append(prober.cordon(fault, prober.take(count)))
        time.sleep(3)  # For the events that follow.
    yield Figure(4, f"Cordoning {count} nodes", "s", runs[TENANT_FAULT], "bare client", runs[BARE_FAULT], limit=3)


def cordoning(loaded: Loaded, repeats: int) -> Iterator[Figure]:
    """Leaves most of the cluster's nodes cordoned."""
    size = loaded.fleet.nodes
    # Seven batches of nodes are used up in each repeat.
    count, held = max(1, min(_PROBES, size // (10 * repeats))), min(_HELD, size // 10)
    used = 7 * count * repeats + held
    noise = Noise(loaded, range(used, size))
    with forked(lambda: bare_client(loaded)), running(loaded.shared, *_PLATFORM_POLICY) as shared:
        with running(loaded.solo) as solo, forked(noise.run):
            prober = _Prober(loaded, range(used))
            started, cpu = time.monotonic(), measure.cpu_seconds(shared)
            yield from _single_cordons(prober, count, repeats)
            solo.terminate()
            yield from _bursts(prober, count, repeats)

            measure.say(f"Holding {held} nodes for capacity")
            prober.hold_for_capacity(held)
            wait_for("the holds", lambda: _held_for_capacity(shared) == held, measure.PATIENCE_SECONDS)
            runs = [prober.one_by_one((TENANT_FAULT, BARE_FAULT), count) for _ in range(repeats)]
            yield from _against_bare_client(6, f"Condition to cordon with {held} nodes held", runs)

            seconds = time.monotonic() - started
            yield Figure(4, "CPU meanwhile", "% of a core", [100 * (measure.cpu_seconds(shared) - cpu) / seconds])
            yield Figure(4, "Pod updates meanwhile", "a second", [noise.pod_writes.read() / seconds])
            yield Figure(4, "Node updates meanwhile", "a second", [noise.node_writes.read() / seconds])


def _held_for_capacity(replica: Replica) -> float:
    return sum(value for series, value in replica.metrics().items() if 'reason="capacity"' in series.lower())
