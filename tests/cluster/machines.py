"""For the tests of draino-agent: machines that are directories. A reboot only adds a line to a file there."""

import contextlib
import json
import re
import sys
import tempfile
import uuid
from pathlib import Path

from harness import ServiceTest, unique
from localcluster import Installation, objects, wait_for
from localcluster.api import Api, path_of
from localcluster.process import Daemon
from localcluster.replica import program, service_environment

MARK, REQUIRED = "draino-agent/reboot", "RebootRequired"
POLICY = f'{{nodeSelector: "*", conditions: [{REQUIRED}], planned: true, afterDrain: [reboot], uncordonAfter: 0s}}'
BY_COMMAND = {"enabled": True, "rebootCommand": "sh -c 'echo down >>reboots'"}

_SYSTEMD = """
import signal
signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGRTMIN + 5])
print("up", flush=True)
while signal.sigwait([signal.SIGRTMIN + 5]):
    with open("reboots", "a") as file:
        file.write("down\\n")
"""


class Machine:
    """Has a pod of the agent's DaemonSet, and runs the agent with that pod's arguments and token."""

    def __init__(self, test, node):
        self.node, self._test, self._api = node, test, test.api
        self.home = Path(tempfile.mkdtemp(prefix=f"{node}-", dir=test.cluster.directory))
        self.sentinel = self.home / "sentinel" / "reboot-required"
        self.sentinel.parent.mkdir()
        self.state = self.home / "state" / "begun"
        self.state.parent.mkdir()
        (self.home / "reboots").touch()
        self.boot()
        (daemon_set,) = self._api.items("DaemonSet", test.installation.namespace)
        self.pod = self._create_pod(daemon_set)
        (self.container,) = self.pod["spec"]["containers"]
        self.token = self._token_of(self.pod)

    def _create_pod(self, daemon_set):
        owner = {"apiVersion": "apps/v1", "kind": "DaemonSet", "controller": True}
        owner |= {key: daemon_set["metadata"][key] for key in ("name", "uid")}
        template, namespace = daemon_set["spec"]["template"], daemon_set["metadata"]["namespace"]
        metadata = {**template["metadata"], "ownerReferences": [owner]}
        spec = {**template["spec"], "nodeName": self.node}
        self._test.stack.callback(self._api.delete, "Pod", namespace=namespace, options={"gracePeriodSeconds": 0})
        return self._api.create(objects.manifest("Pod", unique("agent"), namespace, metadata=metadata, spec=spec))

    def _token_of(self, pod):
        path = path_of("ServiceAccount", pod["spec"]["serviceAccountName"], pod["metadata"]["namespace"], "token")
        bound = {"apiVersion": "v1", "kind": "Pod", "name": pod["metadata"]["name"]}
        return self._api.request("POST", path, {"spec": {"boundObjectRef": bound}})["status"]["token"]

    def arguments(self, root):
        """The pod's, for an agent that sees this machine's directory as `root`."""
        given = [each.replace("$(NODE_NAME)", self.node) for each in self.container["args"]]
        arguments = [re.sub("=(?=/sentinel/|/state/)", f"={root}", each) for each in given]
        if any(each.startswith("--reboot-signal") for each in arguments):
            # Without this the signal would reboot the machine that runs the tests.
            arguments.append(f"--systemd-pid={self._start_systemd().pid}")
        return [*arguments, f"--boot-id-file={root}/boot_id"]

    def _start_systemd(self):
        systemd = self.run([sys.executable, "-c", _SYSTEMD])
        wait_for("the stand-in for systemd", lambda: "up" in systemd.tail())
        return systemd

    def run(self, command):
        daemon = Daemon(command, self.home / unique("log"), service_environment(), self.home)
        self._test.stack.callback(daemon.kill)
        return daemon

    def start_agent(self, server=""):
        kubeconfig = self._test.cluster.write_kubeconfig(unique("agent"), self.token, server)
        self.agent = self.run([program("draino-agent"), f"--kubeconfig={kubeconfig}", *self.arguments(self.home)])
        self.wait_for_log("watching")

    def wait_for_log(self, text):
        def logged():
            self.agent.require_running()
            return text in self.agent.log.read_text()

        try:
            wait_for(f"the agent to say {text!r}", logged)
        except TimeoutError as error:
            raise AssertionError(f"{error}. Its log ends:\n{self.agent.tail()}") from None

    def boot(self):
        """As the kernel and the kubelet do. The sentinel and the state file lie in memory, so they go."""
        self.state.unlink(missing_ok=True)
        self.sentinel.unlink(missing_ok=True)
        self.boot_id = str(uuid.uuid4())
        (self.home / "boot_id").write_text(f"{self.boot_id}\n")
        status = {"nodeInfo": {"bootID": self.boot_id}, "conditions": [objects.condition("Ready")]}
        self._api.patch("Node", self.node, {"status": status}, subresource="status")

    def restart_pod(self):
        """After a boot a kubelet reports the pod Ready anew."""
        name, namespace = (self.pod["metadata"][key] for key in ("name", "namespace"))
        self._api.patch("Pod", name, {"status": {"conditions": [objects.condition("Ready")]}}, namespace, "status")

    @property
    def reboots(self):
        return (self.home / "reboots").read_text().count("down")

    @property
    def condition(self):
        conditions = self._api.get("Node", self.node)["status"]["conditions"]
        return next((each for each in conditions if each["type"] == REQUIRED), {})

    def wait_for_condition(self, status):
        self._test.wait(f"{REQUIRED} to be {status}", lambda: self.condition.get("status") == status)

    def peak_mebibytes(self):
        return int(re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{self.agent.pid}/status").read_text())[1]) / 1024

    def may(self, method, path, body=None):
        api = Api(self._test.cluster.port, self._test.cluster.ca_file, self.token)
        kind = "strategic-merge-patch+json" if method == "PATCH" else "json"
        with contextlib.closing(api.connect()) as connection:
            status = api.send(connection, method, f"{path}?dryRun=All", body, kind).status
        self._test.assertIn(status, (200, 201, 403), f"{method} {path}")
        return status != 403


class AgentTest(ServiceTest):
    def install(self, values, **options):
        """Under a name that the other tests' common fence, which knows no action, does not cover."""
        name = unique("reboots-draino")
        return self.stack.enter_context(Installation(self.cluster, values, name, name, **options))

    @property
    def fenced(self):
        return int(self.api.request("GET", "/version")["minor"]) >= 30

    def values_with(self, agent):
        return {"agent": agent} if self.fenced else {"agent": agent, "fence": {"enabled": False}}

    def start_with_agent(self, agent=BY_COMMAND, policy=POLICY):
        self.start(**self.values_with(agent))
        return self.team_and_machine(policy)

    def team_and_machine(self, policy=POLICY, kind=Machine):
        team = self.namespace()
        grants = {objects.GRANT_ANNOTATION: f"tenant={team}", "draino/allowed-actions": "reboot"}
        self.api.patch("Namespace", team, {"metadata": {"annotations": grants}})
        self.write_policy(team, policy)
        self.wait_for_status(team, errors=[])
        return team, kind(self, self.node(team))

    def assert_a_sentinel_leads_to_one_reboot(self, team, machine):
        self.node("spare")
        pod = self.pod(team, machine.node)
        machine.start_agent()
        machine.wait_for_condition("False")
        self.assert_untouched(machine.node)

        machine.sentinel.touch()
        self.wait("the reboot", lambda: machine.reboots)
        self.assertTrue(self.is_cordoned(machine.node))
        self.assertIsNone(self.api.find("Pod", pod, team))
        self.assertEqual(machine.agent.terminate(), 0)

        self.set_condition(machine.node, "Ready", "Unknown")
        machine.boot()
        # The kubelet is back first, so for a while the node still says that it needs a reboot.
        self.settle()
        machine.start_agent()
        machine.restart_pod()
        machine.wait_for_condition("False")
        self.wait_for_state(machine.node, None)
        self.wait("the turn to settle", lambda: self.has_settled(machine.node))
        self.assertFalse(self.is_cordoned(machine.node))
        self.assertNotIn(MARK, self.api.get("Node", machine.node)["metadata"]["annotations"])
        cordons = [each for each in self.writes_to(machine.node) if each.body.get("spec", {}).get("unschedulable")]
        self.assertEqual([each.status for each in cordons].count(200), 1)
        self.assertEqual((len(self.evictions(pod)), machine.reboots), (1, 1))

    def has_settled(self, node):
        turns = json.loads(self.api.get("Node", node)["metadata"]["annotations"]["draino/turns"])["turns"]
        return [turn["stage"] for turn in turns] == ["done"]
