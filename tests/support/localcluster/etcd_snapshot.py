"""A copy of etcd's data, and the way back to it."""

import os
import shutil
import signal
import tempfile
from pathlib import Path

from .control_plane import ControlPlane
from .wait import wait_for


class EtcdSnapshot:
    """Taken when it is made. After `restore`, resource versions go on from where they were then."""

    def __init__(self, cluster: ControlPlane) -> None:
        self._cluster = cluster
        self._data = cluster.directory / "etcd"
        self._copy = Path(tempfile.mkdtemp(prefix="snapshot-", dir=cluster.directory)) / "etcd"
        pid = cluster.daemons["etcd"].pid
        # The files of a stopped process are as a crash would leave them, and etcd recovers from that.
        os.kill(pid, signal.SIGSTOP)
        try:
            wait_for("etcd to stop", lambda: os.waitid(os.P_PID, pid, os.WSTOPPED | os.WNOHANG))
            shutil.copytree(self._data, self._copy)
        finally:
            os.kill(pid, signal.SIGCONT)

    def restore(self) -> None:
        """Stops the API server and etcd, puts the copy in place, and starts both."""
        self._cluster.stop_api_server()
        self._cluster.daemons.pop("etcd").kill()
        shutil.rmtree(self._data)
        shutil.copytree(self._copy, self._data)
        self._cluster._start_etcd()
        self._cluster.start_api_server()
