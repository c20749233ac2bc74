"""A cluster's add-ons as their charts leave them: mostly single replicas, many with scratch volumes, few budgets."""

from . import objects
from .api import Api, Json
from .wait import wait_for

NODES = 8
_HOST, _ZONE = "kubernetes.io/hostname", "topology.kubernetes.io/zone"
_SCRATCH: Json = {"volumes": [{"name": "tmp", "emptyDir": {}}]}
_IN_MEMORY: Json = {"volumes": [{"name": "certs", "emptyDir": {"medium": "Memory"}}]}
_CRITICAL: Json = {"priorityClassName": "system-cluster-critical"}
_RECREATE: Json = {"type": "Recreate"}


def apart(app: str, key: str = _HOST) -> Json:
    """For a pod's spec: no two of the app's pods on one node."""
    term = {"labelSelector": {"matchLabels": {"app": app}}, "topologyKey": key}
    return {"affinity": {"podAntiAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": [term]}}}


def spread(app: str) -> Json:
    """For a pod's spec: as even over the zones as can be."""
    constraint = {"maxSkew": 1, "topologyKey": _ZONE, "whenUnsatisfiable": "DoNotSchedule"}
    return {"topologySpreadConstraints": [{**constraint, "labelSelector": {"matchLabels": {"app": app}}}]}


def on_host_port(port: int) -> Json:
    (container,) = objects.pod_spec()["containers"]
    return {"containers": [{**container, "ports": [{"containerPort": port, "hostPort": port}]}]}


def zone(number: int) -> dict[str, str]:
    return {_ZONE: "abc"[number % 3]}


def _rolling(surge: int | str, unavailable: int | str) -> Json:
    return {"rollingUpdate": {"maxSurge": surge, "maxUnavailable": unavailable}}


# Each has its replicas, its strategy and the rest of its pods' spec.
_DEPLOYMENTS: dict[str, tuple[int, Json, Json]] = {
    **{name: (1, {}, {}) for name in ("issuer", "webhook", "scaler", "exporter", "operator", "injector")},
    **{name: (1, {}, _SCRATCH) for name in ("reconciler", "renderer", "notifier", "adapter", "cache", "login")},
    "charts": (1, {}, {"volumes": [*_SCRATCH["volumes"], *_IN_MEMORY["volumes"]]}),
    "mesh": (1, _rolling("100%", "25%"), _IN_MEMORY),
    "dns": (1, _rolling("25%", 1), {**_CRITICAL, **apart("dns")}),
    "ingress": (1, _rolling("25%", 1), on_host_port(443)),
    "metrics": (1, _rolling("25%", 0), {**_CRITICAL, **_SCRATCH}),
    "console": (2, _rolling(1, 1), _SCRATCH),
    "gateway": (3, {}, spread("gateway")),
    "queries": (2, _rolling(1, 1), _SCRATCH),
    "records": (1, _RECREATE, {}),
    "sources": (1, _RECREATE, _SCRATCH),
}
_STATEFUL_SETS = {"controller": (1, _SCRATCH), "alerts": (3, _SCRATCH)}
CANNOT_HAVE_TWO_PODS = ("Deployment/records", "Deployment/sources", "StatefulSet/controller")


def create(api: Api, namespace: str) -> None:
    """Creates them on the nodes that there are, and returns once their pods are Ready."""
    for name, (replicas, strategy, spec) in _DEPLOYMENTS.items():
        deployment = objects.deployment(name, namespace, replicas, None, "100m", **spec)
        deployment["spec"]["strategy"] = strategy
        api.create(deployment)
    for name, (replicas, spec) in _STATEFUL_SETS.items():
        api.create(objects.stateful_set(name, namespace, replicas, **spec))
    api.create(objects.daemon_set("node-metrics", namespace, None, tolerations=[{"operator": "Exists"}]))
    api.create(objects.disruption_budget("queries", namespace, {"app": "queries"}, min_available=1))
    wanted = len(api.items("Node")) + sum(each[0] for each in _DEPLOYMENTS.values())
    wanted += sum(each[0] for each in _STATEFUL_SETS.values())

    def are_ready() -> bool:
        ready = [pod for pod in api.items("Pod", namespace) if objects.is_ready(pod)]
        budget = api.get("PodDisruptionBudget", "queries", namespace)
        return len(ready) == wanted and bool(budget["status"]["disruptionsAllowed"])

    wait_for("the add-ons' pods, and their budget", are_ready)
