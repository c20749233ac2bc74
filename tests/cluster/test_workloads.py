"""Drains among real Deployments, with the real scheduler and disruption controller."""

from harness import ANY_BAD_NODE, ServiceTest
from localcluster import ControlPlane, Kubelet, objects
from localcluster.control_plane import WORKLOAD_CONTROLLERS

IMPATIENT = ["--eviction-headroom=1s", "--max-grace-period=1s"]


class WorkloadTest(ServiceTest):
    @classmethod
    def setUpClass(cls):
        cluster = ControlPlane(controllers=WORKLOAD_CONTROLLERS, scheduler=True).__enter__()
        cls.addClassCleanup(cluster.__exit__)
        kubelet = Kubelet(cluster.api).__enter__()
        cls.addClassCleanup(kubelet.__exit__)
        cls.control_plane = staticmethod(lambda: (cluster, kubelet))

    def deploy(self, team, name, replicas, **spec):
        """Returns each pod's node, once all are ready. They run only on the tenant's nodes."""
        self.api.create(objects.deployment(name, team, replicas, nodeSelector={"tenant": team}, **spec))
        self.stack.callback(self.api.delete, "ReplicaSet", namespace=team)
        self.stack.callback(self.api.delete, "Deployment", name, team)
        self.wait(f"{name} to be ready", lambda: len(self.ready_pods(team, name)) == replicas)
        return self.ready_pods(team, name)

    def ready_pods(self, team, name):
        pods = filter(objects.is_ready, self.api.items("Pod", team, f"app={name}"))
        return {pod["metadata"]["name"]: pod["spec"]["nodeName"] for pod in pods}

    def budget(self, team, name, app, max_unavailable):
        self.api.apply(objects.disruption_budget(name, team, {"app": app}, max_unavailable))
        self.wait(f"{name}'s status", lambda: self.api.get("PodDisruptionBudget", name, team)["status"]["expectedPods"])

    def test_a_refusing_budget_blocks_the_node_by_name_and_the_drain_finishes_once_it_allows(self):
        self.start(extraArgs=IMPATIENT)
        team = self.tenant()
        node = self.node(team)
        pods = self.deploy(team, "api", 3)
        self.budget(team, "api-budget", "api", 0)
        spare = self.node(team)
        self.fail_node(node)
        self.assertIn("api-budget", self.wait_for_report(team, node, "blocked")["reason"])
        self.assertEqual({each.status for pod in pods for each in self.evictions(pod)}, {429})
        self.api.patch("PodDisruptionBudget", "api-budget", {"spec": {"maxUnavailable": 1}}, team)
        self.wait_for_state(node, "drained")
        self.wait("the pods to move", lambda: list(self.ready_pods(team, "api").values()) == [spare] * 3)

    def test_a_pod_under_two_budgets_is_reported_and_all_else_goes_on(self):
        self.start(extraArgs=IMPATIENT)
        team = self.tenant(ANY_BAD_NODE + "maxConcurrentDrains: 1")
        node = self.node(team)
        (torn,) = self.deploy(team, "torn", 1)
        for name in ("first-budget", "second-budget"):
            self.budget(team, name, "torn", 1)
        neighbour, following = self.pod(team, node), self.node(team)
        self.fail_node(node)
        self.wait_for_eviction(neighbour)
        self.set_condition(following)
        reason = self.wait_for_report(team, node, "blocked")["reason"]
        self.assertRegex(reason, f"{torn}.*first-budget.*second-budget")
        self.wait_for_state(following, "drained")
        self.api.delete("PodDisruptionBudget", "second-budget", team)
        self.wait_for_state(node, "drained")

    def test_with_room_for_one_require_drains_one_node_and_holds_the_other_until_a_node_is_added(self):
        self.start()
        team = self.tenant(ANY_BAD_NODE + "capacityCheck: require")
        bad = {self.node(team), self.node(team)}
        pods = self.deploy(team, "large", 2, cpu="6")
        spare = self.node(team)
        self.settle()
        for node in bad:
            self.set_condition(node)
        (drained,) = self.wait("a drained node", lambda: [node for node in bad if self.state(node) == "drained"])
        (held,) = bad - {drained}
        (staying,) = (pod for pod, node in pods.items() if node == held)
        self.wait("a pod on the spare node", lambda: spare in self.ready_pods(team, "large").values())
        reason = self.wait_for_reason(team, held, f"{staying} needs 6 CPU; the most free on a matching node is")
        self.assertIn(f"({spare})", reason)
        self.assert_not_evicted(staying)
        self.assertEqual(self.state(held), "cordoned")

        added = self.node(team)
        self.wait_for_state(held, "drained")
        self.wait("both pods to run again", lambda: set(self.ready_pods(team, "large").values()) == {spare, added})
        self.assertEqual(self.api.items("Event", team, fields="reason=FailedScheduling"), [])
