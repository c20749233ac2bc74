"""Targets 1 and 13: draino beside a client-go cache of the same kinds, on a real API server."""

import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack
from dataclasses import dataclass

import measure
import store
from bystanders import forked
from loaded import Loaded
from localcluster import ControlPlane, binaries, wait_for
from localcluster.process import Daemon
from measure import Figure

_BASELINE = "client-go cache"
# Between them, they cache nodes, pods, Leases, claims and volumes. They find nothing to do.
_CONTROLLERS = (
    "taint-eviction-controller",
    "node-lifecycle-controller",
    "persistentvolumeclaim-protection-controller",
    "persistentvolume-protection-controller",
)
_STEADY_SECONDS = 300


@dataclass(frozen=True)
class _Sync:
    seconds: float
    cpu: float
    server_cpu: float
    peak_mib: float


def _start_draino(loaded: Loaded) -> Daemon:
    # The flag makes it watch the Leases.
    return loaded.shared.start(["--heartbeat-timeout=1h"])


def _start_client_go(cluster: ControlPlane) -> Daemon:
    log = cluster.directory / "client-go-cache.log"
    log.unlink(missing_ok=True)
    flags = ["--secure-port=0", "--leader-elect=false", "--node-monitor-grace-period=1h"]
    program = binaries.kubernetes("kube-controller-manager", cluster.version)
    return Daemon(
        [program, f"--kubeconfig={cluster.kubeconfig}", f"--controllers={','.join(_CONTROLLERS)}", *flags], log
    )


def _wait_for_sync(process: Daemon) -> None:
    def synced() -> bool:
        process.require_running()
        log = process.log.read_bytes()
        return b"caches synced" in log or log.count(b"Caches are synced") >= len(_CONTROLLERS)

    wait_for(f"{process.name} to sync", synced, measure.PATIENCE_SECONDS)


def _server_cpu(cluster: ControlPlane) -> float:
    return measure.cpu_seconds(cluster.daemons["kube-apiserver"])


def _being_written(loaded: Loaded) -> AbstractContextManager[None]:
    return forked(lambda: store.keep_writing(loaded.cluster, loaded.samples, loaded.samples.of(loaded.fleet)))


def _sync(cluster: ControlPlane, start: Callable[[], Daemon]) -> _Sync:
    started, server_cpu = time.monotonic(), _server_cpu(cluster)
    process = start()
    try:
        _wait_for_sync(process)
        seconds, cpu = time.monotonic() - started, measure.cpu_seconds(process)
        server_cpu = _server_cpu(cluster) - server_cpu
        time.sleep(2)  # For the memory that the first decisions take.
        return _Sync(seconds, cpu, server_cpu, measure.peak_rss_mib(process))
    finally:
        process.terminate()


def syncing(loaded: Loaded, repeats: int) -> Iterator[Figure]:
    measure.say("Syncing draino and the client-go cache in turn")
    ours, theirs = [], []
    with _being_written(loaded):
        for _ in range(repeats):
            ours.append(_sync(loaded.cluster, lambda: _start_draino(loaded)))
            theirs.append(_sync(loaded.cluster, lambda: _start_client_go(loaded.cluster)))
    for target, name, unit, field, limit in (
        (1, "Peak RSS", "MiB", "peak_mib", 1 / 10),
        (1, "CPU to sync", "s", "cpu", 1 / 3),
        (13, "CPU to sync", "s", "cpu", 1 / 10),
        (13, "Time to sync", "s", "seconds", 0.8),
        (13, "The API server's CPU for the sync", "s", "server_cpu", 1.1),
    ):
        runs, baseline = ([getattr(sync, field) for sync in syncs] for syncs in (ours, theirs))
        yield Figure(target, name, unit, runs, _BASELINE, baseline, limit)


def staying_synced(loaded: Loaded, _repeats: int) -> Iterator[Figure]:
    """Both run at once, each with an API server of its own on the one etcd."""
    measure.say("Keeping draino and the client-go cache in sync")
    with ExitStack() as stack:
        second = stack.enter_context(loaded.cluster.second_api_server())
        stack.enter_context(_being_written(loaded))
        ours, theirs = _start_draino(loaded), _start_client_go(second)
        for process in (ours, theirs):
            stack.callback(process.terminate)
        for process in (ours, theirs):
            _wait_for_sync(process)
        watched = (loaded.cluster.daemons["kube-apiserver"], second.daemons["kube-apiserver"], ours, theirs)
        time.sleep(10)  # For the tenants' first statuses.
        before = [measure.cpu_seconds(process) for process in watched]
        time.sleep(_STEADY_SECONDS)
        used = [[measure.cpu_seconds(process) - earlier] for process, earlier in zip(watched, before)]
    yield Figure(13, "The API server's CPU for 5 minutes in sync", "s", used[0], _BASELINE, used[1], limit=1.1)
    yield Figure(13, "CPU for 5 minutes in sync", "s", used[2], _BASELINE, used[3])
