"""drainoctl drain and release, and the annotation behind them."""

import json

from maintenance import MaintenanceTest


class RequestTest(MaintenanceTest):
    def ask(self, node, text):
        self.api.patch("Node", node, {"metadata": {"annotations": {"draino/request": text}}})

    def test_an_admin_drains_with_no_policy_and_releases(self):
        self.start()
        team = self.owner({"evict": True, "selector": "app=none"})
        node, other = self.node(team, {"rack": "r1"}), self.node(team)
        pod = self.pod(team, node, volumes=[{"name": "tmp", "emptyDir": {}}])
        self.settle()
        drain = ("drain", "-l", "rack=r1", "--reason", "disk \x1b[2J swap")
        self.assertIn(pod, self.drainoctl(*drain, "--dry-run", status=1))
        self.assertEqual(self.writes_to(node), [])
        self.assertRegex(self.drainoctl(*drain, status=1), rf"(?s){pod}.*\nFailed: 0 of 1 node is drained")
        self.assertFalse(self.is_cordoned(node))

        output = self.drainoctl(*drain, "--evict-emptydir-pods")
        self.assertNotIn("\x1b", output)
        self.assertEqual(output.splitlines()[-1], f"Done: 1 node is drained. To undo that: drainoctl release {node}")
        self.assertIsNone(self.api.find("Pod", pod, team))
        self.crash()
        self.assert_untouched(other)
        self.assertEqual(self.state(node), "drained")
        self.assertEqual(self.drainoctl("release", node), f"{node} is released.\n")
        self.assertFalse(self.is_cordoned(node))
        self.assertEqual([(each["ended"], each["podsMoved"]) for each in self.history(node)], [("released", 1)])

    def test_a_tenant_asks_within_its_grant_and_follows_an_action_to_its_end(self):
        self.start()
        team = self.team("reboot")
        nodes, foreign = [self.node(team) for _ in range(2)], self.node("other")
        self.deploy(team, replicas=2)
        self.become(team)
        drain = ("drain", "-n", team, "--reason", "new driver")
        for arguments, text in (
            ([foreign], "is not granted"),
            ([nodes[0], "--then=replace"], "draino/allowed-actions"),
            ([nodes[0], "--evict-emptydir-pods"], "for admins"),
        ):
            self.assertIn(text, self.drainoctl(*drain, *arguments, status=2))
        self.assert_untouched(foreign, *nodes)
        self.assertIn("dry run", self.drainoctl(*drain, nodes[0], "--dry-run"))

        output = self.drainoctl(*drain, *nodes, "--then=reboot")
        self.assertEqual(output.splitlines()[-1], "Done: 2 nodes are back in service.")
        self.assertEqual([(self.agent.reboots[each], self.is_cordoned(each)) for each in nodes], [(1, False)] * 2)

        self.ask(nodes[0], "the admin's")
        self.wait_for_state(nodes[0], "drained")
        self.assertIn("not this namespace's", self.drainoctl("release", "-n", team, nodes[0], status=2))

    def test_a_blocked_drain_or_the_timeout_ends_the_command_and_not_the_request(self):
        self.start()
        team = self.team()
        node, _ = self.node(team), self.node(team)
        self.kubelet.delay_exit(team)
        self.pod(team, node)
        self.settle()
        result = self.drainoctl_json("drain", node, "--reason=test", "--timeout=1s", status=1)
        self.assertEqual((result["timedOut"], result["nodes"][0]["outcome"]), (True, "pending"))
        self.kubelet.delay_exit(team, seconds=0)
        self.wait_for_state(node, "drained")

    def test_any_tool_may_write_the_annotation_and_a_damaged_one_is_reported(self):
        self.start()
        plain, damaged = self.node("none"), self.node("none")
        self.ask(damaged, json.dumps({"reason": "x", "than": "reboot"}))
        self.ask(plain, "firmware")
        self.wait_for_state(plain, "drained")
        self.assertIn("than", self.wait_for_event("default", damaged, "RequestDamaged")["message"])
        self.assertIn("than", self.drainoctl("status", damaged))
        self.assert_untouched(damaged)
        self.ask(plain, None)
        self.wait_for_state(plain, None)
        self.assertIn("firmware", self.history(plain)[0]["reason"])

    def test_it_says_when_an_action_cannot_run_or_leaves_a_cordon(self):
        self.start()
        node, theirs = self.node("none"), self.node("none", unschedulable=True)
        self.assertIn("no kind Absent", self.drainoctl("drain", node, "--reason=x", "--then=absent", status=2))
        self.ask(node, json.dumps({"reason": "x", "then": "absent"}))
        self.assertIn("no kind Absent", self.wait_for_event("default", node, "DrainHeld")["message"])
        self.assertIn("under someone else's cordon", self.drainoctl("drain", theirs, "--reason=x", "--then=reboot"))
        self.assertEqual([self.is_cordoned(each) for each in (node, theirs)], [False, True])
