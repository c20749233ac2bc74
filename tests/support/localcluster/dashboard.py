"""A running `drainoctl dashboard`."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path

from .process import Daemon
from .replica import program
from .wait import wait_for


class Dashboard(Daemon):
    """A context manager. It listens on a free port, and `url` holds its token."""

    def __init__(self, log: Path, environment: Mapping[str, str], arguments: Sequence[str] = ()) -> None:
        super().__init__([program("drainoctl"), "dashboard", "--port=0", *arguments], log, environment)

    def __enter__(self) -> "Dashboard":
        def address() -> re.Match[str] | None:
            self.require_running()
            return re.search(r"(http://127\.0\.0\.1:(\d+)/\w+/) ", self.log.read_text())

        found = wait_for("the dashboard's address", address)
        self.url, self.port = found[1], int(found[2])
        return self

    def __exit__(self, *_: object) -> None:
        self.kill()
