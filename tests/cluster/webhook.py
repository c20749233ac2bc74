"""A validating admission webhook on loopback."""

import base64
import json
import ssl
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from harness import unique
from localcluster import objects, wait_for
from localcluster.api import ApiError

_CONFIGURATIONS = "/apis/admissionregistration.k8s.io/v1/validatingwebhookconfigurations"


class _Server(ThreadingHTTPServer):
    request_queue_size = 256

    def handle_error(self, *_):
        """The API server hangs up on a reply that it no longer wants."""


class Webhook:
    """A context manager. It is asked about one namespace's evictions or, with `patches_by`, that user's pod patches.

    `judge` gets the pod's name, and may block. It returns None to allow the request, or the Status of a denial.
    """

    def __init__(self, cluster, namespace, judge, patches_by=None):
        self.asked = []
        self._patches_by = patches_by
        self._cluster, self._namespace, self._judge = cluster, namespace, judge
        self._name = f"{unique('webhook')}.example.com"

    def __enter__(self):
        review = self._review

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                body = json.dumps(review(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))).encode()
                self.send_response(200)
                self.send_header("Content-Type", "application/json")
                self.send_header("Content-Length", str(len(body)))
                self.end_headers()
                self.wfile.write(body)

            def log_message(self, *_):
                pass

        tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        tls.load_cert_chain(self._cluster.directory / "server.crt", self._cluster.directory / "server.key")
        self._server = _Server(("127.0.0.1", 0), Handler)
        self._server.socket = tls.wrap_socket(self._server.socket, server_side=True, do_handshake_on_connect=False)
        threading.Thread(target=self._server.serve_forever, daemon=True).start()
        self._cluster.api.request("POST", _CONFIGURATIONS, self._configuration())
        wait_for("the webhook to take effect", self._denies_a_dry_run)
        return self

    def __exit__(self, *_):
        self._cluster.api.request("DELETE", f"{_CONFIGURATIONS}/{self._name}")
        self._server.shutdown()
        self._server.server_close()

    def _review(self, review):
        request = review.pop("request")
        if request["dryRun"]:
            denial = {"code": 400}
        else:
            self.asked.append(request["name"])
            denial = self._judge(request["name"])
        return {**review, "response": {"uid": request["uid"], "allowed": denial is None, "status": denial}}

    def _configuration(self):
        rule = {"apiGroups": [""], "apiVersions": ["v1"], "operations": ["CREATE"], "resources": ["pods/eviction"]}
        webhook = {
            "name": self._name,
            "clientConfig": {
                "url": f"https://127.0.0.1:{self._server.server_port}/",
                "caBundle": base64.b64encode(self._cluster.ca_file.read_bytes()).decode(),
            },
            "rules": [rule],
            "namespaceSelector": {"matchLabels": {"kubernetes.io/metadata.name": self._namespace}},
            "admissionReviewVersions": ["v1"],
            "sideEffects": "None",
            "timeoutSeconds": 30,
        }
        if self._patches_by:
            webhook["rules"].append({**rule, "operations": ["UPDATE"], "resources": ["pods"]})
            is_patch = f"request.operation == 'UPDATE' && request.userInfo.username == '{self._patches_by}'"
            webhook["matchConditions"] = [{"name": "patch-or-probe", "expression": f"request.dryRun || {is_patch}"}]
        return {"metadata": {"name": self._name}, "webhooks": [webhook]}

    def _denies_a_dry_run(self):
        eviction = {**objects.manifest("Eviction", "nobody", self._namespace), "apiVersion": "policy/v1"}
        path = f"/api/v1/namespaces/{self._namespace}/pods/nobody/eviction?dryRun=All"
        try:
            self._cluster.api.request("POST", path, eviction)
        except ApiError as error:
            return self._name in str(error)
        return False
