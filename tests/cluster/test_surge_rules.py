"""A surge is tried only where it can succeed, and once begun it keeps its pod."""

import contextlib
from collections import Counter

from harness import ServiceTest
from localcluster import ControlPlane, Kubelet, add_ons, objects
from localcluster.control_plane import WORKLOAD_CONTROLLERS
from owners import DETACHED, REQUESTED, SURGE
from patching import PatchingTest
from turns import ROLL

ZONE = "topology.kubernetes.io/zone"


class SurgeRuleTest(PatchingTest):
    def single_replica(self, **policy):
        """Its new pods are not ready until `let_start`."""
        return self.site(SURGE, policy={"nodeSelector": "*", "conditions": ["Bad"], **policy})

    def test_a_hard_spread_is_whole_after_a_roll(self):
        self.start()
        team = self.team()
        nodes = self.zoned_pool(team, 6)
        self.deploy(team, replicas=3, pod_spec=add_ons.spread("app"))
        self.edit(team, **ROLL)
        self.wait_for_roll(team, done=6)
        zones = {node: self.api.get("Node", node)["metadata"]["labels"][ZONE] for node in nodes}
        pods = [pod for pod in self.api.items("Pod", team) if "deletionTimestamp" not in pod["metadata"]]
        self.assertEqual(Counter(zones[pod["spec"]["nodeName"]] for pod in pods), Counter("abc"))
        self.assertEqual((self.patches(team), self.endpoints.outages(team, "app")), ([], []))

    def test_a_pod_that_anti_affinity_or_a_quota_keeps_from_surging_is_evicted_and_audit_says_so_first(self):
        self.start()
        apart, limited = self.team(), self.team()
        for team in (apart, limited):
            self.pool(team, 2, {ZONE: team})
        self.deploy(apart, pod_spec=add_ons.apart("app", ZONE))
        self.deploy(limited)
        self.quota(limited, 1)
        causes = {each["namespace"]: each["cause"] for each in self.drainoctl_json("audit")["outages"]}
        self.assertIn("anti-affinity", causes[apart])
        self.assertIn("ResourceQuota pods has too little left of pods", causes[limited])

        self.budget(limited, min_available=1)
        (finding,) = self.drainoctl_json("audit", "-n", limited, status=1)["findings"]
        self.assertIn("it cannot surge, as ResourceQuota pods", finding["fix"])
        self.api.delete("PodDisruptionBudget", "app", limited)

        for team in (apart, limited):
            self.edit(team, **ROLL)
        for team in (apart, limited):
            self.wait_for_roll(team, done=2)
            self.assertEqual(self.patches(team), [])

    def test_a_rollout_that_has_failed_is_waited_for_only_until_the_timeout(self):
        self.start()
        site = self.single_replica()
        self.let_start(site)
        change = {"spec": {"template": {"spec": {"nodeSelector": {"no-node": "has-this"}}}}}
        self.api.patch("Deployment", "app", change, site.team)
        self.wait("the rollout to stall", lambda: len(self.api.items("Pod", site.team)) == 2)
        self.fail_sites(site, kind="Bad")
        self.wait_for_pod_report(site.team, site.pod, "waits for the rollout")
        # Only now, or the timeout could pass before the wait has been seen.
        self._flags = ["--surge-timeout=8s"]
        self.crash()
        self.wait_for_state(site.node, "drained")
        self.assertEqual(self.endpoints.outages(site.team, "app"), [])

    def test_a_node_that_is_not_ready_for_a_moment_ends_no_surge_and_the_deployment_says_unavailable_meanwhile(self):
        self.start()
        site = self.single_replica()
        self.fail_sites(site, kind="Bad")
        self.wait_for_surge(site)
        self.set_condition(site.node, "Ready", "False")
        self.assert_not_evicted(site.pod)
        self.set_condition(site.node, "Ready", "True")

        def available():
            conditions = self.api.get("Deployment", "app", site.team)["status"]["conditions"]
            return {each["type"]: each["status"] for each in conditions}["Available"]

        self.wait("the Deployment to be unavailable", lambda: available() == "False")
        self.assertEqual(self.endpoints.ready(site.team, "app"), {site.pod})
        self.let_start(site)
        self.assert_moved(site)


class OwnerAdmissionTest(ServiceTest):
    """With the admission plugin that OpenShift has on."""

    def setUp(self):
        stack = contextlib.ExitStack()
        self.addCleanup(stack.close)
        flags = ["--enable-admission-plugins=OwnerReferencesPermissionEnforcement"]
        cluster = stack.enter_context(ControlPlane(None, WORKLOAD_CONTROLLERS, True, flags))
        self.control_plane = lambda kubelet=stack.enter_context(Kubelet(cluster.api)): (cluster, kubelet)
        super().setUp()

    def _check_conduct(self, installation):
        installation.replicas[-1].require_running()

    def test_a_surge_that_is_refused_takes_no_handshake_with_it(self):
        self.start(allowPodPatch=True, conditions=["Bad"], replicaCount=0)
        team = self.tenant("workloads: [{surge: true, handshake: 30m}]", grant=None)
        node = self.node(team)
        self.api.create(objects.deployment("app", team, 1))
        (pod,) = self.wait("its pod", lambda: list(filter(objects.is_ready, self.api.items("Pod", team))))
        self.fail_node(node, "Bad")

        def marks():
            return self.api.get("Pod", pod["metadata"]["name"], team)["metadata"].get("annotations", {})

        self.wait("the pod to be asked", lambda: REQUESTED in marks())
        self.assertNotIn(DETACHED, marks())
        self.wait("a warning", lambda: "ownerRef" in str(self.status(team)["warnings"]))
