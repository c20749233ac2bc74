"""Beside autoscalers, medik8s and Cluster API. The tests write what those would."""

import atexit
import contextlib
import functools

from localcluster import Installation, objects, wait_for
from localcluster.agent import REBOOT
from maintenance import REMEDIATORS, VALUES, MaintenanceTest, marks_for_reboot
from owners import OwnerTest
from remediators import FENCE_AGENTS, FENCE_AGENTS_PATH, FENCE_AGENTS_SPEC, FINALIZER, METAL3_PATH
from remediators import install_fence_agents, install_metal3
from turns import ROLL, TurnTest

KARPENTER, AUTOSCALER = "karpenter.sh/do-not-disrupt", "cluster-autoscaler.kubernetes.io/scale-down-disabled"
# Not the default, which would reach the other tests' installation.
LEASES = "node-maintenance-leases"
COORDINATION = "coordination.k8s.io"


@functools.cache
def _installation():
    cluster, _ = OwnerTest.control_plane()
    MaintenanceTest.shared_installation()
    cluster.api.create(objects.tenant(LEASES))
    actions = [
        REBOOT,
        {**REBOOT, "name": "hasty-reboot", "timeout": "2s"},
        {"name": "retire", "annotate": {"example.com/retire": "true"}, "until": "gone"},
        {"name": "fence", "create": install_fence_agents(cluster.api)},
        {"name": "metal3", "create": install_metal3(cluster.api)},
    ]
    stack = contextlib.ExitStack()
    atexit.register(stack.close)
    values = {**VALUES, "actions": actions, "maintenanceLeases": {"namespace": LEASES}}
    return stack.enter_context(Installation(cluster, values, "draino-neighbours", "neighbours"))


class NeighbourTest(TurnTest):
    shared_installation = staticmethod(_installation)

    def lease(self, node):
        return self.api.find("Lease", f"node-{node}", LEASES)

    def hold(self, node, seconds_ago=0):
        renewed = objects.timestamp(seconds_ago).replace("Z", ".000000Z")
        spec = {"holderIdentity": "node-maintenance", "leaseDurationSeconds": 3600, "renewTime": renewed}
        self.api.create(objects.manifest("Lease", f"node-{node}", LEASES, spec=spec))


class AutoscalerTest(NeighbourTest):
    def autoscaler_marks(self, node):
        annotations = self.api.get("Node", node)["metadata"].get("annotations", {})
        return {key: value for key, value in annotations.items() if key in (KARPENTER, AUTOSCALER)}

    def test_a_node_is_marked_while_it_is_repaired_or_quarantined_and_only_those_marks_come_off(self):
        self.start("--uncordon-after=0s")
        repaired, shared = self.pool(self.team(afterDrain="reboot"), 2)
        (leaving,) = self.pool(self.team(afterDrain="retire"), 1)
        (often,) = self.pool(self.team(quarantine={"after": 2, "within": "1d"}), 1)
        self.annotate_node(shared, {KARPENTER: "true"})
        self.agent.never_return.update({repaired, shared})
        both = {KARPENTER: "true", AUTOSCALER: "true"}
        for node, marks in ((repaired, both), (shared, both), (leaving, {})):
            self.set_condition(node)
            self.wait_for_step(node, "repairing")
            self.assertEqual(self.autoscaler_marks(node), marks)
        for marks in ({}, both):
            self.wait_for_state(often, None)
            self.set_condition(often)
            self.wait_for_state(often, "drained")
            self.assertEqual(self.autoscaler_marks(often), marks)
            self.set_condition(often, status="False")

        self.crash(lambda: self.annotate_node(often, {"draino/record": None}))
        self.wait("the marks to follow the lost record", lambda: not self.autoscaler_marks(often))
        for node, marks in ((repaired, {}), (shared, {KARPENTER: "true"})):
            self.agent.boot(node)
            self.wait_for_state(node, None)
            self.assertEqual(self.autoscaler_marks(node), marks)
        self.assertFalse(any(self.has(node, "draino/autoscaler-marks") for node in (repaired, shared, often)))


class MaintenanceLeaseTest(NeighbourTest):
    def test_a_roll_goes_past_a_node_that_another_maintains_and_reboots_each_under_its_own_lease(self):
        self.start()
        team = self.team()
        held, lapsed = self.pool(team, 2)
        self.hold(held)
        self.hold(lapsed, seconds_ago=3700)
        self.agent.never_return.update({held, lapsed})
        self.settle()
        self.edit(team, **ROLL)
        for node in (lapsed, held):
            self.wait_for_reboot(node)
            lease, uid = self.lease(node), self.api.get("Node", node)["metadata"]["uid"]
            self.assertEqual(lease["spec"]["holderIdentity"], f"{self.installation.namespace}/{self.installation.name}")
            self.assertEqual([each["uid"] for each in lease["metadata"]["ownerReferences"]], [uid])
            taken = min(each.time for each in self.writes_to(f"node-{node}"))
            self.assertLess(taken, next(filter(marks_for_reboot, self.node_patches(node))).time)
            self.agent.boot(node)
            self.wait("the Lease to be given up", lambda: not self.lease(node))
            if node == lapsed:
                self.wait_for_roll(team, done=1)
                self.wait_for_reason(team, held, "node-maintenance holds the node's maintenance Lease")
                self.assertEqual((self.state(held), self.writes_to(f"node-{held}")), (None, []))
                self.api.delete("Lease", f"node-{held}", LEASES)
        self.wait_for_roll(team, done=2)

    def test_an_action_that_fails_gives_the_lease_up(self):
        self.start()
        node = self.node("none")
        self.agent.never_return.add(node)
        self.ask(node, then="hasty-reboot")
        # The Lease itself is there for only 2 s.
        self.wait("the Lease to be taken", lambda: any(each.status == 201 for each in self.writes_to(f"node-{node}")))
        self.wait_for_step(node, "failed")
        self.wait("the Lease to be given up", lambda: not self.lease(node))


