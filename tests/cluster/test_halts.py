"""A halt reaches a person, who is told the node, the cause and the command that goes on."""

import tempfile
from collections import Counter
from pathlib import Path

from localcluster.prometheus import Alertmanager, Prometheus
from receiver import Receiver
from test_monitoring import RULES, dashboard_queries
from turns import ROLL, TurnTest


class HaltTest(TurnTest):
    def setUp(self):
        super().setUp()
        self.directory = Path(self.stack.enter_context(tempfile.TemporaryDirectory()))
        self.receiver = self.stack.enter_context(Receiver())
        (self.directory / "address").write_text(f"{self.receiver.url}/chat")
        self.start(f"--webhook-url-file={self.directory}/address")
        self.owner_of_roll = self.team()
        self.command = f"drainoctl roll resume default -n {self.owner_of_roll}"

    def halt(self):
        """The first of two nodes comes back without its DaemonSet's pod. Returns the nodes and `haltedBy`."""
        team = self.owner_of_roll
        nodes = self.pool(team, 2)
        self.daemons(team, 2)
        self.kubelet.delay_ready(team)
        self.edit(team, **ROLL, settleTimeout="2s")
        return nodes, self.wait_for_halt(team, nodes[0], "daemonset-not-ready", nodes[1:])

    def wait_for_message(self, path, matches):
        def matching():
            return [body for to, body in self.receiver.taken if to == path and matches(body)]

        return self.wait(f"a message to {path}", matching)[0]

    def assert_webhook_tells_of_halt(self, node):
        text = self.wait_for_message("/chat", lambda body: body["state"] == "halted")["text"]
        for words in (node, "DaemonSet", self.command):
            self.assertIn(words, text)
        self.assertEqual(self.wait_for_message("/chat", lambda body: body["state"] == "failed")["node"], node)

    def test_an_alert_a_webhook_message_and_the_status_name_the_node_the_cause_and_a_command_that_works(self):
        team = self.owner_of_roll
        alertmanager = Alertmanager(self.directory, {team: f"{self.receiver.url}/pager"})
        self.stack.callback(alertmanager.kill)
        rules = [{**rule, "for": "0s"} for rule in RULES if rule["alert"] == "DrainoRollHalted"]
        prometheus = Prometheus(self.service.port, self.directory, rules, alertmanager)
        self.stack.callback(prometheus.kill)
        nodes, halted_by = self.halt()

        self.assertEqual(halted_by["command"], self.command)
        self.assert_webhook_tells_of_halt(nodes[0])
        alert = self.wait_for_message("/pager", lambda body: body["status"] == "firing")
        self.assertEqual(
            alert["commonAnnotations"]["summary"],
            f"Planned work of {team} is halted by node {nodes[0]} (daemonset-not-ready). To go on, run: {self.command}",
        )
        (panel,) = [query for query in dashboard_queries() if "draino_halt_info" in query]
        rows = self.wait("the panel", lambda: prometheus.query(panel))  # It is empty after a scrape that timed out.
        self.assertEqual([row["metric"]["node"] for row in rows], nodes[:1])
        self.become(team)
        shown = self.drainoctl("status", "-n", team)
        for words in (nodes[0], "DaemonSet", self.command):
            self.assertIn(words, shown)

        self.edit(team, **ROLL)
        self.kubelet.delay_ready(team, seconds=0)
        self.run_as_told(self.command)
        self.wait_for_roll(team, done=1, failed=1, halted=False)
        self.wait_until_back(*nodes)
        self.assertEqual(self.agent.reboots, Counter(nodes))
        self.wait_for_message("/pager", lambda body: body["status"] == "resolved")

    def test_a_halt_that_was_still_queued_when_the_leader_died_is_told_by_the_next(self):
        self.receiver.status = 503
        (first, _), _ = self.halt()
        self.assertGreater(self.service.metrics()["draino_webhook_waiting_messages"], 0)
        self.crash(while_down=lambda: setattr(self.receiver, "status", 200))
        self.assert_webhook_tells_of_halt(first)


class CallingOffTest(TurnTest):
    def test_an_edit_that_removes_the_only_trigger_is_rejected_and_still_stops_the_roll(self):
        self.start()
        team = self.team()
        first, second = self.pool(team, 2)
        self.agent.never_return.add(first)
        self.edit(team, **ROLL)
        self.wait_for_reboot(first)
        self.write_policy(team, "{nodeSelector: '*', afterDrain: reboot}")
        self.wait_for_status(team, accepted=False)
        self.crash(lambda: self.agent.boot(first))
        self.wait_for_reason(team, second, "a policy with no trigger")
        self.wait_for_why([second], "roll-paused")
        self.edit(team, **ROLL)
        self.wait_until_back(first, second)
