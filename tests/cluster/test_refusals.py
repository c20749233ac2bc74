"""Refusals by the API server, and dry runs: what the status and the events say of them."""

import json

from harness import ANY_BAD_NODE, ServiceTest, unique
from localcluster import ApiError, wait_for
from localcluster.api import path_of

ADMISSION = "/apis/admissionregistration.k8s.io/v1"


class RefusalsTest(ServiceTest):
    def deny_evictions(self, namespace, pod, message):
        """Sets up an admission policy, and waits until it refuses this pod's eviction."""
        name = unique("deny")
        rule = {"apiGroups": ["*"], "apiVersions": ["*"], "operations": ["CREATE"], "resources": ["pods/eviction"]}
        scope = {"matchLabels": {"kubernetes.io/metadata.name": namespace}}
        specs = {
            ("ValidatingAdmissionPolicy", "validatingadmissionpolicies"): {
                "matchConstraints": {"resourceRules": [rule], "namespaceSelector": scope},
                "validations": [{"expression": "false", "message": message}],
            },
            ("ValidatingAdmissionPolicyBinding", "validatingadmissionpolicybindings"): {
                "policyName": name,
                "validationActions": ["Deny"],
            },
        }
        for (kind, plural), spec in specs.items():
            self.api.request("POST", f"{ADMISSION}/{plural}", {"kind": kind, "metadata": {"name": name}, "spec": spec})
            self.stack.callback(self.api.request, "DELETE", f"{ADMISSION}/{plural}/{name}")

        def denied():
            eviction = {"apiVersion": "policy/v1", "kind": "Eviction", "metadata": {"name": pod}}
            try:
                self.api.request("POST", path_of("Pod", pod, namespace, "eviction") + "?dryRun=All", eviction)
            except ApiError as error:
                return message in str(error)
            return False

        wait_for("the admission policy to take effect", denied)

    def events(self, namespace):
        return [event["message"] for event in self.api.items("Event", namespace)]

    def wait_for_words(self, namespace, words):
        self.wait(f"an event that says {words!r}", lambda: any(words in each for each in self.events(namespace)))

    def test_a_denial_reaches_the_pods_own_tenant_in_the_servers_words_and_no_other(self):
        self.start()
        team, guest = self.tenant(), self.namespace("guest")
        node = self.node(team)
        self.deny_evictions(team, self.pod(team, node), "wait for the ledger")
        self.deny_evictions(guest, self.pod(guest, node), "a secret of the guest")
        self.fail_node(node)
        self.wait_for_reason(team, node, "wait for the ledger")
        self.wait_for_words(team, "wait for the ledger")
        self.wait_for_words(guest, "a secret of the guest")
        self.settle()
        self.assertNotIn("secret", json.dumps([self.status(team), self.events(team)]))

    def test_a_refused_force_deletion_is_reported_in_the_servers_words(self):
        self.installation = self.install({"allowForceDelete": True, "clusterLimits": {"maxCordoned": "100%"}})
        self.service = self.installation.start_leader()
        team = self.tenant('nodeSelector: "*"\nconditions: [Ready=Unknown]\nforceDeleteAfter: 1s\nmaxGracePeriod: 1s')
        node = self.node(team)
        for _ in range(2):
            self.node("nobody")
        pod = self.pod(team, node)
        self.kubelet.set_dead(node)
        self.api.delete("Pod", pod, team, {"gracePeriodSeconds": 1})
        # No namespace controller runs here, so the ConfigMap and the pod stay.
        self.api.delete("Namespace", team)
        self.fail_node(node, "Ready", "Unknown")
        self.wait_for_reason(team, node, "is being terminated")
        # The namespace takes no new event, so it goes on the node.
        self.wait_for_words("default", "is being terminated")

    def test_a_dry_run_names_the_limit_that_would_hold_a_node(self):
        self.start()
        team = self.tenant(ANY_BAD_NODE + "dryRun: true\nmaxCordoned: 1")
        self.node(team, unschedulable=True)
        node = self.node(team)
        self.fail_node(node)
        self.assertIn("dry", self.wait_for_reason(team, node, "maxCordoned (1)").lower())
        self.assert_untouched(node)

    def test_a_dry_run_names_the_pod_that_it_would_recycle(self):
        self.start()
        team = self.tenant('nodeSelector: "*"\ndryRun: true\nrecyclePods: {nameRegex: ^old, maxAge: 1s}')
        node, _ = self.node(team), self.node(team)
        pod = self.pod(team, node, "old")
        self.wait("the pod to be named", lambda: pod in self.status(team)["configs"][0].get("recycling", ""))
        self.assert_not_evicted(pod)
