// The top of the first view: what needs a person, and the work under way.

import { byId, element, update } from "./dom.js";
import {
  age,
  counted,
  folded,
  LOOKS,
  line,
  lookOf,
  meter,
  nodeLink,
  notes,
  problemCard,
  quiet,
  sign,
  state,
  table,
} from "./parts.js";
import { countsOf, progressOf, stateOf, worksOf } from "./roll/works.js";
import { addressWith } from "./route.js";

const OUT_OF_SERVICE = ["cordoned", "draining", "blocked", "drained", "incomplete"];
const MOST_LISTED = 200;

/**
 * @param {Problem[]} problems
 * @param {boolean} stale
 */
function problemList(problems, stale) {
  if (problems.length === 0 && stale)
    return [element("h2", { class: "verdict" }, sign("pending"), "It is not known whether anything is stuck")];
  if (problems.length === 0) return [element("h2", { class: "verdict" }, sign("drained"), "Nothing is stuck")];
  const verdict = `${counted(problems.length, "problem")} ${problems.length === 1 ? "needs" : "need"} a person`;
  const cards = problems.slice(0, MOST_LISTED).map((problem) => problemCard(problem, true));
  return [element("h2", { class: "verdict" }, sign("stuck"), verdict), ...folded(cards, 3, "problems")];
}

/**
 * The cluster's, and then those of the policies that use theirs.
 * @param {View} view
 * @returns {[string, Limit][]}
 */
function limitsInUse(view) {
  if (!view.cluster) return [];
  /** @type {[string, Limit][]} */
  const limits = [
    ["Cordons in the cluster", view.cluster.cordons],
    ["Drains in the cluster", view.cluster.drains],
  ];
  for (const { policy, cordons, drains } of view.tenants.flatMap((tenant) => tenant.policies)) {
    if (cordons?.used) limits.push([`Cordons of ${policy}`, cordons]);
    if (drains?.used) limits.push([`Drains of ${policy}`, drains]);
  }
  return limits.slice(0, MOST_LISTED);
}

/** @param {[string, Limit]} entry */
function limitRow([name, { used, limit }]) {
  const full = used >= limit;
  return element(
    "li",
    {},
    line(element("span", {}, name), quiet(`${used} of ${limit.toLocaleString("en")}${full ? ", full" : ""}`)),
    meter(used, limit, full ? "cordoned" : "other"),
  );
}

/** @param {Work} work */
function rollRow({ policy, roll }) {
  const link = element(
    "a",
    { href: addressWith({ view: "roll", roll: policy, node: "" }) },
    roll.name ?? "Planned work",
  );
  const [next] = roll.next;
  return element(
    "li",
    {},
    line(element("b", {}, link), stateOf(roll)),
    progressOf(roll),
    line(quiet(policy), quiet(countsOf(roll))),
    next && element("p", {}, quiet("Next: "), nodeLink(next)),
  );
}

/** @param {NodeStatus} node */
function drainRow(node) {
  const { cordonedAt } = node;
  const progress = node.progress?.total ? node.progress : null;
  const moved = progress ? `${progress.moved} of ${counted(progress.total, "pod")} moved` : "";
  return element(
    "li",
    { "data-drain": node.name },
    line(
      nodeLink(node.name),
      state(node),
      element("span", { class: "quiet" }, moved, moved && cordonedAt && ", ", cordonedAt && age(cordonedAt)),
    ),
    progress ? meter(progress.moved, progress.total, lookOf(node)) : element("p", { class: "quiet" }, node.reason),
  );
}

/**
 * @template T
 * @param {string} id
 * @param {string} title
 * @param {T[]} entries
 * @param {(entry: T) => HTMLElement} row
 */
function showList(id, title, entries, row) {
  update(byId(id), entries, () =>
    entries.length === 0 ? [] : [element("h2", {}, title), ...folded(entries.map(row), 4, "rows")],
  );
}

/** @param {Tenant | undefined} tenant */
function ownPods(tenant) {
  if (!tenant || tenant.pods.length === 0) return [];
  return [
    element("h2", {}, "Your pods on nodes that are being emptied"),
    table(
      ["Pod", "Node", "Action", "Waits for"],
      tenant.pods.map((pod) => [pod.name, nodeLink(pod.node), pod.action, pod.reason]),
    ),
    tenant.morePods > 0 && quiet(`and ${counted(tenant.morePods, "more pod")}`),
  ];
}

/**
 * @param {View} view
 * @param {boolean} stale
 */
export function showOverview(view, stale) {
  update(byId("problems"), [view.problems, stale], () => problemList(view.problems, stale));
  showList("limits", "Limits in use", limitsInUse(view), limitRow);

  showList("rolls", "Rolls", worksOf(view).slice(0, MOST_LISTED), rollRow);

  const order = Object.keys(LOOKS);
  const taken = view.nodes.filter((node) => OUT_OF_SERVICE.includes(node.state) && !node.uncordoned);
  taken.sort((a, b) => order.indexOf(lookOf(a)) - order.indexOf(lookOf(b)));
  showList("drains", `${counted(taken.length, "node")} out of service`, taken.slice(0, MOST_LISTED), drainRow);

  const own = view.namespace ? view.tenants[0] : undefined;
  update(byId("own-pods"), [own?.pods, own?.morePods], () => ownPods(own));
  update(byId("notes"), view.notes, () => notes(view.notes));
}
