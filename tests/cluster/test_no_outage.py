"""A roll keeps workloads up with nothing set for them, and finishes beside operators and an autoscaler."""

import json

from localcluster import add_ons, objects, program
from patching import PatchingTest, named
from turns import ROLL

ON_COMPLETION = {"cluster-autoscaler.kubernetes.io/safe-to-evict": "on-completion"}


class AddOnTest(PatchingTest):
    def audit(self, *flags, status):
        """With these flags in place of the running service's."""
        return json.loads(self.execute([program("drainoctl"), "audit", "-o", "json", "--", *flags], status))

    def test_with_audits_suggestion_only_workloads_that_cannot_have_two_pods_have_an_outage_and_it_names_them(self):
        team = self.namespace("add-ons")
        for kind in ("PodDisruptionBudget", "ReplicaSet", "Deployment", "StatefulSet", "DaemonSet"):
            self.stack.callback(self.api.delete, kind, namespace=team)
        nodes = self.zoned_pool(team, add_ons.NODES)
        add_ons.create(self.api, team)
        unavoidable = {f"{team} {workload}" for workload in add_ons.CANNOT_HAVE_TWO_PODS}

        before = self.audit("--roll=r1", status=1)
        self.assertLess(before["drainable"], len(nodes) / 2)
        self.assertEqual(
            [each["setting"] for each in before["suggestion"]],
            ["evictStatefulSetPods: true", "evictEmptyDirPods: true", "allowPodPatch: true"],
        )
        self.assertEqual(named(before["outagesWithSuggestion"]), unavoidable)
        flags = [each["where"].rpartition(" ")[2] for each in before["suggestion"]]
        after = self.audit("--roll=r1", *flags, status=0)
        self.assertEqual((after["drainable"], named(after["outages"]), after["suggestion"]), (8, unavoidable, []))

        outages = self.watch_outages()
        self.start(f"--node-selector=tenant={team}", "--roll=r1", "--after-drain=reboot", "--max-concurrent-drains=2", *flags)
        self.wait_until_back(*nodes)
        self.assertEqual(set(outages.seconds()), unavoidable)
        fewest = {name: outages.fewest_ready(f"{team} {name}") for name in ("Deployment/gateway", "StatefulSet/alerts")}
        self.assertGreaterEqual(min(fewest.values()), 2, fewest)


class OperatorTest(PatchingTest):
    def guarded_pod(self, team, node, name):
        """A pod that only its node can run, under a budget that allows no disruption."""
        pod = self.pod(team, node, name, labels={"app": f"{name}-{node}"}, nodeSelector={"kubernetes.io/hostname": node})
        self.budget(team, f"{name}-{node}", min_available=1)
        return pod

    def test_a_budget_that_its_operator_opens_on_the_cordon_lets_the_node_roll(self):
        self.start()
        team = self.team()
        nodes = self.pool(team, 3)
        self.spread(team, objects.stateful_set, "db", 2)
        self.api.patch("Pod", "db-0", {"metadata": {"labels": {"role": "primary"}}}, team)
        self.api.create(objects.disruption_budget("primary", team, {"role": "primary"}, min_available=1))

        def switch_over():
            pods = sorted(self.api.items("Pod", team), key=lambda pod: "role" not in pod["metadata"]["labels"])
            if len(pods) == 2 and objects.is_ready(pods[1]) and self.is_cordoned(pods[0]["spec"]["nodeName"]):
                for pod, role in ((pods[1], "primary"), (pods[0], None)):
                    self.api.patch("Pod", pod["metadata"]["name"], {"metadata": {"labels": {"role": role}}}, team)

        self.stand_in(switch_over)
        outages = self.watch_outages()
        self.edit(team, **ROLL, evictStatefulSetPods=True)
        self.wait_for_roll(team, done=len(nodes))
        self.assertEqual(outages.seconds(), {})

    def test_a_storage_pods_budget_that_goes_once_its_users_have_left_lets_every_node_roll(self):
        self.start()
        team = self.team()
        nodes = self.pool(team, 3)
        self.deploy(team, "user", replicas=4)
        storage = {node: self.guarded_pod(team, node, "storage") for node in nodes}

        def release_storage():
            for node in filter(self.is_cordoned, nodes):
                if not self.api.items("Pod", team, "app=user", f"spec.nodeName={node}"):
                    self.api.delete("PodDisruptionBudget", f"storage-{node}", team)

        self.stand_in(release_storage)
        self.edit(team, **ROLL, settleTimeout="1m")
        self.wait_until_back(*nodes)
        self.assertEqual([self.evictions(pod)[-1].status for pod in storage.values()], [201] * 3)
        self.assertEqual(self.endpoints.outages(team, "user"), [])

    def test_jobs_that_keep_landing_are_waited_for_behind_the_cordon_and_never_evicted(self):
        self.start()
        team = self.team()
        nodes = self.pool(team, 3)
        jobs = {node: self.pod(team, node, "job", annotations=ON_COMPLETION) for node in nodes}
        self.edit(team, **ROLL)
        # On a node that is not cordoned, the next job would have landed before this one ends.
        for node, job in jobs.items():
            self.wait_for_state(node, "incomplete")
            self.assertEqual((self.agent.reboots[node], self.evictions(job)), (0, []))
            self.api.delete("Pod", job, team)
        self.wait_for_roll(team, done=3)

    def test_a_full_pool_rolls_by_the_pending_pods_that_make_an_autoscaler_add_a_node(self):
        self.start()
        team = self.team()
        nodes = self.pool(team, 4)
        for name, replicas in (("web", 3), ("single", 1)):
            self.deploy(team, name, replicas, {"cpu": "7"})
        added = []

        def scale_up():
            unschedulable = [pod for pod in self.api.items("Pod", team) if "Unschedulable" in str(pod["status"])]
            if unschedulable and not added:
                added.extend(self.pool(team, 1, first=len(nodes)))

        self.stand_in(scale_up)
        outages = self.watch_outages()
        self.edit(team, **{**ROLL, "maxConcurrentDrains": 3})
        self.wait_for_roll(team, done=4, total=4)
        self.assertEqual((outages.seconds(), outages.fewest_ready(f"{team} Deployment/web"), len(added)), ({}, 3, 1))

    def test_a_full_pool_with_no_autoscaler_rolls_one_node_at_a_time_if_its_pods_may_wait(self):
        self.start()
        team = self.team()
        nodes = self.pool(team, 3)
        self.deploy(team, "web", 3, {"cpu": "7"}, strategy={"rollingUpdate": {"maxUnavailable": 2}})
        self.record_from_now()
        self.edit(team, **{**ROLL, "maxConcurrentDrains": 3})
        self.wait_for_roll(team, done=3)
        self.assertEqual((self.fewest_serving(nodes), self.fewest_ready(team, "web")), (2, 2))

    def test_a_roll_that_waits_for_the_last_cordon_slot_says_so_in_the_status(self):
        self.start()
        team = self.team()
        self.cordon(self.pool(team, 1, {"spare": "true"}, first=5)[0])
        self.pool(team, 2)
        self.edit(team, **ROLL, maxCordoned=1)
        self.wait_for_roll(team, done=1)
        self.wait("the roll to say why", lambda: "maxCordoned" in self.roll(team).get("held", ""))
