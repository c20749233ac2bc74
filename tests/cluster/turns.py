"""For the tests of turns: pools, workloads, and what the API server's own record says of them."""

import json
import shlex
from datetime import datetime, timedelta, timezone

from localcluster import objects, program
from maintenance import MaintenanceTest
from timeline import Timeline

ROLL = {"roll": "r1", "afterDrain": ["reboot"], "maxConcurrentDrains": 1}
CONTROL_PLANE = {"node-role.kubernetes.io/control-plane": ""}
KEEP = {"keep": "true"}


def window(opens_in_hours):
    start, end = (datetime.now(timezone.utc) + timedelta(hours=opens_in_hours + each) for each in (0, 2))
    return [{"start": f"{start:%H:%M}", "end": f"{end:%H:%M}"}]


def platform_roll(pool, action, *flags):
    return f"--node-selector=tenant={pool}", "--roll=r1", f"--after-drain={action}", *flags


class TurnTest(MaintenanceTest):
    # Arranging

    def pool(self, team, size, labels=None, first=0):
        """Up to ten nodes, in the order in which a roll takes them."""
        names = [f"{team}-n{number}" for number in range(first, first + size)]
        for name in names:
            self.api.create(objects.node(name, {"tenant": team, **(labels or {})}))
        return names

    def spread(self, team, build, name, replicas):
        """A workload with at most one pod on each node. Returns once they are all Ready."""
        apart = {"labelSelector": {"matchLabels": {"app": name}}, "topologyKey": "kubernetes.io/hostname"}
        affinity = {"podAntiAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": [apart]}}
        self.api.create(build(name, team, replicas, nodeSelector={"tenant": team}, affinity=affinity))
        self.wait_for_ready_pods(team, name, replicas)

    def daemons(self, team, count, name="proxy", annotations=None, labels=None):
        self.api.create(objects.daemon_set(name, team, annotations, nodeSelector={"tenant": team, **(labels or {})}))
        return self.wait_for_ready_pods(team, name, count)

    def annotate_node(self, node, annotations):
        self.api.patch("Node", node, {"metadata": {"annotations": annotations}})

    def annotate_namespace(self, namespace, annotations):
        self.api.patch("Namespace", namespace, {"metadata": {"annotations": annotations}})

    def ask(self, node, **request):
        """As an admin."""
        self.annotate_node(node, {"draino/request": json.dumps({"reason": "firmware", "id": "first", **request})})

    def run_as_told(self, command):
        """Runs a drainoctl command that the service has printed."""
        name, *arguments = shlex.split(command)
        self.assertEqual(name, program("drainoctl").name)
        return self.drainoctl(*arguments)

    def record_from_now(self):
        self.timeline = self.stack.enter_context(Timeline(self.api))

    # Observing

    def has(self, node, key):
        metadata = self.api.get("Node", node)["metadata"]
        return key in metadata["labels"] or key in metadata.get("annotations", {})

    def roll(self, team):
        return self.status(team)["configs"][0].get("roll") or {}

    def ever_taken(self, nodes):
        """Those that have been cordoned at any moment of the timeline."""
        moments = self.timeline.moments()
        return [node for node in nodes if any(moment.is_cordoned(node) for moment in moments)]

    def ever_had(self, node, key):
        return any(moment.has(node, key) for moment in self.timeline.moments())

    def fewest_serving(self, nodes):
        return min(sum(map(moment.serves, nodes)) for moment in self.timeline.moments())

    def fewest_ready(self, team, app):
        return min(moment.ready_pods(team, app) for moment in self.timeline.moments())

    def deletions(self, nodes):
        return [each.name for each in self.installation.requests("delete", "nodes") if each.name in nodes]

    def wait_for_ready_pods(self, team, app, count):
        def names():
            pods = [pod for pod in self.api.items("Pod", team, f"app={app}") if objects.is_ready(pod)]
            return len(pods) == count and [pod["metadata"]["name"] for pod in pods]

        return self.wait(f"{count} ready pods of {app}", names)

    def wait_for_reboot(self, node):
        self.wait(f"{node} to go down", lambda: self.agent.reboots[node] and not self.is_ready(node))

    def is_ready(self, node):
        return objects.is_ready(self.api.get("Node", node))

    def wait_until_back(self, *nodes):
        self.wait(f"{nodes} to be back", lambda: all(self.agent.reboots[n] and not self.state(n) for n in nodes))

    def wait_for_why(self, nodes, why):
        """As an admin's `drainoctl status` gives it."""
        found = {}

        def matching():
            found.update({node["name"]: node["why"] for node in self.drainoctl_json("status")["nodes"]})
            return all(found.get(node) == why for node in nodes)

        try:
            self.wait(f"{nodes} to wait for {why}", matching)
        except AssertionError as error:
            raise AssertionError(f"{error}\nThe reasons are {found}") from None

    def wait_for_halt(self, team, node, cause, waiting=()):
        """Returns `haltedBy`, once it holds the `waiting` nodes."""
        self.wait_for_roll(team, halted=True)
        halted_by = self.roll(team)["haltedBy"]
        self.assertEqual((halted_by["node"], halted_by["cause"]), (node, cause))
        for each in waiting:
            self.wait_for_reason(team, each, f"halted by node {node}")
        return halted_by
