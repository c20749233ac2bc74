"""How the service finds, reloads and answers tenants' ConfigMaps."""

import json

from harness import ANY_BAD_NODE, BAD, ServiceTest
from localcluster import objects

MISSPELT = 'nodeSelector: "*"\ncondtions: [NTPProblem]\n'


class PolicyTest(ServiceTest):
    def setUp(self):
        super().setUp()
        self.start()

    def test_an_accepted_policy_gets_a_status_and_an_event(self):
        team = self.tenant()
        self.node(team)
        status = self.wait_for_status(team, accepted=True, name="default", selectedNodes=1, nodes=[])
        self.assertEqual((status["version"], status["errors"]), (1, []))
        installation = self.installation
        self.assertEqual(status["installation"], {"namespace": installation.namespace, "name": installation.name})
        event = self.wait_for_event(team, objects.CONFIG_NAME, "ConfigAccepted")
        config_map = self.api.get("ConfigMap", objects.CONFIG_NAME, team)
        self.assertEqual(event["involvedObject"]["uid"], config_map["metadata"]["uid"], "kubectl describe looks by UID")

    def test_an_empty_policy_is_refused_and_touches_nothing(self):
        for text in ("", "{}", f"conditions: [{BAD}]", 'nodeSelector: "*"', f'nodeSelector: ""\nconditions: [{BAD}]'):
            with self.subTest(text=text):
                team = self.tenant(text)
                node = self.node(team)
                self.set_condition(node)
                self.assertTrue(self.wait_for_status(team, accepted=False)["errors"])
                self.assert_untouched(node)

    def test_a_bad_policy_is_refused_with_its_position_and_a_fix(self):
        team = self.tenant(MISSPELT)
        errors = json.dumps(self.wait_for_status(team, accepted=False)["errors"])
        self.assertRegex(errors, r"2:1.*condtions.*conditions")
        event = self.wait_for_event(team, objects.CONFIG_NAME, "ConfigRejected")
        self.assertEqual(event["type"], "Warning")
        self.assertIn("condtions", event["message"])

    def test_hostile_text_is_refused_and_other_tenants_are_still_served(self):
        bomb = "a0: &a0 [x, x]\n" + "".join(f"a{n}: &a{n} [*a{n - 1}, *a{n - 1}]\n" for n in range(1, 60))
        for text in (",", "&x [*x]", bomb, "[" * 60_000, "#" * 900_000, 'a"\\\x1b[31m\u2028: 1', "k: 1\n" * 10_000):
            with self.subTest(text=text[:20]):
                self.assertTrue(self.wait_for_status(self.tenant(text), accepted=False)["errors"])
        self.settle()

    def test_an_edit_takes_effect_without_a_restart(self):
        team = self.tenant()
        node = self.node(team)
        self.set_condition(node, "NTPProblem")
        self.assert_untouched(node)
        self.write_policy(team, 'nodeSelector: "*"\nconditions: [NTPProblem]')
        self.wait_for_state(node, "drained")

    def test_a_bad_edit_does_not_disturb_a_running_drain(self):
        team = self.tenant(ANY_BAD_NODE + "evictDaemonSetPods: true")
        node = self.node(team)
        slow, last = self.pod(team, node, "slow"), self.pod(team, node, owner="DaemonSet")
        self.kubelet.delay_exit(team, slow)
        self.fail_node(node)
        self.wait_for_eviction(slow)

        self.write_policy(team, MISSPELT)
        self.wait_for_status(team, accepted=False)
        self.kubelet.delay_exit(team, slow, 0)
        self.wait_for_eviction(last)
        self.wait_for_state(node, "drained")

    def test_the_last_accepted_text_stays_in_force_across_a_restart(self):
        team = self.tenant()
        self.wait("the accepted text to be saved", lambda: "draino/last-accepted" in self.annotations(team))
        self.restart(while_down=lambda: self.write_policy(team, MISSPELT))
        self.wait_for_status(team, accepted=False)
        node = self.node(team)
        self.set_condition(node)
        self.wait_for_state(node, "drained")

    def test_the_caches_are_synced_only_once_every_slow_policy_is_read(self):
        teams = {self.namespace() for _ in range(20)}
        slow = f"conditions: [{', '.join(f'C{index}' for index in range(8000))}]"
        self.restart(while_down=lambda: [self.write_policy(team, slow) for team in teams])
        self.service.wait_for_log(msg="caches synced")
        logs = self.service.logs()
        synced = [line["msg"] for line in logs].index("caches synced")
        self.assertLessEqual(teams, {line.get("tenant") for line in logs[:synced]})

    def test_deleting_the_policy_stops_its_evictions(self):
        team = self.tenant(ANY_BAD_NODE + "evictDaemonSetPods: true")
        node = self.node(team)
        slow, last = self.pod(team, node, "slow"), self.pod(team, node, owner="DaemonSet")
        self.kubelet.delay_exit(team, slow)
        self.fail_node(node)
        self.wait_for_eviction(slow)

        self.api.delete("ConfigMap", objects.CONFIG_NAME, team)
        self.settle()
        self.kubelet.delay_exit(team, slow, 0)
        self.wait("the slow pod to go", lambda: not self.api.find("Pod", slow, team))
        self.assert_not_evicted(last)

    def test_several_policies_in_one_config_map_each_mind_their_own_pool(self):
        team = self.tenant(
            f"""
            configs:
              - {{name: web, nodeSelector: pool=web, conditions: [{BAD}]}}
              - {{name: db, nodeSelector: pool=db, conditions: [{BAD}], skipDrain: true}}
            """
        )
        web, db = self.node(team, {"pool": "web"}), self.node(team, {"pool": "db"})
        self.set_condition(db)
        self.set_condition(web)
        self.wait_for_report(team, web, "drained")
        self.wait_for_report(team, db, "cordoned")
        self.assertCountEqual([config["name"] for config in self.status(team)["configs"]], ["web", "db"])


