"""The limit on a gang's size. Only the Release build runs this, as a sanitized one would take many minutes."""

import json
import subprocess
import unittest

from localcluster import objects, program


def audited_gang(size):
    items = [objects.tenant("team", "*"), objects.policy("team", "{nodeSelector: '*', roll: r1, maxCordoned: 100%}")]
    for number in range(size):
        pod = objects.pod(f"p{number}", "team", f"n{number}", {"kueue.x-k8s.io/pod-group-name": "train"}, cpu="6")
        items += objects.node(f"n{number}"), {**pod, "status": {"phase": "Running"}}
    for item in items:
        item["metadata"]["uid"] = item["metadata"]["name"]
    command = [program("drainoctl"), "audit", "--snapshot=-", "-ojson", "--", "--cluster-max-cordoned=100%"]
    snapshot = json.dumps({"apiVersion": "v1", "kind": "List", "items": items})
    (gang,) = json.loads(subprocess.run(command, input=snapshot, stdout=subprocess.PIPE, text=True).stdout)["gangs"]
    return gang


class LargeGangTest(unittest.TestCase):
    def test_a_gang_past_the_stated_size_is_held_and_one_at_it_is_not(self):
        self.assertEqual(audited_gang(4096)["state"], "waiting")
        self.assertIn("larger than the 4096 nodes", audited_gang(4097)["reason"])
