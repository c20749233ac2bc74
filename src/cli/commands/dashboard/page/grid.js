// Every node as a cell. A cell is made once and changed in place, so a change costs the same in any cluster.

import { byId, element, update } from "./dom.js";
import { counted, LOOKS, lookOf, quiet, sign, stateText } from "./parts.js";
import { addressWith } from "./route.js";

const BY_POLICY = "(policy)";
const UNGROUPED = "(nothing)";
const MOST_NAMED_CELLS = 60;
const POOL_LABELS = [
  "karpenter.sh/nodepool",
  "cloud.google.com/gke-nodepool",
  "eks.amazonaws.com/nodegroup",
  "kubernetes.azure.com/agentpool",
  "pool",
  "topology.kubernetes.io/zone",
];

/** @type {Map<string, HTMLElement>} */
let cells = new Map();
/** @type {HTMLElement[]} Those that the filters leave, in their order. */
let shownCells = [];
/** @type {HTMLElement | undefined} The one cell that Tab stops at. */
let tabStop;

/**
 * @param {View} view
 * @param {Route} route
 */
function groupingOf(view, route) {
  return route.group || (POOL_LABELS.find((key) => view.labelKeys.includes(key)) ?? UNGROUPED);
}

/**
 * The document of the label that the nodes are grouped by, if they are.
 * @param {View} view
 * @param {Route} route
 */
export function labelDocumentOf(view, route) {
  const grouping = groupingOf(view, route);
  return grouping === BY_POLICY || grouping === UNGROUPED ? undefined : `label/${grouping}`;
}

/**
 * Whether it matters which policies select a node.
 * @param {View} view
 * @param {Route} route
 */
export function needsSelections(view, route) {
  return route.find !== "" || groupingOf(view, route) === BY_POLICY;
}

/**
 * By node, the policies that select it.
 * @param {Record<string, string[]>} selections
 */
function selectorsByNode(selections) {
  /** @type {Map<string, string[]>} */
  const selectors = new Map();
  for (const [policy, names] of Object.entries(selections)) {
    for (const name of names) selectors.set(name, [...(selectors.get(name) ?? []), policy]);
  }
  return selectors;
}

/**
 * The node of just that name, or else the only one that is shown.
 * @param {string} text
 */
export function cellToOpen(text) {
  return cells.get(text.trim().toLowerCase()) ?? (shownCells.length === 1 ? shownCells[0] : undefined);
}

/**
 * @param {NodeStatus[]} nodes
 * @param {Route} route
 */
function showLegend(nodes, route) {
  const counts = Object.fromEntries(Object.keys(LOOKS).map((look) => [look, 0]));
  for (const node of nodes) counts[lookOf(node)] += 1;
  update(byId("legend"), [counts, route], () =>
    Object.entries(counts).map(([look, count]) => {
      const chosen = route.look === look;
      const attributes = {
        class: "state",
        href: addressWith({ look: chosen ? "" : look }),
        "data-key": look,
        "aria-current": chosen && "true",
      };
      return (
        (count > 0 || chosen) &&
        element("a", attributes, sign(look), `${count.toLocaleString("en")} ${LOOKS[look].label}`)
      );
    }),
  );
}

/**
 * @param {HTMLElement} cell
 * @param {NodeStatus} node
 * @param {boolean} dense
 */
function paint(cell, node, dense) {
  const look = lookOf(node);
  const label = `${node.name}: ${stateText(node)}${node.stuck ? ", stuck" : ""}`;
  if (cell.title === label && dense === (cell.childElementCount === 0)) return;
  cell.title = label;
  cell.ariaLabel = label;
  cell.dataset.look = look;
  // Most nodes of a large roll are held. An outline is calmer than thousands of signs, and quicker to draw.
  if (dense) cell.textContent = look === "held" ? "" : LOOKS[look].sign;
  else cell.replaceChildren(sign(look), element("span", {}, node.name, element("small", {}, stateText(node))));
}

/** @param {HTMLElement | undefined} cell */
function setTabStop(cell) {
  if (tabStop) tabStop.tabIndex = -1;
  tabStop = cell;
  if (cell) cell.tabIndex = 0;
}

/** @param {[string, string[]][]} groups */
function layOut(groups) {
  cells = new Map();
  const parts = groups.map(([title, names]) => {
    const row = element("div", { class: "cells" });
    for (const name of names) {
      const href = `#${new URLSearchParams({ node: name })}`;
      cells.set(
        name,
        row.appendChild(element("a", { class: "cell", href, "data-node": name, "data-key": name, tabindex: "-1" })),
      );
    }
    const heading = title && element("h3", {}, `${title} `, quiet(names.length.toLocaleString("en")));
    return element("div", { class: "group", role: "group", "aria-label": title || "Nodes" }, heading, row);
  });
  return parts;
}

/**
 * Hides the other cells, which is far quicker than to make these anew.
 * @param {NodeStatus[]} nodes
 */
