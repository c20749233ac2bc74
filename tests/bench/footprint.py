"""What tenants and idling cost, on a real API server.

Two installations run on the loaded cluster. One reads the 1,000 ConfigMaps, and the other a single one.
"""

import time
from collections.abc import Iterator

import measure
from loaded import Loaded, running
from localcluster import Installation
from measure import Figure

_IDLE_SECONDS = 12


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
