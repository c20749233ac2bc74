"""Takes the README's picture, of a roll on a control plane of its own: python3 tests/cluster/dashboard_picture.py"""

import contextlib
import json
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
sys.path.insert(0, str(ROOT / "tests/support"))

from browser import Browser
from localcluster import ControlPlane, Installation, Kubelet, RebootAgent, add_ons, exit_on_signals, objects, wait_for
from localcluster.agent import REBOOT
from localcluster.control_plane import SERVICE_CONTROLLERS
from localcluster.dashboard import Dashboard
from localcluster.gangs import Gang, GangController

TEAM = "ml"
POLICY = {
    "nodeSelector": "pool=gpu",
    "roll": "kernel-6.12",
    "afterDrain": ["reboot"],
    "maxConcurrentDrains": 2,
    "maxCordoned": 4,
    "drainBuffer": "0s",
    "soak": "8s",
}


def done(api):
    annotations = api.get("ConfigMap", objects.CONFIG_NAME, TEAM)["metadata"].get("annotations", {})
    return json.loads(annotations.get("draino/status", "{}")).get("configs", [{}])[0].get("roll", {}).get("done", 0)


@contextlib.contextmanager
def roll_past_its_canary():
    with contextlib.ExitStack() as stack:
        cluster = stack.enter_context(ControlPlane(controllers=SERVICE_CONTROLLERS, scheduler=True))
        api, pool = cluster.api, {"pool": "gpu"}
        kubelet = stack.enter_context(Kubelet(api))
        stack.enter_context(RebootAgent(api, seconds=8))
        values = {"actions": [REBOOT], "clusterLimits": {"maxCordoned": "50%"}}
        stack.enter_context(Installation(cluster, values)).start_leader()
        api.create(objects.tenant(TEAM, "pool=gpu"))
        api.patch("Namespace", TEAM, {"metadata": {"annotations": {"draino/allowed-actions": "reboot"}}})
        for number in range(12):
            api.create(objects.node(f"gpu-{number + 1}", {**pool, **add_ons.zone(number // 4)}))
        gang = Gang("train", TEAM, 2, spec={"nodeSelector": pool})
        wait_for("the gang", stack.enter_context(GangController(api)).add(gang, ["gpu-11", "gpu-12"]).is_up)
        api.create(objects.deployment("inference", TEAM, 12, nodeSelector=pool))
        api.create(objects.disruption_budget("inference", TEAM, {"app": "inference"}, max_unavailable=3))
        wait_for("the pods", lambda: sum(map(objects.is_ready, api.items("Pod", TEAM))) == 14)
        kubelet.delay_ready(TEAM, seconds=2)
        api.create(objects.policy(TEAM, json.dumps({**POLICY, "finishBy": objects.timestamp(-180)})))
        wait_for("the canary", lambda: done(api))
        yield cluster


def main():
    with Browser() as browser, roll_past_its_canary() as cluster:
        with Dashboard(cluster.directory / "dashboard.log", cluster.environment()) as dashboard:
            browser.resize(1280, 900)
            browser.driver.get(dashboard.url + "#view=roll")
            for count in (3, 4, 6):
                wait_for(f"{count} nodes to be done", lambda: done(cluster.api) >= count)
            wait_for("the page to follow", lambda: "6 of 12" in browser.text("#roll-summary"))
            wait_for("two reboots", lambda: browser.text("#roll-turns").count("repairing") == 2)
            browser.resize(1280, browser.run("return document.body.offsetHeight"))
            browser.driver.save_screenshot(str(ROOT / "docs/dashboard.png"))


if __name__ == "__main__":
    exit_on_signals()
    main()
