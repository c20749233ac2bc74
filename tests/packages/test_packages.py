"""Each way to install draino, from a Release build in a clone. scripts/test-packages runs these."""

import os
import re
import shutil
import subprocess
import tempfile
from datetime import datetime, timedelta
from pathlib import Path
from unittest import mock
from zoneinfo import ZoneInfo

from harness import ANY_BAD_NODE, UNLIMITED, ServiceTest
from localcluster import binaries, free_port, installation
from localcluster.process import Daemon, run

CLONE = Path(os.environ["DRAINO_CLONE"])
BUILD = CLONE / "build"
SAMPLE = CLONE / "configs" / "stateful.yaml"
DOCKERFILE = (CLONE / "Dockerfile").read_text()


class PackageTest(ServiceTest):
    def setUp(self):
        super().setUp()
        self.scratch = Path(self.stack.enter_context(tempfile.TemporaryDirectory()))

    def cpack(self, generator, pattern):
        run(["cpack", "--config", BUILD / "CPackConfig.cmake", "-G", generator, "-B", self.scratch])
        (package,) = self.scratch.glob(pattern)
        return package

    def assert_drains(self, policy=ANY_BAD_NODE):
        team = self.tenant(policy)
        self.assertEqual(self.status(team)["errors"], [])
        node = self.node(team)
        pod = self.pod(team, node)
        self.fail_node(node)
        self.wait_for_eviction(pod)
        self.wait_for_state(node, "drained")

    def assert_works_from(self, prefix):
        self.stack.enter_context(mock.patch.dict(os.environ, DRAINO_BIN_DIR=str(prefix / "bin")))
        self.start()
        self.assertEqual(Path(f"/proc/{self.service.pid}/exe").readlink(), prefix / "bin" / "draino")
        self.assert_drains()
        environment = self.cluster.environment()
        environment["PATH"] = f"{prefix / 'bin'}{os.pathsep}{environment['PATH']}"
        self.assertIn("Passed", run(["kubectl", "draino", "validate", prefix / "share/draino/configs"], environment))
        completion = prefix / "share/bash-completion/completions/drainoctl"
        self.assertIn("-F _drainoctl", run(["bash", "-c", 'source "$0" && complete -p drainoctl', completion]))


class InstallTest(PackageTest):
    def test_cmake_install_drains_a_node(self):
        run(["cmake", "--install", BUILD, "--prefix", self.scratch])
        self.assert_works_from(self.scratch)

    def test_the_deb_drains_a_node(self):
        package = self.cpack("DEB", "*.deb")
        depends = run(["dpkg-deb", "--field", package, "Depends"])
        for needed in ("libcpprest", "libssl", "libyaml-cpp", "tzdata"):
            self.assertIn(needed, depends)
        self.assertIn("Inst draino", run(["apt-get", "install", "--simulate", "--reinstall", package]))
        run(["dpkg-deb", "--extract", package, self.scratch])
        self.assert_works_from(self.scratch / "usr")

    def test_the_tarball_and_the_packaged_chart_drain_a_node(self):
        run(["tar", "-xf", self.cpack("TGZ", "*.tar.gz"), "-C", self.scratch, "--strip-components=1"])
        run([binaries.helm(), "package", CLONE / "helm" / "draino", "--destination", self.scratch])
        (chart,) = self.scratch.glob("*.tgz")
        self.stack.enter_context(mock.patch.object(installation, "CHART", chart))
        self.assert_works_from(self.scratch)


