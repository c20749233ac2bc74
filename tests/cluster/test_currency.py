"""A view that is no longer current: a restored etcd, a paused process, and threads that are stuck."""

import contextlib
import ctypes
import fcntl
import os
import signal
import threading
from datetime import datetime, timezone
from pathlib import Path

from harness import ANY_BAD_NODE, ServiceTest, unique
from localcluster import ControlPlane, Kubelet, objects
from localcluster.api import ApiError
from localcluster.etcd_snapshot import EtcdSnapshot
from localcluster.process import Daemon, free_port
from localcluster.replica import program, service_environment

# So that no new term, with its new lists, comes from a Lease that merely ran out.
LASTING_LEADER = {"leaseDuration": "1h", "renewDeadline": "30m"}
NODE_LEASES = "kube-node-lease"


class Heartbeats:
    """A context manager that renews the Leases of `nodes` several times a second, as their kubelets would."""

    def __init__(self, api, nodes):
        self.nodes = list(nodes)
        self.rounds = 0
        self._api = api
        self._stop = threading.Event()
        self._thread = threading.Thread(target=self._run)

    def __enter__(self):
        self._renew()
        self._thread.start()
        return self

    def __exit__(self, *_):
        self._stop.set()
        self._thread.join()

    def _run(self):
        while not self._stop.wait(0.25):
            with contextlib.suppress(ConnectionError, ApiError):
                self._renew()

    def _renew(self):
        spec = {"renewTime": datetime.now(timezone.utc).strftime("%Y-%m-%dT%H:%M:%S.%fZ")}
        for node in list(self.nodes):
            metadata = {"name": node, "namespace": NODE_LEASES}
            lease = {"apiVersion": "coordination.k8s.io/v1", "kind": "Lease", "metadata": metadata, "spec": spec}
            self._api.apply(lease)
        self.rounds += 1


@contextlib.contextmanager
def frozen(thread):
    """Stops one thread of a child process, as a debugger would."""
    seize, interrupt, detach, any_thread = 0x4206, 0x4207, 17, 0x40000000
    ptrace = ctypes.CDLL(None, use_errno=True).ptrace
    ptrace.argtypes = [ctypes.c_long] * 4
    for request in (seize, interrupt):
        if ptrace(request, thread, 0, 0) != 0:
            raise OSError(ctypes.get_errno(), "cannot stop a thread with ptrace")
    os.waitpid(thread, any_thread)
    try:
        yield
    finally:
        ptrace(detach, thread, 0, 0)


class HeartbeatTest(ServiceTest):
    def arrange(self, timeout, count=3):
        self.start(leaderElection=LASTING_LEADER)
        self.team = self.namespace()
        self.grant(self.team, f"tenant={self.team}")
        self.nodes = [self.node(self.team, {"topology.kubernetes.io/zone": self.team}) for _ in range(count)]
        self.heartbeats = self.stack.enter_context(Heartbeats(self.api, self.nodes))
        self.write_policy(self.team, f"{ANY_BAD_NODE}heartbeatTimeout: {timeout}")
        self.wait_for_status(self.team, selectedNodes=count)
        self.wait_for_rounds(4)

    def wait_for_rounds(self, count):
        target = self.heartbeats.rounds + count
        self.wait(f"{count} rounds of heartbeats", lambda: self.heartbeats.rounds >= target)

    def assert_only_a_silent_node_is_drained(self, silent):
        self.heartbeats.nodes.remove(silent)
        self.wait(f"{silent}'s drain, or a breaker", lambda: self.state(silent) == "drained" or self.breaker_opened())
        self.assertFalse(self.breaker_opened())
        self.assert_untouched(*self.heartbeats.nodes)

    def breaker_opened(self):
        return self.service.logs(event="BreakerTripped")


class RestoreTest(HeartbeatTest):
    def control_plane(self):
        cluster = self.enterContext(ControlPlane())
        return cluster, self.enterContext(Kubelet(cluster.api))

    def test_after_a_restore_of_etcd_no_healthy_node_is_touched_and_later_faults_are_handled(self):
        self.arrange("5s", count=4)
        snapshot = EtcdSnapshot(self.cluster)
        forgotten = self.tenant()
        for serial in range(1500):
            self.api.patch("Namespace", forgotten, {"metadata": {"labels": {"serial": str(serial)}}})
        self.settle()
        snapshot.restore()

        faulty, silent = self.nodes[:2]
        self.set_condition(faulty)
        self.wait_for_state(faulty, "drained")
        self.service.wait_for_log(msg="config removed", tenant=forgotten)
        self.heartbeats.nodes.remove(faulty)
        self.assert_only_a_silent_node_is_drained(silent)
        self.assertIn("as after a restore of etcd", self.service.log.read_text())

    def _check_conduct(self, installation):
        """An API server that is starting refuses requests until it has read the roles."""
        self.service.require_running()


