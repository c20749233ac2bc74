"""The local cluster itself, on which every other result rests."""

import functools
import hashlib
import http.server
import io
import os
import signal
import subprocess
import tarfile
import tempfile
import threading
import unittest
from pathlib import Path
from unittest import mock

from harness import ClusterTest, unique
from localcluster import SetupError, binaries, objects, releases, wait_for
from localcluster.replica import SOURCE_DIR

PROGRAM = b"#!/bin/sh\n"


class QuietHandler(http.server.SimpleHTTPRequestHandler):
    def log_message(self, *_):
        pass


def archive(member):
    content = io.BytesIO()
    with tarfile.open(fileobj=content, mode="w:gz") as tar:
        entry = tarfile.TarInfo(member)
        entry.size = len(PROGRAM)
        tar.addfile(entry, io.BytesIO(PROGRAM))
    return content.getvalue()


def digest(content):
    return hashlib.sha256(content).hexdigest()


class DownloadTest(unittest.TestCase):
    """On a machine with no programs and no conda, against a mirror on loopback."""

    def setUp(self):
        directory = tempfile.TemporaryDirectory()
        self.addCleanup(directory.cleanup)
        self.root = Path(directory.name)
        server = http.server.HTTPServer(("127.0.0.1", 0), functools.partial(QuietHandler, directory=self.root))
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        self.addCleanup(server.server_close)
        self.addCleanup(server.shutdown)
        bare = {"XDG_CACHE_HOME": str(self.root), "PATH": str(self.root)}
        bare["DRAINO_DOWNLOAD_MIRROR"] = f"http://127.0.0.1:{server.server_port}"
        for patch in (mock.patch.dict(os.environ, bare, clear=True), mock.patch("sys.stderr")):
            patch.start()
            self.addCleanup(patch.stop)
        self.platform = f"linux-{releases.architecture()}"
        self.kubectl = f"dl.k8s.io/release/v1.29.4/bin/linux/{releases.architecture()}/kubectl"

    def publish(self, address, content):
        path = self.root / address
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())

    def test_a_kubernetes_program_is_downloaded_once(self):
        self.publish(self.kubectl, PROGRAM)
        self.publish(f"{self.kubectl}.sha256", digest(PROGRAM))
        path = binaries.kubernetes("kubectl", "1.29")
        self.assertTrue(os.access(path, os.X_OK))
        (self.root / self.kubectl).unlink()
        self.assertEqual(binaries.kubernetes("kubectl", "1.29").read_bytes(), PROGRAM)

    def test_etcd_and_helm_are_taken_from_their_archives(self):
        stem = f"etcd-v{releases.ETCD_RELEASE}-{self.platform}"
        directory = f"github.com/etcd-io/etcd/releases/download/v{releases.ETCD_RELEASE}"
        etcd = archive(f"{stem}/etcd")
        self.publish(f"{directory}/{stem}.tar.gz", etcd)
        self.publish(f"{directory}/SHA256SUMS", f"{'0' * 64}  other.zip\n{digest(etcd)}  {stem}.tar.gz\n")
        self.assertEqual(binaries.etcd().read_bytes(), PROGRAM)

        name, helm = f"helm-v{binaries.HELM_RELEASES['3']}-{self.platform}.tar.gz", archive(f"{self.platform}/helm")
        self.publish(f"get.helm.sh/{name}", helm)
        self.publish(f"get.helm.sh/{name}.sha256sum", f"{digest(helm)}  {name}\n")
        self.assertEqual(binaries.helm("3").read_bytes(), PROGRAM)

    def test_a_download_that_fails_its_checksum_is_not_kept(self):
        self.publish(self.kubectl, PROGRAM + b"altered")
        self.publish(f"{self.kubectl}.sha256", digest(PROGRAM))
        with self.assertRaisesRegex(SetupError, "checksum"):
            binaries.kubernetes("kubectl", "1.29")
        self.assertEqual(list((self.root / "draino").rglob("kubectl")), [])

    def test_a_missing_download_says_what_to_do(self):
        with self.assertRaisesRegex(SetupError, "404.*KUBEBUILDER_ASSETS"):
            binaries.kubernetes("kubectl", "1.29")


class WithClusterTest(unittest.TestCase):
    def test_a_signal_removes_the_servers_and_their_files(self):
        script = 'kubectl get namespace default >&2 && echo "$DRAINO_CLUSTER_DIR" && exec sleep 600'
        command = [SOURCE_DIR / "scripts" / "with-cluster", "sh", "-c", script]
        with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as wrapper:
            directory = wrapper.stdout.readline().strip()
            self.assertTrue(directory)
            children = Path(f"/proc/{wrapper.pid}/task/{wrapper.pid}/children")
            pids = children.read_text().split() if children.exists() else []
            wrapper.send_signal(signal.SIGINT)
        self.assertEqual(wrapper.returncode, 128 + signal.SIGINT)
        self.assertFalse(Path(directory).exists())
        self.assertEqual([pid for pid in pids if Path("/proc", pid).exists()], [])


class KubeletTest(ClusterTest):
    def test_it_holds_pods_as_told_and_carries_on_after_an_api_server_restart(self):
        namespace, dead = unique("kubelet"), unique("dead")
        self.api.create(objects.tenant(namespace))
        self.addCleanup(self.api.delete, "Pod", namespace=namespace, options={"gracePeriodSeconds": 0})
        self.kubelet.set_dead(dead)
        self.kubelet.delay_ready(namespace, "late")
        self.cluster.restart_api_server()
        for name, node in (("lost", dead), ("late", "alive"), ("prompt", "alive")):
            self.api.create(objects.pod(name, namespace, node))

        def pod(name):
            return self.api.find("Pod", name, namespace)

        wait_for("the prompt pod", lambda: objects.is_ready(pod("prompt")))
        wait_for("the late pod to run", lambda: pod("late")["status"]["phase"] == "Running")
        self.assertFalse(objects.is_ready(pod("late")))
        self.assertEqual(pod("lost")["status"]["phase"], "Pending")

        self.kubelet.delay_ready(namespace, "late", 0)
        wait_for("the late pod", lambda: objects.is_ready(pod("late")))
        self.api.delete("Pod", "lost", namespace)
        self.api.delete("Pod", "prompt", namespace)
        wait_for("the prompt pod to go", lambda: not pod("prompt"))
        self.assertTrue(pod("lost"))
        self.kubelet.set_dead(dead, False)
        wait_for("the lost pod to go", lambda: not pod("lost"))
