// A roll's waves on one axis of time: what has happened, against what is forecast and what was forecast first.

import { element } from "../dom.js";
import { counted, line, localTime, quiet } from "../parts.js";

const MOST_LANES = 24;
const MOST_TICKS = 6;
const TICK_SECONDS = [5, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 10_800, 21_600, 43_200, 86_400];
/** How far the axis is stretched for the first forecast, or for finishBy. */
const MOST_STRETCH = 1.6;

/** @type {Record<string, string>} */
const BARS = {
  done: "done",
  going: "under way",
  failed: "with a failed turn",
  soak: "soak",
  forecast: "forecast",
  first: "first forecast",
};

/** @typedef {{kind: string, from: number, to: number}} Bar */
/** @typedef {{title: string, wave?: Wave, nodesToCome: number, bars: Bar[]}} Lane */

/**
 * @param {Wave} wave
 * @param {number} now
 * @returns {Bar[]}
 */
function happened(wave, now) {
  if (!wave.startedAt) return [];
  const from = Date.parse(wave.startedAt);
  const to = wave.inTurn > 0 || !wave.endedAt ? now : Date.parse(wave.endedAt);
  if (wave.failed > 0) return [{ kind: "failed", from, to }];
  return [{ kind: wave.waiting > 0 ? "going" : "done", from, to }];
}

/** @param {Lane} lane */
function presentBars(lane) {
  return lane.bars.filter((bar) => bar.kind !== "first");
}

/**
 * In the order in which they began, or will.
 * @param {RollDetails} details
 * @param {Forecast | undefined} latest
 * @param {Forecast | undefined} first
 * @param {number} now
 */
function lanesOf(details, latest, first, now) {
  /** @type {Map<string, Lane>} */
  const lanes = new Map();
  /** @param {{name: string | null, canary: boolean}} wave */
  const keyOf = ({ name, canary }) => (canary ? "" : `wave ${name ?? ""}`);
  /** @param {{name: string | null, canary: boolean}} wave */
  const laneOf = (wave) => {
    const title = wave.canary ? "Canary" : wave.name ? `Wave ${wave.name}` : "Nodes";
    const lane = lanes.get(keyOf(wave)) ?? { title, nodesToCome: 0, bars: [] };
    lanes.set(keyOf(wave), lane);
    return lane;
  };
  /** @type {(kind: string, forecast: Forecast, wave: Forecast["waves"][0]) => Bar} */
  const barOf = (kind, { madeAt }, { fromSeconds, untilSeconds }) => ({
    kind,
    from: Date.parse(madeAt) + 1000 * fromSeconds,
    to: Date.parse(madeAt) + 1000 * untilSeconds,
  });
  for (const wave of details.waves) Object.assign(laneOf(wave), { wave, bars: happened(wave, now) });
  for (const wave of latest?.waves ?? []) {
    const lane = laneOf(wave);
    const bar = barOf("forecast", /** @type {Forecast} */ (latest), wave);
    // The forecast is some seconds older than the turns.
    if (lane.wave?.waiting === 0) continue;
    lane.nodesToCome += wave.nodes;
    lane.bars.push({ ...bar, from: Math.max(bar.from, now), to: Math.max(bar.to, now) });
  }
  for (const wave of first?.waves ?? [])
    lanes.get(keyOf(wave))?.bars.push(barOf("first", /** @type {Forecast} */ (first), wave));
  /** @param {Lane} lane */
  const start = (lane) => Math.min(Number.MAX_SAFE_INTEGER, ...presentBars(lane).map((bar) => bar.from));
  return [...lanes.values()].sort((a, b) => start(a) - start(b));
}

/**
 * One follows each wave but the last.
 * @param {Lane[]} lanes
 * @param {number} seconds
 */
function addSoaks(lanes, seconds) {
  for (const lane of seconds > 0 ? lanes.slice(0, -1) : []) {
    const last = presentBars(lane).at(-1);
    if (last?.kind === "done" || last?.kind === "forecast")
      lane.bars.push({ kind: "soak", from: last.to, to: last.to + 1000 * seconds });
  }
}

/**
 * @param {Lane[]} lanes
 * @param {number[]} marks Times that must be on the axis.
 * @param {number[]} wishes Times that are on it if they lie near.
 */
