"""Waiting for a condition."""

import time
from collections.abc import Callable
from typing import TypeVar

T = TypeVar("T")

# Generous, because only a failure ever waits this long.
PATIENCE_SECONDS = 90.0


def wait_for(what: str, probe: Callable[[], T | None], timeout: float = PATIENCE_SECONDS) -> T:
    """Returns the probe's first true result, or raises TimeoutError naming `what`."""
    deadline = time.monotonic() + timeout
    pause = 0.01
    while not (result := probe()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"waited {timeout:g} s for {what}")
        time.sleep(pause)
        pause = min(pause * 1.5, 0.2)
    return result
