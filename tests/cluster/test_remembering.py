"""No loss of the Lease, and no rename or move of a policy, makes the service forget what it did."""

from collections import Counter

from harness import BAD
from turns import ROLL, TurnTest


class LeaseTest(TurnTest):
    def test_a_finished_roll_leaves_its_replacements_alone_though_the_lease_is_deleted_or_damaged(self):
        self.start()
        team = self.team()
        old, new = self.pool(team, 2), []
        self.edit(team, **{**ROLL, "afterDrain": "replace"})
        for node in old:
            self.wait(f"{node} to be deleted", lambda: not self.api.find("Node", node))
            new += self.pool(team, 1, first=len(old + new))
        self.wait_for_roll(team, done=2, total=2)
        self.record_from_now()

        lease, namespace = self.installation.name, self.installation.namespace
        damage = {"metadata": {"annotations": {"draino/handover": '{"version":1,"rolls":'}}}
        for harm in (
            lambda: self.api.delete("Lease", lease, namespace),
            lambda: self.api.patch("Lease", lease, damage, namespace),
            lambda: [self.api.delete("Lease", each, namespace) for each in (lease, f"{lease}-rolls")],
        ):
            self.restart(while_down=harm)
            self.settle()
            self.wait_for_roll(team, done=2, total=2, halted=False)
            self.assertEqual((self.ever_taken(new), self.deletions(new)), ([], []))

    def test_the_halt_of_a_node_that_is_gone_outlasts_the_lease(self):
        self.start()
        team = self.team()
        first, other = self.pool(team, 2)
        self.record_from_now()
        self.edit(team, **{**ROLL, "afterDrain": "replace"}, settleTimeout="1s")
        self.wait_for_halt(team, first, "no-replacement", [other])
        self.restart(while_down=lambda: self.api.delete("Lease", self.installation.name, self.installation.namespace))
        self.settle()
        self.wait_for_why([other], "halted")
        self.assertEqual(self.ever_taken([other]), [])


class PolicyTest(TurnTest):
    def test_neither_a_new_name_nor_the_policys_deletion_ends_a_halt_or_a_quarantine(self):
        self.start()
        quarantine = {"quarantine": {"after": 1, "within": "1d"}}
        team = self.team(name="before", **quarantine)
        lost, waiting, quarantined = self.pool(team, 3)
        self.set_condition(quarantined, BAD)
        self.wait_for_step(quarantined, "quarantined")
        self.set_condition(quarantined, BAD, "False")
        self.agent.never_return.add(lost)
        self.record_from_now()
        self.edit(team, name="before", **{**ROLL, "afterDrain": "hasty-reboot"}, **quarantine)
        self.wait_for_halt(team, lost, "action-failed", [waiting])

        self.edit(team, name="after", **ROLL, **quarantine)
        self.wait_for_status(team, name="after")
        self.wait_for_halt(team, lost, "action-failed", [waiting])
        self.wait_for_why([quarantined], "quarantined")

        # The reason of a node that is about to be released would be `orphaned`.
        self.api.delete("ConfigMap", namespace=team)
        self.settle()
        self.wait_for_why([quarantined], "quarantined")
        self.wait_for_why([lost], "repair-failed")
        self.assertEqual((self.ever_taken([waiting]), self.fewest_serving([waiting])), ([], 1))
        self.assertTrue(all(moment.is_cordoned(quarantined) for moment in self.timeline.moments()))

    def test_a_policy_that_moves_to_another_namespace_reboots_no_node_again(self):
        self.start()
        before, after = self.team(), self.team()
        nodes = self.pool(before, 2)
        self.edit(before, **ROLL)
        self.wait_for_roll(before, done=2)
        self.record_from_now()
        self.api.delete("ConfigMap", namespace=before)
        self.grant(after, f"tenant={before}")
        self.edit(after, **ROLL)
        self.wait_for_roll(after, done=2, total=2)
        self.settle()
        self.assertEqual((self.ever_taken(nodes), self.agent.reboots), ([], Counter(nodes)))
