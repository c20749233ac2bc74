"""The commands of the admin's guide, run as they are printed."""

import re

from harness import ANY_BAD_NODE, UNLIMITED, ServiceTest
from localcluster import binaries
from localcluster.process import run
from localcluster.replica import SOURCE_DIR, program

GUIDE = (SOURCE_DIR / "docs" / "admin.md").read_text()


def run_guide_block(installation, holding):
    """Runs the guide's block of commands that holds this text, on this release."""
    (block,) = [each for each in re.findall(r"```sh\n(.*?)```", GUIDE, re.S) if holding in each]
    block = re.sub(r"(?<=[ =])(kube-system|draino)(?=\s)", installation.name, block)
    environment = installation.cluster.environment()
    environment["PATH"] = f"{program('drainoctl').parent}:{binaries.helm(None).parent}:{environment['PATH']}"
    return run(["bash", "-euo", "pipefail", "-c", block], environment)


class AdminGuideTest(ServiceTest):
    def test_the_uninstall_steps_lift_the_cordon_of_a_roll(self):
        self.installation = self.install(UNLIMITED)
        self.service = self.installation.start_leader()
        team = self.tenant()
        node = self.node(team)
        self.write_policy(team, ANY_BAD_NODE + "roll: r1")  # A roll leaves out a node that joins later.
        self.wait(f"{node}'s conditions", lambda: "Drained" in self.conditions(node))
        self.service.terminate()
        run_guide_block(self.installation, "helm uninstall")
        self.assertEqual((self.state(node), self.is_cordoned(node), self.conditions(node)), (None, False, {"Ready"}))
        self.assertIsNone(self.api.find("Lease", self.installation.name, self.installation.namespace))
        self.installation.__enter__()  # The harness uninstalls it again.

    def test_a_trial_of_the_platform_policy_leaves_the_tenants_at_work(self):
        self.start()
        team = self.tenant()
        theirs, other = self.node(team), self.node("nobody")
        self.set_condition(other)
        self.assertRegex(run_guide_block(self.installation, "drainoctl plan"), rf"{other} +drain")
        self.fail_node(theirs)
        self.wait_for_state(theirs, "drained")
        self.assert_untouched(other)

    def conditions(self, node):
        return {each["type"] for each in self.api.get("Node", node)["status"]["conditions"]}
