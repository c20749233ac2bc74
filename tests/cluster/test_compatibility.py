"""What a user of planetlabs/draino relies on: its command line, events, conditions, annotation and counters."""

import re
import tempfile
from pathlib import Path

from harness import BAD, UNLIMITED, ServiceTest
from localcluster import Replica
from localcluster.process import run

CONDITIONS = "draino.planet.com/conditions"
SCHEDULED = r"Drain activity scheduled \d{4}-\d\d-\d\dT[\d:]+Z"


class CompatibilityTest(ServiceTest):
    def legacy_annotation(self, node):
        return self.api.get("Node", node)["metadata"].get("annotations", {}).get(CONDITIONS)

    def wait_for_conditions(self, node, **statuses):
        """Returns the condition DrainScheduled."""

        def matching():
            conditions = {each["type"]: each for each in self.api.get("Node", node)["status"]["conditions"]}
            found = {kind: conditions.get(kind, {}).get("status") == "True" for kind in statuses}
            return statuses.keys() <= conditions.keys() and found == statuses and conditions["DrainScheduled"]

        return self.wait(f"{node}'s conditions to be {statuses}", matching)

    def wait_for_counter(self, name, tenant, result, value):
        series = f'draino_{name}_nodes_total{{result="{result}",tenant="{tenant}"}}'
        self.wait(f"{series} to be {value}", lambda: self.service.metrics().get(series) == value)

    def test_its_command_line_drains_the_nodes_and_pods_that_it_did(self):
        self.installation = self.install(UNLIMITED)
        home = Path(tempfile.mkdtemp(dir=self.cluster.directory))
        (home / "flags").write_text("--evict-emptydir-pods\n--protected-pod-annotation=keep\n")
        lease = next(each for each in self.installation.arguments if each.startswith("--leader-election-token-name"))
        arguments = ["-d", "--kubeconfig", str(self.installation.kubeconfig), "--master", self.cluster.server, lease]
        arguments += ["--namespace", self.installation.namespace, "--drain-buffer=0s", "--eviction-headroom", "10s"]
        arguments += ["--node-label=draino-enabled=true", "--node-label-expr", "metadata.labels.region != 'west'"]
        arguments += ["--evict-unreplicated-pods", "--no-evict-statefulset-pods", "@flags", BAD, "Ready=Unknown,10m"]
        self.service = Replica(arguments, {"DRAINO_MAX_GRACE_PERIOD": "7s"}, home)
        self.installation.replicas.append(self.service)

        team, enabled = self.namespace(), {"draino-enabled": "true"}
        node, unlabelled, western = (self.node(team, each) for each in (enabled, {}, {**enabled, "region": "west"}))
        going = [self.pod(team, node, owner=None), self.pod(team, node, volumes=[{"name": "tmp", "emptyDir": {}}])]
        staying = [self.pod(team, node, owner="StatefulSet"), self.pod(team, node, annotations={"keep": ""})]
        self.settle()
        for each in (unlabelled, western, node):
            self.set_condition(each)
        self.wait_for_state(node, "incomplete")
        for pod in going:
            self.assertEqual(self.wait_for_eviction(pod).body["deleteOptions"]["gracePeriodSeconds"], 7)
        self.assert_not_evicted(*staying)
        self.assert_untouched(unlabelled, western)

        condition = self.wait_for_conditions(node, DrainScheduled=False, DrainInProgress=False, Drained=False)
        self.assertIn(" | Completed: ", condition["message"])
        self.wait_for_event("default", node, "DrainSucceeded")
        self.wait_for_counter("drained", "", "succeeded", 1)

    def test_a_drain_shows_in_events_conditions_and_the_annotation(self):
        self.start(conditions=[BAD, "DiskBadBlock=True,1s"])
        team = self.namespace()
        node = self.node(team)
        self.kubelet.delay_exit(team)
        pod = self.pod(team, node)
        self.fail_node(node)
        condition = self.wait_for_conditions(node, DrainScheduled=True, DrainInProgress=True, Drained=False)
        self.assertEqual(condition["reason"], "Draino")
        self.assertRegex(condition["message"], f"^{SCHEDULED}$")
        self.assertEqual(self.legacy_annotation(node), f"{BAD}=True,0s")
        self.assertIn(BAD, self.wait_for_event(team, pod, "PodEvicted")["message"])

        self.kubelet.delay_exit(team, seconds=0)
        condition = self.wait_for_conditions(node, DrainScheduled=False, DrainInProgress=False, Drained=True)
        self.assertRegex(condition["message"], rf"^{SCHEDULED} \| Completed: \S+Z$")
        self.set_condition(node, status="False")
        self.wait_for_conditions(node, DrainScheduled=False, DrainInProgress=False, Drained=False)
        self.assertIsNone(self.legacy_annotation(node))

        reasons = [verb + step for verb in ("Cordon", "Drain", "Uncordon") for step in ("Starting", "Succeeded")]
        for reason in (*reasons, "DrainScheduled"):
            self.wait_for_event("default", node, reason)
        described = run(["kubectl", "describe", "node", node], self.cluster.environment())
        shown = re.findall(r"^ +(?:Normal|Warning) +(\w+) .* draino ", described.partition("Events:")[2], re.MULTILINE)
        self.assertCountEqual(shown, [*reasons, "DrainScheduled"])

    def test_a_blocked_drain_counts_as_failed_and_a_deleted_tenants_series_go(self):
        self.start(extraArgs=["--eviction-headroom=1s", "--max-grace-period=1s"])
        team = self.tenant()
        node = self.node(team)
        self.kubelet.delay_exit(team)
        self.pod(team, node)
        self.fail_node(node)
        self.wait_for_state(node, "blocked")
        condition = self.wait_for_conditions(node, DrainScheduled=False, Drained=False)
        self.assertRegex(condition["message"], rf"^{SCHEDULED} \| Failed: \S+Z$")
        self.wait_for_counter("drained", team, "failed", 1)
        self.wait_for_counter("drained", team, "succeeded", 0)
        self.api.delete("ConfigMap", namespace=team)
        self.wait("the tenant's series to go", lambda: not any(f'"{team}"' in each for each in self.service.metrics()))

    def test_its_cordon_is_adopted_only_on_a_selected_node_whose_condition_still_holds(self):
        self.start()
        team = self.tenant()
        nodes = adopted, recovered, unselected = [self.node(each, unschedulable=True) for each in (team, team, "none")]
        pod = self.pod(team, adopted)

        def leave_cordons():
            for node in nodes:
                self.api.patch("Node", node, {"metadata": {"annotations": {CONDITIONS: f"{BAD}=True,0s"}}})
                self.set_condition(node, status=str(node != recovered))

        self.restart(while_down=leave_cordons)
        self.wait_for_eviction(pod)
        self.wait_for_state(adopted, "drained")
        self.set_condition(adopted, status="False")
        self.wait_for_state(adopted, None)
        self.assertFalse(self.is_cordoned(adopted))
        self.assertIsNone(self.legacy_annotation(adopted))
        self.assert_untouched(recovered, unselected)
