"""A long first list of pods comes from the API server's cache, and the service writes nothing on that alone."""

import base64
import json
import urllib.request

from harness import BAD, ServiceTest
from localcluster import objects, wait_for
from localcluster.api import path_of

PODS, PUTS_PER_TRANSACTION = 5_000, 100


def _encoded(text):
    return base64.b64encode(text.encode()).decode()


class CachedListTest(ServiceTest):
    def etcd(self, call, body):
        direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        direct.open(f"{self.cluster.etcd_url}/v3/kv/{call}", json.dumps(body).encode(), timeout=60).close()

    def fill(self, team):
        """Straight into etcd, which is many times quicker. The pods have ended, so that nothing else writes them."""
        prefix = f"/registry/pods/{team}/"

        def put(index):
            pod = {**objects.pod(f"p{index}", team), "status": {"phase": "Succeeded"}}
            pod["metadata"]["uid"] = f"00000000-0000-0000-0000-{index:012}"
            return {"requestPut": {"key": _encoded(f"{prefix}p{index}"), "value": _encoded(json.dumps(pod))}}

        self.stack.callback(self.etcd, "deleterange", {"key": _encoded(prefix), "rangeEnd": _encoded(f"{prefix}q")})
        for first in range(0, PODS, PUTS_PER_TRANSACTION):
            self.etcd("txn", {"success": [put(index) for index in range(first, first + PUTS_PER_TRANSACTION)]})
        last = f"{path_of('Pod', '', team)}?resourceVersion=0&fieldSelector=metadata.name%3Dp{PODS - 1}"
        wait_for("the server's cache to fill", lambda: self.api.request("GET", last)["items"])

    def version(self, query):
        """With a newer etcd, a consistent list brings the cache up to date."""
        return int(self.api.request("GET", f"{path_of('Pod', '', 'default')}?{query}")["metadata"]["resourceVersion"])

    def lists(self, since=0):
        """Those from the cache, and the later pages of those from etcd."""
        lists = self.installation.requests("list", "pods")[since:]
        cached = [each for each in lists if each.parameter("resourceVersion") == "0"]
        return cached, [each for each in lists if each.parameter("continue")]

    def test_the_first_cordon_waits_for_a_list_from_etcd_unless_the_watch_shows_the_cache_current(self):
        self.fill(self.namespace("crowd"))
        team = self.namespace()
        node = self.node(team)
        falls_behind = self.version("limit=1") > self.version("resourceVersion=0")
        self.start(conditions=[BAD])
        self.set_condition(node)
        self.wait_for_state(node, "drained")
        cached, paged = self.lists()
        self.assertEqual((len(cached), bool(paged)), (1, falls_behind))
        self.assertEqual([page for page in paged if page.time > self.writes_to(node)[0].time], [])

        earlier = len(self.installation.requests("list", "pods"))
        self.restart()
        # The very event that calls for the eviction shows that the watch has caught up.
        self.api.create(objects.pod("late", team, node))
        self.wait_for_eviction("late")
        cached, paged = self.lists(earlier)
        self.assertEqual((len(cached), paged), (1, []))
