"""The CPU that one job takes, with some of a thing and with ten times as much.

Each run starts a new service, and waits until it is quiet. Only the CPU from then until the job is done and the service
is quiet again counts, so start-up hides no growth. A run that takes over a minute is unfinished.
"""

import time
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator

import costly
import fleet
import measure
from fleet import TENANT_FAULT
from loaded import NO_LIMITS, unaudited_api
from localcluster import Api, ControlPlane, Installation, Json, Kubelet, SetupError, objects, wait_for
from measure import UNFINISHED, Figure

_OWNER, _STRANGER, _SOURCE = "owner", "stranger", "source"
_POLICY = f"{{nodeSelector: '*', conditions: {TENANT_FAULT}, drainBuffer: 0, maxCordoned: 100%, maxGracePeriod: 1s}}"
_ARGUMENTS = ("--eviction-headroom=2s", "--kube-api-qps=2000", "--kube-api-burst=2000")


class Job(ABC):
    """Runs at the smaller size first, then at the larger, on one cluster."""

    name: str
    most: int
    patience_seconds = 60

    def __init__(self, api: Api, scale: float) -> None:
        self.api = api
        self.scale = scale
        self.create([objects.tenant(_OWNER, "*"), objects.tenant(_STRANGER)])
        api.create(objects.policy(_OWNER, _POLICY))

    def grow(self, added: range) -> None:
        """Adds what stays for all later runs."""

    @abstractmethod
    def reset(self, size: int) -> None:
        """Undoes the last run, while no service is running."""

    @abstractmethod
    def start(self, size: int) -> None: ...

    @abstractmethod
    def is_done(self, size: int) -> bool: ...

    def create(self, items: Iterable[Json]) -> None:
        measure.in_parallel(self.api.create, items)


class _OneDrain(Job):
    end_state: str

    @abstractmethod
    def pods(self) -> list[Json]: ...

    def reset(self, size: int) -> None:
        self.api.delete("Node", _SOURCE)
        self.api.create(objects.node(_SOURCE))
        measure.in_parallel(self.api.apply, self.pods())
        on_source = f"spec.nodeName={_SOURCE}"
        wait_for("the pods to run", lambda: all(map(objects.is_ready, self.api.items("Pod", fields=on_source))))

    def start(self, size: int) -> None:
        self.api.set_condition(_SOURCE, objects.condition(TENANT_FAULT))

    def is_done(self, size: int) -> bool:
        return bool(self.api.get("Node", _SOURCE)["metadata"]["labels"].get("draino/state") == self.end_state)


class _PendingPods(_OneDrain):
    name, most, end_state = "pending pods", 4000, "drained"

    def grow(self, added: range) -> None:
        if added.start == 0:
            self.create(objects.node(fleet.node_name(index)) for index in range(100))
        self.create(costly.pending_pod_with_anti_affinity(number, _STRANGER) for number in added)

    def pods(self) -> list[Json]:
        return [costly.brief_pod("web", _OWNER, _SOURCE)]


class _Budgets(_OneDrain):
    name, most, end_state = "budgets", 4000, "blocked"

    def grow(self, added: range) -> None:
        self.create(costly.budget(number, _STRANGER) for number in added)

    def pods(self) -> list[Json]:
        return [costly.budgeted_pod(f"pod-{n}", _STRANGER, _SOURCE) for n in range(max(10, round(100 * self.scale)))]


class _FailingNodes(Job):
    name, most = "failing nodes", 1000

    def reset(self, size: int) -> None:
        self.api.patch("Namespace", _OWNER, {"metadata": {"annotations": {"draino/max-cordoned": "30%"}}})
        self.api.delete("Node")
        self.create(objects.node(fleet.node_name(index)) for index in range(size))

    def start(self, size: int) -> None:
        fault = objects.condition(TENANT_FAULT)
        measure.in_parallel(lambda index: self.api.set_condition(fleet.node_name(index), fault), range(size))

    def is_done(self, size: int) -> bool:
        return len(self.api.items("Node", labels="draino/state=drained")) >= 3 * size // 10


class _Tenants(Job):
    name, most = "tenants", 1000

    def grow(self, added: range) -> None:
        if added.start == 0:
            self.create(fleet.node(index, fleet.tenant_name(index)) for index in range(100))
        self.create(fleet.tenant(fleet.tenant_name(index)) for index in added)

    def reset(self, size: int) -> None:
        names = map(fleet.tenant_name, range(size))
        measure.in_parallel(lambda name: self.api.delete("ConfigMap", objects.CONFIG_NAME, name), names)

    def start(self, size: int) -> None:
        self.create(fleet.policy(fleet.tenant_name(index)) for index in range(size))

    def is_done(self, size: int) -> bool:
        found = self.api.items("ConfigMap", fields=f"metadata.name={objects.CONFIG_NAME}")
        return all("draino/status" in each["metadata"].get("annotations", {}) for each in found)


def _cpu_milliseconds(installation: Installation, job: Job, size: int) -> float:
    """From a new service that has synced and is quiet, until it has done the job and is quiet again."""
    job.reset(size)
    # Or the new service would wait for the last one's Lease to expire.
    job.api.delete("Lease", namespace=installation.namespace)
    service = installation.start(_ARGUMENTS)
    deadline = time.monotonic() + job.patience_seconds
    try:
        for line in ("caches synced", '"leading"'):
            measure.wait_for_output(service, line, deadline - time.monotonic())
        measure.wait_until_quiet(service, deadline - time.monotonic())
        before = measure.cpu_seconds(service)
        job.start(size)
        measure.wait_until_quiet(service, deadline - time.monotonic())
        wait_for("the job to be done", lambda: job.is_done(size), deadline - time.monotonic())
        measure.wait_until_quiet(service, deadline - time.monotonic())
        service.require_running()
        return 1000 * (measure.cpu_seconds(service) - before)
    except (TimeoutError, SetupError) as error:
        measure.say(f"Unfinished with {size} {job.name}: {error}")
        return UNFINISHED
    finally:
        service.kill()


def _runs(installation: Installation, job: Job, added: range, repeats: int) -> list[float]:
    job.grow(added)
    runs: list[float] = []
    while len(runs) < repeats and UNFINISHED not in runs:
        runs.append(_cpu_milliseconds(installation, job, added.stop))
    return [UNFINISHED] if UNFINISHED in runs else runs


def compare(target: int, installation: Installation, job: Job, repeats: int) -> Figure:
    few = max(10, round(job.most * job.scale / 10))
    measure.say(f"Growing from {few:,} {job.name} to {10 * few:,}")
    small = _runs(installation, job, range(few), repeats)
    large = _runs(installation, job, range(few, 10 * few), repeats)
    return Figure(target, f"CPU with {10 * few:,} {job.name}", "ms", large, f"with {few:,}", small, limit=12)


def growing(scale: float, repeats: int) -> Iterator[Figure]:
    kinds: list[type[Job]] = [_PendingPods, _Budgets, _FailingNodes, _Tenants]
    for kind in kinds:
        with ControlPlane() as cluster, Installation(cluster, NO_LIMITS) as installation:
            api = unaudited_api(cluster)
            with Kubelet(api):
                yield compare(9, installation, kind(api, scale), repeats)
