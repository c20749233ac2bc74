"""Targets 1, 3 and 7: what the caches cost on a real API server."""

import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import measure
from loaded import Loaded, running
from localcluster import Installation, binaries
from localcluster.process import Daemon
from measure import Figure

_IDLE_SECONDS = 12


@dataclass(frozen=True)
class _Sync:
    seconds: float
    cpu: float
    server_cpu: float
    peak_mib: float
    settled_mib: float


def _sync(loaded: Loaded, start: Callable[[], Daemon], synced: str) -> _Sync:
    server = loaded.cluster.daemons["kube-apiserver"]
    started, server_cpu = time.monotonic(), measure.cpu_seconds(server)
    process = start()
    try:
        measure.wait_for_output(process, synced)
        seconds, cpu = time.monotonic() - started, measure.cpu_seconds(process)
        server_cpu = measure.cpu_seconds(server) - server_cpu
        measure.wait_until_quiet(process)
        return _Sync(seconds, cpu, server_cpu, measure.peak_rss_mib(process), measure.rss_mib(process))
    finally:
        process.terminate()


def _start_client_go_cache(loaded: Loaded) -> Daemon:
    cluster = loaded.cluster
    log = cluster.directory / "client-go-cache.log"
    log.unlink(missing_ok=True)
    flags = ["--controllers=taint-eviction-controller", "--secure-port=0", "--leader-elect=false"]
    program = binaries.kubernetes("kube-controller-manager", cluster.version)
    return Daemon([program, f"--kubeconfig={cluster.kubeconfig}", *flags], log)


def syncing(loaded: Loaded, repeats: int) -> Iterator[Figure]:
    measure.say("Syncing draino and the client-go cache in turn")
    ours, theirs = [], []
    for _ in range(repeats):
        ours.append(_sync(loaded, loaded.shared.start, "caches synced"))
        theirs.append(_sync(loaded, lambda: _start_client_go_cache(loaded), "Caches are synced"))
    for name, unit, field, limit in (
        ("Peak RSS", "MiB", "peak_mib", 1 / 10),
        ("CPU to sync", "s", "cpu", 1 / 3),
        ("Time to sync", "s", "seconds", None),
        ("The API server's CPU for the sync", "s", "server_cpu", None),
    ):
        runs, baseline = ([getattr(sync, field) for sync in syncs] for syncs in (ours, theirs))
        yield Figure(1, name, unit, runs, "client-go cache", baseline, limit)


def _rss_and_watches(installation: Installation) -> tuple[float, float]:
    earlier = len(installation.requests("watch"))
    with running(installation) as replica:
        # A watch that is renewed counts once.
        opened = installation.requests("watch")[earlier:]
        watches = {(watch.resource, watch.namespace, watch.parameter("fieldSelector")) for watch in opened}
        return measure.rss_mib(replica), len(watches)


def tenants(loaded: Loaded, repeats: int) -> Iterator[Figure]:
    measure.say("Syncing with one tenant and with all")
    many_mib, many_watches = zip(*(_rss_and_watches(loaded.shared) for _ in range(repeats)))
    one_mib, one_watches = zip(*(_rss_and_watches(loaded.solo) for _ in range(repeats)))
    yield Figure(3, "Watches", "", many_watches, "one tenant", one_watches, limit=1)
    each = [(many - one) * 1024 / max(loaded.fleet.tenants - 1, 1) for many, one in zip(many_mib, one_mib)]
    yield Figure(3, "RSS for each further tenant", "KiB", each, limit=10)


def idling(loaded: Loaded, repeats: int) -> Iterator[Figure]:
    measure.say("Idling")
    shares = []
    with running(loaded.shared) as replica:
        for _ in range(repeats):
            before = measure.cpu_seconds(replica)
            time.sleep(_IDLE_SECONDS)
            shares.append(100 * (measure.cpu_seconds(replica) - before) / _IDLE_SECONDS)
    yield Figure(7, "CPU while idle", "% of a core", shares, limit=0.5)
