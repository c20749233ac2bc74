"""The Helm chart, without the service."""

import json
import re
import tempfile
import unittest

import yaml

from harness import ANY_BAD_NODE, BAD, UNLIMITED, ClusterTest, ServiceTest
from localcluster import ApiError, ControlPlane, Installation, SetupError, binaries, objects, wait_for
from localcluster.installation import CHART
from localcluster.process import run
from localcluster.replica import SOURCE_DIR

LEASES = "coordination.k8s.io"
POD_PATCH_RIGHTS = [
    ("patch", "pods", "default"),
    ("watch", "services"),
    ("watch", "resourcequotas"),
]
POLICY_SCHEMA = json.loads((SOURCE_DIR / "configs" / "policy.schema.json").read_text())
POLICY_KEYS = POLICY_SCHEMA["definitions"]["policy"]["properties"]


def render(version="1.34.0", namespace="ops", **values):
    place = [f"--namespace={namespace}", f"--kube-version={version}"]
    command = [binaries.helm(), "template", "draino", CHART, *place, "--values=-"]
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
            ({"defaults": {"capacityCheck": False}}, ["--capacity-check=off"]),
            (
                {"defaults": {"settleTimeout": "5m", "maxFailed": 0, "loadBalancerDelay": "30s"}},
                ["--load-balancer-delay=30s", "--max-failed=0", "--settle-timeout=5m"],
            ),
            ({"clusterLimits": {"maxCordoned": 0}}, ["--cluster-max-cordoned=0"]),
            ({"clusterLimits": {"evictionRate": 0.5}}, ["--eviction-rate=0.5"]),
            ({"defaultAllowedNodes": "t={namespace}"}, ["--default-allowed-nodes=t={namespace}"]),
            ({"allowPodPatch": True, "surgeTimeout": "5m"}, ["--allow-pod-patch", "--surge-timeout=5m"]),
            ({"finishLimit": "2d"}, ["--finish-limit=2d"]),
            ({"handshakeLimit": "2h", "protectionLimit": "1d"}, ["--handshake-limit=2h", "--protection-limit=1d"]),
            ({"volumeDetachTimeout": 0}, ["--volume-detach-timeout=0"]),
            ({"alertmanagerWarmUp": "5m"}, ["--alertmanager-warm-up=5m"]),
            ({"maintenanceLeases": {"namespace": "leases"}}, ["--maintenance-lease-namespace=leases"]),
            ({"maintenanceLeases": {"enabled": False}}, ["--maintenance-lease-namespace="]),
            ({"maxAllowedNodes": "*"}, ["--max-allowed-nodes=*"]),
            ({"webhook": {"secretName": "chat"}}, ["--webhook-url-file=/etc/draino/webhook/url"]),
            (
                {"alertmanagerUrl": "http://am:9093", "defaults": {"holdOnAlerts": ['a="b"']}},
                ["--alertmanager-url=http://am:9093", '--hold-on-alert=a="b"'],
            ),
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
            ({"tenants": {"a": "name: a"}, "configName": ""}, "needs a configName"),
            ({"extraArgs": {"dry-run": False}}, "turned that mode on"),
            ({"extraArgs": ["--skip-drain=false"]}, "turned that mode on"),
            ({"extraArgs": ["--config-name=other"]}, "set configName"),
            ({"extraArgs": ["--allow-pod-patch"]}, "set allowPodPatch"),
            ({"surgeTimeout": "never"}, "surgeTimeout"),
            ({"webhook": {"url": "https://example.com"}}, "url"),
            *(({key: None}, f"(?s)specifications of the schema.*{key}") for key in ("caBundle", "fence", "webhook")),
            ({"defaults": {"holdOnAlerts": ["a=b"]}}, "needs an alertmanagerUrl"),
        ):
            with self.subTest(values=values), self.assertRaisesRegex(SetupError, pattern):
                render(**values)

    def test_no_image_is_pulled_until_one_is_named(self):
        self.assertEqual(pod_spec()["containers"][0]["imagePullPolicy"], "Never")
        (container,) = pod_spec(image={"repository": "example.com/draino", "tag": 1234567})["containers"]
        self.assertEqual(container["image"], "example.com/draino:1234567")
        self.assertEqual(container["imagePullPolicy"], "IfNotPresent")

    def test_every_key_of_a_policy_has_a_value(self):
        values = json.loads((CHART / "values.schema.json").read_text())["properties"]
        offered = {*values, *values["platformPolicy"]["properties"], *values["defaults"]["properties"]}
        self.assertEqual(POLICY_KEYS.keys() - offered, {"name"})

    def test_the_monitor_finds_the_service_which_finds_the_pods_and_names_the_alerts_job(self):
        on = {"enabled": True}
        found = render(fullnameOverride="drainer", metrics={"serviceMonitor": on, "alerts": on})
        monitor, service = found["ServiceMonitor"]["spec"], found["Service"]
        pod = found["Deployment"]["spec"]["template"]
        self.assertLessEqual(monitor["selector"]["matchLabels"].items(), service["metadata"]["labels"].items())
        self.assertLessEqual(service["spec"]["selector"].items(), pod["metadata"]["labels"].items())
        (port,) = service["spec"]["ports"]
        self.assertEqual(monitor["endpoints"][0]["port"], port["name"])
        self.assertEqual(port["targetPort"], pod["spec"]["containers"][0]["ports"][0]["name"])
        expressions = " ".join(rule["expr"] for rule in found["PrometheusRule"]["spec"]["groups"][0]["rules"])
        self.assertEqual(set(re.findall(r'job="(.*?)"', expressions)), {service["metadata"]["name"]})

    def test_a_network_policy_with_no_peers_admits_none(self):
        policy = render(networkPolicy={"enabled": True, "metricsFrom": []})["NetworkPolicy"]["spec"]
        self.assertIn("Ingress", policy["policyTypes"])
        self.assertNotIn("ingress", policy)

    def test_a_single_replica_gets_no_disruption_budget(self):
        self.assertIn("PodDisruptionBudget", render())
        self.assertNotIn("PodDisruptionBudget", render(replicaCount=1))

    def test_no_user_is_named_so_that_openshift_can_assign_one_and_the_images_is_not_root(self):
        self.assertNotRegex(json.dumps(pod_spec()), "runAsUser|runAsGroup|fsGroup")
        self.assertTrue(pod_spec()["securityContext"]["runAsNonRoot"])
        # The kubelet can tell that a user is not root only by its number.
        self.assertRegex((SOURCE_DIR / "Dockerfile").read_text(), r"(?m)^USER [1-9]\d*:")

    def test_the_priority_is_critical_wherever_the_chart_can_have_that_admitted(self):
        own_roles = {"rbac": {"create": False}}
        for values, priority, quota in (
            ({}, "system-cluster-critical", True),
            ({"namespace": "kube-system"}, "system-cluster-critical", False),
            ({"namespace": "kube-system", **own_roles}, "system-cluster-critical", False),
            (own_roles, None, False),
            ({"priorityClassName": ""}, None, False),
            ({"priorityClassName": "mine"}, "mine", False),
        ):
            with self.subTest(values=values):
                found = render(**values)
                self.assertEqual(found["Deployment"]["spec"]["template"]["spec"].get("priorityClassName"), priority)
                self.assertEqual("ResourceQuota" in found, quota)

    def test_an_admins_own_service_account_replaces_the_charts(self):
        rbac = {"create": False, "serviceAccountName": "mine"}
        self.assertEqual(set(render(rbac=rbac)), {"Deployment", "NetworkPolicy", "PodDisruptionBudget"})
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

    def test_planetlabs_drainos_values_install(self):
        old = {
            "dryRun": False,
            "conditions": {},
            "extraArgs": {},
            "replicaCount": 1,
            "image": {"repository": "example.com/draino", "tag": "abc1234", "pullPolicy": "Always"},
            "resources": {"limits": {"cpu": "200m"}},
            "rbac": {"create": True, "serviceAccountName": None},
            "podAnnotations": {"prometheus.io/scrape": "true"},
            "podLabels": {"team": "ops"},
            "tolerations": [{"operator": "Exists"}],
            "affinity": {},
            "securityContext": {"fsGroup": 101, "runAsUser": 100, "privileged": False, "readOnlyRootFilesystem": True},
        }
        installation = self.install(old)
        spec = self.api.get("Deployment", installation.name, installation.namespace)["spec"]["template"]["spec"]
        self.assertEqual((spec["securityContext"]["runAsUser"], spec["tolerations"]), (100, old["tolerations"]))
        self.assertIs(spec["containers"][0]["securityContext"]["privileged"], False)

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
        self.assertTrue(installation.may("patch", "leases", own, f"{installation.name}-rolls", LEASES))
        for request in (
            ("patch", "leases", own, "kube-scheduler", LEASES),
            ("patch", "daemonsets", "default", "any", "apps"),
            ("get", "secrets", own, "any"),
            ("list", "secrets"),
            ("list", "configmaps"),
            ("list", "leases", "medik8s-leases", "", LEASES),
            ("patch", "configmaps", "default", "other"),
            ("create", "configmaps", "default"),
            ("delete", "pods", "default", "any"),
            *POD_PATCH_RIGHTS,
            ("delete", "nodes", "", "any"),
            ("patch", "namespaces", "", "default"),
            ("update", "leases", own, "kube-scheduler", LEASES),
            ("update", "leases", "kube-node-lease", installation.name, LEASES),
        ):
            with self.subTest(request=request):
                self.assertFalse(installation.may(*request))

    def test_an_upgrade_that_reuses_values_adds_the_rights_for_pods_together_with_their_fence(self):
        installation = self.install({"allowPodPatch": None})
        fences = len(installation.fence())
        installation.helm("upgrade", installation.name, str(CHART), "--reuse-values", "--set=allowPodPatch=true")
        wait_for("the new rights", lambda: all(installation.may(*right) for right in POD_PATCH_RIGHTS))
        self.assertEqual((fences, len(installation.fence())), (2, 3) if fences else (0, 0))
        self.assertFalse(installation.may("patch", "deployments", "default", "any", "apps"))
        self.assertFalse(installation.may("delete", "pods", "default", "any"))

    def test_the_command_in_its_notes_prints_a_long_status_whole(self):
        installation, status = self.install({}), json.dumps({"warnings": ["long " * 100]})
        metadata = {"annotations": {"draino/status": status}}
        self.api.create(objects.manifest("ConfigMap", objects.CONFIG_NAME, installation.namespace, metadata))
        self.stack.callback(self.api.delete, "ConfigMap", objects.CONFIG_NAME, installation.namespace)
        (command,) = re.findall(r"kubectl .* configmap .*", installation.helm("get", "notes", installation.name))
        command = command.replace("NAMESPACE", installation.namespace)
        self.assertEqual(run(["sh", "-c", command], self.cluster.environment()), status)


