"""On random clusters, audit, plan and the real roll agree on which nodes finish, and on which workloads have an outage.

DRAINO_AGREEMENT_SEEDS=FIRST-LAST picks other clusters than the usual four.
"""

import json
import os
import random

from localcluster import add_ons, objects
from patching import PatchingTest, named
from turns import ROLL

FIRST, _, LAST = os.environ.get("DRAINO_AGREEMENT_SEEDS", "1-4").partition("-")
SIDE_BY_SIDE = 4
LASTING = {"pods-stay", "capacity", "postponed"}
POLICY = {"nodeSelector": "*", **ROLL, "evictStatefulSetPods": True}


class AgreementTest(PatchingTest):
    def add_workload(self, dice, team, name):
        """Returns how many pods it has."""
        replicas = dice.choice([1, 1, 1, 2, 2, 3])
        placement = dice.choice([{}, {}, {}, add_ons.apart(name), add_ons.spread(name), add_ons.on_host_port(dice.randrange(1000, 9000))])
        if dice.random() < 0.04:
            placement = {**placement, "volumes": [{"name": "data", "emptyDir": {}}]}
        spec = {"nodeSelector": {"tenant": team}, "terminationGracePeriodSeconds": 1, **placement}
        if dice.random() < 0.25:
            workload = objects.stateful_set(name, team, replicas, **spec)
        else:
            workload = objects.deployment(name, team, replicas, **spec)
            no_extra_pod = {"rollingUpdate": {"maxSurge": 0, "maxUnavailable": 1}}
            one_may_go = {"rollingUpdate": {"maxUnavailable": 1}}
            workload["spec"]["strategy"] = dice.choice([{}, {}, {}, {"type": "Recreate"}, no_extra_pod, one_may_go])
        self.api.create(workload)
        self.wait_for_ready_pods(team, name, replicas)
        if limit := dice.choice([*[None] * 8, *[{"max_unavailable": 1}] * 3, {"min_available": 1}, {"min_available": replicas}]):
            self.budget(team, name, **limit)
            self.wait("the budget", lambda: self.api.get("PodDisruptionBudget", name, team)["status"]["currentHealthy"] == replicas)
        return replicas

    def random_cluster(self, seed):
        dice, team = random.Random(seed), self.team()
        nodes = self.zoned_pool(team, dice.randint(3, 5))
        pods = sum(self.add_workload(dice, team, f"app{number}") for number in range(dice.randint(3, 5)))
        if (spare := dice.choice([None, None, 0, 1])) is not None:
            self.quota(team, pods + spare)
        return team, nodes, {**POLICY, "maxConcurrentDrains": dice.randint(1, 2)}

    def foretell(self, team, _, policy):
        """The nodes that will not finish, and the outages."""
        answers = []
        for command in ("audit", "plan"):
            arguments = "-o", "json", command, "-n", team, "-f", "-"
            answers.append(json.loads(self.drainoctl(*arguments, stdin=json.dumps(policy), status=(0, 1))))
        audit, plan = answers
        stuck = {node["name"] for node in plan["nodes"] if node["obstacle"] and not node["goesAhead"]}
        self.assertEqual((set(audit["stuckNodes"]), named(audit["outages"])), (stuck, named(plan["outages"])), audit)
        return stuck, named(audit["outages"])

    def has_ended(self, team, nodes):
        (config,) = self.status(team)["configs"]
        held = [node for node in config["nodes"] if node["why"] in LASTING]
        return config.get("roll", {}).get("done", 0) + len(held) == len(nodes) and not any(map(self.state, nodes))

    def test_audit_plan_and_the_roll_agree(self):
        self.start("--eviction-headroom=3s")
        seeds = range(int(FIRST), int(LAST or FIRST) + 1)
        for first in range(0, len(seeds), SIDE_BY_SIDE):
            clusters = {seed: self.random_cluster(seed) for seed in seeds[first : first + SIDE_BY_SIDE]}
            foretold = {seed: self.foretell(*cluster) for seed, cluster in clusters.items()}
            outages = self.watch_outages()
            for team, _, policy in clusters.values():
                self.edit(team, **policy)
            for seed, (team, nodes, _) in clusters.items():
                stuck, named_outages = foretold[seed]

                def outcome():
                    down = {workload for workload in outages.seconds() if workload.startswith(f"{team} ")}
                    return {node for node in nodes if not self.agent.reboots[node]}, down

                with self.subTest(seed=seed):
                    # A drain that gave up for a passing cause is tried again.
                    try:
                        self.wait("the roll to end", lambda: outcome()[0] <= stuck and self.has_ended(team, nodes))
                    except AssertionError as error:
                        quotas = [each["status"] for each in self.api.items("ResourceQuota", team)]
                        pods = [(p["metadata"]["name"], p["spec"].get("nodeName")) for p in self.api.items("Pod", team)]
                        raise AssertionError(f"{foretold[seed]} was foretold. {quotas} {pods} {self.status(team)}") from error
                    self.assertEqual(outcome(), (stuck, named_outages))
                    print(f"seed {seed}: {len(stuck)} of {len(nodes)} nodes stay, {len(named_outages)} outages")
                self.edit(team)
