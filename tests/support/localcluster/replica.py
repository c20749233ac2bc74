"""One running copy of the service."""

import http.client
import json
import os
from collections.abc import Mapping, Sequence
from contextlib import closing
from pathlib import Path

from .api import Json
from .errors import SetupError
from .process import Daemon, free_port
from .wait import wait_for

SOURCE_DIR = Path(__file__).resolve().parents[3]


def program(name: str) -> Path:
    """One of the programs, from DRAINO_BIN_DIR or else build/bin."""
    path = Path(os.environ.get("DRAINO_BIN_DIR") or SOURCE_DIR / "build" / "bin").absolute() / name
    if not path.is_file():
        raise SetupError(f"{path} is missing: build it, or set DRAINO_BIN_DIR")
    return path


def service_environment() -> dict[str, str]:
    """This process's environment, less whatever would set a flag or lead to another cluster."""
    foreign = ("DRAINO_", "KUBE", "HTTPS_PROXY", "HTTP_PROXY", "ALL_PROXY")
    return {name: value for name, value in os.environ.items() if not name.upper().startswith(foreign)}


class Replica(Daemon):
    """`home` is its working, home and temporary directory."""

    def __init__(self, arguments: Sequence[str], environment: Mapping[str, str], home: Path) -> None:
        self.home = home
        self.port = free_port()
        others = [argument for argument in arguments if not argument.startswith("--listen=")]
        super().__init__(
            [program("draino"), f"--listen=127.0.0.1:{self.port}", *others],
            log=home.with_name(f"{home.name}.log"),
            env={**service_environment(), "HOME": str(home), "TMPDIR": str(home), **environment},
            cwd=home,
        )

    def lines(self) -> list[str]:
        """Every complete line of output so far."""
        return self.log.read_text(errors="replace").split("\n")[:-1]

    def logs(self, **fields: str) -> list[Json]:
        """The log records that have all the given fields, as in logs(msg="leading")."""
        records = [json.loads(line) for line in self.lines() if line.startswith("{")]
        return [record for record in records if fields.items() <= record.items()]

    def wait_for_log(self, **fields: str) -> Json:
        def find() -> list[Json]:
            self.require_running()
            return self.logs(**fields)

        return wait_for(f"a log record with {fields}", find)[0]

    def get(self, path: str, timeout: float = 30) -> tuple[int, str]:
        """The status and body from the health and metrics port; status 0 if nothing listens."""
        with closing(http.client.HTTPConnection("127.0.0.1", self.port, timeout=timeout)) as connection:
            try:
                connection.request("GET", path)
                reply = connection.getresponse()
                return reply.status, reply.read().decode()
            except ConnectionError:
                return 0, ""

    def metrics(self) -> dict[str, float]:
        """Each sample's value, by its name and labels as exposed."""
        (reply,) = wait_for("the loop to answer", lambda: [each for each in [self.get("/metrics")] if each[0] != 503])
        samples = [line.rpartition(" ") for line in reply[1].splitlines() if line and line[0] != "#"]
        return {series: float(value) for series, _, value in samples}
