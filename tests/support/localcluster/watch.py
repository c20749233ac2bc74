"""Follows one kind of object on a thread of its own."""

import contextlib
import http.client
import json
import socket
import threading
from collections.abc import Callable

from .api import Api, ApiError, Json, path_of


class Watch:
    """Calls `handle(type, object)` for each change. After a break it lists again, and repeats every object as ADDED."""

    def __init__(self, api: Api, kind: str, handle: Callable[[str, Json], None], namespace: str = "") -> None:
        self._api = api
        self._path = path_of(kind, namespace=namespace)
        self._handle = handle
        self.has_listed = threading.Event()
        self._stopping = threading.Event()
        self._socket: socket.socket | None = None
        self._thread = threading.Thread(target=self._run, daemon=True)
        self._thread.start()

    def stop(self) -> None:
        self._stopping.set()
        while self._thread.is_alive():
            if stream := self._socket:
                with contextlib.suppress(OSError):
                    # The base class's method leaves the TLS state alone, which the reading thread is using.
                    socket.socket.shutdown(stream, socket.SHUT_RDWR)
            self._thread.join(0.05)

    def _run(self) -> None:
        while not self._stopping.is_set():
            with contextlib.suppress(OSError, ApiError, http.client.HTTPException, json.JSONDecodeError):
                self._list_and_watch()
            self._stopping.wait(0.2)

    def _list_and_watch(self) -> None:
        listing = self._api.request("GET", self._path)
        for item in listing["items"]:
            self._handle("ADDED", item)
        self.has_listed.set()
        path = f"{self._path}?watch=true&resourceVersion={listing['metadata']['resourceVersion']}"
        with contextlib.closing(self._api.connect()) as connection:
            reply = self._api.send(connection, "GET", path)
            if reply.status != 200:
                return
            self._socket = connection.sock
            for line in reply:
                event = json.loads(line)
                if event["type"] == "ERROR":
                    return
                self._handle(event["type"], event["object"])
