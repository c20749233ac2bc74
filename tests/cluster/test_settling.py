"""A turn holds its slot until all is well again, and a roll stops at the first node that it harms."""

from collections import Counter

from harness import unique
from localcluster import objects
from turns import CONTROL_PLANE, ROLL, TurnTest, platform_roll

NO_BALANCERS = "node.kubernetes.io/exclude-from-external-load-balancers"


class ReplacementTest(TurnTest):
    def test_a_roll_whose_nodes_nothing_replaces_deletes_only_one(self):
        pool = unique("pool")
        first, *others = nodes = self.pool(pool, 3, CONTROL_PLANE) + self.pool(pool, 6, first=3)
        self.record_from_now()
        self.start(*platform_roll(pool, "replace", "--max-concurrent-drains=1", "--settle-timeout=1s"))
        self.wait_for_why(others, "halted")
        # drainoctl works the halt out by itself, and may do so before the service.
        (halt,) = self.wait("the metric", lambda: [key for key in self.service.metrics() if "draino_halt_info" in key])
        self.assertRegex(halt, f'cause="no-replacement".*node="{first}"')
        self.assertEqual((self.deletions(nodes), self.ever_taken(others)), ([first], []))

    def test_the_next_node_goes_only_once_a_ready_one_has_joined_in_the_last_ones_place(self):
        self.start()
        team = self.team()
        old, new = self.pool(team, 4), []
        self.spread(team, objects.deployment, "web", 3)
        # With no spare node, the one that has no pod goes first.
        old.sort(key=lambda node: bool(self.api.items("Pod", team, fields=f"spec.nodeName={node}")))
        self.record_from_now()
        self.edit(team, **{**ROLL, "afterDrain": "replace"}, capacityCheck="off")
        for number, node in enumerate(old):
            self.wait(f"{node} to be deleted", lambda: not self.api.find("Node", node))
            joining = objects.node(f"{team}-new{number}", {"tenant": team})
            joining["status"]["conditions"] = [objects.condition("Ready", "False")]
            new.append(self.api.create(joining)["metadata"]["name"])
            self.settle()
            self.assertEqual(self.ever_taken(old), old[: number + 1])
            self.set_condition(new[-1], "Ready")
        self.wait_for_roll(team, done=4, total=4, halted=False)
        self.assertEqual((self.fewest_serving(old + new), self.fewest_ready(team, "web")), (3, 2))
        self.assertEqual(self.deletions(old + new), old)


class BadPatchTest(TurnTest):
    def test_no_node_is_taken_while_one_that_has_had_its_turn_is_dead(self):
        self.start()
        team = self.team()
        first, second, *others = self.pool(team, 4)
        self.agent.never_return.add(second)
        self.record_from_now()
        self.edit(team, **ROLL)
        self.wait_for_reboot(second)
        self.set_condition(first, "Ready", "Unknown")
        self.agent.boot(second)
        self.wait_until_back(second)
        self.wait_for_halt(team, first, "node-unwell", others)
        self.assertEqual(self.ever_taken(others), [])

        self.set_condition(first, "Ready")
        self.wait_for_roll(team, done=4, failed=0, halted=False)

    def test_a_node_whose_daemon_set_pod_never_returns_halts_the_roll_and_stays_cordoned(self):
        self.start()
        team = self.team()
        first, *others = self.pool(team, 3)
        self.daemons(team, 3)
        self.kubelet.delay_ready(team)
        self.record_from_now()
        self.edit(team, **ROLL, settleTimeout="2s")
        self.assertIn("proxy", self.wait_for_halt(team, first, "daemonset-not-ready", others)["reason"])
        self.wait_for_roll(team, done=0, failed=1, total=3)
        self.assertEqual((self.ever_taken(others), self.is_cordoned(first)), ([], True))
        self.assertEqual(self.fewest_ready(team, "proxy"), 2)

    def test_moved_pods_that_never_become_ready_halt_the_roll(self):
        self.start()
        team = self.team()
        first, *others = self.pool(team, 3)
        self.spread(team, objects.deployment, "web", 3)
        self.kubelet.delay_ready(team)
        self.record_from_now()
        self.edit(team, **ROLL, settleTimeout="1s", capacityCheck="off")
        self.assertIn("web", self.wait_for_halt(team, first, "workload-not-ready", others)["reason"])
        self.wait_for_roll(team, done=0, failed=1, total=3)
        self.assertEqual((self.ever_taken(others), self.fewest_ready(team, "web")), ([], 2))


