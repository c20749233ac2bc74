"""drainoctl roll, with a tenant's rights and an admin's."""

import csv
import io
import json
import os
import re
import shlex
import signal
import subprocess
from concurrent.futures import ThreadPoolExecutor

from localcluster import objects, program
from maintenance import MaintenanceTest

CONTROL = "draino/roll-control"
ONE_BY_ONE = {"nodeSelector": "*", "afterDrain": "reboot", "maxConcurrentDrains": 1}


class RollCommandTest(MaintenanceTest):
    def roll(self, verb, team, *arguments, **options):
        return self.drainoctl("roll", verb, "-n", team, *arguments, **options)

    def result(self, team, *arguments, status=0):
        return json.loads(self.roll("status", team, "-o", "json", *arguments, status=status))

    def apply(self, team, **policy):
        """As a user does, who does not wait for the service."""
        manifest = objects.policy(team, json.dumps({**ONE_BY_ONE, **policy}))
        self.execute(["kubectl", "apply", "-f", "-"], 0, json.dumps(manifest))

    def go_on_as_told(self, output):
        (command,) = set(re.findall(r"To go on: drainoctl (.*)", output))
        return self.drainoctl(*shlex.split(command))

    def control(self, team):
        return json.loads(self.annotations(team).get(CONTROL, "{}"))

    def set_control(self, team, text):
        self.api.patch("ConfigMap", objects.CONFIG_NAME, {"metadata": {"annotations": {CONTROL: text}}}, team)

    def own_annotations(self):
        return self.api.get("Namespace", self.installation.namespace)["metadata"].get("annotations", {})

    def forget_platform_control(self):
        self.api.patch("Namespace", self.installation.namespace, {"metadata": {"annotations": {CONTROL: None}}})

    def set_versions(self, node, **versions):
        self.api.patch("Node", node, {"status": {"nodeInfo": versions}}, subresource="status")

    def wait_until_down(self, node):
        self.wait(f"{node} to go down", lambda: not objects.is_ready(self.api.get("Node", node)))

    def test_a_tenant_follows_a_roll_through_a_halt_and_is_never_given_an_old_result(self):
        self.start()
        team = self.team()
        lost, *others = nodes = sorted(self.node(team) for _ in range(3))
        self.node(self.team())
        self.set_versions(others[0], osImage='=HYPERLINK("x"),\x1b[2J')
        self.agent.never_return.add(lost)
        admin = self.environment
        self.become(team)

        self.apply(team, roll="r1", afterDrain="hasty-reboot")
        halted = self.roll("status", team, status=1)
        self.assertIn(f"{team}/default is halted by node {lost} (action-failed): the action hasty-reboot", halted)
        self.wait_for_roll(team, halted=True)
        self.assertIn(f"To go on: drainoctl roll resume default -n {team}\n", self.drainoctl("status", "-n", team))
        problems = json.loads(self.drainoctl("status", "-n", team, "-o", "json"))["problems"]
        self.assertEqual([each["nodes"] for each in problems if each["kind"] == "halted"], [[lost]])
        # The others would fail too, if their reboots took longer than the hasty action's 2 s.
        self.apply(team, roll="r1")
        self.assertIn(f"Excused node {lost}", self.go_on_as_told(halted))
        self.assertIn("Complete, with 1 failed turn", self.roll("status", team))

        report = json.loads(self.roll("report", team, "-o", "json"))
        outcomes = [(each["name"], each["outcome"]) for each in report["nodes"]]
        self.assertEqual((report["name"], outcomes), ("r1", list(zip(nodes, ["failed", "done", "done"]))))
        times = [report["nodes"][1][each] for each in ("startedAt", "drainedAt", "workedAt", "endedAt")]
        self.assertEqual(times, sorted(times))
        rows = list(csv.DictReader(io.StringIO(self.roll("report", team, "-o", "csv"))))
        self.assertTrue(rows[1]["osAfter"].startswith("'=HYPERLINK(\"x\"),"), rows)
        self.assertNotIn("\x1b", self.roll("report", team) + str(rows[1]["osAfter"]))
        tenant, self.environment = self.environment, admin
        self.assertEqual(json.loads(self.roll("report", team, "-o", "json")), report)
        self.environment = tenant

        self.agent.boot(lost)
        self.agent.never_return.clear()
        self.drainoctl("release", "-n", team, lost)
        self.apply(team, roll="r2", maxFaild=1)
        self.assertEqual(self.result(team, status=1)["result"], "rejected")

        self.roll("pause", team)
        self.assertEqual(self.control(team)["excused"], [])
        self.apply(team, roll="r2")
        paused = self.roll("status", team, "--timeout=3s", status=1)
        self.assertRegex(paused, r"(?s)^Roll r2 .*is paused.*Timed out")
        self.go_on_as_told(paused)
        self.assertLessEqual({"name": "r2", "done": 3, "result": "complete"}.items(), self.result(team).items())
        self.assertEqual([self.agent.reboots[node] for node in nodes], [2, 2, 2])
        self.assertNotIn(CONTROL, self.annotations(team))

    def test_an_admin_steers_the_platforms_roll_and_is_told_of_a_service_that_is_down(self):
        self.stack.callback(self.forget_platform_control)
        team = self.namespace()
        first, second = sorted(self.node(team) for _ in range(2))
        self.agent.never_return.add(first)
        self.start("--roll=p1", f"--node-label=tenant={team}", "--after-drain=reboot", "--max-concurrent-drains=1")
        self.wait_for_step(first, "repairing")
        self.wait_until_down(first)  # A node that goes down only after its release halts the roll.
        self.assertIn("platform is paused", self.drainoctl("roll", "pause", "--platform"))
        self.drainoctl("release", first)
        self.assertRegex(self.drainoctl("status"), rf"platform +p1 +\[.*\] 0 of 2 +0 +1 +{second} +paused")

        self.assertEqual(self.service.terminate(), 0)
        waiting = self.drainoctl("roll", "status", "--platform", "--timeout=1s", status=1)
        self.assertIn("the service is not running", waiting)
        self.service = self.installation.start_leader(self._flags)
        self.drainoctl("roll", "resume", "--platform")
        ended = self.drainoctl("roll", "status", "--platform", status=1)
        self.assertRegex(ended, r"(?s)1 of 2 done, 1 skipped.*Not complete: 1 node was skipped")
        self.assertIn("ended with skipped nodes", self.drainoctl("status"))
        self.become(team)
        self.assertIn("takes the right", self.drainoctl("roll", "pause", "--platform", status=2))

    def test_resume_lets_work_go_on_without_a_control_plane_node_and_excuses_no_later_loss(self):
        self.stack.callback(self.forget_platform_control)
        self.start()
        team = self.namespace()
        gone, asked, _ = (self.node(team, {"node-role.kubernetes.io/control-plane": ""}) for _ in range(3))
        self.settle()
        self.api.delete("Node", gone)
        self.drainoctl("drain", asked, "--reason=test", "--then=reboot", "--no-wait")
        self.assertIn("drainoctl roll resume --platform", self.drainoctl("status", asked))
        self.assertIn("Excused the control-plane node", self.drainoctl("roll", "resume", "--platform"))
        self.assertNotIn(CONTROL, self.own_annotations())
        self.assertIn("Complete", self.drainoctl("roll", "status", "@request", "--platform"))
        self.assertEqual(self.agent.reboots[asked], 1)

    def test_requests_wait_for_their_turn_to_settle_and_halt_when_it_does_not(self):
        self.stack.callback(self.forget_platform_control)
        self.start("--settle-timeout=3s")
        team = self.team()
        first = self.node(team)
        self.deploy(team)
        second = self.node(team)
        self.kubelet.delay_ready(team)
        for as_tenant in (False, True):
            scope = ["-n", team] if as_tenant else ["--platform"]
            if as_tenant:
                self.kubelet.delay_ready(team, seconds=0)
                self.wait("the pods to be back", lambda: len(self.endpoints.ready(team, "app")) == 1)
                self.kubelet.delay_ready(team)
                self.become(team)
            node = second if as_tenant else first
            failed = self.drainoctl("drain", "-n", team, node, "--reason=test", "--then=reboot", status=1)
            self.assertIn(f"{node} is uncordoned: its turn has failed", failed)
            self.assertNotIn("The request stands", failed)
            halted = self.drainoctl("roll", "status", "@request", *scope, status=1)
            self.assertIn(f"halted by node {node} (workload-not-ready)", halted)
            report = self.drainoctl_json("roll", "report", "@request", *scope)["nodes"]
            turns = [(each["name"], each["outcome"], each["podsMoved"]) for each in report]
            self.assertEqual(turns, [(node, "failed", 1)])
            if as_tenant:
                self.assertIn("its failed turn is excused", self.drainoctl("release", "-n", team, node))
            else:
                self.assertIn("request is halted by", self.drainoctl("status"))
                self.go_on_as_told(halted)
            self.drainoctl("roll", "status", "@request", *scope)

    def test_outdated_work_goes_on_once_a_namespace_is_ignored(self):
        self.start()
        team = self.team()
        old = self.node(team)
        self.set_versions(old, kubeletVersion="v1.30.0")
        self.deploy(team)
        self.set_versions(self.node(team), kubeletVersion="v1.31.0")
        self.kubelet.delay_ready(team)
        self.agent.never_return.add(old)
        self.become(team)
        self.apply(team, outdated={"kubeletVersion": "<1.31.0"})
        command = [program("drainoctl"), "roll", "status", "-n", team, "--timeout=100s"]
        with subprocess.Popen(command, env=self.environment, stdout=subprocess.PIPE, text=True) as following:
            self.stack.callback(following.kill)
            first_line = following.stdout.readline()  # It must have looked before the work ends.
            self.wait_until_down(old)
            self.set_versions(old, kubeletVersion="v1.31.0")
            self.agent.boot(old)
            self.wait_for_report(team, old, "uncordoned")
            self.assertIsNone(following.poll())
            self.assertIn(f"pods of: {team}", self.roll("resume", team, "--ignore-namespace", team))
            self.assertRegex(first_line + following.stdout.read(), r"(?s)0 of 1 done.*1 of 1 done.*Complete\.\n$")
        self.assertEqual(following.returncode, 0)
        self.assertRegex(self.roll("report", team), rf"{old} +done .* 1 +v1.30.0 -> v1.31.0")

    def test_resume_excuses_more_failures_than_the_annotation_holds_and_mends_it(self):
        self.start()
        team = self.team()
        time = objects.timestamp()
        turn = {"installation": f"{self.installation.namespace}/{self.installation.name}", "policy": f"{team}/default"}
        turn |= {"work": [f"{team}/roll r1"], "stage": "failed", "cause": "node-unwell", "halts": True}
        turn |= dict.fromkeys(["startedAt", "since", "workedAt", "endedAt"], time)
        stored = {
            "draino/turns": json.dumps({"version": 1, "turns": [turn]}),
            "draino/done": json.dumps({"version": 1, "work": {f"{team}/roll r1": time}}),
        }
        names = [f"{team}-{index:03}" for index in range(330)]
        nodes = [objects.node(name, {"tenant": team}) for name in names]
        for node in nodes:
            node["metadata"]["annotations"] = stored
        with ThreadPoolExecutor(4) as pool:
            list(pool.map(self.api.create, nodes))
        # The roll's start is worked out from the nodes that the service has seen, and leaves out newer ones.
        self.wait_for_status(team, selectedNodes=len(names))
        self.become(team)
        self.apply(team, roll="r1")
        self.wait_for_roll(team, failed=len(names), halted=True)
        self.set_control(team, "{not JSON")
        self.assertEqual(json.loads(self.roll("resume", team, "-o", "json"))["excused"], len(names))
        self.assertLessEqual({"failed": len(names), "paused": False}.items(), self.result(team).items())
        report = json.loads(self.roll("report", team, "-o", "json"))
        self.assertEqual([each["name"] for each in report["nodes"]], names)

    def test_a_pause_outlasts_kubectl_replace(self):
        self.start()
        team = self.team()
        node = self.node(team)
        self.apply(team, roll="r1")
        self.wait_for_roll(team, done=1)
        self.roll("pause", team)
        self.wait_for_roll(team, paused=True)  # Or this write of the status could make kubectl's conflict.
        manifest = objects.policy(team, json.dumps({**ONE_BY_ONE, "roll": "r2"}))
        self.execute(["kubectl", "replace", "-f", "-"], 0, json.dumps(manifest))
        self.wait_for_roll(team, name="r2", paused=True)
        self.execute(["kubectl", "replace", "--force", "-f", "-"], 0, json.dumps(manifest))
        self.wait_for_roll(team, name="r2", paused=True)
        self.crash()
        self.wait_for_reason(team, node, "drainoctl roll pause")
        self.assertEqual(self.agent.reboots[node], 1)
        self.roll("resume", team)
        self.wait_for_roll(team, name="r2", done=1)
        self.assertNotIn("paused", self.status(team)["configs"][0]["roll"])

    def test_a_pause_outlasts_a_status_that_lands_just_after_the_replace(self):
        self.start()
        team = self.team(roll="r1")
        self.roll("pause", team)
        self.wait_for_roll(team, paused=True)
        before = self.annotations(team)
        os.kill(self.service.pid, signal.SIGSTOP)
        try:
            for annotations in (None, {"draino/status": before["draino/status"]}):
                self.api.patch("ConfigMap", objects.CONFIG_NAME, {"metadata": {"annotations": annotations}}, team)
        finally:
            os.kill(self.service.pid, signal.SIGCONT)
        self.wait("the pause to be put back", lambda: self.annotations(team).get(CONTROL) == before[CONTROL])

    def test_a_roll_that_selects_no_node_is_not_complete(self):
        self.start()
        team = self.team()
        self.node(team)
        self.apply(team, roll="r1", nodeSelector="pool=slip")
        self.assertEqual(self.result(team, status=1)["result"], "no-nodes")
        self.assertIn("selects no node", self.drainoctl("plan", "-n", team))
        self.assertIn("No node is selected", self.drainoctl("audit", "-n", team))

    def test_a_rejected_edit_shows_while_the_roll_goes_on(self):
        self.start()
        team = self.team()
        node = self.node(team)
        self.agent.never_return.add(node)
        self.apply(team, roll="r1")
        self.wait_for_step(node, "repairing")
        self.apply(team, roll="r1", dryRunn=True)
        self.assertRegex(self.roll("status", team, "--timeout=1s", status=1), r"(?s)text is rejected.*Timed out")

    def test_a_tenant_can_pause_while_the_service_is_down(self):
        self.start()
        team = self.team(roll="r1")
        self.become(team)
        self.assertEqual(self.service.terminate(), 0)
        with ThreadPoolExecutor() as pool:
            status = pool.submit(self.roll, "status", team, status=2)
            self.roll("pause", team)
        self.assertIn("the service is not answering", status.result())
        self.service = self.installation.start_leader()
        self.wait_for_roll(team, paused=True)
