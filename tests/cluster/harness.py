"""One control plane for all the tests. Each test has its own installation, namespaces and nodes."""

import atexit
import contextlib
import functools
import itertools
import json
import unittest

from localcluster import ControlPlane, Installation, Kubelet, objects, wait_for

# The limits are lifted, so that they hold back only a test that sets them.
UNLIMITED = {
    "defaults": {"drainBuffer": "0s", "maxCordoned": "100%", "maxConcurrentDrains": 10},
    "clusterLimits": {"maxCordoned": "100%"},
    "leaderElection": {"retryPeriod": "250ms"},
}

BAD = "KernelDeadlock"
ANY_BAD_NODE = f'nodeSelector: "*"\nconditions: [{BAD}]\n'

_serial = itertools.count(1)
_fenced_ahead = set()


def unique(name):
    return f"{name}-{next(_serial)}"


@functools.cache
def shared_cluster():
    stack = contextlib.ExitStack()
    atexit.register(stack.close)
    cluster = stack.enter_context(ControlPlane())
    return cluster, stack.enter_context(Kubelet(cluster.api))


def _fence_later_installations(first):
    """Copies the first one's fence for the accounts of all the others.

    An installation waits until it is fenced, and its own policies take up to a second to come into force.
    """
    api, accounts = first.cluster.api, "request.userInfo.username.startsWith('system:serviceaccount:draino-')"
    for policy in first.fence():
        name = f"every-{policy['metadata']['name']}"
        spec = {**policy["spec"], "matchConditions": [{"name": "by-any-release", "expression": accounts}]}
        binding = {"policyName": name, "validationActions": ["Deny"]}
        api.create(objects.manifest("ValidatingAdmissionPolicy", name, spec=spec))
        api.create(objects.manifest("ValidatingAdmissionPolicyBinding", name, spec=binding))


class ClusterTest(unittest.TestCase):
    maxDiff = None
    control_plane = staticmethod(shared_cluster)

    def setUp(self):
        self.cluster, self.kubelet = self.control_plane()
        self.api = self.cluster.api
        self.stack = contextlib.ExitStack()
        self.addCleanup(self.stack.close)
        self.stack.callback(self.api.delete, "Node")

    def install(self, values, **options):
        name = unique("draino")
        installation = self.stack.enter_context(Installation(self.cluster, values, name, name, **options))
        if self.cluster not in _fenced_ahead and "fence" not in values:
            _fenced_ahead.add(self.cluster)
            _fence_later_installations(installation)
        return installation


