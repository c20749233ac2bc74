"""The other parties to the latency runs. Each has a process of its own, so that none waits for another's Python."""

import json
import multiprocessing
import signal
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import fleet
from loaded import Loaded, unaudited_api
from localcluster import Api, Installation, objects
from localcluster.api import path_of

BARE_FAULT = "BareFault"

_PROCESSES = multiprocessing.get_context("fork")
_POD_RATE, _NODE_RATE = 500, 100
_POD_WRITERS = 5


@contextmanager
def forked(work: Callable[[], None]) -> Iterator[None]:
    def run() -> None:
        signal.signal(signal.SIGINT, signal.SIG_IGN)
        work()

    process = _PROCESSES.Process(target=run, daemon=True)
    process.start()
    try:
        yield
    finally:
        process.kill()
        process.join()


def node_events(api: Api, query: str = "") -> Iterator[bytes]:
    """Opens a watch of nodes from now on, and returns its lines."""
    version = api.request("GET", "/api/v1/nodes?limit=1")["metadata"]["resourceVersion"]
    connection = api.connect()
    connection.timeout = None
    return api.send(connection, "GET", f"/api/v1/nodes?watch=true&resourceVersion={version}&{query}")


def bare_client(installation: Installation) -> None:
    """Watches nodes and patches at once, with the service's credentials. It parses only the events that it acts on."""
    api = installation.cluster.client(installation.token)
    cordon = {"spec": {"unschedulable": True}}
    with ThreadPoolExecutor(32) as pool:
        for line in node_events(api):
            if BARE_FAULT.encode() in line and b'"unschedulable":true' not in line:
                path = path_of("Node", json.loads(line)["object"]["metadata"]["name"])
                pool.submit(api.text, "PATCH", path, cordon, "merge-patch+json")


class Counter:
    """Shared between processes."""

    def __init__(self) -> None:
        self._cell = _PROCESSES.RawArray("i", 1)
        self._lock = threading.Lock()  # Only one process counts.

    def read(self) -> int:
        return int(self._cell[0])

    def next(self) -> int:
        with self._lock:
            self._cell[0] += 1
            return self.read()


class Noise:
    """Updates of pods and nodes at the target's rates, or as fast as the server takes them from six writers."""

    def __init__(self, loaded: Loaded, nodes: range) -> None:
        self._fleet = loaded.fleet
        self._nodes = nodes
        self._api = unaudited_api(loaded.cluster)
        self.pod_writes, self.node_writes = Counter(), Counter()

    def run(self) -> None:
        for _ in range(_POD_WRITERS):
            arguments = (self._write_pod, _POD_RATE / _POD_WRITERS)
            threading.Thread(target=self._repeat, args=arguments, daemon=True).start()
        self._repeat(self._write_node, _NODE_RATE)

    @staticmethod
    def _repeat(write: Callable[[], None], rate: float) -> None:
        due = time.monotonic()
        while True:
            write()
            due = max(due + 1 / rate, time.monotonic() - 0.1)
            time.sleep(max(0, due - time.monotonic()))

    def _write_pod(self) -> None:
        turn = self.pod_writes.next()
        workload, replica, node = self._fleet.locate(turn % self._fleet.pods)
        if turn % 20 == 0:  # A pod comes and goes, which frees room.
            self._api.create(workload.pod(f"passing-{turn}", node))
            self._api.delete("Pod", f"passing-{turn}", workload.namespace, {"gracePeriodSeconds": 0})
            self.pod_writes.next()
            return
        ready = {"type": "Ready", "status": str(turn // self._fleet.pods % 2 == 0)}
        self._patch_status("Pod", workload.pod_name(replica), workload.namespace, ready)

    def _write_node(self) -> None:
        name = fleet.node_name(self._nodes[self.node_writes.next() % len(self._nodes)])
        heartbeat = {"type": "Ready", "lastHeartbeatTime": objects.timestamp(), "message": str(time.monotonic())}
        self._patch_status("Node", name, "", heartbeat)

    def _patch_status(self, kind: str, name: str, namespace: str, condition: dict[str, str]) -> None:
        path = path_of(kind, name, namespace, "status")
        self._api.text("PATCH", path, {"status": {"conditions": [condition]}}, "strategic-merge-patch+json")
