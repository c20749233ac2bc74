"""For the tests of planned work and repairs: an installation with actions, beside the real controllers."""

import atexit
import contextlib
import functools
import json

from drainoctl_harness import DrainoctlTest
from harness import BAD, UNLIMITED
from localcluster import Installation, RebootAgent, objects, wait_for
from localcluster.agent import MARK, REBOOT
from owners import OwnerTest

GROUP, REMEDIATORS = "self-node-remediation.medik8s.io", "medik8s"
REMEDIATIONS = f"/apis/{GROUP}/v1alpha1/namespaces/{REMEDIATORS}/selfnoderemediations"
REMEDIATION_SPEC = {"remediationStrategy": "OutOfServiceTaint"}
PATCH_MARK = "example.com/patch"
_KIND = {"apiVersion": f"{GROUP}/v1alpha1", "kind": "SelfNodeRemediationTemplate"}
ACTIONS = [
    REBOOT,
    {**REBOOT, "name": "hasty-reboot", "timeout": "2s"},
    {"name": "patch", "annotate": {PATCH_MARK: "true"}},
    {"name": "inspect", "label": {"example.com/inspect": "now"}, "until": "unmarked"},
    {"name": "fence", "create": {**_KIND, "namespace": REMEDIATORS, "name": "default"}},
    {"name": "absent", "create": {**_KIND, "kind": "AbsentTemplate", "namespace": REMEDIATORS, "name": "default"}},
    {"name": "replace", "deleteNode": True},
]
VALUES = {
    **UNLIMITED,
    "actions": ACTIONS,
    "clusterLimits": {"maxCordoned": 5, "maxConcurrentDrains": 4, "unhealthyZoneThreshold": "100%"},
    "replicaCount": 0,
}


def define(api, kind, api_version=_KIND["apiVersion"], shape=None):
    plural, (group, version) = f"{kind.lower()}s", api_version.split("/")
    schema = {"openAPIV3Schema": shape or {"type": "object", "x-kubernetes-preserve-unknown-fields": True}}
    version = {"name": version, "served": True, "storage": True, "schema": schema, "subresources": {"status": {}}}
    spec = {"group": group, "scope": "Namespaced", "names": {"kind": kind, "plural": plural}, "versions": [version]}
    path, name = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions", f"{plural}.{group}"
    api.request("POST", path, {"metadata": {"name": name}, "spec": spec})

    def established():
        conditions = api.request("GET", f"{path}/{name}")["status"].get("conditions") or []
        return any((each["type"], each["status"]) == ("Established", "True") for each in conditions)

    wait_for(f"{kind} to be served", established)


@functools.cache
def _installation():
    cluster, _ = OwnerTest.control_plane()
    cluster.api.create(objects.tenant(REMEDIATORS))
    for kind in ("SelfNodeRemediation", "SelfNodeRemediationTemplate"):
        define(cluster.api, kind)
    template = {**_KIND, "metadata": {"name": "default"}, "spec": {"template": {"spec": REMEDIATION_SPEC}}}
    cluster.api.request("POST", REMEDIATIONS.removesuffix("s") + "templates", template)
    stack = contextlib.ExitStack()
    atexit.register(stack.close)
    return stack.enter_context(Installation(cluster, VALUES, "draino-repairs", "repairs"))


def marks_for_reboot(request):
    return request.body.get("metadata", {}).get("annotations", {}).get(MARK) == "true"


class MaintenanceTest(OwnerTest, DrainoctlTest):
    shared_installation = staticmethod(_installation)

    def setUp(self):
        super().setUp()
        self.agent = self.stack.enter_context(RebootAgent(self.api, seconds=0.3, cures=[BAD]))
        # The Leases would hand an earlier test's halts and lost nodes on to this one.
        self.api.delete("Lease", namespace=self.installation.namespace)

    def team(self, allowed="*", **policy):
        """A namespace that is granted its nodes and these actions, with a policy for all of its nodes."""
        team = self.owner(nodeSelector="*", conditions=[BAD])
        self.api.patch("Namespace", team, {"metadata": {"annotations": {"draino/allowed-actions": allowed}}})
        self.edit(team, **policy)
        return team

    def edit(self, team, **policy):
        """Returns once the service has answered the new text."""
        text = json.dumps({"nodeSelector": "*", "conditions": [BAD], **policy})
        self.write_policy(team, text)
        self.wait("the edit to be taken", lambda: self.annotations(team).get("draino/last-accepted") == text)

    def drainoctl(self, *arguments, **options):
        lease = f"--leader-election-token-name={self.installation.name}"
        return super().drainoctl(*arguments, "--", f"--namespace={self.installation.namespace}", lease, **options)

    def step(self, node):
        annotations = self.api.get("Node", node)["metadata"].get("annotations", {})
        return json.loads(annotations.get("draino/record", "{}")).get("step")

    def history(self, node):
        return self.drainoctl_json("history", node)["nodes"][0]["cordons"]

    def wait_for_step(self, node, step):
        self.wait(f"{node}'s step to be {step}", lambda: self.step(node) == step)

    def wait_for_roll(self, team, **expected):
        def matching():
            return expected.items() <= (self.status(team).get("configs", [{}])[0].get("roll") or {}).items()

        try:
            self.wait(f"{team}'s roll to have {expected}", matching)
        except AssertionError as error:
            raise AssertionError(f"{error}\nThe status is {self.status(team)}") from None

    def node_patches(self, *nodes):
        """Those that the API server took, in its order."""
        patches = self.installation.requests("patch", "nodes")
        return sorted((each for each in patches if each.name in nodes and each.status == 200), key=lambda e: e.time)
