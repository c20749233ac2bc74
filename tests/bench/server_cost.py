"""The CPU that an API server spends in a window, with a fair share of its garbage collections.

One collection costs as much as a long list, and falls in some windows and not in others. So each window starts
after one, and is charged for the part of the next that its garbage brings on.
"""

import re
from contextlib import closing

import measure
from localcluster import ControlPlane

_COUNTERS = ("go_memstats_alloc_bytes_total", "go_gc_duration_seconds_count")


class ServerCost:
    """The window opens when this is made."""

    def __init__(self, cluster: ControlPlane) -> None:
        self._cluster = cluster
        before = self._cpu()
        with closing(cluster.api.connect()) as connection:
            cluster.api.send(connection, "GET", "/debug/pprof/heap?gc=1").read()
        self._collection_cpu = self._cpu() - before
        goal, live, *self._counts = self._read("go_memstats_next_gc_bytes", "go_memstats_heap_alloc_bytes", *_COUNTERS)
        self._bytes_per_collection = goal - live
        self._opened_at_cpu = self._cpu()

    def seconds(self) -> tuple[float, float]:
        """As measured, and with the share."""
        used = self._cpu() - self._opened_at_cpu
        allocated, collections = (now - before for now, before in zip(self._read(*_COUNTERS), self._counts))
        return used, used + (allocated / self._bytes_per_collection - collections) * self._collection_cpu

    def _cpu(self) -> float:
        return measure.cpu_seconds(self._cluster.daemons["kube-apiserver"])

    def _read(self, *names: str) -> list[float]:
        text = self._cluster.api.text("GET", "/metrics")
        return [float(re.findall(rf"^{name} (.*)", text, re.M)[0]) for name in names]
