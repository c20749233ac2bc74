"""An upgrade from a release in mid-drain, and a rollback to it in mid-roll. scripts/test-upgrade runs these."""

import os
from pathlib import Path
from unittest import mock

from harness import ANY_BAD_NODE, BAD, UNLIMITED, ServiceTest
from localcluster import Installation, RebootAgent, installation
from localcluster.agent import MARK, REBOOT
from test_admin_guide import run_guide_block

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

    def marks(self, node):
        found = self.api.get("Node", node)
        keys = [*found["metadata"].get("annotations", {}), *(each["key"] for each in found["spec"].get("taints", []))]
        return {key for key in [*keys, *found["metadata"]["labels"]] if "draino/" in key or "example" in key}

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

    def test_the_release_opens_every_record_of_this_version(self):
        hasty = {**REBOOT, "name": "hasty", "timeout": "1s"}
        self.switch(released=False, actions=[REBOOT, hasty], extraArgs=["--uncordon-after=0s"])
        teams = [self.tenant() for _ in range(3)]
        rolling, failing, strict = teams
        repairing, waiting, failed, quarantined, asked = map(self.node, (rolling, rolling, failing, strict, "none"))
        repairing, waiting = sorted((repairing, waiting))
        roll = "roll: r1\nafterDrain: reboot\nmaxConcurrentDrains: 1"
        policies = (roll, "afterDrain: hasty", "quarantine: {after: 1, within: 1d}")
        for team, keys in zip(teams, policies):
            self.api.patch("Namespace", team, {"metadata": {"annotations": {"draino/allowed-actions": "*"}}})
            self.write_policy(team, ANY_BAD_NODE + keys)
        self.api.patch("Node", asked, {"metadata": {"annotations": {"draino/request": "disk swap"}}})
        for node in (failed, quarantined):
            self.fail_node(node)
        taken = {repairing: "repairing", failed: "failed", quarantined: "quarantined", asked: "drained"}
        for node, text in taken.items():
            self.wait(text, lambda: text in str(self.api.get("Node", node)["metadata"].get("annotations")))

        self.assertEqual(self.service.terminate(), 0)
        del self.service
        for team in teams:
            self.write_policy(team, ANY_BAD_NODE)
        self.switch(released=True, extraArgs=["--uncordon-after=0s"])
        for team, node in ((failing, failed), (strict, quarantined)):
            self.wait_for_report(team, node, "drained")
            self.set_condition(node, status="False")
        for node in taken:
            self.wait_for_state(node, None)
            self.assertFalse(self.is_cordoned(node))
        self.assertNotIn("draino/record", str(self.service.logs(level="warn") + self.service.logs(level="error")))
        # What the admin's guide says is left to clean up.
        self.assertEqual(self.marks(repairing), {MARK})
        self.assertEqual(self.marks(waiting), {"draino/outdated", "draino/tainted-by"})
        self.assertEqual(self.marks(asked), {"draino/request"})
        run_guide_block(self.installation, "draino/outdated-")
        self.assertEqual(self.marks(waiting) | self.marks(asked), set())
