"""What namespaces with no grant can do as the owners of pods: workloads, Deployments, Services and forged marks."""

import json
from collections.abc import Callable, Sequence

import costly
import fleet
import measure
from localcluster import Api, Json, objects, wait_for

_MANY, _ASKED, _FORGER, _AMBUSH = _SPECIAL = ("many-objects", "asked", "forger", "ambush")
_HASH = "pod-template-hash"
_EVERYTHING = {"evict": True, "surge": True, "surgeOnCordon": True, "handshake": "1h", "maxGracePeriod": "2h"}
_SHARED = {f"label-{number}": "shared" for number in range(10)}


def _text(entries: list[Json]) -> str:
    return json.dumps({"workloads": [*entries, _EVERYTHING]})


def _slow_entries(width: int, count: int, tag: int = 0) -> list[Json]:
    return [{"nameRegex": costly.slow_pattern(width, 100 * tag + n + 1), "surge": False} for n in range(count)]


def _large_entries(count: int) -> list[Json]:
    """Each is read to its last term for every pod, and matches none."""
    selector = ",".join([*(f"{key} in (shared,other)" for key in _SHARED), "never"])
    return [{"selector": selector, "windows": [{"days": ["Sat"], "timeZone": "Europe/Berlin"}]}] * count


def _deployment(name: str, namespace: str, replicas: int) -> Json:
    deployment = objects.deployment(name, namespace, replicas)
    deployment["spec"]["strategy"] = {"rollingUpdate": {"maxSurge": "100%"}}
    return deployment


def _replica(name: str, namespace: str, node: str, deployment: str = "app") -> Json:
    """It passes for a pod of the Deployment. No controller runs, so no replacement ever comes."""
    pod = costly.brief_pod(name, namespace, node, {**_SHARED, "app": deployment, _HASH: "h"})
    pod["metadata"]["ownerReferences"][0]["name"] = f"{deployment}-h"
    return pod


