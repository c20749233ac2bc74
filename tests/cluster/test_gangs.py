"""A roll restarts each gang once, and lets jobs finish."""

import re

from localcluster import objects
from localcluster.gangs import MARKS, Gang, GangController
from patching import PatchingTest
from rewriting_relay import RewritingRelay
from turns import ROLL

TWO_AT_ONCE = {**ROLL, "maxConcurrentDrains": 2}


class GangTest(PatchingTest):
    def setUp(self):
        super().setUp()
        self.controller = GangController(self.api).__enter__()
        # It must stop before the test's pods are deleted, or it would make them anew.
        self.addCleanup(self.controller.__exit__)

    def gang(self, team, name, nodes, **options):
        gang = Gang(name, team, len(nodes), spec={"nodeSelector": {"tenant": team}}, **options)
        self.wait(f"{name} to be up", self.controller.add(gang, nodes).is_up)
        return gang

    def finish(self, team, nodes, *gangs):
        """Waits for the roll's end, and checks that each node and each gang has been down once."""
        self.wait_for_roll(team, done=len(nodes))
        self.wait("the gangs to be up", lambda: all(gang.is_up() for gang in gangs))
        self.assertEqual([gang.restarts for gang in gangs], [1] * len(gangs))
        self.assertEqual([self.agent.reboots[node] for node in nodes], [1] * len(nodes))

    def gangs_in_status(self, team):
        return {each["name"]: (each["state"], each["restarts"]) for each in self.roll(team).get("gangs", [])}


class RestartTest(GangTest):
    def test_with_spare_nodes_a_gang_goes_last_and_lands_on_patched_ones(self):
        self.start()
        team = self.team()
        nodes = self.pool(team, 6)
        gang = self.gang(team, "train", nodes[:3])
        self.agent.never_return.update(nodes[:3])
        self.edit(team, **TWO_AT_ONCE)
        self.wait("the gang to move", lambda: gang.restarts and gang.is_up())
        self.assertEqual(gang.nodes(), nodes[3:])
        for _ in range(3):
            self.agent.boot(self.wait("a reboot", lambda: [node for node in nodes if not self.is_ready(node)])[0])
        self.finish(team, nodes, gang)
        self.wait("its status", lambda: self.gangs_in_status(team) == {"JobSet/train": ("done", 1)})

    def test_in_a_full_pool_across_zones_the_actions_keep_to_their_limit(self):
        self.start()
        team = self.team()
        nodes = self.zoned_pool(team, 7)
        gangs = self.gang(team, "large", nodes[:4]), self.gang(team, "small", nodes[4:])
        self.edit(team, **TWO_AT_ONCE, dryRun=True)
        (forecast,) = self.drainoctl_json("plan", "-n", team)["forecasts"]
        told = {each["name"]: (each["nodes"], each["restarts"]) for each in forecast["gangs"]}
        self.assertEqual(told, {"JobSet/large": (nodes[:4], 1), "JobSet/small": (nodes[4:], 1)})
        self.record_from_now()
        self.edit(team, **TWO_AT_ONCE)
        self.finish(team, nodes, *gangs)
        down = [sum(not objects.is_ready(moment.nodes[node]) for node in nodes) for moment in self.timeline.moments()]
        self.assertLessEqual(max(down), 2)
        self.assertEqual(self.fewest_serving(nodes), 3)

    def test_gangs_that_share_nodes_or_could_land_on_each_others(self):
        self.start()
        team = self.team()
        nodes = self.pool(team, 5)
        places = {"left": nodes[:2], "right": nodes[1:3], "apart": nodes[3:]}
        gangs = [self.gang(team, name, own, cpu="3") for name, own in places.items()]
        self.edit(team, **TWO_AT_ONCE)
        self.finish(team, nodes, *gangs)

    def test_a_neighbour_that_can_run_only_on_the_gangs_nodes_keeps_a_replica_and_waits_for_no_surge(self):
        self.start()
        team = self.team()
        nodes = self.pool(team, 2)
        self.spread(team, objects.deployment, "web", 2)
        gang = self.gang(team, "train", nodes)
        self.record_from_now()
        self.edit(team, **TWO_AT_ONCE)
        self.finish(team, nodes, gang)
        self.assertEqual(self.fewest_ready(team, "web"), 1)

    def test_each_kind_of_mark(self):
        rewrites = {'"subdomain":"train-0"': '"schedulingGroup":{"podGroupName":"train-0"}'}
        self.start(self.stack.enter_context(RewritingRelay(self.cluster, rewrites)).flag)
        cases = []
        for kind in MARKS:
            team = self.team()
            nodes = self.pool(team, 2)
            cases.append((kind, team, nodes, self.gang(team, "train-0", nodes, kind=kind)))
            self.edit(team, **TWO_AT_ONCE, workloads=[{"gang": "example.com/job"}] if kind == "Other" else [])
        for kind, team, nodes, gang in cases:
            with self.subTest(kind):
                self.finish(team, nodes, gang)
                self.assertEqual(len(self.gangs_in_status(team)), 1)

    def test_the_leader_is_killed_at_each_step_of_the_turn(self):
        self.start()
        team = self.team()
        nodes = self.pool(team, 3)
        gang = self.gang(team, "train", nodes)
        self.daemons(team, 3)
        self.agent.never_return.update(nodes)
        self.kubelet.delay_exit(team, "train")
        self.edit(team, **ROLL, waitForJobs="1h")
        self.wait_for_why(nodes, "awaiting-jobs")
        self.crash()
        self.assertEqual(gang.restarts, 0)
        self.edit(team, **ROLL)
        self.wait("the eviction", lambda: gang.restarts)
        self.crash()
        self.kubelet.delay_ready(team, "train")
        self.kubelet.delay_exit(team, "train", 0)
        for count in range(1, 4):
            self.wait("a node to go down", lambda: sum(not self.is_ready(node) for node in nodes) == 1)
            self.crash()
            self.assertEqual(sum(self.agent.reboots[node] for node in nodes), count)
            (down,) = (node for node in nodes if not self.is_ready(node))
            self.crash(lambda: self.agent.boot(down))
        self.wait_for_why(nodes, "settling")
        self.crash()
        self.kubelet.delay_ready(team, "train", 0)
        self.finish(team, nodes, gang)

    def test_the_leader_is_killed_after_each_of_its_first_writes(self):
        # Those are the cordons, the notes of the gang on its nodes, and the evictions.
        self.start("--kube-api-qps=10", "--kube-api-burst=1")
        team = self.team()
        nodes = self.pool(team, 3)
        gang = self.gang(team, "train", nodes)
        self.edit(team, **ROLL)
        writes = 0
        while not gang.restarts:
            writes = self.wait("a write", lambda: (now := len(self.node_patches(*nodes))) > writes and now)
            self.crash()
        self.finish(team, nodes, gang)

    def test_a_replicated_service_never_has_two_groups_down(self):
        self.start()
        team = self.team()
        nodes = self.pool(team, 6)
        groups = [self.gang(team, f"llm-{n}", nodes[2 * n : 2 * n + 2], kind="LeaderWorkerSet") for n in range(3)]
        self.kubelet.delay_ready(team, seconds=1)
        self.record_from_now()
        self.edit(team, **{**ROLL, "maxConcurrentDrains": 6}, canary=0)
        self.wait("the second group to go", lambda: sum(group.restarts for group in groups) == 2)
        self.crash()
        self.finish(team, nodes, *groups)
        up = [sum(moment.ready_pods(team, group.name) == 2 for group in groups) for moment in self.timeline.moments()]
        self.assertEqual(min(up), 2)


