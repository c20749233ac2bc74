"""What holds a bad node back: cordon limits, drain slots, the zone breaker, a pause and windows."""

from datetime import datetime, timedelta, timezone

from harness import ANY_BAD_NODE, UNLIMITED, ServiceTest

ZONE = "topology.kubernetes.io/zone"


class LimitTest(ServiceTest):
    def bad_nodes(self, tenant, count, labels=None):
        nodes = [self.node(tenant, labels) for _ in range(count)]
        for node in nodes:
            self.set_condition(node)
        return nodes

    def annotate(self, namespace, key, value):
        self.api.patch("Namespace", namespace, {"metadata": {"annotations": {key: value}}})

    def nodes_in(self, state):
        return {node["metadata"]["name"] for node in self.api.items("Node", labels=f"draino/state={state}")}

    def wait_for_count(self, state, count):
        self.wait(f"{count} nodes to be {state}", lambda: len(self.nodes_in(state)) == count)
        return self.nodes_in(state)

    def cordons(self):
        """The nodes that the service has cordoned, in order."""
        patches = sorted(self.installation.requests("patch", "nodes"), key=lambda patch: patch.time)
        return [each.name for each in patches if each.status == 200 and each.body.get("spec", {}).get("unschedulable")]


class CordonLimitTest(LimitTest):
    def test_a_mass_failure_stops_at_a_third_of_the_cluster_and_the_rest_say_why(self):
        self.start(base={**UNLIMITED, "clusterLimits": {}})
        team = self.tenant(ANY_BAD_NODE + "skipDrain: true")
        nodes = [self.node(team) for _ in range(100)]
        for node in nodes[:80]:
            self.set_condition(node)
        held = f'draino_held_nodes{{reason="cluster-cordons",tenant="{team}"}}'
        self.wait("47 nodes to be held", lambda: self.service.metrics().get(held) == 47)
        cordoned = self.wait_for_count("cordoned", 33)
        self.assertCountEqual(self.cordons(), cordoned)
        waiting = min(set(nodes[:80]) - cordoned)
        self.assertIn("--cluster-max-cordoned (33%)", self.wait_for_report(team, waiting, "held")["reason"])
        self.assertIn("--cluster-max-cordoned", self.wait_for_event("default", waiting, "DrainHeld")["message"])

    def test_each_narrower_limit_is_named_and_lets_go_when_a_slot_is_free(self):
        self.start()
        role = "node-role.kubernetes.io/control-plane"
        for policy, namespace_limit, labels, named in (
            ("maxCordoned: 1", None, {}, "maxCordoned (1)"),
            ("", "1", {}, "draino/max-cordoned (1)"),
            ("", None, {role: ""}, "control-plane"),
        ):
            with self.subTest(limit=named):
                team = self.namespace()
                self.annotate(team, "draino/max-cordoned", namespace_limit)
                self.grant(team, ",".join([f"tenant={team}", *labels]))
                self.write_policy(team, ANY_BAD_NODE + policy)
                (first,) = self.bad_nodes(team, 1, labels)
                self.wait_for_state(first, "drained")
                (second,) = self.bad_nodes(team, 1, labels)
                self.assertIn(named, self.wait_for_report(team, second, "held")["reason"])
                self.assertFalse(self.is_cordoned(second))
                self.set_condition(first, status="False")
                self.wait_for_state(second, "drained")

    def test_free_cordons_go_round_the_tenants_and_an_admins_cordon_counts(self):
        self.start(clusterLimits={"maxCordoned": 1})
        large, small = self.tenant(name="large"), self.tenant(name="small")
        occupant = self.node("nobody", unschedulable=True)
        for team, count in ((large, 8), (small, 2)):
            for node in self.bad_nodes(team, count):
                self.wait_for_report(team, node, "held")
        turns = []
        for _ in range(4):
            self.api.delete("Node", occupant)
            (occupant,) = self.wait_for_count("drained", 1)
            turns.append(self.api.get("Node", occupant)["metadata"]["labels"]["tenant"])
        self.assertEqual(turns, [large, small, large, small])


