"""What drainoctl migrate prints, applied as it says."""

import json

from drainoctl_harness import DrainoctlTest
from harness import BAD
from localcluster import objects


class MigrateTest(DrainoctlTest):
    def test_an_old_deployment_becomes_a_tenant_that_drains_the_same_nodes(self):
        self.start()
        team = self.namespace()
        self.api.patch("Namespace", team, {"metadata": {"labels": {"owner": "payments"}}})
        command = ["/draino", f"--node-label=tenant={team}", "--max-grace-period=7s", "--evict-unreplicated-pods"]
        command += ["--protected-pod-annotation=keep", BAD]
        container = {"name": "draino", "image": "planetlabs/draino", "command": command}
        old = self.api.create(objects.deployment("draino", team, 0, containers=[container]))

        manifest = self.drainoctl("migrate", "-f", "-", stdin=json.dumps(old))
        self.assertEqual(manifest, self.drainoctl("migrate", "-n", team, "--", *command[1:]))
        self.execute(["kubectl", "apply", "--server-side", "--field-manager=drainoctl", "-f", "-"], 0, manifest)
        self.assertEqual(self.api.get("Namespace", team)["metadata"]["labels"]["owner"], "payments")

        node, other = self.node(team), self.node("someone-else")
        bare = self.pod(team, node, owner=None)
        kept = self.pod(team, node, annotations={"keep": "yes"})
        self.wait_for_status(team, accepted=True, selectedNodes=1)
        self.set_condition(other)
        self.fail_node(node)
        self.assertEqual(self.wait_for_eviction(bare).body["deleteOptions"]["gracePeriodSeconds"], 7)
        self.assertIn(kept, self.wait_for_report(team, node, "incomplete")["reason"])
        self.assert_untouched(other)
