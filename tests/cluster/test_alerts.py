"""Alerts both ways, with a real Prometheus and a real Alertmanager."""

import json
import tempfile
from pathlib import Path

from localcluster import objects
from localcluster.prometheus import Alertmanager, Prometheus
from maintenance import MaintenanceTest
from receiver import Receiver
from test_monitoring import RULES

CRITICAL = ['severity="critical"']
ROLL = {"roll": "r1", "afterDrain": ["reboot"]}


class AlertTest(MaintenanceTest):
    def setUp(self):
        super().setUp()
        self.directory = Path(self.stack.enter_context(tempfile.TemporaryDirectory()))

    def alertmanager(self, routes=None):
        alertmanager = Alertmanager(self.directory, routes or {})
        self.stack.callback(alertmanager.kill)
        return alertmanager

    def prometheus(self, rules, alertmanager):
        self.stack.callback(Prometheus(self.service.port, self.directory, rules, alertmanager).kill)

    def test_a_blocking_pods_alert_reaches_its_own_team_and_resolves(self):
        self.start()
        landlord, guest = self.team(), self.namespace("guest")
        node, receiver = self.node(landlord), self.stack.enter_context(Receiver())
        pod = self.pod(guest, node, volumes=[{"name": "cache", "emptyDir": {}}])
        alertmanager = self.alertmanager({team: f"{receiver.url}/{team}" for team in (landlord, guest)})
        self.prometheus([{**rule, "for": "0s"} for rule in RULES], alertmanager)
        self.fail_node(node)

        def told(team, status):
            bodies = [body for path, body in receiver.taken if path == f"/{team}" and body["status"] == status]
            return {(body["commonLabels"]["alertname"], body["commonLabels"].get("reason")) for body in bodies}

        blocks, incomplete = {("DrainoPodBlocksDrain", "emptydir")}, {("DrainoDrainIncomplete", None)}
        self.wait("both alerts", lambda: told(guest, "firing") == blocks and told(landlord, "firing") == incomplete)
        self.annotate(guest, pod, {"cluster-autoscaler.kubernetes.io/safe-to-evict": "true"})
        self.wait("their end", lambda: told(guest, "resolved") == blocks and told(landlord, "resolved") == incomplete)
        self.assertEqual(self.service.metrics()[f'draino_moved_pods_total{{namespace="{guest}"}}'], 1)

    def test_a_firing_alert_holds_a_roll_but_no_fault_and_a_silence_frees_it(self):
        alertmanager = self.alertmanager()
        self.start(f"--alertmanager-url={alertmanager.url}/", "--alertmanager-warm-up=1s")
        held, free = self.team(), self.team()
        nodes, faulty, other = [self.node(held), self.node(held)], self.node(held), self.node(free)
        alerts = (("ErrorsHigh", held, "critical"), ("DrainoRollHalted", free, "critical"), ("Slow", free, "info"))
        rules = [{"alert": name, "expr": "1", "labels": {"namespace": ns, "severity": level}} for name, ns, level in alerts]
        self.prometheus(rules, alertmanager)
        self.wait("the alerts to fire", lambda: len(json.loads(alertmanager.call("alerts"))) == len(alerts))

        for team in (held, free):
            self.edit(team, **ROLL, holdOnAlerts=CRITICAL)
        self.wait_for_roll(free, done=1)
        self.wait_for_reason(held, nodes[0], 'the alert "ErrorsHigh" is firing')
        self.assertRegex(self.drainoctl("status", "-n", held), r"0 of 3 .* held: ")
        self.wait("plan to know", lambda: {node["why"] for node in self.drainoctl_json("status")["nodes"]} == {"alerts"})
        self.set_condition(faulty)
        self.wait_for_roll(held, done=1)
        self.assertEqual(dict(self.agent.reboots), {other: 1, faulty: 1})

        matchers = [{"name": "alertname", "value": "ErrorsHigh", "isRegex": False}]
        period = {"startsAt": objects.timestamp(60), "endsAt": objects.timestamp(-3600)}
        alertmanager.call("silences", {"matchers": matchers, "createdBy": "test", "comment": "known", **period})
        self.wait_for_roll(held, done=3)

    def test_an_alertmanager_that_restarts_during_an_incident_is_not_believed_until_it_has_warmed_up(self):
        alertmanager = self.alertmanager()
        self.start(f"--alertmanager-url={alertmanager.url}", "--alertmanager-warm-up=8s")
        team = self.team()
        node = self.node(team)
        labels = {"alertname": "ErrorsHigh", "namespace": team, "severity": "critical"}
        alertmanager.call("alerts", [{"labels": labels}])
        self.edit(team, **ROLL, holdOnAlerts=CRITICAL)
        self.wait_for_reason(team, node, "is firing")
        alertmanager.kill()
        restarted = Alertmanager(self.directory, {}, alertmanager.port)
        self.stack.callback(restarted.kill)
        self.wait_for_reason(team, node, "Alertmanager has only just started")
        self.wait_for_roll(team, done=1)
        started = objects.parse_time(json.loads(restarted.call("status"))["uptime"])
        cordoned = objects.parse_time(self.history(node)[0]["cordonedAt"])
        # The history has whole seconds.
        self.assertGreaterEqual((cordoned - started).total_seconds(), 7)

    def test_an_alertmanager_that_cannot_be_asked_holds_and_the_flags_matchers_bind_every_tenant(self):
        alertmanager = self.alertmanager()
        alertmanager.call("alerts", [{"labels": {"alertname": "Private", "namespace": "x", "team": 'a "b" & c.d'}}])
        self.start(f"--alertmanager-url={alertmanager.url}", '--hold-on-alert=team=~"a \\"b\\" & c\\.d|e"')
        team = self.team()
        node = self.node(team)
        self.edit(team, **ROLL, holdOnAlerts=[])
        self.assertEqual(self.wait_for_reason(team, node, "firing"), "an alert is firing, and matches --hold-on-alert")
        alertmanager.kill()
        self.wait_for_reason(team, node, "Alertmanager cannot be asked: no connection could be made")
        self.assertIsNone(self.state(node))
