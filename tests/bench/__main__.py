"""Measures draino beside its baselines, and prints the tables of docs/performance.md."""

import argparse
import os
import re
import sys
from collections.abc import Iterator
from pathlib import Path

import bad_patch
import churn
import client_go
import drains
import fleets
import footprint
import gangs
import growth
import hostile
import largest
import latency
import loaded
import measure
import outages
import reboots
import roll
import surge
from fleet import Fleet
from localcluster import SetupError, exit_on_signals

_LOADED = Fleet(nodes=5_000, pods=30_000, tenants=1_000)
# In the order in which they must run: the last one leaves nodes cordoned.
_ON_LOADED_CLUSTER = {
    "sync": client_go.syncing,
    "steady": client_go.staying_synced,
    "tenants": footprint.tenants,
    "idle": footprint.idling,
    "cordon": latency.cordoning,
}
_ON_OWN_CLUSTERS = "quiet-sync drain surge roll bad-patch outages fleets gangs hostile growth reboots".split()
_USUAL = ["memory", "huge", "placement", "audit", "forecast", *_ON_LOADED_CLUSTER, *_ON_OWN_CLUSTERS]


def _parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="scripts/bench", description=__doc__)
    parts = ", ".join(_USUAL)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"{parts}, churn (default: all but churn)")
    parser.add_argument("--scale", type=float, default=1, help="of the clusters' sizes, from 0.02 (default: 1)")
    parser.add_argument("--repeats", type=int, default=3, help="runs behind each median, up to 9 (default: 3)")
    parser.add_argument("--churn-minutes", type=float, default=20, help="(default: 20)")
    arguments = parser.parse_args()
    if unknown := set(arguments.parts) - {*_USUAL, "churn"}:
        parser.error(f"there is no part called {min(unknown)}; choose from {parts}, churn")
    if not (arguments.scale >= 0.02 and 1 <= arguments.repeats <= 9 and arguments.churn_minutes > 0):
        parser.error("--scale must be at least 0.02, --repeats from 1 to 9, and --churn-minutes above 0")
    return arguments


def _figures(parts: list[str], scale: float, repeats: int, churn_minutes: float) -> Iterator[measure.Figure]:
    if "memory" in parts:
        yield from largest.memory(scale, repeats)
    if "huge" in parts:
        yield from largest.huge(scale)
    if "placement" in parts:
        yield from largest.placement(scale, repeats)
    if "audit" in parts:
        yield from largest.auditing(scale, repeats)
    if wanted := [part for name, part in _ON_LOADED_CLUSTER.items() if name in parts]:
        with loaded.load(_LOADED.scaled(scale)) as cluster:
            for part in wanted:
                yield from part(cluster, repeats)
    if "quiet-sync" in parts:
        yield from client_go.syncing_quietly(scale, repeats)
    if "drain" in parts:
        yield from drains.draining(repeats)
    if "surge" in parts:
        yield from surge.surging(scale, repeats)
    if "roll" in parts:
        yield from roll.growing(scale, repeats)
        yield from roll.rolling(scale, repeats)
    if "bad-patch" in parts:
        yield from bad_patch.rolling(scale)
    if "outages" in parts:
        yield from outages.rolling(repeats)
    if "fleets" in parts:
        yield from fleets.rolling()
    if "gangs" in parts:
        yield from gangs.rolling()
    if "forecast" in parts:
        yield from fleets.forecasting(scale, repeats)
    if "hostile" in parts:
        yield from hostile.under_attack(scale, repeats)
    if "growth" in parts:
        yield from growth.growing(scale, repeats)
    if "reboots" in parts:
        yield from reboots.growing(scale, repeats)
    if "churn" in parts:
        yield from churn.churning(churn_minutes)


def _machine() -> str:
    models = re.findall(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text()) or [os.uname().machine]
    gibibytes = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES") / 2**30
    return f"{os.cpu_count()} cores of {models[0]}, {gibibytes:.0f} GiB, load {os.getloadavg()[0]:.1f} at the start"


def main() -> None:
    arguments = _parse_arguments()
    exit_on_signals()
    machine, figures = _machine(), []
    try:
        for figure in _figures(arguments.parts or _USUAL, arguments.scale, arguments.repeats, arguments.churn_minutes):
            measure.say(figure.row())
            figures.append(figure)
    except (SetupError, TimeoutError) as error:
        sys.exit(f"bench: {error}")
    print(f"{machine}. Scale {arguments.scale:g}, medians of {arguments.repeats}.\n\n{measure.tables(figures)}")
    for excess in filter(None, (figure.excess() for figure in figures)):
        measure.say(excess)


if __name__ == "__main__":
    main()
