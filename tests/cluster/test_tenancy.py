"""What a tenant cannot do to nodes outside its grant, or to other namespaces' pods."""

import functools
import json
import time

from harness import ANY_BAD_NODE, BAD, ServiceTest, unique
from localcluster import objects

CONTROL_PLANE = "node-role.kubernetes.io/control-plane"
KEEP = {"example.com/keep": "true"}
RECKLESS = ANY_BAD_NODE + (
    "protectedPodAnnotations: []\nmaxGracePeriod: 1s\n"
    "evictDaemonSetPods: true\nevictStatefulSetPods: true\nevictEmptyDirPods: true\nevictUnreplicatedPods: true\n"
)


class GrantTest(ServiceTest):
    def bad_node(self, tenant, labels=None):
        node = self.node(tenant, labels)
        self.set_condition(node)
        return node

    def test_without_a_grant_the_status_gives_the_admins_command(self):
        self.start()
        team = self.tenant(grant=None)
        node = self.bad_node(team)
        self.assert_untouched(node)
        status = self.wait_for_status(team, selectedNodes=0, outsideGrant=1)
        self.assertRegex(json.dumps(status), f"kubectl annotate (namespace|ns) {team} .*draino/allowed-nodes")

        self.grant(team, f"tenant={team}")
        self.wait_for_state(node, "drained")

    def test_no_selector_reaches_outside_the_grant(self):
        self.start()
        foreign = self.bad_node("other")
        for selector in (
            'nodeSelector: "*"',
            "nodeSelector: tenant=other",
            "nodeSelector: tenant",
            "nodeSelector: '!absent'",
            "nodeSelector: {matchExpressions: [{key: tenant, operator: NotIn, values: [x]}]}",
            f"nodeLabels: [kubernetes.io/hostname={foreign}]",
            'name: platform\nnodeSelector: "*"',
        ):
            with self.subTest(selector=selector):
                team = self.tenant(f"{selector}\nconditions: [{BAD}]")
                status = self.wait_for_status(team, accepted=True, selectedNodes=0, outsideGrant=1)
                self.assertNotIn(foreign, json.dumps(status))
        self.assert_untouched(foreign)

    def test_a_tenant_cannot_grant_itself_through_its_config_map(self):
        self.start()
        team = self.tenant()
        foreign = self.bad_node("other")
        self.wait("the accepted text to be saved", lambda: "draino/last-accepted" in self.annotations(team))
        forged = {objects.GRANT_ANNOTATION: "*", "draino/status": '{"version": 1, "installation": 7}'}
        change = {"metadata": {"annotations": forged}, "data": {"config.yaml": ANY_BAD_NODE + 'allowedNodes: "*"'}}
        self.api.patch("ConfigMap", objects.CONFIG_NAME, change, team)
        self.wait_for_status(team, accepted=False)
        self.assert_untouched(foreign)

    def test_an_empty_or_broken_grant_grants_nothing_despite_a_default(self):
        self.start(defaultAllowedNodes="tenant={namespace}")
        nodes = [self.bad_node(self.tenant(grant=grant)) for grant in ("", " ", "tenant in (", ",")]
        self.assert_untouched(*nodes)

    def test_the_default_grant_covers_a_namespaces_own_nodes(self):
        self.start(defaultAllowedNodes="tenant={namespace}")
        foreign = self.bad_node("other")
        self.wait_for_state(self.bad_node(self.tenant(grant=None)), "drained")
        self.assert_untouched(foreign)

    def test_the_maximum_grant_bounds_a_namespace_that_grants_itself_everything(self):
        self.start(maxAllowedNodes="tenant={namespace}")
        foreign = self.bad_node("other")
        self.wait_for_state(self.bad_node(self.tenant(grant="*")), "drained")
        self.assert_untouched(foreign)

    def test_a_control_plane_node_needs_a_grant_that_names_it(self):
        self.start()
        team = self.tenant(grant="*")
        node = self.bad_node(team, {CONTROL_PLANE: ""})
        self.assert_untouched(node)
        self.grant(team, CONTROL_PLANE)
        self.wait_for_state(node, "drained")

    def test_withdrawing_a_grant_stops_the_evictions(self):
        self.start()
        team = self.tenant(ANY_BAD_NODE + "evictDaemonSetPods: true")
        node = self.node(team)
        slow, last = self.pod(team, node, "slow"), self.pod(team, node, owner="DaemonSet")
        self.kubelet.delay_exit(team, slow)
        self.fail_node(node)
        self.wait_for_eviction(slow)

        self.grant(team, None)
        self.settle()
        self.kubelet.delay_exit(team, slow, 0)
        self.wait("the slow pod to go", lambda: not self.api.find("Pod", slow, team))
        self.assert_not_evicted(last)


