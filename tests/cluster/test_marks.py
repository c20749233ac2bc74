"""An action starts only on a node where it harms no pod, and its mark stands only while it may run."""

from harness import BAD, unique
from localcluster import ApiError, Installation, objects
from localcluster.agent import MARK, REBOOT
from localcluster.api import path_of
from maintenance import PATCH_MARK, VALUES
from rewriting_relay import RewritingRelay
from turns import KEEP, ROLL, TurnTest


class WithdrawalTest(TurnTest):
    """The agent is slow, and has yet to see the mark."""

    def setUp(self):
        super().setUp()
        self.agent.__exit__()

    def marked_node(self, **policy):
        team = self.team()
        (node,) = self.pool(team, 1)
        self.edit(team, **ROLL, **policy)
        self.wait_for_mark(node)
        return team, node

    def wait_for_mark(self, node, key=MARK):
        self.wait(f"{node} to have {key}", lambda: self.has(node, key))

    def wait_until_unmarked(self, node):
        self.wait(f"{node}'s mark to come off", lambda: not self.has(node, MARK))

    def test_the_mark_comes_off_while_a_protected_pod_is_on_the_node(self):
        self.start()
        team, node = self.marked_node(protectedPodAnnotations="keep")
        pod = self.pod(team, node, annotations=KEEP)
        self.wait_until_unmarked(node)
        self.wait_for_reason(team, node, pod)
        self.api.delete("Pod", pod, team)
        self.wait_for_mark(node)

    def test_the_mark_comes_off_during_a_pause(self):
        self.start()
        team, node = self.marked_node()
        for namespace in (team, self.installation.namespace):
            self.stack.callback(self.annotate_namespace, namespace, {"draino/paused": None})
            self.annotate_namespace(namespace, {"draino/paused": "true"})
            self.wait_until_unmarked(node)
            self.assertTrue(self.is_cordoned(node))
            self.annotate_namespace(namespace, {"draino/paused": None})
            self.wait_for_mark(node)

    def test_the_mark_comes_off_with_its_request(self):
        self.start()
        node = self.node("none")
        self.ask(node, then="reboot")
        self.wait_for_mark(node)
        self.annotate_node(node, {"draino/request": None})
        self.wait_until_unmarked(node)
        self.wait("the node to be back", lambda: not self.is_cordoned(node))

    def test_the_mark_comes_off_with_the_grant_of_the_action_or_of_the_node(self):
        self.start()
        for grant in ("draino/allowed-actions", objects.GRANT_ANNOTATION):
            team, node = self.marked_node()
            self.annotate_namespace(team, {grant: None})
            self.wait_until_unmarked(node)

    def test_the_mark_comes_off_with_the_cordon(self):
        self.start()
        _, node = self.marked_node()
        self.cordon(node, False)
        self.wait_until_unmarked(node)

    def test_the_mark_of_an_action_that_is_no_longer_defined_comes_off_through_the_new_fence(self):
        name = unique("draino-renaming")
        values = {**VALUES, "actions": [REBOOT]}
        self.installation = self.stack.enter_context(Installation(self.cluster, values, name, name))
        self._earlier = 0, 0
        self.start()
        _, node = self.marked_node()
        other, account = self.node("none"), self.api.as_superuser(self.installation.user)

        def refuses_the_old_mark():
            change = {"metadata": {"annotations": {MARK: "true"}}}
            try:
                account.request("PATCH", f"{path_of('Node', other)}?dryRun=All", change, "merge-patch+json")
            except ApiError as error:
                return "draino may not" in str(error)
            return not self.installation.fence()

        self.installation.upgrade({**VALUES, "actions": [{"name": "restart", "label": {"example.com/restart": "now"}}]})
        self.wait("the new fence", refuses_the_old_mark)
        self.crash()
        self.wait_until_unmarked(node)
        self.assertFalse(self.has(node, "draino/marks"))


class AgentTest(TurnTest):
    def test_a_mark_that_the_agent_takes_off_before_it_reboots_frees_no_slot(self):
        self.start()
        team = self.team()
        nodes = self.pool(team, 3)
        self.record_from_now()
        self.edit(team, **{**ROLL, "afterDrain": "patch"})
        for number, node in enumerate(nodes):
            self.wait(f"{node}'s mark", lambda: self.has(node, PATCH_MARK))
            self.annotate_node(node, {PATCH_MARK: None})
            self.settle()
            self.assertEqual((self.is_cordoned(node), self.has(node, PATCH_MARK)), (True, False))
            self.assertEqual(self.ever_taken(nodes), nodes[: number + 1])
            self.agent.reboot(node)
        self.wait_for_roll(team, done=3, failed=0)
        self.assertEqual(self.fewest_serving(nodes), 2)


class PodsUnderActionTest(TurnTest):
    def test_a_protected_pod_that_the_watch_has_not_brought_holds_the_deletion(self):
        relay = self.stack.enter_context(RewritingRelay(self.cluster, {}))
        self.start(relay.flag)
        team = self.team(protectedPodAnnotations="keep")
        (node,) = self.pool(team, 1)
        self.set_condition(node, BAD)
        self.wait_for_state(node, "drained")
        relay.mute_watches.add(path_of("Pod"))
        pod = self.pod(team, node, annotations=KEEP)
        self.edit(team, protectedPodAnnotations="keep", afterDrain="replace")
        self.wait_for_reason(team, node, pod)
        self.assertEqual(self.deletions([node]), [])

    def test_a_pod_in_its_grace_period_holds_the_reboot_although_the_node_is_not_ready(self):
        self.start()
        team = self.team(afterDrain="reboot")
        node, _ = self.pool(team, 2)
        self.kubelet.delay_exit(team)
        pod = self.pod(team, node, terminationGracePeriodSeconds=300)
        self.record_from_now()
        self.fail_node(node)
        self.wait_for_eviction(pod)
        for status in ("False", "True"):
            self.set_condition(node, "Ready", status)
            self.settle()
        self.assertFalse(self.ever_had(node, MARK))
        self.kubelet.delay_exit(team, seconds=0)
        self.wait("the reboot", lambda: self.agent.reboots[node])

    def test_a_protected_pod_of_a_daemon_set_holds_its_nodes_reboot_and_no_others(self):
        self.start()
        team = self.team()
        (kept,), (other,) = self.pool(team, 1, {"gpu": "yes"}), self.pool(team, 1, first=1)
        (pod,) = self.daemons(team, 1, "driver", KEEP, {"gpu": "yes"})
        self.settle()
        self.record_from_now()
        self.edit(team, **ROLL, protectedPodAnnotations="keep")
        self.wait_until_back(other)
        self.wait_for_reason(team, kept, pod)
        self.assertFalse(self.ever_had(kept, MARK))
        self.annotate(team, pod, {"keep": None})
        self.wait_for_roll(team, done=2, failed=0)
