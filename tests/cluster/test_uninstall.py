"""drainoctl uninstall, on what a real service has left."""

import atexit
import contextlib
import functools
import json

from harness import BAD, UNLIMITED
from localcluster import Installation, objects, program, wait_for
from maintenance import ACTIONS, PATCH_MARK, REMEDIATIONS, MaintenanceTest
from owners import DETACHED, HANDSHAKE, OWN_POLICY, SURGE, OwnerTest
from turns import ROLL, TurnTest

LEASES = "uninstall-leases"
KARPENTER, NO_BALANCERS = "karpenter.sh/do-not-disrupt", "node.kubernetes.io/exclude-from-external-load-balancers"


@functools.cache
def _installation():
    cluster, _ = OwnerTest.control_plane()
    MaintenanceTest.shared_installation()
    cluster.api.create(objects.tenant(LEASES))
    stack = contextlib.ExitStack()
    atexit.register(stack.close)
    values = {
        **UNLIMITED,
        "actions": ACTIONS,
        "allowPodPatch": True,
        "clusterLimits": {"maxCordoned": "100%", "maxConcurrentDrains": 100, "unhealthyZoneThreshold": "100%"},
        "maintenanceLeases": {"namespace": LEASES},
        "replicaCount": 0,
    }
    return stack.enter_context(Installation(cluster, values, "draino-leaving", "leaving"))


