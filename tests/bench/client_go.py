"""draino beside a client-go cache of the same kinds, on a real API server.

The baseline is kube-controller-manager with four idle controllers: a cache of nodes, pods, Leases, claims and volumes.
draino reads its other kinds besides. Meanwhile each Lease is renewed every 10 s, each node written every 5 min, and 20
pods a second. The server's CPU is read over the same window for both: 10 s, or twice the slower sync. For the five
minutes in sync, each has an API server of its own on one etcd, to which the writes go directly.
"""

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack
from dataclasses import dataclass
from pathlib import Path

import measure
import store
from bystanders import forked
from fleet import Fleet
from loaded import NO_LIMITS, SOLO_FAULT, Loaded, unaudited_api, wait_until_cached
from localcluster import ControlPlane, Installation, SetupError, binaries, objects, wait_for
from localcluster.process import Daemon
from measure import Figure
from samples import Samples
from server_cost import ServerCost

_BASELINE = "client-go cache"
# The first caches nodes and pods, and the others add Leases, claims and volumes. They find nothing to do.
_CONTROLLERS = (
    "taint-eviction-controller",
    "node-lifecycle-controller",
    "persistentvolumeclaim-protection-controller",
    "persistentvolume-protection-controller",
)
_STEADY_SECONDS = 300
_LEAST_WINDOW_SECONDS = 10


@dataclass(frozen=True)
class _Sync:
    seconds: float
    cpu: float
    server_cpu: float
    server_cpu_with_garbage: float
    peak_mib: float


class _ClientGo(Daemon):
    def __init__(self, command: Sequence[str | Path], controllers: Sequence[str], log: Path) -> None:
        super().__init__([*command, f"--controllers={','.join(controllers)}"], log)
        self.controllers = controllers


def _start_draino(loaded: Loaded) -> Daemon:
    # The flag makes it watch the Leases.
    return loaded.shared.start(["--heartbeat-timeout=1h"])


def _start_client_go(cluster: ControlPlane, controllers: Sequence[str] = _CONTROLLERS) -> Daemon:
    log = cluster.directory / "client-go-cache.log"
    log.unlink(missing_ok=True)
    flags = ["--secure-port=0", "--leader-elect=false", "--node-monitor-grace-period=1h"]
    program = binaries.kubernetes("kube-controller-manager", cluster.version)
    return _ClientGo([program, f"--kubeconfig={cluster.kubeconfig}", *flags], controllers, log)


def _wait_for_sync(process: Daemon) -> None:
    def synced() -> bool:
        process.require_running()
        log = process.log.read_bytes()
        if isinstance(process, _ClientGo):
            return log.count(b"Caches are synced") >= len(process.controllers)
        return b"caches synced" in log

    wait_for(f"{process.name} to sync", synced, measure.PATIENCE_SECONDS)


def _being_written(loaded: Loaded) -> AbstractContextManager[None]:
    return forked(lambda: store.keep_writing(loaded.cluster, loaded.samples, loaded.samples.of(loaded.fleet)))


def _sync(cluster: ControlPlane, start: Callable[[], Daemon], window: float = 0) -> _Sync:
    """The server's CPU is that of the whole window, however soon the client has synced."""
    server, started = ServerCost(cluster), time.monotonic()
    process = start()
    try:
        _wait_for_sync(process)
        seconds, cpu = time.monotonic() - started, measure.cpu_seconds(process)
        time.sleep(max(0, window - seconds))
        server_cpu = server.seconds() if seconds <= window else (measure.UNFINISHED, measure.UNFINISHED)
        return _Sync(seconds, cpu, *server_cpu, measure.peak_rss_mib(process))
    finally:
        process.terminate()


def _sync_in_turn(cluster: ControlPlane, repeats: int, *clients: Callable[[], Daemon]) -> list[list[_Sync]]:
    """Each client's runs. A first round, which does not count, finds one window that is long enough for all."""
    window = max(_LEAST_WINDOW_SECONDS, *(2 * _sync(cluster, start).seconds for start in clients))
    measure.say(f"Each client has {window:.0f} s")
    rounds = [[_sync(cluster, start, window) for start in clients] for _ in range(repeats)]
    return [list(runs) for runs in zip(*rounds)]


def _server_figures(name: str, ours: list[_Sync], theirs: list[_Sync], limit: float | None) -> Iterator[Figure]:
    for label, field in ((name, "server_cpu"), ("The same, with its share of collections", "server_cpu_with_garbage")):
        runs, baseline = ([getattr(sync, field) for sync in syncs] for syncs in (ours, theirs))
        yield Figure(13, label, "s", runs, _BASELINE, baseline, limit)


def syncing(loaded: Loaded, repeats: int) -> Iterator[Figure]:
    measure.say("Syncing draino and the client-go cache in turn")
    with _being_written(loaded):
        clients = lambda: _start_draino(loaded), lambda: _start_client_go(loaded.cluster)
        ours, theirs = _sync_in_turn(loaded.cluster, repeats, *clients)
    for target, name, unit, field, limit in (
        (1, "Peak RSS", "MiB", "peak_mib", 1 / 10),
        (1, "CPU to sync", "s", "cpu", 1 / 3),
        (13, "CPU to sync", "s", "cpu", 1 / 10),
        (13, "Time to sync", "s", "seconds", 0.8),
    ):
        runs, baseline = ([getattr(sync, field) for sync in syncs] for syncs in (ours, theirs))
        yield Figure(target, name, unit, runs, _BASELINE, baseline, limit)
    yield from _server_figures("The API server's CPU for a sync, under writes", ours, theirs, 1.1)


def syncing_quietly(scale: float, repeats: int) -> Iterator[Figure]:
    """Small pods and no other writes: nothing hides a client's cost, and nothing shows the server's cache current."""
    with ControlPlane() as cluster, Installation(cluster, NO_LIMITS) as installation:
        api, samples = unaudited_api(cluster), Samples(cluster)

        def with_a_fault() -> Daemon:
            api.delete("Node", "faulty")
            api.create(objects.node("faulty"))
            api.set_condition("faulty", objects.condition(SOLO_FAULT))
            return installation.start(["--skip-drain", SOLO_FAULT])

        for pods in (10_000, 30_000):
            size = Fleet(nodes=1_000, pods=pods, tenants=1).scaled(scale)
            measure.say(f"Syncing {size.pods:,} plain pods")
            plain = samples.plain_pods(size)
            for collection in (samples.of(size)["nodes"], plain):
                store.put(cluster, collection, ((at, collection.message(at)) for at in range(collection.count)))
            wait_until_cached(api, *plain.etcd_key(plain.count - 1).split("/")[1:])
            clients = installation.start, lambda: _start_client_go(cluster, _CONTROLLERS[:1]), with_a_fault
            idle, theirs, acting = _sync_in_turn(cluster, repeats, *clients)
            if not api.get("Node", "faulty")["spec"].get("unschedulable"):
                raise SetupError("the service has not cordoned the faulty node within its window")
            api.delete("Node", "faulty")
            name = f"The API server's CPU for a quiet sync of {size.pods:,} pods"
            yield from _server_figures(name, idle, theirs, 1.1)
            yield from _server_figures(f"{name}, and a cordon", acting, theirs, None)
            yield Figure(13, f"Peak RSS for those {size.pods:,} pods", "MiB", [run.peak_mib for run in idle])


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
