"""A TCP relay on loopback, through which a test breaks the service's connections to the API server."""

import contextlib
import socket
import socketserver
import threading

from localcluster import free_port


class Link:
    """One relayed connection."""

    def __init__(self, client, server):
        self.ends = (client, server)
        self.mute = False

    def pump(self, source, sink):
        with contextlib.suppress(OSError):
            while data := source.recv(65536):
                if not self.mute:
                    sink.sendall(data)
        if not self.mute or source is self.ends[0]:
            self.close()

    def close(self):
        for end in self.ends:
            with contextlib.suppress(OSError):
                end.shutdown(socket.SHUT_RDWR)


class Relay(socketserver.ThreadingTCPServer):
    """A context manager."""

    request_queue_size = 128

    def __init__(self, cluster):
        port = free_port()
        super().__init__(("127.0.0.1", port), None)
        self.flag = f"--master=https://127.0.0.1:{port}"
        self._target = ("127.0.0.1", cluster.port)
        self._links = set()
        self._lock = threading.Lock()
        self._cut = False
        threading.Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()

    def __exit__(self, *_):
        self.shutdown()
        self.cut()
        self.server_close()

    def mute(self):
        """The connections that are open stay open and carry nothing, as when a firewall forgets them. New ones work."""
        with self._lock:
            for link in self._links:
                link.mute = True

    def cut(self):
        """Closes every connection, and each new one until `mend`."""
        with self._lock:
            self._cut = True
            for link in self._links:
                link.close()

    def mend(self):
        self._cut = False

    def finish_request(self, client, _address):
        with contextlib.suppress(OSError), socket.create_connection(self._target) as server:
            link = Link(client, server)
            for end in link.ends:
                end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            with self._lock:
                if self._cut:
                    return
                self._links.add(link)
            replies = threading.Thread(target=link.pump, args=(server, client), daemon=True)
            replies.start()
            link.pump(client, server)
            replies.join()
            with self._lock:
                self._links.remove(link)
