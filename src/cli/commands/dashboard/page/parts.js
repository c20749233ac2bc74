// The small pieces that several views share.

import { element } from "./dom.js";
import { addressWith } from "./route.js";

/**
 * How a node is drawn, the most urgent first.
 * @type {Record<string, {sign: string, label: string}>}
 */
export const LOOKS = {
  stuck: { sign: "!", label: "stuck" },
  draining: { sign: "↓", label: "draining" },
  repairing: { sign: "↻", label: "repairing" },
  settling: { sign: "…", label: "settling" },
  drained: { sign: "✓", label: "drained" },
  cordoned: { sign: "–", label: "cordoned" },
  held: { sign: "‖", label: "held" },
  pending: { sign: "?", label: "pending" },
  uncordoned: { sign: "↑", label: "uncordoned" },
  "not-ready": { sign: "×", label: "not ready" },
  other: { sign: "○", label: "taken by others" },
  healthy: { sign: "", label: "healthy" },
};

/** @param {NodeStatus} node */
export function lookOf(node) {
  if (node.uncordoned && node.step !== "repairing") return "uncordoned";
  if (node.stuck) return "stuck";
  if (node.step === "repairing") return "repairing";
  if (node.why === "settling") return "settling";
  return Object.hasOwn(LOOKS, node.state) ? node.state : "other";
}

/** @param {NodeStatus} node */
export function stateText(node) {
  const state = node.state === "unlisted" ? LOOKS.other.label : node.state;
  const text = node.step ? `${state} (${node.step})` : state;
  return node.uncordoned ? `${text}, schedulable` : text;
}

/** @param {string} look */
export function sign(look) {
  return element("span", { class: "sign", "data-look": look, "aria-hidden": "true" }, LOOKS[look].sign);
}

/** @param {NodeStatus} node */
export function state(node) {
  return element("span", { class: "state" }, sign(lookOf(node)), stateText(node));
}

/**
 * @param {number} count
 * @param {string} noun
 */
export function counted(count, noun) {
  return `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
}

/** @param {string} name */
export function nodeLink(name) {
  return element("a", { href: addressWith({ node: name }), "data-node": name, "data-key": name }, name);
}

/** @param {string} text */
export function quiet(text) {
  return element("span", { class: "quiet" }, text);
}

/** @param {number} seconds */
export function shortDuration(seconds) {
  if (seconds < 120) return `${Math.max(Math.floor(seconds), 0)} s`;
  if (seconds < 7200) return `${Math.floor(seconds / 60)} min`;
  return seconds < 172_800 ? `${Math.floor(seconds / 3600)} h` : `${Math.floor(seconds / 86_400)} d`;
}

/**
 * With its day, unless that is today.
 * @param {string | number} time
 * @param {boolean} withSeconds
 */
export function localTime(time, withSeconds = false) {
  const date = new Date(time);
  /** @type {Intl.DateTimeFormatOptions} */
  const day = date.toDateString() === new Date().toDateString() ? {} : { month: "short", day: "numeric" };
  const second = withSeconds ? "2-digit" : undefined;
  return date.toLocaleString(undefined, { ...day, hour: "2-digit", minute: "2-digit", second, hourCycle: "h23" });
}

/** @param {...Child} children */
export function line(...children) {
  return element("p", { class: "line" }, ...children);
}

/**
 * tickAges() fills it in.
 * @param {string} time
 */
export function age(time) {
  return element("time", { class: "age", datetime: time, title: time });
}

export function tickAges() {
  for (const each of document.querySelectorAll(".age")) {
    const text = shortDuration((Date.now() - Date.parse(each.getAttribute("datetime") ?? "")) / 1000);
    if (each.textContent !== text) each.textContent = text;
  }
}

/**
 * The numbers always stand beside it.
 * @param {number} part
 * @param {number} whole
 * @param {string} look
 */
export function meter(part, whole, look) {
  const filled = element("span", { "data-look": look });
  filled.style.width = `${whole === 0 ? 100 : Math.min((100 * part) / whole, 100)}%`;
  return element("div", { class: "meter", "aria-hidden": "true" }, filled);
}

/** @param {string} text */
export function command(text) {
  const button = element("button", { type: "button", "data-key": text, "aria-label": `Copy ${text}` }, "Copy");
  button.addEventListener("click", async () => {
    await navigator.clipboard.writeText(text);
    button.textContent = "Copied";
  });
  return element("div", { class: "command" }, element("code", {}, text), button);
}

/**
 * @param {string[]} headings
 * @param {Child[][]} rows
 */
export function table(headings, rows) {
  const head = element("tr", {}, ...headings.map((heading) => element("th", { scope: "col" }, heading)));
  const body = rows.map((row) =>
    element("tr", {}, ...row.map((cell, at) => element("td", { "data-heading": headings[at] }, cell))),
  );
  return element("table", {}, element("thead", {}, head), element("tbody", {}, ...body));
}

/**
 * A list whose first items show, and whose others unfold.
 * @param {HTMLElement[]} items
 * @param {number} shown
 * @param {string} style
 */
export function folded(items, shown, style) {
  const summary = element("summary", { "data-key": "more" }, `${items.length - shown} more`);
  return [
    element("ul", { class: style }, ...items.slice(0, shown)),
    items.length > shown && element("details", {}, summary, element("ul", { class: style }, ...items.slice(shown))),
  ];
}

/** @param {string[]} texts */
export function notes(texts) {
  return texts.map((text) => element("p", { class: "quiet" }, `Note: ${text}`));
}

/** @param {Loaded<unknown>} missing */
export function placeholder(missing) {
  return element("p", { class: missing.error ? "bad" : "quiet" }, missing.error ?? "Working it out…");
}

/**
 * The first few of `count` nodes.
 * @param {string[]} names
 * @param {number} count
 */
export function nodeLinks(names, count) {
  const named = names.slice(0, 4);
  const more = count - named.length;
  return element(
    "p",
    { class: "links" },
    ...named.map(nodeLink),
    more > 0 && quiet(`and ${counted(more, "more node")}`),
  );
}

/**
 * @param {Problem} problem
 * @param {boolean} withNodes
 */
export function problemCard(problem, withNodes) {
  const owner = element("span", { class: "owner", title: "Who can mend it" }, problem.owner ?? "platform");
  return element(
    "li",
    { class: "problem", "data-kind": problem.kind },
    element("h3", {}, problem.meaning, owner),
    withNodes && problem.nodeCount > 0 && nodeLinks(problem.nodes, problem.nodeCount),
    element("p", {}, problem.detail),
    element("p", { class: "quiet" }, `${problem.advice}.`),
    problem.command && command(problem.command),
  );
}
