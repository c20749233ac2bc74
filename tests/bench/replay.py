"""Stands in for an API server at sizes that a real one cannot hold on a small machine.

It lists a fleet in pages, over TLS: the numerous kinds in protobuf, from `samples`. It stores the service's Leases, and
what it writes to ConfigMaps and nodes. Watches are in JSON, and bring only those writes, a fault or a 410 on request.
"""

import itertools
import json
import queue
import ssl
import sys
import threading
import time
from collections.abc import Iterable
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import parse_qsl, urlsplit

import fleet
import samples
import wire
from localcluster import Json, objects, pki
from localcluster.api import api_version

_CHUNK_BYTES = 1 << 18
_EXPIRED = {"type": "ERROR", "object": {"kind": "Status", "code": 410, "message": "too old resource version"}}
_FIRST_VERSION = 1_000_000  # Above those of the samples.


def _as_stored(item: Json, uid: str = "") -> Json:
    uid = uid or fleet.uid_of(repr(item["metadata"]))
    item["metadata"].update(uid=uid, resourceVersion="1", creationTimestamp=objects.timestamp(86400))
    return item


def _merge(target: Json, change: Json) -> None:
    """A merge patch, but for the lists, which stay as they are."""
    for key, value in change.items():
        if isinstance(value, dict):
            _merge(target.setdefault(key, {}), value)
        elif value is None:
            target.pop(key, None)
        elif not isinstance(value, list):
            target[key] = value


class Replay(ThreadingHTTPServer):
    """A context manager. It keeps its certificates and `kubeconfig` in `directory`."""

    request_queue_size = 128

    def __init__(self, cluster: fleet.Fleet, made_from: samples.Samples, directory: Path) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.kubeconfig = self._secure(directory)
        self.fleet = cluster
        self.leases: dict[str, Json] = {}
        self.versions = itertools.count(_FIRST_VERSION + 1)
        self.watches: dict[str, queue.SimpleQueue[Json]] = {}
        self.cordons: queue.SimpleQueue[float] = queue.SimpleQueue()
        self.numerous = made_from.of(cluster)
        names = [fleet.tenant_name(index) for index in range(cluster.tenants)]
        self.policies = {name: _as_stored(fleet.policy(name)) for name in names}
        self.in_json = {
            "namespaces": [_as_stored(fleet.tenant(name)) for name in names],
            "configmaps": [*self.policies.values()],
        }
        self.failed_nodes: dict[str, Json] = {}
        self._ahead: dict[tuple[str, int], list[bytes]] = {}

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

    def seconds_to_cordon(self, index: int, patience: float) -> float:
        """From putting the node's fault on the watch to receiving its cordon."""
        node = self.failed_nodes[fleet.node_name(index)] = _as_stored(self.fleet.node(index), samples.node_uid(index))
        for condition in node["status"]["conditions"]:
            if condition["type"] == fleet.TENANT_FAULT:
                condition["status"] = "True"
        started = time.monotonic()
        self.announce("nodes", node)
        return self.cordons.get(timeout=patience) - started

    def announce(self, resource: str, item: Json) -> None:
        item["metadata"]["resourceVersion"] = str(next(self.versions))
        if watch := self.watches.get(resource):
            watch.put({"type": "MODIFIED", "object": json.loads(json.dumps(item))})

    def messages(self, resource: str, page: range) -> list[bytes]:
        ready = self._ahead.pop((resource, page.start), [])[: len(page)]
        return [*ready, *map(self.numerous[resource].message, page[len(ready) :])]

    def prepare(self, resource: str, page: range) -> None:
        """While the client decodes the page before."""
        self._ahead[resource, page.start] = self.messages(resource, page)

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
            self._reply_with_lease(resource)
        elif "watch" in query:
            self._watch(resource, int(query["timeoutSeconds"]))
        else:
            first = int(query.get("continue", 0))
            numerous = resource in self.server.numerous and wire.MEDIA_TYPE in self.headers["Accept"]
            limit = int(query.get("limit", sys.maxsize))
            (self._list_protobuf if numerous else self._list_json)(resource, first, limit)

    def _write(self) -> None:
        item: Json = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        path = urlsplit(self.path).path.split("/")
        resource = next((each for each in ("configmaps", "nodes") if each in path), "")
        if resource == "nodes" and item.get("spec", {}).get("unschedulable"):
            self.server.cordons.put(time.monotonic())
        if resource:
            change, item = item, (self.server.failed_nodes if resource == "nodes" else self.server.policies)[path[4]]
            _merge(item, change)
        self.server.announce(resource, item)
        if "leases" not in path:
            self._reply([json.dumps(item).encode()])
        elif self.command == "PATCH":
            _merge(self.server.leases.get(path[-1], {}), item)
            self._reply_with_lease(path[-1])
        else:
            self.server.leases[item["metadata"]["name"]] = item
            self._reply_with_lease(item["metadata"]["name"])

    do_POST = do_PUT = do_PATCH = _write

    def _reply_with_lease(self, name: str) -> None:
        lease = self.server.leases.get(name, {})
        self._reply([json.dumps(lease).encode()], 200 if lease else 404)

    def _list_json(self, resource: str, first: int, limit: int) -> None:
        items, end = self.server.in_json.get(resource, []), first + limit
        more: Json = {"continue": str(end), "remainingItemCount": len(items) - end} if end < len(items) else {}
        metadata = {"resourceVersion": str(next(self.server.versions)), **more}
        self._reply([json.dumps({"metadata": metadata, "items": items[first:end]}).encode()])

    def _list_protobuf(self, resource: str, first: int, limit: int) -> None:
        collection = self.server.numerous[resource]
        end = min(first + limit, collection.count)
        metadata = wire.field(2, b"%d" % next(self.server.versions))
        if end < collection.count:
            metadata += wire.field(3, b"%d" % end) + wire.field(4, collection.count - end)
        parts = [wire.field(1, metadata)]
        for message in self.server.messages(resource, range(first, end)):
            parts += (wire.head(2, len(message)), message)
        head = wire.envelope_head(api_version(collection.kind), f"{collection.kind}List", sum(map(len, parts)))
        self._reply([head, *parts])
        self.server.prepare(resource, range(end, min(end + limit, collection.count)))

    def _watch(self, resource: str, seconds: int) -> None:
        events = self.server.watches.setdefault(resource, queue.SimpleQueue())
        self._head(200)
        ends = time.monotonic() + seconds
        event: Json = {}
        while event is not _EXPIRED and event.get("type") != "BOOKMARK":
            try:
                event = events.get(timeout=max(0, ends - time.monotonic()))
            except queue.Empty:
                event = {
                    "type": "BOOKMARK",
                    "object": {"metadata": {"resourceVersion": str(next(self.server.versions))}},
                }
            self._chunk(json.dumps(event).encode() + b"\n")
        self._chunk(b"")

    def _reply(self, parts: Iterable[bytes], status: int = 200) -> None:
        self._head(status)
        body = b"".join(parts)
        for start in range(0, len(body), _CHUNK_BYTES):
            self._chunk(body[start : start + _CHUNK_BYTES])
        self._chunk(b"")

    def _head(self, status: int) -> None:
        self.send_response(status)
        self.send_header("Transfer-Encoding", "chunked")
        self.end_headers()

    def _chunk(self, data: bytes) -> None:
        self.wfile.write(b"%x\r\n%s\r\n" % (len(data), data))
