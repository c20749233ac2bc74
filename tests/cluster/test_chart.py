"""The Helm chart, without the service."""

import json
import unittest

import yaml

from harness import ClusterTest
from localcluster import SetupError, binaries, objects
from localcluster.installation import CHART
from localcluster.process import run

LEASES = "coordination.k8s.io"


def render(**values):
    command = [binaries.helm(), "template", "draino", CHART, "--namespace=ops", "--kube-version=1.34.0", "--values=-"]
    return {item["kind"]: item for item in yaml.safe_load_all(run(command, stdin=json.dumps(values))) if item}


def pod_spec(**values):
    return render(**values)["Deployment"]["spec"]["template"]["spec"]


def added_arguments(**values):
    usual = pod_spec()["containers"][0]["args"]
    return [argument for argument in pod_spec(**values)["containers"][0]["args"] if argument not in usual]


class RenderingTest(unittest.TestCase):
    def test_the_default_arguments_hold_no_trigger_and_no_grant(self):
        expected = ["--config-name=draino-config", "--leader-election-token-name=draino", "--listen=:10002"]
        self.assertEqual(pod_spec()["containers"][0]["args"], [*expected, "--namespace=ops"])

    def test_values_become_flags(self):
        for values, expected in (
            ({"dryRun": False, "defaults": {"skipDrain": False}}, []),
            ({"dryRun": True, "defaults": {"skipDrain": True}}, ["--dry-run", "--skip-drain"]),
            ({"conditions": ["Ready=Unknown,10m", "true"]}, ["Ready=Unknown,10m", "true"]),
            ({"platformPolicy": {"nodeLabels": ["a=b", "c"]}}, ["--node-label=a=b", "--node-label=c"]),
            ({"defaults": {"drainBuffer": 0}}, ["--drain-buffer=0"]),
            ({"defaults": {"evictEmptyDirPods": True}}, ["--evict-emptydir-pods"]),
            ({"defaults": {"maxCordoned": 2000000}}, ["--max-cordoned=2000000"]),
            ({"clusterLimits": {"maxCordoned": 0}}, ["--cluster-max-cordoned=0"]),
            ({"clusterLimits": {"evictionRate": 0.5}}, ["--eviction-rate=0.5"]),
            ({"defaultAllowedNodes": "t={namespace}"}, ["--default-allowed-nodes=t={namespace}"]),
            ({"maxAllowedNodes": "*"}, ["--max-allowed-nodes=*"]),
            ({"extraArgs": ["--debug", '--x=a: "b" #\n- c']}, ["--debug", '--x=a: "b" #\n- c']),
            ({"extraArgs": {"debug": "", "node-label": ["a", "b"]}}, ["--debug", "--node-label=a", "--node-label=b"]),
        ):
            with self.subTest(values=values):
                self.assertEqual(added_arguments(**values), expected)

    def test_bad_values_are_refused_by_name(self):
        for values, pattern in (
            ({"dryrun": True}, "dryrun"),
            ({"dryRun": "false"}, "dryRun"),
            ({"defaults": {"drainBuffer": 10}}, "drainBuffer"),
            ({"clusterLimits": {"maxCordoned": "half"}}, "maxCordoned"),
            ({"extraArgs": {"dry-run": False}}, "turned that mode on"),
            ({"extraArgs": ["--skip-drain=false"]}, "turned that mode on"),
            ({"extraArgs": ["--config-name=other"]}, "set configName"),
        ):
            with self.subTest(values=values), self.assertRaisesRegex(SetupError, pattern):
                render(**values)

    def test_the_default_image_names_no_registry(self):
        self.assertNotIn("/", pod_spec()["containers"][0]["image"])

    def test_a_single_replica_gets_no_disruption_budget(self):
        self.assertIn("PodDisruptionBudget", render())
        self.assertNotIn("PodDisruptionBudget", render(replicaCount=1))

    def test_an_admins_own_service_account_replaces_the_charts(self):
        rbac = {"create": False, "serviceAccountName": "mine"}
        self.assertEqual(set(render(rbac=rbac)), {"Deployment", "PodDisruptionBudget"})
        self.assertEqual(pod_spec(rbac=rbac)["serviceAccountName"], "mine")


class InstallTest(ClusterTest):
    def test_helm_3_and_4_install_upgrade_and_uninstall_it(self):
        for version in ("3", "4"):
            with self.subTest(helm=version):
                installation = self.install({}, helm_version=version)
                self.assertIn(f"v{version}.", installation.helm("version", "--short"))
                installation.upgrade({"dryRun": True, "podLabels": {"team": "ops"}})
                self.assertIn("--dry-run", installation.arguments)
                self.stack.close()
                self.assertIsNone(self.api.find("ClusterRole", installation.name))

    def test_its_pod_meets_the_restricted_security_standard_with_a_read_only_root(self):
        installation = self.install({})
        namespace = installation.namespace
        restricted = {"pod-security.kubernetes.io/enforce": "restricted"}
        self.api.patch("Namespace", namespace, {"metadata": {"labels": restricted}})
        spec = self.api.get("Deployment", installation.name, namespace)["spec"]["template"]["spec"]
        pod = objects.manifest("Pod", "draino", namespace, spec=spec)
        pod = self.api.request("POST", f"/api/v1/namespaces/{namespace}/pods?dryRun=All", pod)
        self.assertTrue(pod["spec"]["containers"][0]["securityContext"]["readOnlyRootFilesystem"])

    def test_the_role_allows_nothing_beyond_the_job(self):
        installation = self.install({})
        own = installation.namespace
        self.assertTrue(installation.may("list", "configmaps", name="draino-config"))
        self.assertTrue(installation.may("update", "leases", own, installation.name, LEASES))
        for request in (
            ("get", "secrets", own, "any"),
            ("list", "secrets"),
            ("list", "configmaps"),
            ("patch", "configmaps", "default", "other"),
            ("create", "configmaps", "default"),
            ("delete", "pods", "default", "any"),
            ("patch", "pods", "default", "any"),
            ("delete", "nodes", "", "any"),
            ("patch", "namespaces", "", "default"),
            ("update", "leases", own, "kube-scheduler", LEASES),
            ("update", "leases", "kube-node-lease", installation.name, LEASES),
        ):
            with self.subTest(request=request):
                self.assertFalse(installation.may(*request))