class MissingLeaseRightTest(NeighbourTest):
    expects_refusals = True

    def take_away(self, kind, name, namespace, verb):
        def set_rules(rules, allowed):
            self.api.patch(kind, name, {"rules": rules}, namespace)
            right = verb, "leases", LEASES, "", COORDINATION
            wait_for("the role to change", lambda: self.installation.may(*right) == allowed)

        rules = self.api.get(kind, name, namespace)["rules"]
        self.stack.callback(set_rules, rules, True)
        set_rules([rule for rule in rules if not (rule["resources"] == ["leases"] and verb in rule["verbs"])], False)

    def test_without_a_right_the_action_runs_and_the_service_says_what_is_off(self):
        name = self.installation.name
        self.take_away("Role", f"{name}.{self.installation.namespace}.maintenance-leases", LEASES, "create")
        self.start()

        def reboot():
            node = self.node("none")
            self.ask(node, then="reboot")
            self.wait_until_back(node)
            self.assertIsNone(self.lease(node))
            return node

        event = self.wait_for_event("default", reboot(), "MaintenanceLeaseFailed")
        self.assertIn("goes on without the node's maintenance Lease", event["message"])
        self.crash(lambda: self.take_away("ClusterRole", name, "", "list"))
        reboot()
        self.assertIn("neither take nor wait for a maintenance Lease", self.service.log.read_text())


class RemediatorTest(NeighbourTest):
    def remediations(self):
        return {each["metadata"]["name"]: each for each in self.api.request("GET", FENCE_AGENTS_PATH)["items"]}

    def set_finalizers(self, name, finalizers):
        change = {"metadata": {"finalizers": finalizers}}
        self.api.request("PATCH", f"{FENCE_AGENTS_PATH}/{name}", change, "merge-patch+json")

    def test_no_second_remediation_is_made_beside_one_with_a_generated_name(self):
        self.start("--uncordon-after=0s")
        team = self.team(afterDrain="fence")
        node = self.node(team)
        annotations = {"remediation.medik8s.io/node-name": node, "remediation.medik8s.io/template-name": "default"}
        theirs = {"apiVersion": FENCE_AGENTS, "kind": "FenceAgentsRemediation", "spec": FENCE_AGENTS_SPEC}
        metadata = {"generateName": f"{node}-", "annotations": annotations}
        made = self.api.request("POST", FENCE_AGENTS_PATH, {**theirs, "metadata": metadata})
        name = made["metadata"]["name"]
        self.stack.callback(self.api.request, "DELETE", f"{FENCE_AGENTS_PATH}/{name}")
        self.fail_node(node)
        self.wait_for_reason(team, node, "someone else has made the node's FenceAgentsRemediation")
        self.agent.boot(node)
        self.wait_for_state(node, None)
        self.settle()
        self.assertEqual(self.remediations(), {name: made})
        self.assertNotIn(node, [each.name for each in self.installation.requests("create", "fenceagentsremediations")])

    def test_the_next_node_is_not_fenced_while_a_finalizer_holds_the_last_remediation(self):
        self.start()
        team = self.team()
        first, second = self.pool(team, 2)
        self.edit(team, **{**ROLL, "afterDrain": ["fence"]})
        self.wait("the first remediation", lambda: first in self.remediations())
        self.set_finalizers(first, [FINALIZER])
        self.agent.boot(first)
        self.wait_for_reason(team, first, "FenceAgentsRemediation is still terminating")
        self.crash()
        self.settle()
        self.assertEqual((self.state(second), list(self.remediations())), (None, [first]))
        self.set_finalizers(first, None)
        self.wait("the second remediation", lambda: second in self.remediations())
        self.agent.boot(second)
        self.wait_for_roll(team, done=2, failed=0)

    def test_a_remediation_that_cluster_apis_provider_would_ignore_is_refused(self):
        self.start()
        team = self.team(afterDrain="metal3")
        node = self.node(team)
        self.set_condition(node)
        self.wait_for_reason(team, node, "act only on a Metal3Remediation that a Machine owns")
        self.assertIn("the action metal3 is off", str(self.status(team)["warnings"]))
        self.assertEqual((self.step(node), self.api.request("GET", METAL3_PATH)["items"]), (None, []))
        group = METAL3_PATH.split("/")[2]
        self.assertFalse(self.installation.may("create", "metal3remediations", REMEDIATORS, group=group))
