"""Checks the audit log of a chaos run against the limits.

An API server that is killed may apply a write and never log it, and a killed client's write may apply although it is
logged as failed. So a node counts against a limit only from a write that surely applied, until one that may have.
"""

import itertools
import json
from dataclasses import dataclass
from datetime import datetime


@dataclass(frozen=True)
class Limits:
    cluster_cordons: int
    tenant_cordons: int
    cluster_drains: int
    tenant_drains: int
    buffer_seconds: float


def record_in(patch):
    return json.loads(patch.body.get("metadata", {}).get("annotations", {}).get("draino/record") or "{}")


def peak(spans):
    changes = sorted(change for start, end in spans for change in ((start, 1), (end, -1)))
    return max(itertools.accumulate(step for _, step in changes), default=0)


class History:
    """What happened to one node."""

    def __init__(self, node, tenant, writes, deleted_at):
        self.node, self.tenant = node, tenant
        self.evictions = [each for each in writes if each.resource == "pods/eviction" and node_of(each.name) == node]
        patches = [each for each in writes if (each.resource, each.name) == ("nodes", node) and each.status != 409]
        applied = [each for each in patches if each.status == 200]
        self.cordons = [each for each in applied if "unschedulable" in each.body.get("spec", {})]
        self.cordon_spans = [(each.time, deleted_at) for each in applied[:1]]

        starts = [each for each in applied if record_in(each).get("state") == "draining"]
        self.started = {datetime.fromisoformat(record_in(each)["drainStartedAt"][:-1]) for each in starts}
        self.drain_spans = []
        for start in starts[:1]:
            ends = [each for each in patches if each.time > start.time and record_in(each).get("state") != "draining"]
            self.drain_spans.append((start.time, (ends[:1] or self.evictions[-1:] or [start])[0].time))

    def problems(self):
        if len(self.cordons) > 1:
            yield f"{self.node} was uncordoned, or cordoned twice"
        if len(self.started) > 1:
            yield f"{self.node}'s drain started afresh"
        if any(each.time < cordon.time for each in self.evictions for cordon in self.cordons):
            yield f"{self.node} lost a pod before its cordon"


def node_of(pod):
    return pod.rpartition("-")[0]


def check(audit, user, bad, limits):
    """`bad` holds each bad node's tenant. Returns the problems, and each limit's peak use and value."""
    writes = sorted((each for each in audit.requests(user) if each.is_write), key=lambda each: each.time)
    deleted_at = {each.name: each.time for each in audit.requests(verb="delete", resource="nodes")}
    histories = [History(node, tenant, writes, deleted_at[node]) for node, tenant in bad.items()]
    problems = [problem for history in histories for problem in history.problems()]
    problems += [f"{each.name} was touched" for each in writes if each.name.startswith(("good-", "bystander"))]

    tenants = [[history for history in histories if history.tenant == tenant] for tenant in set(bad.values())]
    peaks = {}
    for name, groups, spans, limit in (
        ("cordons in the cluster", [histories], "cordon_spans", limits.cluster_cordons),
        ("cordons of a tenant", tenants, "cordon_spans", limits.tenant_cordons),
        ("drains in the cluster", [histories], "drain_spans", limits.cluster_drains),
        ("drains of a tenant", tenants, "drain_spans", limits.tenant_drains),
    ):
        most = max(peak(span for history in group for span in getattr(history, spans)) for group in groups)
        peaks[name] = (most, limit)
        if most > limit:
            problems.append(f"{most} {name}, where {limit} are allowed")
    for group in tenants:
        for earlier, later in itertools.pairwise(sorted(start for history in group for start in history.started)):
            # The record's times are the wall clock's, and the service waits by the steady one.
            if (later - earlier).total_seconds() < limits.buffer_seconds - 0.01:
                problems.append(f"{group[0].tenant} started drains at {earlier} and {later}, within its drainBuffer")
    return problems, peaks