class HeldTest(GangTest):
    def test_a_gang_that_is_too_large_loses_no_pod_and_names_each_limit(self):
        self.start()
        team = self.team()
        *nodes, plain = self.pool(team, 4)
        gang = self.gang(team, "train", nodes)
        self.budget(team, "train", min_available=1)
        self.edit(team, **TWO_AT_ONCE, maxCordoned=2)
        self.wait_until_back(plain)
        self.wait_for_reason(team, nodes[0], "raise maxCordoned (2) to 3")
        (told,) = self.drainoctl_json("audit", status=1)["gangs"]
        self.assertEqual((told["name"], told["nodes"], told["state"]), ("JobSet/train", nodes, "held"))
        self.edit(team, **TWO_AT_ONCE, maxCordoned=3)
        self.wait_for_reason(team, nodes[0], "PodDisruptionBudget train to 3")
        self.assert_not_evicted(*gang.pods)
        self.api.delete("PodDisruptionBudget", namespace=team)
        self.finish(team, [*nodes, plain], gang)


class JobTest(GangTest):
    def job(self, team, name, node):
        """Its controller is not running, and its pod has no mark of a gang."""
        (pod,) = self.gang(team, name, [node], kind="Other").pods
        return pod

    def test_one_job_ends_in_time_and_the_other_is_evicted_at_a_deadline_that_outlives_the_leader(self):
        self.start()
        team = self.team()
        nodes = self.pool(team, 2)
        # The cluster's last cordon slot is kept for faults.
        self.node("another")
        quick, slow = self.job(team, "quick", nodes[0]), self.job(team, "slow", nodes[1])
        self.edit(team, **ROLL, canary=0, waitForJobs="1h", workloads=[{"selector": "app=slow", "finish": "8s"}])
        message = self.wait_for_event(team, slow, "EvictionDeadline")["message"]
        deadline = objects.parse_time(re.search(r"\d{4}-\S+Z", message).group())
        self.wait_for_event(team, quick, "EvictionDeadline")
        self.crash()
        self.assertGreaterEqual(self.wait_for_eviction(slow).time, deadline)
        told = self.api.items("Event", team, fields=f"involvedObject.name={slow},reason=EvictionDeadline")
        self.assertEqual({event["message"] for event in told}, {message})
        self.wait_until_back(nodes[1])
        self.api.patch("Pod", quick, {"status": {"phase": "Succeeded"}}, team, "status")
        self.wait_until_back(nodes[0])
        self.assertEqual(self.evictions(quick), [])
