"""Stands in for an API server at sizes that a real one cannot hold on a small machine.

It lists a fleet in pages, over TLS, with the status and managedFields that real objects carry. It stores the service's
Lease and its annotations on ConfigMaps. Watches bring only those annotations, or a 410 on request.
"""

import functools
import gzip
import itertools
import json
import queue
import ssl
import threading
from collections.abc import Callable
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any
from urllib.parse import parse_qsl, urlsplit

import fleet
from localcluster import Json, objects, pki

_CHUNK_BYTES = 1 << 16
_COMPRESS_ABOVE_BYTES = 128 << 10  # As kube-apiserver does.
_EXPIRED = {"type": "ERROR", "object": {"kind": "Status", "code": 410, "message": "too old resource version"}}


def _field_set(value: Any) -> Json:
    if isinstance(value, list):
        return {f'k:{{"name":"{index}"}}': _field_set(item) for index, item in enumerate(value[:8])}
    return {f"f:{key}": _field_set(item) for key, item in value.items()} if isinstance(value, dict) else {}


def _as_stored(item: Json, uid: str = "") -> bytes:
    managed = [{"manager": "kubelet", "operation": "Update", "fieldsType": "FieldsV1", "fieldsV1": _field_set(item)}]
    uid = uid or fleet.uid_of(repr(item["metadata"]))
    item["metadata"].update(uid=uid, resourceVersion="1", creationTimestamp=objects.timestamp(), managedFields=managed)
    return json.dumps(item, separators=(",", ":")).encode()


@functools.cache
def _pod_template(workload: fleet.Workload) -> bytes:
    pod = workload.pod("%(name)s", "%(node)s")
    steps = ("PodReadyToStartContainers", "Initialized", "Ready", "ContainersReady", "PodScheduled")
    running = {"ready": True, "restartCount": 0, "state": {"running": {"startedAt": objects.timestamp()}}}
    pod["status"] = {
        "phase": "Running",
        "startTime": objects.timestamp(),
        "conditions": [objects.condition(step) for step in steps],
        "containerStatuses": [
            {**running, "containerID": "containerd://%(uid)s", **{k: each[k] for k in ("name", "image", "resources")}}
            for each in pod["spec"]["containers"]
        ],
    }
    return _as_stored(pod, "%(uid)s")


