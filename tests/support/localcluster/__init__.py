"""A real Kubernetes control plane on loopback, for the tests, the demo and the benchmarks.

    with ControlPlane() as cluster, Kubelet(cluster.api) as kubelet:
        cluster.api.create(objects.node("n1", {"pool": "a"}))
        with Installation(cluster, {"defaultAllowedNodes": "*"}) as installation:
            replica = installation.start_leader()
"""

from . import objects
from .agent import RebootAgent
from .api import Api, ApiError, Json
from .audit import AuditLog, Request
from .control_plane import ControlPlane
from .endpoints import Endpoints
from .errors import SetupError
from .installation import Installation
from .kubelet import Kubelet
from .process import exit_on_signals, free_port
from .replica import Replica, program
from .wait import wait_for

__all__ = [
    "Api",
    "ApiError",
    "AuditLog",
    "ControlPlane",
    "Endpoints",
    "Installation",
    "Json",
    "Kubelet",
    "RebootAgent",
    "Replica",
    "Request",
    "SetupError",
    "exit_on_signals",
    "free_port",
    "objects",
    "program",
    "wait_for",
]