function showOnly(nodes) {
  const names = new Set(nodes.map((node) => node.name));
  shownCells = [];
  for (const [name, cell] of cells) {
    if (cell.hidden === names.has(name)) cell.hidden = !cell.hidden;
    if (!cell.hidden) shownCells.push(cell);
  }
  for (const group of byId("grid").children) {
    const count = group.querySelectorAll(".cell:not([hidden])").length;
    group.toggleAttribute("hidden", count === 0);
    group.querySelector("h3 .quiet")?.replaceChildren(count.toLocaleString("en"));
  }
  const kept = cells.get(tabStop?.dataset.node ?? "");
  setTabStop(kept && !kept.hidden ? kept : shownCells[0]);
}

/**
 * @param {NodeStatus[]} nodes
 * @param {(node: NodeStatus) => string} titleOf
 */
function groupsOf(nodes, titleOf) {
  /** @type {Map<string, string[]>} */
  const groups = new Map();
  for (const node of nodes) {
    const title = titleOf(node);
    if (!groups.has(title)) groups.set(title, []);
    groups.get(title)?.push(node.name);
  }
  const collator = new Intl.Collator("en", { numeric: true });
  for (const names of groups.values()) names.sort(collator.compare);
  return [...groups].sort(([a], [b]) => collator.compare(a, b));
}

/**
 * @param {View} view
 * @param {number} shown
 */
function noteOn(view, shown) {
  if (view.cluster && shown === 0 && view.nodes.length > 0) return "No node matches.";
  if (view.cluster) return shown > MOST_NAMED_CELLS ? "Point at a cell for its name, or move with the arrow keys." : "";
  const selected = view.tenants
    .flatMap((tenant) => tenant.policies)
    .map(({ policy, selectedNodes }) => ` ${policy} selects ${counted(selectedNodes, "node")}.`);
  return `With a tenant's rights, only the nodes in progress are shown.${selected.join("")}`;
}

/**
 * @param {View} view
 * @param {Route} route
 * @param {Record<string, string> | undefined} labels By node, the value of the label to group by.
 * @param {Record<string, string[]> | undefined} selections By policy, its nodes.
 */
export function showGrid(view, route, labels, selections) {
  const grouping = groupingOf(view, route);
  const choices = [...new Set([UNGROUPED, BY_POLICY, ...view.labelKeys, grouping])];
  update(byId("group"), [choices, grouping], () =>
    choices.map((key) => element("option", { selected: key === grouping && "" }, key)),
  );
  if (labelDocumentOf(view, route) && !labels) return;

  // A tenant's status lists a node under each policy that selects it.
  const distinct = [...new Map(view.nodes.map((node) => [node.name, node])).values()];
  showLegend(distinct, route);
  const wanted = route.find.trim().toLowerCase();
  const selectors = selectorsByNode((needsSelections(view, route) && selections) || {});
  const nodes = distinct.filter(
    (node) =>
      (!route.look || lookOf(node) === route.look) &&
      `${node.name} ${node.policy ?? ""} ${selectors.get(node.name)?.join(" ") ?? ""}`.toLowerCase().includes(wanted),
  );
  const groups = groupsOf(distinct, (node) => {
    if (labels) return Object.hasOwn(labels, node.name) ? labels[node.name] || "(empty)" : `(no ${grouping})`;
    return grouping === BY_POLICY ? (node.policy ?? selectors.get(node.name)?.join(", ") ?? "(no policy)") : "";
  });
  const dense = nodes.length > MOST_NAMED_CELLS;
  const grid = byId("grid");
  grid.classList.toggle("dense", dense);
  update(grid, groups, () => layOut(groups));
  showOnly(nodes);
  for (const node of nodes) paint(/** @type {HTMLElement} */ (cells.get(node.name)), node, dense);
  grid.querySelector("[aria-current]")?.removeAttribute("aria-current");
  cells.get(route.node)?.setAttribute("aria-current", "true");
  const incomplete = needsSelections(view, route) && !selections;
  byId("grid-note").textContent = incomplete ? "Looking for the policies' nodes…" : noteOn(view, nodes.length);
}

/**
 * The nearest cell in the next row down, or with a step of -1 up.
 * @param {HTMLElement[]} all
 * @param {number} from
 * @param {number} step
 */
function cellInNextRow(all, from, step) {
  const { offsetTop, offsetLeft } = all[from];
  const beyond = all.filter((cell) => step * (cell.offsetTop - offsetTop) > 0);
  /** @param {HTMLElement} cell */
  const distance = (cell) => 10_000 * Math.abs(cell.offsetTop - offsetTop) + Math.abs(cell.offsetLeft - offsetLeft);
  return beyond.reduce((best, cell) => (distance(cell) < distance(best) ? cell : best), beyond[0]);
}

/** @param {KeyboardEvent} event */
export function moveInGrid(event) {
  const all = shownCells;
  const at = all.indexOf(/** @type {HTMLElement} */ (event.target));
  /** @type {Record<string, () => HTMLElement | undefined>} */
  const moves = {
    ArrowLeft: () => all[at - 1],
    ArrowRight: () => all[at + 1],
    ArrowUp: () => cellInNextRow(all, at, -1),
    ArrowDown: () => cellInNextRow(all, at, 1),
    Home: () => all[0],
    End: () => all.at(-1),
  };
  if (at < 0 || event.altKey || !Object.hasOwn(moves, event.key)) return;
  event.preventDefault();
  setTabStop(moves[event.key]() ?? all[at]);
  tabStop?.focus();
}
