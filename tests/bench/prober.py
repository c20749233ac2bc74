"""Times cordons, for draino and the bare client alike."""

import json
import queue
import random
import threading
import time
from collections.abc import Collection, Iterable, Sequence
from contextlib import suppress
from http.client import HTTPException

import measure
from bystanders import node_events
from loaded import unaudited_api
from localcluster import ControlPlane, objects

Samples = dict[str, list[float]]  # By the condition, which tells the clients apart.


class Prober:
    """Breaks nodes, each only once. A cordon that takes longer than `patience` is unfinished."""

    def __init__(self, cluster: ControlPlane, nodes: Iterable[str], patience: float = measure.PATIENCE_SECONDS) -> None:
        self._api = unaudited_api(cluster)
        self._unused = iter(nodes)
        self._patience = patience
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
            try:
                node, seen = self._cordons.get(timeout=max(0, started + self._patience - time.monotonic()))
            except queue.Empty:
                return measure.UNFINISHED
            waiting.discard(node)
        return seen - started

    def one_by_one(self, faults: Collection[str], count: int, gap: float = 0.02) -> Samples:
        """In milliseconds. The clients take turns in random order, so all of them meet the same load.

        `gap` lets the events and the status that follow one cordon pass before the next is timed. Once a client has
        used up the patience in all, its remaining turns count as unfinished.
        """
        samples: Samples = {fault: [] for fault in faults}
        for fault in random.Random(0).sample([*faults] * count, len(faults) * count):
            if sum(samples[fault]) > 1000 * self._patience:
                samples[fault].append(measure.UNFINISHED)
                continue
            samples[fault].append(1000 * self.cordon(fault, self.take(1)))
            time.sleep(gap)
        return samples

    def _observe(self) -> None:
        with suppress(OSError, HTTPException):  # The server is stopped at the end.
            for line in self._events:
                seen = time.monotonic()
                self._cordons.put((json.loads(line)["object"]["metadata"].get("name", ""), seen))
