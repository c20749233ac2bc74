"""Who may learn what: passwords, the dashboard and the metrics."""

import base64
import json
import threading
import unittest
import urllib.error
import urllib.request
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from drainoctl_harness import DrainoctlTest
from harness import ANY_BAD_NODE, UNLIMITED, ServiceTest, unique
from localcluster import SetupError, objects
from localcluster.dashboard import Dashboard
from test_chart import render

PASSWORD = "hunter2"
URL = f"https://draino:{PASSWORD}@alertmanager.invalid"


def encoded(text):
    return base64.b64encode(text.encode()).decode()


class PrivateChartTest(unittest.TestCase):
    def test_a_password_is_only_in_a_secret_however_it_is_given(self):
        for values in (
            {"alertmanagerUrl": URL},
            {"extraArgs": [f"--alertmanager-url={URL}"]},
            {"extraArgs": ["--alertmanager-url", URL, "--debug"], "alertmanagerUrl": "http://a:b@overridden.invalid"},
            {"extraArgs": {"alertmanager-url": URL}},
        ):
            with self.subTest(values=values):
                found = render(**values)
                self.assertEqual(found.pop("Secret")["data"], {"url": encoded(URL)})
                # So nothing else holds even a digest of it.
                other = render(**json.loads(json.dumps(values).replace(PASSWORD, "another")))
                self.assertEqual(found, {kind: item for kind, item in other.items() if kind != "Secret"})
                self.assertNotIn(".invalid", json.dumps(found))

    def test_a_password_that_has_no_place_is_refused_and_not_repeated(self):
        for values, text in (
            ({"extraArgs": [f"--master={URL}"]}, "a user or a password"),
            ({"extraArgs": ["--master", URL]}, "a user or a password"),
            ({"alertmanagerUrl": URL, "alertmanager": {"secretName": "own"}}, "not both"),
        ):
            with self.subTest(values=values):
                with self.assertRaisesRegex(SetupError, text) as caught:
                    render(**values)
                self.assertNotIn(PASSWORD, str(caught.exception))

    def test_egress_is_limited_only_on_request_and_the_policy_can_be_turned_off(self):
        peers = [{"namespaceSelector": {"matchLabels": {"kubernetes.io/metadata.name": "monitoring"}}}]
        policy = render(namespace="kube-system", networkPolicy={"metricsFrom": peers})["NetworkPolicy"]["spec"]
        self.assertEqual((policy["policyTypes"], [rule["from"] for rule in policy["ingress"]]), (["Ingress"], [peers]))
        self.assertIn("Egress", render(networkPolicy={"enabled": True})["NetworkPolicy"]["spec"]["policyTypes"])
        self.assertNotIn("NetworkPolicy", render(networkPolicy={"enabled": False}))


class PrivateServiceTest(ServiceTest):
    def alertmanager(self):
        """The host and port of a stand-in, and the credentials that it has been sent."""
        seen = set()

        class Handler(BaseHTTPRequestHandler):
            def do_GET(self):
                seen.add(base64.b64decode(self.headers["Authorization"].split()[1]).decode())
                self.send_error(401)

            def log_message(self, *_):
                pass

        server = self.stack.enter_context(ThreadingHTTPServer(("127.0.0.1", 0), Handler))
        threading.Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
        self.stack.callback(server.shutdown)
        return f"127.0.0.1:{server.server_port}", seen

    def test_the_password_reaches_alertmanager_alone_and_a_new_one_needs_no_restart(self):
        host, seen = self.alertmanager()
        self.start(alertmanagerUrl=f"http://draino:{PASSWORD}@{host}", extraArgs=["--debug"])
        team, name = self.tenant(), self.installation.name
        node = self.node(team)
        self.write_policy(team, f"{ANY_BAD_NODE}roll: r1\nholdOnAlerts: [a=b]")
        self.wait_for_reason(team, node, "Alertmanager")
        self.wait("the password to be sent", lambda: f"draino:{PASSWORD}" in seen)
        stored = [self.api.items(kind, name) for kind in ("Deployment", "Lease", "ConfigMap", "Event")]
        told = [self.status(team), self.service.lines(), self.service.metrics(), self.installation.helm("get", "notes", name)]
        self.assertNotIn(PASSWORD, json.dumps([stored, told]))

        self.api.create(objects.manifest("Secret", "own", name, data={"address": encoded(f"http://draino:new@{host}")}))
        self.installation.upgrade({**UNLIMITED, "alertmanager": {"secretName": "own", "secretKey": "address"}})
        self.assertIsNone(self.api.find("Secret", f"{name}-alertmanager", name))
        self.installation.mount_volumes(self.service.home)
        self.wait("the new password to be sent", lambda: "draino:new" in seen)

    def test_by_default_no_pod_is_admitted_to_the_metrics_and_nothing_else_is_cut_off(self):
        self.start()
        name = self.installation.name
        own_pods = self.api.get("Deployment", name, name)["spec"]["selector"]
        policy = self.api.get("NetworkPolicy", name, name)["spec"]
        self.assertEqual(policy, {"podSelector": own_pods, "policyTypes": ["Ingress"]})
        self.assertEqual([self.service.get(path)[0] for path in ("/healthz", "/readyz", "/metrics")], [200] * 3)


class PrivateDashboardTest(DrainoctlTest):
    def serve(self):
        return self.stack.enter_context(Dashboard(self.cluster.directory / unique("dashboard"), self.environment))

    def get(self, url, jar=None, **headers):
        opener = urllib.request.build_opener(urllib.request.ProxyHandler({}), *([jar] if jar else []))
        try:
            return self.stack.enter_context(opener.open(urllib.request.Request(url, headers=headers), timeout=30))
        except urllib.error.HTTPError as refusal:
            return self.stack.enter_context(refusal)

    def test_it_answers_only_those_who_came_through_its_address(self):
        self.start()
        dashboard, other = self.serve(), self.serve()
        root = f"http://127.0.0.1:{dashboard.port}/"
        token, others = (each.url.split("/")[-2] for each in (dashboard, other))
        for path in ("", "main.js", "api/view", "api/freshness", f"{others}/api/view", f"{token[:-1]}/api/view"):
            reply = self.get(root + path)
            self.assertEqual(reply.status, 403)
            self.assertNotIn(token, f"{reply.headers}{reply.read()}")
        for value in ("", others, token[:-1]):
            self.assertEqual(self.get(f"{root}api/view", Cookie=f"draino-{dashboard.port}={value}").status, 403)

        page = self.get(dashboard.url.rstrip("/"), **{"User-Agent": "Mozilla/5.0"})
        self.assertEqual((page.status, page.url), (200, dashboard.url))
        self.assertEqual((page.headers["Set-Cookie"], page.headers["Referrer-Policy"]), (None, "no-referrer"))

        jar = urllib.request.HTTPCookieProcessor()
        self.assertEqual([self.get(each.url, jar).status for each in (dashboard, other)], [200, 200])
        for each in (dashboard, other):
            self.assertEqual(self.get(f"http://127.0.0.1:{each.port}/api/freshness", jar).status, 200)
