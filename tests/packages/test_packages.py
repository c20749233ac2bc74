"""Each way to install draino. scripts/test-packages runs these, and scripts/test those of ReleaseTest."""

import hashlib
import json
import os
import re
import shutil
import subprocess
import tarfile
import tempfile
from datetime import datetime, timedelta
from pathlib import Path
from unittest import mock
from zoneinfo import ZoneInfo

import yaml
from containers import Container, ContainedMachine
from harness import ANY_BAD_NODE, UNLIMITED
from localcluster import free_port, installation
from localcluster.process import run
from machines import POLICY, AgentTest

CLONE = Path(os.environ["DRAINO_CLONE"])
RELEASE = Path(os.environ["DRAINO_RELEASE"])
BUILD = CLONE / "build-release"
SAMPLE = CLONE / "configs" / "stateful.yaml"
DOCKERFILE = (CLONE / "Dockerfile").read_text()
VERSION = yaml.safe_load((CLONE / "helm" / "draino" / "Chart.yaml").read_text())["version"]
MOST_AGENT_MEBIBYTES = 20


def released(pattern):
    (path,) = RELEASE.glob(pattern)
    return path


class PackageTest(AgentTest):
    def setUp(self):
        super().setUp()
        self.scratch = Path(self.stack.enter_context(tempfile.TemporaryDirectory()))

    def use_released_chart(self):
        self.stack.enter_context(mock.patch.object(installation, "CHART", released("*.tgz")))

    def unpack_client(self):
        run(["tar", "-xf", released("drainoctl-*.tar.gz"), "-C", self.scratch])
        return self.scratch / "drainoctl"

    def assert_works_from(self, prefix):
        self.stack.enter_context(mock.patch.dict(os.environ, DRAINO_BIN_DIR=str(prefix / "bin")))
        team, machine = self.start_with_agent()
        self.assert_a_sentinel_leads_to_one_reboot(team, machine)
        for process, name in ((self.service, "draino"), (machine.agent, "draino-agent")):
            self.assertEqual(Path(f"/proc/{process.pid}/exe").readlink(), prefix / "bin" / name)
        print(f"the agent took {machine.peak_mebibytes():.1f} MiB")
        self.assertLessEqual(machine.peak_mebibytes(), MOST_AGENT_MEBIBYTES)

        environment = self.cluster.environment()
        environment["PATH"] = f"{prefix / 'bin'}{os.pathsep}{environment['PATH']}"
        self.assertIn("Passed", run(["kubectl", "draino", "validate", prefix / "share/draino/configs"], environment))
        completion = prefix / "share/bash-completion/completions/drainoctl"
        self.assertIn("-F _drainoctl", run(["bash", "-c", 'source "$0" && complete -p drainoctl', completion]))


class ReleaseTest(PackageTest):
    """These need no root."""

    def test_the_checksums_the_manifest_and_the_bill_agree_with_the_files(self):
        sums = {path.name: hashlib.sha256(path.read_bytes()).hexdigest() for path in RELEASE.iterdir()}
        del sums["SHA256SUMS"]
        self.assertEqual(dict(line.split()[::-1] for line in released("SHA256SUMS").read_text().splitlines()), sums)
        self.assertEqual([name for name in sums if VERSION not in name], ["draino.yaml"])

        plugin = yaml.safe_load(released("draino.yaml").read_text())["spec"]
        (platform,) = plugin["platforms"]
        self.assertEqual((plugin["version"], platform["sha256"]), (f"v{VERSION}", sums[platform["uri"]]))
        with tarfile.open(RELEASE / platform["uri"]) as archive:
            self.assertIn(platform["bin"], archive.getnames())
            self.assertEqual([each for each in archive if not each.isfile() and not each.isdir()], [])

        bill = json.loads(released("*.spdx.json").read_text())
        summed = [each for each in bill["packages"] if "checksums" in each]
        files = {each["name"]: each["checksums"][0]["checksumValue"] for each in summed}
        self.assertEqual(files, {name: value for name, value in sums.items() if not name.endswith(".spdx.json")})
        names = {each["name"] for each in bill["packages"]}
        self.assertLessEqual({"libc6", "libssl-dev", "rapidjson-dev", "tzdata"}, names)
        self.assertNotIn("doctest-dev", names)

    def test_the_client_links_only_the_c_library(self):
        client = self.unpack_client()
        needed = re.findall(r"NEEDED.*\[(.*)\]", run(["readelf", "--dynamic", client]))
        self.assertEqual([name for name in needed if not re.match(r"(libc|libm|ld-linux.*)\.so", name)], [])
        self.assertIn(VERSION, run([client, "--version"]))

    def test_the_deb_and_the_chart_reboot_a_node(self):
        package = released("*.deb")
        depends = run(["dpkg-deb", "--field", package, "Depends"])
        for needed in ("libabsl", "libssl", "libyaml-cpp", "tzdata"):
            self.assertIn(needed, depends)
        self.assertIn("Inst draino", run(["apt-get", "install", "--simulate", "--reinstall", package]))
        run(["dpkg-deb", "--extract", package, self.scratch])
        self.use_released_chart()
        self.assert_works_from(self.scratch / "usr")


