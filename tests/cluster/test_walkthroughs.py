"""Runs docs/walkthroughs.md. With DRAINO_REGENERATE set, it puts the output into the page instead of comparing it."""

import contextlib
import os
import re
import subprocess
import time
import unittest

from localcluster import wait_for
from localcluster.practice import practice_cluster
from localcluster.replica import SOURCE_DIR

PAGE = SOURCE_DIR / "docs" / "walkthroughs.md"
# A command, with the lines that continue it, and then its output.
STEP = re.compile(r"^\$ ((?:.*(?:\\|&&)\n)*.*)\n((?:(?!\$ |```).*\n)*)", re.M)
ONLY_READS = re.compile(r"drainoctl (--context \w+ )?(status|audit|plan|history|roll report)")
CHANGING = [
    r"\d{4}-\d\d-\d\dT[\d:.]+Z",
    r"\b(\d+m)?[\d.]+ ?m?s\b",
    # The scheduler chooses among equal nodes, and so how many pods each turn of a roll moves.
    r"(?<= )\d(?= +- +- +-)",
]


def lasting_part(output):
    for pattern in CHANGING:
        output = re.sub(pattern, "*", output)
    return " ".join(output.split())


class WalkthroughTest(unittest.TestCase):
    maxDiff = None

    def run_command(self, command):
        options = {"cwd": SOURCE_DIR, "env": self.environment, "text": True, "timeout": 120}
        ran = subprocess.run(["bash", "-c", command], stdout=subprocess.PIPE, stderr=subprocess.STDOUT, **options)
        return ran.stdout

    def check(self, command, expected):
        outputs = []

        def matches():
            outputs.append(lasting_part(self.run_command(command)))
            return outputs[-1] == lasting_part(expected) or not ONLY_READS.match(command)

        with contextlib.suppress(TimeoutError):
            wait_for("the output", matches)
        self.assertEqual(outputs[-1], lasting_part(expected), command)

    def regenerate(self, step):
        if ONLY_READS.match(step[1]):
            time.sleep(8 if "history" in step[1] else 3)  # There is no output yet to wait for.
        return f"$ {step[1]}\n{self.run_command(step[1])}"

    def test_every_command_prints_what_the_page_shows(self):
        installation = self.enterContext(practice_cluster())
        self.environment = {**installation.cluster.environment(), "COLUMNS": "120"}
        if os.environ.get("DRAINO_REGENERATE"):
            PAGE.write_text(STEP.sub(self.regenerate, PAGE.read_text()))
            return
        steps = STEP.findall(PAGE.read_text())
        self.assertGreater(len(steps), 30)
        for command, expected in steps:
            self.check(command, expected)