class SlowStartTest(TurnTest):
    def test_the_next_node_waits_until_the_evicted_pods_have_ready_replacements(self):
        self.start()
        team = self.team()
        first, second, _ = self.pool(team, 3)
        self.spread(team, objects.deployment, "web", 3)
        self.spread(team, objects.stateful_set, "db", 3)
        for app in ("web", "db"):
            self.kubelet.delay_ready(team, app)
        self.record_from_now()
        self.edit(team, **ROLL, capacityCheck="off", evictStatefulSetPods=True)
        self.wait_for_reason(team, first, "no ready replacement")
        self.kubelet.delay_ready(team, "web", 0.5)
        self.wait_for_ready_pods(team, "web", 3)
        self.settle()
        self.assertEqual(self.ever_taken([second]), [])
        self.kubelet.delay_ready(team, "db", 0.2)
        self.wait_for_roll(team, done=3, failed=0)
        self.assertEqual([self.fewest_ready(team, app) for app in ("web", "db")], [2, 2])

    def test_a_node_gets_pods_and_traffic_again_only_once_its_daemon_sets_pod_is_ready(self):
        self.start()
        team = self.team()
        nodes = self.pool(team, 2)
        self.daemons(team, 2)
        self.kubelet.delay_ready(team, seconds=1)
        self.record_from_now()
        self.edit(team, **ROLL, excludeFromLoadBalancers=True)
        self.wait_for_roll(team, done=2, failed=0)
        self.assertEqual(self.fewest_ready(team, "proxy"), 1)
        for node in nodes:
            lacking = [moment for moment in self.timeline.moments() if not moment.ready_pods(team, "proxy", node)]
            self.assertEqual({each.is_cordoned(node) and each.has(node, NO_BALANCERS) for each in lacking}, {True})
            self.assertFalse(self.has(node, NO_BALANCERS))

    def test_the_first_eviction_waits_for_the_load_balancer_delay(self):
        self.start()
        team = self.team()
        node, _ = self.pool(team, 2)
        pod = self.pod(team, node)
        self.settle()
        self.edit(team, roll="r1", maxConcurrentDrains=1, excludeFromLoadBalancers=True, loadBalancerDelay="2s")
        evicted = self.wait_for_eviction(pod)
        labelled = next(each for each in self.node_patches(node) if NO_BALANCERS in str(each.body))
        self.assertGreaterEqual((evicted.time - labelled.time).total_seconds(), 1.9)


class InterferenceTest(TurnTest):
    def test_an_uncordon_while_the_node_boots_frees_no_slot(self):
        self.start()
        team = self.team()
        nodes = self.pool(team, 3)
        self.agent.never_return.update(nodes)
        self.record_from_now()
        self.edit(team, **ROLL)
        for number, node in enumerate(nodes):
            self.wait_for_reboot(node)
            self.cordon(node, False)
            self.wait_for_reason(team, node, "uncordoned")
            self.settle()
            self.assertEqual((self.ever_taken(nodes), self.roll(team)["done"]), (nodes[: number + 1], number))
            self.agent.boot(node)
        self.wait_for_roll(team, done=3, failed=0, skipped=0)
        self.assertEqual((self.fewest_serving(nodes), self.agent.reboots), (2, Counter(nodes)))

    def test_no_control_plane_node_has_a_turn_while_another_is_not_ready(self):
        pool = unique("pool")
        down, *others = control_plane = self.pool(pool, 3, CONTROL_PLANE)
        (worker,) = self.pool(pool, 1, first=3)
        self.set_condition(down, "Ready", "False")
        self.record_from_now()
        self.start(*platform_roll(pool, "reboot"))
        self.wait_until_back(worker)
        self.wait_for_why(others, "control-plane")
        self.assertEqual(self.ever_taken(control_plane), [])

        self.set_condition(down, "Ready")
        self.wait_until_back(*control_plane)
        self.assertEqual(self.fewest_serving(control_plane), 2)

    def test_a_node_that_is_released_before_its_reboot_is_skipped_and_not_done(self):
        self.agent.__exit__()
        self.start()
        team = self.team()
        first, second = self.pool(team, 2)
        self.edit(team, **ROLL)
        self.wait_for_step(first, "repairing")
        self.drainoctl("release", first)
        self.wait_for_step(second, "repairing")
        self.agent.boot(second)
        self.wait_for_roll(team, done=1, skipped=1, total=2, halted=False)
        self.assertFalse(self.is_cordoned(first))
