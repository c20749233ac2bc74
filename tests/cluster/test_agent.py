"""draino-agent, with the chart's arguments and roles."""

import json
import os
import re
import signal
import subprocess
import unittest
from datetime import datetime, timedelta, timezone

import yaml
from localcluster import SetupError, objects
from localcluster.api import path_of
from localcluster.replica import SOURCE_DIR, program
from machines import BY_COMMAND, MARK, REQUIRED, AgentTest, Machine
from rewriting_relay import RewritingRelay
from test_chart import render

NO_TRIGGER = '{nodeSelector: "*", conditions: [Asked], afterDrain: [reboot]}'


class RebootTest(AgentTest):
    def test_a_sentinel_leads_to_one_drain_one_signal_and_a_settled_node(self):
        team, machine = self.start_with_agent({"enabled": True})
        self.assert_a_sentinel_leads_to_one_reboot(team, machine)
        user = f"{self.installation.user}-agent"
        reads = [each for each in self.cluster.audit.requests(user) if not each.is_write]
        self.assertEqual({each.parameter("fieldSelector") for each in reads}, {f"metadata.name={machine.node}"})

    def test_the_manuals_values_reboot_a_node_that_has_no_tenant(self):
        values = yaml.safe_load(re.search(r"```yaml\n(.*?)```", (SOURCE_DIR / "docs/agent.md").read_text(), re.S)[1])
        self.start(**{**values, **self.values_with({**values["agent"], **BY_COMMAND})})
        self.assert_a_sentinel_leads_to_one_reboot(self.namespace(), Machine(self, self.node("nobody")))

    def asked_for_reboot(self, agent=BY_COMMAND, cordoned_by=None):
        """A machine with no agent yet, on which the action runs."""
        _, machine = self.start_with_agent(agent, NO_TRIGGER)
        if cordoned_by:
            self.api.cordon_as(cordoned_by, machine.node)
        self.set_condition(machine.node, "Asked")
        self.wait("the mark", lambda: MARK in self.api.get("Node", machine.node)["metadata"].get("annotations", {}))
        return machine

    def assert_reboots(self, machine, times):
        """The agent decides on a reboot before it looks at the sentinel."""
        machine.sentinel.touch()
        machine.wait_for_condition("True")
        machine.sentinel.unlink()
        machine.wait_for_condition("False")
        self.assertEqual(machine.reboots, times)

    def test_a_command_that_fails_is_not_run_again_by_this_agent_or_the_next(self):
        machine = self.asked_for_reboot({"enabled": True, "rebootCommand": "echo down >>reboots; exit 3"})
        machine.start_agent()
        machine.wait_for_log("the command exited with status 3")
        self.assert_reboots(machine, 1)
        machine.agent.kill()
        # The condition alone is memory enough.
        machine.state.unlink()
        machine.start_agent()
        machine.wait_for_log("not rebooting: it was begun before")
        self.assert_reboots(machine, 1)

    def test_another_writers_condition_is_left_alone_and_causes_no_second_reboot(self):
        # A person's cordon from before the drain is no obstacle.
        machine = self.asked_for_reboot({**BY_COMMAND, "sentinelFile": ""}, cordoned_by="kubectl")
        theirs = {**objects.condition(REQUIRED), "reason": "Theirs", "message": "kernel update"}
        self.api.set_condition(machine.node, theirs)
        before = machine.condition
        machine.state.parent.rmdir()
        machine.start_agent()
        machine.wait_for_log("cannot write the state file")
        machine.agent.kill()
        self.assertEqual(machine.reboots, 0)

        machine.state.parent.mkdir()
        machine.start_agent()
        self.wait("the reboot", lambda: machine.reboots)
        self.assertEqual(machine.condition, before)
        machine.agent.kill()
        self.api.set_condition(machine.node, theirs)
        machine.start_agent()
        machine.wait_for_log("not rebooting: it was begun before")
        self.assertEqual(machine.reboots, 1)

    def test_it_reboots_only_once_everything_agrees(self):
        machine = self.asked_for_reboot()
        # The service would mend what this test breaks.
        os.kill(self.service.pid, signal.SIGSTOP)
        good = self.api.get("Node", machine.node)["metadata"]["annotations"]["draino/record"]

        def arrange(record=good, mark="true", ignore=None, cordoned_by="draino"):
            self.api.patch("Node", machine.node, {"spec": {"unschedulable": False}})
            annotations = {"draino/record": record, MARK: mark, "draino/ignore": ignore}
            self.api.patch("Node", machine.node, {"metadata": {"annotations": annotations}})
            if cordoned_by:
                self.api.cordon_as(cordoned_by, machine.node)

        def minutes_ago(minutes):
            return f"{datetime.now(timezone.utc) - timedelta(minutes=minutes):%Y-%m-%dT%H:%M:%SZ}"

        def with_repair(**fields):
            record = json.loads(good)
            return {"record": json.dumps({**record, "repair": {**record["repair"], **fields}})}

        never_own = {**json.loads(with_repair(startedAt=minutes_ago(1))["record"]), "ownCordon": False}
        arrange(cordoned_by=None)
        machine.start_agent()
        for change, objection in (
            ({"cordoned_by": None}, "the node is not cordoned"),
            ({"cordoned_by": "kubectl"}, "someone else has cordoned the node since"),
            ({"cordoned_by": "kubectl", "record": json.dumps(never_own)}, ""),
            # The chart's timeout is 20 minutes.
            (with_repair(startedAt=minutes_ago(21)), "the action has timed out"),
            (with_repair(startedAt=minutes_ago(-21)), ""),
            ({"mark": None}, "the node lacks the mark"),
            ({"ignore": "true"}, "the node has draino/ignore"),
            (with_repair(bootID=machine.boot_id[:-1]), "the record names another boot"),
            (with_repair(stage="withdrawn"), "the action is withdrawn"),
            (with_repair(actions=["reboot", "replace"]), ""),
            ({"record": good[:-1]}, ""),
            ({"record": None}, ""),
        ):
            with self.subTest(change=change):
                arrange(**change)
                if objection:
                    machine.wait_for_log(f"not rebooting: {objection}")
                self.assert_reboots(machine, 0)
        arrange()
        self.wait("the reboot", lambda: machine.reboots)

    def test_it_does_not_act_on_what_a_lagging_watch_shows(self):
        self.assert_a_lagging_watch_reboots_nothing(BY_COMMAND)

    def test_nor_does_one_that_keeps_no_condition(self):
        self.assert_a_lagging_watch_reboots_nothing({**BY_COMMAND, "sentinelFile": ""})

    def assert_a_lagging_watch_reboots_nothing(self, agent):
        machine = self.asked_for_reboot(agent)
        (machine.home / "boot_id").write_text("another")
        relay = self.stack.enter_context(RewritingRelay(self.cluster, {}))
        machine.start_agent(relay.flag.removeprefix("--master="))
        machine.wait_for_log("not rebooting: the record names another boot")
        if "sentinelFile" not in agent:
            self.assert_reboots(machine, 0)

        def conflicts():
            return [each.status for each in self.cluster.audit.requests(f"{self.installation.user}-agent")].count(409)

        before = conflicts()
        relay.mute_watches.add(path_of("Node"))
        self.api.patch("Node", machine.node, {"spec": {"unschedulable": False}})
        (machine.home / "boot_id").write_text(machine.boot_id)
        self.wait("its write to conflict", lambda: conflicts() >= before + 2)
        self.assertEqual(machine.reboots, 0)


