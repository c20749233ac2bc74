"""drainoctl status, for an admin and for a tenant."""

import subprocess

from drainoctl_harness import DrainoctlTest
from harness import ANY_BAD_NODE, unique
from localcluster import program


class StatusTest(DrainoctlTest):
    def watch(self, *arguments):
        """Starts status --watch, and returns a function that waits for a text in its output."""
        path = self.cluster.directory / unique("watch")
        output = self.stack.enter_context(path.open("w"))
        command = [program("drainoctl"), "status", "--watch", *arguments]
        process = self.stack.enter_context(subprocess.Popen(command, env=self.environment, stdout=output))
        self.stack.callback(process.terminate)
        return lambda text: self.wait(f"status --watch to show {text}", lambda: text in path.read_text())

    def test_an_admin_and_a_tenant_both_learn_why_a_node_is_not_drained(self):
        self.start()
        team = self.tenant(ANY_BAD_NODE + "protectedPodAnnotations: keep\nmaxCordoned: 1")
        stuck, held = self.node(team), self.node(team)
        kept = self.pod(team, stuck, annotations={"keep": "yes"})
        self.fail_node(stuck)
        self.wait_for_report(team, stuck, "incomplete")
        self.set_condition(held)
        self.wait_for_report(team, held, "held")

        admin = self.drainoctl_json("status")
        self.assertEqual({node["name"]: node["state"] for node in admin["nodes"]}, {stuck: "incomplete", held: "held"})
        self.assertEqual(admin["tenants"][0]["policies"][0]["cordons"], {"used": 1, "limit": 1})
        self.assertTrue(admin["cluster"]["leader"])
        self.assertRegex(self.drainoctl("status", stuck), f"{team}/{kept} +leave .*protected by")
        self.assert_only_read()

        self.become(team)
        tenant = self.drainoctl_json("status", "-n", team)
        self.assertIsNone(tenant["cluster"])
        self.assertEqual(
            {node["name"]: (node["state"], node["reason"]) for node in tenant["nodes"]},
            {node["name"]: (node["state"], node["reason"]) for node in admin["nodes"]},
        )
        self.assertIn("maxCordoned (1) is reached", self.drainoctl("status", held, "-n", team))
        self.assertIn("name your namespace with -n", self.drainoctl("status", status=2))
        self.assertRegex(self.drainoctl("status", "-A", status=2), "list.*nodes")

        shows = self.watch("-n", team)
        shows("accepted")
        self.write_policy(team, "nonsense: true")
        shows("rejected")

    def test_watch_follows_a_drain_without_listing_again(self):
        self.start()
        team = self.tenant()
        node = self.node(team)
        slow = [self.pod(team, node) for _ in range(2)]
        self.kubelet.delay_exit(team)
        shows = self.watch()
        shows("No node is in progress")
        self.fail_node(node)
        shows("[....................] 2 of 2")
        for pod, bar in zip(slow, ("[##########..........] 1 of 2", "[####################] 0 of 2")):
            self.api.delete("Pod", pod, team, options={"gracePeriodSeconds": 0})
            shows(bar)
        shows("drained")
        self.assertLessEqual(len(self.cluster.audit.requests(self.user, "list", "pods")), 2)
