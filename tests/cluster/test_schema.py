"""The JSON Schema of policies, under a real validator and beside the parser."""

import json
import subprocess
import unittest

import yaml
from jsonschema import Draft7Validator

from localcluster import program
from localcluster.replica import SOURCE_DIR

SCHEMA = json.loads((SOURCE_DIR / "configs" / "policy.schema.json").read_text())
MINIMAL = {"nodeSelector": "pool=a", "conditions": ["KernelDeadlock"]}

GOOD = """
- nodeSelector: {pool: a, generation: 2}
- nodeSelector: {matchLabels: {pool: a}, matchExpressions: [{key: zone, operator: In, values: [a, b]}]}
- nodeLabels: spot
- conditions: KernelDeadlock
- conditions: [Ready=Unknown, 10m, {type: Ready, status: false, for: 1.5h}]
- {heartbeatTimeout: off, capacityCheck: off, windows: always, uncordonAfter: never, drainBuffer: 0, maxCordoned: 3}
- windows: {days: "Sat, Sunday"}
- protectedPods: [{namespaces: a}, {namespaces: {exclude: [b]}, nameRegex: ^db-}]
"""
BAD = """
- drainBufer: 5m
- drainBuffer: 10
- drainBuffer: -5m
- nodeSelector: {}
- nodeSelector: {matchExpressions: [{key: zone, operator: Near}]}
- conditions: [Ready]
- conditions: [{type: Ready, status: Maybe}]
- taints: ["retiring:Soon"]
- skipDrain: perhaps
- maxConcurrentDrains: 0
- maxCordoned: 101%
- windows: {start: "22:00"}
- windows: {start: "25:00", end: "06:00"}
- windows: {days: Weekend}
- protectedPods: [{}]
- recyclePods: [{selector: app=a}]
- capacityCheck: always
"""


def parse(document):
    command = [program("drainoctl"), "validate", "-o", "json", "-"]
    return json.loads(subprocess.run(command, input=json.dumps(document), capture_output=True, text=True).stdout)


class SchemaTest(unittest.TestCase):
    def assert_verdict(self, document, valid):
        with self.subTest(document=document):
            errors = [error.message for error in Draft7Validator(SCHEMA).iter_errors(document)]
            self.assertEqual(not errors, valid, errors)
            report = parse(document)
            self.assertEqual(report["valid"], valid, report["errors"])

    def test_it_is_a_schema(self):
        Draft7Validator.check_schema(SCHEMA)

    def test_the_samples_and_their_normal_forms_are_valid(self):
        samples = list((SOURCE_DIR / "configs").glob("*.yaml"))
        self.assertTrue(samples)
        for sample in samples:
            policy = yaml.safe_load(yaml.safe_load(sample.read_text())["data"]["config.yaml"])
            self.assert_verdict(policy, True)
            for normal in parse(policy)["configs"]:
                del normal["namespace"]
                self.assert_verdict(normal, True)

    def test_the_parser_accepts_each_keys_example(self):
        for key, description in SCHEMA["definitions"]["policy"]["properties"].items():
            policy = {**MINIMAL, key: description["examples"][0]}
            earlier = [{**MINIMAL, "name": name} for name in policy.get("after", [])]
            self.assert_verdict({"configs": [*earlier, {**policy, "name": "later"}]} if earlier else policy, True)

    def test_it_agrees_with_the_parser_on_other_forms_and_on_mistakes(self):
        for changes, valid in ((GOOD, True), (BAD, False)):
            for change in yaml.safe_load(changes):
                self.assert_verdict({**MINIMAL, **change}, valid)
        for lacking in ({"nodeSelector": "pool=a"}, {"conditions": ["KernelDeadlock"]}, {"configs": [{"name": "a"}]}):
            self.assert_verdict(lacking, False)
