"""Seeded random clusters and pods. The clusters are small, so that a single rule often decides a verdict."""

import random
from collections.abc import Callable, Iterator

from localcluster import Json, objects
from localcluster.objects import manifest

NAMESPACES = {"red": {"team": "a"}, "green": {"team": "a"}, "blue": {"team": "b"}}
HOSTNAME = "kubernetes.io/hostname"
ZONE = "topology.kubernetes.io/zone"
ZONES = ("z1", "z2", "z3")
APPS = ("web", "db", "cache", "queue")
REQUIRED = "requiredDuringSchedulingIgnoredDuringExecution"
CORDON = {"key": "node.kubernetes.io/unschedulable", "effect": "NoSchedule"}
GPU_DRIVER = "gpu.example.com"
DISK_DRIVER = "disk.example.com"
BOUND_CLAIMS = 4
TEMPLATES = 5
NAMED_CLAIMS = 2

_ATTRIBUTES = f'device.attributes["{GPU_DRIVER}"]'
_COMPARISONS = (
    f'{_ATTRIBUTES}.model == "small"',
    f"{_ATTRIBUTES}['model'] != 'small'",
    f"{_ATTRIBUTES}.numa < 1",
    f"{_ATTRIBUTES}.numa >= 1",
    f"{_ATTRIBUTES}.ecc",
    f'{_ATTRIBUTES}.firmware.isGreaterThan(semver("1.9.0"))',
    f'device.capacity["{GPU_DRIVER}"].memory.compareTo(quantity("40Gi")) >= 0',
    f'device.capacity["{GPU_DRIVER}"].memory.isLessThan(quantity("17G"))',
    f"(has({_ATTRIBUTES}.rare) && {_ATTRIBUTES}.rare)",
)
_OUTSIDE_THE_SUBSET = 'device.driver.startsWith("gpu")'


def requirement(key: str, operator: str, *values: str) -> Json:
    return {"key": key, "operator": operator, "values": list(values)}


def only_on(key: str, *values: str) -> Json:
    return {"nodeSelectorTerms": [{"matchExpressions": [requirement(key, "In", *values)]}]}


def volume(name: str, size: str, storage_class: str, labels: Json | None = None, **spec: object) -> Json:
    common: Json = {
        "capacity": {"storage": size},
        "accessModes": ["ReadWriteOnce"],
        "storageClassName": storage_class,
        "csi": {"driver": DISK_DRIVER, "volumeHandle": name},
    }
    return manifest("PersistentVolume", name, metadata={"labels": labels}, spec={**common, **spec})


