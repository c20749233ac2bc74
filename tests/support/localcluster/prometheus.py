"""A real Prometheus on loopback, from the package that `scripts/install-packages --tests` unpacks."""

import http.client
import json
import shutil
from contextlib import closing
from pathlib import Path
from urllib.parse import urlencode

from .api import Json
from .binaries import cache_directory
from .errors import SetupError
from .process import Daemon, free_port


def tool(name: str) -> str:
    """`prometheus` or `promtool`."""
    found = shutil.which(name, path=cache_directory() / "prometheus" / "usr" / "bin") or shutil.which(name)
    if not found:
        raise SetupError(f"{name} is missing: run scripts/install-packages --tests")
    return found


class Prometheus(Daemon):
    """Scrapes one loopback port every second, as the job `draino`. Its files are in `directory`."""

    def __init__(self, scraped_port: int, directory: Path) -> None:
        self.port = free_port()
        job = {"job_name": "draino", "static_configs": [{"targets": [f"127.0.0.1:{scraped_port}"]}]}
        config = directory / "prometheus.json"
        config.write_text(json.dumps({"global": {"scrape_interval": "1s"}, "scrape_configs": [job]}))
        flags = [f"--config.file={config}", f"--storage.tsdb.path={directory}/data"]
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
