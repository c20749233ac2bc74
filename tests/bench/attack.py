"""What the hostile namespaces do: the objects that they leave in the cluster, and the writes that they keep up."""

import base64
import itertools
import json
import socket
import ssl
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import costly
import fleet
import measure
from attack_owners import OwnersAttack
from loaded import unaudited_api
from localcluster import ApiError, ControlPlane, Installation, Json, free_port, objects

_FAULT = "HostileFault"
_GRANTED = "granted"
_BUDGETS, _SLOW, _HEAVY, _PENDING, _PASSING = _SPECIAL = ("budgets", "slow", "heavy", "pending", "passing")
_WEBHOOK_SECONDS = 8
_IDLE_CONNECTIONS = 300
# The granted namespace's own drains, which bring the other namespaces' pods, patterns and budgets into play.
_DRAINING = {"conditions": [_FAULT], "drainBuffer": 0, "maxCordoned": "100%", "maxConcurrentDrains": 10}


class Attack:
    """`stuck` are the honest tenant's nodes whose drains cannot end. Each round has a drain behind the slow webhook."""

    def __init__(self, installation: Installation, scale: float, rounds: int, stuck: Sequence[str]) -> None:
        self._cluster = installation.cluster
        self._api = unaudited_api(self._cluster)
        self._scale = scale
        self._stuck = stuck
        self._webhook_port = free_port()
        self._nodes = [fleet.node_name(index) for index in range(max(self._scaled(200), rounds + 3))]
        self._crowded, self._budgeted, self._owned, *self._slow_nodes = self._nodes[: rounds + 3]
        self._others = [f"stranger-{number}" for number in range(self._scaled(200 - len(_SPECIAL)))]

        measure.say("Finding the costliest policies that are accepted")
        self._selectors = [(500, 400)]  # Accepted or not.
        widest = costly.largest_accepted(lambda width: costly.slow_selectors(width, 1), 500)
        for width in (widest, widest // 5, widest // 15, 1):
            if tests := costly.largest_accepted(lambda n: [_DRAINING, *costly.slow_selectors(width, n)], 400):
                self._selectors.append((width, tests))
        self._pattern_width = costly.largest_accepted(lambda width: costly.many_patterns(0, width), 800)
        self._protection_width = costly.largest_accepted(lambda width: costly.slow_protections(width, 64), 500)
        self._rules = costly.largest_accepted(lambda n: [*costly.many_patterns(0, 1), *costly.many_rules(n)], 2000)
        measure.say(f"Selectors, as width and tests: {self._selectors[1:]}")
        measure.say(f"Widths of 64 protections: {self._pattern_width} if large, {self._protection_width} if slow")
        lease = f"{installation.namespace}/{installation.name}"
        self._owners = OwnersAttack(self._api, self._scaled, self._owned, lease)

    def prepare(self) -> None:
        """What an admin would make: the namespaces, the one grant, its nodes, and the webhook."""
        self._create([objects.tenant(_GRANTED, f"pool={_GRANTED}"), *map(objects.tenant, [*_SPECIAL, *self._others])])
        self._create([objects.node(name, {"pool": _GRANTED}) for name in self._nodes])
        authority = base64.b64encode(self._cluster.ca_file.read_bytes()).decode()
        rule = {"apiGroups": [""], "apiVersions": ["v1"], "operations": ["CREATE"], "resources": ["pods/eviction"]}
        hook = {
            "name": "slow.example.com",
            "clientConfig": {"url": f"https://127.0.0.1:{self._webhook_port}/", "caBundle": authority},
            "rules": [rule],
            "namespaceSelector": {"matchLabels": {"kubernetes.io/metadata.name": _SLOW}},
            "admissionReviewVersions": ["v1"],
            "sideEffects": "None",
            "timeoutSeconds": 30,
        }
        self._api.create(objects.manifest("ValidatingWebhookConfiguration", "slow", webhooks=[hook]))

    def load(self, probes: Sequence[str]) -> None:
        every_node = [node["metadata"]["name"] for node in self._api.items("Node")]
        # One pod for each node, sized to fill it, that no scheduler will ever take.
        self._create([objects.pod(f"for-{node}", _PENDING, cpu="8", schedulerName="nobody") for node in every_node])
        self._create([costly.pending_pod_with_anti_affinity(n, _PENDING) for n in range(self._scaled(1000))])

        pods = range(self._scaled(100))
        self._create([costly.budgeted_pod(f"pod-{n}", _BUDGETS, self._budgeted) for n in pods])
        self._create([costly.budget(number, _BUDGETS) for number in range(self._scaled(4000))])
        self._create([costly.brief_pod(f"pod-{n}-{node}", _SLOW, node) for node in self._slow_nodes for n in pods])
        self._create([costly.brief_pod("x" * 250, namespace, self._crowded) for namespace in self._others])
        # Wherever the service stops matching a namespace's budgets, one of these has just fewer.
        for namespace, count in zip(self._others, (25, 50, 100, 180, 360)):
            self._create([costly.near_miss_budget(number, namespace) for number in range(count)])
            self._create([costly.budgeted_pod(f"pod-{n}", namespace, self._budgeted) for n in pods[::5]])
        self._create(list(self._heavy_pods()), threads=2)

        protections = costly.slow_protections(self._protection_width, 64)
        policies = {_GRANTED: self._granted_policies(1), _BUDGETS: protections, _SLOW: protections}
        policies.update({name: self._strangers_policies(index, 0) for index, name in enumerate(self._others)})
        self._create([objects.policy(name, costly.policy_text(each)) for name, each in policies.items()])
        self._owners.load(self._stuck, probes)

    def begin_round(self, number: int) -> None:
        for node in [*([self._crowded, self._budgeted, self._owned] if number == 0 else []), self._slow_nodes[number]]:
            self._api.set_condition(node, objects.condition(_FAULT))

    def progress(self) -> str:
        """Shows whether the service took the bait: a drain that never began has cost it nothing."""
        names = (self._crowded, self._budgeted, self._owned, *self._slow_nodes)
        broken = [self._api.get("Node", name) for name in names]
        states = ", ".join(node["metadata"]["labels"].get("draino/state", "not cordoned") for node in broken)
        return f"{states}; {self._owners.progress()}"

    def keep_up(self, probe_port: int) -> None:
        """Never returns: it is for a process of its own."""
        self._api = self._owners.api = unaudited_api(self._cluster)
        idle = ExitStack()
        for work, period in (
            (self._rewrite_granted_policy, 0.2),
            (self._rewrite_strangers_policy, 0.05),
            (self._touch_budget, 0.1),
            (self._touch_heavy_pod, 3),
            (self._pass_through_stuck_nodes, 1),
            (lambda _: _reopen_idle_connections(idle, probe_port), 2),
            *self._owners.writers(),
        ):
            threading.Thread(target=_repeat, args=(work, period), daemon=True).start()
        _Webhook(self._cluster, self._webhook_port).serve_forever()

    def _scaled(self, count: int) -> int:
        return max(1, round(count * self._scale))

    def _create(self, items: list[Json], threads: int = 8) -> None:
        measure.in_parallel(self._api.create, items, threads)

    def _heavy_pods(self) -> Iterator[Json]:
        yield costly.pod_with_sidecars("sidecars", _HEAVY, 3000)
        yield from (costly.pod_with_terms(f"terms-{n}", _HEAVY, 60_000) for n in range(self._scaled(24)))
        # Wherever the service stops keeping a pod in full, some of these are just short of it.
        for size in (round(2 ** (step / 2)) for step in range(6, 23)):
            yield costly.pod_with_sidecars(f"sidecars-{size}", _HEAVY, size)
            # Enough of the middling ones to use up what the namespaces may keep together.
            for number, namespace in enumerate(self._others if 100 < size < 400 else self._others[::10]):
                yield costly.pod_with_terms(f"terms-{size}-{number}", namespace, size)

    def _granted_policies(self, turn: int) -> list[Json]:
        width, tests = self._selectors[turn % len(self._selectors)]
        return [_DRAINING, *costly.slow_selectors(width, tests)]

    def _strangers_policies(self, index: int, turn: int) -> list[Json]:
        if index % 20 == 0:
            return costly.slow_selectors(*self._selectors[(index // 20 + turn) % len(self._selectors)])
        if index % 20 == 1:
            return costly.guess(fleet.node_name(turn))
        # Those that are refused leave their first text in force.
        width = self._pattern_width if index % 2 or turn == 0 else 800
        return [*costly.many_patterns((index + 200 * turn) % 1000, width), *costly.many_rules(self._rules)]

    def _write_policy(self, namespace: str, policies: list[Json], turn: int) -> None:
        text = f"{costly.policy_text(policies)}\n# {turn}"
        self._api.patch("ConfigMap", objects.CONFIG_NAME, {"data": {"config.yaml": text}}, namespace)

    def _rewrite_granted_policy(self, turn: int) -> None:
        self._write_policy(_GRANTED, self._granted_policies(turn), turn)

    def _rewrite_strangers_policy(self, turn: int) -> None:
        lap, index = divmod(turn, len(self._others))
        self._write_policy(self._others[index], self._strangers_policies(index, lap + 1), turn)

    def _touch_budget(self, turn: int) -> None:
        name = f"budget-{turn % self._scaled(4000)}"
        self._api.patch("PodDisruptionBudget", name, {"spec": {"maxUnavailable": turn + 2}}, _BUDGETS)

    def _touch_heavy_pod(self, turn: int) -> None:
        name = ("sidecars", "terms-0")[turn % 2]
        self._api.patch("Pod", name, {"metadata": {"labels": {"turn": str(turn)}}}, _HEAVY)

    def _pass_through_stuck_nodes(self, turn: int) -> None:
        for node in self._stuck:
            pod = costly.brief_pod(f"{node}-{turn}", _PASSING, node)
            pod["metadata"]["ownerReferences"][0].update(name=f"{node}-{turn}", uid=fleet.uid_of(f"{node}-{turn}"))
            self._api.create(pod)
            self._api.delete("Pod", f"{node}-{turn - 1}", _PASSING)


def _repeat(work: Callable[[int], None], period: float) -> None:
    for turn in itertools.count():
        due = time.monotonic() + period
        try:
            work(turn)
        except (ApiError, ConnectionError) as error:
            measure.say(f"A hostile write failed: {str(error)[:200]}")
        time.sleep(max(0, due - time.monotonic()))


def _reopen_idle_connections(held: ExitStack, port: int) -> None:
    held.close()
    with suppress(OSError):  # The service's backlog is full, which is the aim.
        for _ in range(_IDLE_CONNECTIONS):
            held.enter_context(socket.create_connection(("127.0.0.1", port), timeout=0.2))


class _Webhook(ThreadingHTTPServer):
    """Allows every eviction, slowly."""

    request_queue_size = 256

    def __init__(self, cluster: ControlPlane, port: int) -> None:
        super().__init__(("127.0.0.1", port), _SlowReview)
        tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        tls.load_cert_chain(cluster.directory / "server.crt", cluster.directory / "server.key")
        self.socket = tls.wrap_socket(self.socket, server_side=True, do_handshake_on_connect=False)

    def handle_error(self, request: object, client_address: object) -> None:
        """The API server hangs up when its own client does."""


class _SlowReview(BaseHTTPRequestHandler):
    def log_message(self, *_: object) -> None:
        pass

    def do_POST(self) -> None:
        review = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        review["response"] = {"uid": review.pop("request")["uid"], "allowed": True}
        time.sleep(_WEBHOOK_SECONDS)
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps(review).encode())
