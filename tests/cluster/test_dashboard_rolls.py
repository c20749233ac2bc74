"""A roll's view in the dashboard, and what a tenant is told of its own pods."""

import json
import tempfile
from pathlib import Path

from localcluster import add_ons, objects
from localcluster.gangs import Gang, GangController
from pages import PageTest
from patching import PatchingTest
from relay import Relay
from turns import ROLL


class DashboardRollTest(PageTest, PatchingTest):
    def bars(self, kind):
        return self.wait(f"a bar of kind {kind}", lambda: self.browser.count(f".bars [data-bar={kind}]"))

    def download(self, form):
        directory = Path(self.stack.enter_context(tempfile.TemporaryDirectory()))
        self.browser.save_downloads_in(directory)
        self.browser.click(f".downloads [data-key={form}]")
        self.wait("the report", (directory / f"r1.{form}").exists)
        return (directory / f"r1.{form}").read_bytes().decode()

    def test_a_roll_is_followed_from_its_canary_through_a_soak_to_a_halt_and_on(self):
        self.start()
        team = self.team()
        nodes = self.zoned_pool(team, 4)
        self.daemons(team, 4)
        controller = GangController(self.api).__enter__()
        self.addCleanup(controller.__exit__)
        gang = Gang("train", team, 2, spec={"nodeSelector": {"tenant": team}})
        self.wait("the gang", controller.add(gang, nodes[2:]).is_up)
        self.agent.never_return.add(nodes[0])
        self.annotate_namespace(team, {"draino/paused": "true"})
        roll = {**ROLL, "soak": "1h", "finishBy": objects.timestamp(-1800)}
        self.edit(team, **roll)
        self.wait_for_roll(team, total=4)

        # The workloads are first listed while the server is away.
        relay = self.stack.enter_context(Relay(self.cluster))
        self.open(relay.flag)
        self.shows("#banners", "A namespace is paused")
        relay.cut()
        self.shows("#stale", "This data is stale")
        self.browser.click("#rolls a")
        self.shows("#roll-short", "Not known")
        relay.mend()
        self.shows("#roll-short", "None.")

        self.annotate_namespace(team, {"draino/paused": None})
        self.wait_for_reboot(nodes[0])
        self.shows("#roll-summary", "Roll r1", "0 of 4 nodes", nodes[1], "at about")
        self.shows("#roll-turns", nodes[0], "repairing")
        self.shows("#roll-canary", nodes[0], "has not settled")
        self.shows("#roll-next", nodes[1], "maxConcurrentDrains (1) is reached", "The pace is set by soak")
        self.assertNotIn("Never drained", self.browser.text("#roll-next"), "a node that reboots is taken to come back")
        self.shows("#roll-gangs", "JobSet/train", nodes[2], nodes[3], "0 restarts")
        self.shows("#roll-deadlines", "finishBy", "would end after it")
        self.shows("#roll-waves", "Canary", *(add_ons.zone(number)["topology.kubernetes.io/zone"] for number in (1, 2)))
        for kind in ("going", "forecast", "first", "soak"):
            self.bars(kind)

        self.kubelet.delay_ready(team)
        self.agent.boot(nodes[0])
        self.shows("#roll-short", "DaemonSet/proxy", "3 of 4 ready")
        self.kubelet.delay_ready(team, seconds=0)
        self.shows("#roll-canary", "has settled", "must stay well until")
        self.bars("done")
        self.go_to("overview")
        self.shows("#rolls", f"Next: {nodes[1]}", "1 of 4 nodes")

        self.edit(team, **roll, settleTimeout="2s")
        self.set_condition(nodes[0], "Ready", "Unknown")
        halted_by = self.wait_for_halt(team, nodes[0], "node-unwell")
        told = f"{team}/default is halted by node {nodes[0]} (node-unwell)"
        self.shows("#problems", told, halted_by["command"])
        self.assertEqual(self.texts("#problems [data-kind=halted] a"), nodes[:1])
        self.assertIn(told, self.drainoctl("status"))
        self.go_to("roll")
        self.bars("failed")
        # The failure is worded anew when settleTimeout passes, which may be between the two readings.
        report = ("roll", "report", "-n", team)
        self.wait("equal reports", lambda: json.loads(self.download("json")) == self.drainoctl_json(*report))
        self.assert_only_read()

        self.become(team)
        self.open("-n", team, at="#view=roll")
        self.shows("#roll-problems", told)
        self.shows("#roll-canary", nodes[0], "failed", "Each wave must stay well for 60 min")
        self.shows("#roll-gangs", "JobSet/train")
        self.go_to("overview")
        self.shows("#moves", "not known: the work is held", "Expect an outage of JobSet/train")
        self.go_to("roll")
        as_csv = (*report, "-o", "csv")
        self.wait("equal tables", lambda: self.download("csv").splitlines() == self.drainoctl(*as_csv).splitlines())
        self.run_as_told(self.browser.text("#roll-problems [data-kind=halted] code"))
        self.wait("the halt to go", lambda: "halted" not in self.browser.text("#roll-summary"))

    def test_the_deadline_of_a_job_is_shown_until_its_node_waits_no_more(self):
        self.start()
        team = self.team()
        nodes = self.pool(team, 2)
        controller = self.stack.enter_context(GangController(self.api))
        gang = Gang("train", team, 2, spec={"nodeSelector": {"tenant": team}})
        self.wait("the gang", controller.add(gang, nodes).is_up)
        self.edit(team, **ROLL, waitForJobs="1h")
        self.wait_for_why(nodes, "awaiting-jobs")

        self.open(at="#view=roll")
        self.shows("#roll-deadlines", *nodes, "waits for its jobs to finish, until", f"{team}/train-0-0")
        self.become(team)
        self.open("-n", team, at="#view=roll")
        self.shows("#roll-deadlines", *nodes, "waits for its jobs to finish, until", f"{team}/train-0-0")
        self.edit(team, **ROLL)
        self.wait("the deadlines to go", lambda: not self.browser.text("#roll-deadlines"))

    def test_a_tenant_sees_when_its_pods_move_in_anothers_roll_which_waits_for_release(self):
        self.start()
        landlord, guest = self.team(), self.owner({"surge": False})
        (first,) = self.pool(landlord, 1)
        (second,) = self.pool(landlord, 1, {"open-to": guest}, first=1)
        self.api.create(objects.deployment("shop", guest, 1, nodeSelector={"open-to": guest}))
        (pod,) = self.wait_for_ready_pods(guest, "shop", 1)
        self.pool(guest, 1, {"open-to": guest})
        self.edit(landlord, roll="secret-roll", maxConcurrentDrains=1, notices=True)
        self.wait_for_state(first, "drained")

        admin = self.open()
        self.shows("#problems", "Planned work waits for drainoctl release", f"drainoctl release {first}")
        self.shows("#rolls", "waits for drainoctl release")
        status = self.drainoctl("status")
        self.assertIn("waits for drainoctl release", status)
        self.assertNotIn("should end", status)
        unreleased = f'draino_node_steps{{step="awaitingRelease",tenant="{landlord}"}}'
        self.wait("the alert's metric", lambda: self.service.metrics().get(unreleased) == 1)
        self.open("-n", guest)
        self.shows("#moves", pod, second, "between")

        self.become(landlord)
        self.open("-n", landlord)
        self.shows("#problems", f"drainoctl release {first}")
        self.shows("#moves", "No drain is due on a node that runs one of your pods")
        self.assertNotIn(guest, self.browser.text("body"))

        self.become(guest)
        self.open("-n", guest)
        self.shows("#moves", pod, second, "between", "Expect an outage of Deployment/shop")
        self.assertIn(f"No node is triggered by a policy of {guest}.", self.drainoctl("plan", "-n", guest))
        page = self.browser.text("body").replace(second, "")
        for secret in (landlord, "secret-roll"):
            self.assertNotIn(secret, page)

        self.annotate_node(second, {"draino/deadline": objects.timestamp(-7200)})
        self.browser.driver.get(admin.url + "#view=roll")
        self.shows("#roll-deadlines", second, "its provider takes it away")