class DrainLimitTest(LimitTest):
    def test_one_namespace_gets_only_half_of_the_drain_slots(self):
        self.start(clusterLimits={"maxConcurrentDrains": 2})
        teams = greedy, modest, late = [self.tenant() for _ in range(3)]
        nodes = first, second, third, fourth = [self.node(team) for team in (greedy, *teams)]
        for team, node in zip((greedy, *teams), nodes):
            self.kubelet.delay_exit(team)
            self.pod(team, node)
        self.fail_node(first)
        self.wait_for_state(first, "draining")
        self.set_condition(second)
        self.wait_for_reason(greedy, second, "half of the drain slots")
        self.set_condition(third)
        self.wait_for_state(third, "draining")
        self.set_condition(fourth)
        self.wait_for_reason(late, fourth, "--cluster-max-concurrent-drains (2)")
        self.kubelet.delay_exit(greedy, seconds=0)
        self.wait_for_state(fourth, "draining")
        self.assertEqual(self.state(second), "cordoned")

    def test_evictions_keep_to_the_eviction_rate(self):
        self.start(extraArgs=["--eviction-rate=4"])
        team = self.tenant()
        node = self.node(team)
        pods = [self.pod(team, node) for _ in range(10)]
        self.settle()
        failed_at = datetime.now(timezone.utc)
        self.set_condition(node)
        self.wait_for_state(node, "drained")
        last = max(self.wait_for_eviction(pod).time for pod in pods)
        self.assertGreaterEqual(last - failed_at, timedelta(seconds=(10 - 4) / 4))

    def test_outside_its_window_a_node_is_cordoned_but_not_drained(self):
        def window(opens_in_hours):
            start = datetime.now(timezone(timedelta(hours=9))) + timedelta(hours=opens_in_hours)
            end = start + timedelta(hours=2)
            return f'{ANY_BAD_NODE}windows: [{{start: "{start:%H:%M}", end: "{end:%H:%M}", timeZone: Asia/Tokyo}}]'

        self.start()
        team = self.tenant(window(3))
        node = self.node(team)
        pod = self.pod(team, node)
        self.set_condition(node)
        self.wait_for_reason(team, node, "the next window opens at")
        self.assertTrue(self.is_cordoned(node))
        self.assert_not_evicted(pod)
        self.write_policy(team, window(-1))
        self.wait_for_eviction(pod)


class StandstillTest(LimitTest):
    def test_a_pause_holds_new_cordons_but_no_uncordon(self):
        self.start()
        team, other = self.tenant(), self.tenant()
        for paused in (team, self.installation.namespace):
            with self.subTest(paused=paused):
                (early,) = self.bad_nodes(team, 1)
                self.wait_for_state(early, "drained")
                self.annotate(paused, "draino/paused", "true")
                self.wait_until_namespaces_are_seen()
                (late,), (neighbour,) = self.bad_nodes(team, 1), self.bad_nodes(other, 1)
                self.wait_for_reason(team, late, f"draino/paused on Namespace {paused}")
                self.wait_for_report(other, neighbour, "drained" if paused == team else "held")
                self.set_condition(early, status="False")
                self.wait_for_state(early, None)
                self.assertNotIn(late, self.cordons())
                self.annotate(paused, "draino/paused", None)
                self.wait_for_state(late, "drained")

    def test_a_pause_stops_a_running_drain_before_its_next_tier(self):
        self.start()
        team = self.tenant()
        node = self.node(team)
        self.kubelet.delay_exit(team)
        first, critical = self.pod(team, node), self.pod(team, node, priorityClassName="system-cluster-critical")
        self.fail_node(node)
        self.wait_for_eviction(first)
        self.annotate(team, "draino/paused", "true")
        self.wait_for_reason(team, node, "paused")
        self.kubelet.delay_exit(team, seconds=0)
        self.assert_not_evicted(critical)
        self.annotate(team, "draino/paused", None)
        self.wait_for_state(node, "drained")

    def test_the_breaker_holds_a_failing_zone_through_its_cool_down(self):
        self.start(extraArgs=["--breaker-cooldown=2s"])
        team = self.tenant()
        bad, *silent = [self.node(team, {ZONE: "a"}) for _ in range(5)]
        for node in silent:
            self.set_condition(node, "Ready", "Unknown")
        self.set_condition(bad)
        self.wait_for_reason(team, bad, "the breaker for zone a is open")
        (elsewhere,) = self.bad_nodes(team, 1, {ZONE: "b"})
        self.wait_for_state(elsewhere, "drained")

        recovered_at = datetime.now(timezone.utc)
        for node in silent:
            self.set_condition(node, "Ready", "True")
        self.wait_for_state(bad, "drained")
        self.assertGreaterEqual(self.writes_to(bad)[0].time - recovered_at, timedelta(seconds=2))

    def test_a_condition_that_clears_for_a_moment_lifts_no_cordon(self):
        self.start()
        team = self.tenant(ANY_BAD_NODE + "uncordonAfter: 1h")
        (node,) = self.bad_nodes(team, 1)
        self.wait_for_state(node, "drained")
        self.set_condition(node, status="False")
        self.wait_for_reason(team, node, "uncordonAfter")
        self.set_condition(node)
        self.wait_for_reason(team, node, "pods are left")
        self.assertTrue(self.is_cordoned(node))
        self.assertEqual(self.cordons(), [node])

    def wait_until_namespaces_are_seen(self):
        """As `settle`, which a pause would hold up: a new grant comes by the watch that brings the pause."""
        witness = self.tenant(name="witness", grant=None)
        self.node(witness)
        self.grant(witness, f"tenant={witness}")
        self.wait_for_status(witness, selectedNodes=1)
