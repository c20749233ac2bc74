"""The peer of the benchmarks of rolls: a loop around `kubectl drain`."""

import time

import measure
from localcluster import ControlPlane, RebootAgent
from localcluster.process import run


def reboot_all(cluster: ControlPlane, agent: RebootAgent, nodes: list[str], at_once: int) -> float:
    """Returns when it began."""
    environment = cluster.environment()

    def reboot(node: str) -> None:
        run(["kubectl", "drain", node, "--ignore-daemonsets", "--delete-emptydir-data"], environment)
        agent.reboot(node)
        run(["kubectl", "uncordon", node], environment)

    began = time.monotonic()
    measure.in_parallel(reboot, nodes, at_once)
    return began