class OwnersAttack:
    """`drained` is a node whose drain begins with the first round. `installation` is the service's NAMESPACE/NAME."""

    def __init__(self, api: Api, scaled: Callable[[int], int], drained: str, installation: str) -> None:
        self.api = api
        self._scaled = scaled
        self._drained = drained
        self._installation = installation
        self._others = [f"owner-{number}" for number in range(max(4, scaled(100)))]
        self._forged = [f"forged-{number}" for number in range(scaled(500))]
        self._shapes: list[Callable[[int], list[Json]]] = [self._slowest(64), self._slowest(8), self._slowest(1)]
        largest = costly.largest_text(lambda count: _text(_large_entries(count)), 2000)
        self._shapes.append(lambda _tag: _large_entries(largest))
        measure.say(f"Workloads: {largest} large entries")

    def load(self, stuck: Sequence[str], probes: Sequence[str]) -> None:
        """`stuck` are drains whose slots the honest tenant needs back. The cordons of `probes` are timed."""
        namespaces = [*_SPECIAL, *self._others]
        self._create([objects.tenant(name) for name in namespaces])
        self._create([objects.policy(name, self._workloads(index)) for index, name in enumerate(namespaces)])

        surging = range(self._scaled(100))
        sizes = {**dict.fromkeys(self._others, 1), _MANY: len(surging), _FORGER: 1, _AMBUSH: len(stuck) + len(probes)}
        measure.in_parallel(lambda name: self._roll_out(name, sizes[name]), sizes)
        self._create([_replica("x" * 250, name, self._drained) for name in self._others])
        self._create([_replica(f"{'x' * 240}-{number}", _MANY, self._drained) for number in surging])
        self._create([_deployment(f"idle-{number}", _MANY, 1) for number in range(self._scaled(4000))])
        self._create([self._near_miss(number) for number in range(self._scaled(4000))])
        self._create([item for name in self._others[::4] for item in self._large_objects(name)], threads=2)

        # Nothing but a real kubelet limits the pods that are bound to one node, and each request is noted on the node.
        asked = [*[self._drained] * self._scaled(1000), *stuck]
        self._create([costly.brief_pod(f"pod-{number}", _ASKED, node) for number, node in enumerate(asked)])
        self._create([_replica(name, _FORGER, probes[n % len(probes)]) for n, name in enumerate(self._forged)])
        measure.in_parallel(self._forge, range(len(self._forged)), threads=2)

        # Each timed cordon sets off a surge.
        self._create([_replica(f"on-{node}", _AMBUSH, node) for node in (*stuck, *probes)])
        self.api.create(objects.disruption_budget("closed", _AMBUSH, {"app": "app"}, 0))
        counts = dict.fromkeys(("currentHealthy", "desiredHealthy", "expectedPods"), sizes[_AMBUSH])
        status = {**counts, "observedGeneration": 1}
        self.api.patch("PodDisruptionBudget", "closed", {"status": status}, _AMBUSH, "status")

        # A pod that is not Ready is neither surged nor asked. These were made last.
        def ready() -> bool:
            return all(map(objects.is_ready, self.api.items("Pod", _AMBUSH)))

        wait_for("the hostile pods to be Ready", ready, measure.PATIENCE_SECONDS)

    def writers(self) -> list[tuple[Callable[[int], None], float]]:
        """The writes to keep up, each with its period."""
        return [
            (self._rewrite_workloads, 0.1),
            (self._touch_service, 0.1),
            (self._touch_deployment, 0.1),
            (self._forge, 0.05),
            (self._tamper_with_request, 0.05),
        ]

    def progress(self) -> str:
        def marked(namespace: str, key: str) -> int:
            return sum(key in pod["metadata"].get("annotations", {}) for pod in self.api.items("Pod", namespace))

        detached = sum(marked(name, "draino/detached") for name in (_MANY, _AMBUSH, *self._others))
        return f"{detached} pods detached, {marked(_ASKED, 'draino/eviction-requested')} asked"

    def _create(self, items: list[Json], threads: int = 8) -> None:
        measure.in_parallel(self.api.create, items, threads)

    @staticmethod
    def _slowest(count: int) -> Callable[[int], list[Json]]:
        width = costly.largest_text(lambda width: _text(_slow_entries(width, count, 999)), 500)
        measure.say(f"Workloads: {count} patterns of width {width}")
        return lambda tag: _slow_entries(width, count, tag % 1000) if width else []

    def _workloads(self, turn: int) -> str:
        return _text(self._shapes[turn % len(self._shapes)](turn))

    def _roll_out(self, namespace: str, replicas: int) -> None:
        self.api.create(_deployment("app", namespace, replicas))
        status = {"observedGeneration": 1, "replicas": replicas, "updatedReplicas": replicas}
        self.api.patch("Deployment", "app", {"status": status}, namespace, "status")

    @staticmethod
    def _near_miss(number: int) -> Json:
        """It selects by the hash, and only its last label tells that it selects no pod."""
        return objects.service(f"service-{number}", _MANY, {**_SHARED, _HASH: "h", "zone": f"not-{number}"})

    @staticmethod
    def _large_objects(namespace: str) -> list[Json]:
        labels = {f"{namespace}-{number}": "x" * 60 for number in range(5000)}
        deployment = _deployment("large", namespace, 1)
        deployment["spec"]["selector"]["matchLabels"] = deployment["spec"]["template"]["metadata"]["labels"] = labels
        return [deployment, objects.service("large", namespace, {**labels, _HASH: "h"})]

    def _rewrite_workloads(self, turn: int) -> None:
        namespace = _MANY if turn % 3 == 0 else self._others[turn % len(self._others)]
        self.api.patch("ConfigMap", objects.CONFIG_NAME, {"data": {"config.yaml": self._workloads(turn)}}, namespace)

    def _touch_service(self, turn: int) -> None:
        name = f"service-{turn % self._scaled(4000)}"
        self.api.patch("Service", name, {"spec": {"selector": {"zone": f"turn-{turn}"}}}, _MANY)

    def _touch_deployment(self, turn: int) -> None:
        """Every detached pod of the Deployment waits on this."""
        change = {"spec": {"minReadySeconds": turn % 2, "replicas": self._scaled(100) + turn % 2}}
        generation = self.api.patch("Deployment", "app", change, _MANY)["metadata"]["generation"]
        self.api.patch("Deployment", "app", {"status": {"observedGeneration": generation}}, _MANY, "status")

    def _forge(self, turn: int) -> None:
        """Marks that the service has to remove, again and again. Some are as large as the server takes."""
        note = {"version": 1, "installation": self._installation, "hash": "h", "replicaSet": "app-h"}
        plausible = json.dumps({**note, "replicaSetUid": fleet.uid_of(str(turn)), "since": "2999-01-01T00:00:00Z"})
        large = turn % 10 == 0
        marks = {
            "draino/detached": "[" * 120_000 if large else plausible,
            "draino/eviction-requested": f"{turn}{'x' * 120_000 * large}",
            "draino/eviction-deadline": "2999-01-01T00:00:00Z",
        }
        self.api.patch("Pod", self._forged[turn % len(self._forged)], {"metadata": {"annotations": marks}}, _FORGER)

    def _tamper_with_request(self, turn: int) -> None:
        marks = {"draino/eviction-requested": None, "draino/eviction-ready": str(turn)}
        self.api.patch("Pod", f"pod-{turn % self._scaled(1000)}", {"metadata": {"annotations": marks}}, _ASKED)