function rangeOf(lanes, marks, wishes) {
  const times = [...marks, ...lanes.flatMap(presentBars).flatMap((bar) => [bar.from, bar.to])];
  const from = times.reduce((a, b) => Math.min(a, b));
  const end = times.reduce((a, b) => Math.max(a, b), from + 10_000);
  const to = Math.max(end, ...wishes.filter((time) => time <= from + MOST_STRETCH * (end - from)));
  return { from, to: to + (to - from) / 50 };
}

/** @param {{from: number, to: number}} range */
function ticksOf({ from, to }) {
  const least = (to - from) / 1000 / MOST_TICKS;
  const step = 1000 * (TICK_SECONDS.find((seconds) => seconds >= least) ?? 86_400 * Math.ceil(least / 86_400));
  const offset = 60_000 * new Date(from).getTimezoneOffset();
  const ticks = [];
  for (let time = Math.ceil((from - offset) / step) * step + offset; time < to; time += step)
    ticks.push({ time, text: localTime(time, step < 60_000) });
  return ticks;
}

/** @param {Lane} lane */
function countText({ wave, nodesToCome }) {
  if (!wave) return counted(nodesToCome, "node");
  const total = wave.waiting + wave.done + wave.failed + wave.skipped;
  return `${wave.done.toLocaleString("en")} of ${total.toLocaleString("en")}${wave.failed ? `, ${wave.failed} failed` : ""}`;
}

/**
 * @param {RollDetails} details
 * @param {Forecast | undefined} latest
 * @param {Forecast | undefined} first
 */
export function waveChart(details, latest, first) {
  const now = Date.now();
  const all = lanesOf(details, latest, first, now);
  if (all.length === 0) return [element("p", { class: "quiet" }, "No node has a turn.")];
  addSoaks(all, details.soakSeconds);
  const present = all.findIndex((lane) => lane.wave?.waiting !== 0);
  const skipped = Math.max(Math.min(present < 0 ? all.length : present - 4, all.length - MOST_LANES), 0);
  const lanes = all.slice(skipped, skipped + MOST_LANES);
  const over = present < 0 && lanes.some((lane) => presentBars(lane).length > 0);
  const finishBy = details.finishBy ? [Date.parse(details.finishBy)] : [];
  const range = rangeOf(lanes, over ? [] : [now], [
    ...finishBy,
    ...(first?.finishesAt ? [Date.parse(first.finishesAt)] : []),
  ]);
  /** @param {number} time */
  const percent = (time) => Math.min(Math.max((100 * (time - range.from)) / (range.to - range.from), 0), 100);
  /** @type {(made: HTMLElement, from: number, to?: number) => HTMLElement} */
  const placed = (made, from, to) => {
    made.style.left = `${percent(from)}%`;
    if (to !== undefined) made.style.width = `${percent(to) - percent(from)}%`;
    return made;
  };
  /** @param {Bar} bar */
  const drawn = ({ kind, from, to }) => {
    const title = `${BARS[kind]}: ${localTime(from, true)} to ${localTime(to, true)}`;
    const made = element("span", { "data-bar": kind, title, role: "img", "aria-label": title });
    return from < range.to && to >= range.from && placed(made, from, to);
  };
  const nearEnd = range.to - (range.to - range.from) / 10;
  /** @type {(style: string, text: string, time: number) => Child} */
  const rule = (style, text, time) =>
    time >= range.from &&
    time <= range.to &&
    placed(element("span", { class: style }, element("span", { class: time > nearEnd && "near-end" }, text)), time);

  const rows = lanes.map((lane) =>
    element(
      "div",
      { class: "wave" },
      line(element("b", {}, lane.title), quiet(countText(lane))),
      element("div", { class: "bars" }, ...lane.bars.map(drawn)),
    ),
  );
  const rules = element(
    "div",
    { class: "rules", "aria-hidden": "true" },
    ...ticksOf(range).map(({ time, text }) => rule("tick", text, time)),
    ...finishBy.map((time) => rule("rule finish-by", "finishBy", time)),
    !over && rule("rule", "now", now),
  );
  const used = new Set(lanes.flatMap((lane) => lane.bars.map((bar) => bar.kind)));
  const key = Object.entries(BARS).map(
    ([kind, text]) =>
      used.has(kind) && element("span", { class: "state" }, element("span", { "data-bar": kind }), text),
  );
  return [
    element("div", { class: "waves" }, rules, ...rows),
    element("p", { class: "key quiet" }, ...key),
    all.length > lanes.length && quiet(`${counted(all.length - lanes.length, "more wave")} left out.`),
  ];
}
