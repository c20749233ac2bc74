"""Every version of the nodes and pods that the API server has stored, in its order."""

from dataclasses import dataclass

from localcluster import objects, wait_for
from localcluster.watch import Watch

_KINDS = ("Node", "Pod")


@dataclass
class Moment:
    """The cluster after one write. Each map is by name, and a pod's name starts with its namespace."""

    nodes: dict
    pods: dict

    def is_cordoned(self, node):
        return node in self.nodes and self.nodes[node]["spec"].get("unschedulable", False)

    def serves(self, node):
        return node in self.nodes and objects.is_ready(self.nodes[node]) and not self.is_cordoned(node)

    def has(self, node, key):
        """Whether the node has this label or annotation."""
        metadata = self.nodes[node]["metadata"] if node in self.nodes else {}
        return key in metadata.get("labels", {}) or key in metadata.get("annotations", {})

    def ready_pods(self, namespace, app, node=None):
        return sum(
            (pod["metadata"]["namespace"], pod["metadata"].get("labels", {}).get("app")) == (namespace, app)
            and node in (None, pod["spec"].get("nodeName"))
            and objects.is_ready(pod)
            and "deletionTimestamp" not in pod["metadata"]
            for pod in self.pods.values()
        )


class Timeline:
    """A context manager. One etcd holds both kinds, so their resource versions give one order."""

    def __init__(self, api):
        self._api = api
        self._writes = []

    def __enter__(self):
        self._watches = [Watch(self._api, kind, self._noting(kind)) for kind in _KINDS]
        for watch in self._watches:
            wait_for("the first list", watch.has_listed.is_set)
        self._start = self._catch_up()
        return self

    def __exit__(self, *_):
        for watch in self._watches:
            watch.stop()

    def moments(self):
        """From its start until now."""
        self._catch_up()
        state = {kind: {} for kind in _KINDS}
        moments = []
        for version, kind, item, deleted in sorted(self._writes, key=lambda write: write[0]):
            if version > self._start:
                moments.append(Moment(*map(dict, state.values())))
            if deleted:
                state[kind].pop(_key(item), None)
            else:
                state[kind][_key(item)] = item
        return [*moments, Moment(*state.values())]

    def _noting(self, kind):
        return lambda change, item: self._writes.append((_version(item), kind, item, change == "DELETED"))

    def _catch_up(self):
        """Waits until the watches have brought what a list has now. Returns the newest version among that."""
        listed = {_version(item) for kind in _KINDS for item in self._api.items(kind)}
        wait_for("the watches to catch up", lambda: listed <= {write[0] for write in self._writes})
        return max(listed, default=0)


def _version(item):
    return int(item["metadata"]["resourceVersion"])


def _key(item):
    return "/".join(filter(None, (item["metadata"].get("namespace"), item["metadata"]["name"])))
