"""Runs a command against a fresh local control plane, and removes the control plane afterwards.

The command gets KUBECONFIG (an admin's), kubectl on PATH, and DRAINO_CLUSTER_DIR, which holds audit.log, the servers'
logs, and ca.crt with ca.key (the API server accepts client certificates that they sign).
"""

import argparse
import contextlib
import subprocess
import sys

from . import ControlPlane, Kubelet, SetupError, exit_on_signals
from .binaries import KUBERNETES_RELEASES
from .control_plane import WORKLOAD_CONTROLLERS


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="scripts/with-cluster", description=__doc__)
    parser.add_argument("--kubernetes-version", choices=KUBERNETES_RELEASES)
    parser.add_argument("--controllers", action="store_true", help="also run the workload and disruption controllers")
    parser.add_argument("--scheduler", action="store_true", help="also run kube-scheduler")
    parser.add_argument("--kubelet", action="store_true", help="also run the stand-in kubelet")
    parser.add_argument("command")
    parser.add_argument("arguments", nargs=argparse.REMAINDER)
    return parser.parse_args()


def main() -> int:
    options = parse_arguments()
    exit_on_signals()
    controllers = WORKLOAD_CONTROLLERS if options.controllers else ()
    with contextlib.ExitStack() as stack:
        cluster = stack.enter_context(ControlPlane(options.kubernetes_version, controllers, options.scheduler))
        if options.kubelet:
            stack.enter_context(Kubelet(cluster.api))
        child = stack.enter_context(subprocess.Popen([options.command, *options.arguments], env=cluster.environment()))
        stack.callback(end, child)
        status = child.wait()
    return status if status >= 0 else 128 - status


def end(child: "subprocess.Popen[bytes]") -> None:
    child.terminate()
    try:
        child.wait(10)
    except subprocess.TimeoutExpired:
        child.kill()


if __name__ == "__main__":
    try:
        sys.exit(main())
    except (SetupError, OSError) as error:
        sys.exit(f"with-cluster: {error}")
