"""Admission webhooks that are slow, or that say no."""

import threading
import time

from harness import ServiceTest
from localcluster import objects
from webhook import Webhook


class WebhookTest(ServiceTest):
    def webhook(self, namespace, judge):
        return self.stack.enter_context(Webhook(self.cluster, namespace, judge))

    def test_evictions_that_a_webhook_holds_delay_no_other_tenants_cordon_or_eviction(self):
        self.start()
        slow, other = self.tenant(name="slow"), self.tenant(name="other")
        crowded, node = self.node(slow), self.node(other)
        for index in range(100):
            self.api.create(objects.pod(f"held-{index}", slow, crowded))
        self.pod(other, node)
        release = threading.Event()
        webhook = self.webhook(slow, lambda _: release.wait() and None)
        self.stack.callback(release.set)

        self.fail_node(crowded)
        self.wait("the webhook to hold many evictions", lambda: len(webhook.asked) >= 32)
        self.set_condition(node)
        self.wait_for_state(node, "drained")
        ended = [each for each in self.installation.requests("create", "pods/eviction") if each.namespace == slow]
        self.assertEqual(len(ended), 0, "the other tenant was served only once held evictions had timed out")

        release.set()
        self.wait_for_state(crowded, "drained")

    def test_an_eviction_that_a_webhook_takes_20_seconds_to_allow_goes_through(self):
        self.start()
        team = self.tenant()
        node = self.node(team)
        pod = self.pod(team, node)
        self.webhook(team, lambda _: time.sleep(20))
        self.fail_node(node)
        self.assertEqual(self.wait("the eviction to end", lambda: self.evictions(pod))[0].status, 201)
        self.wait_for_state(node, "drained")

    def test_a_webhooks_denial_is_told_in_its_own_words_whatever_it_poses_as(self):
        self.start()
        team = self.tenant()
        node = self.node(team)
        denials = {
            "gone": {"code": 404},
            "conflict": {"code": 409},
            "unauthorized": {"code": 401},
            "throttle": {"code": 429},
            "budget": {"code": 429, "details": {"causes": [{"reason": "DisruptionBudget"}]}},
            "budgets": {"code": 500, "message": "more than one PodDisruptionBudget"},
            "wordy": {"code": 400, "message": "\x1b[2J" + "x" * 1_000_000},
        }
        for name in denials:
            self.pod(team, node, name, exact_name=True)
        allow = threading.Event()

        def judge(name):
            words = f"not {name} today. {denials[name].get('message', '')}"
            return None if allow.is_set() else {**denials[name], "message": words}

        self.webhook(team, judge)
        self.fail_node(node)
        for name in denials:
            message = self.wait_for_event(team, name, "EvictionFailed")["message"]
            self.assertIn(f"denied the request: not {name} today", message)
            self.assertTrue(message.isprintable() and len(message) < 1100, message)
        allow.set()
        self.wait_for_state(node, "drained")
