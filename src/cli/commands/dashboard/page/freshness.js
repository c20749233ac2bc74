// Says, above every view, how far the page can be trusted: old data, a service that is silent, and a pause.

import { byId, element, update } from "./dom.js";
import { age, localTime, tickAges } from "./parts.js";

const SILENCES = ["no-leader", "no-answer"];
const LIVE_MILLISECONDS = 15_000;

/**
 * @param {View} view
 * @param {Problem} pause
 */
function pauseText(view, pause) {
  const own = view.namespace !== null && pause.detail.endsWith(` ${view.namespace}`);
  const forEveryone = view.cluster ? view.cluster.paused : !own;
  return `${forEveryone ? "draino is paused for everyone" : "A namespace is paused"}: ${pause.detail}.`;
}

/** @param {View} view */
function bannersOf(view) {
  const grave = view.problems.filter(({ kind }) => SILENCES.includes(kind) || kind === "no-namespace");
  const pause = view.problems.find(({ kind }) => kind === "paused");
  return [
    ...grave.map(({ meaning, detail }) => ({ style: "grave", text: `${meaning}: ${detail}.` })),
    ...(pause ? [{ style: "", text: pauseText(view, pause) }] : []),
  ];
}

/**
 * @param {View | undefined} view
 * @param {string} doubt
 * @param {number} currentAt
 */
function standingOf(view, doubt, currentAt) {
  if (doubt) return "○ Stale";
  if (!view) return "Loading";
  if (view.snapshot) return `Snapshot ${view.snapshot}`;
  if (view.problems.some(({ kind }) => SILENCES.includes(kind))) return "○ No word from the service";
  return Date.now() - currentAt < LIVE_MILLISECONDS ? "● Live" : `○ As of ${localTime(currentAt, true)}`;
}

/**
 * @param {View | undefined} view
 * @param {string} doubt Why the data may be out of date.
 * @param {number} currentAt When it was last known to be current.
 */
export function showFreshness(view, doubt, currentAt) {
  const stale = byId("stale");
  const since = new Date(currentAt).toISOString();
  stale.hidden = !doubt;
  update(stale, doubt, () => ["This data is stale: it is ", age(since), ` old, as ${doubt}.`]);
  stale.querySelector("time")?.setAttribute("datetime", since);
  const banners = view ? bannersOf(view) : [];
  update(byId("banners"), banners, () => banners.map(({ style, text }) => element("p", { class: style }, text)));
  const standing = standingOf(view, doubt, currentAt);
  document.body.classList.toggle("stale", Boolean(doubt));
  update(byId("freshness"), standing, () => [standing]);
  const problems = view?.problems.length ? `(${view.problems.length}) ` : "";
  document.title = `${doubt ? "Stale: " : problems}draino`;
  tickAges();
}
