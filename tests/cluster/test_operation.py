"""The service as an admin meets it: start-up, probes, metrics, and errors that name their cause."""

import json
import re
import subprocess

from harness import UNLIMITED, ClusterTest, ServiceTest, unique
from localcluster import Replica, free_port, pki, program, wait_for
from localcluster.replica import service_environment

COUNTERS = [f"draino_{name}_nodes_total" for name in ("cordoned", "uncordoned", "drained", "drain_scheduled")]


def samples(replica, name, *labels):
    matching = (series for series in replica.metrics().items() if series[0].partition("{")[0] == name)
    return [value for series, value in matching if all(label in series for label in labels)]


class EndpointTest(ServiceTest):
    def setUp(self):
        super().setUp()
        self.start()

    def test_an_idle_start_logs_a_summary_and_shows_counters_at_zero(self):
        (summary,) = self.service.logs(msg="starting")
        self.assertIn("draino-config", json.dumps(summary))
        for counter in COUNTERS:
            for result in ("succeeded", "failed"):
                with self.subTest(counter=counter, result=result):
                    self.assertEqual(set(samples(self.service, counter, f'result="{result}"')), {0})

    def test_a_drain_writes_no_file_and_logs_no_credential(self):
        self.settle()
        self.assertEqual(list(self.service.home.iterdir()), [])
        self.assertNotIn(self.installation.token, self.service.log.read_text())

    def test_the_leader_and_a_standby_are_both_healthy_and_ready(self):
        standby = self.installation.start()
        for replica in (self.service, standby):
            self.wait("readiness", lambda: replica.get("/readyz")[0] == 200)
            self.assertEqual(replica.get("/healthz")[0], 200)
            self.assertEqual(replica.get("/elsewhere")[0], 404)
        self.assertEqual(standby.logs(msg="leading"), [])

    def test_counters_follow_a_tenants_drain(self):
        team = self.tenant()
        node = self.node(team)
        self.set_condition(node)
        self.wait_for_state(node, "drained")
        self.set_condition(node, status="False")
        for counter in COUNTERS:
            labels = (f'tenant="{team}"', 'result="succeeded"')
            self.wait(f"{counter} to be 1", lambda: samples(self.service, counter, *labels) == [1])


class StartUpErrorTest(ClusterTest):
    def assert_refused(self, arguments, pattern):
        done = subprocess.run(
            [program("draino"), f"--listen=127.0.0.1:{free_port()}", *arguments],
            env={**service_environment(), "HOME": str(self.cluster.directory)},
            capture_output=True,
            text=True,
            timeout=90,
        )
        self.assertIn(done.returncode, (1, 2), done.stderr)
        (line,) = [line for line in done.stderr.splitlines() if '"level":"info"' not in line.replace(" ", "")]
        self.assertRegex(line, pattern)

    def run_with(self, kubeconfig):
        home = self.cluster.directory / unique("home")
        home.mkdir()
        replica = Replica([f"--kubeconfig={kubeconfig}"], {}, home)
        self.stack.callback(replica.kill)
        return replica

    def assert_complains(self, replica, pattern):
        try:
            wait_for(pattern, lambda: [line for line in replica.lines() if re.search(pattern, line, re.IGNORECASE)])
        except TimeoutError as error:
            self.fail(f"{error}:\n{replica.tail()}")
        self.assertNotEqual(replica.get("/readyz")[0], 200)

    def test_a_bad_flag_gets_one_line_that_names_it(self):
        unreachable = self.cluster.write_kubeconfig(unique("nowhere"), "none", f"https://127.0.0.1:{free_port()}")
        for argument, pattern in (
            ("--no-such-flag", "no-such-flag"),
            ("--max-grace-period=soon", "max-grace-period.*soon"),
            ("--drain-buffer=10", "drain-buffer"),
            ("--default-allowed-nodes=a in (", "default-allowed-nodes"),
            ("--dry-run=false", "dry-run"),
            ("Ready", "Ready=False"),
        ):
            with self.subTest(argument=argument):
                self.assert_refused([f"--kubeconfig={unreachable}", argument], pattern)

    def test_a_bad_kubeconfig_gets_one_line_that_names_the_file(self):
        for text in (None, "clusters: [", "just words", "current-context: absent"):
            with self.subTest(text=text):
                path = self.cluster.directory / unique("bad-kubeconfig")
                if text is not None:
                    path.write_text(text)
                self.assert_refused([f"--kubeconfig={path}"], path.name)

    def test_an_unreachable_server_is_named(self):
        port = free_port()
        kubeconfig = self.cluster.write_kubeconfig(unique("nowhere"), "none", f"https://127.0.0.1:{port}")
        self.assert_complains(self.run_with(kubeconfig), f"(?=.*127.0.0.1:{port})(?=.*refused)")

    def test_an_untrusted_certificate_is_named(self):
        stranger = pki.make_authority(self.cluster.directory, unique("stranger"))
        kubeconfig = self.cluster.write_kubeconfig(unique("wary"), "none", ca_file=stranger)
        self.assert_complains(self.run_with(kubeconfig), "certificate")

    def test_a_rejected_token_is_named(self):
        kubeconfig = self.cluster.write_kubeconfig(unique("unknown"), "not-a-token")
        self.assert_complains(self.run_with(kubeconfig), r"unauthorized|\b401\b|credential")

    def test_a_missing_permission_is_named_by_verb_and_resource(self):
        installation = self.install(UNLIMITED)
        rules = self.api.get("ClusterRole", installation.name)["rules"]
        for rule in rules:
            if rule["resources"] == ["nodes"]:
                rule["verbs"].remove("list")
        self.api.patch("ClusterRole", installation.name, {"rules": rules})
        wait_for("the role to shrink", lambda: not installation.may("list", "nodes"))
        self.assert_complains(installation.start(), r"list\b.*\bnodes")
