"""What the capacity check and pod rules do to a drain, and what a tenant is told."""

import json

from harness import ANY_BAD_NODE, ServiceTest, unique
from localcluster import objects

REQUIRE = ANY_BAD_NODE + "capacityCheck: require\n"


class CapacityTest(ServiceTest):
    def local_volume(self, namespace, node):
        name = unique("disk")
        here = {"matchExpressions": [{"key": "kubernetes.io/hostname", "operator": "In", "values": [node]}]}
        common = {"accessModes": ["ReadWriteOnce"], "storageClassName": ""}
        volume = {
            "capacity": {"storage": "1Gi"},
            "local": {"path": "/mnt/disk"},
            "nodeAffinity": {"required": {"nodeSelectorTerms": [here]}},
        }
        claim = {"resources": {"requests": {"storage": "1Gi"}}, "volumeName": name}
        bound = {"annotations": {"pv.kubernetes.io/bind-completed": "yes"}}
        self.api.create(objects.manifest("PersistentVolume", name, spec={**common, **volume}))
        self.api.create(objects.manifest("PersistentVolumeClaim", name, namespace, bound, spec={**common, **claim}))
        self.api.patch("PersistentVolumeClaim", name, {"status": {"phase": "Bound"}}, namespace, "status")
        return {"name": "data", "persistentVolumeClaim": {"claimName": name}}

    def test_require_leaves_a_pinned_pod_in_place_and_drains_the_rest(self):
        self.start()
        team = self.tenant(REQUIRE)
        node, _spare = self.node(team), self.node(team)
        pinned, free = self.pod(team, node, volumes=[self.local_volume(team, node)]), self.pod(team, node)
        self.fail_node(node)
        self.assertRegex(self.wait_for_report(team, node, "incomplete")["reason"], f"{pinned}.*pinned")
        self.wait_for_eviction(free)
        self.assert_not_evicted(pinned)

    def test_the_first_pod_with_a_volume_is_seen_to_be_pinned_on_a_node_that_is_drained_already(self):
        self.start()
        team = self.tenant(REQUIRE)
        node, _spare = self.node(team), self.node(team)
        self.fail_node(node)
        self.wait_for_state(node, "drained")
        pinned = self.pod(team, node, volumes=[self.local_volume(team, node)])
        self.wait_for_reason(team, node, "pinned")
        self.assert_not_evicted(pinned)

    def test_prefer_drains_without_room_and_require_does_once_the_node_is_not_ready(self):
        self.start()
        strict, lenient = self.tenant(REQUIRE), self.tenant()
        held, warned = self.node(strict), self.node(lenient)
        waiting, moved = self.pod(strict, held, cpu="9"), self.pod(lenient, warned, cpu="9")
        self.fail_node(held)
        self.set_condition(warned)
        self.assertIn("fit", self.wait_for_event("default", warned, "DrainStarting")["message"])
        self.wait_for_eviction(moved)
        self.wait_for_reason(strict, held, "capacityCheck is require")
        self.assertEqual(self.evictions(waiting), [])
        self.set_condition(held, "Ready", "False")
        self.wait_for_eviction(waiting)

    def test_a_tenants_status_names_no_node_outside_its_grant_and_no_other_namespaces_pod(self):
        self.start()
        team, stranger = self.tenant(REQUIRE), self.namespace("stranger")
        crowded, guarded, outside = self.node(team), self.node(team), self.node(stranger)
        own = self.pod(team, crowded, cpu="9")
        self.pod(stranger, crowded, "secret", cpu="9")
        self.pod(stranger, guarded, "secret", annotations={"karpenter.sh/do-not-disrupt": "true"})
        self.fail_node(guarded)
        self.wait_for_report(team, guarded, "incomplete")
        self.set_condition(crowded)
        reason = self.wait_for_reason(team, crowded, f"{own} needs 9 CPU; the most free on a matching node is")
        self.assertIn("1 pod of other namespaces", reason)
        self.assertEqual(self.status(team)["configs"][0]["outsideGrant"], 1)
        visible = json.dumps([self.annotations(team), [event["message"] for event in self.api.items("Event", team)]])
        self.assertNotRegex(visible, rf"{outside}\b|{stranger}|secret")


class PodRuleTest(ServiceTest):
    def test_protected_pods_stay_even_if_they_come_to_match_during_the_drain(self):
        self.start()
        team = self.tenant(ANY_BAD_NODE + "protectedPods: [{selector: role=primary}, {nameRegex: ^backup-}]")
        node = self.node(team)
        self.kubelet.delay_exit(team)
        by_label, by_name = self.pod(team, node, labels={"role": "primary"}), self.pod(team, node, "backup")
        ordinary = self.pod(team, node, "no-backup", labels={"role": "replica"})
        promoted = self.pod(team, node, priorityClassName="system-cluster-critical")
        self.fail_node(node)
        self.wait_for_eviction(ordinary)
        self.api.patch("Pod", promoted, {"metadata": {"labels": {"role": "primary"}}}, team)
        self.kubelet.delay_exit(team, seconds=0)
        reason = self.wait_for_report(team, node, "incomplete")["reason"]
        for named in (by_label, by_name, promoted, "protectedPods"):
            self.assertIn(named, reason)
        self.assert_not_evicted(by_label, by_name, promoted)

    def test_a_policy_that_comes_later_protects_by_a_value_that_nobody_had_asked_about(self):
        self.start()
        team = self.tenant()
        node = self.node(team)
        kept = self.pod(team, node, "kept", annotations={"example.com/role": "primary-database"})
        other = self.pod(team, node, annotations={"example.com/role": "replica-database"})
        self.write_policy(team, ANY_BAD_NODE + "protectedPodAnnotations: [example.com/role=primary-database]")
        self.wait("the new policy", lambda: "primary-database" in self.annotations(team)["draino/last-accepted"])
        self.fail_node(node)
        self.wait_for_eviction(other)
        self.assertIn(kept, self.wait_for_report(team, node, "incomplete")["reason"])
        self.assert_not_evicted(kept)

    def test_old_pods_are_recycled_one_at_a_time_with_no_cordon_and_only_the_tenants_own(self):
        self.start()
        team, guest, batch = self.namespace(), self.namespace("guest"), {"job": "batch"}
        self.grant(team, f"tenant={team}")
        node, outside = self.node(team), self.node("nobody")
        self.kubelet.delay_exit(team)
        spared = [
            self.pod(guest, node, labels=batch),
            self.pod(team, outside, labels=batch),
            self.pod(team, node, labels={"job": "web"}),
            self.pod(team, node, labels=batch, annotations={"karpenter.sh/do-not-disrupt": "true"}),
        ]
        older = self.pod(team, node, "z", labels=batch)
        created = self.api.get("Pod", older, team)["metadata"]["creationTimestamp"]
        self.wait("the next second", lambda: objects.timestamp(1) >= created)
        younger = self.pod(team, node, "a", labels=batch)
        rules = "[{selector: job=batch, maxAge: 1s}, {selector: job=web, maxAge: 1h}]"
        self.write_policy(team, f'nodeSelector: "*"\nrecyclePods: {rules}')
        self.wait_for_eviction(older)
        self.wait("the younger pod to be due", lambda: objects.timestamp(3) >= created)
        self.assert_not_evicted(younger)
        self.kubelet.delay_exit(team, seconds=0)
        self.wait("the younger pod to go", lambda: not self.api.find("Pod", younger, team))
        self.assert_not_evicted(*spared)
        self.assertEqual(self.writes_to(node), [])
