"""A server on loopback that takes POSTs, or on demand does not."""

import json
import ssl
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from localcluster.process import free_port

HANG = 0


class Receiver:
    """A context manager. With `keys`, a directory that holds server.crt and server.key, it speaks HTTPS."""

    def __init__(self, keys=None):
        self._keys, self._port, self._server = keys, free_port(), None
        self._ending = threading.Event()
        self.url = f"{'https' if keys else 'http'}://127.0.0.1:{self._port}"
        self.status = 200
        self.attempts = []  # Each with its status.
        self.taken = []  # Each as its path and its body.

    def __enter__(self):
        receiver = self

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                body, status = json.loads(self.rfile.read(int(self.headers["Content-Length"]))), receiver.status
                receiver.attempts.append(status)
                if status == HANG:
                    receiver._ending.wait(60)
                    return
                if status == 200:
                    receiver.taken.append((self.path, body))
                reply = f"this was {self.path}".encode()
                self.send_response(status)
                self.send_header("Retry-After", "1")
                self.send_header("Content-Length", str(len(reply)))
                self.end_headers()
                self.wfile.write(reply)

            def log_message(self, *_):
                pass

        self._ending.clear()
        self._server = ThreadingHTTPServer(("127.0.0.1", self._port), Handler)
        if self._keys:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(self._keys / "server.crt", self._keys / "server.key")
            self._server.socket = context.wrap_socket(self._server.socket, server_side=True)
        threading.Thread(target=self._server.serve_forever, args=[0.05], daemon=True).start()
        return self

    def __exit__(self, *_):
        self._ending.set()
        self._server.shutdown()
        self._server.server_close()
