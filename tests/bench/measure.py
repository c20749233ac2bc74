"""What a process has used, and the table of figures."""

import math
import re
import statistics
import sys
import time
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from localcluster import wait_for
from localcluster.process import Daemon

T = TypeVar("T")
PATIENCE_SECONDS = 900
# The figure of a run that did not end in its time, or in which the service died. It misses any limit.
UNFINISHED = math.inf


def say(progress: str) -> None:
    print(f"[{time.strftime('%H:%M:%S')}] {progress}", file=sys.stderr, flush=True)


def in_parallel(work: Callable[[T], object], items: Iterable[T], threads: int = 8) -> None:
    def work_and_forget(item: T) -> None:
        work(item)

    with ThreadPoolExecutor(threads) as pool:
        list(pool.map(work_and_forget, items))


def cpu_seconds(process: Daemon) -> float:
    # The clock that clock_getcpuclockid(3) gives on Linux. /proc counts only hundredths of a second.
    return time.clock_gettime(~process.pid << 3 | 2)


def _memory_mib(process: Daemon, field: str) -> float:
    (kib,) = re.findall(rf"{field}:\s*(\d+) kB", Path(f"/proc/{process.pid}/status").read_text())
    return int(kib) / 1024


def rss_mib(process: Daemon) -> float:
    return _memory_mib(process, "VmRSS")


def peak_rss_mib(process: Daemon) -> float:
    return _memory_mib(process, "VmHWM")


def wait_for_output(process: Daemon, text: str, patience: float = PATIENCE_SECONDS) -> None:
    def printed() -> bool:
        process.require_running()
        return text.encode() in process.log.read_bytes()

    wait_for(f"{process.name} to print {text!r}", printed, patience)


def wait_until_quiet(process: Daemon, patience: float = PATIENCE_SECONDS) -> None:
    def quiet() -> bool:
        before = cpu_seconds(process)
        time.sleep(0.5)
        return cpu_seconds(process) - before < 0.005

    wait_for(f"{process.name} to fall quiet", quiet, patience)


def percentile(samples: Sequence[float], share: float) -> float:
    return sorted(samples)[math.ceil(share * len(samples)) - 1]


@dataclass(frozen=True)
class Figure:
    """The medians of draino's runs and the baseline's. `limit` bounds their ratio or, with no baseline, the value."""

    target: int
    name: str
    unit: str
    runs: Sequence[float]
    baseline_name: str = ""
    baseline_runs: Sequence[float] = ()
    limit: float | None = None
    is_count: bool = False  # Its baseline may be zero, so it has no ratio, and `limit` bounds the value.

    def row(self) -> str:
        judged = statistics.median(self.runs)
        value = self._amount(judged)
        if len(self.runs) > 1 and min(self.runs) != max(self.runs):
            value += f" ({_short(min(self.runs))} to {_short(max(self.runs))})"
        baseline = ratio = goal = verdict = ""
        if self.baseline_runs:
            baseline = f"{self._amount(statistics.median(self.baseline_runs))}, {self.baseline_name}"
        if has_ratio := bool(self.baseline_runs) and not self.is_count:
            base = statistics.median(self.baseline_runs)
            judged = UNFINISHED if base == UNFINISHED else judged / base
            ratio = "" if judged == UNFINISHED else f"{_short(judged)}×"
        if self.limit is not None:
            goal = f"≤ {_short(self.limit)}×" if has_ratio else f"≤ {self._amount(self.limit)}"
            verdict = "met" if judged <= self.limit else "**missed**"
        return "| " + " | ".join((str(self.target), self.name, value, baseline, ratio, goal, verdict)) + " |"

    def _amount(self, value: float) -> str:
        return _short(value) if value == UNFINISHED else f"{_short(value)} {self.unit}".strip()


HEADING = "| Target | Figure | draino | Baseline | Ratio | Limit | |\n|---|---|---|---|---|---|---|"


def _short(value: float) -> str:
    if value == UNFINISHED:
        return "unfinished"
    return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"