class RightsTest(AgentTest):
    def test_its_account_may_change_only_its_own_nodes_condition(self):
        team, machine = self.start_with_agent()
        other = Machine(self, self.node(team)).node
        own, status = path_of("Node", machine.node), path_of("Node", machine.node, subresource="status")
        condition = {"status": {"conditions": [objects.condition(REQUIRED)]}}
        pod = path_of("Pod", machine.pod["metadata"]["name"], self.installation.namespace)
        refused = [
            ("PATCH", own, {"spec": {"unschedulable": True}}),
            ("PUT", status, self.api.get("Node", machine.node)),
            ("DELETE", own, None),
            ("POST", path_of("Node"), objects.node("new")),
            ("PATCH", pod, {"metadata": {"labels": {"a": "b"}}}),
            ("POST", f"{pod}/eviction", {"apiVersion": "policy/v1", "kind": "Eviction"}),
            ("POST", path_of("Event", namespace="default"), objects.manifest("Event", "new")),
            ("GET", path_of("Secret"), None),
        ]
        if self.fenced:
            elsewhere = ("PATCH", path_of("Node", other, subresource="status"), condition)
            self.wait("the fence", lambda: not machine.may(*elsewhere))
            changes = (
                {"status": {"conditions": [objects.condition("Ready", "False"), objects.condition(REQUIRED)]}},
                {"status": {"conditions": [objects.condition("KernelDeadlock")]}},
                {"status": {"conditions": [{"type": "Ready", "$patch": "delete"}]}},
                {"status": {"nodeInfo": {"bootID": "forged"}}},
                {"status": {"capacity": {"cpu": "1000"}}},
                {"metadata": {"labels": {"tenant": "another"}}},
                {"metadata": {"annotations": {MARK: "true"}}},
                {"metadata": {"finalizers": ["example.com/keep"]}},
            )
            refused += [("PATCH", status, change) for change in changes]
        self.assertEqual([request for request in refused if machine.may(*request)], [])
        self.assertTrue(machine.may("PATCH", status, condition))

        account = f"{self.installation.name}-agent"
        machine.token = self.api.token_for(account, self.installation.namespace)
        self.assertEqual(machine.may("PATCH", status, condition), not self.fenced, "a token of no pod")


