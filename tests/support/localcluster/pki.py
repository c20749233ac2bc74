"""Throwaway keys and certificates."""

from pathlib import Path

from .process import run

_NEW_CERTIFICATE = "openssl req -x509 -days 30 -nodes -newkey ec -pkeyopt ec_paramgen_curve:P-256".split()


def make_authority(directory: Path, name: str = "ca") -> Path:
    """Writes NAME.crt and NAME.key, and returns the former."""
    certificate = directory / f"{name}.crt"
    files = [f"-keyout={directory / name}.key", f"-out={certificate}"]
    run([*_NEW_CERTIFICATE, *files, f"-subj=/CN={name}", "-addext=keyUsage=critical,keyCertSign"])
    return certificate


def make_serving_certificate(directory: Path) -> None:
    """Writes server.crt and server.key, for loopback, signed by the directory's ca.key."""
    run(
        [
            *_NEW_CERTIFICATE,
            f"-keyout={directory}/server.key",
            f"-out={directory}/server.crt",
            f"-CA={directory}/ca.crt",
            f"-CAkey={directory}/ca.key",
            "-subj=/CN=kube-apiserver",
            "-addext=basicConstraints=critical,CA:FALSE",
            "-addext=subjectAltName=IP:127.0.0.1,IP:::1,DNS:localhost,DNS:kubernetes.default.svc",
        ]
    )


def make_signing_key(path: Path) -> None:
    run(["openssl", "ecparam", "-name", "prime256v1", "-genkey", "-noout", "-out", path])
