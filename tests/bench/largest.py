"""The largest cluster that Kubernetes supports, and larger, from the replay server.

A relist follows a 410 on every watch, and holds the same objects. The time to sync includes the replay server's own.
Placement is beside one pass that checks CPU, memory and pod count in a flat array, and each run is the median of 101.
The audit is beside a plan of a node that does not exist, which reads the same objects and stops.
"""

import functools
import statistics
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import measure
from fleet import Fleet
from localcluster import ControlPlane, Replica, SetupError, program, wait_for
from localcluster.process import run
from measure import Figure
from replay import Replay
from samples import Samples

LARGEST = Fleet(nodes=5_000, pods=150_000, tenants=1_000)
_HUGE = Fleet(nodes=100_000, pods=1_000_000, tenants=10_000)
_CORDONS = 40


@dataclass(frozen=True)
class _Run:
    seconds: float
    cpu: float
    peak_mib: float
    cordon_ms: list[float]


@functools.cache
def _samples() -> Samples:
    with ControlPlane() as cluster:
        return Samples(cluster)


@contextmanager
def _replaying(fleet: Fleet) -> Iterator[Replay]:
    with tempfile.TemporaryDirectory(prefix="draino-replay-") as directory:
        with Replay(fleet, _samples(), Path(directory)) as server:
            yield server


def _sync_relist_and_cordon(fleet: Fleet, *flags: str) -> _Run:
    measure.say(f"Replaying {fleet}")
    with _replaying(fleet) as server:
        rate = f"--kube-api-qps={max(200, fleet.tenants // 5)}"  # To write every tenant's status in 5 s.
        started = time.monotonic()
        replica = Replica([f"--kubeconfig={server.kubeconfig}", rate, *flags], {}, server.kubeconfig.parent)
        try:
            measure.wait_for_output(replica, "caches synced")
            seconds, cpu = time.monotonic() - started, measure.cpu_seconds(replica)
            measure.wait_until_quiet(replica)
            kinds = len(server.watches)
            server.expire_watches()
            wait_for("the relist", lambda: len(server.watches) == kinds, measure.PATIENCE_SECONDS)
            measure.wait_until_quiet(replica)
            cordon_ms = []
            for index in range(min(_CORDONS, fleet.nodes // 10)):
                cordon_ms.append(1000 * server.seconds_to_cordon(index, measure.PATIENCE_SECONDS))
                time.sleep(0.03)  # For the events and the status that follow.
            return _Run(seconds, cpu, measure.peak_rss_mib(replica), cordon_ms)
        finally:
            replica.kill()


def _runs(fleet: Fleet, repeats: int) -> list[_Run]:
    return [_sync_relist_and_cordon(fleet) for _ in range(repeats)]


def huge(scale: float) -> Iterator[Figure]:
    usual, run = (_sync_relist_and_cordon(fleet.scaled(scale)) for fleet in (LARGEST, _HUGE))
    name = f"{_HUGE.scaled(scale).nodes:,} nodes"
    yield Figure(13, f"{name}: peak RSS through a sync and a full relist", "MiB", [run.peak_mib], limit=1024)
    yield Figure(13, f"{name}: time to sync", "s", [run.seconds], limit=60)
    yield Figure(13, f"{name}: CPU to sync", "s", [run.cpu])
    ours, baseline = ([statistics.median(each.cordon_ms)] for each in (run, usual))
    yield Figure(
        13,
        f"{name}: condition to cordon, median",
        "ms",
        ours,
        f"{LARGEST.scaled(scale).nodes:,} nodes",
        baseline,
        limit=2,
    )


def memory(scale: float, repeats: int) -> Iterator[Figure]:
    tenth, full = (_runs(LARGEST.scaled(scale * share), repeats) for share in (0.1, 1))
    yield Figure(2, "Peak RSS through a sync and a full relist", "MiB", [run.peak_mib for run in full], limit=128)
    with_leases = _sync_relist_and_cordon(LARGEST.scaled(scale), "--heartbeat-timeout=1h")
    yield Figure(2, "The same, with heartbeatTimeout on every node", "MiB", [with_leases.peak_mib])
    for name, unit, field in (
        ("peak RSS", "MiB", "peak_mib"),
        ("CPU to sync", "s", "cpu"),
        ("time to sync", "s", "seconds"),
    ):
        large, small = ([getattr(run, field) for run in runs] for runs in (full, tenth))
        yield Figure(2, f"Growth: {name}", unit, large, "a tenth of the size", small, limit=10)


def placement(scale: float, repeats: int) -> Iterator[Figure]:
    fleet = LARGEST.scaled(scale)
    measure.say(f"Placing a node's pods among {fleet}")
    command = [str(program("placement_bench")), str(fleet.nodes), str(fleet.pods)]
    placing, after_join, plain = zip(*(map(float, run(command).split()) for _ in range(repeats)))
    yield Figure(6, "Placing a node of 110 pods", "ms", placing, "one plain pass", plain, limit=5)
    yield Figure(6, "The same, just after a node joins or leaves", "ms", after_join, "one plain pass", plain, limit=5)


def auditing(scale: float, repeats: int) -> Iterator[Figure]:
    fleet = LARGEST.scaled(scale)
    measure.say(f"Auditing {fleet}")
    audits, reads = [], []
    with _replaying(fleet) as server:

        def seconds(*arguments: str, expected: str) -> float:
            started = time.monotonic()
            command = [str(program("drainoctl")), f"--kubeconfig={server.kubeconfig}", *arguments]
            ran = subprocess.run(command, capture_output=True, text=True, check=False)
            if expected not in ran.stdout + ran.stderr:
                raise SetupError(f"drainoctl {arguments[0]} did not say {expected!r}: {ran.stderr}")
            return time.monotonic() - started

        for _ in range(repeats):
            audits.append(seconds("audit", expected=f"of {fleet.nodes} nodes would drain"))
            # It reads all that audit reads, and stops there.
            reads.append(seconds("plan", "--node=absent", "--allow-pod-patch", expected="no node"))
    yield Figure(
        11, f"Audit of {fleet.nodes:,} nodes and {fleet.pods:,} pods", "s", audits, "reading them", reads, limit=2
    )
