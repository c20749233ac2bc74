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

    target: int  # Picks its table, by `_TABLES`.
    name: str
    unit: str
    runs: Sequence[float]
    baseline_name: str = ""
    baseline_runs: Sequence[float] = ()
    limit: float | None = None
    is_count: bool = False  # Its baseline may be zero, so it has no ratio, and `limit` bounds the value.

    def row(self) -> str:
        return _row([self])

    def value(self) -> str:
        spread = f" ({_short(min(self.runs))} to {_short(max(self.runs))})" if len(set(self.runs)) > 1 else ""
        return self._amount(statistics.median(self.runs)) + spread

    def baseline(self) -> str:
        if not self.baseline_runs:
            return ""
        text, ratio = f"{self._amount(statistics.median(self.baseline_runs))}, {self.baseline_name}", self._ratio()
        return text if ratio is None or ratio == UNFINISHED else f"{text} ({_short(ratio)}×)"

    def excess(self) -> str:
        """Empty unless the figure is past its limit."""
        ratio = self._ratio()
        if self.limit is None or (statistics.median(self.runs) if ratio is None else ratio) <= self.limit:
            return ""
        limit = self._amount(self.limit) if ratio is None else f"{_short(self.limit)}× {self.baseline_name}"
        return f"{self.name}: {self.value()} is over {limit}"

    def _ratio(self) -> float | None:
        if not self.baseline_runs or self.is_count:
            return None
        base = statistics.median(self.baseline_runs)
        return UNFINISHED if base == UNFINISHED else statistics.median(self.runs) / base

    def _amount(self, value: float) -> str:
        return _short(value) if value == UNFINISHED else f"{_short(value)} {self.unit}".strip()


# The sections of docs/performance.md, each with the targets whose figures it holds.
_TABLES = {
    "Rolls": (12, 16, 17),
    "Gangs": (18,),
    "Bad patches": (14,),
    "Drains": (5, 10),
    "Cordons": (3, 4, 6),
    "Memory and CPU": (1, 2, 7, 11, 13),
    "Under attack": (8,),
    "Growth": (9, 15),
}


def tables(figures: Iterable[Figure]) -> str:
    """As docs/performance.md has them. Figures that differ only in their baseline or their limit share a row."""
    titles = {target: title for title, targets in _TABLES.items() for target in targets}
    rows: dict[str, dict[tuple[str, str], list[Figure]]] = {title: {} for title in (*_TABLES, "Other")}
    for figure in sorted(figures, key=lambda figure: figure.target):
        rows[titles.get(figure.target, "Other")].setdefault((figure.name, figure.value()), []).append(figure)
    heading = "| Figure | draino | Baseline (ratio) |\n|---|---|---|\n"
    texts = (f"## {title}\n\n{heading}" + "\n".join(map(_row, each.values())) for title, each in rows.items() if each)
    return "\n\n".join(texts)


def _row(alike: Sequence[Figure]) -> str:
    baselines = dict.fromkeys(filter(None, (figure.baseline() for figure in alike)))
    return f"| {alike[0].name} | {alike[0].value()} | {'; '.join(baselines)} |"


def _short(value: float) -> str:
    if value == UNFINISHED:
        return "unfinished"
    return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"
