"""A node's way from healthy to drained, and back."""

import json
import time

from harness import ANY_BAD_NODE, ServiceTest
from localcluster import objects


class DrainTest(ServiceTest):
    def setUp(self):
        super().setUp()
        self.start()

    def queued_node(self):
        """A cordoned node and its pod, waiting behind a drain that ends when `release` is called."""
        team = self.tenant(ANY_BAD_NODE + "maxConcurrentDrains: 1")
        first, second = self.node(team), self.node(team)
        slow, pod = self.pod(team, first, "slow", terminationGracePeriodSeconds=300), self.pod(team, second)
        self.kubelet.delay_exit(team, slow)
        self.fail_node(first)
        self.wait_for_eviction(slow)
        self.set_condition(second)
        self.wait_for_state(second, "cordoned")

        def release():
            self.kubelet.delay_exit(team, slow, 0)
            self.wait_for_state(first, "drained")

        return second, pod, release

    def test_a_bad_node_is_cordoned_drained_and_released(self):
        team = self.tenant()
        bad, good = self.node(team), self.node(team)
        pods = [self.pod(team, bad) for _ in range(3)]
        bystander = self.pod(team, good)
        self.fail_node(bad)

        self.wait_for_state(bad, "drained")
        self.assertTrue(self.is_cordoned(bad))
        self.assertEqual([pod["metadata"]["name"] for pod in self.api.items("Pod", team)], [bystander])
        cordon = next(each for each in self.installation.requests("patch", "nodes") if each.name == bad)
        self.assertTrue(cordon.body["spec"]["unschedulable"])
        self.assertIn("resourceVersion", cordon.body["metadata"])
        self.assertIn("draino/record", cordon.body["metadata"]["annotations"])
        for pod in pods:
            self.assertGreater(self.wait_for_eviction(pod).time, cordon.time)
        self.service.wait_for_log(tenant=team, node=bad, pod=f"{team}/{pods[0]}")

        self.set_condition(bad, status="False")
        self.wait_for_state(bad, None)
        self.assertFalse(self.is_cordoned(bad))
        self.assertEqual(list(self.api.get("Node", bad)["metadata"]["annotations"]), ["draino/history"])
        self.assert_untouched(good)

    def test_a_condition_without_a_duration_triggers_at_once(self):
        team = self.tenant('nodeSelector: "*"\nconditions: [Ready=Unknown]')
        node = self.node(team)
        self.set_condition(node, "Ready", "Unknown")
        self.wait_for_state(node, "drained")

    def test_a_duration_runs_out_with_no_further_node_update(self):
        team = self.tenant('nodeSelector: "*"\nconditions: ["Ready=False,3s"]')
        node = self.node(team)
        self.settle()
        before = time.monotonic()
        self.set_condition(node, "Ready", "False")
        self.wait("the cordon", lambda: self.is_cordoned(node))
        self.assertGreaterEqual(time.monotonic() - before, 3)

    def test_a_taint_triggers(self):
        team = self.tenant('nodeSelector: "*"\ntaints: ["example.com/retiring:NoSchedule"]')
        node = self.node(team, taints=[{"key": "example.com/retiring", "effect": "NoSchedule"}])
        self.wait_for_state(node, "drained")

    def test_a_queued_drain_is_dropped_when_the_condition_clears(self):
        node, pod, release = self.queued_node()
        self.set_condition(node, status="False")
        self.wait_for_state(node, None)
        release()
        self.assert_not_evicted(pod)
        self.assertFalse(self.is_cordoned(node))

    def test_an_admins_uncordon_of_a_queued_node_stands(self):
        node, pod, release = self.queued_node()
        self.api.patch("Node", node, {"spec": {"unschedulable": False}})
        self.wait_for_state(node, "overridden")
        release()
        self.assert_not_evicted(pod)
        self.assertFalse(self.is_cordoned(node))

    def test_a_protected_pod_leaves_the_node_incomplete_and_is_named(self):
        team = self.tenant(ANY_BAD_NODE + "protectedPodAnnotations: [example.com/keep=true]")
        node = self.node(team)
        kept, other = self.pod(team, node, "kept", annotations={"example.com/keep": "true"}), self.pod(team, node)
        self.fail_node(node)

        reason = self.wait_for_report(team, node, "incomplete")["reason"]
        self.assertIn(kept, reason)
        self.assertIn("example.com/keep", reason)
        self.wait_for_eviction(other)
        self.assert_not_evicted(kept)
        patches = [each.body for each in self.installation.requests("patch", "nodes") if each.name == node]
        self.assertNotIn("drained", [body["metadata"].get("labels", {}).get("draino/state") for body in patches])

        self.api.delete("Pod", kept, team)
        self.wait_for_state(node, "drained")

    def test_careful_kinds_of_pod_stay_unless_the_policy_asks(self):
        team = self.tenant()
        node = self.node(team)
        pods = [
            self.pod(team, node, "daemon", owner="DaemonSet"),
            self.pod(team, node, "stateful", owner="StatefulSet"),
            self.pod(team, node, "bare", owner=None),
            self.pod(team, node, "scratch", volumes=[{"name": "scratch", "emptyDir": {}}]),
        ]
        self.fail_node(node)
        self.wait_for_state(node, "incomplete")
        self.assert_not_evicted(*pods)

        kinds = ("DaemonSet", "StatefulSet", "Unreplicated", "EmptyDir")
        self.write_policy(team, ANY_BAD_NODE + "".join(f"evict{kind}Pods: true\n" for kind in kinds))
        times = [self.wait_for_eviction(pod).time for pod in pods]
        self.assertEqual(max(times), times[0], "the DaemonSet's pod goes last")
        self.wait_for_state(node, "drained")

    def test_an_admins_earlier_cordon_outlasts_the_drain_and_the_recovery(self):
        team = self.tenant()
        node = self.node(team, unschedulable=True)
        pod = self.pod(team, node)
        self.fail_node(node)
        self.wait_for_eviction(pod)
        self.wait_for_state(node, "drained")
        self.set_condition(node, status="False")
        self.wait_for_state(node, None)
        self.assertTrue(self.is_cordoned(node))

    def test_a_new_pod_with_an_evicted_pods_name_is_left_alone(self):
        team = self.tenant(ANY_BAD_NODE + "evictStatefulSetPods: true")
        bad, good = self.node(team), self.node(team)
        slow = self.pod(team, bad, "slow")
        self.kubelet.delay_exit(team, slow)
        web = self.pod(team, bad, "web-0", exact_name=True, owner="StatefulSet")
        old_uid = self.api.get("Pod", web, team)["metadata"]["uid"]
        self.fail_node(bad)
        self.wait("web-0 to go", lambda: not self.api.find("Pod", web, team))

        self.pod(team, good, web, exact_name=True, owner="StatefulSet")
        self.kubelet.delay_exit(team, slow, 0)
        self.wait_for_state(bad, "drained")
        self.settle()
        self.assertNotIn("deletionTimestamp", self.api.get("Pod", web, team)["metadata"])
        uids = {each.body["deleteOptions"]["preconditions"]["uid"] for each in self.evictions(web)}
        self.assertEqual(uids, {old_uid})

    def test_a_node_is_not_drained_until_its_slow_pod_is_gone(self):
        team = self.tenant()
        node = self.node(team)
        pod = self.pod(team, node, terminationGracePeriodSeconds=300)
        self.kubelet.delay_exit(team, pod)
        self.fail_node(node)
        self.wait_for_eviction(pod)
        self.settle()
        self.assertEqual(self.state(node), "draining")
        self.kubelet.delay_exit(team, pod, 0)
        self.wait_for_state(node, "drained")

    def test_a_pod_gets_the_smaller_of_its_own_and_the_policys_grace_period(self):
        team = self.tenant(ANY_BAD_NODE + "maxGracePeriod: 1m")
        node = self.node(team)
        pods = [self.pod(team, node, terminationGracePeriodSeconds=seconds) for seconds in (10, 600)]
        self.fail_node(node)
        given = [self.wait_for_eviction(pod).body["deleteOptions"]["gracePeriodSeconds"] for pod in pods]
        self.assertEqual(given, [10, 60])

    def test_skip_drain_only_cordons(self):
        team = self.tenant(ANY_BAD_NODE + "skipDrain: true")
        node = self.node(team)
        pod = self.pod(team, node)
        self.fail_node(node)
        self.wait_for_state(node, "cordoned")
        self.assert_not_evicted(pod)

    def test_a_dry_run_policy_and_an_ignored_node_change_nothing(self):
        dry_run = self.tenant(ANY_BAD_NODE + "dryRun: true")
        nodes = [self.node(dry_run), self.node(self.tenant(), {"draino/ignore": "true"})]
        for node in nodes:
            self.set_condition(node)
        self.assert_untouched(*nodes)

    def test_a_damaged_record_is_reported_and_other_nodes_are_still_drained(self):
        team = self.tenant()
        damaged = ["{", "[]", "null", '{"version": "one"}', json.dumps({"version": 999}), "[" * 100_000]
        for record in damaged:
            with self.subTest(record=record[:20]):
                node = objects.node(f"damaged-{damaged.index(record)}", {"tenant": team}, unschedulable=True)
                node["metadata"]["annotations"] = {"draino/record": record}
                name = self.api.create(node)["metadata"]["name"]
                self.wait(
                    "a log record about it",
                    lambda: [line for line in self.service.logs(node=name) if "record" in json.dumps(line)],
                )
                self.settle()
                self.assertTrue(self.is_cordoned(name), "the cordon may be someone else's")
