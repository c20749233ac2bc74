"""Certificates that are replaced under a running service."""

import contextlib
import json
import ssl

from harness import ServiceTest
from localcluster import ControlPlane, pki


class RotationTest(ServiceTest):
    def control_plane(self):
        stack = contextlib.ExitStack()
        self.addCleanup(stack.close)
        return stack.enter_context(ControlPlane()), None

    def test_it_reconnects_when_the_authority_file_and_the_servers_certificate_are_replaced(self):
        files = self.cluster.directory
        self.installation = self.install({"conditions": ["Rotated"], "leaderElection": {"retryPeriod": "250ms"}})
        config = json.loads(self.installation.kubeconfig.read_text())
        config["clusters"][0]["cluster"] = {"server": self.cluster.server, "certificate-authority": "ca.crt"}
        self.installation.kubeconfig.write_text(json.dumps(config))
        self.service = self.installation.start_leader()

        self.cluster.stop_api_server()
        pki.make_authority(files)
        pki.make_serving_certificate(files)
        self.api._tls = ssl.create_default_context(cafile=self.cluster.ca_file)
        admin = json.loads(self.cluster.kubeconfig.read_text())["users"][0]["user"]["token"]
        self.cluster.write_kubeconfig("admin", admin)
        self.cluster.start_api_server()

        node = self.node("nobody")
        self.set_condition(node, "Rotated")
        self.wait("the cordon", lambda: self.is_cordoned(node))
