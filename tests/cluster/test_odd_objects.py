"""Objects that are too large, cannot be read or are never scheduled: each costs only itself."""

from harness import ANY_BAD_NODE, ServiceTest
from localcluster import objects, wait_for
from rewriting_relay import RewritingRelay

REQUIRE = ANY_BAD_NODE + "capacityCheck: require\n"


class UnreadableObjectTest(ServiceTest):
    def test_a_pod_that_cannot_be_read_stays_and_all_else_goes_on(self):
        rewrites = {'"terminationGracePeriodSeconds":4711': '"terminationGracePeriodSeconds":"1h"'}
        relay = self.stack.enter_context(RewritingRelay(self.cluster, rewrites))
        self.start(extraArgs=[relay.flag])
        team = self.tenant()
        first, second, _spare = [self.node(team) for _ in range(3)]
        odd = [self.pod(team, node, "odd", terminationGracePeriodSeconds=4711) for node in (first, second)]
        by_watch, by_list = self.pod(team, first), self.pod(team, second)
        self.fail_node(first)
        self.wait_for_eviction(by_watch)
        self.restart()
        self.fail_node(second)
        self.wait_for_eviction(by_list)
        self.wait_for_reason(team, second, "terminationGracePeriodSeconds is not an integer")
        self.assert_not_evicted(*odd)


class OversizedPodTest(ServiceTest):
    def test_a_pod_with_thousands_of_resources_is_protected_and_holds_up_nobody(self):
        self.start()
        team = self.tenant()
        node = self.node(team)
        amounts = [{f"example.com/r{number}": "1"} for number in range(3000)]
        sidecars = [
            {"name": f"s{number}", "image": "app", "restartPolicy": "Always", "resources": {"limits": amount}}
            for number, amount in enumerate(amounts)
        ]
        keep = {"karpenter.sh/do-not-disrupt": "true"}
        self.api.create(objects.pod("large", team, node, annotations=keep, initContainers=sidecars))
        other = self.pod(team, node)
        self.fail_node(node)
        self.wait_for_eviction(other)
        self.wait_for_reason(team, node, "do-not-disrupt")
        self.assert_not_evicted("large")


class RequireTest(ServiceTest):
    def test_a_pod_that_its_node_selector_pins_stays(self):
        self.start()
        team = self.tenant(REQUIRE)
        node, _spare = self.node(team), self.node(team)
        pinned = self.pod(team, node, nodeSelector={"kubernetes.io/hostname": node})
        free = self.pod(team, node)
        self.fail_node(node)
        self.wait_for_eviction(free)
        self.assert_not_evicted(pinned)
        self.assertRegex(self.wait_for_report(team, node, "incomplete")["reason"], f"{pinned}.*pinned")

    def test_a_pod_that_is_nominated_to_the_only_spare_node_takes_its_room(self):
        self.start()
        team, stranger = self.tenant(REQUIRE), self.namespace("stranger")
        node, spare = self.node(team), self.node(team)
        pod = self.pod(team, node, cpu="4")
        self.api.create(objects.pod("urgent", stranger, cpu="8"))
        refused = {"type": "PodScheduled", "status": "False", "reason": "Unschedulable"}
        status = {"nominatedNodeName": spare, "conditions": [refused]}
        self.api.patch("Pod", "urgent", {"status": status}, stranger, "status")
        self.fail_node(node)
        self.wait_for_reason(team, node, "capacityCheck is require")
        self.api.delete("Pod", "urgent", stranger)
        self.wait_for_eviction(pod)

    def test_a_strangers_pending_pod_holds_a_drain_for_a_minute_at_most(self):
        self.start()
        team, stranger = self.tenant(REQUIRE), self.namespace("stranger")
        node, _spare = self.node(team), self.node(team)
        pod = self.pod(team, node, cpu="4")
        self.settle()
        self.api.create(objects.pod("filler", stranger, cpu="6", schedulerName="nobody"))
        self.fail_node(node)
        self.wait_for_reason(team, node, "capacityCheck is require")
        wait_for("the eviction", lambda: self.evictions(pod), timeout=120)