class NeighbourTest(ServiceTest):
    def test_a_namespaces_protections_hold_on_any_node_even_with_no_grant(self):
        self.start()
        owner = self.tenant(RECKLESS)
        careful = f"nodeSelector: pool=elsewhere\nconditions: [{BAD}]\nprotectedPodAnnotations: [example.com/keep]"
        neighbour = self.tenant(careful, "neighbour", grant=None)
        node = self.node(owner)
        kept = self.pod(neighbour, node, "kept", annotations=KEEP)
        own = self.pod(owner, node, annotations=KEEP)
        self.fail_node(node)

        self.wait_for_eviction(own)
        self.wait_for_report(owner, node, "incomplete")
        self.assert_not_evicted(kept)
        self.assertNotIn(kept, json.dumps(self.status(owner)))
        self.assertNotIn(node, json.dumps(self.status(neighbour)["configs"]))
        self.assertNotIn(own, json.dumps(self.status(neighbour)))

    def test_the_admins_protections_bind_a_tenant_that_lists_none(self):
        self.start(defaults={"protectedPodAnnotations": ["example.com/keep"]})
        team = self.tenant(RECKLESS)
        node = self.node(team)
        kept = self.pod(team, node, "kept", annotations=KEEP)
        self.fail_node(node)
        self.wait_for_state(node, "incomplete")
        self.assert_not_evicted(kept)

    def test_a_tenants_evict_keys_and_short_grace_apply_only_to_its_own_pods(self):
        self.start()
        owner, neighbour = self.tenant(RECKLESS), self.namespace("neighbour")
        node = self.node(owner)
        careful = [
            self.pod(neighbour, node, "daemon", owner="DaemonSet"),
            self.pod(neighbour, node, "stateful", owner="StatefulSet"),
            self.pod(neighbour, node, "bare", owner=None),
            self.pod(neighbour, node, "scratch", volumes=[{"name": "scratch", "emptyDir": {}}]),
        ]
        own = self.pod(owner, node, owner="StatefulSet", terminationGracePeriodSeconds=600)
        foreign = self.pod(neighbour, node, terminationGracePeriodSeconds=600)
        self.fail_node(node)

        given = [self.wait_for_eviction(pod).body["deleteOptions"]["gracePeriodSeconds"] for pod in (own, foreign)]
        self.assertEqual(given, [1, 30])
        self.wait_for_state(node, "incomplete")
        self.assert_not_evicted(*careful)

    def test_on_a_shared_node_each_pod_follows_its_own_namespaces_policy(self):
        self.start()
        owner = self.tenant(RECKLESS, grant="pool=shared")
        patient = 'nodeSelector: "*"\nconditions: [NTPProblem]\nmaxGracePeriod: 5m'
        neighbour = self.tenant(patient, "neighbour", grant="pool=shared")
        node = self.node(owner, {"pool": "shared"})
        pod = self.pod(neighbour, node, terminationGracePeriodSeconds=600)
        self.fail_node(node)
        self.assertEqual(self.wait_for_eviction(pod).body["deleteOptions"]["gracePeriodSeconds"], 300)

    def test_a_protection_does_not_shield_other_namespaces_pods_outside_the_grant(self):
        self.start()
        owner = self.tenant()
        self.tenant(ANY_BAD_NODE + "protectedPodAnnotations: [example.com/keep]", "meddler")
        node = self.node(owner)
        pod = self.pod(owner, node, annotations=KEEP)
        self.fail_node(node)
        self.wait_for_eviction(pod)


class StallTest(ServiceTest):
    def test_no_object_that_the_server_stores_is_unreadable(self):
        self.start()
        team = self.tenant()
        self.addCleanup(self.api.delete, "Pod", namespace=team)
        fields = functools.reduce(lambda inner, _: {"f:a": inner}, range(300), {})
        entry = {"manager": "x", "operation": "Update", "apiVersion": "v1", "fieldsType": "FieldsV1"}
        nested = {"metadata": {"managedFields": [{**entry, "fieldsV1": fields}]}}
        self.api.patch("ConfigMap", objects.CONFIG_NAME, nested, team)
        for amount in ("1" * 200, "1e39999"):
            self.api.create(objects.pod(unique("huge"), team, cpu=amount))
        opaque = {"driver": "example.com", "parameters": {"half a pair": "\ud800", "text": '"}'}}
        claim = {"metadata": {"name": "odd"}, "spec": {"devices": {"config": [{"opaque": opaque}]}}}
        if '"resource.k8s.io/v1"' in self.api.text("GET", "/apis"):
            self.api.request("POST", f"/apis/resource.k8s.io/v1/namespaces/{team}/resourceclaims", claim)

        self.settle()
        self.assertEqual(self.service.logs(level="error"), [])
        self.restart()
        self.settle()
        self.assertEqual(self.service.logs(level="error"), [])

    def test_a_config_map_that_keeps_being_made_anew_is_read_at_most_four_times_a_second(self):
        self.start()
        started = time.monotonic()
        team = self.tenant()
        for _ in range(50):
            self.api.delete("ConfigMap", objects.CONFIG_NAME, team)
            self.write_policy(team, ANY_BAD_NODE)
        self.wait_for_status(team, accepted=True)
        readings = len(self.service.logs(tenant=team, policies="1"))
        self.assertIn(readings, range(1, 2 + int(4 * (time.monotonic() - started))))