class SilenceTest(HeartbeatTest):
    def test_a_process_that_was_paused_takes_no_node_for_silent(self):
        self.arrange("3s")
        os.kill(self.service.pid, signal.SIGSTOP)
        self.wait_for_rounds(20)
        os.kill(self.service.pid, signal.SIGCONT)
        self.assert_only_a_silent_node_is_drained(self.nodes[0])
        self.assertTrue(self.service.logs(msg="the process was paused; listing everything afresh"))
        self.assertIn(self.nodes[0], [each.name for each in self.installation.requests("get", "leases")])

    def test_many_silences_are_confirmed_by_one_list(self):
        self.start()
        team = self.namespace()
        self.grant(team, f"tenant={team}")
        nodes = [self.node(team) for _ in range(20)]
        with Heartbeats(self.api, nodes):
            pass
        self.write_policy(team, f"{ANY_BAD_NODE}heartbeatTimeout: 1s")
        self.wait("the breaker to open", self.breaker_opened)
        reads = [each for each in self.installation.requests(resource="leases") if each.namespace == NODE_LEASES]
        self.assertEqual({each.verb for each in reads}, {"list", "watch"})
        self.assertGreater(len([each for each in reads if each.verb == "list"]), 1)


class StuckTest(ServiceTest):
    def test_a_stuck_loop_gives_up_the_lease_and_the_probes_name_each_stuck_thread(self):
        self.start(leaderElection={"leaseDuration": "3s", "renewDeadline": "2s"})
        leader, standby, deaf = self.service, self.installation.start(), self.installation.start()
        for replica in (standby, deaf):
            replica.wait_for_log(msg="caches synced")
        threads = Path(f"/proc/{deaf.pid}/task").iterdir()
        io_thread = next(int(each.name) for each in threads if (each / "comm").read_text() == "draino-io\n")

        self.service = standby
        with frozen(leader.pid), frozen(io_thread):
            for replica, cause in ((leader, "the loop is stuck\n"), (deaf, "the I/O thread is stuck\n")):
                self.wait(cause, lambda: replica.get("/healthz") == (500, cause))
                self.assertEqual(replica.get("/readyz"), (503, cause))
            standby.wait_for_log(msg="leading")
            self.settle()
        for replica in (leader, deaf):
            self.wait("health to return", lambda: replica.get("/healthz")[0] == 200)

    def test_a_full_pipe_on_standard_error_holds_up_neither_drains_nor_the_exit(self):
        self.installation = self.install({"defaults": {"drainBuffer": "0s"}, "conditions": ["Unlogged"]})
        pipe = self.cluster.directory / unique("pipe")
        os.mkfifo(pipe)
        ends = os.open(pipe, os.O_RDWR)
        self.addCleanup(os.close, ends)
        os.write(ends, b"\n" * fcntl.fcntl(ends, fcntl.F_GETPIPE_SZ))
        arguments = [each for each in self.installation.arguments if not each.startswith("--listen=")]
        arguments += [f"--listen=127.0.0.1:{free_port()}", f"--kubeconfig={self.installation.kubeconfig}"]
        environment = {**service_environment(), "POD_NAMESPACE": self.installation.namespace}
        self.service = Daemon([program("draino"), *arguments], pipe, environment)
        self.service.log = Path(os.devnull)
        self.stack.callback(self.service.kill)

        node = self.node("nobody")
        self.set_condition(node, "Unlogged")
        self.wait_for_state(node, "drained")
        self.assertEqual(self.service.terminate(timeout=10), 0)


class LargeObjectTest(ServiceTest):
    def test_a_list_of_large_pods_is_read_whole_in_a_stream_or_in_smaller_pages(self):
        hostile, late = self.namespace("hostile"), unique("late")
        for _ in range(24):
            pod = objects.pod(unique("large"), hostile, late, owner=None)
            pod["spec"]["containers"][0]["args"] = ["x" * 1_000_000]
            self.api.create(pod)
        self.start()
        team = self.tenant()
        self.api.create(objects.node(late, {"tenant": team}))
        self.stack.callback(self.api.delete, "Node", late)
        self.fail_node(late)
        self.wait_for_reason(team, late, "24 pods of other namespaces")
