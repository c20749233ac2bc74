"""Whether memory stays put while pods, nodes and tenants come and go under ever new names.

Each second it adds a tenant with two nodes and ten pods, has one of the nodes drained, deletes the tenant of 20 s
before, and scrapes the metrics.
"""

import time
from collections.abc import Iterator

import fleet
import measure
from loaded import NO_LIMITS, running, unaudited_api
from localcluster import Api, ControlPlane, Installation, Kubelet, objects
from measure import Figure

_PODS = 10
_SECONDS_APART = 1.0
_ALIVE = 20


def _arrive(api: Api, generation: int) -> None:
    """A tenant with two nodes and a workload. One of the nodes goes bad, and is drained."""
    name = fleet.tenant_name(generation)
    nodes = (2 * generation, 2 * generation + 1)
    api.create(fleet.tenant(name))
    api.create(fleet.policy(name, cordon_only=False))
    for index in nodes:
        api.create(fleet.node(index, name))
    workload = fleet.Workload(name, f"service-{generation}", number=generation)
    for replica in range(_PODS):
        api.create(workload.pod(workload.pod_name(replica), fleet.node_name(nodes[replica % 2])))
    api.set_condition(fleet.node_name(nodes[0]), objects.condition(fleet.TENANT_FAULT))


def _leave(api: Api, generation: int) -> None:
    name = fleet.tenant_name(generation)
    api.delete("Pod", namespace=name, options={"gracePeriodSeconds": 0})
    api.delete("ConfigMap", objects.CONFIG_NAME, name)
    for index in (2 * generation, 2 * generation + 1):
        api.delete("Node", fleet.node_name(index))
    api.delete("Namespace", name)
    # No namespace controller runs here to do this.
    api.request("PUT", f"/api/v1/namespaces/{name}/finalize", {**api.get("Namespace", name), "spec": {}})


def churning(minutes: float) -> Iterator[Figure]:
    measure.say(f"Churning for {minutes:g} minutes")
    with ControlPlane() as cluster, Installation(cluster, NO_LIMITS) as installation, running(installation) as replica:
        api = unaudited_api(cluster)
        with Kubelet(api):
            started, generation, readings = time.monotonic(), 0, []
            for mark in (6 * minutes, 60 * minutes):
                while time.monotonic() < started + mark:
                    _arrive(api, generation)
                    if generation >= _ALIVE:
                        _leave(api, generation - _ALIVE)
                    generation += 1
                    replica.get("/metrics")
                    time.sleep(max(0, started + generation * _SECONDS_APART - time.monotonic()))
                readings.append(measure.rss_mib(replica))
                measure.say(f"{readings[-1]:.1f} MiB after {generation} tenants")
        evictions = len(installation.requests("create", "pods/eviction"))
    name = f"RSS after {minutes:g} minutes of churn ({generation:,} tenants, {evictions:,} evictions)"
    yield Figure(7, name, "MiB", readings[1:], f"after {minutes / 10:g} minutes", readings[:1], limit=1.1)
