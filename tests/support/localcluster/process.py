"""Child processes that never outlive their parent."""

import random
import shutil
import signal
import socket
import subprocess
import sys
import threading
from collections.abc import Mapping, Sequence
from pathlib import Path

from .errors import SetupError

# Below the kernel's ephemeral range, so that no outgoing connection takes a port while its server restarts.
_PORTS = range(15000, 32000)
_ports_given: set[int] = set()


def free_port() -> int:
    for port in random.SystemRandom().sample(_PORTS, 200):
        if port in _ports_given:
            continue
        with socket.socket() as probe:
            try:
                probe.bind(("127.0.0.1", port))
            except OSError:
                continue
        _ports_given.add(port)
        return port
    raise SetupError("found no free port on 127.0.0.1")


def exit_on_signals() -> None:
    """Turns Ctrl-C, SIGTERM and SIGHUP into SystemExit, so that `with` blocks clean up undisturbed."""
    endings = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)

    def leave(number: int, _frame: object) -> None:
        for ending in endings:
            signal.signal(ending, signal.SIG_IGN)
        sys.exit(128 + number)

    for ending in endings:
        signal.signal(ending, leave)


def run(command: Sequence[str | Path], env: Mapping[str, str] | None = None, stdin: str = "") -> str:
    """Returns the command's output, or raises SetupError with its complaint."""
    try:
        done = subprocess.run(command, env=env, input=stdin, capture_output=True, text=True, check=False)
    except OSError as error:
        raise SetupError(f"cannot run {command[0]}: {error.strerror}") from error
    if done.returncode != 0:
        raise SetupError(f"{Path(command[0]).name} failed: {(done.stderr or done.stdout).strip()}")
    return done.stdout


def _tied_to_parent() -> list[str]:
    # This covers a parent that is killed outright. The kernel ties the child to the thread that starts it.
    setpriv = shutil.which("setpriv")
    if setpriv and threading.current_thread() is threading.main_thread():
        return [setpriv, "--pdeathsig", "KILL", "--"]
    return []


class Daemon:
    """A background process whose output is appended to a file."""

    def __init__(
        self, command: Sequence[str | Path], log: Path, env: Mapping[str, str] | None = None, cwd: Path | None = None
    ) -> None:
        self.name = Path(command[0]).name
        self.log = log
        with log.open("ab") as output:
            self._process = subprocess.Popen(
                [*_tied_to_parent(), *command],
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                env=env,
                cwd=cwd,
                start_new_session=True,
            )

    @property
    def pid(self) -> int:
        return self._process.pid

    @property
    def running(self) -> bool:
        return self._process.poll() is None

    def tail(self, lines: int = 15) -> str:
        return "\n".join(self.log.read_text(errors="replace").splitlines()[-lines:])

    def require_running(self) -> None:
        if not self.running:
            raise SetupError(f"{self.name} exited with status {self._process.returncode}:\n{self.tail()}")

    def terminate(self, timeout: float = 30) -> int:
        """Sends SIGTERM and returns the exit status. Kills the process if it takes longer than `timeout`."""
        self._process.terminate()
        try:
            return self._process.wait(timeout)
        except subprocess.TimeoutExpired:
            return self.kill()

    def kill(self) -> int:
        self._process.kill()
        return self._process.wait()
