"""The handshake, and the sample of a pod that answers it."""

import tempfile
from pathlib import Path

import yaml

from localcluster import objects
from localcluster.process import Daemon
from localcluster.replica import SOURCE_DIR
from owners import DEADLINE, HANDSHAKE, OWN_FAULT, OWN_POLICY, READY, REQUESTED, SURGE, OwnerTest

SAMPLE = list(yaml.safe_load_all((SOURCE_DIR / "configs" / "handshake" / "database.yaml").read_text()))
FAR_OFF = objects.timestamp(-24 * 3600)


class HandshakeTest(OwnerTest):
    def run_sidecar(self, team, pod):
        """Runs the sample's script on this machine. Returns it, and what stands in for the kubelet's downward API."""
        root = Path(self.stack.enter_context(tempfile.TemporaryDirectory()))
        spec = self.api.get("Pod", pod, team)["spec"]
        sidecar, volumes = spec["containers"][1], {each["name"]: each for each in spec["volumes"]}
        mounts = {each["name"]: f"{root}{each['mountPath']}" for each in sidecar["volumeMounts"]}
        given = {var["name"]: var.get("value") or var["valueFrom"]["fieldRef"]["fieldPath"] for var in sidecar["env"]}
        fields = {"metadata.name": pod, "metadata.namespace": team}
        environment = {name: fields.get(value, f"{root}{value}") for name, value in given.items()}
        environment.update(API_URL=self.cluster.server, PATH="/usr/bin:/bin")

        def write(directory, files):
            Path(directory).mkdir(parents=True, exist_ok=True)
            for name, text in files.items():
                (root / "partial").write_text(text)
                (root / "partial").replace(Path(directory, name))

        def refresh():
            marks = {f"metadata.annotations['{key}']": value for key, value in self.marks(team, pod).items()}
            items = volumes["request"]["downwardAPI"]["items"]
            write(mounts["request"], {each["path"]: marks.get(each["fieldRef"]["fieldPath"], "") for each in items})

        token = self.api.token_for(spec["serviceAccountName"], team)
        write(environment["ACCOUNT_DIR"], {"token": token, "ca.crt": self.cluster.ca_file.read_text()})
        write(mounts["script"], self.api.get("ConfigMap", volumes["script"]["configMap"]["name"], team)["data"])
        refresh()
        shell, script = sidecar["command"]
        process = Daemon([shell, f"{root}{script}"], root / "log", environment)
        self.stack.callback(process.kill)
        return process, refresh

    def test_the_sample_answers_and_is_evicted_only_then(self):
        self.start()
        team, pod = self.owner(HANDSHAKE), "database-0"
        node = self.node(team)
        for item in SAMPLE:
            self.api.apply({**item, "metadata": {**item["metadata"], "namespace": team}})
        self.wait("the sample's pod", lambda: any(map(objects.is_ready, self.api.items("Pod", team))))
        sidecar, refresh = self.run_sidecar(team, pod)
        self.fail_node(node)
        request = self.wait_for_request(team, pod)
        self.wait_for_event(team, pod, "EvictionRequested")
        self.assert_not_evicted(pod)
        refresh()
        self.wait_for_eviction(pod)
        self.assertEqual(sidecar.tail(), f"handing over, for request {request}")
        self.assertEqual(sidecar.terminate(), 0)

    def test_a_forged_answer_or_deadline_changes_nothing_even_over_a_crash(self):
        self.start("--handshake-limit=5s")
        site = self.site(HANDSHAKE)
        self.annotate(site.team, site.pod, {REQUESTED: "forged", READY: "forged"})
        self.kubelet.delay_exit(site.team)
        self.fail_sites(site)
        self.wait("a real request", lambda: self.marks(site.team, site.pod).get(REQUESTED, "forged") != "forged")
        deadline = objects.parse_time(self.marks(site.team, site.pod)[DEADLINE])
        asked_at = self.record(site.node)["askedAt"]

        def forge():
            self.annotate(site.team, site.pod, {DEADLINE: FAR_OFF, READY: "forged"})
            self.assertEqual(self.record(site.node).get("askedAt", asked_at), asked_at)
            return self.evictions(site.pod)

        self.crash(forge)
        eviction, *_ = self.wait("the eviction, in spite of the forgeries", forge)
        self.assertGreaterEqual(eviction.time, deadline)

    def test_each_drain_has_its_own_request_and_nothing_is_asked_on_a_node_that_is_not_ready(self):
        self.start("--uncordon-after=0s")
        site, lost = self.site(HANDSHAKE), self.site(HANDSHAKE)
        self.set_condition(lost.node, "Ready", "False")
        self.fail_sites(site, lost)
        self.wait_for_eviction(lost.pod)
        self.assertEqual(self.patches(lost.team), [])
        first = self.wait_for_request(site.team, site.pod)
        self.set_condition(site.node, status="False")
        self.wait_for_state(site.node, None)
        self.assert_stayed(site)
        self.set_condition(site.node)
        self.assertNotEqual(self.wait_for_request(site.team, site.pod), first)
        self.annotate(site.team, site.pod, {READY: first})
        self.assert_not_evicted(site.pod)

    def test_a_drain_that_only_waits_for_owners_gives_up_its_slot_and_keeps_what_it_has_begun(self):
        self.start("--eviction-headroom=1s")
        asked, surging = self.site(HANDSHAKE), self.site(SURGE)
        host = self.owner(**OWN_POLICY, maxConcurrentDrains=1, maxGracePeriod="1s")
        self.grant(host, f"tenant in ({host},{asked.team},{surging.team})")
        following = self.node(host)
        self.fail_sites(asked, surging, kind=OWN_FAULT)
        request = self.wait_for_request(asked.team, asked.pod)
        self.wait_for_surge(surging)
        self.set_condition(following, OWN_FAULT)
        self.wait_for_state(following, "drained")
        for site in (asked, surging):
            self.assertEqual((self.state(site.node), self.record(site.node)["step"]), ("cordoned", "awaitingOwners"))
            self.assertEqual(len(self.patches(site.team)), 1)
        self.assertEqual(self.marks(asked.team, asked.pod)[REQUESTED], request)
        self.answer(asked)
        self.let_start(surging)
        self.assert_moved(surging)
        for site in (asked, surging):
            self.wait_for_state(site.node, "drained")
