"""Actions, their grants and rights, the quarantine and the history."""

from localcluster import ApiError, objects
from localcluster.agent import MARK
from localcluster.api import path_of
from maintenance import REMEDIATION_SPEC, REMEDIATIONS, MaintenanceTest

NO_BALANCERS = "node.kubernetes.io/exclude-from-external-load-balancers"


class RepairTest(MaintenanceTest):
    def remediations(self):
        return {each["metadata"]["name"]: each for each in self.api.request("GET", REMEDIATIONS)["items"]}

    def conclude(self, node, succeeded):
        """As a remediator does."""
        status = {"status": {"conditions": [objects.condition("Succeeded", str(succeeded))]}}
        self.api.request("PATCH", f"{REMEDIATIONS}/{node}/status", status, "merge-patch+json")

    def labels(self, node):
        return self.api.get("Node", node)["metadata"]["labels"]

    def test_a_remediation_is_made_once_from_its_template_and_deleted_when_the_node_is_well(self):
        self.start("--uncordon-after=0s")
        team = self.team(afterDrain="fence", excludeFromLoadBalancers=True)
        node, dead = self.node(team), self.node(team, {NO_BALANCERS: "before"})
        self.pod(team, node)
        stuck = self.pod(team, dead)
        self.kubelet.set_dead(dead)
        self.set_condition(dead, "Ready", "Unknown")
        for each in (node, dead):
            self.fail_node(each)
        self.wait("both remediations", lambda: self.remediations().keys() == {node, dead})
        self.assertEqual(self.remediations()[node]["spec"], REMEDIATION_SPEC)
        self.assertIn("deletionTimestamp", self.api.get("Pod", stuck, team)["metadata"])
        self.assertEqual(self.labels(node)[NO_BALANCERS], "true")

        self.crash()
        self.kubelet.set_dead(dead, False)
        for each in (node, dead):
            self.agent.boot(each)
            self.wait_for_state(each, None)
        self.wait("the remediations to go", lambda: not self.remediations())
        made = self.installation.requests("create", "selfnoderemediations")
        self.assertCountEqual([each.name for each in made if each.name in (node, dead)], [node, dead])
        self.assertEqual([self.labels(each).get(NO_BALANCERS) for each in (node, dead)], [None, "before"])
        self.assertTrue(self.service.logs(msg="actions take no maintenance Lease while its namespace is missing"))
        (past,) = self.history(node)
        self.assertEqual((past["ended"], past["actions"], past["podsMoved"]), ("repaired", ["fence"], 1))

    def test_a_remediator_that_gives_up_is_told_so_and_the_next_action_runs(self):
        self.start("--uncordon-after=0s")
        node = self.node(self.team(afterDrain=["fence", "inspect"]))
        self.fail_node(node)
        self.wait("the remediation", lambda: node in self.remediations())
        self.conclude(node, False)
        self.wait("the next action", lambda: self.labels(node).get("example.com/inspect") == "now")
        timed_out = "remediation.medik8s.io/nhc-timed-out"
        self.wait("the mark", lambda: timed_out in self.remediations()[node]["metadata"]["annotations"])
        self.set_condition(node, status="False")
        self.wait_for_reason(self.labels(node)["tenant"], node, "take the mark off")
        self.api.patch("Node", node, {"metadata": {"labels": {"example.com/inspect": None}}})
        self.wait_for_state(node, None)
        self.wait("the remediation to go", lambda: not self.remediations())

    def test_nothing_runs_that_is_unknown_or_not_granted_or_on_a_node_with_a_protected_pod(self):
        self.start()
        ungranted, unknown = self.team("inspect", afterDrain=["inspect", "reboot"]), self.team(afterDrain="melt")
        careful = self.team(afterDrain="replace", protectedPodAnnotations="keep")
        nodes = [self.node(team) for team in (ungranted, unknown, careful)]
        self.pod(careful, nodes[2], annotations={"keep": "true"})
        for node, state in zip(nodes, ("drained", "drained", "incomplete")):
            self.fail_node(node)
            self.wait_for_state(node, state)
        for team, text in ((ungranted, "draino/allowed-actions"), (unknown, "melt")):
            self.assertIn(text, str(self.wait_for_status(team, accepted=False)["errors"]))
        self.settle()
        self.assertEqual([self.step(node) for node in nodes], [None] * 3)

        self.api.patch("Namespace", ungranted, {"metadata": {"annotations": {"draino/allowed-actions": "*"}}})
        self.wait_for_step(nodes[0], "repairing")
        self.wait_for_status(ungranted, accepted=True)

    def test_a_repeat_offender_stays_drained_until_it_is_released_and_a_damaged_history_harms_nothing(self):
        self.start("--uncordon-after=0s")
        team = self.team(quarantine={"after": 2, "within": "1d"})
        once, often = self.node(team), self.node(team)
        self.api.patch("Node", once, {"metadata": {"annotations": {"draino/history": "{\x1b[2J"}}})
        self.assertIn("cannot be read", self.drainoctl("history"))
        for node in (once, often, often):
            self.wait_for_state(node, None)
            self.set_condition(node)
            self.wait_for_state(node, "drained")
            self.set_condition(node, status="False")
        self.wait_for_event("default", often, "NodeQuarantined")
        self.wait_for_event("default", once, "HistoryDamaged")
        self.wait_for_reason(team, often, "release")
        self.assertEqual((self.step(often), self.is_cordoned(often)), ("quarantined", True))
        self.drainoctl("release", often)
        self.assertFalse(self.is_cordoned(often))

        seen_by_admin = self.drainoctl_json("history")["nodes"]
        endings = [(node["name"], [each["ended"] for each in node["cordons"]]) for node in seen_by_admin]
        self.assertEqual(endings, [(often, ["cleared", "released"]), (once, ["cleared"])])
        self.become(team)
        self.assertEqual(self.drainoctl_json("history", "-n", team)["nodes"], seen_by_admin)


