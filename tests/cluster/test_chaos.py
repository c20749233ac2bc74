"""A small chaos run. `chaos.py` makes larger ones."""

from chaos import LIMITS, Chaos
from harness import ClusterTest


class ChaosTest(ClusterTest):
    def test_every_bad_node_is_drained_within_the_limits_while_leaders_and_the_api_server_die(self):
        problems, peaks = Chaos(self.cluster, self.kubelet, seed=1, drains=12).run(kills=2, restarts=1)
        self.assertEqual(problems, [])
        self.assertEqual(peaks["cordons in the cluster"][0], LIMITS.cluster_cordons)
        self.assertEqual(peaks["drains in the cluster"][0], LIMITS.cluster_drains)
