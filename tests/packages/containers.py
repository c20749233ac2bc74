"""Runs programs of the unpacked image under runc, much as a pod would. They share only this machine's network."""

import json
import subprocess
import tempfile
import uuid
from pathlib import Path

from localcluster.process import Daemon, run
from machines import Machine


class Container(Daemon):
    """Has a read-only root, a mounted service account and no kubeconfig. `security` is a securityContext."""

    def __init__(self, test, command, token, security=None, mounts=None, writable=()):
        home = Path(tempfile.mkdtemp(dir=test.scratch))
        account = home / "account"
        account.mkdir()
        (account / "token").write_text(token)
        (account / "namespace").write_text(test.installation.namespace)
        (account / "ca.crt").write_bytes(test.cluster.ca_file.read_bytes())
        run(["chmod", "-R", "a+rX", account])

        spec, security = json.loads((test.bundle / "config.json").read_text()), security or {}
        spec["root"] = {"path": str(test.bundle / "rootfs"), "readonly": True}
        spec["linux"]["namespaces"] = [each for each in spec["linux"]["namespaces"] if each["type"] != "network"]
        for target, source in {"/var/run/secrets/kubernetes.io/serviceaccount": account, **(mounts or {})}.items():
            options = ["bind", "rw" if target in writable else "ro"]
            spec["mounts"].append({"destination": target, "source": str(source), "options": options})
        process = spec["process"]
        added = [f"CAP_{name}" for name in security.get("capabilities", {}).get("add", [])]
        process["capabilities"] = dict.fromkeys(("bounding", "effective", "permitted"), added)
        process["user"]["uid"] = security.get("runAsUser", process["user"]["uid"])
        process["env"] += ["KUBERNETES_SERVICE_HOST=127.0.0.1", f"KUBERNETES_SERVICE_PORT={test.cluster.port}"]
        process.update(args=command, terminal=False, noNewPrivileges=True)
        (home / "config.json").write_text(json.dumps(spec))

        runc, name = ["runc", "--root", home / "state"], f"draino-test-{uuid.uuid4()}"
        super().__init__([*runc, "run", "--bundle", home, name], home / "log")
        test.stack.callback(self.kill)
        test.stack.callback(subprocess.run, [*runc, "delete", "--force", name], capture_output=True)


class ContainedMachine(Machine):
    # The image has no shell to write a file with, so what counts as a reboot is a line in the agent's output.
    COMMAND = "/usr/bin/drainoctl --version"

    def __init__(self, test, node):
        super().__init__(test, node)
        self._agents = []

    def start_agent(self):
        command = [*self.container["command"], *self.arguments("/machine")]
        security = self.container["securityContext"]
        mounts = {"/machine": self.home, "/machine/state": self.state.parent}
        self.agent = Container(self._test, command, self.token, security, mounts, ["/machine/state"])
        self._agents.append(self.agent)
        self.wait_for_log("watching")

    @property
    def reboots(self):
        return sum(line.startswith("drainoctl") for each in self._agents for line in each.log.read_text().splitlines())
