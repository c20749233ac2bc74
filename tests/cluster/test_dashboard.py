"""drainoctl dashboard, in Chromium."""

import http.client
import json
from datetime import datetime, timedelta, timezone
from urllib.parse import urlsplit

from selenium.webdriver import Keys

from drainoctl_harness import DrainoctlTest
from harness import ANY_BAD_NODE
from localcluster import objects, wait_for
from pages import PageTest

MARKUP = "<img src=x onerror=alert(1)><b id=injected>"


class DashboardTest(PageTest, DrainoctlTest):
    def outlives_the_api_server(self, selector, text):
        before = datetime.now(timezone.utc)
        self.cluster.stop_api_server()
        after = datetime.now(timezone.utc)

        def is_dated_at_the_stop():
            current_at = objects.parse_time(self.browser.run("return document.querySelector('#stale time').dateTime"))
            return before - timedelta(seconds=15) < current_at < after + timedelta(seconds=2)

        try:
            self.shows("#stale", "This data is stale")
            # The page takes an age from its own clock, so a reply that it reads late is dated late until the next.
            wait_for("the data to be dated at the server's stop", is_dated_at_the_stop)
            self.assertNotIn("Nothing is stuck", self.browser.text("body"))
            self.shows(selector, text)
        finally:
            self.cluster.start_api_server()
        wait_for("the page to recover", lambda: not self.browser.text("#stale"))

    def test_an_admin_sees_a_drain_from_start_to_end_and_then_the_server_go_away(self):
        self.start()
        team = self.tenant()
        node, spare = self.node(team, {"pool": "a"}), self.node(team, {"pool": "b"})
        self.pod(team, node, "quick")
        slow = self.pod(team, node, "slow")
        self.kubelet.delay_exit(team, "slow")
        self.settle()
        dashboard = self.open()
        self.shows("#problems", "Nothing is stuck")
        self.shows(".group h3", "a 1", "b 1")
        self.browser.run("document.querySelector('.cell[tabindex=\"0\"]').focus()")
        self.browser.press(Keys.ARROW_RIGHT, Keys.ARROW_LEFT, Keys.ENTER)
        self.shows("#node", node, "if it were drained now", slow, f"evict → {spare}")
        self.assertTrue(self.browser.driver.current_url.endswith(f"#node={node}"))
        self.browser.press(Keys.ESCAPE)
        self.wait("the focus to return", lambda: self.browser.run("return document.activeElement.dataset.node") == node)

        self.set_condition(node)
        self.looks(node, "draining")
        self.shows("#drains", node, "1 of 2 pods moved")
        self.shows("#limits", "Drains in the cluster")
        self.kubelet.delay_exit(team, "slow", 0)
        self.shows("#drains", "drained", "2 of 2 pods moved")
        self.set_condition(node, status="False")
        self.looks(node, "healthy")
        self.browser.click("[data-key=timeline]")
        self.shows("#timeline", node, "cleared", "KernelDeadlock=True")
        self.assert_only_read()

        self.restart(lambda: self.outlives_the_api_server("#timeline", node))
        self.shows("#freshness", "Live")
        self.set_condition(spare)
        self.browser.click("[data-key=overview]")
        self.looks(spare, "drained")
        dashboard.kill()
        self.shows("#stale", "drainoctl dashboard does not answer")

    def test_a_blocked_node_names_its_cause_owner_and_remedy_to_the_admin_and_to_each_tenant(self):
        self.start(extraArgs=["--eviction-headroom=1s"])
        landlord, guest = self.tenant(), self.tenant("workloads: []", "guest", grant=None)
        node, asked = self.node(landlord), self.node(landlord)
        pod = self.pod(guest, node, labels={"app": "db"}, terminationGracePeriodSeconds=1)
        self.api.create(objects.disruption_budget("quorum", guest, {"app": "db"}))
        self.stack.callback(self.api.delete, "PodDisruptionBudget", namespace=guest)
        status = {"observedGeneration": 1, "currentHealthy": 1, "desiredHealthy": 1, "expectedPods": 1}
        self.api.patch("PodDisruptionBudget", "quorum", {"status": status}, guest, "status")
        self.fail_node(node)
        self.wait_for_state(node, "blocked")
        request = json.dumps({"reason": MARKUP, "namespace": landlord, "id": "a1"})
        self.api.patch("Node", asked, {"metadata": {"annotations": {"draino/request": request}}})
        self.write_policy(landlord, f'{ANY_BAD_NODE}"{MARKUP}": 1')
        remedy = f"kubectl -n {guest} edit poddisruptionbudget quorum"

        self.open()
        self.shows("#problems", "2 problems need a person", "A PodDisruptionBudget refuses", guest, "<img src=x")
        self.looks(node, "stuck")
        self.browser.click(f".cell[data-node={node}]")
        self.shows("#node", "blocked", pod, remedy)
        self.browser.click(f".cell[data-node={asked}]")
        self.shows("#node", MARKUP)
        self.browser.click("[data-key=audit]")
        self.shows("#audit", "would not move", "quorum")
        self.assertIn(remedy, self.drainoctl("status", node))

        self.become(guest)
        self.open("-n", guest, at=f"#node={node}")
        self.shows("#node", pod, remedy)
        self.shows("#own-pods", pod)
        self.assertNotIn(landlord, self.browser.text("body"))
        self.browser.click("[data-key=audit]")
        self.shows("#audit", "quorum")

        self.become(landlord)
        self.open("-n", landlord)
        self.shows("#problems", "The drain makes no progress", "1 pod of other namespaces", "<img src=x")
        self.shows("#problems", "Ask the cluster's admin", f"drainoctl status {node}")
        self.assertNotIn(guest, self.browser.text("body"))
        self.api.delete("PodDisruptionBudget", "quorum", guest)
        self.looks(node, "drained")
        self.restart(lambda: self.outlives_the_api_server("#grid", node))

    def test_it_shows_a_snapshot_and_answers_only_its_own_page_on_loopback(self):
        self.start()
        team = self.tenant()
        node = self.node(team)
        self.pod(team, node)
        snapshot = self.cluster.directory / "snapshot.json"
        snapshot.write_text(self.execute(["kubectl", "get", "-A", "-o", "json", "nodes,pods,namespaces,configmaps,leases"], 0))
        dashboard = self.open(f"--snapshot={snapshot}", at="#node=gone")
        self.shows("#freshness", "Snapshot")
        self.shows("#node", 'there is no node "gone"')
        self.looks(node, "healthy")
        self.browser.resize(375, 700)
        self.addCleanup(self.browser.resize, 1366, 768)
        self.browser.press(Keys.ESCAPE)
        self.shows("#grid", node)
        self.assertLessEqual(self.browser.run("return document.documentElement.scrollWidth"), 375)
        loaded = self.browser.run("return performance.getEntriesByType('resource').map((each) => each.name)")
        self.assertEqual([url for url in loaded if not url.startswith(dashboard.url)], [])
        self.assertEqual(self.browser.driver.get_cookies(), [], "other ports of the host would be sent them")

        def status_of(method, path, **headers):
            connection = http.client.HTTPConnection("127.0.0.1", dashboard.port, timeout=30)
            self.addCleanup(connection.close)
            path = urlsplit(dashboard.url).path + path[1:]
            connection.request(method, path, headers={name.replace("_", "-"): value for name, value in headers.items()})
            return connection.getresponse().status

        for host in ("localhost:8080", "[::1]:1", "127.0.0.1"):
            self.assertEqual(status_of("GET", "/api/freshness", Host=host), 200)
        for host in ("example.com", "localhost.example.com", "127.0.0.1.example.com:80", "x@localhost", ""):
            self.assertEqual([status_of("GET", path, Host=host) for path in ("/", "/api/view")], [403, 403])
        self.assertEqual(status_of("GET", "/api/view", Sec_Fetch_Site="cross-site"), 403)
        self.assertEqual([status_of("POST", "/api/view"), status_of("GET", "/../x")], [405, 404])
        self.assertIn("choose another with --port", self.drainoctl("dashboard", f"--port={dashboard.port}", status=2))