class AgentChartTest(unittest.TestCase):
    def test_there_is_no_agent_by_default_or_in_an_older_releases_values(self):
        self.assertNotIn("DaemonSet", render())
        self.assertNotIn("DaemonSet", render(agent=None))

    def test_its_pods_run_anywhere_with_no_privilege_and_are_not_taken_for_the_services(self):
        rendered = render(agent={"enabled": True})
        template = rendered["DaemonSet"]["spec"]["template"]
        self.assertEqual(template["spec"]["priorityClassName"], "system-node-critical")
        self.assertEqual(template["spec"]["tolerations"], [{"operator": "Exists"}])
        security = template["spec"]["containers"][0]["securityContext"]
        self.assertNotIn("privileged", security)
        self.assertEqual(security["capabilities"], {"drop": ["ALL"], "add": ["KILL"]})
        selector = rendered["Deployment"]["spec"]["selector"]["matchLabels"]
        self.assertFalse(selector.items() <= template["metadata"]["labels"].items())

    def test_what_would_be_unsafe_is_refused(self):
        with self.assertRaisesRegex(SetupError, "remove or rename yours"):
            render(agent={"enabled": True}, actions=[{"name": "reboot", "deleteNode": True}])
        with self.assertRaisesRegex(SetupError, "set fence.enabled=false"):
            render("1.29.0", agent={"enabled": True})
        self.assertIn("DaemonSet", render("1.29.0", agent={"enabled": True}, fence={"enabled": False}))


class AgentFlagsTest(unittest.TestCase):
    def test_it_starts_only_with_a_node_and_one_way_to_reboot(self):
        for arguments, status, complaint in (
            (["--reboot-command=true"], 2, "--node is required"),
            (["--node=n"], 2, "no default way to reboot"),
            (["--node=n", "--reboot-command=true", "--reboot-signal=39"], 2, "give either"),
            (["--node=n", "--reboot-command="], 2, "is empty"),
            (["--node=n", "--reboot-command=true", "--action-timeout=soon"], 2, "--action-timeout: "),
            (["--node=n", "--reboot-signal=0"], 2, "is no signal"),
            (["--node=n", "--reboot-signal=39", "--systemd-pid=-1"], 2, "one process"),
            (["--node=n", "--reboot-command=true", "--boot-id-file=/dev/null"], 1, "cannot read"),
        ):
            with self.subTest(arguments=arguments):
                command = [program("draino-agent"), "--kubeconfig=/nonexistent", *arguments]
                done = subprocess.run(command, capture_output=True, text=True, timeout=30)
                self.assertEqual(done.returncode, status)
                self.assertIn(complaint, done.stderr)
