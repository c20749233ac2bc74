"""Writes a fleet's objects straight into etcd, which is many times quicker than through the API server."""

import base64
import http.client
import itertools
import json
import time
from collections.abc import Iterable, Mapping
from contextlib import closing

import wire
from localcluster import ControlPlane, SetupError
from localcluster.api import api_version
from samples import Collection, Samples

_PUTS_PER_TRANSACTION = 64
_TICK_SECONDS = 0.1
# How often each object is written: a kubelet's defaults, and one change to a pod in 25 minutes.
_PERIOD_SECONDS = {"leases": 10, "nodes": 300, "pods": 1500}


def put(cluster: ControlPlane, collection: Collection, messages: Iterable[tuple[int, bytes]]) -> None:
    """Each message comes with its object's index."""

    def request(index: int, message: bytes) -> dict[str, dict[str, str]]:
        value = wire.envelope_head(api_version(collection.kind), collection.kind, len(message)) + message
        key = f"/registry/{collection.etcd_key(index)}".encode()
        return {"requestPut": {"key": base64.b64encode(key).decode(), "value": base64.b64encode(value).decode()}}

    requests = itertools.starmap(request, messages)
    with closing(http.client.HTTPConnection(cluster.etcd_url.removeprefix("http://"))) as etcd:
        while some := list(itertools.islice(requests, _PUTS_PER_TRANSACTION)):
            etcd.request("POST", "/v3/kv/txn", json.dumps({"success": some}))
            reply = etcd.getresponse()
            body = reply.read()
            if reply.status != 200:
                raise SetupError(f"etcd refused a write: {body.decode()}")


def keep_writing(cluster: ControlPlane, samples: Samples, collections: Mapping[str, Collection]) -> None:
    """The writes of a cluster in which nothing is wrong. It never returns."""
    started = time.monotonic()
    written = dict.fromkeys(_PERIOD_SECONDS, 0)
    while True:
        time.sleep(_TICK_SECONDS)
        for resource, period in _PERIOD_SECONDS.items():
            objects = collections[resource]
            due = int((time.monotonic() - started) / period * objects.count)
            turns = (divmod(turn, objects.count) for turn in range(written[resource], due))
            renews = resource == "leases"
            put(
                cluster,
                objects,
                ((at, samples.lease(at, lap + 1) if renews else objects.message(at)) for lap, at in turns),
            )
            written[resource] = due