class ImageTest(PackageTest):
    def start_in_chroot(self, root, program):
        """As a pod would start: the image's user, a mounted service account, and no kubeconfig."""
        self.installation = self.install(UNLIMITED)
        account = root / "var/run/secrets/kubernetes.io/serviceaccount"
        account.mkdir(parents=True)
        (account / "token").write_text(self.installation.token)
        (account / "namespace").write_text(self.installation.namespace)
        (account / "ca.crt").write_bytes(self.cluster.ca_file.read_bytes())
        run(["chmod", "-R", "a+rX", root / "var/run"])
        arguments = [argument for argument in self.installation.arguments if not argument.startswith("--listen=")]
        self.service = Daemon(
            [*self.enter(root), program, f"--listen=127.0.0.1:{free_port()}", *arguments],
            self.scratch / "draino.log",
            {"KUBERNETES_SERVICE_HOST": "127.0.0.1", "KUBERNETES_SERVICE_PORT": str(self.cluster.port)},
        )
        self.stack.callback(self.service.kill)

    def enter(self, root):
        return [shutil.which("chroot"), "--userspec", re.search(r"^USER (.*)", DOCKERFILE, re.M)[1], root]

    def test_its_files_drain_a_node_in_a_time_zones_window_without_root(self):
        root = self.scratch / "image"
        run([CLONE / "scripts" / "assemble-image", BUILD, root])
        records = {path.name for path in (root / "var/lib/dpkg/status.d").iterdir()}
        self.assertLessEqual({"libc6", "libstdc++6", "tzdata"}, records)
        entrypoint = re.search(r'^ENTRYPOINT \["(.*)"\]', DOCKERFILE, re.M)[1]
        for program in (entrypoint, "/usr/bin/drainoctl"):
            self.assertRegex(run([*self.enter(root), program, "--version"]), r"\d+\.\d+\.\d+")

        self.start_in_chroot(root, "/draino")
        # Nine hours from UTC, so the window is shut unless the zone's data is read.
        now, hour = datetime.now(ZoneInfo("Asia/Tokyo")), timedelta(hours=1)
        window = f'{{start: "{now - hour:%H:%M}", end: "{now + hour:%H:%M}", timeZone: Asia/Tokyo}}'
        self.assert_drains(f"{ANY_BAD_NODE}windows: {window}\n")
        self.assertRegex(Path(f"/proc/{self.service.pid}/status").read_text(), r"Uid:(\t65532){4}")
        self.assertEqual(self.service.terminate(), 0)

    def test_the_build_context_is_enough_to_configure(self):
        kept = re.findall(r"^!(.*)", (CLONE / ".dockerignore").read_text(), re.M)
        subprocess.run(["cp", "-R", "--parents", *kept, self.scratch], cwd=CLONE, check=True)
        run(["cmake", "-S", self.scratch, "-B", self.scratch / "build", "-G", "Ninja", "-DBUILD_TESTING=OFF"])
        script = "".join(path.read_text() for path in (self.scratch / "build").rglob("cmake_install.cmake"))
        sources = re.findall(rf'"({re.escape(str(self.scratch))}/(?!build)[^"]+)"', script)
        self.assertTrue(sources)
        self.assertEqual([source for source in sources if not Path(source).exists()], [])


class HookTest(PackageTest):
    def run_hook(self, policy):
        (self.scratch / "draino-config.yaml").write_text(policy)
        (self.scratch / "other.yaml").write_text("drainBufer: not a policy\n")
        run(["git", "init", self.scratch])
        run(["git", "-C", self.scratch, "add", "."])
        environment = {**os.environ, "PATH": f"{BUILD / 'bin'}{os.pathsep}{os.environ['PATH']}"}
        command = ["pre-commit", "try-repo", CLONE, "drainoctl-validate"]
        return subprocess.run(command, cwd=self.scratch, env=environment, capture_output=True, text=True)

    def test_the_pre_commit_hook_passes_a_good_policy_and_stops_a_bad_one(self):
        self.assertRegex(self.run_hook(SAMPLE.read_text()).stdout, r"drainoctl validate\.+Passed")
        refused = self.run_hook(f"{ANY_BAD_NODE}drainBufer: 5m\n")
        self.assertEqual(refused.returncode, 1)
        self.assertIn('draino-config.yaml:3:1: error: unknown key "drainBufer"', refused.stdout)
