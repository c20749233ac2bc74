// The nodes' past cordons and those that still stand, on one axis of time and as a list.

import { byId, element, update } from "./dom.js";
import { LOOKS, localTime, lookOf, nodeLink, notes, placeholder, sign, stateText, table } from "./parts.js";

const MOST_ROWS = 200;
const MOST_OFFENDERS = 10;

/** @typedef {{node: string, from: number, to: number, look: string, meaning: string, label: string}} Span */

/** @param {PastCordon} past */
export function endingOf(past) {
  const details = past.step ? [...past.actions, past.step] : past.actions;
  return details.length > 0 ? `${past.ended} (${details.join(", ")})` : past.ended;
}

/**
 * @param {CordonHistory} history
 * @param {NodeStatus[]} taken
 * @returns {Span[]}
 */
function spansOf(history, taken) {
  const standing = taken.map((node) => ({
    node: node.name,
    from: Date.parse(node.cordonedAt ?? ""),
    to: Date.now(),
    look: lookOf(node),
    meaning: `${LOOKS[lookOf(node)].label} now`,
    label: `${stateText(node)} now`,
  }));
  const ended = history.nodes.flatMap(({ name, cordons }) =>
    cordons.map((past) => ({
      node: name,
      from: Date.parse(past.cordonedAt),
      to: Date.parse(past.endedAt),
      look: past.planned ? "other" : "not-ready",
      meaning: past.planned ? "past planned work" : "a past fault",
      label: `${past.reason}: ${endingOf(past)}`,
    })),
  );
  return [...standing, ...ended];
}

/** @param {Span[]} spans */
function chart(spans) {
  const last = Math.max(...spans.map((span) => span.to));
  const first = Math.min(last - 60_000, ...spans.map((span) => span.from));
  /** @type {Map<string, HTMLElement>} */
  const tracks = new Map();
  for (const span of spans) {
    const mark = sign(span.look);
    mark.title = `${localTime(span.from)}: ${span.label}`;
    mark.style.left = `${(100 * (span.from - first)) / (last - first)}%`;
    mark.style.width = `${(100 * (span.to - span.from)) / (last - first)}%`;
    if (!tracks.has(span.node)) tracks.set(span.node, element("div", { class: "track" }));
    tracks.get(span.node)?.append(mark);
  }
  const key = new Map(spans.map((span) => [span.look, span.meaning]));
  const ends = [first, last].map((time) => element("span", {}, localTime(time)));
  const lanes = [...tracks].map(([node, track]) => element("div", { class: "lane" }, nodeLink(node), track));
  return [
    element(
      "p",
      { class: "key quiet" },
      ...[...key].map(([look, meaning]) => element("span", { class: "state" }, sign(look), meaning)),
    ),
    element("div", { class: "axis quiet" }, element("p", {}, ...ends)),
    element("div", { class: "lanes" }, ...lanes),
  ];
}

/** @param {CordonHistory} history Its nodes come with the most faults first. */
function offenders(history) {
  const rows = history.nodes.slice(0, MOST_OFFENDERS).flatMap(({ name, cordons }) => {
    const faults = cordons.filter((past) => !past.planned);
    const last = faults.at(-1);
    return last ? [[nodeLink(name), String(faults.length), localTime(last.cordonedAt), last.reason]] : [];
  });
  if (rows.length === 0) return [];
  const counts = table(["Node", "Faults", "Last", "Reason"], rows);
  counts.id = "faults";
  return [element("h2", {}, "The nodes that failed most, in their last 10 cordons"), counts];
}

/** @param {CordonHistory} history */
function list(history) {
  const cordons = history.nodes.flatMap(({ name, cordons }) => cordons.map((past) => ({ name, past })));
  cordons.sort(
    (a, b) => Number(a.past.planned) - Number(b.past.planned) || b.past.cordonedAt.localeCompare(a.past.cordonedAt),
  );
  const rows = cordons
    .slice(0, MOST_ROWS)
    .map(({ name, past }) => [
      nodeLink(name),
      localTime(past.cordonedAt),
      past.duration,
      String(past.podsMoved),
      endingOf(past),
      past.policy,
      past.reason,
    ]);
  return rows.length > 0 && table(["Node", "Cordoned", "For", "Pods", "Ended", "Policy", "Reason"], rows);
}

/**
 * @param {View} view
 * @param {Loaded<CordonHistory>} history
 */
export function showTimeline(view, history) {
  const taken = view.nodes.filter((node) => node.cordonedAt && !node.uncordoned).slice(0, MOST_ROWS);
  const minute = Math.floor(Date.now() / 60_000);
  update(byId("timeline"), [history, taken, minute], () => {
    const heading = element("h2", {}, "Cordons");
    if (!history.data) return [heading, placeholder(history)];
    const spans = spansOf(history.data, taken);
    if (spans.length === 0) return [heading, element("p", { class: "quiet" }, "No cordon has ended yet.")];
    return [
      ...offenders(history.data),
      heading,
      ...chart(spans),
      list(history.data),
      ...notes(history.data.notes ?? []),
    ];
  });
}
