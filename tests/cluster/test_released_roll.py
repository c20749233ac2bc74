"""A roll that a release left half done, from the objects that capture.py saved of it."""

import json
import re
from datetime import timedelta

from localcluster import objects, wait_for
from localcluster.replica import SOURCE_DIR
from maintenance import marks_for_reboot
from turns import TurnTest

SAVED = json.loads((SOURCE_DIR / "tests" / "unit" / "released" / "cdb2e86" / "half-done-roll.json").read_text())
TEAM = "upgraded"
DONE, REBOOTING, FAILED, WAITING, QUARANTINED = NODES = [f"{TEAM}-n{number}" for number in range(5)]
SECOND = re.compile(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d")


class ReleasedRollTest(TurnTest):
    def restore(self):
        """The API server gives each node a new creation time, so every stored time moves on with the roll's start."""
        self.stack.callback(self.api.delete, "ConfigMap", namespace=TEAM)
        created = [self.api.create(item)["metadata"]["creationTimestamp"] for item in SAVED]
        (lease,) = [item for item in SAVED if item["kind"] == "Lease"]
        (roll,) = json.loads(lease["metadata"]["annotations"]["draino/handover"])["rolls"].values()
        shift = objects.parse_time(max(created)) + timedelta(seconds=1) - objects.parse_time(roll["since"])

        def later(match):
            return f"{objects.parse_time(match[0]) + shift:%Y-%m-%dT%H:%M:%S}"

        for item in SAVED:
            metadata = item["metadata"]
            change = {"annotations": {key: SECOND.sub(later, text) for key, text in metadata["annotations"].items()}}
            self.api.patch(item["kind"], metadata["name"], {"metadata": change}, metadata.get("namespace", ""))
        end = objects.parse_time(lease["spec"]["renewTime"]) + shift
        wait_for("the stored times to be past", lambda: objects.parse_time(objects.timestamp()) >= end)

    def test_it_goes_on_with_its_count_its_running_action_its_halt_and_its_quarantine(self):
        self.agent.__exit__()
        self.restore()
        (joined_later,) = self.pool(TEAM, 1, first=5)
        self.record_from_now()
        self.start()
        self.wait_for_roll(TEAM, name="r1", done=1, failed=1, total=5)
        command = self.wait_for_halt(TEAM, FAILED, "action-failed", [WAITING])["command"]
        self.agent.boot(REBOOTING)
        self.wait_for_roll(TEAM, done=2, halted=True)
        self.assertEqual((self.ever_taken([WAITING]), self.step(FAILED)), ([], "failed"))

        self.run_as_told(command)
        self.wait_for_step(WAITING, "repairing")
        self.agent.boot(WAITING)
        self.wait_for_roll(TEAM, done=3, failed=1, total=5, halted=False)
        self.settle()
        self.assertEqual((self.ever_taken([DONE, joined_later]), self.step(QUARANTINED)), ([], "quarantined"))
        self.assertEqual([each.name for each in self.node_patches(*NODES) if marks_for_reboot(each)], [WAITING])
