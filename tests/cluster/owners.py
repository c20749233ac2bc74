"""For the tests of what a pod's owner gets: one control plane with the real controllers, and one installation."""

import atexit
import contextlib
import functools
import json
from dataclasses import dataclass

from harness import BAD, UNLIMITED, ServiceTest, unique
from localcluster import ControlPlane, Endpoints, Installation, Kubelet, objects
from localcluster.control_plane import SERVICE_CONTROLLERS

DETACHED, HASH = "draino/detached", "pod-template-hash"
REQUESTED, DEADLINE, READY = (f"draino/eviction-{name}" for name in ("requested", "deadline", "ready"))
SURGE, ON_CORDON, HANDSHAKE = {"surge": True}, {"surgeOnCordon": True}, {"handshake": "30m"}
# The platform's policy drains for BAD. This is for a tenant's own.
OWN_FAULT = "OwnFault"
OWN_POLICY = {"nodeSelector": "*", "conditions": [OWN_FAULT]}

_VALUES = {
    **UNLIMITED,
    "allowPodPatch": True,
    "conditions": [BAD],
    "defaults": {**UNLIMITED["defaults"], "maxConcurrentDrains": 100},
    "clusterLimits": {"maxCordoned": "100%", "maxConcurrentDrains": 100, "unhealthyZoneThreshold": "100%"},
    "replicaCount": 0,
}


@functools.cache
def _shared():
    stack = contextlib.ExitStack()
    atexit.register(stack.close)
    # A create that fails stays charged to its quota until the next count, by default for five minutes.
    flags = ["--resource-quota-sync-period=2s"]
    cluster = stack.enter_context(ControlPlane(controllers=SERVICE_CONTROLLERS, scheduler=True, controller_flags=flags))
    parts = Kubelet(cluster.api), Endpoints(cluster.api), Installation(cluster, _VALUES)
    return cluster, *map(stack.enter_context, parts)


@dataclass
class Site:
    """A namespace with the Deployment and Service `app`, whose pods are all on one node. A spare node has room."""

    team: str
    node: str
    pods: list

    @property
    def pod(self):
        (only,) = self.pods
        return only


