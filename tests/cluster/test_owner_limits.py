"""What keeps a pod on its node, for how long, and when an emptied node counts as drained."""

import json

import yaml

from harness import unique
from localcluster import objects
from localcluster.replica import SOURCE_DIR
from owners import OwnerTest

SIDECARS = yaml.safe_load(yaml.safe_load((SOURCE_DIR / "configs" / "sidecars.yaml").read_text())["data"]["config.yaml"])


def empty_dirs(*names):
    return [{"name": name, "emptyDir": {}} for name in names]


class OwnerLimitTest(OwnerTest):
    def test_scratch_volumes_free_their_pods_and_the_pods_that_stay_are_told(self):
        self.start("--scratch-volume=tmp-*")
        meshed, other = self.tenant(json.dumps(SIDECARS), grant=None), self.namespace()
        node = self.node("nobody")
        injected = empty_dirs("istio-envoy", "linkerd-identity-end-entity", "vault-secrets-custom-0")
        going = self.pod(meshed, node, volumes=injected), self.pod(other, node, volumes=empty_dirs("tmp-cache"))
        staying = {
            self.pod(meshed, node, volumes=injected + empty_dirs("data")): meshed,
            self.pod(other, node, volumes=injected): other,  # A tenant's list is for its own pods.
        }
        self.fail_node(node)
        self.wait_for_state(node, "incomplete")
        for pod in going:
            self.wait_for_eviction(pod)
        for name, namespace in {**staying, node: "default"}.items():
            self.assertEqual(self.wait_for_event(namespace, name, "DrainIncomplete")["type"], "Warning")
        self.assert_not_evicted(*staying)

    def test_the_protection_limit_ends_a_tenants_protections_but_not_the_flags_or_a_budget(self):
        self.start("--protection-limit=3s", "--protected-pod-annotation=example.com/admin")
        budgeted = self.site({"evict": False}, {"min_available": 1})
        team = self.owner({"selector": "keep=yes", "evict": False})
        node = self.node(team)
        protected = self.pod(team, node, labels={"keep": "yes"})
        marked = self.pod(team, node, annotations={"cluster-autoscaler.kubernetes.io/safe-to-evict": "false"})
        admins = self.pod(team, node, annotations={"example.com/admin": "true"})
        self.fail_sites(budgeted)
        self.set_condition(node)
        for pod in (protected, marked):
            self.wait_for_event(team, pod, "ProtectionExpires")
            waited = self.wait_for_eviction(pod).time - self.writes_to(node)[0].time
            self.assertGreater(waited.total_seconds(), 1.5)  # The record holds whole seconds.
        self.wait_for_state(node, "incomplete")
        self.assert_not_evicted(admins)
        self.assertEqual({each.status for each in self.evictions(budgeted.pod)} - {429}, set())
        self.assertIsNotNone(self.api.find("Pod", budgeted.pod, budgeted.team))

    def node_with_volume(self):
        """Returns the node, its one pod, and the attachment of that pod's volume."""
        team, attachment = self.namespace(), unique("attachment")
        node, (mount, volume) = self.node(team), self.volume(team)
        spec = {"attacher": "disk.example.com", "nodeName": node, "source": {"persistentVolumeName": volume}}
        self.api.create(objects.manifest("VolumeAttachment", attachment, spec=spec))
        self.api.patch("VolumeAttachment", attachment, {"status": {"attached": True}}, subresource="status")
        self.stack.callback(self.api.delete, "VolumeAttachment", attachment)
        return node, self.pod(team, node, volumes=[mount]), attachment

    def test_a_ready_node_is_drained_only_once_its_volumes_are_detached(self):
        self.start()
        (node, pod, attachment), (lost, *_) = self.node_with_volume(), self.node_with_volume()
        self.set_condition(lost, "Ready", "False")
        self.fail_node(node)
        self.set_condition(lost)
        self.wait_for_eviction(pod)
        self.wait_for_state(lost, "drained")
        self.settle()
        self.assertEqual(self.state(node), "draining")
        self.api.delete("VolumeAttachment", attachment)
        self.wait_for_state(node, "drained")

    def test_a_volume_that_never_detaches_holds_the_node_only_until_the_timeout(self):
        self.start("--volume-detach-timeout=1s")
        node, *_ = self.node_with_volume()
        self.fail_node(node)
        self.wait_for_state(node, "drained")
        self.assertEqual(self.wait_for_event("default", node, "VolumeDetachTimedOut")["type"], "Warning")
