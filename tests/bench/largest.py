"""Targets 2, 6 and 11: the largest cluster that Kubernetes supports, from the replay server."""

import subprocess
import tempfile
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import measure
from fleet import Fleet
from localcluster import Replica, SetupError, program, wait_for
from localcluster.process import run
from measure import Figure
from replay import Replay

LARGEST = Fleet(nodes=5_000, pods=150_000, tenants=1_000)


@dataclass(frozen=True)
class _Run:
    seconds: float
    cpu: float
    peak_mib: float


def _sync_and_relist(server: Replay, home: Path) -> _Run:
    home.mkdir()
    server.lease = None
    server.watches.clear()
    started = time.monotonic()
    replica = Replica([f"--kubeconfig={server.kubeconfig}"], {}, home)
    try:
        measure.wait_for_output(replica, "caches synced")
        seconds, cpu = time.monotonic() - started, measure.cpu_seconds(replica)
        measure.wait_until_quiet(replica)
        kinds = len(server.watches)
        server.expire_watches()
        wait_for("the relist", lambda: len(server.watches) == kinds, measure.PATIENCE_SECONDS)
        measure.wait_until_quiet(replica)
        return _Run(seconds, cpu, measure.peak_rss_mib(replica))
    finally:
        replica.kill()


def _runs(fleet: Fleet, repeats: int) -> list[_Run]:
    measure.say(f"Replaying {fleet}")
    with tempfile.TemporaryDirectory(prefix="draino-replay-") as directory, Replay(fleet, Path(directory)) as server:
        return [_sync_and_relist(server, Path(directory, f"run-{number}")) for number in range(repeats)]


def memory(scale: float, repeats: int) -> Iterator[Figure]:
    tenth, full = (_runs(LARGEST.scaled(scale * share), repeats) for share in (0.1, 1))
    yield Figure(2, "Peak RSS through a sync and a full relist", "MiB", [run.peak_mib for run in full], limit=128)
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
    with tempfile.TemporaryDirectory(prefix="draino-replay-") as directory, Replay(fleet, Path(directory)) as server:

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
    yield Figure(11, f"Audit of {fleet.nodes:,} nodes and {fleet.pods:,} pods", "s", audits, "reading them", reads, limit=2)