class Replay(ThreadingHTTPServer):
    """A context manager. It keeps its certificates and `kubeconfig` in `directory`."""

    def __init__(self, cluster: fleet.Fleet, directory: Path) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.kubeconfig = self._secure(directory)
        self.fleet = cluster
        self.lease: Json | None = None
        self.versions = itertools.count(2)
        self.watches: dict[str, queue.SimpleQueue[Json]] = {}
        names = [fleet.tenant_name(index) for index in range(cluster.tenants)]
        self.policies = {name: json.loads(_as_stored(fleet.policy(name))) for name in names}
        nodes = [_as_stored(cluster.node(index)) for index in range(cluster.nodes)]
        self.lists: dict[str, tuple[int, Callable[[int], bytes]]] = {
            "namespaces": (len(names), lambda index: _as_stored(fleet.tenant(names[index]))),
            "configmaps": (len(names), lambda index: json.dumps(self.policies[names[index]]).encode()),
            "nodes": (len(nodes), nodes.__getitem__),
            "pods": (cluster.pods, self._pod),
        }

    def __enter__(self) -> "Replay":
        threading.Thread(target=self.serve_forever, daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self.shutdown()
        self.server_close()

    def handle_error(self, request: object, client_address: object) -> None:
        """The service is ended with its connections open, which is no news."""

    def expire_watches(self) -> None:
        """Makes the client list everything again. Each kind is back in `watches` once it has."""
        for resource in list(self.watches):
            self.watches.pop(resource).put(_EXPIRED)

    def _pod(self, index: int) -> bytes:
        workload, replica, node = self.fleet.locate(index)
        fields = {"name": workload.pod_name(replica), "node": node, "uid": fleet.uid_of(str(index))}
        return _pod_template(workload) % {key.encode(): value.encode() for key, value in fields.items()}

    def _secure(self, directory: Path) -> Path:
        authority = pki.make_authority(directory)
        pki.make_serving_certificate(directory)
        tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        tls.load_cert_chain(directory / "server.crt", directory / "server.key")
        self.socket = tls.wrap_socket(self.socket, server_side=True, do_handshake_on_connect=False)
        server = {"server": f"https://127.0.0.1:{self.server_port}", "certificate-authority": str(authority)}
        config = {
            "clusters": [{"name": "replay", "cluster": server}],
            "users": [{"name": "replay", "user": {"token": "unchecked"}}],
            "contexts": [{"name": "replay", "context": {"cluster": "replay", "user": "replay"}}],
            "current-context": "replay",
        }
        (directory / "kubeconfig").write_text(json.dumps(config))
        return directory / "kubeconfig"


class _Handler(BaseHTTPRequestHandler):
    server: Replay
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *_: object) -> None:
        pass

    def do_GET(self) -> None:
        url = urlsplit(self.path)
        resource, query = url.path.rpartition("/")[2], dict(parse_qsl(url.query))
        if "/leases/" in url.path:
            self._reply(json.dumps(self.server.lease or {}).encode(), 200 if self.server.lease else 404)
        elif "watch" in query:
            self._watch(resource, int(query["timeoutSeconds"]))
        else:
            self._list(resource, int(query.get("continue", 0)), int(query["limit"]))

    def _write(self) -> None:
        item = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if "/configmaps/" in self.path:
            change, item = item, self.server.policies[self.path.split("/")[4]]
            item["metadata"].setdefault("annotations", {}).update(change["metadata"]["annotations"])
        item["metadata"]["resourceVersion"] = str(next(self.server.versions))
        if "/configmaps/" in self.path and (watch := self.server.watches.get("configmaps")):
            watch.put({"type": "MODIFIED", "object": item})
        if "/leases" in self.path:
            self.server.lease = item
        self._reply(json.dumps(item).encode())

    do_POST = do_PUT = do_PATCH = _write

    def _list(self, resource: str, first: int, limit: int) -> None:
        count, render = self.server.lists.get(resource, (0, bytes))
        end = min(first + limit, count)
        more = {"continue": str(end), "remainingItemCount": count - end} if end < count else {}
        metadata = json.dumps({"resourceVersion": "1", **more}).encode()
        self._reply(b'{"metadata":%s,"items":[%s]}' % (metadata, b",".join(map(render, range(first, end)))))

    def _watch(self, resource: str, seconds: int) -> None:
        events = self.server.watches.setdefault(resource, queue.SimpleQueue())
        self._head(200)
        try:
            while True:
                event = events.get(timeout=seconds)
                self._chunk(json.dumps(event).encode() + b"\n")
                if event is _EXPIRED:
                    break
        except queue.Empty:
            pass
        self._chunk(b"")

    def _reply(self, body: bytes, status: int = 200) -> None:
        compress = len(body) > _COMPRESS_ABOVE_BYTES and self.headers["Accept-Encoding"] == "gzip"
        self._head(status, compress)
        body = gzip.compress(body, compresslevel=1) if compress else body
        for start in range(0, len(body), _CHUNK_BYTES):
            self._chunk(body[start : start + _CHUNK_BYTES])
        self._chunk(b"")

    def _head(self, status: int, compressed: bool = False) -> None:
        self.send_response(status)
        if compressed:
            self.send_header("Content-Encoding", "gzip")
        self.send_header("Transfer-Encoding", "chunked")
        self.end_headers()

    def _chunk(self, data: bytes) -> None:
        self.wfile.write(b"%x\r\n%s\r\n" % (len(data), data))
