"""An action passes the limits, halts and holds of its work, and status and a dry run tell of them."""

import datetime
import json
import tempfile
from pathlib import Path

from localcluster import objects
from localcluster.agent import MARK
from localcluster.prometheus import Alertmanager
from maintenance import MaintenanceTest, marks_for_reboot


class ActionLimitTest(MaintenanceTest):
    def start(self, *flags):
        super().start("--max-concurrent-drains=1", *flags)

    def ask(self, nodes, request_id, **more):
        request = json.dumps({"reason": "firmware", "id": request_id, **more})
        for node in nodes:
            self.api.patch("Node", node, {"metadata": {"annotations": {"draino/request": request}}})

    def drained_by_request(self, count):
        nodes = [self.node("none") for _ in range(count)]
        self.ask(nodes, "first")
        for node in nodes:
            self.wait_for_state(node, "drained")
        return nodes

    def wait_for_why(self, nodes, why):
        def whys():
            return {node["name"]: node["why"] for node in self.drainoctl_json("status")["nodes"]}

        self.wait(f"{nodes} to be held for {why}", lambda: {(node, why) for node in nodes} <= whys().items())

    def assert_rebooted_one_at_a_time(self, nodes):
        self.wait("every node to be back", lambda: all(self.agent.reboots[n] and not self.state(n) for n in nodes))
        marked, most = set(), 0
        for patch in self.node_patches(*nodes):
            if marks_for_reboot(patch):
                marked.add(patch.name)
            elif MARK in patch.body.get("metadata", {}).get("annotations", {}):
                marked.discard(patch.name)
            most = max(most, len(marked))
        self.assertEqual((most, [self.agent.reboots[node] for node in nodes]), (1, [1] * len(nodes)))

    def test_nodes_that_requests_have_drained_get_a_later_action_one_at_a_time(self):
        self.start()
        nodes = self.drained_by_request(3)
        self.ask(nodes, "second", then="reboot")
        self.assert_rebooted_one_at_a_time(nodes)

    def test_an_after_drain_that_is_added_later_repairs_one_node_at_a_time(self):
        self.start()
        team = self.team(maxConcurrentDrains=1)
        nodes = [self.node(team) for _ in range(3)]
        for node in nodes:
            self.set_condition(node)
            self.wait_for_state(node, "drained")
        self.edit(team, maxConcurrentDrains=1, afterDrain=["reboot"])
        self.assert_rebooted_one_at_a_time(nodes)

    def test_a_halt_holds_the_action_of_nodes_that_were_drained_before_it(self):
        self.start()
        *nodes, broken = self.drained_by_request(3)
        self.agent.never_return.add(broken)
        self.ask([broken], "second", then="hasty-reboot")
        self.wait_for_step(broken, "failed")
        self.ask(nodes, "second", then="reboot")
        self.wait_for_why(nodes, "halted")
        self.settle()
        self.assertFalse(any(map(marks_for_reboot, self.node_patches(*nodes))))
        self.drainoctl("release", broken)
        self.assert_rebooted_one_at_a_time(nodes)

    def test_an_alert_holds_the_action_of_nodes_that_were_drained_before_it(self):
        alertmanager = Alertmanager(Path(self.stack.enter_context(tempfile.TemporaryDirectory())), {})
        self.stack.callback(alertmanager.kill)
        flags = f"--alertmanager-url={alertmanager.url}", "--alertmanager-warm-up=0"
        self.start(*flags, "--hold-on-alert=severity=critical")
        nodes, witness = self.drained_by_request(2), self.node("none")
        alert = {"labels": {"alertname": "ErrorsHigh", "severity": "critical"}}
        alertmanager.call("alerts", [alert])
        # A new leader has no answer from before the alert.
        self.crash()
        self.ask([witness], "first")
        self.wait_for_why([witness], "alerts")
        self.ask(nodes, "second", then="reboot")
        self.wait_for_why(nodes, "alerts")
        self.settle()
        self.assertFalse(any(map(marks_for_reboot, self.node_patches(*nodes))))
        alertmanager.call("alerts", [{**alert, "startsAt": objects.timestamp(60), "endsAt": objects.timestamp(1)}])
        self.assert_rebooted_one_at_a_time(nodes)

    def test_status_counts_the_node_that_keeps_a_roll_at_its_limit(self):
        self.start()
        team = self.team()
        first, second = sorted(self.node(team) for _ in range(2))
        self.agent.never_return.add(first)

        def drains():
            status = self.drainoctl_json("status", "-n", team)
            return status["tenants"][0]["policies"][0]["drains"]["used"], status["cluster"]["drains"]["used"]

        self.edit(team, roll="r1", maxConcurrentDrains=1)
        self.wait_for_state(first, "drained")
        self.wait_for_reason(team, second, "maxConcurrentDrains (1) is reached")
        self.assertEqual(drains(), (1, 0))
        self.edit(team, roll="r1", maxConcurrentDrains=1, afterDrain=["reboot"])
        self.wait_for_step(first, "repairing")
        self.assertEqual(drains(), (1, 1))
        self.assertRegex(self.drainoctl("status", "-n", team), rf"{team}/default .* 1/1\n")

    def test_the_dry_run_of_a_roll_says_that_its_window_is_closed(self):
        self.start()
        team = self.team()
        node = self.node(team)
        later = datetime.datetime.now(datetime.timezone.utc) + datetime.timedelta(days=3)
        self.edit(team, roll="r1", dryRun=True, windows=[{"days": [later.strftime("%a")]}])
        closed = f"it would be held: the next window opens at {later:%Y-%m-%d}T00:00:00Z"
        self.wait_for_reason(team, node, closed)
        self.assertIn(closed, self.drainoctl_json("plan", "-n", team)["nodes"][0]["reason"])
        self.assertFalse(self.is_cordoned(node))
