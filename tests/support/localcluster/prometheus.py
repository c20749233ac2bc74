"""A real Prometheus and Alertmanager on loopback, from the packages that `scripts/install-packages --tests` unpacks."""

import http.client
import json
import shutil
import urllib.request
from collections.abc import Mapping, Sequence
from contextlib import closing
from pathlib import Path
from urllib.parse import urlencode

from .api import Json
from .binaries import cache_directory
from .errors import SetupError
from .process import Daemon, free_port
from .wait import wait_for


def tool(name: str) -> str:
    """`prometheus`, `promtool` or `prometheus-alertmanager`."""
    found = shutil.which(name, path=cache_directory() / "prometheus" / "usr" / "bin") or shutil.which(name)
    if not found:
        raise SetupError(f"{name} is missing: run scripts/install-packages --tests")
    return found


class Alertmanager(Daemon):
    """Routes each namespace's alerts to its own webhook address, and drops the others."""

    def __init__(self, directory: Path, routes: Mapping[str, str], port: int = 0) -> None:
        self.port = port or free_port()
        address = f"127.0.0.1:{self.port}"
        self.url = f"http://{address}"
        branches = [{"receiver": namespace, "matchers": [f'namespace="{namespace}"']} for namespace in routes]
        route = {"receiver": "none", "group_by": ["..."], "group_wait": "0s", "group_interval": "1s", "routes": branches}
        receivers = [{"name": namespace, "webhook_configs": [{"url": url}]} for namespace, url in routes.items()]
        config = directory / "alertmanager.json"
        config.write_text(json.dumps({"route": route, "receivers": [{"name": "none"}, *receivers]}))
        flags = [f"--config.file={config}", f"--storage.path={directory}/silences", "--cluster.listen-address="]
        command = [tool("prometheus-alertmanager"), f"--web.listen-address={address}", *flags]
        super().__init__(command, directory / "alertmanager.log", cwd=cache_directory() / "prometheus")
        wait_for("Alertmanager to be ready", self._is_ready)

    def call(self, path: str, body: object = None, method: str | None = None) -> str:
        data = None if body is None else json.dumps(body).encode()
        request = urllib.request.Request(f"{self.url}/api/v2/{path}", data, {"Content-Type": "application/json"}, method=method)
        with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request, timeout=30) as reply:
            return str(reply.read().decode())

    def _is_ready(self) -> bool:
        self.require_running()
        try:
            return bool(self.call("status"))
        except OSError:
            return False


class Prometheus(Daemon):
    """Scrapes one loopback port every second, as the job `draino`. Its files are in `directory`.

    As in a cluster, the target has a `namespace` label of its own.
    """

    def __init__(
        self, scraped_port: int, directory: Path, rules: Sequence[Json] = (), alertmanager: Alertmanager | None = None
    ) -> None:
        self.port = free_port()
        target = {"targets": [f"127.0.0.1:{scraped_port}"], "labels": {"namespace": "scraped"}}
        notified = [alertmanager.url.removeprefix("http://")] if alertmanager else []
        (directory / "rules.json").write_text(json.dumps({"groups": [{"name": "tested", "rules": rules}]}))
        config = {
            "global": {"scrape_interval": "1s", "evaluation_interval": "1s"},
            "scrape_configs": [{"job_name": "draino", "static_configs": [target]}],
            "rule_files": ["rules.json"],
            "alerting": {"alertmanagers": [{"static_configs": [{"targets": notified}]}]},
        }
        (directory / "prometheus.json").write_text(json.dumps(config))
        flags = ["--config.file=prometheus.json", "--storage.tsdb.path=data", "--rules.alert.resend-delay=1s"]
        address = f"--web.listen-address=127.0.0.1:{self.port}"
        super().__init__([tool("prometheus"), address, *flags], directory / "prometheus.log", cwd=directory)

    def query(self, expression: str) -> list[Json]:
        """The series that have a number now; none while the server is starting."""
        self.require_running()
        with closing(http.client.HTTPConnection("127.0.0.1", self.port, timeout=30)) as connection:
            try:
                connection.request("GET", f"/api/v1/query?{urlencode({'query': expression})}")
                reply = connection.getresponse()
            except ConnectionError:
                return []
            body = reply.read().decode()
        if reply.status == 503:
            return []
        if reply.status != 200:
            raise SetupError(f"Prometheus refused {expression}: {body}")
        return [series for series in json.loads(body)["data"]["result"] if series["value"][1] != "NaN"]
