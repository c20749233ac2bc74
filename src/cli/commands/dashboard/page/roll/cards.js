// The cards below a roll's time line. Each returns nothing if it has nothing to say.

import { element } from "../dom.js";
import {
  age,
  counted,
  folded,
  line,
  localTime,
  meter,
  nodeLink,
  nodeLinks,
  placeholder,
  quiet,
  shortDuration,
  sign,
  state,
} from "../parts.js";
import { leftIn } from "./works.js";

const MOST_LISTED = 100;
const SHOWN_ROWS = 5;
/** @type {Record<string, string>} */
const GANG_LOOKS = {
  failed: "stuck",
  held: "stuck",
  restarting: "repairing",
  cordoned: "cordoned",
  waiting: "held",
  done: "drained",
};
/** @type {Record<string, string>} */
const TURN_LOOKS = { waiting: "repairing", done: "drained", failed: "stuck", skipped: "other" };

/**
 * @param {Child[]} head
 * @param {string | null | undefined} below
 */
function row(head, below) {
  return element("li", {}, line(...head), below && quiet(below));
}

/**
 * @param {string} look
 * @param {string} text
 */
function signed(look, text) {
  return element("span", { class: "state" }, sign(look), text);
}

/**
 * @param {string} title
 * @param {HTMLElement[]} rows
 * @param {...Child} after
 */
function card(title, rows, ...after) {
  const list = rows.length > 0 ? folded(rows.slice(0, MOST_LISTED), SHOWN_ROWS, "rows") : [];
  return [element("h2", {}, title), ...list, ...after];
}

/**
 * @param {Turn[]} turns
 * @param {Map<string, NodeStatus>} nodes
 */
export function turnsCard(turns, nodes) {
  const rows = turns.map(({ node, outcome, reason, startedAt }) => {
    const status = outcome === "waiting" ? nodes.get(node) : undefined;
    const standing = status ? state(status) : signed(TURN_LOOKS[outcome], outcome);
    const since = outcome === "waiting" && startedAt && element("span", { class: "quiet" }, age(startedAt));
    return row([nodeLink(node), standing, since], status?.reason ?? reason);
  });
  return card("In their turn, or failed", rows, rows.length === 0 && element("p", { class: "quiet" }, "None."));
}

/**
 * @param {Roll} roll
 * @param {string | undefined} reason What the first of them waits for.
 * @param {Loaded<Forecasts>} forecasts
 * @param {Forecast | undefined} forecast
 */
export function nextCard(roll, reason, forecasts, forecast) {
  if (leftIn(roll) === 0) return [];
  const never = forecast?.neverDrained ?? [];
  return card(
    "Next, and the pace",
    [],
    roll.next.length > 0 && element("p", { class: "links" }, ...roll.next.map(nodeLink)),
    reason && element("p", { class: "quiet" }, `${roll.next[0]}: ${reason}`),
    !forecasts.data && placeholder(forecasts),
    forecast?.pace && element("p", {}, forecast.pace),
    never.length > 0 &&
      !roll.halted &&
      !roll.paused &&
      element("div", {}, element("p", { class: "bad" }, "Never drained:"), nodeLinks(never, never.length)),
  );
}

/**
 * @param {RollDetails} details
 * @param {string | undefined} soaking The reason of a node that waits for the soak.
 */
export function canaryCard({ canary, canaries, soakSeconds }, soaking) {
  const rows = canaries.map(({ node, outcome, endedAt }) => {
    const word = outcome === "waiting" ? "has not settled" : outcome === "done" ? "has settled" : outcome;
    return row([nodeLink(node), signed(TURN_LOOKS[outcome], word), endedAt && quiet(localTime(endedAt))], null);
  });
  const rule = canary > 0 ? `${counted(canary, "node")} must settle first.` : "There is no canary.";
  const soak =
    soakSeconds > 0
      ? `Each wave must stay well for ${shortDuration(soakSeconds)} before the next starts.`
      : "There is no soak.";
  return card(
    "Canary and soak",
    rows,
    soaking && element("p", {}, `Now: ${soaking}`),
    element("p", { class: "quiet" }, `${rule} ${soak}`),
  );
}

/** @param {RollDetails} details */
export function shortCard({ short, shortError }) {
  const rows = short.map(({ namespace, workload, ready, wanted }) =>
    element(
      "li",
      {},
      line(
        element("span", {}, quiet(`${namespace} `), workload),
        element("span", { class: ready === 0 && "bad" }, `${ready} of ${wanted} ready`),
      ),
      meter(ready, wanted, "cordoned"),
    ),
  );
  const none = shortError
    ? element("p", { class: "bad" }, `Not known: ${shortError}`)
    : element("p", { class: "quiet" }, "None.");
  return card("Short of pods now", rows, rows.length === 0 && none);
}

/** @param {Roll} roll */
export function gangsCard({ gangs, moreGangs }) {
  const rows = gangs.map((gang) =>
    element(
      "li",
      {},
      line(
        gang.name ? element("span", {}, quiet(`${gang.namespace} `), gang.name) : "another namespace's",
        signed(Object.hasOwn(GANG_LOOKS, gang.state) ? GANG_LOOKS[gang.state] : "other", gang.state),
        quiet(counted(gang.restarts, "restart")),
      ),
      nodeLinks(gang.nodes, gang.nodeCount),
      gang.reason && quiet(gang.reason),
    ),
  );
  return rows.length === 0 ? [] : card("Gangs", rows, moreGangs > 0 && quiet(`and ${counted(moreGangs, "more gang")}`));
}

/**
 * @param {Roll} roll
 * @param {RollDetails} details
 * @param {NodeStatus[]} awaitingJobs
 */
export function deadlinesCard(roll, { finishBy, notices }, awaitingJobs) {
  const verdict = roll.late
    ? element("span", { class: "bad" }, "would end after it")
    : quiet(roll.finishesAt ? "in time" : "");
  const rows = [
    ...(finishBy ? [row([`finishBy ${localTime(finishBy)}`, verdict], null)] : []),
    ...notices.map(({ node, deadline }) =>
      row([nodeLink(node), quiet(localTime(deadline ?? ""))], "its provider takes it away"),
    ),
    ...awaitingJobs.map(({ name, reason }) => row([nodeLink(name)], reason)),
  ];
  return rows.length === 0 ? [] : card("Deadlines", rows);
}