class LimitedPriorityTest(unittest.TestCase):
    def test_its_pods_are_admitted_where_critical_pods_need_a_quota(self):
        scope = {"scopeName": "PriorityClass", "operator": "In", "values": ["system-cluster-critical"]}
        limits = {
            "apiVersion": "apiserver.config.k8s.io/v1",
            "kind": "ResourceQuotaConfiguration",
            "limitedResources": [{"resource": "pods", "matchScopes": [scope]}],
        }
        plugins = [{"name": "ResourceQuota", "configuration": limits}]
        with tempfile.NamedTemporaryFile("w") as file:
            json.dump({"apiVersion": limits["apiVersion"], "kind": "AdmissionConfiguration", "plugins": plugins}, file)
            file.flush()
            flags = [f"--admission-control-config-file={file.name}"]
            plane = ControlPlane(controllers=("deployment", "replicaset", "resourcequota"), api_server_flags=flags)
            with plane as cluster, Installation(cluster):
                pod, *_ = wait_for("the pods", lambda: cluster.api.items("Pod", "draino"))
                self.assertEqual(pod["spec"]["priorityClassName"], "system-cluster-critical")
                with self.assertRaisesRegex(ApiError, "insufficient quota"):
                    cluster.api.create(objects.pod("other", "default", priorityClassName="system-cluster-critical"))


