"""The story that scripts/demo tells. Every line that it prints about the cluster is read from the cluster."""

import json
import signal
import subprocess
import sys
import textwrap
import time

from localcluster import (
    ControlPlane,
    Endpoints,
    Installation,
    Json,
    Kubelet,
    RebootAgent,
    SetupError,
    add_ons,
    exit_on_signals,
    objects,
    program,
    wait_for,
)
from localcluster.agent import REBOOT
from localcluster.control_plane import SERVICE_CONTROLLERS
from localcluster.dashboard import Dashboard
from localcluster.practice import practice_cluster
from localcluster.replica import SOURCE_DIR, Replica

POLICIES = {
    "payments": """\
        nodeSelector: pool=payments
        conditions: [KernelDeadlock]
        drainBuffer: 5s
        """,
    "search": """\
        nodeSelector: pool=search
        conditions: [ReadonlyFilesystem]
        protectedPodAnnotations: [example.com/keep=true]
        drainBuffer: 5s
        """,
    "sandbox": """\
        nodeSelector: pool=payments  # not its own pool
        conditions: [NTPProblem]
        """,
}
ORDER_AND_FORECAST = ("Planned work", "Forecast")
CAUTIOUS_POLICY = """\
    nodeSelector: pool=sandbox
    conditions: [KernelDeadlock]
    capacityCheck: require
    """
WORKLOADS = """\
    workloads:
      - selector: app=checkout
        surge: true
    """
ROLL = """\
    roll: kernel-patch
    afterDrain: [reboot]
    """
FLEET = """\
    nodeSelector: pool=edge
    roll: kernel-good
    afterDrain: [reboot]
    maxConcurrentDrains: 3
    drainBuffer: 0s
    soak: 2s
    """
POOL_SIZES = {"payments": 3, "search": 3, "sandbox": 1}


def heading(text: str) -> None:
    print(f"\n\033[1m{text}\033[0m" if sys.stdout.isatty() else f"\n{text}", flush=True)


def say(text: str) -> None:
    print(textwrap.indent(text, "  "), flush=True)


def require(claim: str, holds: bool) -> None:
    if not holds:
        raise SetupError(f"expected that {claim}")