class InstallTest(PackageTest):
    def test_cmake_install_reboots_a_node(self):
        run(["cmake", "--install", BUILD, "--prefix", self.scratch])
        self.assert_works_from(self.scratch)

    def test_the_client_works_in_a_root_with_only_the_c_library(self):
        client = self.unpack_client()
        shutil.rmtree(self.scratch / "third-party")
        for library in re.findall(r"(/\S+) \(0x", run(["ldd", client])):
            run(["install", "-D", library, f"{self.scratch}{library}"])
        enter = [shutil.which("chroot"), self.scratch, "/drainoctl"]

        (self.scratch / "good.yaml").write_text(f"{ANY_BAD_NODE}windows: {{days: [Sat], timeZone: Asia/Tokyo}}\n")
        self.assertIn("Passed", run([*enter, "validate", "/good.yaml"], {}))
        shutil.copy(self.cluster.environment()["KUBECONFIG"], self.scratch / "kubeconfig")
        team = self.namespace(grant="*")
        self.write_policy(team, ANY_BAD_NODE)
        self.set_condition(node := self.node(team))
        self.assertIn(node, run([*enter, "plan"], {"KUBECONFIG": "/kubeconfig"}))


class ImageTest(PackageTest):
    def test_its_containers_reboot_a_node_in_a_time_zones_window(self):
        archive = released("*.oci.tar")
        run(["skopeo", "copy", f"oci-archive:{archive}", f"oci:{self.scratch}/layout:image"])
        self.bundle = self.scratch / "bundle"
        run(["umoci", "unpack", "--image", f"{self.scratch}/layout:image", self.bundle])
        config = json.loads(run(["skopeo", "inspect", "--config", f"oci-archive:{archive}"]))["config"]
        self.assertIn(f"\nUSER {config['User']}\n", DOCKERFILE)
        self.assertIn(f"\nENTRYPOINT {json.dumps(config['Entrypoint'])}\n", DOCKERFILE)

        self.use_released_chart()
        agent = {"enabled": True, "rebootCommand": ContainedMachine.COMMAND}
        self.installation = self.install({**UNLIMITED, **self.values_with(agent)})
        arguments = [each for each in self.installation.arguments if not each.startswith("--listen=")]
        command = ["/draino", f"--listen=127.0.0.1:{free_port()}", *arguments]
        self.service = Container(self, command, self.installation.token)

        # Nine hours from UTC, so the window is shut unless the zone's data is read.
        now, hour = datetime.now(ZoneInfo("Asia/Tokyo")), timedelta(hours=1)
        window = f'{{start: "{now - hour:%H:%M}", end: "{now + hour:%H:%M}", timeZone: Asia/Tokyo}}'
        team, machine = self.team_and_machine(f"{POLICY[:-1]}, windows: {window}}}", ContainedMachine)
        self.assert_a_sentinel_leads_to_one_reboot(team, machine)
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
