"""What the service asks of the API server, by the server's audit log."""

from harness import ANY_BAD_NODE, ServiceTest
from localcluster import objects


class FootprintTest(ServiceTest):
    def writes(self):
        requests = self.installation.requests()
        return [each for each in requests if each.is_write and each.resource not in ("events", "leases")]

    def wait_for_lease_renewals(self, count):
        target = len(self.installation.requests("update", "leases")) + count
        self.wait(f"{count} Lease renewals", lambda: len(self.installation.requests("update", "leases")) >= target)

    def pod_with_a_device(self, team):
        container = {"name": "app", "image": "app", "resources": {"limits": {"example.com/gpu": "1"}}}
        self.api.create(objects.pod("gpu", team, containers=[container]))

    def test_volumes_and_devices_are_watched_from_the_first_pod_that_has_one(self):
        def listed():
            asked = {each.resource for each in self.installation.requests("list")}
            return asked & {"volumeattachments", "persistentvolumes", "resourceslices"}

        self.start()
        team = self.namespace()
        self.settle()
        self.assertEqual(listed(), {"volumeattachments"})
        self.api.create(objects.pod("db", team, volumes=[{"name": "data", "persistentVolumeClaim": {"claimName": "d"}}]))
        self.settle()
        self.assertEqual(listed(), {"volumeattachments", "persistentvolumes"})
        self.pod_with_a_device(team)
        self.wait("the devices to be listed", lambda: "resourceslices" in listed())

    def test_fifty_tenants_share_one_watch_of_each_kind(self):
        self.start(defaultAllowedNodes="tenant={namespace}")
        tenants = [self.namespace() for _ in range(50)]
        nodes = [self.node(tenant) for tenant in tenants]
        for tenant, node in zip(tenants, nodes):
            self.write_policy(tenant, ANY_BAD_NODE)
            self.set_condition(node)
        for tenant, node in zip(tenants, nodes):
            self.wait_for_report(tenant, node, "drained")

        for resource in ("nodes", "pods", "namespaces", "configmaps"):
            with self.subTest(resource=resource):
                watches = self.installation.requests("watch", resource)
                # A watch that ran to its time limit is reopened, so only those open at the same time count.
                first_ends = watches[0].time.timestamp() + int(watches[0].parameter("timeoutSeconds"))
                self.assertEqual(len([each for each in watches if each.time.timestamp() < first_ends - 1]), 1)
                # A list of one object only asks for the server's version.
                lists = self.installation.requests("list", resource)
                self.assertEqual(len([each for each in lists if each.parameter("limit") != "1"]), 1)

    def test_an_api_that_the_cluster_lacks_is_named_once_and_drains_go_on(self):
        self.start()
        self.pod_with_a_device(self.namespace())
        self.settle()
        groups = self.api.request("GET", "/apis")["groups"]
        served = {version["groupVersion"] for group in groups for version in group["versions"]}
        named = [record["api"] for record in self.service.logs() if "api" in record]
        self.assertEqual(named, list({"resource.k8s.io/v1"} - served))

    def test_only_config_maps_of_the_right_name_are_fetched(self):
        self.start(configName="node-policy")
        team = self.namespace(grant="*")
        self.api.create(objects.policy(team, ANY_BAD_NODE))
        self.api.create(objects.policy(team, ANY_BAD_NODE, name="node-policy"))
        self.wait_for_event(team, "node-policy", "ConfigAccepted")
        self.assertEqual({each.name for each in self.installation.requests(resource="configmaps")}, {"node-policy"})
        self.assertEqual(self.status(team), {})

    def test_nothing_is_written_while_nothing_changes_nor_after_a_restart(self):
        self.start()
        team = self.tenant(ANY_BAD_NODE + "protectedPodAnnotations: [keep]")
        rejected = self.tenant("nonsense: true")
        healthy, drained, incomplete = (self.node(team) for _ in range(3))
        self.pod(team, incomplete, annotations={"keep": "true"})
        self.fail_node(drained)
        self.set_condition(incomplete)
        self.wait_for_report(team, drained, "drained")
        self.wait_for_report(team, incomplete, "incomplete")
        self.wait_for_status(team, selectedNodes=3, outsideGrant=0)
        self.wait_for_status(rejected, accepted=False)
        self.wait_for_lease_renewals(2)
        before = self.writes()

        for second in range(10):
            heartbeat = {"type": "Ready", "lastHeartbeatTime": objects.timestamp(-second)}
            for node in (healthy, drained, incomplete):
                self.api.set_condition(node, heartbeat)
            self.wait_for_lease_renewals(1)
        self.assertEqual(self.writes(), before)

        self.restart()
        self.wait_for_lease_renewals(10)
        self.assertEqual(self.writes(), before)