class Demo:
    def __init__(self, cluster: ControlPlane) -> None:
        self.cluster = cluster
        self.api = cluster.api

    def set_up_tenants(self) -> None:
        heading("Three tenants. The admin grants each its own pool, and each writes a draino-config ConfigMap.")
        for tenant, size in POOL_SIZES.items():
            for number in range(1, size + 1):
                self.api.create(objects.node(f"{tenant}-{number}", {"pool": tenant}))
            self.api.create(objects.tenant(tenant, grant=f"pool={tenant}"))
            self.api.create(objects.policy(tenant, POLICIES[tenant]))
        for tenant, policy in POLICIES.items():
            wait_for(f"{tenant}'s policy to be accepted", lambda: self.status(tenant).get("accepted"))
            say(f"{tenant}, granted pool={tenant}:")
            say(textwrap.indent(textwrap.dedent(policy), "    ").rstrip())

    def start_workloads(self) -> None:
        heading("They run Deployments. A PodDisruptionBudget lets payments lose one pod at a time.")
        keep = {"example.com/keep": "true"}
        self.api.create(objects.disruption_budget("api", "payments", {"app": "api"}))
        self.api.create(objects.deployment("api", "payments", 6, nodeSelector={"pool": "payments"}))
        self.api.create(objects.deployment("query", "search", 4, nodeSelector={"pool": "search"}))
        self.api.create(objects.deployment("indexer", "search", 1, keep, nodeName="search-1"))
        for tenant, count in (("payments", 6), ("search", 5)):
            wait_for(f"{tenant}'s pods to be ready", lambda: len(self.ready_pods(tenant)) == count)
            self.show_pods(tenant)

    def show_plan(self) -> None:
        heading("What if payments-1 broke? A plan tells, and writes nothing.")
        wait_for("the budget to count the ready pods", lambda: self.disruptions_allowed("payments", "api"))
        self.drainoctl("plan", "-n", "payments", "--node", "payments-1")

    def break_node(self, tenant: str, node: str, condition: str, final_state: str) -> None:
        heading(f"{node} reports {condition}.")
        before = self.ready_pods(tenant)
        self.set_condition(node, condition, "True")
        wait_for(f"{node} to be cordoned", lambda: self.is_cordoned(node))
        say(f"draino cordons {node}.")
        shown = dict(before)

        def narrate() -> bool:
            finished = self.state(node) == final_state
            now = self.ready_pods(tenant)
            for pod in sorted(now.keys() - shown.keys()):
                shown[pod] = now[pod]
                say(f"{pod} takes over on {now[pod]}.")
            for pod in sorted(shown.keys() - now.keys()):
                say(f"{pod} is evicted from {shown.pop(pod)}.")
            return finished and len(now) == len(before)

        wait_for(f"{node} to be {final_state}", narrate)
        say(f"{node} is {final_state}.")
        self.show_pods(tenant)

    def show_protected_pod(self) -> None:
        heading("The indexer has the annotation that search protects, so it stayed. The tenant's status says so:")
        (indexer,) = [pod for pod, node in self.ready_pods("search").items() if node == "search-1"]

        def reasons() -> list[str]:
            nodes = self.status("search")["configs"][0]["nodes"]
            return [f"{node['name']}: {node['state']}: {node['reason']}" for node in nodes if indexer in str(node)]

        say(wait_for("the status to name the indexer", reasons)[0])

    def show_refusal(self) -> None:
        heading("payments-2 reports NTPProblem. Only sandbox's policy asks to drain for that.")
        self.set_condition("payments-2", "NTPProblem", "True")
        status = self.status("sandbox")
        config = status["configs"][0]
        say(f"draino refuses: payments-2 is one of {config['outsideGrant']} nodes outside sandbox's grant.")
        say(f"Inside the grant, its policy selects {config['selectedNodes']}.")
        for warning in status["warnings"]:
            say(f"Its status warns: {warning}")

    def recover(self) -> None:
        heading("The two broken nodes recover.")
        for node, condition in (("payments-1", "KernelDeadlock"), ("search-1", "ReadonlyFilesystem")):
            self.set_condition(node, condition, "False")
            wait_for(f"{node} to be uncordoned", lambda: not self.is_cordoned(node))
            say(f"draino uncordons {node}.")

    def hold_for_capacity(self) -> None:
        heading("sandbox mends its policy, and asks for capacityCheck: require. Its only node reports KernelDeadlock.")
        self.api.apply(objects.policy("sandbox", CAUTIOUS_POLICY))
        self.api.create(objects.deployment("notebook", "sandbox", 1, cpu="6", nodeSelector={"pool": "sandbox"}))
        wait_for("the notebook to be ready", lambda: self.ready_pods("sandbox"))
        self.set_condition("sandbox-1", "KernelDeadlock", "True")
        wait_for("the drain to be held", lambda: "capacityCheck is require" in json.dumps(self.status("sandbox")))
        self.drainoctl("status", "sandbox-1")

        heading("The admin adds sandbox-2, and the drain starts by itself.")
        self.api.create(objects.node("sandbox-2", {"pool": "sandbox"}))
        wait_for("sandbox-1 to be drained", lambda: self.state("sandbox-1") == "drained")
        wait_for("the notebook to move", lambda: "sandbox-2" in self.ready_pods("sandbox").values())
        say("sandbox-1 is drained, and the notebook runs on sandbox-2.")

    def surge(self, kubelet: Kubelet, endpoints: Endpoints) -> None:
        heading("shop owns pods, not nodes. Its one replica is on payments-3, and its budget allows no eviction.")
        self.api.create(objects.tenant("shop"))
        self.api.create(objects.deployment("checkout", "shop", 1, nodeSelector={"open-to": "shop"}))
        self.api.create(objects.service("checkout", "shop", {"app": "checkout"}))
        self.api.create(objects.disruption_budget("checkout", "shop", {"app": "checkout"}, min_available=1))
        self.api.create(objects.policy("shop", WORKLOADS))
        self.api.patch("Node", "payments-3", {"metadata": {"labels": {"open-to": "shop"}}})
        (old,) = wait_for("checkout to be ready", lambda: endpoints.ready("shop", "checkout"))
        self.api.patch("Node", "payments-1", {"metadata": {"labels": {"open-to": "shop"}}})
        wait_for("shop's workloads to be accepted", lambda: self.status("shop").get("accepted"))
        say(f"With no grant, it writes:\n{textwrap.indent(textwrap.dedent(WORKLOADS), '    ').rstrip()}")

        heading("payments-3 reports KernelDeadlock, and draino starts shop's replacement before it evicts.")
        kubelet.delay_ready("shop")
        self.set_condition("payments-3", "KernelDeadlock", "True")
        (new,) = wait_for("the replacement", lambda: self.api.items("Pod", "shop", fields="spec.nodeName=payments-1"))
        name = new["metadata"]["name"]
        say(f"{old} is detached from its ReplicaSet, which starts {name} on payments-1.")
        say(f"Meanwhile the Service routes to {', '.join(endpoints.ready('shop', 'checkout'))}.")
        kubelet.delay_ready("shop", seconds=2)
        wait_for("payments-3 to be drained", lambda: self.state("payments-3") == "drained")
        wait_for("the Service to follow", lambda: endpoints.ready("shop", "checkout") == {name})
        require("the Service always has a ready endpoint", not endpoints.outages("shop", "checkout"))
        say(f"{name} is ready, and only then is the old pod evicted. payments-3 is drained.")
        say("A watch of the Service's EndpointSlice never showed it without a ready endpoint.")
        self.set_condition("payments-3", "KernelDeadlock", "False")
        wait_for("payments-3 to be uncordoned", lambda: not self.is_cordoned("payments-3"))
        say("payments-3 recovers, and draino uncordons it.")

    def roll(self, agent: RebootAgent) -> None:
        heading("The admin grants payments the action reboot, and payments patches its kernel. It adds to its policy:")
        self.api.patch("Namespace", "payments", {"metadata": {"annotations": {"draino/allowed-actions": "reboot"}}})
        self.set_condition("payments-2", "NTPProblem", "False")
        self.api.patch("Node", "payments-2", {"metadata": {"labels": {"open-to": "shop"}}})
        say(textwrap.indent(textwrap.dedent(ROLL), "    ").rstrip())
        policy = objects.policy("payments", textwrap.dedent(POLICIES["payments"]) + textwrap.dedent(ROLL))
        self.drainoctl("plan", "-f", "-", stdin=json.dumps(policy), sections=ORDER_AND_FORECAST)

        heading("It applies that. Each node is drained, rebooted by a stand-in agent, checked and put back.")
        self.api.apply(policy)
        shown: dict[str, str] = {}

        def narrate() -> bool:
            roll = self.roll_of("payments")
            for node in self.api.items("Node", labels="pool=payments"):
                name = node["metadata"]["name"]
                record = json.loads(node["metadata"].get("annotations", {}).get("draino/record", "{}"))
                stage = record.get("step") or record.get("state") or ("back in service" if agent.reboots[name] else "")
                if stage and shown.get(name) != stage:
                    shown[name] = stage
                    say(f"{name} is {stage}.")
            return bool(roll.get("done") == POOL_SIZES["payments"])

        wait_for("the roll to end", narrate)
        require("each node is rebooted once", list(agent.reboots.values()) == [1] * POOL_SIZES["payments"])
        self.drainoctl("history", "payments-1")

    def set_up_fleet(self) -> None:
        heading("edge has nine nodes in three zones, and a service under a budget. It writes:")
        for number in range(9):
            self.api.create(objects.node(f"edge-{number + 1}", {"pool": "edge", **add_ons.zone(number)}))
        self.api.create(objects.tenant("edge", grant="pool=edge"))
        self.api.patch("Namespace", "edge", {"metadata": {"annotations": {"draino/allowed-actions": "reboot"}}})
        self.api.create(objects.deployment("proxy", "edge", 9, nodeSelector={"pool": "edge"}))
        self.api.create(objects.disruption_budget("proxy", "edge", {"app": "proxy"}, max_unavailable=3))
        wait_for("the proxies to be ready", lambda: self.disruptions_allowed("edge", "proxy") == 3)
        say(textwrap.indent(textwrap.dedent(FLEET), "    ").rstrip())

    def roll_in_waves(self) -> None:
        policy = objects.policy("edge", FLEET)
        heading("The forecast says when it would end, and what sets the pace.")
        plan = ("plan", "-n", "edge", "-f", "-", "--assume", "action=2s,podStart=0s,podStop=0s")
        self.drainoctl(*plan, stdin=json.dumps(policy), sections=("Forecast",))
        heading("It applies that. One node goes first, and then one zone at a time.")
        self.api.apply(policy)
        seen: set[str] = set()

        def narrate() -> bool:
            out = self.api.items("Node", labels="pool=edge,draino/state")
            zones = {node["metadata"]["labels"]["topology.kubernetes.io/zone"] for node in out}
            require("only one zone is out", len(zones) <= 1)
            if fresh := sorted({node["metadata"]["name"] for node in out} - seen):
                seen.update(fresh)
                say(f"Zone {min(zones)}: {', '.join(fresh)}")
            return self.roll_of("edge").get("done") == 9

        wait_for("the roll to end", narrate)

    def stop_at_canary(self, agent: RebootAgent) -> None:
        heading("The next kernel is bad: it kills its node some time after the boot. This roll has soak: 10m.")
        agent.reboots.clear()
        self.api.apply(objects.policy("edge", FLEET.replace("good", "bad").replace("soak: 2s", "soak: 10m")))
        settled = {"name": "kernel-bad", "done": 1}
        wait_for("the canary to settle", lambda: settled.items() <= self.roll_of("edge").items())
        (canary,) = agent.reboots
        say(f"{canary} is back, and looks well. Then it dies.")
        self.set_condition(canary, "Ready", "Unknown")
        wait_for("the roll to halt", lambda: self.roll_of("edge").get("halted"))
        self.drainoctl("roll", "status", "-n", "edge", status=1)
        require("the bad kernel reaches one node", list(agent.reboots) == [canary])

    def roll_of(self, tenant: str) -> Json:
        return dict((self.status(tenant).get("configs") or [{}])[0].get("roll") or {})

    def leave_work_under_way(self) -> None:
        heading("For the dashboard: search-1 fails again, and payments starts a slow roll.")
        self.set_condition("search-1", "ReadonlyFilesystem", "True")
        policy = textwrap.dedent(POLICIES["payments"]).replace("5s", "3m")
        self.api.apply(objects.policy("payments", policy + textwrap.dedent(ROLL).replace("kernel-patch", "firmware")))
        wait_for("search-1 to be incomplete", lambda: self.state("search-1") == "incomplete")

    def drainoctl(self, *arguments: str, stdin: str = "", status: int = 0, sections: tuple[str, ...] = ("",)) -> None:
        """Shows only the paragraphs of the output that start with one of the `sections`."""
        command = [str(program("drainoctl")), *arguments]
        environment = self.cluster.environment()
        ran = subprocess.run(command, env=environment, input=stdin, capture_output=True, text=True, check=False)
        shown = "\n\n".join(each for each in ran.stdout.split("\n\n") if each.startswith(sections))
        say(f"$ drainoctl {' '.join(arguments)}\n{shown}\n{ran.stderr}".rstrip())
        require("drainoctl has something to show", bool(shown or ran.stderr))
        require(f"drainoctl exits with {status}", ran.returncode == status)

    def disruptions_allowed(self, tenant: str, budget: str) -> int:
        return int(self.api.get("PodDisruptionBudget", budget, tenant)["status"]["disruptionsAllowed"])

    def show_pods(self, tenant: str) -> None:
        pods = self.ready_pods(tenant)
        for number in range(1, POOL_SIZES[tenant] + 1):
            node = f"{tenant}-{number}"
            names = sorted(pod for pod, where in pods.items() if where == node)
            say(f"    {node:<11} {self.state(node) or 'healthy':<11} {' '.join(names) or '(no pods)'}")

    def ready_pods(self, tenant: str) -> dict[str, str]:
        """Each pod's node, by the pod's name."""
        return {
            pod["metadata"]["name"]: pod["spec"]["nodeName"]
            for pod in self.api.items("Pod", tenant)
            if objects.is_ready(pod) and "deletionTimestamp" not in pod["metadata"]
        }

    def status(self, tenant: str) -> Json:
        annotations = self.api.get("ConfigMap", objects.CONFIG_NAME, tenant)["metadata"].get("annotations", {})
        return dict(json.loads(annotations.get("draino/status", "{}")))

    def state(self, node: str) -> str:
        return str(self.api.get("Node", node)["metadata"]["labels"].get("draino/state", ""))

    def is_cordoned(self, node: str) -> bool:
        return bool(self.api.get("Node", node)["spec"].get("unschedulable"))

    def set_condition(self, node: str, kind: str, status: str) -> None:
        self.api.set_condition(node, objects.condition(kind, status))