class OwnerTest(ServiceTest):
    """Each test has a new process of the service. Its cases run side by side, each on a site of its own."""

    control_plane = staticmethod(lambda: _shared()[:2])
    shared_installation = staticmethod(lambda: _shared()[3])
    expects_refusals = False

    def setUp(self):
        super().setUp()
        self.endpoints, self.installation = _shared()[2], self.shared_installation()
        self._earlier = len(self.installation.replicas), len(self.installation.requests())

    def start(self, *flags):
        self._flags = flags
        self.service = self.installation.start_leader(flags)
        self.stack.callback(self._stop_and_check)

    def crash(self, while_down=lambda: None):
        """Kills the leader with SIGKILL, and starts another, which is spared the wait for the Lease to lapse."""
        self.service.kill()
        while_down()
        lease = self.installation.name
        self.api.patch("Lease", lease, {"spec": {"holderIdentity": ""}}, self.installation.namespace)
        self.service = self.installation.start_leader(self._flags)

    def _stop_and_check(self):
        self.service.require_running()
        self.assertEqual(self.service.terminate(), 0, self.service.tail())
        replicas, requests = self._earlier
        for replica in self.installation.replicas[replicas:]:
            self.assertEqual(len(replica.logs()), len(replica.lines()), replica.tail(60))
        if not self.expects_refusals:
            self.assertEqual([each for each in self.installation.requests()[requests:] if each.status == 403], [])

    # Arranging

    def owner(self, *workloads, **policy):
        """A namespace with these entries. It has a grant only if it is given the keys of a policy too."""
        text = json.dumps({**({"workloads": workloads} if workloads else {}), **policy})
        team = self.tenant(text, grant="tenant={namespace}" if policy else None)
        self.assertTrue(self.status(team)["accepted"], self.status(team))
        for kind in ("PodDisruptionBudget", "Service", "ReplicaSet", "Deployment", "StatefulSet", "DaemonSet"):
            self.stack.callback(self.api.delete, kind, namespace=team)
        return team

    def volume(self, team):
        """A bound claim that one node alone can mount. Returns the pod's entry for it, and the volume's name."""
        name = unique("volume")
        common = {"accessModes": ["ReadWriteOnce"], "storageClassName": ""}
        size, source = {"storage": "1Gi"}, {"driver": "disk.example.com", "volumeHandle": name}
        spec = {**common, "capacity": size, "csi": source, "claimRef": {"namespace": team, "name": name}}
        self.api.create(objects.manifest("PersistentVolume", name, spec=spec))
        bound = {"annotations": {"pv.kubernetes.io/bind-completed": "yes"}}
        spec = {**common, "resources": {"requests": size}, "volumeName": name}
        self.api.create(objects.manifest("PersistentVolumeClaim", name, team, bound, spec=spec))
        self.api.patch("PersistentVolumeClaim", name, {"status": {"phase": "Bound"}}, team, "status")
        return {"name": "data", "persistentVolumeClaim": {"claimName": name}}, name

    def pod(self, namespace, node, name="app", workload="owner", **options):
        """Its owner exists, or the garbage collector would delete it, but is of a kind whose controller is not run."""
        template = {"metadata": {"labels": {"of": "owner"}}, "spec": objects.pod_spec()}
        owner = objects.manifest("ReplicationController", workload, namespace, spec={"template": template})
        pod = objects.pod(unique(name), namespace, node, **{"owner": "ReplicationController", **options})
        pod["metadata"]["ownerReferences"][0].update(name=workload, uid=self.api.apply(owner)["metadata"]["uid"])
        name = self.api.create(pod)["metadata"]["name"]
        self.wait(f"{name} to be ready", lambda: objects.is_ready(self.api.get("Pod", name, namespace)))
        return name

    def deploy(self, team, name="app", replicas=1, pod_spec=None, **spec):
        """Returns the pods' names once the rollout is over and the Service routes to them all."""
        deployment = objects.deployment(name, team, replicas, nodeSelector={"tenant": team}, **(pod_spec or {}))
        self.api.create({**deployment, "spec": {**deployment["spec"], **spec}})
        self.api.create(objects.service(name, team, {"app": name}))
        self.wait(f"{name}'s endpoints", lambda: len(self.endpoints.ready(team, name)) == replicas)
        return sorted(self.endpoints.ready(team, name))

    def budget(self, team, name="app", labels=None, **limit):
        self.api.create(objects.disruption_budget(name, team, labels or {"app": name}, **limit))
        self.wait("its status", lambda: self.api.get("PodDisruptionBudget", name, team)["status"]["expectedPods"])

    def site(self, entry, budget=None, policy=None, **spec):
        """From now on its new pods are not ready until `let_start`."""
        team = self.owner(entry, **(policy or {}))
        node = self.node(team)
        pods = self.deploy(team, **spec)
        if budget:
            self.budget(team, **budget)
        self.kubelet.delay_ready(team)
        self.node(team)
        return Site(team, node, pods)

    def fail_sites(self, *sites, kind=BAD):
        self.settle()
        for site in sites:
            self.set_condition(site.node, kind)

    def let_start(self, *sites):
        for site in sites:
            self.kubelet.delay_ready(site.team, seconds=0)

    def cordon(self, node, cordoned=True):
        self.api.patch("Node", node, {"spec": {"unschedulable": cordoned}})

    def annotate(self, team, pod, annotations):
        self.api.patch("Pod", pod, {"metadata": {"annotations": annotations}}, team)

    def answer(self, site):
        self.annotate(site.team, site.pod, {READY: self.marks(site.team, site.pod)[REQUESTED]})

    # Observing

    def marks(self, team, pod):
        return _marks_of(self.api.get("Pod", pod, team))

    def marked(self, team, key):
        return [pod["metadata"]["name"] for pod in self.api.items("Pod", team) if key in _marks_of(pod)]

    def record(self, node):
        return json.loads(self.api.get("Node", node)["metadata"]["annotations"]["draino/record"])

    def patches(self, team):
        return [each for each in self.installation.requests("patch", "pods") if each.namespace == team]

    def evictions(self, pod):
        """Of this test alone, since a StatefulSet's pod has the same name in every namespace."""
        requests = self.installation.requests()[self._earlier[1] :]
        return [each for each in requests if (each.resource, each.name) == ("pods/eviction", pod)]

    def wait_for_surge(self, *sites):
        """Until the pod is detached, and its replacement runs on another node."""
        for site in sites:
            self.wait(f"{site.pod} to be detached", lambda: DETACHED in self.marks(site.team, site.pod))
            elsewhere = f"status.phase=Running,spec.nodeName!={site.node}"
            self.wait(f"{site.pod}'s replacement", lambda: self.api.items("Pod", site.team, fields=elsewhere))

    def wait_for_request(self, team, pod):
        return self.wait(f"{pod} to be asked", lambda: self.marks(team, pod).get(REQUESTED))

    def wait_for_pod_report(self, team, pod, text):
        """The pod's entry in its namespace's status, once the reason holds this text."""

        def entries():
            pods = self.status(team).get("pods", [])
            return [each for each in pods if each["name"] == pod and text in each["reason"]]

        try:
            return self.wait(f"{pod}'s reason to hold {text!r}", entries)[0]
        except AssertionError as error:
            raise AssertionError(f"{error}\nThe status is {self.status(team)}") from None

    def wait_until_whole(self, site, replicas=1):
        """Until there are just this many pods, each a ReplicaSet's, with no mark of draino's. Returns their names."""

        def whole():
            pods = self.api.items("Pod", site.team)
            return len(pods) == replicas and all(map(_is_plain, pods)) and [{pod["metadata"]["name"] for pod in pods}]

        return self.wait(f"{site.team} to have {replicas} plain pods", whole)[0]

    def assert_moved(self, site, replicas=1, outages=0):
        self.wait(f"{site.node} to be empty", lambda: not self.api.items("Pod", fields=f"spec.nodeName={site.node}"))
        pods = self.wait_until_whole(site, replicas)
        self.wait("the Service to follow", lambda: self.endpoints.ready(site.team, "app") == pods)
        self.assertEqual(len(self.endpoints.outages(site.team, "app")), outages)

    def assert_stayed(self, site):
        self.assertEqual(self.wait_until_whole(site), {site.pod})
        self.assertEqual(self.evictions(site.pod), [])
        self.assertEqual(self.endpoints.outages(site.team, "app"), [])


def _marks_of(pod):
    return {key: value for key, value in pod["metadata"].get("annotations", {}).items() if key.startswith("draino/")}


def _is_plain(pod):
    metadata = pod["metadata"]
    owners = [owner["kind"] for owner in metadata.get("ownerReferences", [])]
    return owners == ["ReplicaSet"] and HASH in metadata["labels"] and not _marks_of(pod)
