"""Finds the control plane's programs: on this machine, else on conda-forge, else at their makers."""

import fcntl
import os
import shutil
import sys
from collections.abc import Callable
from pathlib import Path

from . import releases
from .errors import SetupError
from .process import run

# The patch release to download for each supported version.
KUBERNETES_RELEASES = {
    "1.29": "1.29.4",
    "1.30": "1.30.3",
    "1.31": "1.31.4",
    "1.32": "1.32.3",
    "1.33": "1.33.4",
    "1.34": "1.34.3",
}
HELM_RELEASES = {"3": "3.19.0", "4": "4.2.0"}


def etcd() -> Path:
    return _installed("etcd") or _fetched("etcd", "etcd", "etcd", releases.etcd)


def kubernetes(name: str, version: str | None = None) -> Path:
    """kubectl or a kube-* server. With no version, any installed one will do, and the newest is fetched."""
    if version and version not in KUBERNETES_RELEASES:
        raise SetupError(f"Kubernetes {version} is not supported: choose from {', '.join(KUBERNETES_RELEASES)}")
    version_arguments = ["version", "--client"] if name == "kubectl" else ["--version"]
    if found := _installed(name, version, version_arguments):
        return found
    minor = version or max(KUBERNETES_RELEASES)
    package = "kubernetes-client" if name == "kubectl" else "kubernetes-server"
    return _fetched(
        name, f"{package}-{minor}", f"{package}={minor}", lambda to: releases.kubernetes(KUBERNETES_RELEASES[minor], to)
    )


def helm(version: str | None = None) -> Path:
    if found := _installed("helm", version, ["version", "--short"]):
        return found
    major = version or max(HELM_RELEASES)
    return _fetched(
        "helm", f"helm-{major}", f"kubernetes-helm={major}", lambda to: releases.helm(HELM_RELEASES[major], to)
    )


def cache_directory() -> Path:
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "draino"


def _installed(name: str, version: str | None = None, version_arguments: list[str] | None = None) -> Path | None:
    for directories in (os.environ.get("KUBEBUILDER_ASSETS"), os.environ.get("PATH")):
        found = shutil.which(name, path=directories) if directories else None
        if found and (not version or f"v{version}." in run([found, *(version_arguments or [])])):
            return Path(found).absolute()
    return None


def _fetched(name: str, entry: str, conda_package: str, download: Callable[[Path], None]) -> Path:
    cache = cache_directory()
    cache.mkdir(parents=True, exist_ok=True)
    prefix = cache / entry
    target = prefix / "bin" / name
    complete = cache / f"{entry}.{name}.complete"
    with (cache / f"{entry}.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (complete.exists() and target.exists()):
            if not _from_conda(conda_package, prefix, target):
                print(f"Downloading {name} into {prefix}", file=sys.stderr)
                target.parent.mkdir(parents=True, exist_ok=True)
                download(target)
            complete.touch()
    return target


def _from_conda(package: str, prefix: Path, target: Path) -> bool:
    conda = shutil.which("micromamba") or shutil.which("mamba") or shutil.which("conda")
    if not conda:
        return False
    linked = prefix / "conda-linked"  # One package brings several programs.
    if not (linked.exists() and target.exists()):
        print(f"Installing {package} from conda-forge into {prefix}", file=sys.stderr)
        shutil.rmtree(prefix, ignore_errors=True)
        try:
            run([conda, "create", "-y", "-q", "-p", prefix, "--override-channels", "-c", "conda-forge", package])
        except SetupError as error:
            print(error, file=sys.stderr)
            return False
        linked.touch()
    return target.exists()