def claim_spec(size: str, **fields: object) -> Json:
    return {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": size}}, **fields}


class Generator:
    """One cluster's objects, and any number of pods for it."""

    def __init__(self, seed: str, fewest_nodes: int, most_nodes: int) -> None:
        self.random = random.Random(seed)
        self.nodes = [f"n{i}" for i in range(self.random.randint(fewest_nodes, most_nodes))]
        self._pods = 0

    def chance(self, probability: float) -> bool:
        return self.random.random() < probability

    def maybe(self, probability: float, **fields: object) -> Json:
        return fields if self.chance(probability) else {}

    def cluster(self) -> Iterator[Json]:
        """Everything but pods and PersistentVolumeClaims."""
        for name in self.nodes:
            yield self._node(name)
        yield from self._storage()
        yield from self._devices()

    def bound_claims(self) -> Iterator[Json]:
        for namespace in NAMESPACES:
            for i in range(BOUND_CLAIMS):
                spec = claim_spec("1Gi", storageClassName="", volumeName=f"{namespace}-{i}")
                yield manifest("PersistentVolumeClaim", f"data-{i}", namespace, spec=spec)

    def pod(self, features: int, resident: bool = False) -> Json:
        """A resident is bound without the scheduler, so it has only what needs no allocation."""
        choices: list[Callable[[Json], None]] = [self._host_port, self._anti_affinity, self._bound_volume]
        if not resident:
            choices += [self._init_containers, self._pod_resources, self._other_resources, self._node_selector]
            choices += [self._node_affinity, self._affinity, self._spread, self._spread, self._new_volume]
            choices += [self._device_claims, self._device_claims, self._extended_devices]
        spec: Json = {"containers": [self._container("app")], "tolerations": self._tolerations()}
        for add in self.random.sample(choices, features):
            add(spec)
        labels = {"app": self.random.choice(APPS), "rev": self.random.choice("12")}
        return manifest("Pod", self.pod_name(), self.random.choice(list(NAMESPACES)), {"labels": labels}, spec=spec)

    def pod_name(self) -> str:
        self._pods += 1
        return f"p{self._pods}"

    def _node(self, name: str) -> Json:
        pick = self.random.choice
        labels = {"cores": pick(("4", "16", "64")), **self.maybe(0.6, disk=pick(("ssd", "hdd")))}
        if self.chance(0.9):
            labels[ZONE] = pick(ZONES)
        effects = ("NoSchedule", "NoExecute", "PreferNoSchedule")
        taints = [{"key": "dedicated", "value": pick("xy"), "effect": pick(effects)}] if self.chance(0.3) else []
        cordoned = self.chance(0.08)
        node = objects.node(name, labels, taints=taints + [CORDON] * cordoned, unschedulable=cordoned)
        room = {
            "cpu": pick(("4", "7500m", "12", "16")),
            "memory": pick(("8Gi", "16G", "32Gi")),
            "pods": pick(("3", "110", "110", "110")),
            "ephemeral-storage": pick(("10Gi", "100Gi")),
            "example.com/fpga": pick("0024"),
            "hugepages-2Mi": pick(("0", "1Gi")),
        }
        if self.chance(0.15):
            room["example.com/gpu"] = "2"
        node["status"].update(capacity=room, allocatable=room)
        return node

    def _storage(self) -> Iterator[Json]:
        pick = self.random.choice
        waits = {"volumeBindingMode": "WaitForFirstConsumer"}
        default = {"annotations": {"storageclass.kubernetes.io/is-default-class": "true"}}
        zones = [{"matchLabelExpressions": [{"key": ZONE, "values": [pick(ZONES)]}]}]
        yield manifest("CSIDriver", DISK_DRIVER, spec={"storageCapacity": True})
        yield manifest("StorageClass", "counted", "", default, provisioner=DISK_DRIVER, **waits)
        yield manifest("StorageClass", "zonal", "", None, provisioner="net.io", allowedTopologies=zones, **waits)
        yield manifest("StorageClass", "static", "", None, provisioner="kubernetes.io/no-provisioner", **waits)
        for node in self.nodes:
            limit = self.maybe(0.5, allocatable={"count": pick((1, 1, 2))})
            yield manifest("CSINode", node, spec={"drivers": [{"name": DISK_DRIVER, "nodeID": node, **limit}]})
            if self.chance(0.6):
                yield manifest(
                    "CSIStorageCapacity",
                    node,
                    "red",
                    None,
                    storageClassName="counted",
                    nodeTopology={"matchLabels": {HOSTNAME: node}},
                    capacity=pick(("10Gi", "100Gi")),
                    **self.maybe(0.3, maximumVolumeSize="8Gi"),
                )
            if self.chance(0.5):
                local = {"path": "/mnt/disk"}
                affinity = {"required": only_on(HOSTNAME, node)}
                yield volume(node, pick(("10Gi", "50Gi")), "static", csi=None, local=local, nodeAffinity=affinity)
        for name in (f"{namespace}-{i}" for namespace in NAMESPACES for i in range(BOUND_CLAIMS)):
            reach = pick((only_on(ZONE, pick(ZONES)), only_on(HOSTNAME, pick(self.nodes)), None, None))
            labels = {ZONE: "__".join(self.random.sample(ZONES, 2))} if self.chance(0.2) else None
            yield volume(name, "1Gi", "", labels, nodeAffinity=reach and {"required": reach})

    def _devices(self) -> Iterator[Json]:
        selectors = [{"cel": {"expression": f'device.driver == "{GPU_DRIVER}"'}}]
        yield manifest("DeviceClass", "gpu", spec={"selectors": selectors, "extendedResourceName": "example.com/gpu"})
        for node in self.nodes:
            if self.chance(0.7):
                yield self._slice(node, node, 2, nodeName=node)
                if self.chance(0.2):
                    yield self._slice(f"{node}-stale", node, 1, nodeName=node)
            if self.chance(0.2):
                yield self._slice(f"{node}-nic", node, 1, nodeName=node, driver="nic.example.com")
        if self.chance(0.3):
            yield self._slice("fabric", "fabric", 1, nodeSelector=only_on(ZONE, self.random.choice(ZONES)))
        for namespace in NAMESPACES:
            for i in range(TEMPLATES):
                yield manifest("ResourceClaimTemplate", f"gpus-{i}", namespace, spec={"spec": self._needs()})
            for i in range(NAMED_CLAIMS):
                yield manifest("ResourceClaim", f"gpus-{i}", namespace, spec=self._needs())

    def _slice(self, name: str, pool: str, generation: int, **fields: object) -> Json:
        pick = self.random.choice
        devices = [
            {
                "name": f"{name}-{i}",
                "attributes": {
                    "model": {"string": pick(("small", "large"))},
                    f"{GPU_DRIVER}/numa": {"int": pick((0, 1))},
                    "ecc": {"bool": self.chance(0.5)},
                    "firmware": {"version": pick(("1.2.0", "1.10.0", "1.9.0-rc.1"))},
                    **self.maybe(0.4, rare={"bool": True}),
                },
                "capacity": {"memory": {"value": pick(("15Gi", "16Gi", "40Gi", "80Gi"))}},
            }
            for i in range(self.random.randint(1, 6))
        ]
        identity = {"name": pool, "generation": generation, "resourceSliceCount": 1}
        spec: Json = {"driver": GPU_DRIVER, "pool": identity, "devices": devices}
        return manifest("ResourceSlice", name, spec={**spec, **fields})

    def _needs(self) -> Json:
        requests: list[Json] = [
            {"name": name, "firstAvailable": [{"name": choice, **self._device_choice()} for choice in "xy"]}
            if self.chance(0.2)
            else {"name": name, "exactly": self._device_choice()}
            for name in self.random.choice(("a", "a", "ab"))
        ]
        constraints = self.maybe(0.3, constraints=[{"matchAttribute": f"{GPU_DRIVER}/numa"}])
        return {"devices": {"requests": requests, **constraints}}

    def _device_choice(self) -> Json:
        a, b = self.random.sample(_COMPARISONS, 2)
        expression = self.random.choice((a, f"!({a})", f"{a} && {b}", f"{a} || {b}"))
        if self.chance(0.02):
            expression = _OUTSIDE_THE_SUBSET
        amount: Json = {"allocationMode": "All"} if self.chance(0.12) else {"count": self.random.choice((1, 1, 2))}
        return {"deviceClassName": "gpu", **amount, **self.maybe(0.7, selectors=[{"cel": {"expression": expression}}])}

    def _container(self, name: str, cpus: tuple[str, ...] = ("0", "100m", "250m", "500m", "1", "2.5")) -> Json:
        requests = {"cpu": self.random.choice(cpus), "memory": self.random.choice(("128Mi", "500M", "1Gi", "4Gi"))}
        return {"name": name, "image": "app", "resources": {"requests": requests}}

    def _tolerations(self) -> list[Json]:
        value = self.random.choice(({"operator": "Exists"}, {"value": "x"}, {"value": "y"}))
        return [{"key": "dedicated", **value, **self.maybe(0.4, effect="NoSchedule")}] if self.chance(0.5) else []

    def _init_containers(self, spec: Json) -> None:
        spec.pop("resources", None)
        spec["initContainers"] = [
            {**self._container(f"init-{i}", ("500m", "2", "3", "6")), **self.maybe(0.5, restartPolicy="Always")}
            for i in range(self.random.randint(1, 3))
        ]
        spec.update(self.maybe(0.4, runtimeClassName="sandbox"))

    def _pod_resources(self, spec: Json) -> None:
        # The API server refuses a pod that asks for less than its containers do.
        if "initContainers" not in spec:
            spec["resources"] = {"requests": {"cpu": self.random.choice(("3", "4", "9"))}}

    def _other_resources(self, spec: Json) -> None:
        name, amounts = self.random.choice(
            (("example.com/fpga", "123"), ("ephemeral-storage", ("6Gi", "60Gi")), ("hugepages-2Mi", ("512Mi", "1Gi")))
        )
        self._ask(spec, name, self.random.choice(amounts))

    def _extended_devices(self, spec: Json) -> None:
        self._ask(spec, "example.com/gpu", self.random.choice("1124"))

    @staticmethod
    def _ask(spec: Json, name: str, amount: str) -> None:
        resources = spec["containers"][0]["resources"]
        resources["requests"][name] = resources.setdefault("limits", {})[name] = amount

    def _host_port(self, spec: Json) -> None:
        address = self.maybe(0.4, hostIP=self.random.choice(("0.0.0.0", "127.0.0.1", "127.0.0.2")))
        spec["containers"][0]["ports"] = [
            {"containerPort": 80, "hostPort": 8080, **address, **self.maybe(0.2, protocol="UDP")}
        ]

    def _node_selector(self, spec: Json) -> None:
        spec["nodeSelector"] = self.random.choice(({"disk": "ssd"}, {ZONE: self.random.choice(ZONES)}))

    def _node_affinity(self, spec: Json) -> None:
        pick = self.random.choice
        expressions = [
            requirement(ZONE, pick(("In", "NotIn")), *self.random.sample(ZONES, 2)),
            requirement("disk", pick(("Exists", "DoesNotExist"))),
            requirement("cores", pick(("Gt", "Lt")), "16"),
        ]
        terms = [
            {"matchFields": [requirement("metadata.name", pick(("In", "NotIn")), pick(self.nodes))]}
            if self.chance(0.2)
            else {"matchExpressions": self.random.sample(expressions, pick((1, 2)))}
            for _ in range(pick((1, 2)))
        ]
        spec.setdefault("affinity", {})["nodeAffinity"] = {REQUIRED: {"nodeSelectorTerms": terms}}

    def _pod_selector(self) -> Json:
        apps = self.random.sample(APPS, self.random.randint(1, 3))
        if len(apps) == 1:
            return {"matchLabels": {"app": apps[0]}}
        return {"matchExpressions": [requirement("app", self.random.choice(("In", "In", "NotIn")), *apps)]}

    def _pod_terms(self) -> Json:
        scopes: tuple[Json, ...] = (
            {},
            {"namespaces": self.random.sample(list(NAMESPACES), 2)},
            {"namespaceSelector": {}},
            {"namespaceSelector": {"matchLabels": {"team": self.random.choice("ab")}}},
        )
        terms = [
            {
                "topologyKey": self.random.choice((HOSTNAME, ZONE)),
                "labelSelector": self._pod_selector(),
                **self.random.choice(scopes),
                **self.maybe(0.2, matchLabelKeys=["rev"]),
            }
            for _ in range(self.random.choice((1, 1, 2)))
        ]
        return {REQUIRED: terms}

    def _affinity(self, spec: Json) -> None:
        spec.setdefault("affinity", {})["podAffinity"] = self._pod_terms()

    def _anti_affinity(self, spec: Json) -> None:
        spec.setdefault("affinity", {})["podAntiAffinity"] = self._pod_terms()

    def _spread(self, spec: Json) -> None:
        spec["topologySpreadConstraints"] = [
            {
                "topologyKey": key,
                "maxSkew": self.random.choice((1, 1, 2)),
                "whenUnsatisfiable": "DoNotSchedule",
                "labelSelector": self._pod_selector() if self.chance(0.95) else {},
                **self.maybe(0.2, minDomains=3),
                **self.maybe(0.3, nodeTaintsPolicy="Honor"),
                **self.maybe(0.3, nodeAffinityPolicy="Ignore"),
                **self.maybe(0.2, matchLabelKeys=["rev"]),
            }
            for key in self.random.sample((HOSTNAME, ZONE), self.random.choice((1, 1, 2)))
        ]

    def _bound_volume(self, spec: Json) -> None:
        claim = {"claimName": f"data-{self.random.randrange(BOUND_CLAIMS)}"}
        spec.setdefault("volumes", []).append({"name": "data", "persistentVolumeClaim": claim})

    def _new_volume(self, spec: Json) -> None:
        storage_class = self.random.choice(("counted", "zonal", "static", None))
        claim = claim_spec(self.random.choice(("5Gi", "10Gi", "40Gi")), storageClassName=storage_class)
        scratch = {"name": "scratch", "ephemeral": {"volumeClaimTemplate": {"spec": claim}}}
        spec.setdefault("volumes", []).append(scratch)

    def _device_claims(self, spec: Json) -> None:
        claims = spec.setdefault("resourceClaims", [])
        if not claims and self.chance(0.4):
            claims.append({"name": "named", "resourceClaimName": f"gpus-{self.random.randrange(NAMED_CLAIMS)}"})
        else:
            template = f"gpus-{self.random.randrange(TEMPLATES)}"
            claims.append({"name": f"own-{len(claims)}", "resourceClaimTemplateName": template})
