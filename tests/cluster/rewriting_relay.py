"""A relay on loopback that changes the API server's replies, to show what a newer or a faulty server could send."""

import contextlib
import http.client
import http.server
import ssl
import threading

from localcluster import free_port


class _Handler(http.server.BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def relay(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        # Plain JSON can be rewritten as text.
        headers = {name: value for name, value in self.headers.items() if not name.lower().startswith("accept")}
        with contextlib.closing(self.server.api.connect()) as upstream:
            upstream.request(self.command, self.path, body, headers)
            upstream.sock.settimeout(None)
            reply = upstream.getresponse()
            self.send_response(reply.status)
            self.send_header("Content-Type", reply.getheader("Content-Type", "application/json"))
            self.send_header("Transfer-Encoding", "chunked")
            self.end_headers()
            # A list is one line, and so is each event of a watch.
            while line := reply.readline():
                if "watch=" in self.path and self.path.partition("?")[0] in self.server.mute_watches:
                    continue
                for old, new in self.server.rewrites.items():
                    line = line.replace(old.encode(), new.encode())
                self.wfile.write(b"%x\r\n%s\r\n" % (len(line), line))
            self.wfile.write(b"0\r\n\r\n")

    do_GET = do_POST = do_PUT = do_PATCH = do_DELETE = relay

    def handle(self):
        with contextlib.suppress(OSError, http.client.HTTPException):
            super().handle()

    def log_message(self, *_):
        pass


class RewritingRelay(http.server.ThreadingHTTPServer):
    """A context manager. In every reply, each key of `rewrites` becomes its value.

    A watch whose path is in `mute_watches` stays open, and brings nothing.
    """

    request_queue_size = 128

    def __init__(self, cluster, rewrites):
        port = free_port()
        super().__init__(("127.0.0.1", port), _Handler)
        self.flag = f"--master=https://127.0.0.1:{port}"
        self.api = cluster.api
        self.rewrites = rewrites
        self.mute_watches = set()
        tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        tls.load_cert_chain(cluster.directory / "server.crt", cluster.directory / "server.key")
        self.socket = tls.wrap_socket(self.socket, server_side=True, do_handshake_on_connect=False)
        threading.Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()
