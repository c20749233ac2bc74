"""Whose word counts on a node that several want, and what one tenant can do to another's work."""

import json

from harness import BAD
from localcluster import objects
from localcluster.agent import MARK
from owners import OWN_FAULT
from turns import KEEP, ROLL, TurnTest, platform_roll, window

QUICKLY_BLOCKED = "--eviction-headroom=1s", "--max-grace-period=1s"


class StuckPodTest(TurnTest):
    def pod_under_a_closed_budget(self, node):
        """It is a stranger's, and its budget opens once the other pod is Ready. Returns the namespace and the pod."""
        stranger = self.owner({"selector": "app=none", "evict": True})
        pod = self.pod(stranger, node, labels={"app": "app"}, terminationGracePeriodSeconds=1)
        self.kubelet.delay_ready(stranger)
        metadata = self.api.get("Pod", pod, stranger)["metadata"]
        alike = {key: metadata[key] for key in ("labels", "ownerReferences")}
        spec = objects.pod_spec(nodeName=self.node("elsewhere"))
        self.api.create(objects.manifest("Pod", "other", stranger, alike, spec=spec))
        self.budget(stranger, min_available=1)
        self.settle()
        return stranger, pod

    def test_a_strangers_closed_budget_costs_a_roll_only_its_own_node_and_holds_no_request(self):
        self.start("--cluster-max-concurrent-drains=2", *QUICKLY_BLOCKED)
        team = self.team()
        stuck, *others = self.pool(team, 4)
        stranger, pod = self.pod_under_a_closed_budget(stuck)
        self.edit(team, **ROLL)
        self.wait_until_back(*others)
        self.drainoctl("drain", self.node("none"), "--reason=disk", "--timeout=60s")
        self.wait_for_report(team, stuck, "held")
        self.assertEqual((self.is_cordoned(stuck), self.agent.reboots[stuck]), (False, 0))
        self.assertNotIn(pod, json.dumps(self.status(team)))

    def test_a_stuck_planned_drain_gives_up_its_turn_and_is_tried_again_once_it_can_end(self):
        self.start(*QUICKLY_BLOCKED)
        team = self.team()
        stuck, other = self.pool(team, 2)
        self.node("spare")
        self.kubelet.delay_exit(team)
        pod = self.pod(team, stuck)
        self.settle()
        self.record_from_now()
        self.edit(team, **ROLL)
        self.wait_until_back(other)
        self.assertIn(pod, self.wait_for_reason(team, stuck, "its drain was stuck"))
        self.assertEqual((self.is_cordoned(stuck), self.ever_had(stuck, MARK)), (False, False))
        self.kubelet.delay_exit(team, seconds=0)
        self.wait_for_roll(team, done=2, failed=0, skipped=0)
        self.assertEqual(self.fewest_serving([stuck, other]), 1)

    def test_a_requests_stuck_node_stays_cordoned_and_holds_no_slot(self):
        self.start("--max-concurrent-drains=1", *QUICKLY_BLOCKED)
        stuck, other, _ = (self.node("none") for _ in range(3))
        self.kubelet.delay_exit(team := self.namespace())
        self.pod(team, stuck)
        self.settle()
        self.ask(stuck, then="reboot")
        self.wait_for_state(stuck, "blocked")
        self.ask(other, then="reboot")
        self.wait_until_back(other)
        self.assertEqual((self.is_cordoned(stuck), self.agent.reboots[stuck]), (True, 0))