def show_audit(installation: Installation) -> None:
    heading("From the API server's audit log:")
    patched = sorted({request.name for request in installation.requests("patch", "nodes")})
    evicted = {request.name for request in installation.requests("create", "pods/eviction") if request.status == 201}
    forbidden = [request for request in installation.requests() if request.status == 403]
    require("payments-2 is left alone", "payments-2" not in patched)
    require("the chart's role covers every request", not forbidden)
    say(f"draino changed {', '.join(patched)}, and never payments-2.")
    say(f"It evicted {len(evicted)} pods, and none of its requests was forbidden.")


def invite(cluster: ControlPlane, suggestions: str) -> None:
    with Dashboard(cluster.directory / "dashboard.log", cluster.environment()) as dashboard:
        heading(f"The dashboard is at {dashboard.url}")
        heading("The cluster stays up until Ctrl-C. In another terminal:")
        say(f"export KUBECONFIG={cluster.kubeconfig}")
        say(f'export PATH="{cluster.directory}/bin:{program("draino").parent}:$PATH"\n')
        say(textwrap.dedent(suggestions))
        while True:
            signal.pause()


def things_to_try(replica: Replica) -> str:
    broken = json.dumps({"status": {"conditions": [{"type": "KernelDeadlock", "status": "True"}]}})
    return f"""\
        drainoctl plan --node payments-3
        kubectl patch node payments-3 --subresource=status -p '{broken}'
        drainoctl drain search-2 --reason firmware --then reboot
        drainoctl status --watch
        kubectl get nodes -L draino/state
        kubectl -n payments get pods -o wide
        kubectl -n payments edit configmap draino-config
        drainoctl status -n payments
        curl -s 127.0.0.1:{replica.port}/metrics
        tail -f {replica.log}"""


