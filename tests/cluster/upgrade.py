"""An upgrade from a release in mid-drain. scripts/test-upgrade runs it."""

import os
from pathlib import Path
from unittest import mock

from harness import ANY_BAD_NODE, BAD, UNLIMITED, ServiceTest
from localcluster import Installation, RebootAgent, installation
from localcluster.agent import REBOOT

RELEASED = Path(os.environ["DRAINO_RELEASED_DIR"])


class UpgradeTest(ServiceTest):
    def switch(self, released, **values):
        """Stops the service, upgrades the Helm release to one chart or the other, and starts that chart's program."""
        if hasattr(self, "service"):
            self.assertEqual(self.service.terminate(), 0, self.service.tail())
        programs = {"DRAINO_BIN_DIR": str(RELEASED / "build" / "bin")} if released else {}
        chart = RELEASED / "helm" / "draino" if released else installation.CHART
        with mock.patch.dict(os.environ, programs), mock.patch.object(installation, "CHART", chart):
            if hasattr(self, "installation"):
                self.installation.upgrade({**UNLIMITED, **values})
            else:
                self.installation = self.stack.enter_context(Installation(self.cluster, {**UNLIMITED, **values}))
            self.service = self.installation.start_leader()

    def test_this_version_finishes_the_releases_drain_and_goes_on_to_repair(self):
        self.switch(released=True)
        team = self.tenant()
        node = self.node(team)
        self.kubelet.delay_exit(team)
        pod = self.pod(team, node)
        self.fail_node(node)
        self.wait_for_eviction(pod)

        self.switch(released=False, actions=[REBOOT], extraArgs=["--uncordon-after=0s"])
        agent = self.stack.enter_context(RebootAgent(self.api, cures=[BAD]))
        self.api.patch("Namespace", team, {"metadata": {"annotations": {"draino/allowed-actions": "reboot"}}})
        self.write_policy(team, ANY_BAD_NODE + "afterDrain: reboot")
        self.wait_for_report(team, node, "draining")
        self.kubelet.delay_exit(team, seconds=0)
        self.wait_for_state(node, None)
        self.assertEqual((agent.reboots[node], len(self.evictions(pod))), (1, 1))
        cordons = [each.body["spec"] for each in self.writes_to(node) if "unschedulable" in each.body.get("spec", {})]
        self.assertEqual([bool(spec["unschedulable"]) for spec in cordons], [True, False])
