"""Nodes that fall silent, and pods that will not go."""

from datetime import datetime, timezone

from harness import ANY_BAD_NODE, ServiceTest
from localcluster import objects

IMPATIENT = ["--eviction-headroom=1s", "--max-grace-period=1s"]
FORCING = 'nodeSelector: "*"\nconditions: [Ready=Unknown]\nforceDeleteAfter: 1s\n'


class DeadKubeletTest(ServiceTest):
    def doomed(self, policy):
        """A tenant, and its node with a pod that no kubelet will finish."""
        team = self.tenant(policy)
        node = self.node(team)
        pod = self.pod(team, node)
        self.kubelet.set_dead(node)
        return team, node, pod

    def grace_periods(self, pod):
        return [each.body["deleteOptions"]["gracePeriodSeconds"] for each in self.evictions(pod) if each.status == 201]

    def test_pods_that_terminate_for_ever_block_the_node_and_a_tenant_alone_cannot_force_them(self):
        self.start(extraArgs=IMPATIENT)
        team, node, pod = self.doomed(FORCING + "maxConcurrentDrains: 1")
        self.fail_node(node, "Ready", "Unknown")
        self.assertRegex(self.wait_for_report(team, node, "blocked")["reason"], f"{pod}.*not Ready")
        self.wait_for_event("default", node, "DrainFailed")

        following = self.node(team)
        self.fail_node(following, "Ready", "Unknown")
        self.wait_for_state(following, "drained")
        self.assertEqual(self.grace_periods(pod), [1])
        self.kubelet.set_dead(node, False)
        self.wait_for_state(node, "drained")

    def test_force_takes_only_the_asking_tenants_pods_on_a_node_that_is_not_ready(self):
        self.start(allowForceDelete=True, extraArgs=IMPATIENT)
        _, unasked_node, unasked = self.doomed(FORCING.replace("1s", "never"))
        _, ready_node, on_ready_node = self.doomed(ANY_BAD_NODE + "forceDeleteAfter: 1s")
        team, node, own = self.doomed(FORCING)
        guest_namespace = self.namespace("guest")
        self.kubelet.set_dead(node, False)
        guest = self.pod(guest_namespace, node, terminationGracePeriodSeconds=1)
        self.kubelet.set_dead(node)

        self.fail_node(ready_node)
        self.set_condition(unasked_node, "Ready", "Unknown")
        self.set_condition(node, "Ready", "Unknown")
        self.wait("the forced pod to go", lambda: not self.api.find("Pod", own, team))
        for each in (unasked_node, ready_node, node):
            self.wait_for_state(each, "blocked")
        self.settle()
        self.assertEqual(self.grace_periods(own), [1, 0])
        self.assertEqual([self.grace_periods(pod) for pod in (unasked, on_ready_node, guest)], [[1]] * 3)


class HeartbeatTest(ServiceTest):
    def renew(self, node):
        # The node's clock is years behind: only the renewal itself may count.
        now = datetime.now(timezone.utc).strftime("2001-01-01T%H:%M:%S.%fZ")
        self.api.apply(objects.manifest("Lease", node, "kube-node-lease", spec={"renewTime": now}))

    def test_a_node_whose_lease_stops_is_drained_and_is_released_when_it_goes_on(self):
        self.start()
        team = self.namespace()
        self.grant(team, f"tenant={team}")
        living, silent = self.node(team), self.node(team)
        self.stack.callback(self.api.delete, "Lease", namespace="kube-node-lease")

        def state_while_renewing(*nodes):
            for node in nodes:
                self.renew(node)
            return self.state(silent)

        state_while_renewing(living, silent)
        self.write_policy(team, '{nodeSelector: "*", heartbeatTimeout: 4s, uncordonAfter: 0s}')
        self.wait("the silent node to be drained", lambda: state_while_renewing(living) == "drained")
        self.wait("its release", lambda: state_while_renewing(living, silent) is None)
        self.assertEqual(self.writes_to(living), [])