class UninstallTest(TurnTest):
    shared_installation = staticmethod(_installation)

    def setUp(self):
        super().setUp()
        self.forget_installations()
        self.stack.callback(self.forget_installations)

    def forget_installations(self):
        for lease in self.installations_leases():
            self.api.delete("Lease", lease["metadata"]["name"], lease["metadata"]["namespace"])

    def installations_leases(self):
        return [each for each in self.api.items("Lease") if "draino" in json.dumps(each)]

    def start(self, *flags):
        self.service = self.installation.start_leader(flags)
        self.stack.callback(self.service.kill)

    def wait(self, what, probe):
        """The service need not be running."""
        return wait_for(what, probe)

    def remediations(self):
        return [each for each in self.api.request("GET", REMEDIATIONS)["items"] if "leaving" in json.dumps(each)]

    def uninstall(self, *arguments, status=0):
        """What it reports, by result and object."""
        printed = super(MaintenanceTest, self).drainoctl("uninstall", "-o", "json", *arguments, status=status)
        if status == 2:
            return printed
        report = {"removed": {}, "kept": {}, "left": {}, "paused": {}}
        for item in json.loads(printed)["items"]:
            report[item["result"]][item["object"]] = item["reason"]
        return report

    def nodes(self):
        """All of each node that the service could have changed."""
        return {
            node["metadata"]["name"]: {
                "labels": node["metadata"]["labels"],
                "annotations": node["metadata"].get("annotations", {}),
                "spec": node["spec"],
                "conditions": {each["type"] for each in node["status"]["conditions"]} - {BAD},
            }
            for node in self.api.items("Node")
        }

    @contextlib.contextmanager
    def refusing_pauses(self, team):
        """By leaving no room among the ConfigMap's annotations."""

        def pad(text):
            self.api.patch("ConfigMap", objects.CONFIG_NAME, {"metadata": {"annotations": {"pad": text}}}, team)

        used = sum(len((key + text).encode()) for key, text in self.annotations(team).items())
        pad("x" * (256 * 1024 - used - len("pad")))
        yield
        pad(None)

    def writes(self):
        return [each for each in self.cluster.audit.requests(self.user) if each.is_write]

    def test_in_mid_roll_nodes_and_pods_become_what_they_were_but_for_what_it_says_it_keeps(self):
        self.start()
        finished, patching, fenced, broken = (self.team() for _ in range(4))
        (done,), (acting, waiting), (remediated,) = self.pool(finished, 1), self.pool(patching, 2), self.pool(fenced, 1)
        faulty, mended, shared = self.pool(broken, 3)
        entries = SURGE, {**HANDSHAKE, "surge": False}
        surging, asked = (self.site(entry, policy=OWN_POLICY) for entry in entries)
        self.api.patch("Node", waiting, {"spec": {"taints": [{"key": "theirs", "effect": "PreferNoSchedule"}]}})
        self.api.patch("Node", surging.node, {"metadata": {"labels": {"old": "yes"}}})
        self.api.patch("Node", asked.node, {"metadata": {"labels": {"old": "yes", NO_BALANCERS: "theirs"}}})
        self.annotate_node(acting, {KARPENTER: "true"})
        self.agent.boot(acting)
        self.cordon(shared)
        before = self.nodes()

        self.edit(finished, **ROLL)
        self.edit(patching, **{**ROLL, "afterDrain": "patch"}, excludeFromLoadBalancers=True)
        self.edit(fenced, afterDrain="fence")
        for site, entry in zip((surging, asked), entries):
            self.edit(site.team, roll="r1", nodeSelector="old=yes", workloads=[entry], excludeFromLoadBalancers=True)
        for node in (remediated, faulty, mended, shared):
            self.set_condition(node)
        self.wait_for_roll(finished, done=1)
        self.wait_for_surge(surging)
        self.wait_for_request(asked.team, asked.pod)
        self.wait("the mark", lambda: PATCH_MARK in self.nodes()[acting]["annotations"])
        self.wait("the taint", lambda: len(self.nodes()[waiting]["spec"]["taints"]) == 2)
        self.wait("the remediation", self.remediations)
        for node in (faulty, mended, shared):
            self.wait(f"{node}'s conditions", lambda: "Drained" in self.nodes()[node]["conditions"])
        self.assertIn(NO_BALANCERS, self.nodes()[surging.node]["labels"])

        self.assertIn("the service still runs", self.uninstall("--force", status=2))
        self.assertEqual(self.service.terminate(), 0)
        self.set_condition(mended, status="False")
        self.api.set_condition(done, {**objects.condition("RebootRequired", "False"), "reason": "DrainoAgent"})
        foreseen = self.uninstall("--dry-run", status=1)
        self.assertEqual(self.writes(), [])

        report = self.uninstall(status=1)
        self.assertEqual(report, foreseen)
        kept = {name: report["kept"].pop(f"node/{name}") for name in (acting, remediated, faulty)}
        self.assertIn("its action patch has begun", kept[acting])
        self.assertIn(f"{BAD}=True", kept[faulty])
        others = f"selfnoderemediations/medik8s/{remediated}", f"lease/{LEASES}/node-{acting}"
        leases = "lease/leaving/draino-leaving", "lease/leaving/draino-leaving-rolls"
        self.assertEqual(report["kept"].keys(), {*others, *leases})
        self.assertEqual(report["left"], {f"node/{shared}": "someone else set it"})
        after = self.nodes()
        self.assertEqual({name for name in before if after[name] != before[name]}, kept.keys())
        self.assertNotIn(PATCH_MARK, after[acting]["annotations"])
        self.assertEqual(self.record(acting)["repair"]["stage"], "withdrawn")
        for site in (surging, asked):
            self.assert_stayed(site)

        # A node that has come back from its reboot needs no force.
        self.agent.boot(acting)
        self.assertIn(f"lease/{LEASES}/node-{acting}", self.uninstall(status=1)["removed"])
        self.assertEqual(self.nodes()[acting], before[acting])
        self.assertEqual(self.uninstall("--force")["kept"], {})
        self.assertEqual(self.nodes(), before)
        self.assertEqual(self.remediations(), [])
        self.assertEqual(self.installations_leases(), [])
        self.assertEqual((self.annotations(finished).keys(), self.annotations(fenced)), ({"draino/roll-control"}, {}))

    def test_a_new_installation_does_not_repeat_a_roll(self):
        self.start()
        team = self.team()
        (node,) = self.pool(team, 1)
        self.edit(team, **ROLL)
        self.wait_for_roll(team, done=1)
        self.assertEqual(self.service.terminate(), 0)
        with self.refusing_pauses(team):
            before = self.nodes()
            self.uninstall(status=2)
            self.assertEqual(self.nodes(), before)
        self.assertEqual(self.uninstall()["paused"].keys(), {f"configmap/{team}/{objects.CONFIG_NAME}"})

        self.start()
        self.wait_for_reason(team, node, "drainoctl roll resume")
        self.assertEqual((self.state(node), self.agent.reboots[node]), (None, 1))
        self.edit(team)
        self.drainoctl("roll", "resume", "-n", team)
        self.assertNotIn("draino/roll-control", self.annotations(team))
        self.assertEqual(self.agent.reboots[node], 1)
        self.edit(team, **{**ROLL, "roll": "r2"})
        self.wait("the next roll", lambda: self.agent.reboots[node] == 2)

    def test_what_is_another_installations_or_only_claims_to_be_a_mark_stays(self):
        self.start()
        team = self.team()
        own, theirs, forged = self.pool(team, 3, {"node-role.kubernetes.io/worker": ""})
        pod = self.pod(team, theirs)
        for node in (own, forged):
            self.annotate_node(node, {"draino/request": "disk swap"})
            self.wait_for_state(node, "drained")
        self.service.kill()
        self.annotate_node(forged, {"draino/marks": "label:node-role.kubernetes.io/worker"})
        record = {**self.record(own), "installation": "second", "installationNamespace": "elsewhere"}
        taint = {"key": "draino/outdated", "effect": "PreferNoSchedule"}
        marks = {"draino/record": json.dumps(record), "draino/tainted-by": "elsewhere/second"}
        spec = {"unschedulable": True, "taints": [taint]}
        self.api.patch("Node", theirs, {"metadata": {"annotations": marks}, "spec": spec})
        self.annotate(team, pod, {"draino/eviction-requested": "1"})
        # So that the lapse is soon seen.
        self.api.patch("Lease", self.installation.name, {"spec": {"leaseDurationSeconds": 1}}, "leaving")
        before = self.nodes()[theirs], self.marks(team, pod)

        self.assertIn("there is no trace of leaving/drainoo", self.uninstall("drainoo", "-n", "leaving", status=2))
        self.assertIn("there is elsewhere/second, leaving/draino-leaving", self.uninstall(status=2))
        self.api.patch("Deployment", "draino-leaving", {"spec": {"replicas": 1}}, "leaving")
        self.assertIn("still has the Deployment", self.uninstall("-n", "leaving", status=2))
        self.api.patch("Deployment", "draino-leaving", {"spec": {"replicas": 0}}, "leaving")
        self.assertEqual(self.writes(), [])

        reads = [{"apiGroups": ["*"], "resources": ["*"], "verbs": ["get", "list"]}]
        self.api.create(objects.manifest("ClusterRole", "reader", rules=reads))
        role, subjects = {"kind": "ClusterRole", "name": "reader"}, [{"kind": "User", "name": "reader"}]
        self.api.create(objects.manifest("ClusterRoleBinding", "reader", roleRef=role, subjects=subjects))
        may_read = ["kubectl", "auth", "can-i", "list", "nodes", "--as=reader"]
        wait_for("the role", lambda: self.execute(may_read, (0, 1)) == "yes\n")
        refused = self.execute([program("drainoctl"), "uninstall", "-n", "leaving", "--force", "--as=reader"], (2,))
        self.assertRegex(refused, rf"(?s)kept +lease/leaving/draino-leaving .*failed +node/{own} .*cannot patch nodes")

        report = self.uninstall("draino-leaving", "--force")
        self.assertEqual(report["left"].keys(), {f"node/{theirs}", f"node/{forged}", f"pod/{team}/{pod}"})
        self.assertEqual((self.nodes()[theirs], self.marks(team, pod)), before)
        for node in (own, forged):
            left = self.nodes()[node]
            self.assertEqual((left["annotations"], left["spec"]), ({}, {}))
            self.assertIn("node-role.kubernetes.io/worker", left["labels"])

    def test_a_cordon_stays_wherever_the_node_may_be_unfit_and_a_lost_lease_is_no_obstacle(self):
        at, fault = objects.timestamp(), {"triggers": [f"{BAD}=True"]}
        base = {"version": 1, "installation": "draino-leaving", "installationNamespace": "leaving", "ownCordon": True}
        base.update(policy="platform", state="drained", cordonedAt=at, longestTrigger="0s")
        failed = {"actions": ["reboot"], "stage": "failed", "startedAt": at}
        records = {
            "quarantined": {**fault, "quarantined": True},
            "has not worked": {"planned": True, "repair": failed},
            "its provider": {"planned": True, "notice": "spot"},
            "someone asked": {"policy": "request", "planned": True},
            "may last: taint": {"triggers": ["taint example.com/bad"]},
            "not Ready": {"planned": True},
            "cannot be read": {"version": 2},
            "Unheard is True": {"planned": True},
            "": fault,
        }
        nodes = {reason: self.node("none") for reason in records}
        for reason, node in nodes.items():
            self.api.cordon_as("draino", node)
            self.annotate_node(node, {"draino/record": json.dumps({**base, **records[reason]})})
            self.set_condition(node, status="False")
        self.set_condition(nodes["not Ready"], "Ready", "Unknown")
        self.set_condition(nodes["Unheard is True"], "Unheard")
        kept = self.uninstall(status=1)["kept"]
        self.assertFalse(self.is_cordoned(nodes.pop("")))
        for reason, node in nodes.items():
            self.assertIn(reason, kept[f"node/{node}"])
            self.assertTrue(self.is_cordoned(node))
        self.uninstall("--force")
        self.assertEqual([reason for reason, node in nodes.items() if self.is_cordoned(node)], [])

    def test_a_later_fault_or_a_persons_cordon_keeps_a_node_out_but_planned_work_and_a_finished_reboot_do_not(self):
        self.start()
        faults = self.team(conditions=[BAD, "DiskDying"], taints=["example.com/bad"])
        rolling, planning = self.team(), self.team(planned=True)
        rebooting = self.team(conditions=["RebootRequired"], afterDrain="patch")
        second, tainted, recordoned = self.pool(faults, 3)
        (rolled,), (planned,), (rebooted,) = (self.pool(team, 1) for team in (rolling, planning, rebooting))
        # Its policy selects every node, but it is granted none of these.
        self.team(conditions=["Harmless"])
        self.set_condition(planned, "Harmless")
        self.agent.boot(rebooted)
        # Planned work leaves the last cordon to faults.
        self.node("spare")
        self.edit(rolling, roll="r1")
        self.api.set_condition(rebooted, {**objects.condition("RebootRequired"), "reason": "DrainoAgent"})
        for node in (second, tainted, recordoned, planned):
            self.set_condition(node)
        for node in (second, tainted, recordoned, planned, rolled):
            self.wait_for_state(node, "drained")
        self.wait("the mark", lambda: PATCH_MARK in self.nodes()[rebooted]["annotations"])
        self.assertEqual(self.service.terminate(), 0)

        self.set_condition(second, "DiskDying")
        self.execute(["kubectl", "taint", "node", tainted, "example.com/bad:NoSchedule"], (0,))
        self.set_condition(rolled)
        for node in (second, tainted, recordoned):
            self.set_condition(node, status="False")
        for verb in ("uncordon", "cordon"):
            self.execute(["kubectl", verb, recordoned], (0,))
        report = self.uninstall(status=1)
        reasons = {second: "DiskDying=True", tainted: "taint example.com/bad", rolled: f"{BAD}=True", rebooted: "begun"}
        for node, reason in reasons.items():
            self.assertIn(reason, report["kept"][f"node/{node}"])
            self.assertTrue(self.is_cordoned(node))
        self.assertEqual(report["left"], {f"node/{recordoned}": "someone else set it"})
        self.assertFalse(self.is_cordoned(planned))

        self.agent.boot(rebooted)
        self.set_condition(second, "DiskDying", "False")
        self.set_condition(rolled, status="False")
        self.execute(["kubectl", "taint", "node", tainted, "example.com/bad-"], (0,))
        self.uninstall()
        self.assertEqual([node for node in (*reasons, recordoned) if self.is_cordoned(node)], [recordoned])
        self.assertEqual(self.nodes()[rebooted]["conditions"], {"Ready"})

    def test_what_a_damaged_annotation_keeps_in_place_is_listed_and_keeps_the_lease(self):
        self.start()
        team, site = self.team(), self.site(SURGE, policy=OWN_POLICY)
        own, unproven, traced = self.pool(team, 3)
        self.fail_sites(site, kind="OwnFault")
        for node in (own, unproven):
            self.set_condition(node)
            self.wait_for_state(node, "drained")
        self.wait_for_surge(site)
        self.assertEqual(self.service.terminate(), 0)
        for node in (own, unproven):
            self.annotate_node(node, {"draino/record": "{oops"})
        self.api.patch("Node", unproven, {"metadata": {"managedFields": [{}]}})
        self.annotate(site.team, site.pod, {DETACHED: "{oops"})
        self.annotate_node(traced, {"draino/tainted-by": "old/gone"})
        pod, lease = f"pod/{site.team}/{site.pod}", "lease/leaving/draino-leaving"

        before = self.nodes()[own]
        kept = self.uninstall("draino-leaving", "-n", "leaving", "--force", status=1)["kept"]
        self.assertIn("may be another installation's", kept[f"node/{own}"])
        self.assertIn("runs on with no ReplicaSet", kept[pod])
        self.assertIn(lease, kept)
        self.assertEqual((self.nodes()[own], self.marks(site.team, site.pod)), (before, {DETACHED: "{oops"}))

        self.annotate_node(traced, {"draino/tainted-by": None})
        self.api.delete("Pod", site.pod, site.team)
        kept = self.uninstall("--force", status=1)["kept"]
        self.assertEqual(kept.keys() - {f"{lease}-rolls"}, {f"node/{unproven}", lease})
        self.assertTrue(self.is_cordoned(unproven))
        self.assertEqual((self.nodes()[own]["annotations"], self.nodes()[own]["spec"]), ({}, {}))
