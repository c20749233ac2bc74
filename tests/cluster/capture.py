"""Saves each kind of annotation as the programs write it, for tests/unit/released. See docs/testing.md."""

import json
import os
from pathlib import Path

from harness import BAD
from localcluster import objects
from localcluster.watch import Watch
from maintenance import MaintenanceTest
from owners import HANDSHAKE, SURGE, OwnerTest
from turns import ROLL, TurnTest

TARGET = Path(os.environ["DRAINO_CAPTURE_DIR"])


class Saving:
    def setUp(self):
        super().setUp()
        self.seen = []
        for kind in ("Node", "Pod", "ConfigMap", "Lease"):
            watch = Watch(self.api, kind, lambda _, each: self.seen.append(each["metadata"].get("annotations", {})))
            self.stack.callback(watch.stop)

    def save(self, name, key, *words):
        """Waits until some object has had an annotation `draino/KEY` with all these words in it."""

        def matching():
            texts = (each.get(f"draino/{key}", "") for each in list(self.seen))
            return [text for text in texts if text and all(word in text for word in words)]

        TARGET.mkdir(exist_ok=True)
        (TARGET / f"{name}.json").write_text(self.wait(name, matching)[-1])


class CaptureMaintenance(Saving, MaintenanceTest):
    def test_planned_work_and_repairs(self):
        self.start("--uncordon-after=0s")
        self.save("flags", "flags")

        team = self.team()
        first, second = self.node(team), self.node(team)
        self.deploy(team, replicas=2)
        limits = {"maxConcurrentDrains": 1, "drainBuffer": "1s"}
        self.edit(team, roll="kernel-1", afterDrain=["reboot"], excludeFromLoadBalancers=True, **limits)
        self.wait_for_roll(team, done=2)
        self.save("last-accepted", "last-accepted", "kernel-1")
        self.save("record-planned", "record", '"state":"draining"', "kernel-1")
        self.save("record-repairing", "record", '"step":"repairing"', "kernel-1")
        self.save("status-roll", "status", '"step":"repairing"', '"done":1')
        self.save("handover", "handover", "kernel-1", f'"lastDrainStarts":{{"{team}')
        self.save("done", "done", "kernel-1")

        self.become(team)
        self.drainoctl("drain", "-n", team, first, "--reason=new driver", "--then=reboot")
        self.save("request", "request", "new driver")
        self.save("record-request", "record", '"request":', '"repair":')
        self.save("history", "history", "kernel-1", "new driver")
        self.save("question-drain", "question", '"drain"')
        self.drainoctl("history", "-n", team, first)
        self.save("answer-history", "answer", "kernel-1", "new driver")
        self.drainoctl("plan", "-n", team, "--node", second)
        self.save("question-plan", "question", '"plan"')
        self.save("answer-plan", "answer", '"destination"', f'"nodes":[{{"name":"{second}"')

        dead = self.node(self.team(afterDrain="hasty-reboot"))
        self.agent.never_return.add(dead)
        self.fail_node(dead)
        self.save("record-failed", "record", '"step":"failed"')
        self.fail_node(self.node(self.team(quarantine={"after": 1, "within": "1d"})))
        self.save("record-quarantined", "record", '"step":"quarantined"')


class CaptureHalfDoneRoll(TurnTest):
    """For test_released_roll.py."""

    def test_a_halted_roll_with_a_node_in_each_state(self):
        self.start()
        quarantine = {"quarantine": {"after": 1, "within": "1d"}}
        team = self.team(**quarantine)
        _, rebooting, failed, _, quarantined = self.pool(team, 5)
        self.set_condition(quarantined, BAD)
        self.wait_for_step(quarantined, "quarantined")
        self.set_condition(quarantined, BAD, "False")
        self.agent.never_return.update([rebooting, failed])
        self.edit(team, **ROLL, **quarantine)
        self.wait_for_reboot(rebooting)
        self.edit(team, roll="r1", afterDrain="hasty-reboot", maxConcurrentDrains=2, **quarantine)
        self.wait_for_step(failed, "failed")
        self.edit(team, roll="r1", afterDrain="reboot", maxConcurrentDrains=3, **quarantine)
        self.wait_for_roll(team, done=1, halted=True)
        self.restart(while_down=lambda: self.save_objects(team))

    def save_objects(self, team):
        lease = "Lease", self.installation.name, self.installation.namespace
        names = [("Namespace", team), ("ConfigMap", objects.CONFIG_NAME, team), lease]
        names += [("Node", node["metadata"]["name"]) for node in self.api.items("Node")]
        items = [self.api.get(*name) for name in names]
        for item in items:
            for key in ("managedFields", "resourceVersion", "uid"):
                del item["metadata"][key]
        lines = ",\n".join(map(json.dumps, items)).replace(team, "upgraded")
        (TARGET / "half-done-roll.json").write_text(f"[{lines}]\n")


class CaptureOwners(Saving, OwnerTest):
    def test_a_surge_a_handshake_and_a_closed_budget(self):
        self.start("--eviction-headroom=1s", "--max-grace-period=1s")
        self.fail_sites(self.site(SURGE), self.site(HANDSHAKE), self.site({"surge": False}, {"min_available": 1}))
        self.save("detached", "detached")
        self.save("record-awaiting-owners", "record", "awaitingOwners", "askedAt")
        self.save("status-budget", "status", '"obstacle":"budget"', '"budget":')
