"""What a user of kubectl expects of drainoctl."""

import os
import socket

from harness import unique
from localcluster import objects, program
from maintenance import MaintenanceTest


class KubectlHabitsTest(MaintenanceTest):
    def grant_group(self, group, team, role):
        subjects, role = [{"kind": "Group", "name": group}], {"kind": "ClusterRole", "name": role}
        self.api.create(objects.manifest("RoleBinding", unique(group), team, roleRef=role, subjects=subjects))

    def test_as_has_only_the_rights_of_that_user_and_its_groups(self):
        self.start()
        team = self.team()
        self.grant_group("readers, all", team, "system:aggregate-to-view")
        status = ("status", "-n", team, "--as", "zoë")
        self.assertIn('User "zoë" cannot', self.drainoctl(*status, status=2))
        self.assertIsNotNone(self.drainoctl_json("status", "-n", team)["cluster"])
        seen = self.drainoctl_json(*status, "--as-group=others", "--as-group=readers, all")
        self.assertEqual((seen["cluster"], len(seen["tenants"])), (None, 1))

    def test_a_request_ends_at_its_timeout(self):
        with socket.create_server(("127.0.0.1", 0)) as mute:
            server = f"--master=http://127.0.0.1:{mute.getsockname()[1]}"
            refusal = self.drainoctl("history", server, "--request-timeout=200ms", status=2)
        self.assertIn("no reply within 220ms", refusal)
        self.drainoctl("history", "--request-timeout=7")
        (listed,) = self.cluster.audit.requests(self.user, "list", "nodes")
        self.assertEqual(listed.parameter("timeout"), "7000ms")

    def test_kubectl_completes_the_plugin(self):
        self.environment["PATH"] = f"{program('drainoctl').parent}{os.pathsep}{self.environment['PATH']}"
        for words, offered in (("unin", "uninstall"), ("roll pa", "pause"), ("release --sel", "--selector")):
            lines = self.execute(["kubectl", "__complete", "draino", *words.split()], 0).splitlines()
            self.assertEqual([line.partition("\t")[0] for line in lines], [offered, ":4"])

    def test_an_admin_and_a_tenant_release_by_a_label_that_the_release_takes_off(self):
        self.start()
        team = self.team()
        first, second, untouched = self.node(team), self.node(team), self.node("other")
        self.drainoctl("drain", untouched, "--reason=theirs")
        for node, selector in ((first, f"tenant={team},draino/state"), (second, "draino/state")):
            self.drainoctl("drain", "-n", team, node, "--reason=firmware")
            self.assertEqual(self.drainoctl("release", "-n", team, "-l", selector), f"{node} is released.\n")
            self.assertFalse(self.is_cordoned(node))
            self.become(team)
        self.assertTrue(self.is_cordoned(untouched))

    def test_a_tenant_releases_at_most_fifty_nodes_by_a_label(self):
        self.start()
        team = self.team()
        for _ in range(50):
            self.node(team, {"batch": "first"})
        self.node(team)
        self.settle()
        self.become(team)
        refusal = self.drainoctl("release", "-n", team, "-l", f"tenant={team}", status=2)
        self.assertIn("a namespace may release 50 nodes at a time", refusal)
        self.assertEqual(len(self.drainoctl_json("release", "-n", team, "-l", "batch=first")["nodes"]), 50)