class ServiceTest(ClusterTest):
    """Every test also checks that the service survived, logged only JSON, and was never refused a request."""

    def start(self, base=UNLIMITED, **values):
        merged = {key: {**base[key], **value} if key in base else value for key, value in values.items()}
        self.installation = self.install({**base, **merged})
        self.stack.callback(self._check_conduct, self.installation)
        self.service = self.installation.start_leader()

    def restart(self, while_down=lambda: None):
        self.assertEqual(self.service.terminate(), 0, self.service.tail())
        while_down()
        self.service = self.installation.start_leader()

    def _check_conduct(self, installation):
        installation.replicas[-1].require_running()
        for replica in installation.replicas:
            for line in replica.lines():
                self.assertTrue(line.startswith("{"), replica.tail(60))
                self.assertLessEqual({"time", "level", "msg"}, json.loads(line).keys())
        self.assertEqual([request for request in installation.requests() if request.status == 403], [])

    # Arranging

    def namespace(self, name="team", grant=None):
        name = unique(name)
        self.api.create(objects.tenant(name, grant))
        self.stack.callback(self.api.delete, "ConfigMap", namespace=name)
        self.stack.callback(self.api.delete, "Pod", namespace=name, options={"gracePeriodSeconds": 0})
        return name

    def tenant(self, policy=ANY_BAD_NODE, name="team", grant="tenant={namespace}"):
        """A namespace whose policy the service has answered. By default it is granted the nodes made for it."""
        namespace = self.namespace(name)
        if grant is not None:
            self.grant(namespace, grant.replace("{namespace}", namespace))
        self.write_policy(namespace, policy)
        self.wait(f"{namespace}'s status", lambda: self.status(namespace))
        return namespace

    def grant(self, namespace, selector):
        self.api.patch("Namespace", namespace, {"metadata": {"annotations": {objects.GRANT_ANNOTATION: selector}}})

    def write_policy(self, namespace, text):
        self.api.apply(objects.policy(namespace, text))

    def node(self, tenant, labels=None, **spec):
        name = unique("node")
        self.api.create(objects.node(name, {"tenant": tenant, **(labels or {})}, **spec))
        return name

    def pod(self, namespace, node, name="app", exact_name=False, **options):
        name = name if exact_name else unique(name)
        self.api.create(objects.pod(name, namespace, node, **options))
        self.wait(f"{name} to be ready", lambda: objects.is_ready(self.api.get("Pod", name, namespace)))
        return name

    def set_condition(self, node, kind=BAD, status="True"):
        self.api.set_condition(node, objects.condition(kind, status))

    def fail_node(self, node, kind=BAD, status="True"):
        """Sets the condition once the service knows the pods, which reach it by another watch than the nodes."""
        self.settle()
        self.set_condition(node, kind, status)

    # Observing

    def wait(self, what, probe):
        def guarded():
            self.service.require_running()
            return probe()

        try:
            return wait_for(what, guarded)
        except TimeoutError as error:
            raise AssertionError(f"{error}. The service's log ends:\n{self.service.tail()}") from None

    def settle(self):
        """Has the service drain a new node of a new tenant.

        That takes a change through each of its watches, so by then it has seen every earlier change. A test calls this
        before it asserts that something did not happen.
        """
        witness = self.namespace("witness")
        self.grant(witness, f"tenant={witness}")
        node = self.node(witness)
        pod = self.pod(witness, node, "witness")
        self.write_policy(witness, f"{{nodeSelector: tenant={witness}, conditions: [Witness], drainBuffer: 0s}}")
        self.set_condition(node, "Witness")
        self.wait("the witness to be evicted", lambda: not self.api.find("Pod", pod, witness))
        self.wait_for_state(node, "drained")
        self.api.delete("Node", node)
        self.api.delete("ConfigMap", namespace=witness)

    def state(self, node):
        return self.api.get("Node", node)["metadata"]["labels"].get("draino/state")

    def is_cordoned(self, node):
        return self.api.get("Node", node)["spec"].get("unschedulable", False)

    def annotations(self, namespace):
        return self.api.get("ConfigMap", objects.CONFIG_NAME, namespace)["metadata"].get("annotations", {})

    def status(self, namespace):
        return json.loads(self.annotations(namespace).get("draino/status", "{}"))

    def evictions(self, pod):
        return [request for request in self.installation.requests("create", "pods/eviction") if request.name == pod]

    def writes_to(self, node):
        return [request for request in self.installation.requests() if request.is_write and request.name == node]

    def wait_for_state(self, node, state):
        self.wait(f"{node} to be {state or 'released'}", lambda: self.state(node) == state)

    def wait_for_eviction(self, pod):
        return self.wait(f"{pod}'s eviction", lambda: [each for each in self.evictions(pod) if each.status == 201])[0]

    def wait_for_status(self, namespace, **expected):
        """Waits until the status, or its first policy's entry, has these fields. Returns the status."""

        def matching():
            status = self.status(namespace)
            return expected.items() <= {**status, **(status.get("configs") or [{}])[0]}.items() and status

        return self.wait(f"{namespace}'s status to have {expected}", matching)

    def wait_for_report(self, namespace, node, state):
        """The node's entry in the tenant's status, once it has this state."""

        def entries():
            nodes = [entry for config in self.status(namespace).get("configs", []) for entry in config["nodes"]]
            return [entry for entry in nodes if (entry["name"], entry["state"]) == (node, state)]

        return self.wait(f"{namespace}'s status to call {node} {state}", entries)[0]

    def wait_for_reason(self, namespace, node, text):
        """Waits until the tenant's status gives the node a reason that holds this text. Returns the reason."""

        def reasons():
            nodes = [entry for config in self.status(namespace).get("configs", []) for entry in config["nodes"]]
            return [entry["reason"] for entry in nodes if entry["name"] == node and text in entry["reason"]]

        try:
            return self.wait(f"{node}'s reason to hold {text!r}", reasons)[0]
        except AssertionError as error:
            raise AssertionError(f"{error}\nThe status is {self.status(namespace)}") from None

    def wait_for_event(self, namespace, name, reason):
        fields = f"involvedObject.name={name},reason={reason}"
        return self.wait(f"a {reason} event on {name}", lambda: self.api.items("Event", namespace, fields=fields))[0]

    def assert_untouched(self, *nodes):
        self.settle()
        self.assertEqual([each for each in self.installation.requests() if each.is_write and each.name in nodes], [])

    def assert_not_evicted(self, *pods):
        self.settle()
        self.assertEqual([request for pod in pods for request in self.evictions(pod)], [])
