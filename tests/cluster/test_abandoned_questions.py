"""A question that its asker gave up on is never carried out."""

import json
import signal
import subprocess

from drainoctl_harness import DrainoctlTest
from localcluster import objects, program, wait_for
from localcluster.watch import Watch
from relay import Relay

QUESTION, ANSWER = "draino/question", "draino/answer"


class AbandonedQuestionTest(DrainoctlTest):
    def arrange(self):
        self.start()
        self.team = self.tenant()
        self.target = self.node(self.team)
        self.settle()
        self.become(self.team)

    def ask(self, *arguments, command=("drain", "--reason=test", "--no-wait")):
        """Starts drainoctl, and returns once its question is stored."""
        line = [program("drainoctl"), *command, "-n", self.team, self.target, *arguments]
        asker = self.stack.enter_context(subprocess.Popen(line, env=self.environment, stderr=subprocess.DEVNULL))
        self.stack.callback(asker.kill)
        wait_for("the question", lambda: QUESTION in self.annotations(self.team))
        return asker

    def write_question(self, **fields):
        question = {"version": 1, "id": "q1", "command": "drain", "nodes": [self.target], "request": "test", **fields}
        self.annotate({QUESTION: json.dumps(question), ANSWER: None})

    def annotate(self, annotations):
        self.api.patch("ConfigMap", objects.CONFIG_NAME, {"metadata": {"annotations": annotations}}, self.team)

    def wait_for_answer(self, field):
        return self.wait(f"a {field}", lambda: json.loads(self.annotations(self.team).get(ANSWER, "{}")).get(field))

    def record_challenges(self):
        """Returns a list that grows. A challenge stands for only 5 s, so a poll could miss it."""
        challenges = []

        def note(_, config_map):
            answer = json.loads(config_map["metadata"].get("annotations", {}).get(ANSWER, "{}"))
            if answer.get("challenge"):
                challenges.append(answer["challenge"])

        watch = Watch(self.api, "ConfigMap", note, self.team)
        self.stack.callback(watch.stop)
        wait_for("the first list", watch.has_listed.is_set)
        return challenges

    def test_a_signal_or_the_timeout_takes_the_question_back(self):
        self.arrange()

        def give_up():
            for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
                # drainoctl would inherit an ignored signal, as under nohup.
                self.addCleanup(signal.signal, number, signal.getsignal(number))
                if signal.getsignal(number) == signal.SIG_IGN:
                    signal.signal(number, lambda *_: None)
                asker = self.ask()
                asker.send_signal(number)
                self.assertEqual(asker.wait(30), -number)
                self.assertNotIn(QUESTION, self.annotations(self.team))
            self.assertEqual(self.ask().wait(60), 2)
            self.assertNotIn(QUESTION, self.annotations(self.team))

        self.restart(give_up)
        self.assert_untouched(self.target)

    def test_a_killed_askers_question_is_refused_and_the_next_asker_is_served(self):
        self.arrange()
        self.restart(lambda: self.ask().kill())
        self.assertIn("not confirmed", self.wait_for_answer("refusal"))
        self.assert_untouched(self.target)

        self.drainoctl("drain", "-n", self.team, self.target, "--reason=test")
        challenges = self.record_challenges()
        self.restart(lambda: self.ask(command=["release"]).kill())
        self.wait("a challenge", lambda: challenges)
        self.drainoctl("history", "-n", self.team)
        self.assertEqual(self.state(self.target), "drained")
        self.drainoctl("release", "-n", self.team, self.target)
        self.assertFalse(self.is_cordoned(self.target))

    def test_an_asker_that_is_cut_off_still_stops_and_its_question_is_refused(self):
        self.arrange()
        relay = self.stack.enter_context(Relay(self.cluster))

        def lose_the_connection():
            asker = self.ask(relay.flag)
            relay.mute()
            asker.terminate()
            self.assertEqual(asker.wait(30), -signal.SIGTERM)

        self.restart(lose_the_connection)
        self.assertIn("not confirmed", self.wait_for_answer("refusal"))
        self.assert_untouched(self.target)

    def test_a_confirmation_does_not_outlast_the_process_that_asked_for_it(self):
        self.arrange()
        challenges = self.record_challenges()
        self.write_question(confirmation="")
        challenge = self.wait("a challenge", lambda: challenges)[0]
        self.restart(lambda: self.write_question(confirmation=challenge))
        self.wait("another challenge", lambda: challenges[-1] != challenge)
        self.assert_untouched(self.target)

    def test_a_question_written_by_hand_is_read_afresh_and_carried_out(self):
        self.arrange()
        self.restart(self.write_question)
        self.wait_for_state(self.target, "drained")
        reads = [each for each in self.installation.requests("list", "configmaps") if each.namespace == self.team]
        self.assertLess(reads[0].time, self.writes_to(self.target)[0].time)
