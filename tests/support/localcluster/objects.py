"""Builders for the objects that tests create."""

import textwrap
import uuid
from collections.abc import Mapping
from datetime import datetime, timedelta, timezone

from .api import Json, api_version

Labels = Mapping[str, str]

CONFIG_NAME = "draino-config"
GRANT_ANNOTATION = "draino/allowed-nodes"


def timestamp(seconds_ago: float = 0) -> str:
    return (datetime.now(timezone.utc) - timedelta(seconds=seconds_ago)).strftime("%Y-%m-%dT%H:%M:%SZ")


def parse_time(text: str) -> datetime:
    return datetime.fromisoformat(text.replace("Z", "+00:00"))


def manifest(kind: str, name: str, namespace: str = "", metadata: Json | None = None, **fields: object) -> Json:
    identity = {"name": name, "namespace": namespace} if namespace else {"name": name}
    return {"apiVersion": api_version(kind), "kind": kind, "metadata": {**identity, **(metadata or {})}, **fields}


def condition(kind: str, status: str = "True", age_seconds: float = 0) -> Json:
    return {
        "type": kind,
        "status": status,
        "lastHeartbeatTime": timestamp(),
        "lastTransitionTime": timestamp(age_seconds),
    }


def node(name: str, labels: Labels | None = None, cpu: str = "8", memory: str = "32Gi", **spec: object) -> Json:
    """A Ready node."""
    room = {"cpu": cpu, "memory": memory, "pods": "110"}
    return manifest(
        "Node",
        name,
        metadata={"labels": {"kubernetes.io/hostname": name, "kubernetes.io/os": "linux", **(labels or {})}},
        spec=spec,
        status={"capacity": room, "allocatable": room, "conditions": [condition("Ready")]},
    )


def pod_spec(cpu: str = "100m", **fields: object) -> Json:
    return {"containers": [{"name": "app", "image": "app", "resources": {"requests": {"cpu": cpu}}}], **fields}


def pod(
    name: str,
    namespace: str,
    node_name: str = "",
    labels: Labels | None = None,
    annotations: Labels | None = None,
    owner: str | None = "ReplicaSet",
    cpu: str = "100m",
    **spec: object,
) -> Json:
    """A pod that claims a controller of the kind `owner`. That controller need not exist."""
    metadata: Json = {"labels": dict(labels or {}), "annotations": dict(annotations or {})}
    if owner:
        uid = str(uuid.uuid5(uuid.NAMESPACE_DNS, f"{namespace}/{owner}"))
        metadata["ownerReferences"] = [
            {"apiVersion": api_version(owner), "kind": owner, "name": "owner", "uid": uid, "controller": True}
        ]
    return manifest("Pod", name, namespace, metadata, spec=pod_spec(cpu, nodeName=node_name, **spec))


def is_ready(item: Json) -> bool:
    """Whether a pod or a node has the condition Ready=True."""
    return any(each["type"] == "Ready" and each["status"] == "True" for each in item["status"].get("conditions", []))


def deployment(
    name: str, namespace: str, replicas: int, annotations: Labels | None = None, cpu: str = "100m", **spec: object
) -> Json:
    """Its pods have the label app=NAME, and the given annotations and spec."""
    labels = {"app": name}
    template = {"metadata": {"labels": labels, "annotations": dict(annotations or {})}, "spec": pod_spec(cpu, **spec)}
    return manifest(
        "Deployment",
        name,
        namespace,
        spec={"replicas": replicas, "selector": {"matchLabels": labels}, "template": template},
    )


def daemon_set(name: str, namespace: str, annotations: Labels | None = None, **spec: object) -> Json:
    """Its pods are as those of `deployment`."""
    fields = deployment(name, namespace, 0, annotations, "10m", **spec)["spec"]
    return manifest("DaemonSet", name, namespace, spec={key: fields[key] for key in ("selector", "template")})


def stateful_set(name: str, namespace: str, replicas: int, **spec: object) -> Json:
    """Its pods are as those of `deployment`."""
    fields = deployment(name, namespace, replicas, None, "100m", **spec)["spec"]
    return manifest("StatefulSet", name, namespace, spec={**fields, "serviceName": name})


def service(name: str, namespace: str, labels: Labels) -> Json:
    """Headless, so that any number of them fit in the cluster's range of addresses."""
    spec = {"selector": dict(labels), "clusterIP": "None", "ports": [{"port": 80}]}
    return manifest("Service", name, namespace, spec=spec)


def disruption_budget(
    name: str, namespace: str, labels: Labels, max_unavailable: int = 1, min_available: int | str | None = None
) -> Json:
    limit: Json = {"maxUnavailable": max_unavailable} if min_available is None else {"minAvailable": min_available}
    spec = {"selector": {"matchLabels": dict(labels)}, **limit}
    return manifest("PodDisruptionBudget", name, namespace, spec=spec)


def tenant(name: str, grant: str | None = None) -> Json:
    """A Namespace, with a grant of nodes if one is given."""
    return manifest("Namespace", name, metadata={"annotations": {} if grant is None else {GRANT_ANNOTATION: grant}})


def policy(namespace: str, text: str, name: str = CONFIG_NAME) -> Json:
    return manifest("ConfigMap", name, namespace, data={"config.yaml": textwrap.dedent(text).lstrip("\n")})
