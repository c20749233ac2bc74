"""What a tenant is told, and how much its edits can make the service say."""

import json
import time

from harness import ANY_BAD_NODE, BAD, ServiceTest
from localcluster import objects


class TenantReportsTest(ServiceTest):
    def test_outside_grant_is_the_same_whatever_the_selector(self):
        self.start()
        team = self.tenant()
        self.node(team)
        secret, _ = self.node("other"), self.node("other")
        tests = [f"== '{secret}'", "== 'no-such-node'", "startsWith 'node-'"]
        label = "metadata.labels['kubernetes.io/hostname']"
        configs = [{"name": f"p{i}", "conditions": BAD, "nodeLabelExpr": f"{label} {t}"} for i, t in enumerate(tests)]
        self.write_policy(team, json.dumps({"configs": configs}))
        self.settle()
        self.wait("equal counts", lambda: [each["outsideGrant"] for each in self.status(team)["configs"]] == [2, 2, 2])

    def test_drain_scheduled_follows_what_a_cordoned_node_waits_for(self):
        self.start()
        team = self.tenant(ANY_BAD_NODE + "drainBuffer: 1h")
        first, waiting = self.node(team), self.node(team)
        self.set_condition(first)
        self.wait_for_state(first, "drained")
        self.set_condition(waiting)

        def scheduled():
            conditions = self.api.get("Node", waiting)["status"]["conditions"]
            return [each["status"] for each in conditions if each["type"] == "DrainScheduled"]

        self.wait("the drain to be scheduled", lambda: scheduled() == ["True"])
        self.settle()
        self.write_policy(team, ANY_BAD_NODE + "skipDrain: true")
        self.wait("the drain to be called off", lambda: scheduled() == ["False"])
        self.write_policy(team, ANY_BAD_NODE + "drainBuffer: 1h")
        self.wait("the drain to be scheduled again", lambda: scheduled() == ["True"])

    def test_the_status_counts_the_pods_that_it_may_not_name(self):
        self.start()
        team, guest = self.tenant(), self.namespace("guest")
        node = self.node(team)
        self.pod(guest, node, owner=None)
        self.fail_node(node)
        self.assertEqual(self.wait_for_report(team, node, "incomplete")["otherPods"], 1)

    def test_tenants_that_never_stop_editing_share_one_rate_of_writes_logs_and_lease_reads(self):
        self.start()
        restless = [self.namespace("restless") for _ in range(20)]
        honest = self.tenant()

        def edit(team, serial):
            config = objects.policy(team, ANY_BAD_NODE + f"name: p{serial}")
            if team in restless[::2]:
                forged = {"installation": {"namespace": team, "name": f"lease-{serial}"}}
                config["metadata"]["annotations"] = {"draino/status": json.dumps(forged)}
            self.api.apply(config)

        def counts():
            requests = [each for each in self.installation.requests() if each.namespace in restless]
            logs = [line for line in self.service.logs() if line.get("tenant") in restless]
            resources = [each.resource for each in requests]
            return [resources.count("configmaps"), resources.count("events"), resources.count("leases"), len(logs)]

        for serial in range(7):
            for team in restless:
                edit(team, serial)
        self.settle()
        started, before = time.monotonic(), counts()
        for serial in range(7, 40):
            for team in restless:
                edit(team, serial)
        self.write_policy(honest, ANY_BAD_NODE + "name: edited")
        self.wait_for_status(honest, name="edited")
        after = counts()
        # Each rate saves up one second's worth, and some requests were on their way.
        seconds = time.monotonic() - started + 2
        for rate, earlier, later in zip((10, 10, 5, 5), before, after):
            self.assertLessEqual(later - earlier, rate * seconds, (before, after, seconds))
        for team in restless:
            self.wait_for_status(team, name="p39")
