"""The webhook that is told each change of a node's state."""

import json
import subprocess

from harness import BAD, UNLIMITED, ServiceTest
from localcluster import objects, program
from receiver import HANG, Receiver

SECRET_PATH = "/services/T0/s3cr3t?key=a%2Fb+c"


class StateWebhookTest(ServiceTest):
    def start_with(self, url, trusts=False):
        values = {**UNLIMITED, "webhook": {"secretName": "chat"}, "extraArgs": ["--debug"]}
        self.installation = self.install({**values, "caBundle": {"configMapName": "roots" if trusts else ""}})
        roots = {"ca.crt": self.cluster.ca_file.read_text()}
        self.api.create(objects.manifest("ConfigMap", "roots", self.installation.namespace, data=roots))
        self.set_address(url)
        self.service = self.installation.start_leader()

    def set_address(self, url):
        self.api.apply(objects.manifest("Secret", "chat", self.installation.namespace, stringData={"url": url + "\r\n"}))
        for replica in self.installation.replicas:
            self.installation.mount_volumes(replica.home)

    def states(self, receiver, node):
        return [body["state"] for _, body in receiver.taken if body["node"] == node]

    def drain(self, team):
        node = self.node(team)
        self.set_condition(node)
        self.wait_for_state(node, "drained")
        return node

    def assert_secret_is_kept(self, receiver, team):
        name = self.installation.name
        told = [self.service.log.read_text(), self.service.get("/metrics")[1], json.dumps(self.annotations(team))]
        told += [json.dumps(self.api.get(kind, name, name)) for kind in ("Lease", "Deployment")]
        for secret in ("s3cr3t", receiver.url.split("/")[2]):
            self.assertEqual([text for text in told if secret in text], [])

    def test_each_change_is_posted_once_over_https_and_a_reason_stays_text(self):
        receiver = self.stack.enter_context(Receiver(self.cluster.directory))
        self.start_with(receiver.url + SECRET_PATH, trusts=True)
        team = self.tenant()
        node = self.drain(team)
        self.set_condition(node, status="False")
        self.wait("the release", lambda: "released" in self.states(receiver, node))
        self.assertEqual(self.states(receiver, node), ["cordoned", "draining", "drained", "released"])
        path, first = receiver.taken[0]
        self.assertEqual(path, SECRET_PATH)
        self.assertEqual(list(first), ["text", "id", "time", "node", "policy", "state", "step", "reason"])
        self.assertEqual(first["text"], f"Node `{node}` is cordoned under the policy `{team}/default`: `triggered by {BAD}=True`")

        markup = '<!channel> `x` & "y"'
        self.api.patch("Node", node, {"metadata": {"annotations": {"draino/request": markup}}})
        self.wait_for_state(node, "drained")
        self.api.delete("Node", node)
        self.wait("the deletion", lambda: "deleted" in self.states(receiver, node))
        asked = receiver.taken[4][1]
        self.assertIn(markup, asked["reason"])
        self.assertIn("&lt;!channel&gt; 'x' &amp;", asked["text"])
        self.assertEqual(len({body["id"] for _, body in receiver.taken}), len(receiver.taken))
        self.assert_secret_is_kept(receiver, team)

    def test_one_that_hangs_refuses_or_throttles_delays_no_drain_and_misses_nothing(self):
        receiver = Receiver()
        self.start_with(receiver.url + SECRET_PATH)
        team = self.tenant()
        nodes = [self.drain(team)]
        self.service.wait_for_log(msg="the webhook fails: no connection could be made")
        receiver.status = 429
        self.stack.enter_context(receiver)
        for status in (429, HANG):
            receiver.status = status
            self.wait(f"an attempt that gets {status}", lambda: status in receiver.attempts)
            nodes.append(self.drain(team))
        self.assertEqual((receiver.taken, self.service.metrics()["draino_webhook_waiting_messages"] > 0), ([], True))
        receiver.status = 200
        self.wait("every message", lambda: self.service.metrics()['draino_webhook_messages_total{result="delivered"}'] == 9)
        self.assertEqual([self.states(receiver, node) for node in nodes], [["cordoned", "draining", "drained"]] * 3)

        receiver.status = 400
        self.drain(team)
        self.wait("the drops", lambda: self.service.metrics()['draino_webhook_messages_total{result="dropped"}'] == 3)
        self.assert_secret_is_kept(receiver, team)

    def test_an_untrusted_server_gets_nothing_and_a_rotated_address_gets_what_waited(self):
        untrusted, plain = map(self.stack.enter_context, (Receiver(self.cluster.directory), Receiver()))
        self.start_with(untrusted.url + SECRET_PATH)
        team = self.tenant()
        node = self.drain(team)
        self.wait("the refusal", lambda: "certificate is not trusted" in str(self.service.logs(level="error")))
        self.set_address(plain.url)
        self.wait("the messages", lambda: len(self.states(plain, node)) == 3)
        self.assertEqual(untrusted.attempts, [])
        self.assert_secret_is_kept(untrusted, team)

    def test_a_bad_address_stops_the_start_and_is_not_repeated(self):
        file = self.cluster.directory / "address"
        for text, cause in (("", "empty"), ("127.0.0.1/s3cr3t", "must start with"), ("http://127.0.0.1:1/s3cr3t\nx", "one line")):
            file.write_text(text)
            for given, expected in ((file, cause), ("https://127.0.0.1:1/s3cr3t", "is a secret")):
                command = [program("draino"), f"--kubeconfig={self.cluster.kubeconfig}", f"--webhook-url-file={given}"]
                ran = subprocess.run(command, capture_output=True, text=True, timeout=60)
                self.assertNotEqual(ran.returncode, 0)
                self.assertIn(expected, ran.stderr)
                self.assertNotIn("s3cr3t", ran.stderr)
