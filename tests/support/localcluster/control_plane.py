"""etcd and kube-apiserver on loopback, with the controller manager and the scheduler on request."""

import base64
import copy
import json
import os
import secrets
import shutil
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from . import audit, binaries, pki
from .api import Api, ApiError
from .process import Daemon, free_port
from .wait import wait_for

# Without node-lifecycle, so that a node's conditions and taints are only what a test makes them.
WORKLOAD_CONTROLLERS = ("deployment", "replicaset", "statefulset", "daemonset", "disruption")
# The garbage collector deletes a pod whose owner does not exist, as that of `objects.pod` does not.
SERVICE_CONTROLLERS = (*WORKLOAD_CONTROLLERS, "endpointslice", "garbagecollector", "resourcequota")


class ControlPlane:
    """A context manager. All its files are in `directory`, which goes when it stops."""

    def __init__(
        self,
        version: str | None = None,
        controllers: Sequence[str] = (),
        scheduler: bool = False,
        api_server_flags: Sequence[str] = (),
        controller_flags: Sequence[str] = (),
        feature_gates: str = "",
    ) -> None:
        self.version = version or os.environ.get("DRAINO_KUBERNETES_VERSION") or None
        self.port = free_port()
        self.server = f"https://127.0.0.1:{self.port}"
        self.daemons: dict[str, Daemon] = {}
        self._controllers = controllers
        self._controller_flags = controller_flags
        self._scheduler = scheduler
        self._api_server_flags = api_server_flags
        self._gate_flags = [f"--feature-gates={feature_gates}"] if feature_gates else []
        self.etcd_url = f"http://127.0.0.1:{free_port()}"

    def __enter__(self) -> "ControlPlane":
        self.directory = Path(tempfile.mkdtemp(prefix="draino-cluster-"))
        self.ca_file = self.directory / "ca.crt"
        self.audit = audit.AuditLog(self.directory / "audit.log")
        try:
            self._write_credentials()
            self._start_etcd()
            self.start_api_server()
            if self._controllers:
                controllers = f"--controllers={','.join(self._controllers)}"
                self._start_client("kube-controller-manager", controllers, *self._controller_flags)
            if self._scheduler:
                self.start_scheduler()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        while self.daemons:
            self.daemons.popitem()[1].kill()
        if hasattr(self, "api"):
            self.api.close()
        shutil.rmtree(self.directory, ignore_errors=True)

    def start_api_server(self) -> None:
        files = self.directory
        (files / "audit-policy.json").write_text(json.dumps(audit.POLICY))
        server = self._start(
            binaries.kubernetes("kube-apiserver", self.version),
            f"--etcd-servers={self.etcd_url}",
            "--bind-address=127.0.0.1",
            "--advertise-address=127.0.0.1",
            "--endpoint-reconciler-type=none",
            f"--secure-port={self.port}",
            f"--tls-cert-file={files}/server.crt",
            f"--tls-private-key-file={files}/server.key",
            f"--client-ca-file={self.ca_file}",
            f"--token-auth-file={files}/tokens.csv",
            "--authorization-mode=RBAC",
            "--allow-privileged=true",
            "--service-account-issuer=https://kubernetes.default.svc",
            f"--service-account-key-file={files}/service-accounts.key",
            f"--service-account-signing-key-file={files}/service-accounts.key",
            "--service-cluster-ip-range=10.96.0.0/24",
            # Each waits for a controller that does not run here.
            "--disable-admission-plugins=ServiceAccount,TaintNodesByCondition",
            f"--audit-policy-file={files}/audit-policy.json",
            f"--audit-log-path={self.audit.path}",
            "--audit-log-maxsize=10000",
            *self._gate_flags,
            *self._api_server_flags,
        )
        wait_for("the API server to be ready", lambda: self._is_ready(server), timeout=240)

    def stop_api_server(self) -> None:
        self.daemons.pop("kube-apiserver").kill()
        self.api.close()

    def restart_api_server(self) -> None:
        """Kills it, and starts it again on the same port with the same data."""
        self.stop_api_server()
        self.start_api_server()

    @contextmanager
    def second_api_server(self) -> Iterator["ControlPlane"]:
        """The same cluster through an API server of its own, as behind a load balancer."""
        other = copy.copy(self)
        other.port, other.daemons, other.directory = (
            free_port(),
            {"etcd": self.daemons["etcd"]},
            self.directory / "second",
        )
        other.server, other.audit = f"https://127.0.0.1:{other.port}", audit.AuditLog(other.directory / "audit.log")
        other.directory.mkdir()
        for name in ("server.crt", "server.key", "service-accounts.key", "tokens.csv"):
            shutil.copy(self.directory / name, other.directory)
        other.kubeconfig, other.api = (
            other.write_kubeconfig("admin", self._admin_token),
            other.client(self._admin_token),
        )
        try:
            other.start_api_server()
            yield other
        finally:
            del other.daemons["etcd"]
            other.__exit__()

    def start_scheduler(self) -> None:
        self._start_client("kube-scheduler")

    def stop_scheduler(self) -> None:
        self.daemons.pop("kube-scheduler").kill()

    def client(self, token: str) -> Api:
        return Api(self.port, self.ca_file, token)

    def write_kubeconfig(self, name: str, token: str, server: str = "", ca_file: Path | None = None) -> Path:
        authority = base64.b64encode((ca_file or self.ca_file).read_bytes()).decode()
        cluster = {"server": server or self.server, "certificate-authority-data": authority}
        config = {
            "apiVersion": "v1",
            "kind": "Config",
            "clusters": [{"name": "local", "cluster": cluster}],
            "users": [{"name": name, "user": {"token": token}}],
            "contexts": [{"name": "local", "context": {"cluster": "local", "user": name}}],
            "current-context": "local",
        }
        path = self.directory / f"{name}.kubeconfig"
        path.touch(0o600)
        path.write_text(json.dumps(config, indent=2))
        return path

    def environment(self) -> dict[str, str]:
        """This process's environment, with kubectl on PATH and every client pointed at this cluster alone."""
        tools = self.directory / "bin"
        if not tools.exists():
            tools.mkdir()
            (tools / "kubectl").symlink_to(binaries.kubernetes("kubectl", self.version))
        foreign = ("HELM_", "KUBERNETES_SERVICE_", "HTTPS_PROXY", "ALL_PROXY")
        return {
            **{name: value for name, value in os.environ.items() if not name.upper().startswith(foreign)},
            "PATH": f"{tools}{os.pathsep}{os.environ.get('PATH', os.defpath)}",
            "KUBECONFIG": str(self.kubeconfig),
            "KUBECACHEDIR": str(self.directory / "kube-cache"),
            "DRAINO_CLUSTER_DIR": str(self.directory),
        }

    def _write_credentials(self) -> None:
        pki.make_authority(self.directory)
        pki.make_serving_certificate(self.directory)
        pki.make_signing_key(self.directory / "service-accounts.key")
        tokens = {user: secrets.token_hex(16) for user in ("admin", "control-plane")}
        rows = [f"{token},{user},{user},system:masters\n" for user, token in tokens.items()]
        (self.directory / "tokens.csv").write_text("".join(rows))
        self.kubeconfig = self.write_kubeconfig("admin", tokens["admin"])
        self._client_kubeconfig = self.write_kubeconfig("control-plane", tokens["control-plane"])
        self.api = Api(self.port, self.ca_file, tokens["admin"])
        self._admin_token = tokens["admin"]

    def _start_etcd(self) -> None:
        peer_url = f"http://127.0.0.1:{free_port()}"
        self._start(
            binaries.etcd(),
            f"--data-dir={self.directory}/etcd",
            f"--listen-client-urls={self.etcd_url}",
            f"--advertise-client-urls={self.etcd_url}",
            f"--listen-peer-urls={peer_url}",
            f"--initial-advertise-peer-urls={peer_url}",
            f"--initial-cluster=default={peer_url}",
            "--unsafe-no-fsync",
        )

    def _start_client(self, name: str, *flags: str) -> None:
        self._start(
            binaries.kubernetes(name, self.version),
            f"--kubeconfig={self._client_kubeconfig}",
            "--secure-port=0",
            "--leader-elect=false",
            "--kube-api-qps=1000",
            "--kube-api-burst=1000",
            *self._gate_flags,
            *flags,
        )

    def _start(self, program: Path, *flags: str) -> Daemon:
        daemon = Daemon([program, *flags], self.directory / f"{program.name}.log")
        self.daemons[program.name] = daemon
        return daemon

    def _is_ready(self, server: Daemon) -> bool:
        self.daemons["etcd"].require_running()
        server.require_running()
        try:
            self.api.text("GET", "/readyz")
            return all(self.api.find("Namespace", name) for name in ("default", "kube-system", "kube-node-lease"))
        except (ConnectionError, ApiError):
            return False
