"""Drains many nodes while the leader is killed and the API server restarted, then checks the audit log."""

import argparse
import contextlib
import random
import secrets
import sys
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parent.parent / "support"))

import chaos_audit
from localcluster import ControlPlane, Installation, Kubelet, exit_on_signals, objects, wait_for

TENANTS = ("chaos-a", "chaos-b", "chaos-c")
LIMITS = chaos_audit.Limits(cluster_cordons=7, tenant_cordons=3, cluster_drains=3, tenant_drains=2, buffer_seconds=0.2)
VALUES = {
    "defaultAllowedNodes": "tenant={namespace}",
    "clusterLimits": {"maxCordoned": LIMITS.cluster_cordons, "maxConcurrentDrains": LIMITS.cluster_drains},
    "leaderElection": {"leaseDuration": "3s", "renewDeadline": "2s", "retryPeriod": "250ms"},
}
POLICY = f"""
    nodeSelector: "*"
    conditions: [KernelDeadlock]
    maxCordoned: {LIMITS.tenant_cordons}
    maxConcurrentDrains: {LIMITS.tenant_drains}
    drainBuffer: {LIMITS.buffer_seconds}s
    maxGracePeriod: 1h
"""


class Chaos:
    """All bad nodes fail at once. As an autoscaler would, the run deletes drained nodes, which makes room for more.

    The seed picks the nodes' tenants and pods, and the order and delay of the faults. Timing makes each run differ.
    """

    def __init__(self, cluster, kubelet, seed, drains):
        self.cluster, self.api, self.kubelet = cluster, cluster.api, kubelet
        self.random = random.Random(seed)
        self.bad = {f"bad-{number}": self.random.choice(TENANTS) for number in range(drains)}
        self.replicas = {}
        self.replaced = set()
        self.problems = []

    def run(self, kills, restarts, report=lambda line: None):
        """Returns what went wrong, and the most of each limit that was in use at once."""
        faults = [self.kill_leader] * kills + [self.restart_api_server] * restarts
        self.random.shuffle(faults)
        with contextlib.ExitStack() as stack:
            self.installation = stack.enter_context(Installation(self.cluster, VALUES, "chaos", "chaos"))
            self.populate(stack)
            for _ in range(2):
                self.start_replica()
            self.fail_nodes()
            for number, fault in enumerate(faults):
                self.wait("a leader", self.leader)
                self.replace_drained(most=(len(self.bad) - LIMITS.cluster_cordons) * (number + 1) // len(faults))
                time.sleep(self.random.random() ** 3)
                report(f"{fault.__name__}: {len(self.nodes_in('draining'))} draining, {len(self.replaced)} done")
                fault()
            self.kubelet.delay_exit(self.bad["bad-0"], "bad-0-last", 0)
            while len(self.replaced) < len(self.bad):
                self.wait("another drained node", lambda: self.nodes_in("drained"))
                self.replace_drained(most=len(self.bad))
        problems, peaks = chaos_audit.check(self.cluster.audit, self.installation.user, self.bad, LIMITS)
        return self.problems + problems, peaks

    def populate(self, stack):
        stack.callback(self.api.delete, "Node")
        for tenant in TENANTS:
            self.api.create(objects.tenant(tenant))
            self.api.create(objects.policy(tenant, POLICY))
            stack.callback(self.api.delete, "ConfigMap", namespace=tenant)
            stack.callback(self.api.delete, "Pod", namespace=tenant, options={"gracePeriodSeconds": 0})
            self.api.create(objects.node(f"good-{tenant}", {"tenant": tenant}, cpu="100"))
            self.api.create(objects.pod("bystander", tenant, f"good-{tenant}"))
        for node, tenant in self.bad.items():
            self.api.create(objects.node(node, {"tenant": tenant}))
            for number in range(self.random.randint(1, 3)):
                self.kubelet.delay_exit(tenant, f"{node}-{number}", self.random.uniform(0, 2))
                self.api.create(objects.pod(f"{node}-{number}", tenant, node))
        # This pod outlasts the faults, so that each of them finds a drain under way.
        self.kubelet.delay_exit(self.bad["bad-0"], "bad-0-last")
        self.api.create(objects.pod("bad-0-last", self.bad["bad-0"], "bad-0", terminationGracePeriodSeconds=3600))

    def fail_nodes(self):
        self.wait("the pods to run", lambda: not self.api.items("Pod", fields="status.phase=Pending,spec.nodeName!="))
        for node in self.bad:
            self.api.set_condition(node, objects.condition("KernelDeadlock"))
            if node == "bad-0":
                self.wait("the first drain", lambda: self.nodes_in("draining"))

    def nodes_in(self, state):
        return [node["metadata"]["name"] for node in self.api.items("Node", labels=f"draino/state={state}")]

    def replace_drained(self, most):
        for node in self.nodes_in("drained")[: max(0, most - len(self.replaced))]:
            if self.api.items("Pod", fields=f"spec.nodeName={node}"):
                self.problems.append(f"{node} was called drained while it had pods")
            self.api.delete("Node", node)
            self.replaced.add(node)

    def start_replica(self):
        name = f"replica-{len(self.installation.replicas)}"
        self.replicas[name] = self.installation.start(pod_name=name)

    def leader(self):
        """The name of the living replica that leads, with caches that are current."""
        for name, replica in self.replicas.items():
            metrics = replica.metrics()
            stale = any(age for series, age in metrics.items() if series.startswith("draino_watch_stale_seconds"))
            if metrics.get("draino_leader") and not stale:
                return name
        return None

    def kill_leader(self):
        self.replicas.pop(self.wait("a leader", self.leader)).kill()
        self.start_replica()

    def restart_api_server(self):
        self.wait("both replicas to listen", lambda: all(each.get("/healthz")[0] for each in self.replicas.values()))
        self.cluster.restart_api_server()
        for name, replica in self.replicas.items():
            if replica.get("/healthz")[0] != 200:
                self.problems.append(f"{name} is unhealthy after the outage")

    def wait(self, what, probe):
        def guarded():
            for replica in self.replicas.values():
                replica.require_running()
            return probe()

        try:
            return wait_for(what, guarded)
        except TimeoutError as error:
            raise AssertionError("\n\n".join([str(error), *(each.tail() for each in self.replicas.values())])) from None


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.ArgumentDefaultsHelpFormatter)
    parser.add_argument("--seed", type=int, default=secrets.randbelow(1_000_000), help="picks the pods and the faults")
    parser.add_argument("--drains", type=int, default=50, help="bad nodes")
    parser.add_argument("--kills", type=int, default=20, help="times that the leader is killed")
    parser.add_argument("--restarts", type=int, default=3, help="times that the API server is killed and restarted")
    options = parser.parse_args()
    if options.drains < 1 or min(options.kills, options.restarts) < 0:
        parser.error("--drains must be at least 1, and --kills and --restarts at least 0")
    exit_on_signals()
    sys.stdout.reconfigure(line_buffering=True)
    print(f"seed {options.seed}")
    with ControlPlane() as cluster, Kubelet(cluster.api) as kubelet:
        chaos = Chaos(cluster, kubelet, options.seed, options.drains)
        problems, peaks = chaos.run(options.kills, options.restarts, report=print)
    for name, (peak, limit) in peaks.items():
        print(f"{name}: at most {peak} at once, of {limit} allowed")
    print(*problems, f"{options.drains} nodes drained, {len(problems)} problems", sep="\n")
    return 1 if problems else 0


if __name__ == "__main__":
    sys.exit(main())
