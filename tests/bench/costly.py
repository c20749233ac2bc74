"""Objects that any tenant may write, made to cost the service as much as they can."""

import bisect
import json
import subprocess
from collections.abc import Callable

from localcluster import Json, objects, program

_SHARED_LABELS = {f"label-{number}": "shared" for number in range(10)}
_REQUIRED = "requiredDuringSchedulingIgnoredDuringExecution"
_GATES = [{"name": "example.com/never"}]


def policy_text(policies: list[Json]) -> str:
    common = {"nodeSelector": "*", "conditions": ["NeverSet"]}
    return json.dumps({"configs": [{"name": f"p{index}", **common, **each} for index, each in enumerate(policies)]})


def slow_pattern(width: int, salt: int = 0) -> str:
    """It matches no name, and takes time in proportion to `width` for each letter."""
    return f"(.?){{{width}}}[A-Z]{salt or ''}"


def slow_selectors(width: int, tests: int) -> list[Json]:
    """Policies that run the pattern on every node's name, `tests` times in all."""
    test = f"metadata.labels['kubernetes.io/hostname'] matches '{slow_pattern(width)}'"
    return [{"nodeLabelExpr": " || ".join([test] * min(40, tests - first))} for first in range(0, tests, 40)]


def slow_protections(width: int, rules: int) -> list[Json]:
    """A policy that runs patterns on the names of its namespace's pods, for which it needs no grant."""
    return [{"protectedPods": [{"nameRegex": slow_pattern(width, salt)} for salt in range(rules)]}]


def many_patterns(tag: int, width: int, count: int = 64) -> list[Json]:
    """A policy whose patterns all differ, from each other and from those with another tag."""
    return [{"protectedPods": [{"nameRegex": f"t{tag:03}x{number}.{{{width}}}"} for number in range(count)]}]


def many_rules(count: int) -> list[Json]:
    """Policies that take as much memory as that many rules can."""
    rule = {"selector": "a in (b,c)", "namespaces": {"exclude": ["d"]}}
    return [{"protectedPods": [rule] * min(100, count - first)} for first in range(0, count, 100)]


def guess(node: str) -> list[Json]:
    by_prefix = f"metadata.labels['kubernetes.io/hostname'] startsWith '{node[:-1]}'"
    return [{"nodeSelector": f"kubernetes.io/hostname={node}"}, {"nodeLabelExpr": by_prefix}]


def largest_accepted(policies: Callable[[int], list[Json]], most: int) -> int:
    return largest_text(lambda size: policy_text(policies(size)), most)


def largest_text(text: Callable[[int], str], most: int) -> int:
    """The greatest size, from 0 to `most`, that this build accepts. So the input follows the limits as they change."""

    def refused(size: int) -> bool:
        command = [str(program("drainoctl")), "validate", "-"]
        return subprocess.run(command, input=text(size).encode(), capture_output=True, check=False).returncode != 0

    return bisect.bisect_left(range(1, most + 1), True, key=refused) if refused(most) else most


def pod_with_sidecars(name: str, namespace: str, count: int) -> Json:
    sidecars = [
        {"name": f"s{n}", "image": "a", "restartPolicy": "Always", "resources": {"limits": {f"example.com/r{n}": 1}}}
        for n in range(count)
    ]
    return objects.pod(name, namespace, schedulingGates=_GATES, initContainers=sidecars)


def pod_with_terms(name: str, namespace: str, count: int) -> Json:
    """Its terms differ from every other pod's, so that no two can share them."""
    terms = [{"topologyKey": name}, *({"topologyKey": f"k{number}"} for number in range(count - 1))]
    return objects.pod(name, namespace, schedulingGates=_GATES, affinity={"podAntiAffinity": {_REQUIRED: terms}})


def pending_pod_with_anti_affinity(number: int, namespace: str) -> Json:
    labels = {"app": f"app-{number // 10}"}
    term = {"topologyKey": "kubernetes.io/hostname", "labelSelector": {"matchLabels": labels}}
    affinity = {"podAntiAffinity": {_REQUIRED: [term]}}
    return objects.pod(f"pending-{number}", namespace, labels=labels, cpu="10m", affinity=affinity)


def brief_pod(name: str, namespace: str, node: str, labels: objects.Labels | None = None) -> Json:
    """Its grace period is a second, so that a drain which it holds up is soon blocked."""
    return objects.pod(name, namespace, node, labels, cpu="10m", terminationGracePeriodSeconds=1)


def budgeted_pod(name: str, namespace: str, node: str) -> Json:
    return brief_pod(name, namespace, node, _SHARED_LABELS)


def budget(number: int, namespace: str) -> Json:
    """It selects every `budgeted_pod` of the namespace, through ten labels."""
    return objects.disruption_budget(f"budget-{number}", namespace, _SHARED_LABELS)


def near_miss_budget(number: int, namespace: str) -> Json:
    """Only its last label tells that it selects no `budgeted_pod`."""
    return objects.disruption_budget(f"budget-{number}", namespace, {**_SHARED_LABELS, "label-9": f"not-{number}"})
