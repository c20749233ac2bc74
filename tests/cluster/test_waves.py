"""A patch is proved on a canary and then zone by zone, and the forecast says so beforehand."""

import json
from datetime import datetime, timedelta, timezone

from localcluster import add_ons, objects
from patching import PatchingTest
from turns import ROLL, window

MANY_AT_ONCE = {**ROLL, "maxConcurrentDrains": 10}


class WaveTest(PatchingTest):
    def zones_out(self, nodes):
        """At each moment of the timeline."""
        moments = self.timeline.moments()
        return [{nodes.index(node) % 3 for node in nodes if moment.is_cordoned(node)} for moment in moments]

    def test_one_node_goes_first_and_then_one_zone_at_a_time_through_a_killed_leader(self):
        self.start()
        team = self.team()
        nodes = self.zoned_pool(team, 9)
        self.record_from_now()
        self.agent.never_return.update(nodes)
        self.edit(team, **MANY_AT_ONCE)
        for wave, zone in ((nodes[:1], "a"), (nodes[3::3], "a"), (nodes[1::3], "b"), (nodes[2::3], "c")):
            for node in wave:
                self.wait_for_reboot(node)
            self.crash()
            self.wait_for_roll(team, wave=zone)
            self.assertEqual([node for node in nodes if self.is_cordoned(node)], wave)
            for node in wave:
                self.agent.boot(node)
        self.wait_for_roll(team, done=9)
        self.assertEqual(max(map(len, self.zones_out(nodes))), 1)

    def test_with_a_soak_a_patch_that_kills_its_node_later_reaches_only_one(self):
        self.start()
        team = self.team()
        canary, *others = self.pool(team, 10)
        self.record_from_now()
        self.edit(team, **MANY_AT_ONCE, soak="1h", settleTimeout="2s")
        self.wait_until_back(canary)
        self.crash()
        self.wait_for_why(others, "soak")
        self.set_condition(canary, "Ready", "Unknown")
        self.wait_for_halt(team, canary, "node-unwell", others)
        self.assertRegex(self.drainoctl("plan", status=(0, 1)), rf"{canary} +none +- +- +its turn")
        self.edit(team, **MANY_AT_ONCE, soak="0s", settleTimeout="2s")
        self.wait_for_why(others, "halted")
        self.assertEqual(self.ever_taken([canary, *others]), [canary])

    def test_production_goes_after_staging(self):
        self.start()
        team = self.team()
        (production,), (staging,) = self.pool(team, 1, {"env": "prod"}), self.pool(team, 1, {"env": "staging"}, 1)
        self.agent.never_return.add(staging)
        configs = [{"name": env, "nodeSelector": f"env={env}", **ROLL} for env in ("staging", "prod")]
        configs[1]["after"] = ["staging"]
        self.write_policy(team, json.dumps({"configs": configs}))
        self.wait_for_reboot(staging)
        self.wait_for_why([production], "after")
        self.agent.boot(staging)
        self.wait_until_back(staging, production)

    def test_a_roll_that_would_miss_its_date_warns_and_raises_the_metric_of_its_alert(self):
        self.start()
        team = self.team()
        self.pool(team, 3)
        tomorrow = datetime.now(timezone.utc) + timedelta(days=1)
        self.edit(team, **ROLL, drainBuffer="2d", finishBy=f"{tomorrow:%Y-%m-%d %H:%M} +02:00")
        self.wait_for_roll(team, done=1, late=True)
        self.assertGreater(objects.parse_time(self.roll(team)["finishesAt"]), tomorrow + timedelta(days=2))
        self.assertIn("finishBy", " ".join(self.status(team)["warnings"]))
        self.wait("the metric", lambda: self.service.metrics().get(f'draino_late_rolls{{tenant="{team}"}}') == 1)


class ForecastTest(PatchingTest):
    def test_a_tenant_gets_the_admins_forecast_and_nothing_of_its_neighbours(self):
        self.start()
        team, guest = self.team(), self.owner({"selector": "app=none", "evict": True})
        nodes = self.zoned_pool(team, 6)
        self.api.create(objects.deployment("secret", guest, 2, nodeSelector={"tenant": team}))
        self.wait_for_ready_pods(guest, "secret", 2)
        self.edit(team, **{**ROLL, "maxConcurrentDrains": 2}, dryRun=True, drainBuffer="1h")
        plan = "plan", "-n", team, "--assume=action=5m,podStart=0s,podStop=0s"
        (admins,) = self.drainoctl_json(*plan)["forecasts"]
        self.become(team)
        answer = self.drainoctl_json(*plan)
        (tenants,) = answer["forecasts"]
        for forecast in (admins, tenants):
            self.assertAlmostEqual(forecast["seconds"], 5 * 3600 + 300, delta=5)
            self.assertEqual([forecast[key] for key in ("limitedBy", "nodes", "neverDrained")], ["drainBuffer", 6, []])
        self.assertNotIn("secret", json.dumps(answer))
        self.assertNotIn(guest, json.dumps(answer))
        self.assertEqual([node for node in nodes if self.is_cordoned(node)], [])


class DeadlineTest(PatchingTest):
    def test_two_minutes_empty_a_node_through_a_closed_window_a_halt_and_a_killed_leader_and_break_no_budget(self):
        self.start()
        team = self.team()
        failed, doomed = self.pool(team, 2)
        self.cordon(failed)
        self.deploy(team, "web", 3, {"terminationGracePeriodSeconds": 600})
        self.budget(team, "web", max_unavailable=1)
        self.pool(team, 1, add_ons.zone(0), first=2)
        self.agent.never_return.add(failed)
        keys = {**ROLL, "notices": True, "drainBuffer": "10m", "settleTimeout": "2s", "maxGracePeriod": "10m"}
        self.edit(team, **keys)
        self.wait_for_reboot(failed)
        self.agent.boot(failed)
        self.wait_for_roll(team, done=1)
        self.set_condition(failed, "Ready", "Unknown")
        self.wait_for_halt(team, failed, "node-unwell")
        self.edit(team, **{**keys, "settleTimeout": "15m"}, windows=window(6))

        outages, deadline = self.watch_outages(), datetime.now(timezone.utc) + timedelta(minutes=2)
        self.kubelet.delay_ready(team)
        self.annotate_node(doomed, {"draino/deadline": deadline.isoformat(timespec="seconds")})
        self.wait("one pod to go", lambda: len(self.api.items("Pod", team, fields=f"spec.nodeName={doomed}")) == 2)
        self.crash()
        self.kubelet.delay_ready(team, seconds=0)
        self.wait_for_state(doomed, "drained")
        evictions = [each for each in self.installation.requests("create", "pods/eviction") if each.namespace == team]
        ends = [each.time + timedelta(seconds=each.body["deleteOptions"]["gracePeriodSeconds"]) for each in evictions]
        self.assertLessEqual(max(ends), deadline)
        self.assertEqual((outages.fewest_ready(f"{team} Deployment/web"), self.agent.reboots[doomed]), (2, 0))

        self.annotate_node(doomed, {"draino/deadline": None})
        self.wait(f"{doomed} to be put back", lambda: not self.is_cordoned(doomed))
