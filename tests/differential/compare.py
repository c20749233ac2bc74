"""Compares the capacity module with the real kube-scheduler.

It builds seeded random clusters of 3 to 9 nodes on a real API server. A single pod is judged as if it ran on a cordoned
node, and is then created: the scheduler must bind it exactly when the verdict is `yes`. A whole node that is judged to
fit is cordoned, and its pods are made anew in random order: none should stay pending, and the run fails if over 2% of
the drains leave one. The scheduler breaks ties at random, so the counts vary between runs of one seed.
"""

import argparse
import itertools
import json
import math
import re
import sys
from collections import Counter

from generate import CORDON, Generator
from localcluster import Json, exit_on_signals
from world import World, control_plane, identity, renamed

PODS_PER_CLUSTER = 25
DRAINS_PER_CLUSTER = 4
# Of the constraints that the docs list as unknown, the three that the generator makes.
ALLOWED_UNKNOWN = re.compile(
    r"(a CEL selector of|matchAttribute on a request for all devices in) the \w+ \S+$|claims beside a resource"
)


def set_cordon(world: World, node: str, cordoned: bool) -> None:
    """With the taint that the node controller would add."""
    taints = [taint for taint in world.api.get("Node", node)["spec"].get("taints", []) if taint["key"] != CORDON["key"]]
    world.api.patch("Node", node, {"spec": {"unschedulable": cordoned, "taints": taints + [CORDON] * cordoned}})


def add_residents(world: World, generator: Generator, nodes: list[str]) -> None:
    for node in generator.random.choices(nodes, k=2 * len(nodes)):
        pod = generator.pod(generator.random.choice((0, 1)), resident=True)
        pod["spec"]["nodeName"] = node
        name, namespace = identity(world.api.create(pod))
        if generator.chance(0.1):
            world.api.patch("Pod", name, {"status": {"phase": "Succeeded"}}, namespace, "status")
        elif generator.chance(0.1):
            world.api.delete("Pod", name, namespace)


class SinglePods:
    def __init__(self, wanted: int) -> None:
        self.wanted = wanted
        self.counts: Counter[str] = Counter()
        self.reasons: Counter[str] = Counter()

    def done(self) -> bool:
        return self.counts["yes"] + self.counts["no"] + self.counts["wrong"] >= self.wanted

    def run(self, world: World, seed: str) -> None:
        generator = Generator(seed, 3, 6)
        source, *others = generator.nodes
        with world.holding(generator):
            set_cordon(world, source, True)
            add_residents(world, generator, others)
            with world.scheduling():
                for _ in range(PODS_PER_CLUSTER):
                    if not self.done():
                        self._judge(world, seed, source, generator.pod(generator.random.choice((1, 1, 2, 3))))

    def _judge(self, world: World, seed: str, source: str, pod: Json) -> None:
        name = identity(pod)[0]
        predicted = world.predict(source, [world.as_if_running(pod, source)])[name]
        if predicted.verdict == "unknown" and ALLOWED_UNKNOWN.search(predicted.reason):
            self.counts["unknown"] += 1
            return
        refusal = world.schedule([pod]).get(name)
        if predicted.verdict not in (("no", "pinned") if refusal else ("yes",)):
            self.counts["wrong"] += 1
            print(f"seed {seed}: {predicted}, but the scheduler says: {refusal or 'bound'}\n{json.dumps(pod)}")
            return
        self.counts["no" if refusal else "yes"] += 1
        clauses = re.findall(r"; \d+ nodes? \S+ ([^;]+)|needs \S+ ([^;]+);|(pinned)", predicted.reason)
        self.reasons.update({"".join(clause) for clause in clauses})

    def report(self) -> bool:
        yes, no, wrong, unknown = (self.counts[key] for key in ("yes", "no", "wrong", "unknown"))
        print(f"single pods: {yes + no} of {yes + no + wrong} agree ({yes} fit, {no} do not); {unknown} unknown")
        for reason, count in self.reasons.most_common():
            print(f"{count:6} refusals involve: {reason}")
        return wrong == 0