class OptionalPartsTest(ServiceTest):
    def test_the_service_takes_the_policy_values_that_are_not_plain_text(self):
        examples = {key: description["examples"][0] for key, description in POLICY_KEYS.items()}
        self.start(
            platformPolicy={key: examples[key] for key in ("nodeLabelExpr", "recyclePods")},
            defaults={key: examples[key] for key in ("protectedPods", "windows", "capacityCheck")},
        )
        for flag in ("node-label-expr", "recycle-pod", "protected-pod", "window", "capacity-check"):
            self.assertIn(f"--{flag}=", " ".join(self.installation.arguments))

    def test_an_upgrade_adds_edits_and_removes_the_optional_objects(self):
        as_text, as_map = self.namespace(grant="*"), self.namespace(grant="*")
        self.start()
        name, on = self.installation.name, {"enabled": True}
        parts = {**UNLIMITED, "metrics": {"service": on, "dashboard": on}, "networkPolicy": on}
        tenants = {as_text: ANY_BAD_NODE, as_map: {"name": "first", "nodeSelector": "*", "conditions": [BAD]}}
        self.installation.upgrade({**parts, "tenants": tenants})
        self.wait_for_status(as_text, accepted=True)
        self.wait_for_status(as_map, name="first")
        optional = [("Service", name), ("ConfigMap", f"{name}-dashboard")]
        *_, dashboard = [self.api.get(kind, each, name) for kind, each in optional]
        self.assertEqual(json.loads(dashboard["data"]["draino.json"])["title"], "draino")
        self.assertIn("egress", self.api.get("NetworkPolicy", name, name)["spec"])

        # By now the service has annotated the ConfigMaps that Helm owns.
        self.installation.upgrade({**UNLIMITED, "tenants": {as_map: {**tenants[as_map], "name": "second"}}})
        self.wait_for_status(as_map, name="second")
        self.assertIsNone(self.api.find("ConfigMap", objects.CONFIG_NAME, as_text))
        self.assertEqual([each for kind, each in optional if self.api.find(kind, each, name)], [])
        self.assertNotIn("egress", self.api.get("NetworkPolicy", name, name)["spec"])

    def test_helm_4_conflicts_with_a_tenants_edit_alone_and_forcing_it_keeps_the_status(self):
        team = self.namespace(grant="*")
        self.installation = self.install({**UNLIMITED, "tenants": {team: ANY_BAD_NODE}}, helm_version="4")
        self.service = self.installation.start_leader()
        self.wait_for_status(team, accepted=True)
        values = {**UNLIMITED, "tenants": {team: f"{ANY_BAD_NODE}name: admins"}}
        self.installation.upgrade(values)
        self.wait_for_status(team, name="admins")

        self.write_policy(team, f"{ANY_BAD_NODE}name: tenants")
        self.wait_for_status(team, name="tenants")
        with self.assertRaisesRegex(SetupError, r"1 conflict: .*\.data\.config\.yaml"):
            self.installation.upgrade(values)
        self.service.terminate()
        self.installation.upgrade(values, "--force-conflicts")
        self.assertIn("name: admins", self.api.get("ConfigMap", objects.CONFIG_NAME, team)["data"]["config.yaml"])
        self.assertIn("name: tenants", self.annotations(team)["draino/last-accepted"])
