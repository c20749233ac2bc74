"""What drainoctl plan says of PodDisruptionBudgets, compared with the API server's answer to a dry-run eviction."""

import itertools

from drainoctl_harness import DrainoctlTest
from harness import BAD, unique
from localcluster import ApiError, objects
from localcluster.api import path_of

OPEN = {"disruptionsAllowed": 1, "currentHealthy": 2, "desiredHealthy": 1}
JUST_MET = {"disruptionsAllowed": 0, "currentHealthy": 1, "desiredHealthy": 1}
SHORT = {"disruptionsAllowed": 0, "currentHealthy": 0, "desiredHealthy": 1}
SYNC_FAILED = {
    "type": "DisruptionAllowed",
    "status": "False",
    "reason": "SyncFailed",
    "message": "found no controller",
    "lastTransitionTime": objects.timestamp(),
}

# The statuses of the budgets that select the pod. No disruption controller runs here, so they stay as written.
BUDGETS = {
    "open": [OPEN],
    "just met": [JUST_MET],
    "short": [SHORT],
    "asks for none": [{**SHORT, "desiredHealthy": 0}],
    "stale and open": [{**OPEN, "observedGeneration": 0}],
    "stale and short": [{**SHORT, "observedGeneration": 0}],
    "sync failed": [{**JUST_MET, "conditions": [SYNC_FAILED]}],
    "two": [OPEN, OPEN],
}
PODS = ("ready", "unready", "pending", "terminating")
UNHEALTHY_POLICIES = (None, "IfHealthyBudget", "AlwaysAllow")
NO_LIMITS = (
    "--drain-buffer=0s --max-concurrent-drains=1000 --cluster-max-concurrent-drains=1000 --max-cordoned=100% "
    "--cluster-max-cordoned=100% --capacity-check=off"
).split()


class PlanBudgetsTest(DrainoctlTest):
    def budgets(self, namespace, labels, statuses, unhealthy_policy):
        for status in statuses:
            budget = objects.disruption_budget(unique("budget"), namespace, labels)
            budget["spec"]["unhealthyPodEvictionPolicy"] = unhealthy_policy
            name = self.api.create(budget)["metadata"]["name"]
            change = {"status": {"observedGeneration": 1, "expectedPods": 2, **status}}
            self.api.patch("PodDisruptionBudget", name, change, namespace, "status")

    def pod_on_a_bad_node(self, namespace, labels, state):
        """The pod is named as its node."""
        name = self.node("nobody")
        self.kubelet.set_dead(name)
        self.set_condition(name)
        self.api.create(objects.pod(name, namespace, name, labels, terminationGracePeriodSeconds=300))
        if state != "pending":
            ready = {"type": "Ready", "status": str(state != "unready")}
            self.api.patch("Pod", name, {"status": {"phase": "Running", "conditions": [ready]}}, namespace, "status")
        if state == "terminating":
            self.api.delete("Pod", name, namespace)
        return name

    def server_refuses(self, namespace, pod):
        eviction = {"apiVersion": "policy/v1", "kind": "Eviction", "metadata": {"name": pod}}
        try:
            self.api.request("POST", path_of("Pod", pod, namespace, "eviction") + "?dryRun=All", eviction)
        except ApiError as error:
            self.assertRegex(str(error), "(?i)disruption ?budget")
            return True
        return False

    def test_the_plan_agrees_with_the_eviction_handler_for_every_pod_and_budget(self):
        team, cases = self.namespace(), {}
        self.stack.callback(self.api.delete, "PodDisruptionBudget", namespace=team)
        for case in itertools.product(BUDGETS, UNHEALTHY_POLICIES, PODS):
            labels = {"app": unique("app")}
            self.budgets(team, labels, BUDGETS[case[0]], case[1])
            cases[case] = self.pod_on_a_bad_node(team, labels, case[2])

        plan = {node["name"]: node for node in self.drainoctl_json("plan", "--", *NO_LIMITS, BAD, status=1)["nodes"]}
        planned = {case: "PodDisruptionBudget" in (plan[name]["obstacle"] or "") for case, name in cases.items()}
        served = {case: self.server_refuses(team, name) for case, name in cases.items()}
        self.assertEqual({case: planned[case] for case in cases if planned[case] != served[case]}, {})
        self.assertEqual(set(served.values()), {True, False})
        self.assertIn("found no controller", plan[cases["sync failed", None, "ready"]]["pods"][0]["reason"])
