"""Surges, with the real controllers and scheduler."""

import json
from concurrent.futures import ThreadPoolExecutor

from localcluster import objects
from localcluster.process import run
from owners import DETACHED, HANDSHAKE, HASH, ON_CORDON, REQUESTED, SURGE, OwnerTest

CLOSED_BUDGETS = [{"min_available": 1}, {"min_available": "100%"}, {"max_unavailable": 0}]
OPEN_BUDGET = {"max_unavailable": 1}


def rolling(max_surge):
    return {"rollingUpdate": {"maxSurge": max_surge, "maxUnavailable": 1}}


class SurgeTest(OwnerTest):
    def set_ready(self, team, pod, ready):
        condition = {"type": "Ready", "status": str(ready), "lastTransitionTime": objects.timestamp()}
        self.api.patch("Pod", pod, {"status": {"conditions": [condition]}}, team, "status")

    def test_a_single_replica_moves_under_each_budget_and_always_has_a_ready_endpoint(self):
        self.start()
        sites = [self.site(SURGE, budget) for budget in (*CLOSED_BUDGETS, OPEN_BUDGET, None)]
        plain = self.site({"surge": False})  # Shows that the watch does see an outage.
        self.fail_sites(*sites, plain)
        self.wait_for_surge(*sites)
        self.assert_not_evicted(*(site.pod for site in sites))
        for site in sites:
            metadata = self.api.get("Pod", site.pod, site.team)["metadata"]
            self.assertEqual([owner["kind"] for owner in metadata["ownerReferences"]], ["Deployment"])
            self.assertNotIn(HASH, metadata["labels"])
        self.wait("the outage", lambda: self.endpoints.outages(plain.team, "app"))
        self.let_start(*sites, plain)
        for site in sites:
            self.assert_moved(site)
            self.wait_for_state(site.node, "drained")
            self.wait_for_event(site.team, site.pod, "PodDetached")
            self.assertEqual(self.api.get("Deployment", "app", site.team)["metadata"]["generation"], 1)
        self.assert_moved(plain, outages=1)

    def test_kubectl_drain_gets_past_each_closed_budget_with_no_outage_and_draino_writes_to_no_node(self):
        self.start()
        sites = [self.site(ON_CORDON, budget) for budget in CLOSED_BUDGETS]
        unheld = self.site(ON_CORDON, OPEN_BUDGET)
        self.settle()
        with ThreadPoolExecutor(4) as pool:
            commands = [["kubectl", "drain", site.node, "--timeout=90s"] for site in (*sites, unheld)]
            drains = [pool.submit(run, command, self.cluster.environment()) for command in commands]
            self.wait_for_surge(*sites)
            # An open budget lets kubectl evict at once, which only a webhook could stop.
            self.wait("the outage", lambda: self.endpoints.outages(unheld.team, "app"))
            self.let_start(*sites, unheld)
            for drain in drains:
                self.assertIn("drained", drain.result())
        for site in sites:
            self.assert_moved(site)
        self.assert_moved(unheld, outages=1)
        self.assertEqual(self.patches(unheld.team), [])
        self.assert_untouched(*(site.node for site in (*sites, unheld)))

    def test_an_autoscalers_taint_starts_the_replacement_as_a_cordon_does(self):
        self.start()
        taints = ("karpenter.sh/disrupted", "ToBeDeletedByClusterAutoscaler")
        sites = [self.site(ON_CORDON, CLOSED_BUDGETS[0]) for _ in taints]
        self.settle()
        for site, key in zip(sites, taints):
            self.api.patch("Node", site.node, {"spec": {"taints": [{"key": key, "effect": "NoSchedule"}]}})
        self.wait_for_surge(*sites)
        self.let_start(*sites)
        for site in sites:
            self.assert_moved(site)
        self.assert_untouched(*(site.node for site in sites))

    def test_no_more_than_max_surge_pods_are_detached_at_once(self):
        self.start()
        site = self.site(SURGE, {"max_unavailable": 0}, replicas=5, strategy=rolling(2))
        self.fail_sites(site)
        self.wait("two replacements", lambda: len(self.api.items("Pod", site.team, fields="status.phase=Running")) == 7)
        self.assert_not_evicted(*site.pods)
        self.assertEqual(len(self.marked(site.team, DETACHED)), 2)

        # Nothing ties a replacement to one pod, so both pods wait for both replacements.
        elsewhere = f"spec.nodeName!={site.node}"
        first, second = self.api.items("Pod", site.team, fields=elsewhere)
        self.set_ready(site.team, first["metadata"]["name"], True)
        self.assert_not_evicted(*site.pods)
        self.set_ready(site.team, second["metadata"]["name"], True)
        self.wait("two more replacements", lambda: len(self.api.items("Pod", site.team, fields=elsewhere)) == 4)
        self.settle()
        self.assertEqual(len(self.marked(site.team, DETACHED)), 2)
        self.assertEqual(len(self.endpoints.ready(site.team, "app")), 5)
        self.let_start(site)
        self.assert_moved(site, replicas=5)

    def test_after_the_timeout_the_pod_is_attached_again_and_the_node_says_why_it_is_blocked(self):
        self.start("--surge-timeout=2s")
        site = self.site(SURGE)
        self.fail_sites(site)
        self.wait_for_state(site.node, "blocked")
        self.assert_stayed(site)
        self.wait_for_event(site.team, site.pod, "SurgeTimedOut")
        self.wait_for_pod_report(site.team, site.pod, "not Ready")

    def test_it_waits_for_a_rollout_and_for_min_ready_seconds_and_asks_only_after_the_surge(self):
        self.start()
        rolled, slow = self.site(SURGE), self.site(SURGE, minReadySeconds=3)
        asked = self.site({**SURGE, **HANDSHAKE})
        self.cordon(rolled.node)  # Keeps the new version's pod off the node.
        self.api.patch("Deployment", "app", {"spec": {"template": {"metadata": {"labels": {"v": "2"}}}}}, rolled.team)
        self.wait("the rollout to begin", lambda: len(self.api.items("Pod", rolled.team)) == 2)
        self.fail_sites(rolled, slow, asked)
        self.wait_for_surge(slow, asked)
        self.wait_for_pod_report(rolled.team, rolled.pod, "rollout")
        self.assert_not_evicted(rolled.pod)
        self.assertEqual((self.patches(rolled.team), self.marked(asked.team, REQUESTED)), ([], []))
        self.let_start(rolled, slow, asked)
        self.wait_for_request(asked.team, asked.pod)
        self.answer(asked)
        for site in (rolled, slow, asked):
            self.assert_moved(site)
        (replacement,) = self.api.items("Pod", slow.team)
        (ready,) = [each for each in replacement["status"]["conditions"] if each["type"] == "Ready"]
        waited = self.wait_for_eviction(slow.pod).time - objects.parse_time(ready["lastTransitionTime"])
        self.assertGreaterEqual(waited.total_seconds(), 3)

    def test_a_pod_that_cannot_surge_is_evicted_in_the_ordinary_way_and_the_status_says_why(self):
        self.start()
        team = self.owner(SURGE)
        node = self.node(team)
        reasons = {
            self.pod(team, node): "Deployment",
            self.deploy(team, "recreated", strategy={"type": "Recreate"})[0]: "Recreate",
            self.deploy(team, "no-surge", strategy=rolling(0))[0]: "maxSurge",
            self.deploy(team, "mounting", pod_spec={"volumes": [self.volume(team)[0]]})[0]: "one node",
        }
        (served,), (budgeted,), (unready,) = (self.deploy(team, name) for name in ("served", "budgeted", "unready"))
        hashes = {pod: {HASH: self.api.get("Pod", pod, team)["metadata"]["labels"][HASH]} for pod in (served, budgeted)}
        self.api.create(objects.service("by-hash", team, hashes[served]))
        self.budget(team, "by-hash", hashes[budgeted])
        self.kubelet.delay_ready(team, unready)
        self.set_ready(team, unready, False)
        reasons.update({served: "a Service selects", budgeted: "Budget selects", unready: "not Ready"})
        lost = self.site(SURGE)
        self.set_condition(lost.node, "Ready", "False")
        for namespace in (team, lost.team):
            self.kubelet.delay_exit(namespace)
        self.fail_node(node)
        self.set_condition(lost.node)
        for pod, reason in reasons.items():
            self.wait_for_eviction(pod)
            self.wait_for_pod_report(team, pod, reason)
        self.wait_for_eviction(lost.pod)
        self.wait_for_pod_report(lost.team, lost.pod, "not Ready")
        self.assertEqual(self.patches(team) + self.patches(lost.team), [])

    def test_a_forged_note_of_detachment_is_removed_and_moves_nothing(self):
        self.start()
        garbled, plausible = self.site(SURGE), self.site(SURGE)
        installation = f"{self.installation.namespace}/{self.installation.name}"
        note = {"version": 1, "installation": installation, "hash": "h", "replicaSet": "r", "replicaSetUid": "1"}
        self.annotate(garbled.team, garbled.pod, {DETACHED: "[" * 10_000})
        self.annotate(plausible.team, plausible.pod, {DETACHED: json.dumps({**note, "since": objects.timestamp()})})
        for site in (garbled, plausible):
            self.assert_stayed(site)
