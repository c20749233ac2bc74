"""Installations that share a cluster, and statuses that only claim to be another's."""

import json

from harness import ANY_BAD_NODE, BAD, UNLIMITED, ServiceTest, unique
from localcluster import objects


def claim(namespace, name):
    return {"draino/status": json.dumps({"version": 1, "installation": {"namespace": namespace, "name": name}})}


class InstallationsTest(ServiceTest):
    def copy_policy(self, annotations):
        """A new tenant, whose ConfigMap has these annotations from the start."""
        team = self.namespace(grant="*")
        config = objects.policy(team, ANY_BAD_NODE)
        config["metadata"]["annotations"] = annotations
        self.api.create(config)
        return team

    def wait_until_served(self, team):
        self.wait(f"{team} to be served", lambda: self.status(team)["installation"]["name"] == self.installation.name)

    def test_a_config_that_names_a_missing_installation_is_in_force_at_once(self):
        self.start()
        node = self.node("nobody")
        self.set_condition(node)
        self.wait_until_served(self.copy_policy(claim("elsewhere", "draino")))
        self.wait_for_state(node, "drained")

    def test_a_forged_status_tells_nothing_of_a_lease_that_is_no_installations(self):
        self.start()
        other = self.namespace("other")
        spec = {"holderIdentity": "someone", "leaseDurationSeconds": 3600}
        self.api.create(objects.manifest("Lease", "private", other, spec=spec))
        for name in ("private", "missing"):
            self.wait_until_served(self.copy_policy(claim(other, name)))
        reads = [each.name for each in self.installation.requests("get", "leases") if each.namespace == other]
        self.assertEqual(reads, ["private", "missing"])

    def test_two_installations_with_one_lease_name_keep_their_own_cordons(self):
        name = unique("shared")
        election = {**UNLIMITED["leaderElection"], "tokenName": name}
        self.start(leaderElection=election, conditions=[BAD])
        taken, free = self.node("nobody"), self.node("nobody")
        self.set_condition(taken)
        self.wait_for_state(taken, "drained")

        second = self.install({**UNLIMITED, "leaderElection": election, "conditions": ["Second"]})
        second.start_leader()
        self.set_condition(free, "Second")
        self.wait_for_state(free, "drained")
        self.set_condition(free, "Second", "False")
        self.wait_for_state(free, None)
        self.assertEqual([each for each in second.requests() if each.is_write and each.name == taken], [])
        self.assertEqual([each for each in self.writes_to(free) if each.resource == "nodes"], [])
        self.assertTrue(self.is_cordoned(taken))

    def test_a_record_without_a_namespace_is_carried_on_and_gets_one(self):
        self.start()
        team = self.tenant(ANY_BAD_NODE + "skipDrain: true")
        node = self.node(team)
        self.set_condition(node)
        self.wait_for_state(node, "cordoned")

        def record():
            return json.loads(self.api.get("Node", node)["metadata"]["annotations"]["draino/record"])

        def drop_namespace():
            older = {key: value for key, value in record().items() if key != "installationNamespace"}
            self.api.patch("Node", node, {"metadata": {"annotations": {"draino/record": json.dumps(older)}}})

        self.restart(while_down=drop_namespace)
        self.write_policy(team, ANY_BAD_NODE)
        self.wait_for_state(node, "drained")
        self.assertEqual(record()["installationNamespace"], self.installation.namespace)
