"""A right that is missing, or a patch that is refused, turns off only what needs it."""

from localcluster import wait_for
from owners import HANDSHAKE, SURGE, OwnerTest
from webhook import Webhook


class MissingRightTest(OwnerTest):
    expects_refusals = True

    def revoke(self, verb, resource, group=""):
        name = self.installation.name
        rules = self.api.get("ClusterRole", name)["rules"]
        kept = [rule for rule in rules if not (verb in rule["verbs"] and rule["resources"] == [resource])]

        def set_rules(rules, allowed):
            self.api.patch("ClusterRole", name, {"rules": rules})
            wait_for("the role to change", lambda: self.installation.may(verb, resource, group=group) == allowed)

        set_rules(kept, False)
        self.stack.callback(set_rules, rules, True)

    def assert_warned(self, site, text):
        """The pod went in the ordinary way, and both its owner and the log were told why."""
        self.wait_for_state(site.node, "drained")
        self.assertEqual([each for each in self.patches(site.team) if each.status == 200], [])
        self.wait(f"a warning about {text}", lambda: text in " ".join(self.status(site.team)["warnings"]).lower())
        self.assertIn(text, str(self.service.logs(level="warn") + self.service.logs(level="error")).lower())

    def test_without_deployments_only_the_surge_is_off(self):
        self.check_only_the_surge_is_off("deployments", "apps")

    def test_without_services_only_the_surge_is_off(self):
        self.check_only_the_surge_is_off("services")

    def check_only_the_surge_is_off(self, resource, group=""):
        self.revoke("list", resource, group)
        self.start()
        surging, asked = self.site(SURGE), self.site(HANDSHAKE)
        self.fail_sites(surging, asked)
        self.assert_warned(surging, resource)
        self.wait_for_request(asked.team, asked.pod)
        self.assertEqual(self.status(asked.team)["warnings"], [])
        self.assertEqual(self.service.get("/readyz")[0], 200)

    def test_without_the_right_to_patch_pods_they_are_evicted_in_the_ordinary_way(self):
        self.revoke("patch", "pods")
        self.start()
        sites = self.site(SURGE), self.site(HANDSHAKE)
        self.fail_sites(*sites)
        for site in sites:
            self.assert_warned(site, "patch")

    def test_a_webhook_that_refuses_one_namespaces_patches_leaves_the_others_their_surge(self):
        self.start()
        refused, other = self.site(SURGE), self.site(SURGE)
        denial = {"code": 400, "message": "owners are frozen"}
        self.stack.enter_context(Webhook(self.cluster, refused.team, lambda _: denial, self.installation.user))
        self.fail_sites(refused)
        self.assert_warned(refused, "owners are frozen")
        self.wait_for_event(refused.team, refused.pod, "PodPatchRefused")
        self.fail_sites(other)
        self.wait_for_surge(other)
        self.assertEqual(self.status(other.team)["warnings"], [])
