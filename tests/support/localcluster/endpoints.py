"""Follows EndpointSlices, to tell when a Service had nowhere to send a request."""

import threading
import time

from .api import Api, Json
from .watch import Watch

_Service = tuple[str, str]  # Its namespace and name.


class Endpoints:
    """A context manager. An outage is a time with no ready endpoint, after the Service has had one."""

    def __init__(self, api: Api) -> None:
        self._api = api
        self._lock = threading.Lock()
        self._slices: dict[_Service, dict[str, set[str]]] = {}  # The ready pods, by the slice's name.
        self._outages: dict[_Service, list[float]] = {}
        self._down_since: dict[_Service, float] = {}

    def __enter__(self) -> "Endpoints":
        self._watch = Watch(self._api, "EndpointSlice", self._observe)
        return self

    def __exit__(self, *_: object) -> None:
        self._watch.stop()

    def ready(self, namespace: str, service: str) -> set[str]:
        """The names of the pods that it routes to."""
        with self._lock:
            return self._ready((namespace, service))

    def outages(self, namespace: str, service: str) -> list[float]:
        """The seconds that each has lasted, one that goes on included."""
        with self._lock:
            since = self._down_since.get((namespace, service))
            return self._outages.get((namespace, service), []) + ([] if since is None else [time.monotonic() - since])

    def _ready(self, service: _Service) -> set[str]:
        return {pod for pods in self._slices.get(service, {}).values() for pod in pods}

    def _observe(self, change: str, seen: Json) -> None:
        metadata = seen["metadata"]
        service = (metadata["namespace"], metadata.get("labels", {}).get("kubernetes.io/service-name", ""))
        endpoints = [] if change == "DELETED" else seen.get("endpoints") or []
        pods = {each["targetRef"]["name"] for each in endpoints if each["conditions"].get("ready")}
        with self._lock:
            was_up = self._ready(service)
            self._slices.setdefault(service, {})[metadata["name"]] = pods
            if was_up and not self._ready(service):
                self._down_since[service] = time.monotonic()
            elif pods and service in self._down_since:
                self._outages.setdefault(service, []).append(time.monotonic() - self._down_since.pop(service))
