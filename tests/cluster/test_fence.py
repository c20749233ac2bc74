"""The chart's admission policies, which hold the service's account to what the service writes."""

import re
import unittest

from harness import ClusterTest
from localcluster import ApiError, Installation, SetupError, objects, wait_for
from localcluster.api import path_of
from localcluster.installation import CHART
from test_chart import render

POLICY = "ValidatingAdmissionPolicy"
OWNER = {"apiVersion": "v1", "kind": "Namespace", "name": "x", "uid": "1"}


def labels(**values):
    return {"metadata": {"labels": values}}


def annotations(values):
    return {"metadata": {"annotations": values}}


def conditions(*items):
    return {"status": {"conditions": list(items)}}


ALLOWED = {
    "nodes": [
        {"spec": {"unschedulable": True}},
        labels(**{"draino/state": "drained"}),
        labels(**{"draino/state": None}),
        annotations({"draino/record": "{}", "draino.planet.com/conditions": "A=True"}),
        annotations({"draino/record": None, "draino/drain-retry": None}),
        annotations({"draino/turns": "[]"}),
    ],
    "nodes/status": [
        conditions(*map(objects.condition, ("DrainScheduled", "DrainInProgress", "Drained"))),
    ],
    "configmaps": [annotations({"draino/status": "{}", "draino/last-accepted": "text"})],
}

METADATA = [
    (labels(pool="other"), "metadata.labels"),
    (labels(pool=None), "metadata.labels"),
    (labels(new="label"), "metadata.labels"),
    (labels(**{"draino/ignore": "true"}), "metadata.labels"),
    ({"metadata": {"labels": None}}, "metadata.labels"),
    (annotations({"kept": "changed"}), "metadata.annotations.kept"),
    (annotations({"kept": None}), "metadata.annotations.kept"),
    (annotations({"draino/ignore": "true"}), "metadata.annotations.draino/ignore"),
    (annotations({"draino/drain-retry": "changed"}), "metadata.annotations.draino/drain-retry"),
    ({"metadata": {"finalizers": ["example.com/hold"]}}, "metadata.finalizers"),
    ({"metadata": {"ownerReferences": [OWNER]}}, "metadata.ownerReferences"),
    ({"metadata": {"generateName": "other-"}}, "metadata.generateName"),
]
REFUSED = {
    "nodes": [
        *METADATA,
        ({"spec": {"unschedulable": True, "taints": [{"key": "a", "effect": "NoExecute"}]}}, "spec.taints"),
        ({"spec": {"taints": None}}, "spec.taints"),
        ({"spec": {"providerID": "cloud://other"}}, "spec.providerID"),
        ({"spec": {"podCIDR": "10.0.0.0/24", "podCIDRs": ["10.0.0.0/24"]}}, "spec.podCIDR"),
    ],
    "nodes/status": [
        *METADATA,
        (conditions(objects.condition("Ready", "False")), "status.conditions"),
        (conditions(objects.condition("Drained"), objects.condition("KernelDeadlock")), "status.conditions"),
        (conditions({"type": "Ready", "$patch": "delete"}), "status.conditions"),
        ({"status": {"capacity": {"cpu": "1"}}}, "status.capacity"),
        ({"status": {"allocatable": {"cpu": "1"}}}, "status.allocatable"),
        ({"status": {"addresses": [{"type": "InternalIP", "address": "192.0.2.1"}]}}, "status.addresses"),
        ({"status": {"daemonEndpoints": {"kubeletEndpoint": {"Port": 1}}}}, "status.daemonEndpoints"),
    ],
    "configmaps": [
        *METADATA,
        (annotations({"draino/record": "{}"}), "metadata.annotations.draino/record"),
        ({"data": {"config.yaml": "nodeSelector: '*'"}}, "data"),
        ({"data": None}, "data"),
        ({"binaryData": {"more": "AA=="}}, "binaryData"),
        ({"immutable": True}, "immutable"),
    ],
}

