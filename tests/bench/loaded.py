"""A real control plane that holds a fleet, and the installations that are measured on it."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import fleet
import measure
import store
from localcluster import Api, ControlPlane, Installation, Json, Replica, objects, wait_for
from localcluster.api import path_of
from samples import Samples

SOLO_FAULT = "SoloFault"
NO_LIMITS: Json = {"clusterLimits": {"maxCordoned": "100%"}}


@dataclass(frozen=True)
class Loaded:
    cluster: ControlPlane
    fleet: fleet.Fleet
    shared: Installation  # Serves all the tenants.
    solo: Installation  # Reads ConfigMaps of another name, of which there is one.
    samples: Samples


def unaudited_api(cluster: ControlPlane) -> Api:
    """A client for bulk writes, which the audit log leaves out."""
    (user,) = json.loads((cluster.directory / "control-plane.kubeconfig").read_text())["users"]
    return cluster.client(user["user"]["token"])


def wait_until_cached(api: Api, namespace: str, pod: str) -> None:
    path = f"{path_of('Pod', '', namespace)}?resourceVersion=0&fieldSelector=metadata.name%3D{pod}"
    wait_for("the watch cache to fill", lambda: bool(api.request("GET", path)["items"]), measure.PATIENCE_SECONDS)


@contextmanager
def running(installation: Installation, *arguments: str) -> Iterator[Replica]:
    """A leader that has synced, and has nothing left to write."""
    replica = installation.start(arguments)
    try:
        measure.wait_for_output(replica, "caches synced")
        measure.wait_until_quiet(replica)
        yield replica
    finally:
        replica.terminate()


@contextmanager
def load(size: fleet.Fleet) -> Iterator[Loaded]:
    measure.say(f"Loading {size} into a real API server")
    solo_values = {**NO_LIMITS, "configName": "solo-config"}
    with ControlPlane() as cluster, Installation(cluster, NO_LIMITS) as shared:
        with Installation(cluster, solo_values, "solo", "solo-system") as solo:
            api = unaudited_api(cluster)
            samples = Samples(cluster)
            names = [fleet.tenant_name(index) for index in range(size.tenants)]
            measure.in_parallel(lambda name: api.apply(fleet.tenant(name)), names)
            measure.in_parallel(lambda name: api.create(fleet.policy(name)), names)
            for collection in samples.of(size).values():
                store.put(cluster, collection, ((at, collection.message(at)) for at in range(collection.count)))
            api.create(objects.tenant("solo", "*"))
            text = f"{{nodeSelector: '*', conditions: {SOLO_FAULT}, skipDrain: true, maxCordoned: 100%}}"
            api.create(objects.policy("solo", text, "solo-config"))
            workload, replica, _ = size.locate(size.pods - 1)
            wait_until_cached(api, workload.namespace, workload.pod_name(replica))
            yield Loaded(cluster, size, shared, solo, samples)
