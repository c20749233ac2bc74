"""The cluster of the manual's walk-throughs: a pool and a team for each."""

import contextlib
import json
import threading
from collections.abc import Iterator

from . import binaries, objects
from .agent import RebootAgent
from .api import Api, Json
from .control_plane import SERVICE_CONTROLLERS, ControlPlane
from .gangs import Gang, GangController
from .installation import Installation
from .kubelet import Kubelet
from .replica import program
from .wait import wait_for

POOL_SIZES = {"payments": 3, "search": 6, "web": 3, "gpu": 4, "billing": 2, "shared": 2}
TEAMS = ("payments", "search", "web", "ml", "billing", "shop")
# Nobody wants to wait half a minute to see a drain blocked.
_VALUES = {"clusterLimits": {"evictionHeadroom": "2s"}, "leaderElection": {"retryPeriod": "500ms"}, "replicaCount": 0}


def _workloads() -> list[Json]:
    def app(name: str, team: str, pool: str, replicas: int, **spec: object) -> Json:
        return objects.deployment(name, team, replicas, None, "500m", nodeSelector={"pool": pool}, **spec)

    return [
        app("api", "payments", "payments", 1),
        app("checkout", "shop", "shared", 1, volumes=[{"name": "istio-envoy", "emptyDir": {}}]),
        app("ledger", "billing", "billing", 1, terminationGracePeriodSeconds=1),
        objects.disruption_budget("ledger", "billing", {"app": "ledger"}, min_available=1),
    ]


def _node(pool: str, number: int) -> Json:
    zone = {"topology.kubernetes.io/zone": "eu-1a" if number <= 3 else "eu-1b"} if pool == "search" else {}
    return objects.node(f"{pool}-{number}", {"pool": pool, **zone})


def _fill(api: Api, gangs: GangController) -> None:
    """Every Deployment starts on its pool's first node, and the training job on all GPU nodes but the last."""
    for pool in POOL_SIZES:
        api.create(_node(pool, 1))
    for team in TEAMS:
        api.create(objects.tenant(team))
    pods = sum(api.create(each)["spec"].get("replicas", 0) for each in _workloads())
    wait_for("the pods to be ready", lambda: bool(sum(map(objects.is_ready, api.items("Pod"))) == pods))
    for pool, size in POOL_SIZES.items():
        for number in range(2, size + 1):
            api.create(_node(pool, number))
    nodes = [f"gpu-{number}" for number in range(1, POOL_SIZES["gpu"])]
    job = gangs.add(Gang("train", "ml", len(nodes), spec={"nodeSelector": {"pool": "gpu"}}), nodes)
    wait_for("the training job to be up", job.is_up)


def _add_team_contexts(cluster: ControlPlane) -> None:
    """Each has only the stock edit role in its namespace."""
    config = json.loads(cluster.kubeconfig.read_text())
    for team in TEAMS:
        account = {"kind": "ServiceAccount", "name": "team", "namespace": team}
        cluster.api.create(objects.manifest("ServiceAccount", "team", team))
        role = {"kind": "ClusterRole", "name": "edit"}
        cluster.api.create(objects.manifest("RoleBinding", "team", team, roleRef=role, subjects=[account]))
        config["users"].append({"name": team, "user": {"token": cluster.api.token_for("team", team)}})
        config["contexts"].append({"name": team, "context": {"cluster": "local", "user": team, "namespace": team}})
    cluster.kubeconfig.write_text(json.dumps(config))


@contextlib.contextmanager
def _following(installation: Installation) -> Iterator[None]:
    stopping = threading.Event()

    def follow() -> None:
        while not stopping.wait(0.3):
            installation.follow_deployment()

    thread = threading.Thread(target=follow, daemon=True)
    thread.start()
    try:
        yield
    finally:
        stopping.set()
        thread.join()


@contextlib.contextmanager
def practice_cluster() -> Iterator[Installation]:
    """The chart is installed in kube-system, and `helm upgrade` restarts the service. Its PATH has every tool."""
    with (
        ControlPlane(controllers=(*SERVICE_CONTROLLERS, "clusterrole-aggregation"), scheduler=True) as cluster,
        Kubelet(cluster.api),
        RebootAgent(cluster.api, seconds=1, cures=["RebootRequired"], mark="draino-agent/reboot"),
        GangController(cluster.api) as gangs,
        Installation(cluster, _VALUES, namespace="kube-system") as installation,
    ):
        cluster.environment()
        (cluster.directory / "bin" / "helm").symlink_to(binaries.helm(None))
        (cluster.directory / "bin" / "drainoctl").symlink_to(program("drainoctl"))
        _fill(cluster.api, gangs)
        _add_team_contexts(cluster)
        installation.start_leader()
        with _following(installation):
            yield installation