class RightsTest(MaintenanceTest):
    def test_the_role_and_the_fence_widen_by_just_what_the_actions_need(self):
        may, plain = self.installation.may, super(MaintenanceTest, MaintenanceTest).shared_installation()
        remediations = {"resource": "selfnoderemediations", "group": REMEDIATIONS.split("/")[2]}
        self.assertEqual([each.may("delete", "nodes") for each in (self.installation, plain)], [True, False])
        self.assertEqual([may("create", namespace=each, **remediations) for each in ("medik8s", "default")], [True, False])
        if not self.installation.fence():
            return

        node = self.node("none")

        def allows(installation, method, change=None):
            api = self.cluster.api.as_superuser(installation.user)
            kind = "strategic-merge-patch+json" if change else "json"
            try:
                return bool(api.request(method, f"{path_of('Node', node)}?dryRun=All", change, kind))
            except ApiError as error:
                self.assertIn("draino may", str(error))
                return False

        for change, with_actions, without in (
            ({"metadata": {"annotations": {MARK: "true"}}}, True, False),
            ({"metadata": {"annotations": {MARK: "twice"}}}, False, False),
            ({"metadata": {"labels": {MARK: "true"}}}, False, False),
            ({"metadata": {"labels": {"example.com/inspect": "now"}}}, True, False),
            ({"spec": {"taints": [{"key": "draino/outdated", "effect": "PreferNoSchedule"}]}}, True, True),
            ({"spec": {"taints": [{"key": "draino/outdated", "effect": "NoExecute"}]}}, False, False),
        ):
            with self.subTest(change=change):
                found = [allows(each, "PATCH", change) for each in (self.installation, plain)]
                self.assertEqual(found, [with_actions, without])
        self.assertFalse(allows(self.installation, "DELETE"))