class PlatformFirstTest(TurnTest):
    def nodes_that_tenants_have_drained(self):
        """For a fault of the tenant's own, by a roll, and by a request."""
        teams = [self.team("inspect", conditions=[OWN_FAULT]) for _ in range(3)]
        nodes = [self.node(team) for team in teams]
        self.set_condition(nodes[0], OWN_FAULT)
        self.edit(teams[1], conditions=[OWN_FAULT], roll="r1")
        self.become(teams[2])
        self.drainoctl("drain", "-n", teams[2], nodes[2], "--reason=mine")
        for node in nodes:
            self.wait_for_state(node, "drained")
        return nodes

    def test_a_tenants_trigger_does_not_fail_an_admins_reboot(self):
        self.start()
        team = self.team(conditions=[OWN_FAULT])
        node, other = self.pool(team, 2)
        self.agent.never_return.add(node)
        self.ask(node, then="reboot")
        self.wait_for_reboot(node)
        self.set_condition(node, OWN_FAULT)
        self.agent.boot(node)
        self.wait("the tenant to have the node", lambda: not self.has(node, "draino/request"))
        self.assertEqual([(each["ended"], each["actions"]) for each in self.history(node)], [("repaired", ["reboot"])])
        self.ask(other, then="reboot")
        self.wait_until_back(other)

    def test_the_platform_repairs_a_node_that_a_tenant_has_drained_already(self):
        self.start("--after-drain=reboot", BAD)
        nodes = self.nodes_that_tenants_have_drained()
        self.record_from_now()
        for node in nodes:
            self.set_condition(node, BAD)
            self.wait(f"{node}'s reboot", lambda: self.agent.reboots[node] and self.is_ready(node))
        self.settle()
        # A roll takes its turn afresh, but the other two want their nodes out of service all along.
        faulty, _, asked_for = nodes
        for node in (faulty, asked_for):
            self.assertTrue(all(moment.is_cordoned(node) for moment in self.timeline.moments()))

    def test_the_platform_quarantines_a_node_that_a_tenant_has_drained_already(self):
        self.start("--quarantine={after: 1, within: 1d}", BAD)
        for node in self.nodes_that_tenants_have_drained():
            self.set_condition(node, BAD)
            self.wait_for_step(node, "quarantined")

    def test_no_number_of_a_tenants_drains_wipes_the_platforms_count_of_faults(self):
        self.start("--quarantine={after: 2, within: 1d}", "--uncordon-after=0s", BAD)
        team = self.team(conditions=[OWN_FAULT])
        node = self.node(team)
        for status, state in (("True", "drained"), ("False", None)):
            self.set_condition(node, BAD, status)
            self.wait_for_state(node, state)
        self.become(team)
        for _ in range(11):
            self.drainoctl("drain", "-n", team, node, "--reason=again", "--no-wait")
            self.wait_for_state(node, "drained")
            self.drainoctl("release", "-n", team, node)
        self.set_condition(node, BAD)
        self.wait_for_step(node, "quarantined")

    def test_a_tenants_release_does_not_uncordon_a_node_that_an_admin_has_asked_for(self):
        self.start()
        team = self.team()
        (node,) = self.pool(team, 1)
        self.edit(team, roll="r1")
        self.wait_for_state(node, "drained")
        self.record_from_now()
        self.ask(node)
        self.settle()
        self.become(team)
        self.assertIn("not this namespace's", self.drainoctl("release", "-n", team, node, status=2))
        self.settle()
        self.assertTrue(all(each.is_cordoned(node) for each in self.timeline.moments()))
        self.assertTrue(self.has(node, "draino/request"))


class GrantTest(TurnTest):
    def test_a_tenants_request_ends_with_its_grant_and_does_not_come_back_with_it(self):
        self.start("--protected-pod-annotation=keep")
        team = self.team()
        node, _ = self.pool(team, 2)
        pod = self.pod(team, node, annotations=KEEP)
        self.settle()
        self.record_from_now()
        self.become(team)
        self.drainoctl("drain", "-n", team, node, "--reason=driver", "--then=reboot", "--no-wait")
        self.wait("the request", lambda: self.has(node, "draino/request"))
        self.grant(team, None)
        self.wait("the request to end", lambda: not self.has(node, "draino/request"))
        self.api.delete("Pod", pod, team)
        self.grant(team, f"tenant={team}")
        self.settle()
        self.assertEqual((self.ever_taken([node]), self.ever_had(node, MARK)), ([], False))


class PoolOwnerTest(TurnTest):
    def test_the_platforms_roll_keeps_to_the_window_and_the_limit_of_the_pools_owner(self):
        self.start()
        team = self.team(windows=window(6), maxConcurrentDrains=1)
        *nodes, asked_for = self.pool(team, 4)
        self.record_from_now()
        self._flags = platform_roll(team, "reboot")
        self.crash()
        self.wait_for_why(nodes, "owners-window")
        self.ask(asked_for, then="reboot")
        self.wait_until_back(asked_for)
        self.assertEqual(self.ever_taken(nodes), [])

        self.edit(team, windows=window(-1), maxConcurrentDrains=1)
        self.wait_until_back(*nodes)
        self.assertEqual(self.fewest_serving([*nodes, asked_for]), 3)


class NeighbourTest(TurnTest):
    def test_an_evicted_pods_owner_reads_neither_a_neighbours_reason_nor_its_rolls_name(self):
        self.start()
        team, guest = self.team(), self.owner({"selector": "app=none", "evict": True})
        nodes = asked_for, _ = self.pool(team, 2)
        self.node("elsewhere")
        self.kubelet.delay_exit(guest)
        pods = [self.pod(guest, node, workload=f"app-{number}") for number, node in enumerate(nodes)]
        self.settle()
        self.become(team)
        self.drainoctl("drain", "-n", team, asked_for, "--reason=secret merger", "--no-wait")
        self.edit(team, roll="secret-launch")
        for pod in pods:
            self.wait_for_event(guest, pod, "PodEvicted")
            self.wait_for_pod_report(guest, pod, "")
        self.assertNotIn("secret", json.dumps([self.api.items("Event", guest), self.annotations(guest)]))