class ChartValuesTest(ServiceTest):
    def test_the_default_values_touch_no_node(self):
        self.start(base={})
        team = self.tenant(grant=None)
        nodes = [self.node(team) for _ in range(3)]
        self.set_condition(nodes[0])
        self.set_condition(nodes[1], "Ready", "False")
        self.assert_untouched(*nodes)

    def test_the_platform_policy_needs_no_grant_and_no_tenant(self):
        self.start(configName="", conditions=[BAD], platformPolicy={"nodeSelector": "pool=general"})
        node, outside = self.node("none", {"pool": "general"}), self.node("none")
        self.set_condition(outside)
        self.set_condition(node)
        self.wait_for_state(node, "drained")
        self.assertIsNone(self.state(outside))
        self.assertEqual(self.installation.requests(resource="configmaps"), [])

    def test_flags_are_defaults_that_a_tenant_can_override(self):
        self.start(defaults={"maxGracePeriod": "40s"})
        for extra, expected in (("", 40), ("maxGracePeriod: 50s", 50)):
            team = self.tenant(ANY_BAD_NODE + extra)
            node = self.node(team)
            pod = self.pod(team, node, terminationGracePeriodSeconds=600)
            self.fail_node(node)
            self.assertEqual(self.wait_for_eviction(pod).body["deleteOptions"]["gracePeriodSeconds"], expected)

    def test_a_dry_run_binds_every_tenant(self):
        self.start(dryRun=True)
        team = self.tenant(ANY_BAD_NODE + "dryRun: false")
        node = self.node(team)
        self.set_condition(node)
        self.wait("the node to be reported", lambda: node in json.dumps(self.status(team)))
        self.assertEqual(self.installation.requests("patch", "nodes"), [])

    def test_the_service_takes_every_flag_that_the_chart_can_render(self):
        kinds = ("DaemonSet", "StatefulSet", "EmptyDir", "Unreplicated")
        self.start(
            dryRun=True,
            conditions=["Ready=Unknown,10m", BAD],
            platformPolicy=dict(nodeSelector="a in (b,c)", nodeLabels=["d=e"], taints=["f=g"], heartbeatTimeout="5m"),
            defaults=dict(
                {f"evict{kind}Pods": True for kind in kinds},
                protectedPodAnnotations=["a", "b=c"],
                maxGracePeriod="1m",
                skipDrain=True,
                uncordonAfter="never",
                forceDeleteAfter="1h",
            ),
            defaultAllowedNodes="tenant={namespace}",
            maxAllowedNodes="*",
            clusterLimits=dict(
                maxConcurrentDrains=3,
                evictionRate=2.5,
                unhealthyZoneThreshold="60%",
                breakerCooldown="1m",
                nodeStartupGracePeriod="1m",
                gracePeriodLimit="1h",
                evictionHeadroom="10s",
            ),
            allowForceDelete=True,
            leaderElection={"leaseDuration": "30s", "renewDeadline": "20s"},
            extraArgs={"debug": None},
        )
        self.wait("readiness", lambda: self.service.get("/readyz")[0] == 200)