REPLICA_SET = objects.pod("any", "default")["metadata"]["ownerReferences"][0]
DEPLOYMENT = {**REPLICA_SET, "kind": "Deployment", "uid": "2", "blockOwnerDeletion": True}
DETACH = {
    "metadata": {
        "labels": {"pod-template-hash": None},
        "annotations": {"draino/detached": "{}"},
        "ownerReferences": [{"$patch": "delete", "uid": REPLICA_SET["uid"]}, DEPLOYMENT],
    }
}
REQUEST = ("draino/eviction-requested", "draino/eviction-deadline")
ALLOWED_ON_PODS = [
    DETACH,
    labels(**{"pod-template-hash": "other"}),
    annotations(dict.fromkeys(REQUEST, "text")),
    annotations(dict.fromkeys([*REQUEST, "draino/eviction-ready", "draino/detached"])),
]
REFUSED_ON_PODS = [
    *METADATA,
    (annotations({"draino/eviction-ready": "forged"}), "metadata.annotations.draino/eviction-ready"),
    (annotations({"draino/status": "{}"}), "metadata.annotations.draino/status"),
    ({**DETACH, "spec": {"containers": [{"name": "app", "image": "other"}]}}, "spec"),
    ({"spec": {"activeDeadlineSeconds": 1}}, "spec"),
]


