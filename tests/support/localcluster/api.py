"""A small Kubernetes client. Objects are plain dictionaries, and are addressed by kind."""

import copy
import http.client
import json
import select
import ssl
import threading
from pathlib import Path
from typing import Any
from urllib.parse import urlencode

Json = dict[str, Any]

_GROUPS = {
    "admissionregistration.k8s.io/v1": (
        "ValidatingAdmissionPolicy",
        "ValidatingAdmissionPolicyBinding",
        "ValidatingWebhookConfiguration",
    ),
    "apps/v1": ("Deployment", "ReplicaSet", "StatefulSet", "DaemonSet"),
    "batch/v1": ("Job",),
    "coordination.k8s.io/v1": ("Lease",),
    "discovery.k8s.io/v1": ("EndpointSlice",),
    "networking.k8s.io/v1": ("NetworkPolicy",),
    "policy/v1": ("PodDisruptionBudget",),
    "rbac.authorization.k8s.io/v1": ("Role", "RoleBinding", "ClusterRole", "ClusterRoleBinding"),
    "resource.k8s.io/v1": ("DeviceClass", "ResourceClaim", "ResourceClaimTemplate", "ResourceSlice"),
    "scheduling.k8s.io/v1": ("PriorityClass",),
    "storage.k8s.io/v1": ("StorageClass", "CSIDriver", "CSINode", "CSIStorageCapacity", "VolumeAttachment"),
}


def api_version(kind: str) -> str:
    return next((group for group, kinds in _GROUPS.items() if kind in kinds), "v1")


def path_of(kind: str, name: str = "", namespace: str = "", subresource: str = "") -> str:
    version = api_version(kind)
    singular = kind.lower()
    plural = singular[:-1] + "ies" if kind.endswith("y") else singular + ("es" if kind.endswith("s") else "s")
    scope = f"namespaces/{namespace}" if namespace else ""
    root = "/api" if version == "v1" else "/apis"
    return "/".join(filter(None, (root, version, scope, plural, name, subresource)))


class ApiError(Exception):
    def __init__(self, request: str, status: int, body: str) -> None:
        super().__init__(f"{request}: {status} {body}")
        self.status = status


class Api:
    """Safe to share between threads. A request that finds no server raises ConnectionError."""

    def __init__(self, port: int, ca_file: Path, token: str) -> None:
        self._port = port
        self._tls = ssl.create_default_context(cafile=ca_file)
        self._headers = {"Authorization": f"Bearer {token}", "User-Agent": "localcluster"}
        self._idle: list[http.client.HTTPSConnection] = []
        self._lock = threading.Lock()

    def as_superuser(self, name: str) -> "Api":
        """A client with every right, which admission takes for the user `name`. The audit log still names this one."""
        other = copy.copy(self)  # It shares the connections.
        other._headers = {**self._headers, "Impersonate-User": name, "Impersonate-Group": "system:masters"}
        return other

    def create(self, body: Json) -> Json:
        return self.request("POST", path_of(body["kind"], namespace=body["metadata"].get("namespace", "")), body)

    def apply(self, body: Json) -> Json:
        """Creates or updates, as `kubectl apply --server-side` does. Other writers' fields stay."""
        path = path_of(body["kind"], body["metadata"]["name"], body["metadata"].get("namespace", ""))
        return self.request("PATCH", f"{path}?fieldManager=localcluster&force=true", body, "apply-patch+yaml")

    def set_condition(self, node: str, condition: Json) -> None:
        self.patch("Node", node, {"status": {"conditions": [condition]}}, subresource="status")

    def cordon_as(self, manager: str, node: str) -> None:
        """Uncordons the node first, since managedFields name only a writer that has changed the field."""
        path = f"{path_of('Node', node)}?fieldManager={manager}"
        for cordoned in (False, True):
            self.request("PATCH", path, {"spec": {"unschedulable": cordoned}}, "strategic-merge-patch+json")

    def get(self, kind: str, name: str, namespace: str = "") -> Json:
        return self.request("GET", path_of(kind, name, namespace))

    def find(self, kind: str, name: str, namespace: str = "") -> Json | None:
        try:
            return self.get(kind, name, namespace)
        except ApiError as error:
            if error.status != 404:
                raise
            return None

    def items(self, kind: str, namespace: str = "", labels: str = "", fields: str = "") -> list[Json]:
        query = urlencode({"labelSelector": labels, "fieldSelector": fields})
        # Kubernetes 1.30 leaves `items` out of an empty list of admission policies.
        return list(self.request("GET", f"{path_of(kind, namespace=namespace)}?{query}").get("items", []))

    def patch(self, kind: str, name: str, change: Json, namespace: str = "", subresource: str = "") -> Json:
        """A strategic merge patch: None removes a key, and conditions merge by type."""
        return self.request("PATCH", path_of(kind, name, namespace, subresource), change, "strategic-merge-patch+json")

    def delete(self, kind: str, name: str = "", namespace: str = "", options: Json | None = None) -> None:
        """Deletes one object or, with no name, all of the kind. What is gone already is no error."""
        try:
            self.request("DELETE", path_of(kind, name, namespace), options)
        except ApiError as error:
            if error.status != 404:
                raise

    def token_for(self, service_account: str, namespace: str) -> str:
        path = path_of("ServiceAccount", service_account, namespace, "token")
        return str(self.request("POST", path, {"spec": {"expirationSeconds": 7 * 24 * 3600}})["status"]["token"])

    def request(self, method: str, path: str, body: Json | None = None, content_type: str = "json") -> Json:
        return dict(json.loads(self.text(method, path, body, content_type)))

    def text(self, method: str, path: str, body: Json | None = None, content_type: str = "json") -> str:
        connection = self._reuse() or self.connect()
        try:
            reply = self.send(connection, method, path, body, content_type)
            content = reply.read().decode()
        except (OSError, http.client.HTTPException) as error:
            connection.close()
            raise ConnectionError(f"{method} {path}: {error}") from error
        with self._lock:
            self._idle.append(connection)
        if reply.status >= 400:
            raise ApiError(f"{method} {path}", reply.status, content)
        return content

    def connect(self) -> http.client.HTTPSConnection:
        return http.client.HTTPSConnection("127.0.0.1", self._port, context=self._tls, timeout=120)

    def send(
        self,
        connection: http.client.HTTPSConnection,
        method: str,
        path: str,
        body: Json | None = None,
        content_type: str = "json",
        accept: str = "application/json, */*",
    ) -> http.client.HTTPResponse:
        content = None if body is None else json.dumps(body, ensure_ascii=False).encode(errors="backslashreplace")
        headers = {**self._headers, "Content-Type": f"application/{content_type}", "Accept": accept}
        connection.request(method, path, content, headers)
        return connection.getresponse()

    def close(self) -> None:
        with self._lock:
            while self._idle:
                self._idle.pop().close()

    def _reuse(self) -> http.client.HTTPSConnection | None:
        with self._lock:
            while self._idle:
                connection = self._idle.pop()
                # An idle connection becomes readable only when the server closes it.
                if connection.sock and not select.select([connection.sock], [], [], 0)[0]:
                    return connection
                connection.close()
        return None
