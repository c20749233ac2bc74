"""Leaders that stop, die or lose their Lease, and installations that meet."""

import json
import os
import signal
from datetime import datetime, timedelta, timezone

from harness import ANY_BAD_NODE, BAD, UNLIMITED, ServiceTest
from localcluster import objects

RENEW_DEADLINE = timedelta(seconds=2)
SHORT_LEASE = {"leaseDuration": "3s", "renewDeadline": "2s"}
# No standby can take such a Lease within a test, unless it is released.
LONG_LEASE = {"leaseDuration": "1h", "renewDeadline": "30m"}


def now():
    return datetime.now(timezone.utc)


class FailoverTest(ServiceTest):
    def prepare(self, leaderElection, **values):
        """Installs without `start`'s checks, for a test that ends replicas or has requests refused."""
        election = {**UNLIMITED["leaderElection"], **leaderElection}
        self.installation = self.install({**UNLIMITED, **values, "leaderElection": election})

    def standby(self):
        replica = self.installation.start()
        replica.wait_for_log(msg="caches synced")
        return replica

    def lease(self):
        (lease,) = self.api.items("Lease", self.installation.namespace)
        return lease

    def change_lease(self, **spec):
        self.api.patch("Lease", self.lease()["metadata"]["name"], {"spec": spec}, self.installation.namespace)

    def record(self, node):
        return json.loads(self.api.get("Node", node)["metadata"]["annotations"]["draino/record"])

    def test_sigterm_releases_the_lease_and_the_standby_finishes_the_drain_of_the_leaders_own_node(self):
        self.prepare(conditions=[BAD], leaderElection=LONG_LEASE)
        home, team, node = self.installation.namespace, self.namespace(), self.node("nobody")
        self.stack.callback(self.api.delete, "Pod", namespace=home, options={"gracePeriodSeconds": 0})
        self.service = leader = self.installation.start_leader(pod_name="leader")
        standby = self.standby()
        for namespace in (home, team):
            self.kubelet.delay_exit(namespace)
        own, other = self.pod(home, node, "leader", exact_name=True), self.pod(team, node)
        self.fail_node(node)
        self.wait_for_eviction(other)
        self.assert_not_evicted(own)
        self.kubelet.delay_exit(team, seconds=0)
        self.wait_for_eviction(own)

        self.assertEqual(leader.terminate(timeout=10), 0)
        self.assertFalse(self.lease()["spec"].get("holderIdentity", "").startswith("leader"))
        self.service = standby
        self.kubelet.delay_exit(home, seconds=0)
        self.wait_for_state(node, "drained")
        self.assertEqual(len(self.evictions(own)), 1)

    def test_after_a_kill_the_standby_drains_the_cordoned_node_in_its_turn_and_leaves_no_cordon_behind(self):
        self.start(leaderElection=SHORT_LEASE)
        standby = self.standby()
        team = self.tenant(ANY_BAD_NODE + "drainBuffer: 5s")
        nodes = first, queued, recovering = [self.node(team) for _ in range(3)]
        self.set_condition(first)
        self.wait_for_state(first, "drained")
        for node in (queued, recovering):
            self.set_condition(node)
            self.wait("its cordon", lambda: self.is_cordoned(node))
        self.service.kill()
        self.service = standby
        self.set_condition(recovering, status="False")

        self.wait_for_state(queued, "drained")
        self.wait_for_state(recovering, None)
        self.assertEqual([self.is_cordoned(node) for node in nodes], [True, True, False])
        earlier, later = (datetime.fromisoformat(self.record(node)["drainStartedAt"][:-1]) for node in (first, queued))
        self.assertGreaterEqual(later - earlier, timedelta(seconds=4.99))

    def test_a_new_leader_keeps_the_drain_buffer_after_the_drained_node_was_deleted(self):
        self.start(leaderElection=SHORT_LEASE)
        team = self.tenant(ANY_BAD_NODE + "drainBuffer: 1h")
        first, second = self.node(team), self.node(team)
        pod = self.pod(team, second)
        self.set_condition(first)
        self.wait_for_state(first, "drained")
        self.service.kill()
        self.api.delete("Node", first)
        self.set_condition(second)
        self.service = self.installation.start_leader()
        self.wait_for_reason(team, second, "drainBuffer (1h) lasts until")
        self.assert_not_evicted(pod)

    def test_a_leader_that_cannot_renew_writes_nothing_past_its_deadline(self):
        self.prepare(leaderElection=SHORT_LEASE)
        self.service = self.installation.start_leader()
        team, home = self.tenant(), self.installation.namespace
        (role,) = self.api.items("Role", home)
        nodes = []

        def fail_another_node():
            nodes.append(self.node(team))
            self.set_condition(nodes[-1])

        def refused_renewals():
            return [each for each in self.installation.requests(resource="leases") if each.status == 403]

        self.api.patch("Role", role["metadata"]["name"], {"rules": []}, home)
        refused_at = self.wait("a refused renewal", refused_renewals)[0].time
        # A request that was sent just before the deadline needs time to arrive.
        arrival_limit = refused_at + RENEW_DEADLINE * 1.5
        self.wait("work to pile up", lambda: fail_another_node() or now() > refused_at + RENEW_DEADLINE * 2)
        self.service.wait_for_log(msg="no longer leading")
        writes = [each for each in self.installation.requests() if each.is_write and each.resource != "leases"]
        self.assertEqual([each for each in writes if each.time > arrival_limit], [])
        self.assertIsNone(self.state(nodes[-1]))

        self.api.patch("Role", role["metadata"]["name"], {"rules": role["rules"]}, home)
        for node in nodes:
            self.wait_for_state(node, "drained")

    def test_a_frozen_leader_that_wakes_after_its_successor_took_over_writes_nothing(self):
        self.prepare(leaderElection=SHORT_LEASE)
        self.service = self.installation.start_leader()
        team = self.tenant()
        node = self.node(team)
        frozen, successor = self.service, self.standby()
        os.kill(frozen.pid, signal.SIGSTOP)
        successor.wait_for_log(msg="leading")
        successor.kill()
        self.change_lease(holderIdentity="successor", leaseDurationSeconds=3600)
        self.set_condition(node)
        os.kill(frozen.pid, signal.SIGCONT)
        frozen.wait_for_log(msg="standing by", leader="successor")
        self.assertEqual(self.writes_to(node), [])

        self.change_lease(holderIdentity="")
        self.wait_for_state(node, "drained")

    def test_a_second_installation_leaves_the_firsts_tenants_and_nodes_alone(self):
        self.prepare(leaderElection={})
        self.service = self.installation.start_leader()
        team = self.tenant()
        taken = self.node(team)
        self.set_condition(taken)
        self.wait_for_report(team, taken, "drained")

        second = self.install({**UNLIMITED, "conditions": ["Second"]})
        newcomer = second.start_leader()
        free, tenants = self.node("nobody"), self.node(team)
        self.set_condition(taken, "Second")
        self.set_condition(tenants)
        self.set_condition(free, "Second")
        for node in (free, tenants):
            self.wait_for_state(node, "drained")
        touched = {each.name for each in second.requests() if each.is_write and each.resource != "leases"}
        self.assertEqual(touched & {taken, tenants, objects.CONFIG_NAME}, set())
        self.assertEqual(self.writes_to(free), [])

        self.assertEqual(self.service.terminate(), 0)
        self.api.delete("Lease", namespace=self.installation.namespace)
        self.service = newcomer
        self.wait("the heir's status", lambda: self.status(team)["installation"]["namespace"] == second.namespace)
        self.wait_for_reason(team, taken, "another installation")
