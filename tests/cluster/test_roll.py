"""Planned work: a roll from start to end, whatever goes wrong on the way."""

import itertools
from collections import Counter
from datetime import datetime, timezone

from chaos_audit import peak, record_in
from harness import BAD
from localcluster import objects
from maintenance import MaintenanceTest, marks_for_reboot
from turns import window


def now():
    return datetime.now(timezone.utc)


def cordons(patch):
    return patch.body.get("spec", {}).get("unschedulable") is True


def uncordons(patch):
    return "unschedulable" in patch.body.get("spec", {}) and not cordons(patch)


class RollTest(MaintenanceTest):
    def done(self, team):
        return self.status(team)["configs"][0].get("roll", {}).get("done", 0)

    def reasons(self, team):
        return {node["why"] for node in self.status(team)["configs"][0]["nodes"]}

    def outdated(self):
        nodes = self.api.items("Node")
        return [node["metadata"]["name"] for node in nodes if "draino/outdated" in str(node["spec"].get("taints"))]

    def test_thirty_nodes_are_each_rebooted_once_through_ten_kills_a_closed_window_and_a_fault(self):
        self.start()
        team = self.team()
        nodes = [self.node(team) for _ in range(30)]
        for app in ("a", "b", "c"):
            self.deploy(team, app, replicas=10)
            self.budget(team, app, max_unavailable=2)
        roll = {"roll": "kernel-1", "afterDrain": ["reboot"], "maxConcurrentDrains": 3, "maxCordoned": 4}

        closed = [now()]
        self.edit(team, **roll, windows=window(6))
        self.wait("the nodes to be tainted", lambda: len(self.outdated()) == len(nodes))
        self.wait_for_roll(team, name="kernel-1", done=0, total=30, halted=False)
        self.wait_for_reason(team, nodes[0], "window")
        self.wait("the roll to say why", lambda: "window" in self.status(team)["configs"][0]["roll"].get("held", ""))
        closed.append(now())
        self.edit(team, **roll, windows=window(-1))

        for kill in range(1, 11):
            self.wait(f"{2 * kill} reboots", lambda: self.agent.reboots.total() >= 2 * kill)
            if kill == 3:
                # A turn that a running leader began just before it saw the fault could reach the server after it.
                faulty = self.outdated()[-1]
                self.crash(while_down=lambda: self.set_condition(faulty))
            else:
                self.crash()
            if kill == 6:
                self.edit(team, **roll, windows=window(6))
                self.wait("the nodes in hand to be back, or to wait", lambda: self.reasons(team) == {"window"})
                closed.append(now())
                self.crash()
                self.settle()
                closed.append(now())
                self.edit(team, **roll, windows=window(-1))
        self.wait_for_roll(team, done=30, total=30, halted=False)

        self.assertEqual(self.agent.reboots, Counter(nodes))
        self.assertEqual((self.outdated(), self.api.items("Node", labels="draino/state")), ([], []))
        self.assertEqual([self.endpoints.outages(team, app) for app in ("a", "b", "c")], [[], [], []])
        self.check_audit_log(nodes, faulty, closed)

    def check_audit_log(self, nodes, faulty, closed):
        """A write that a kill cut off may apply and be logged as failed, so each count is an upper bound."""
        patches = self.node_patches(*nodes)
        for kind in (marks_for_reboot, cordons, uncordons):
            self.assertLessEqual(Counter(each.name for each in patches if kind(each)), Counter(nodes))
        boots = [each for each in self.cluster.audit.requests(verb="patch", resource="nodes/status")]
        self.assertEqual(Counter(e.name for e in boots if e.name in nodes and "bootID" in str(e.body)), Counter(nodes))

        taken, back = ({each.name: each.time for each in patches if kind(each)} for kind in (cordons, uncordons))
        spans = {node: (taken[node], back[node]) for node in taken.keys() & back.keys()}
        self.assertIn(peak(span for node, span in spans.items() if node != faulty), (2, 3))
        self.assertLessEqual(peak(spans.values()), 4)
        for start, end in zip(closed[::2], closed[1::2]):
            self.assertEqual([node for node, time in taken.items() if start < time < end], [])
            self.assertEqual([each for each in patches if marks_for_reboot(each) and start < each.time < end], [])

        later = itertools.dropwhile(lambda each: each.name != faulty or not cordons(each), patches)
        starts = [each.name for each in later if record_in(each).get("state") == "draining"]
        self.assertEqual(starts[0], faulty)

    def test_a_node_that_does_not_come_back_halts_the_roll_until_it_is_released(self):
        self.start()
        team = self.team()
        lost, *others = sorted(self.node(team) for _ in range(3))
        self.agent.never_return.add(lost)
        self.edit(team, roll="r1", afterDrain="hasty-reboot", maxConcurrentDrains=1)
        self.wait_for_step(lost, "failed")
        self.wait_for_roll(team, done=0, total=3, halted=True)
        self.assertEqual(self.wait_for_event("default", lost, "RepairFailed")["type"], "Warning")
        self.assertEqual(self.service.metrics()[f'draino_node_steps{{step="failed",tenant="{team}"}}'], 1)
        self.edit(team, roll="r1", afterDrain="reboot", maxConcurrentDrains=3)
        self.wait_for_reason(team, others[0], "halted")
        self.assertEqual([each for each in self.node_patches(*others) if cordons(each)], [])

        self.agent.boot(lost)
        self.become(team)
        self.assertEqual(self.drainoctl("release", "-n", team, lost), f"{lost} is released.\n")
        self.wait_for_roll(team, done=2, skipped=1, total=3, halted=False)
        self.assertEqual(self.agent.reboots, Counter([lost, *others]))

    def test_the_next_action_replaces_a_node_that_does_not_come_back_and_the_roll_goes_on(self):
        self.start()
        team = self.team()
        lost, other = sorted(self.node(team) for _ in range(2))
        uid = self.api.get("Node", lost)["metadata"]["uid"]
        self.agent.never_return.add(lost)
        self.edit(team, roll="r1", afterDrain=["hasty-reboot", "replace"], maxConcurrentDrains=1)
        self.wait(f"{lost} to be deleted", lambda: not self.api.find("Node", lost))
        self.node(team)
        self.wait("the other node to be rebooted", lambda: self.agent.reboots[other])
        (deletion,) = [each for each in self.installation.requests("delete", "nodes") if each.name == lost]
        self.assertEqual(deletion.body["preconditions"], {"uid": uid})
        self.assertLess(deletion.time, next(filter(cordons, self.node_patches(other))).time)

    def test_an_outdated_replacement_is_left_alone_and_plan_shows_the_work_beforehand(self):
        self.start()
        team = self.team()

        def node_with(version):
            node = self.node(team)
            self.api.patch("Node", node, {"status": {"nodeInfo": {"kubeletVersion": version}}}, subresource="status")
            return node

        old, kept, _ = (node_with(each) for each in ("v1.31.4-eks-aeac579", "v1.9.0", "v1.31.10-eks-aeac579"))
        pod = self.pod(team, kept, annotations={"keep": "true"})
        keys = {"outdated": {"kubeletVersion": "<1.31.10"}, "afterDrain": "replace", "protectedPodAnnotations": "keep"}
        draft = objects.policy(team, str({"nodeSelector": "*", **keys}))

        def plan_of_settled_nodes():
            text = self.drainoctl("plan", "-f", "-", stdin=str(draft), status=1)
            return "just joined" not in text and text

        planned = self.wait("the nodes to be some seconds old", plan_of_settled_nodes)
        self.assertRegex(planned, rf"1 +{old} +drain .*replace")
        self.assertRegex(planned, rf"{kept} +.*{pod}")

        self.edit(team, **keys)
        self.wait(f"{old} to be deleted", lambda: not self.api.find("Node", old))
        self.wait_for_reason(team, kept, pod)
        replacement = node_with("v1.31.4-eks-aeac579")
        self.wait_for_reason(team, replacement, "outdated too")
        self.assertEqual([each for each in self.node_patches(kept, replacement) if cordons(each)], [])

    def test_a_fault_with_planned_waits_uncordoned_for_its_pods_owners_window(self):
        self.start()
        team, guest = self.team(planned=True, afterDrain="reboot"), self.owner({"windows": window(6)})
        node, _ = self.node(team), self.node(team)
        pod = self.pod(guest, node)
        self.fail_node(node, BAD)
        self.wait_for_report(team, node, "held")
        self.assertFalse(self.is_cordoned(node))
        self.write_policy(guest, str({"workloads": [{"windows": window(-1)}]}))
        self.wait_for_eviction(pod)
        self.wait("the node to be back", lambda: self.agent.reboots[node] and not self.is_cordoned(node))
