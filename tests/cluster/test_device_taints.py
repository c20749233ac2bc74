"""DeviceTaintRules, on a control plane that has their alpha API switched on."""

import contextlib

from drainoctl_harness import DrainoctlTest
from harness import ANY_BAD_NODE
from localcluster import ControlPlane, Kubelet, objects

RULES = "/apis/resource.k8s.io/v1alpha3/devicetaintrules"


class DeviceTaintTest(DrainoctlTest):
    def control_plane(self):
        stack = contextlib.ExitStack()
        self.addCleanup(stack.close)
        flags = ["--runtime-config=resource.k8s.io/v1alpha3=true"]
        cluster = stack.enter_context(ControlPlane("1.34", api_server_flags=flags, feature_gates="DRADeviceTaints=true"))
        return cluster, stack.enter_context(Kubelet(cluster.api))

    def test_a_drain_waits_while_a_rule_taints_the_only_spare_device(self):
        self.start()
        team = self.tenant(ANY_BAD_NODE + "capacityCheck: require\n")
        node, spare = self.node(team), self.node(team)
        pool = {"name": spare, "generation": 1, "resourceSliceCount": 1}
        devices = {"driver": "example.com", "nodeName": spare, "pool": pool, "devices": [{"name": "gpu"}]}
        needs = {"devices": {"requests": [{"name": "gpu", "exactly": {"deviceClassName": "gpu"}}]}}
        self.api.create(objects.manifest("DeviceClass", "gpu", spec={}))
        self.api.create(objects.manifest("ResourceSlice", spare, spec=devices))
        self.api.create(objects.manifest("ResourceClaimTemplate", "gpu", team, spec={"spec": needs}))
        rule = {"deviceSelector": {"pool": spare}, "taint": {"key": "broken", "effect": "NoSchedule"}}
        self.api.request("POST", RULES, {"metadata": {"name": "broken"}, "spec": rule})
        pod = self.pod(team, node, resourceClaims=[{"name": "gpu", "resourceClaimTemplateName": "gpu"}])
        self.fail_node(node)
        self.wait_for_reason(team, node, "device taints")
        self.assertIn("device taints", self.drainoctl("plan", "--node", node, status=1))
        self.api.request("DELETE", f"{RULES}/broken")
        self.wait_for_eviction(pod)
