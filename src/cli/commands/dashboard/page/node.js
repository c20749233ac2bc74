// The panel with one node's whole story.

import { byId, element, update } from "./dom.js";
import { age, counted, localTime, lookOf, meter, placeholder, problemCard, quiet, state } from "./parts.js";
import { addressWith } from "./route.js";
import { endingOf } from "./timeline.js";

/** @param {NodeStatus} node */
function facts(node) {
  /** @type {[string, Child][]} */
  const rows = [
    ["State", state(node)],
    ["Reason", node.reason],
    ["Policy", node.policy],
    ["Firing", node.triggers.join("; ")],
    ["Selected by", node.selectedBy?.join(", ")],
    ["Taken for", !node.uncordoned && node.cordonedAt && age(node.cordonedAt)],
    [
      "Moved",
      node.progress &&
        node.progress.total > 0 &&
        element(
          "div",
          {},
          `${node.progress.moved} of ${counted(node.progress.total, "pod")}`,
          meter(node.progress.moved, node.progress.total, lookOf(node)),
        ),
    ],
  ];
  return element(
    "dl",
    {},
    ...rows.flatMap(([name, value]) => (value ? [element("dt", {}, name), element("dd", {}, value)] : [])),
  );
}

/**
 * @param {string} title
 * @param {[string, string, string][]} entries A name, what goes beside it, and what goes below.
 */
function entryList(title, entries) {
  const rows = entries.map(([name, beside, below]) =>
    element(
      "li",
      {},
      element("p", { class: "line" }, element("b", {}, name), element("span", {}, beside)),
      quiet(below),
    ),
  );
  return rows.length === 0 ? [] : [element("h3", {}, title), element("ul", { class: "rows" }, ...rows)];
}

/**
 * @param {PodPlan} pod
 * @returns {[string, string, string]}
 */
function podEntry(pod) {
  return [
    `${pod.namespace}/${pod.name}`,
    pod.destination ? `${pod.action} → ${pod.destination}` : pod.action,
    pod.reason,
  ];
}

/** @param {NodeDetails} details */
function story(details) {
  const [node] = details.nodes;
  const problems = details.problems.filter((problem) => problem.nodeCount > 0);
  const own = details.tenants.flatMap((tenant) => tenant.pods);
  const cordons = details.history?.nodes[0].cordons ?? [];
  return [
    node && facts(node),
    problems.length > 0 &&
      element("ul", { class: "problems" }, ...problems.map((problem) => problemCard(problem, false))),
    ...entryList(
      details.ifDrained ? "Pods, if it were drained now" : "Pods",
      (details.ifDrained ?? node?.pods ?? []).map(podEntry),
    ),
    ...entryList(
      "Your pods",
      own.map((pod) => [pod.name, pod.action, pod.reason]),
    ),
    ...entryList(
      "History",
      [...cordons]
        .reverse()
        .map((past) => [localTime(past.cordonedAt), `${endingOf(past)} after ${past.duration}`, past.reason]),
    ),
  ];
}

/**
 * @param {Route} route
 * @param {Loaded<NodeDetails>} details
 */
export function showNode(route, details) {
  const panel = byId("node");
  panel.hidden = !route.node;
  document.body.classList.toggle("has-node", !panel.hidden);
  if (panel.hidden) return;
  update(panel, [route, details], () => [
    element(
      "div",
      { class: "heading" },
      element("h2", {}, route.node),
      element("a", { href: addressWith({ node: "" }) }, "Close"),
    ),
    ...(details.data ? story(details.data) : [placeholder(details)]),
  ]);
}
