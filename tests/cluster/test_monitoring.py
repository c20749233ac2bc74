"""The metrics, the alert rules and the dashboard, under a real Prometheus."""

import json
import re
import tempfile
import unittest
from pathlib import Path

import yaml

from harness import ServiceTest
from localcluster.installation import CHART
from localcluster.process import run
from localcluster.prometheus import Prometheus, tool
from localcluster.replica import SOURCE_DIR

ALERTS = CHART / "files" / "alerts.yaml"
RULES = yaml.safe_load(ALERTS.read_text())["groups"][0]["rules"]
RULE_TESTS = Path(__file__).with_name("alerts_test.yaml")
DASHBOARD = json.loads((CHART / "files" / "dashboard.json").read_text())
MANUAL = (SOURCE_DIR / "docs" / "monitoring.md").read_text()


def dashboard_queries():
    """Those of the panels and of the variables, filled in as Grafana would."""
    for panel in DASHBOARD["panels"]:
        for target in panel["targets"]:
            yield target["expr"].replace("$job", "draino").replace("$tenant", ".*").replace("$__rate_interval", "5m")
    for variable in DASHBOARD["templating"]["list"]:
        if variable["type"] == "query":
            metric, label = re.fullmatch(r"label_values\((\w+), (\w+)\)", variable["query"]).groups()
            yield f'{metric}{{{label}!=""}}'


class AlertRulesTest(unittest.TestCase):
    def test_each_alert_passes_its_rule_test_and_is_in_the_manual(self):
        self.assertIn("SUCCESS", run([tool("promtool"), "test", "rules", RULE_TESTS]))
        cases = [case for test in yaml.safe_load(RULE_TESTS.read_text())["tests"] for case in test["alert_rule_test"]]
        seen_firing = {case["alertname"] for case in cases if "exp_alerts" in case}
        self.assertEqual(seen_firing, {rule["alert"] for rule in RULES})
        self.assertEqual([alert for alert in seen_firing if f"`{alert}`" not in MANUAL], [])


class ScrapeTest(ServiceTest):
    def test_a_drain_gives_sound_metrics_and_data_for_every_query(self):
        self.start()
        directory = Path(self.stack.enter_context(tempfile.TemporaryDirectory()))
        prometheus = Prometheus(self.service.port, directory)
        self.stack.callback(prometheus.kill)
        team = self.tenant()
        node = self.node(team)
        self.pod(team, node)
        self.wait("the first scrape", lambda: prometheus.query("draino_build_info"))
        self.fail_node(node)
        self.wait_for_state(node, "drained")

        in_alerts = [selector for rule in RULES for selector in re.findall(r"draino_\w+\{.*?\}", rule["expr"])]
        # No request has failed.
        expected = [*dashboard_queries(), *(selector for selector in in_alerts if "code=" not in selector)]
        # Nothing is halted. test_halts.py has those queries.
        for query in (each for each in expected if "draino_halt_info" not in each):
            self.wait(f"data from {query}", lambda: prometheus.query(query))

        exposed = self.service.get("/metrics")[1]
        run([tool("promtool"), "check", "metrics"], stdin=exposed)
        self.assertEqual(set(re.findall(r"`(draino_\w+)`", MANUAL)), set(re.findall(r"# TYPE (\w+)", exposed)))