def practise() -> None:
    heading("Starting a control plane on loopback, with six pools, their teams and the chart.")
    with practice_cluster() as installation:
        invite(installation.cluster, f"cd {SOURCE_DIR}    # and follow docs/walkthroughs.md")


def main() -> None:
    started = time.monotonic()
    heading("Starting etcd, kube-apiserver, kube-controller-manager and kube-scheduler on loopback.")
    # The last one fills in the stock roles, such as edit.
    controllers = (*SERVICE_CONTROLLERS, "clusterrole-aggregation")
    with ControlPlane(controllers=controllers, scheduler=True) as cluster, Kubelet(cluster.api) as kubelet:
        say("The nodes are stand-ins: their pods are marked ready, and no container runs.")
        kubelet.delay_ready("payments", seconds=1)
        values = {"allowPodPatch": True, "actions": [REBOOT]}
        heading(f"helm install draino helm/draino --set allowPodPatch=true --set-json 'actions={json.dumps([REBOOT])}'")
        with (
            Installation(cluster, values) as installation,
            Endpoints(cluster.api) as endpoints,
            RebootAgent(cluster.api, seconds=2) as agent,
        ):
            installation.start_leader()
            say(f"Running as {installation.user}:")
            say(f"draino {' '.join(installation.arguments)}")
            demo = Demo(cluster)
            demo.set_up_tenants()
            demo.start_workloads()
            demo.show_plan()
            demo.break_node("payments", "payments-1", "KernelDeadlock", "drained")
            demo.break_node("search", "search-1", "ReadonlyFilesystem", "incomplete")
            demo.show_protected_pod()
            demo.show_refusal()
            demo.recover()
            demo.hold_for_capacity()
            demo.surge(kubelet, endpoints)
            show_audit(installation)
            demo.roll(agent)
            demo.set_up_fleet()
            demo.roll_in_waves()
            demo.stop_at_canary(agent)
            heading(f"Done in {time.monotonic() - started:.0f} s.")
            if "--keep" in sys.argv:
                demo.leave_work_under_way()
                invite(cluster, things_to_try(installation.replicas[0]))


if __name__ == "__main__":
    exit_on_signals()
    try:
        practise() if "--practice" in sys.argv else main()
    except (SetupError, TimeoutError) as error:
        sys.exit(f"demo: {error}")
