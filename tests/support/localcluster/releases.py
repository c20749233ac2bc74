"""Downloads programs from their makers, and checks each against the published SHA-256.

DRAINO_DOWNLOAD_MIRROR=URL fetches URL/HOST/PATH in place of https://HOST/PATH.
"""

import hashlib
import http.client
import io
import os
import platform
import tarfile
import urllib.request
from pathlib import Path

from .errors import SetupError

ETCD_RELEASE = "3.5.21"


def architecture() -> str:
    machine = platform.machine()
    return {"x86_64": "amd64", "aarch64": "arm64"}.get(machine, machine)


def kubernetes(release: str, target: Path) -> None:
    address = f"dl.k8s.io/release/v{release}/bin/linux/{architecture()}/{target.name}"
    _install(_verified(address, f"{address}.sha256"), target)


def etcd(target: Path) -> None:
    directory = f"github.com/etcd-io/etcd/releases/download/v{ETCD_RELEASE}"
    stem = f"etcd-v{ETCD_RELEASE}-linux-{architecture()}"
    _install(_member(_verified(f"{directory}/{stem}.tar.gz", f"{directory}/SHA256SUMS"), f"{stem}/etcd"), target)


def helm(release: str, target: Path) -> None:
    address = f"get.helm.sh/helm-v{release}-linux-{architecture()}.tar.gz"
    _install(_member(_verified(address, f"{address}.sha256sum"), f"linux-{architecture()}/helm"), target)


def _get(address: str) -> bytes:
    mirror = os.environ.get("DRAINO_DOWNLOAD_MIRROR")
    url = f"{mirror.rstrip('/')}/{address}" if mirror else f"https://{address}"
    try:
        with urllib.request.urlopen(url, timeout=60) as reply:
            return bytes(reply.read())
    except (OSError, http.client.HTTPException) as error:
        raise SetupError(f"cannot download {url}: {error}. Put the program on PATH or in KUBEBUILDER_ASSETS") from error


def _verified(address: str, checksums_address: str) -> bytes:
    name = address.rpartition("/")[2]
    # A checksum file holds either a lone digest, or lines of "digest name".
    lines = [line.split() for line in _get(checksums_address).decode(errors="replace").splitlines()]
    published = [fields[0] for fields in lines if fields and fields[1:] in ([], [name])]
    content = _get(address)
    if hashlib.sha256(content).hexdigest() not in published:
        raise SetupError(f"{address} does not match its published checksum")
    return content


def _member(archive: bytes, name: str) -> bytes:
    with tarfile.open(fileobj=io.BytesIO(archive)) as tar:
        member = tar.extractfile(name) if name in tar.getnames() else None
        if member is None:
            raise SetupError(f"the downloaded archive has no {name}")
        return member.read()


def _install(content: bytes, target: Path) -> None:
    target.write_bytes(content)
    target.chmod(0o755)
