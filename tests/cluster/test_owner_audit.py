"""drainoctl audit, and what a team that has only the stock edit role can ask."""

import json

import yaml

from drainoctl_harness import DrainoctlTest
from localcluster import objects
from owners import OWN_POLICY, SURGE, OwnerTest

QUESTION, ANSWER = "draino/question", "draino/answer"
MESH = {"volumes": [{"name": name, "emptyDir": {}} for name in ("istio-envoy", "istio-data")]}


class AuditTest(DrainoctlTest, OwnerTest):
    def stateful_set(self, team, name, **spec):
        deployment = objects.deployment(name, team, 1, nodeSelector={"tenant": team}, **spec)
        self.api.create(objects.manifest("StatefulSet", name, team, spec={**deployment["spec"], "serviceName": name}))
        self.wait(f"{name}-0", lambda: (pod := self.api.find("Pod", f"{name}-0", team)) and objects.is_ready(pod))

    def only_on(self, team, create):
        """Gives the workload a new node of its own."""
        node = self.node(team)
        create()
        self.cordon(node)
        return node

    def test_applying_only_what_audit_suggests_makes_every_node_drainable_and_they_do_drain(self):
        self.start()
        teams, nodes = [self.namespace() for _ in range(3)], []
        for team in teams:
            for kind in ("PodDisruptionBudget", "Service", "ReplicaSet", "Deployment", "StatefulSet"):
                self.stack.callback(self.api.delete, kind, namespace=team)
            nodes.append(self.only_on(team, lambda: self.deploy(team, "meshed", 2, MESH)))
            nodes.append(self.only_on(team, lambda: self.stateful_set(team, "db", **MESH)))
            nodes.append(self.only_on(team, lambda: self.deploy(team, "single", 1, MESH)))
            self.budget(team, "single", min_available=1)
            self.node(team)
        for node in nodes:
            self.cordon(node, False)
        flags = ["--", f"--namespace={self.installation.namespace}", "--allow-pod-patch", "KernelDeadlock"]
        before = self.drainoctl_json("audit", *flags, status=1)
        self.assertEqual((before["nodes"], before["drainable"], len(before["findings"])), (12, 3, 9))

        scratch, workloads = set(), {team: [] for team in teams}
        for finding in before["findings"]:
            fix = yaml.safe_load(finding["fix"])
            scratch.update(fix.pop("scratchVolumes", []))
            workloads[finding["namespace"]] += fix.pop("workloads", [])
            self.assertEqual(fix, {})
        for team, entries in workloads.items():
            self.write_policy(team, json.dumps({"workloads": entries}))
        self._flags = [f"--scratch-volume={name}" for name in scratch]
        self.crash()
        for team in teams:
            self.wait_for_status(team, accepted=True)
        after = self.drainoctl_json("audit")
        self.assertEqual((after["nodes"], after["drainable"], after["findings"]), (12, 12, []))
        self.assert_only_read()

        self.settle()
        for node in nodes:
            self.set_condition(node)
        for node in nodes:
            self.wait_for_state(node, "drained")
        self.assertEqual([self.endpoints.outages(team, "single") for team in teams], [[], [], []])

    def test_a_team_with_no_grant_asks_the_service_and_learns_only_of_its_own(self):
        self.start()
        site = self.site({"selector": "app=other", **SURGE}, {"min_available": 1})
        stranger = self.namespace("stranger")
        secret_node = self.node(stranger)
        secret_pods = self.pod(stranger, site.node, "secret", volumes=MESH["volumes"]), self.pod(stranger, secret_node)
        self.become(site.team)
        self.settle()
        as_team = ("-n", site.team)
        mended = json.dumps({"workloads": [SURGE]})

        audit = self.drainoctl_json("audit", *as_team, status=1)
        (finding,) = audit["findings"]
        self.assertEqual((audit["nodes"], audit["drainable"], finding["workload"]), (1, 0, "Deployment/app"))
        self.assertEqual(yaml.safe_load(finding["fix"]), {"workloads": [{"selector": "app=app", "surge": True}]})
        self.assertEqual(self.drainoctl_json("audit", *as_team, "-f", "-", stdin=mended)["findings"], [])
        self.assertIn('unknown key "serge"', self.drainoctl("audit", *as_team, "-f-", stdin="workloads: [{serge: 1}]", status=1))

        refused = self.drainoctl_json("plan", *as_team, "--node", site.node, status=1)
        surged = self.drainoctl_json("plan", *as_team, "--node", site.node, "-f", "-", stdin=mended)
        for plan, reason in ((refused, "allows no disruption"), (surged, "surge")):
            ((pod,),) = [node["pods"] for node in plan["nodes"]]
            self.assertEqual((pod["name"], pod["action"], pod["destination"]), (site.pod, "evict", None))
            self.assertIn(reason, pod["reason"])
        hidden, missing = (self.drainoctl("plan", *as_team, "--node", name, status=2) for name in (secret_node, "nowhere"))
        self.assertEqual(hidden.replace(secret_node, "nowhere"), missing)

        self.fail_sites(site)
        self.wait_for_pod_report(site.team, site.pod, "allows no disruption")
        status = self.drainoctl("status", *as_team)
        self.assertRegex(status, f"{site.pod} +{site.node} +evict")
        live = self.drainoctl_json("plan", *as_team, status=1)
        for secret in (stranger, secret_node, *secret_pods):
            self.assertNotIn(secret, json.dumps([audit, refused, surged, live, status, self.annotations(site.team)]))
        self.assertEqual(self.annotations(site.team).keys() & {QUESTION, ANSWER}, set())

    def test_a_granted_team_tries_a_policy_on_its_own_nodes(self):
        self.start()
        team = self.owner(**OWN_POLICY)
        failing, spare = self.node(team), self.node(team)
        pod = self.pod(team, failing, nodeSelector={"tenant": team})
        self.pod(self.namespace(), failing, volumes=MESH["volumes"])
        self.set_condition(failing, "DiskFailing")
        self.become(team)
        self.settle()
        self.assertEqual(self.drainoctl_json("plan", "-n", team)["nodes"], [])
        tried = json.dumps({**OWN_POLICY, "conditions": ["DiskFailing"]})
        plan = self.drainoctl_json("plan", "-n", team, "-f", "-", stdin=tried, status=1)
        (node,) = plan["nodes"]
        self.assertEqual((node["name"], node["action"], node["cordons"]), (failing, "drain", True))
        self.assertEqual([(each["name"], each["destination"]) for each in node["pods"]], [(pod, spare)])
        self.assertEqual(node["obstacle"], "pods of other namespaces stay (1)")
        self.assertIn("conditions", [change["field"] for change in plan["changes"]])
        self.assert_untouched(failing)

    def test_a_bad_question_is_refused_and_a_silent_service_is_named(self):
        self.start()
        team = self.owner(SURGE)
        question = json.dumps({"version": 1, "id": "q1", "command": "reboot"})
        self.api.patch("ConfigMap", objects.CONFIG_NAME, {"metadata": {"annotations": {QUESTION: question}}}, team)
        answer = json.loads(self.wait("a refusal", lambda: self.annotations(team).get(ANSWER)))
        self.assertIn("plan, audit", answer["refusal"])
        self.become(team)
        self.crash(lambda: self.assertIn("is not answering", self.drainoctl("audit", "-n", team, status=2)))