class FenceTest(ClusterTest):
    """Each release here stands behind its own policies alone. Before Kubernetes 1.30 there must be none."""

    def setUp(self):
        super().setUp()
        self.served = int(re.match(r"\d+", self.api.request("GET", "/version")["minor"])[0]) >= 30
        metadata = {"labels": {"pool": "a"}, "annotations": {"kept": "yes", "draino/drain-retry": "true"}}
        node = objects.node("fenced", taints=[{"key": "theirs", "effect": "NoSchedule"}])
        self.api.create({**node, "metadata": {"name": "fenced", **metadata}})
        self.api.patch("Node", "fenced", labels(**{"draino/state": "cordoned"}))
        self.api.create(objects.manifest("ConfigMap", objects.CONFIG_NAME, "default", metadata, data={"a": "b"}))
        self.stack.callback(self.api.delete, "ConfigMap", objects.CONFIG_NAME, "default")

    def account(self, name, values=None):
        """A client with the credentials of a new release."""
        installation = self.stack.enter_context(Installation(self.cluster, values, name, name))
        api = self.cluster.client(installation.token)
        self.stack.callback(api.close)
        return api

    def refusal(self, api, resource, change):
        """What the server says against the change, as a dry run; empty if it is allowed."""
        path = {
            "nodes": path_of("Node", "fenced"),
            "nodes/status": path_of("Node", "fenced", subresource="status"),
            "configmaps": path_of("ConfigMap", objects.CONFIG_NAME, "default"),
            "pods": path_of("Pod", "fenced", "default"),
        }[resource]
        try:
            api.request("PATCH", f"{path}?dryRun=All", change, "strategic-merge-patch+json")
        except ApiError as error:
            self.assertEqual(error.status, 403, error)
            return str(error)
        return ""

    def assert_refused(self, api, resource, change, text):
        self.assertRegex(self.refusal(api, resource, change), re.escape(text) if self.served else "^$")

    def test_the_account_changes_only_the_cordon_and_its_own_marks(self):
        account = self.account("fenced")
        for resource, changes in ALLOWED.items():
            for change in changes:
                with self.subTest(resource=resource, change=change):
                    self.assertEqual(self.refusal(account, resource, change), "")
        for resource, changes in REFUSED.items():
            for change, field in changes:
                with self.subTest(resource=resource, change=change):
                    self.assert_refused(account, resource, change, f"draino may not change {field}")
                    self.assertEqual(self.refusal(self.api, resource, change), "")

    def test_on_a_pod_it_changes_only_the_hash_the_owner_and_its_own_marks_and_may_still_evict(self):
        marks = {"kept": "yes", **dict.fromkeys([*REQUEST, "draino/eviction-ready", "draino/drain-retry"], "1")}
        self.api.create(objects.pod("fenced", "default", "", {"pool": "a", "pod-template-hash": "h"}, marks))
        self.stack.callback(self.api.delete, "Pod", "fenced", "default")
        account = self.account("patching", {"allowPodPatch": True})
        for change in ALLOWED_ON_PODS:
            with self.subTest(change=change):
                self.assertEqual(self.refusal(account, "pods", change), "")
        for change, field in REFUSED_ON_PODS:
            with self.subTest(change=change):
                self.assert_refused(account, "pods", change, f"draino may not change {field}")
                self.assertEqual(self.refusal(self.api, "pods", change), "")
        eviction = {**objects.manifest("Eviction", "fenced", "default"), "apiVersion": "policy/v1"}
        account.request("POST", path_of("Pod", "fenced", "default", "eviction"), eviction)
        self.assertIsNone(self.api.find("Pod", "fenced", "default"))

    def test_it_lists_only_the_marks_of_defined_actions_and_removes_only_those_that_a_node_lists(self):
        both = {"name": "both", "annotate": {"b.io/b": "1", "a.io/a": "1"}, "label": {"a.io/l": "1"}}
        account = self.account("marking", {"actions": [both, {"name": "one", "label": {"one": "1"}}]})
        for listing in ("annotate:a.io/a,annotate:b.io/b,label:a.io/l", "label:one"):
            self.assertEqual(self.refusal(account, "nodes", annotations({"draino/marks": listing})), "")
        for listing in ("label:pool", "label:one,label:pool", "annotate:a.io/a", ""):
            self.assert_refused(account, "nodes", annotations({"draino/marks": listing}), "draino/marks this value")

        guarded = ["kubernetes.io/os", "node-role.kubernetes.io/control-plane", "a.k8s.io/b", "draino/ignore"]
        listing = ",".join(["annotate:old.io/mark", "label:old", "label:kept", *(f"label:{key}" for key in guarded)])
        self.api.patch("Node", "fenced", labels(old="1", **dict.fromkeys(guarded, "true")))
        self.api.patch("Node", "fenced", annotations({"old.io/mark": "1", "draino/marks": listing}))
        removal = {"labels": {"old": None}, "annotations": {"old.io/mark": None, "draino/marks": None}}
        for api in (account, self.account("actionless")):
            self.assertEqual(self.refusal(api, "nodes", {"metadata": removal}), "")
            self.assert_refused(api, "nodes", labels(old="2"), "metadata.labels.old")
            self.assert_refused(api, "nodes", annotations({"kept": None}), "metadata.annotations.kept")
            for key in ("pool", *guarded):
                self.assert_refused(api, "nodes", labels(**{key: None}), f"metadata.labels.{key}")

    def test_it_adds_an_autoscalers_mark_only_as_its_own_and_removes_no_other(self):
        account, own = self.account("keeping"), "draino/autoscaler-marks"
        keys = ("cluster-autoscaler.kubernetes.io/scale-down-disabled", "karpenter.sh/do-not-disrupt")
        both = annotations({**dict.fromkeys(keys, "true"), own: ",".join(keys)})
        self.assertEqual(self.refusal(account, "nodes", both), "")
        self.assert_refused(account, "nodes", annotations({own: "kept"}), f"{own} this value")
        for key in keys:
            for before, change, allowed in (
                ({}, {key: "true", own: key}, True),
                ({}, {key: "true"}, False),
                ({}, {key: "false", own: key}, False),
                ({key: "true", own: key}, {key: None, own: None}, True),
                ({key: "true", own: key}, {key: "false"}, False),
                ({key: "true"}, {"draino/record": "{}"}, True),
                ({key: "true"}, {key: None}, False),
                ({key: "true"}, {own: key}, False),
            ):
                with self.subTest(before=before, change=change):
                    self.api.patch("Node", "fenced", annotations({**dict.fromkeys([*keys, own]), **before}))
                    if allowed:
                        self.assertEqual(self.refusal(account, "nodes", annotations(change)), "")
                    else:
                        self.assert_refused(account, "nodes", annotations(change), f"may only add {key} as its own")

    def test_of_the_maintenance_leases_it_takes_only_a_nodes_that_is_free_and_deletes_only_its_own(self):
        self.api.create(objects.tenant("leases"))
        values = {"actions": [{"name": "one", "label": {"one": "1"}}], "maintenanceLeases": {"namespace": "leases"}}
        account, holder = self.account("leasing", values), "leasing/leasing-draino"

        def lease(node, name=None, metadata=None, **spec):
            owners = {"ownerReferences": [{**OWNER, "kind": "Node", "name": node}], **(metadata or {})}
            usual = {"holderIdentity": holder, "leaseDurationSeconds": 600, "renewTime": "2030-01-01T12:00:00.000000Z"}
            return objects.manifest("Lease", name or f"node-{node}", "leases", owners, spec={**usual, **spec})

        def refusal(method, item, namespace="leases"):
            path = path_of("Lease", "" if method == "POST" else item["metadata"]["name"], namespace)
            stored = self.api.request("GET", path)["metadata"] if method == "PUT" else {}
            body = {**item, "metadata": {**stored, **item["metadata"], "namespace": namespace}}
            try:
                account.request(method, f"{path}?dryRun=All", None if method == "DELETE" else body)
            except ApiError as error:
                self.assertEqual(error.status, 403, error)
                return str(error)
            return ""

        self.api.create(lease("own"))
        self.api.create(lease("held", holderIdentity="nhc", renewTime="2030-01-01T11:59:00.000000Z"))
        self.api.create(lease("lapsed", holderIdentity="nhc", renewTime="2030-01-01T11:00:00.000000Z"))
        self.assertIn("cannot create", refusal("POST", lease("new"), "kube-node-lease"))
        wait_for("the role", lambda: not refusal("POST", lease("new")))
        wait_for("the fence", lambda: not self.served or refusal("DELETE", lease("held")))
        for method, item, text in (
            ("PUT", lease("own"), ""),
            ("PUT", lease("lapsed"), ""),
            ("DELETE", lease("own"), ""),
            ("PUT", lease("held"), "that someone else holds"),
            ("DELETE", lease("lapsed"), "only a Lease that it holds"),
            ("POST", lease("new", name="other"), "only a node's Lease"),
            ("POST", lease("new", metadata={"finalizers": ["example.com/hold"]}), "only a node's Lease"),
            ("POST", lease("new", holderIdentity="nhc"), "in its own name"),
            ("POST", lease("new", leaseDurationSeconds=601), "10 min at a time"),
        ):
            with self.subTest(method=method, item=item):
                self.assertRegex(refusal(method, item), text if text and self.served else "^$")

    def test_a_large_config_map_takes_a_status_until_it_has_too_many_annotations(self):
        account, status = self.account("large"), annotations({"draino/status": "{}"})
        many = {f"key-{number}": "" for number in range(5000)}
        within = annotations(dict.fromkeys(list(many)[:1997], ""))
        for change in (within, labels(**many), {"data": many}):
            self.api.patch("ConfigMap", objects.CONFIG_NAME, change, "default")
        self.assertEqual(self.refusal(account, "configmaps", status), "")
        self.api.patch("ConfigMap", objects.CONFIG_NAME, annotations({"one-more": ""}), "default")
        self.assert_refused(account, "configmaps", status, "metadata.annotations has more than 2000 keys")

    def test_widening_or_lifting_one_releases_fence_leaves_anothers(self):
        strict, lifted = self.account("strict"), self.account("lifted", {"fence": {"enabled": False}})
        extra = {"nodes": {"labels": ["pool"]}, "configMaps": {"labels": ["pool"]}}
        wide = self.account("wide", {"fence": {"alsoAllow": extra}})
        for resource in ("nodes", "configmaps"):
            self.assertEqual(self.refusal(wide, resource, labels(pool="b")), "")
            self.assertEqual(self.refusal(lifted, resource, labels(new="b")), "")
            self.assert_refused(wide, resource, labels(new="b"), "metadata.labels.new")
            self.assert_refused(strict, resource, labels(pool="b"), "metadata.labels")

    def test_an_installer_who_may_not_make_policies_installs_without_them(self):
        groups = ["", "apps", "networking.k8s.io", "policy", "rbac.authorization.k8s.io"]
        rules = [{"apiGroups": groups, "resources": ["*"], "verbs": ["*"]}]
        reference = {"apiGroup": "rbac.authorization.k8s.io", "kind": "ClusterRole", "name": "installer"}
        subjects = [{"kind": "User", "name": "installer"}]
        self.api.create(objects.manifest("ClusterRole", "installer", rules=rules))
        self.api.create(objects.manifest("ClusterRoleBinding", "installer", roleRef=reference, subjects=subjects))
        release = Installation(self.cluster, name="modest", namespace="default")
        install = ["install", "modest", CHART, "--kube-as-user=installer", "--set=replicaCount=0"]
        if self.served:
            with self.assertRaisesRegex(SetupError, "validatingadmissionpolicies.* is forbidden"):
                release.helm(*install)
            self.assertIsNone(self.api.find("Deployment", "modest-draino", "default"))
        self.assertIn("The fence is off", release.helm(*install, "--set=fence.enabled=false"))
        release.helm("uninstall", "modest")


class FenceRenderingTest(unittest.TestCase):
    def test_it_is_rendered_by_version_with_no_cluster_to_ask(self):
        own_account = {"create": False, "serviceAccountName": "mine"}
        for version, values, expected in (
            ("1.30.0-eks-1", {}, True),
            ("1.29.9", {}, False),
            ("1.34.0", {"fence": {"enabled": False}}, False),
            ("1.34.0", {"rbac": own_account}, False),
        ):
            with self.subTest(version=version, values=values):
                self.assertEqual(POLICY in render(version, **values), expected)
        policy = render(rbac=own_account, fence={"enabled": True})[POLICY]
        self.assertIn('"system:serviceaccount:ops:mine"', policy["spec"]["matchConditions"][0]["expression"])
