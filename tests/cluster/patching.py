"""For the tests of what a roll does to workloads: an installation that may reboot nodes and surge pods."""

import atexit
import contextlib
import functools
import threading

from harness import UNLIMITED
from localcluster import Installation, add_ons, objects
from localcluster.agent import REBOOT
from localcluster.outages import Outages
from owners import OwnerTest
from turns import TurnTest

_VALUES = {
    **UNLIMITED,
    "actions": [REBOOT],
    "allowPodPatch": True,
    "clusterLimits": {"maxCordoned": "100%", "maxConcurrentDrains": 100, "unhealthyZoneThreshold": "100%"},
    "replicaCount": 0,
}


@functools.cache
def _installation():
    stack = contextlib.ExitStack()
    atexit.register(stack.close)
    return stack.enter_context(Installation(OwnerTest.control_plane()[0], _VALUES, "draino-patching", "patching"))


def named(outages):
    """Those of drainoctl's JSON, as `Outages` names them."""
    return {f"{each['namespace']} {each['workload']}" for each in outages}


class PatchingTest(TurnTest):
    shared_installation = staticmethod(_installation)

    def zoned_pool(self, team, size):
        return [self.pool(team, 1, add_ons.zone(number), number)[0] for number in range(size)]

    def watch_outages(self):
        return self.stack.enter_context(Outages(self.api))

    def quota(self, team, pods):
        self.api.create(objects.manifest("ResourceQuota", "pods", team, spec={"hard": {"pods": pods}}))
        self.stack.callback(self.api.delete, "ResourceQuota", namespace=team)
        self.wait("its status", lambda: self.api.get("ResourceQuota", "pods", team)["status"].get("used"))

    def stand_in(self, reconcile):
        """Runs a controller's loop until the test ends."""
        stopping = threading.Event()

        def run():
            while not stopping.wait(0.1):
                reconcile()

        thread = threading.Thread(target=run, daemon=True)
        thread.start()
        self.stack.callback(thread.join)
        self.stack.callback(stopping.set)
