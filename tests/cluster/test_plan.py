"""drainoctl plan and validate --cluster, compared with what the service then does."""

import shlex

from drainoctl_harness import DrainoctlTest
from harness import ANY_BAD_NODE, BAD
from localcluster import free_port


class PlanTest(DrainoctlTest):
    def test_the_service_does_what_the_plan_said_and_the_plan_writes_nothing(self):
        self.start(extraArgs=["--max-grace-period=20s"])
        careful = self.tenant(ANY_BAD_NODE + "protectedPodAnnotations: keep\nmaxCordoned: 1")
        patient = self.tenant(ANY_BAD_NODE + "drainBuffer: 1h")
        strict = self.tenant(ANY_BAD_NODE + "capacityCheck: require")
        spare, recovering, waiting = self.node(careful), self.node(patient), self.node(patient)
        # Among nodes that are found bad at once, the first by name is cordoned first.
        drained, held = sorted(self.node(careful) for _ in range(2))
        too_full = self.node(strict)
        own_pool = {"nodeSelector": {"tenant": careful}}
        self.pod(careful, drained, **own_pool)
        self.pod(careful, drained, terminationGracePeriodSeconds=5, **own_pool)
        self.pod(careful, drained, annotations={"keep": "yes"})
        self.pod(patient, waiting)
        self.pod(strict, too_full, cpu="9")
        self.set_condition(recovering)
        self.wait_for_state(recovering, "drained")
        plan = {}

        def break_nodes_and_plan():
            for node in (drained, waiting, held, too_full):
                self.set_condition(node)
            self.set_condition(recovering, status="False")
            plan.update(self.drainoctl_json("plan", status=1))

        self.restart(while_down=break_nodes_and_plan)
        nodes = {node["name"]: node for node in plan["nodes"]}
        self.assertEqual(
            {name: (node["action"], node["fits"]) for name, node in nodes.items()},
            {
                drained: ("drain", "yes"),
                waiting: ("cordon", "yes"),
                held: ("hold", "yes"),
                too_full: ("hold", "no"),
                recovering: ("uncordon", "yes"),
            },
        )
        self.assertEqual(plan["flags"]["source"], "lease")
        evicted = [pod for pod in nodes[drained]["pods"] if pod["action"] == "evict"]
        self.assertEqual(sorted(pod["gracePeriodSeconds"] for pod in evicted), [5, 20])
        self.assertEqual({pod["destination"] for pod in evicted}, {spare})

        self.wait_for_state(drained, "incomplete")
        self.wait_for_state(recovering, None)
        self.assertIn(self.wait_for_report(careful, held, "held")["reason"], nodes[held]["reason"])
        for tenant, node, cause in ((patient, waiting, "drainBuffer (1h)"), (strict, too_full, "needs 9 CPU")):
            self.assertIn(cause, nodes[node]["reason"])
            self.wait(f"{node} to wait", lambda: cause in self.wait_for_report(tenant, node, "cordoned")["reason"])
        self.settle()
        self.assertEqual({name: self.is_cordoned(name) for name in nodes}, {n: nodes[n]["cordons"] for n in nodes})
        evictions = [each for each in self.installation.requests("create", "pods/eviction") if "team" in each.namespace]
        self.assertEqual(
            {each.name: each.body["deleteOptions"]["gracePeriodSeconds"] for each in evictions},
            {pod["name"]: pod["gracePeriodSeconds"] for pod in evicted},
        )
        self.assert_only_read()

    def test_suppositions_and_snapshots_change_nothing(self):
        self.start()
        team = self.tenant()
        node, spare = self.node(team), self.node(team)
        pod = self.pod(team, node)
        self.set_condition(spare, "Dusty")

        live = self.drainoctl_json("plan", "--node", node)
        (planned,) = live["nodes"]
        self.assertEqual((planned["policy"], planned["action"]), (f"{team}/default", "drain"))
        self.assertEqual([(each["name"], each["destination"]) for each in planned["pods"]], [(pod, spare)])

        advice = self.drainoctl("plan", "--snapshot", "-", stdin="{", status=2).split("with: ")[1]
        served = self.execute(["kubectl", "api-resources", "-o", "name"], 0)
        *command, kinds = shlex.split(advice)
        kinds = ",".join(kind for kind in kinds.split(",") if kind in served)
        for form in ("json", "yaml"):
            snapshot = self.execute([*command, kinds, "-o", form], 0)
            saved = self.drainoctl_json("plan", "--node", node, "--snapshot", "-", stdin=snapshot)
            self.assertEqual((saved["nodes"], saved["flags"]), (live["nodes"], live["flags"]))

        edit = f'nodeSelector: "*"\nconditions: [Dusty, {BAD}]\n'
        changes = self.drainoctl_json("plan", "-n", team, "-f", "-", stdin=edit)["changes"]
        self.assertIn({"subject": f"node {spare}", "field": "action", "before": "none", "after": "drain"}, changes)
        (config,) = self.drainoctl_json("validate", "--cluster", "-n", team, "-", stdin=edit)["configs"]
        self.assertEqual(
            config["cluster"],
            {"selectedNodes": 2, "outsideGrant": 0, "unreportedConditions": [BAD], "wouldCordon": [spare]},
        )
        self.assert_only_read()
        self.assert_untouched(node, spare)

    def test_no_cluster_and_no_rights_are_named(self):
        nowhere = self.cluster.write_kubeconfig("nowhere", "token", f"https://127.0.0.1:{free_port()}")
        self.assertIn("127.0.0.1", self.drainoctl("plan", "--kubeconfig", nowhere, status=2))
        self.assertIn("elsewhere", self.drainoctl("plan", "--context", "elsewhere", status=2))
        self.become(self.namespace())
        self.assertRegex(self.drainoctl("plan", status=2), "list.*nodes")
