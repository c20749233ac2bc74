"""Reads the API server's audit log: an independent record of what each client asked for."""

import json
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from urllib.parse import parse_qs, urlsplit

from .api import Json
from .objects import parse_time

_WRITES = ["create", "update", "patch", "delete", "deletecollection"]
_WITH_BODY = ["nodes", "nodes/status", "pods/eviction"]

POLICY: Json = {
    "apiVersion": "audit.k8s.io/v1",
    "kind": "Policy",
    "omitStages": ["RequestReceived"],
    "rules": [
        {"level": "None", "users": ["system:apiserver", "control-plane"]},
        {"level": "Request", "verbs": _WRITES, "resources": [{"resources": _WITH_BODY}]},
        {"level": "Metadata"},
    ],
}


@dataclass(frozen=True)
class Request:
    time: datetime
    user: str
    verb: str
    resource: str  # With its subresource, as in "pods/eviction".
    namespace: str
    name: str
    uri: str
    status: int
    body: Json = field(repr=False)  # Kept for writes to nodes, and for evictions.

    @property
    def is_write(self) -> bool:
        return self.verb in _WRITES

    def parameter(self, name: str) -> str:
        return parse_qs(urlsplit(self.uri).query).get(name, [""])[0]


class AuditLog:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._offset = 0
        self._requests: dict[str, Request] = {}

    def requests(self, user: str = "", verb: str = "", resource: str = "") -> list[Request]:
        """The matching requests so far, as they were answered. A watch counts once, from when it opens."""
        self._read_new_lines()
        return [
            request
            for request in self._requests.values()
            if user in ("", request.user) and verb in ("", request.verb) and resource in ("", request.resource)
        ]

    def _read_new_lines(self) -> None:
        with self.path.open("rb") as log:
            log.seek(self._offset)
            for line in log:
                if not line.endswith(b"\n"):
                    break
                self._offset += len(line)
                event = json.loads(line)
                self._requests.setdefault(event["auditID"], _request_from(event))


def _request_from(event: Json) -> Request:
    target = event.get("objectRef", {})
    return Request(
        time=parse_time(event["requestReceivedTimestamp"]),
        user=event["user"].get("username", ""),
        verb=event["verb"],
        resource="/".join(filter(None, (target.get("resource"), target.get("subresource")))),
        namespace=target.get("namespace", ""),
        name=target.get("name", ""),
        uri=event["requestURI"],
        status=event.get("responseStatus", {}).get("code", 0),
        body=event.get("requestObject", {}),
    )
