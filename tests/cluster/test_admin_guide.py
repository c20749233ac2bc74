"""The commands of the admin's guide, run as they are printed."""

import re

from harness import ANY_BAD_NODE, BAD, UNLIMITED, ServiceTest
from localcluster.process import run
from localcluster.replica import SOURCE_DIR, program

GUIDE = (SOURCE_DIR / "docs" / "admin.md").read_text()


def run_guide_block(installation, holding):
    """Runs the guide's block of commands that holds this text, on this release."""
    (block,) = [each for each in re.findall(r"```sh\n(.*?)```", GUIDE, re.S) if holding in each]
    block = re.sub(r"(?<=[ =])(kube-system|draino)(?=\s)", installation.name, block)
    environment = installation.cluster.environment()
    environment["PATH"] = f"{program('drainoctl').parent}:{environment['PATH']}"
    return run(["bash", "-euo", "pipefail", "-c", block], environment)


class AdminGuideTest(ServiceTest):
    def test_the_uninstall_steps_leave_no_mark_and_lift_only_its_own_cordons(self):
        self.installation = self.install(UNLIMITED)
        self.service = self.installation.start_leader()
        team = self.tenant()
        drained, theirs, recovered = self.node(team), self.node(team, unschedulable=True), self.node(team)
        self.node(team)
        for node in (drained, theirs, recovered):
            self.set_condition(node)
            self.wait(f"{node}'s conditions", lambda: "Drained" in self.conditions(node))
            self.wait_for_state(node, "drained")
        self.set_condition(recovered, status="False")
        self.wait_for_state(recovered, None)
        self.service.terminate()
        ours, others = "karpenter.sh/do-not-disrupt", "cluster-autoscaler.kubernetes.io/scale-down-disabled"
        marks = {ours: "true", others: "true", "draino/autoscaler-marks": ours}
        self.api.patch("Node", drained, {"metadata": {"annotations": marks}})

        run_guide_block(self.installation, "kubectl uncordon")
        self.assertEqual(self.api.get("Node", drained)["metadata"]["annotations"].keys() & marks.keys(), {others})
        for node in (drained, theirs, recovered):
            metadata = self.api.get("Node", node)["metadata"]
            self.assertNotIn("draino", " ".join([*metadata["labels"], *metadata.get("annotations", {})]))
            self.assertEqual(self.conditions(node), {"Ready", BAD})
            self.assertEqual(self.is_cordoned(node), node == theirs)
        self.assertIsNone(self.api.find("Lease", self.installation.name, self.installation.namespace))

    def test_the_uninstall_steps_remove_what_planned_work_leaves(self):
        self.installation = self.install(UNLIMITED)
        self.service = self.installation.start_leader()
        team = self.tenant()
        first, second, asked = self.node(team), self.node(team), self.node("none")
        self.kubelet.delay_exit(team)
        for node in (first, second):
            self.pod(team, node)
        self.settle()
        self.write_policy(team, ANY_BAD_NODE + "roll: r1\nmaxConcurrentDrains: 1\ncapacityCheck: 'off'")
        self.api.patch("Node", asked, {"metadata": {"annotations": {"draino/request": "disk swap"}}})

        def left():
            nodes = [(node["metadata"].get("annotations"), node["spec"]) for node in self.api.items("Node")]
            return {key for key in ("draino/outdated", "draino/tainted-by", "draino/request") if key in str(nodes)}

        self.wait("a taint and the request", lambda: len(left()) == 3)
        self.service.terminate()
        run_guide_block(self.installation, "draino/outdated-")
        self.assertEqual(left(), set())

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
