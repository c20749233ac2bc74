"""Peers that misbehave: connections that fail, rude callers, and a tenant that never stops editing."""

import contextlib
import socket
import threading
import time
import unittest

from harness import ANY_BAD_NODE, UNLIMITED, ServiceTest, shared_cluster, unique
from localcluster import Installation, wait_for
from relay import Relay

# A new leader lists everything afresh, which would hide whether the watches recover by themselves.
LASTING_LEADER = {"leaderElection": {"leaseDuration": "1h", "renewDeadline": "30m", "retryPeriod": "250ms"}}


class Muted:
    """A service whose connections went mute. It needs 40 s to notice, so the other tests here run meanwhile."""

    @classmethod
    def begin(cls):
        stack = contextlib.ExitStack()
        unittest.addModuleCleanup(stack.close)
        cluster, _ = shared_cluster()
        name = unique("muted")
        values = {**UNLIMITED, **LASTING_LEADER, "configName": "", "conditions": ["Unheard"]}
        relay = stack.enter_context(Relay(cluster))
        cls.installation = stack.enter_context(Installation(cluster, values, name, name))
        cls.service = cls.installation.start_leader([relay.flag])

        def resources(verb):
            return {each.resource for each in cls.installation.requests(verb) if each.status == 200}

        wait_for("every watch to open", lambda: resources("watch") == resources("list"))
        relay.mute()


def setUpModule():
    Muted.begin()


class CallerTest(ServiceTest):
    def call(self, request):
        caller = self.stack.enter_context(socket.create_connection(("127.0.0.1", self.service.port), timeout=60))
        with contextlib.suppress(ConnectionError):
            caller.sendall(request)
        return caller

    def assert_refused(self, caller):
        with contextlib.suppress(ConnectionError):
            self.assertRegex(caller.recv(4096), rb"^$|^HTTP/1.1 4")

    def test_oversize_and_slow_requests_on_the_metrics_port_are_refused(self):
        self.start()
        megabyte = 1 << 20
        for name, request in (
            ("path", b"GET /" + b"a" * megabyte + b" HTTP/1.1\r\n\r\n"),
            ("header", b"GET /metrics HTTP/1.1\r\nA: " + b"a" * megabyte + b"\r\n\r\n"),
            ("many headers", b"GET /metrics HTTP/1.1\r\n" + b"A: a\r\n" * megabyte + b"\r\n"),
            ("body", b"POST /metrics HTTP/1.1\r\nContent-Length: 1000000000\r\n\r\n" + b"a" * megabyte),
        ):
            with self.subTest(oversize=name):
                self.assert_refused(self.call(request))

        silent = [self.call(b"") for _ in range(3)]
        dripping = self.call(b"GET /metrics HTTP/1.1\r\nA: ")
        self.assertEqual(self.service.get("/healthz")[0], 200)
        with self.assertRaises(ConnectionError):
            self.wait("the dripping caller to be cut off", lambda: dripping.sendall(b"a"))
        for caller in silent:
            self.assert_refused(caller)
        self.assertEqual(self.service.get("/metrics")[0], 200)

    def test_a_tenant_that_edits_100_times_a_second_holds_up_no_other_and_its_last_edit_counts(self):
        self.start()
        noisy, quiet = self.tenant(name="noisy"), self.tenant(name="quiet")
        stop, edits = threading.Event(), []

        def edit():
            while not stop.wait(0.02):
                edits.append(unique("edit"))
                self.write_policy(noisy, f"{ANY_BAD_NODE}name: {edits[-1]}")

        editors = [threading.Thread(target=edit) for _ in range(3)]
        started = time.monotonic()
        try:
            for editor in editors:
                editor.start()
            self.wait("the flood", lambda: len(edits) > 100)
            for _ in range(5):
                node = self.node(quiet)
                self.set_condition(node)
                self.wait_for_state(node, "drained")
        finally:
            stop.set()
            for editor in editors:
                editor.join()
        self.write_policy(noisy, ANY_BAD_NODE + "name: last")
        self.wait_for_status(noisy, name="last")

        allowance = 4 * (time.monotonic() - started) + 3
        self.assertLessEqual(len(self.service.logs(msg="config accepted", tenant=noisy)), allowance)
        statuses = [each for each in self.installation.requests("patch", "configmaps") if each.namespace == noisy]
        self.assertLessEqual(len(statuses), allowance)


class OutageTest(ServiceTest):
    def test_it_stays_healthy_through_an_outage_and_then_sees_what_was_deleted_meanwhile(self):
        relay = self.stack.enter_context(Relay(self.cluster))
        self.start(**LASTING_LEADER, extraArgs=[relay.flag])
        team, leaver = self.tenant(ANY_BAD_NODE + "maxCordoned: 2"), self.tenant()
        draining, deleted, held = [self.node(team) for _ in range(3)]
        self.kubelet.delay_exit(team)
        pod = self.pod(team, draining)
        self.fail_node(draining)
        self.set_condition(deleted)
        self.wait_for_eviction(pod)
        self.wait_for_state(deleted, "drained")
        self.set_condition(held)
        self.wait_for_report(team, held, "held")

        relay.cut()
        self.api.delete("Node", deleted)
        self.api.delete("Pod", pod, team, {"gracePeriodSeconds": 0})
        self.api.delete("ConfigMap", namespace=leaver)
        # A new API server knows no history, and so answers each watch with 410 inside the stream.
        self.cluster.stop_api_server()
        try:
            stale = 'draino_watch_stale_seconds{resource="nodes"}'
            self.wait("the cache to count as stale", lambda: self.service.metrics()[stale] > 0)
            self.assertEqual(self.service.get("/healthz")[0], 200)
        finally:
            self.cluster.start_api_server()
        self.assertEqual(self.service.get("/healthz")[0], 200)
        relay.mend()

        for node in (draining, held):
            self.wait_for_state(node, "drained")
        self.service.wait_for_log(msg="config removed", tenant=leaver)
        self.assertGreater(len(self.installation.requests("list", "nodes")), 1)
        self.assertEqual(len(self.service.logs(msg="leading")), 1)


class SilenceTest(ServiceTest):
    def test_a_watch_that_goes_mute_is_noticed_and_reopened(self):
        self.installation, self.service = Muted.installation, Muted.service
        node = self.node("nobody")
        self.set_condition(node, "Unheard")
        self.wait_for_state(node, "drained")
        self.assertRegex(self.service.log.read_text(), "watch nodes.*went silent")
        self.assertEqual(len(self.service.logs(msg="leading")), 1)
        self.assertEqual(self.service.terminate(timeout=10), 0, "a mute connection holds up the exit")
