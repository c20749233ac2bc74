"""Whatever happens during a surge or a handshake, no pod stays detached and no request stays standing."""

import threading

from localcluster import objects
from owners import DEADLINE, HANDSHAKE, ON_CORDON, OWN_FAULT, OWN_POLICY, REQUESTED, SURGE, OwnerTest
from test_admin_guide import run_guide_block
from webhook import Webhook

CLOSED = {"min_available": 1}
NEW_VERSION = {"spec": {"template": {"metadata": {"labels": {"version": "2"}}}}}


class InterruptionTest(OwnerTest):
    def hold_patches(self, site):
        """The service's patches of the pod hang in the API server. Returns the webhook, and what lets them go."""
        released = threading.Event()

        def judge(_pod):
            released.wait()

        webhook = self.stack.enter_context(Webhook(self.cluster, site.team, judge, self.installation.user))
        self.stack.callback(released.set)
        return webhook, released.set

    def test_the_leader_is_killed_at_each_step_of_a_surge(self):
        self.start()
        sites = detaching, waiting, replaced, evicted, attaching, uncordoned, deleted = [
            self.site(SURGE, CLOSED) for _ in range(7)
        ]
        detach, release_detach = self.hold_patches(detaching)
        self.kubelet.delay_exit(evicted.team)
        self.fail_sites(*sites)
        self.wait_for_surge(*sites[1:])
        self.let_start(evicted)
        self.wait_for_eviction(evicted.pod)
        attach, release_attach = self.hold_patches(attaching)
        self.cordon(attaching.node, False)
        self.wait("both patches to be on their way", lambda: detach.asked and attach.asked)

        def meanwhile():
            release_detach()
            release_attach()
            self.let_start(replaced)
            self.cordon(uncordoned.node, False)
            self.api.delete("Deployment", "app", deleted.team)

        self.crash(meanwhile)
        self.assert_moved(replaced)
        self.wait_for_surge(detaching, waiting)
        self.assert_not_evicted(detaching.pod, waiting.pod)
        self.let_start(detaching, waiting)
        self.kubelet.delay_exit(evicted.team, seconds=0)
        for site in (detaching, waiting, evicted):
            self.assert_moved(site)
            self.wait_for_state(site.node, "drained")
        self.assert_stayed(attaching)
        self.assert_stayed(uncordoned)
        self.wait_until_whole(deleted, 0)
        self.assertEqual(len(self.patches(waiting.team)), 1)

    def test_the_leader_is_killed_at_each_step_of_a_handshake(self):
        self.start()
        sites = asking, asked, answered, evicted, withdrawing, uncordoned = [self.site(HANDSHAKE) for _ in range(6)]
        ask, release_ask = self.hold_patches(asking)
        self.kubelet.delay_exit(evicted.team)
        self.fail_sites(*sites)
        for site in sites[1:]:
            self.wait_for_request(site.team, site.pod)
        before = self.marks(asked.team, asked.pod)
        self.answer(evicted)
        self.wait_for_eviction(evicted.pod)
        withdrawal, release_withdrawal = self.hold_patches(withdrawing)
        self.cordon(withdrawing.node, False)
        self.wait("both patches to be on their way", lambda: ask.asked and withdrawal.asked)

        def meanwhile():
            release_ask()
            release_withdrawal()
            self.answer(answered)
            self.cordon(uncordoned.node, False)

        self.crash(meanwhile)
        self.wait_for_eviction(answered.pod)
        self.wait_for_request(asking.team, asking.pod)
        self.assert_not_evicted(asking.pod, asked.pod)
        self.assertEqual(self.marks(asked.team, asked.pod), before)
        self.assertEqual(before.keys(), {REQUESTED, DEADLINE})
        self.answer(asking)
        self.answer(asked)
        self.kubelet.delay_exit(evicted.team, seconds=0)
        for site in (asking, asked, answered, evicted):
            self.wait_for_state(site.node, "drained")
            self.wait_until_whole(site)
        self.assert_stayed(withdrawing)
        self.assert_stayed(uncordoned)

    def test_the_deployment_changes_during_a_surge(self):
        self.start()
        sites = rolled, grown, emptied, deleted, remade = [self.site(SURGE, CLOSED) for _ in range(5)]
        self.fail_sites(*sites)
        self.wait_for_surge(*sites)
        self.api.patch("Deployment", "app", NEW_VERSION, rolled.team)
        self.api.patch("Deployment", "app", {"spec": {"replicas": 3}}, grown.team)
        self.api.patch("Deployment", "app", {"spec": {"replicas": 0}}, emptied.team)
        for site in (deleted, remade):
            self.api.delete("Deployment", "app", site.team)
        self.api.create(objects.deployment("app", remade.team, 1, nodeSelector={"tenant": remade.team}))
        for site in (emptied, deleted):
            self.wait_until_whole(site, 0)
        self.assert_not_evicted(rolled.pod, grown.pod)
        self.let_start(*sites)
        self.assert_moved(rolled)
        self.assert_moved(grown, replicas=3)
        for site in sites:
            self.wait_for_state(site.node, "drained")
        self.assertNotIn(remade.pod, self.wait_until_whole(remade))

    def test_a_deployment_deleted_without_its_pods_leaves_none_detached(self):
        self.start()
        site = self.site(SURGE, CLOSED)
        self.fail_sites(site)
        self.wait_for_surge(site)
        self.api.delete("Deployment", "app", site.team, {"propagationPolicy": "Orphan"})
        self.wait("the Deployment to be gone", lambda: not self.api.find("Deployment", "app", site.team))
        self.settle()
        self.assertEqual(self.evictions(site.pod), [])
        self.let_start(site)
        self.wait("no pod to be detached", lambda: not self.marked(site.team, "draino/detached"))
        self.wait("every pod to have its hash", lambda: not self.api.items("Pod", site.team, "!pod-template-hash"))

    def test_a_drain_that_stops_takes_everything_back(self):
        self.start()
        stops = [
            lambda site: self.cordon(site.node, False),
            lambda site: self.set_condition(site.node, OWN_FAULT, "False"),
            lambda site: self.api.delete("ConfigMap", objects.CONFIG_NAME, site.team),
        ]
        surging, asked = ([self.site(entry, policy=OWN_POLICY) for _ in stops] for entry in (SURGE, HANDSHAKE))
        anyones = self.site(ON_CORDON, CLOSED)
        self.fail_sites(*surging, *asked, kind=OWN_FAULT)
        self.cordon(anyones.node)
        self.wait_for_surge(*surging, anyones)
        for site in asked:
            self.wait_for_request(site.team, site.pod)
        for stop, site in zip(stops * 2 + stops[:1], [*surging, *asked, anyones]):
            stop(site)
        for site in (*surging, *asked, anyones):
            self.assert_stayed(site)
        self.wait_for_event(anyones.team, anyones.pod, "PodAttached")

    def test_a_pause_of_the_service_takes_everything_back_as_the_admins_guide_says(self):
        self.start()
        sites = surging, asked, anyones = self.site(SURGE), self.site(HANDSHAKE), self.site(ON_CORDON, CLOSED)
        self.fail_sites(surging, asked)
        self.cordon(anyones.node)
        self.wait_for_surge(surging, anyones)
        self.wait_for_request(asked.team, asked.pod)
        listed = lambda: set(run_guide_block(self.installation, "draino/detached").split())
        self.assertEqual(listed(), {f"{site.team}/{site.pod}" for site in sites})
        pause = lambda value: {"metadata": {"annotations": {"draino/paused": value}}}
        self.api.patch("Namespace", self.installation.namespace, pause("true"))
        self.stack.callback(self.api.patch, "Namespace", self.installation.namespace, pause(None))
        for site in sites:
            self.assert_stayed(site)
        self.assertEqual(listed(), set())

    def test_the_owners_config_map_goes_while_anothers_policy_drains(self):
        self.start()
        sites = surging, asked = self.site(SURGE, CLOSED), self.site(HANDSHAKE)
        self.fail_sites(*sites)
        self.wait_for_surge(surging)
        self.wait_for_request(asked.team, asked.pod)
        for site in sites:
            self.api.delete("ConfigMap", objects.CONFIG_NAME, site.team)
        self.wait_for_state(asked.node, "drained")
        self.assert_not_evicted(surging.pod)
        self.let_start(surging)
        self.assert_moved(surging)
