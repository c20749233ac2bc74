"""A role that lacks a right for turns loses only that feature, and the service says so."""

from localcluster import objects, wait_for
from turns import ROLL, TurnTest


class LesserRoleTest(TurnTest):
    expects_refusals = True

    def take_away(self, kind, is_taken, *right):
        name, namespace = self.installation.name, self.installation.namespace if kind == "Role" else ""
        rules = self.api.get(kind, name, namespace)["rules"]
        self.stack.callback(self.wait_for_right, right, True)
        self.stack.callback(self.api.patch, kind, name, {"rules": rules}, namespace)
        self.api.patch(kind, name, {"rules": [rule for rule in rules if not is_taken(rule)]}, namespace)
        self.wait_for_right(right, False)

    def wait_for_right(self, right, allowed):
        wait_for(f"the right {right} to be {allowed}", lambda: self.installation.may(*right) == allowed)

    def test_a_roll_still_waits_for_its_pods_without_the_workloads_and_the_second_lease(self):
        copy = f"{self.installation.name}-rolls"
        workloads = "list", "replicasets", "", "", "apps"
        self.take_away("ClusterRole", lambda rule: "replicasets" in rule["resources"], *workloads)
        lease = "patch", "leases", self.installation.namespace, copy, "coordination.k8s.io"
        self.take_away("Role", lambda rule: rule.get("resourceNames") == [copy], *lease)
        self.start()
        team = self.team()
        self.pool(team, 3)
        self.spread(team, objects.deployment, "web", 2)
        self.kubelet.delay_ready(team, seconds=0.5)
        self.record_from_now()
        self.edit(team, **ROLL)
        self.wait_for_roll(team, done=3, failed=0)
        self.assertEqual(self.fewest_ready(team, "web"), 1)
        self.assertIn("may not list and watch replicasets", str(self.status(team)))
        self.assertIn("rolls would not outlast the loss of the Lease", self.service.log.read_text())