class WholeNodes:
    def __init__(self, wanted: int) -> None:
        self.wanted = wanted
        self.counts: Counter[str] = Counter()

    def done(self) -> bool:
        return self.counts["clean"] + self.counts["stranded"] >= self.wanted

    def run(self, world: World, seed: str) -> None:
        generator = Generator(seed, 6, 9)
        with world.holding(generator):
            templates = self._fill(world, generator)
            for source in generator.random.sample(generator.nodes, DRAINS_PER_CLUSTER):
                if not self.done() and len(world.api.items("Pod", fields=f"spec.nodeName={source}")) >= 2:
                    self._drain(world, seed, generator, source, templates)

    @staticmethod
    def _fill(world: World, generator: Generator) -> dict[str, Json]:
        """Workloads of one to three pods, placed by the scheduler."""
        workloads = [generator.pod(generator.random.choice((0, 1, 1, 2))) for _ in range(2 * len(generator.nodes))]
        pods = [renamed(pod, generator.pod_name()) for pod in workloads for _ in range(generator.random.randint(1, 3))]
        with world.scheduling():
            world.schedule(pods)
        # The scheduler may have bound a refused pod just before it was deleted.
        world.await_release_of_claims()
        return {identity(pod)[0]: pod for pod in pods}

    def _drain(self, world: World, seed: str, generator: Generator, source: str, templates: dict[str, Json]) -> None:
        predictions = world.predict(source)
        moving = [templates[name] for name, predicted in predictions.items() if predicted.verdict != "pinned"]
        if not moving or any(predicted.verdict in ("no", "unknown") for predicted in predictions.values()):
            self.counts["held"] += 1
            return
        set_cordon(world, source, True)
        for pod in moving:
            world.remove(pod)
        world.await_release_of_claims()
        generator.random.shuffle(moving)
        refused = self._replace(world, generator, moving, templates)
        self.counts["stranded" if refused else "clean"] += 1
        self.counts["pods"] += len(moving)
        for name, message in refused.items():
            print(f"seed {seed}: draining {source} left a pod pending: {message}\n{json.dumps(templates[name])}")
        set_cordon(world, source, False)

    @staticmethod
    def _replace(world: World, generator: Generator, pods: list[Json], templates: dict[str, Json]) -> dict[str, str]:
        """Offers the refused pods again for as long as others get placed, as the scheduler's own retries would."""
        with world.scheduling():
            while True:
                pods = [renamed(pod, generator.pod_name()) for pod in pods]
                templates.update({identity(pod)[0]: pod for pod in pods})
                refused = world.schedule(pods)
                if len(refused) in (0, len(pods)):
                    return refused
                pods = [templates[name] for name in refused]

    def report(self) -> bool:
        clean, stranded, pods, held = (self.counts[key] for key in ("clean", "stranded", "pods", "held"))
        print(f"whole nodes: {clean} of {clean + stranded} drains judged to fit left no pod pending", end="")
        print(f" ({pods} pods moved); {held} more were not judged to fit")
        return stranded <= math.ceil(self.wanted * 0.02)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pods", type=int, default=1000, help="single-pod verdicts to compare")
    parser.add_argument("--drains", type=int, default=100, help="drains that are judged to fit, to carry out")
    parser.add_argument("--seed", default="1")
    arguments = parser.parse_args()
    exit_on_signals()
    trials: dict[str, SinglePods | WholeNodes] = {
        "pods": SinglePods(arguments.pods),
        "drains": WholeNodes(arguments.drains),
    }
    with control_plane() as cluster:
        world = World(cluster)
        for name, trial in trials.items():
            for number in itertools.takewhile(lambda _: not trial.done(), itertools.count()):
                trial.run(world, f"{arguments.seed}/{name}/{number}")
    return 0 if all([trial.report() for trial in trials.values()]) else 1


if __name__ == "__main__":
    sys.exit(main())
