"""What the dashboard says of faults, of slips, and of a service that is paused or frozen."""

import json
import os
import signal

from selenium.webdriver import Keys

from harness import BAD
from localcluster import objects
from pages import PageTest
from patching import PatchingTest


class DashboardProblemsTest(PageTest, PatchingTest):
    def test_each_budget_has_a_card_the_most_urgent_first_and_the_audits_fix_works_at_once(self):
        self.start("--eviction-headroom=1s")
        team, careless = self.team(), self.team()
        (node,) = self.pool(team, 1)
        pods = {name: self.deploy(team, name, pod_spec={"terminationGracePeriodSeconds": 1}) for name in ("api", "db")}
        for name in pods:
            self.budget(team, name, min_available=1)
        self.write_policy(careless, "nodeSelektor: x")
        self.pool(team, 1, first=1)
        self.fail_node(node)
        self.wait_for_state(node, "blocked")

        self.open()
        self.shows("#problems", "3 problems need a person")
        commands = [f"kubectl -n {team} edit poddisruptionbudget {name}" for name in ("api", "db")]
        *first, last = self.texts("#problems code")
        self.assertEqual((sorted(first), last), (commands, f"kubectl -n {careless} edit configmap draino-config"))

        self.go_to("audit")
        self.shows("#audit", "workloads goes in the namespace's ConfigMap")
        self.assertRegex(self.browser.text("#audit"), r"This answer is \d+ s old")
        retry_at = objects.parse_time(self.record(node)["blockedAt"]).timestamp() + 60
        (fix,) = (fix for fix in self.texts("#audit td:nth-child(3) code") if "api" in fix)
        self.write_policy(team, f'nodeSelector: "*"\nconditions: [{BAD}]\n{fix}')
        self.assertLess(self.wait_for_eviction(pods["api"][0]).time.timestamp(), retry_at)

    def test_nodes_are_found_and_drawn_as_they_are_and_each_slip_is_said_where_it_belongs(self):
        self.start()
        team = self.team()
        names = {"n1": "b", "n10": "a", "n2": "a"}
        for name, pool in names.items():
            self.api.create(objects.node(f"{team}-{name}", {"tenant": team, "pool": pool}))
        often, once, well = (f"{team}-{name}" for name in names)
        configs = [
            {"name": "first", "nodeSelector": "pool=b", "conditions": [BAD]},
            {"name": "second", "nodeSelector": "pool=a", "conditions": [BAD], "afterDrain": ["no-such-action"]},
        ]
        self.write_policy(team, json.dumps({"configs": configs}))
        self.wait_for_status(team, accepted=False)
        for node in (often, often, once):
            self.set_condition(node)
            self.wait_for_state(node, "drained")
            self.set_condition(node, status="False")
            self.wait_for_state(node, None)
        # More nodes than the timeline lists, each with planned work that is newer than the faults.
        history = json.loads(self.api.get("Node", once)["metadata"]["annotations"]["draino/history"])
        history["cordons"][0].update(planned=True, cordonedAt=objects.timestamp(-60))
        planned = json.dumps(history)
        for number in range(200):
            node = objects.node(f"rolled-{number}", {"pool": "rolled"})
            self.api.create({**node, "metadata": {**node["metadata"], "annotations": {"draino/history": planned}}})
        self.set_condition(often)
        self.wait_for_state(often, "drained")

        self.open()
        self.looks(often, "drained")
        self.cordon(often, False)
        self.looks(often, "uncordoned")
        self.assertNotIn(often, self.browser.text("#drains"))
        self.browser.press("/", often, Keys.ENTER)
        self.shows("#node", "schedulable")
        self.assertEqual(self.browser.text("#node h2"), often)
        self.browser.run("location.hash = arguments[0]", f"find={team}/second")
        self.wait("the policy's nodes", lambda: self.texts(".cell:not([hidden]) > span:last-child") == [f"{n}\nhealthy" for n in (well, once)])

        self.go_to("timeline")
        self.shows("#timeline", "left out")
        # The page shows an uncordon before the service has put it in the node's history.
        faults = [[often, "3"], [once, "1"]]
        self.wait(f"the faults {faults}", lambda: [row.split()[:2] for row in self.texts("#faults tbody tr")] == faults)

        self.go_to("policies")
        self.shows("#policies", "no-such-action")
        (row,) = (row for row in self.texts("#policies tr") if "no-such-action" in row)
        self.assertTrue(row.startswith(f"{team}/second"), row)
        self.write_policy(team, "nodeSelektor: x")
        self.shows("#policies", "nodeSelektor")
        (row,) = (row for row in self.texts("#policies tr") if "nodeSelektor" in row)
        self.assertTrue(row.startswith(f"ConfigMap of {team}"), row)

        self.open("-n", "mistyped")
        self.shows("#banners", 'there is no namespace "mistyped"')
        self.assertNotIn("Nothing is stuck", self.browser.text("body"))

    def test_a_pause_and_a_frozen_service_show_to_the_admin_and_to_a_tenant(self):
        self.start()
        team, home = self.team(), self.installation.namespace
        self.annotate_namespace(home, {"draino/paused": "true"})
        self.stack.callback(self.annotate_namespace, home, {"draino/paused": None})
        admin = self.open()
        self.shows("#banners", "draino is paused for everyone")
        self.become(team)
        self.open("-n", team)
        self.shows("#banners", "draino is paused for everyone")
        self.shows("#problems", f"kubectl annotate namespace {home} draino/paused-")
        self.shows("#freshness", "Live")

        os.kill(self.service.pid, signal.SIGSTOP)
        try:
            self.shows("#banners", "The service is not answering")
            self.assertNotIn("Live", self.browser.text("header"))
            tenant = self.browser.driver.current_url
            self.browser.driver.get(admin.url)
            self.shows("#banners", "The service is not answering", "last renewed")
            self.become(team, admin=True)
            self.assertIn("The service is not answering", self.drainoctl("status"))
            self.assertNotIn("Live", self.browser.text("header"))
            self.annotate_namespace(home, {"draino/paused": None})
        finally:
            self.crash()
        self.browser.driver.get(tenant)
        self.shows("#problems", "Nothing is stuck")
        self.shows("#freshness", "Live")
