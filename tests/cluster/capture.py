"""Saves each kind of annotation as the programs write it, for tests/unit/released. See docs/testing.md."""

import os
from pathlib import Path

from localcluster.watch import Watch
from maintenance import MaintenanceTest
from owners import HANDSHAKE, SURGE, OwnerTest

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


class CaptureOwners(Saving, OwnerTest):
    def test_a_surge_a_handshake_and_a_closed_budget(self):
        self.start("--eviction-headroom=1s", "--max-grace-period=1s")
        self.fail_sites(self.site(SURGE), self.site(HANDSHAKE), self.site({"surge": False}, {"min_available": 1}))
        self.save("detached", "detached")
        self.save("record-awaiting-owners", "record", "awaitingOwners", "askedAt")
        self.save("status-budget", "status", '"obstacle":"budget"', '"budget":')
