// The planned work that a view holds, and the words and the bar for how far each is.

import { element } from "../dom.js";
import { counted, meter } from "../parts.js";

/** @param {Roll} roll */
export function leftIn(roll) {
  return Math.max(roll.total - roll.done - roll.failed - roll.skipped, 0);
}

/**
 * Those that are halted first, and then those with the most left to do.
 * @param {View} view
 * @returns {Work[]}
 */
export function worksOf(view) {
  const works = view.tenants
    .flatMap((tenant) => tenant.policies)
    .flatMap(({ policy, roll, plannedWork }) => {
      const work = roll ?? plannedWork;
      return work ? [{ policy, roll: work }] : [];
    });
  return works.sort((a, b) => Number(b.roll.halted) - Number(a.roll.halted) || leftIn(b.roll) - leftIn(a.roll));
}

/**
 * @param {View} view
 * @param {Route} route
 * @returns {Work | undefined}
 */
export function chosenWork(view, route) {
  return worksOf(view).find(({ policy }) => !route.roll || policy === route.roll);
}

/** @param {Roll} roll */
export function needsPerson(roll) {
  return roll.halted || roll.paused || roll.state.startsWith("waits for");
}

/**
 * As drainoctl status words it.
 * @param {Roll} roll
 */
export function stateOf(roll) {
  return element("span", { class: needsPerson(roll) ? "bad" : "quiet" }, roll.state);
}

/** @param {Roll} roll */
export function progressOf(roll) {
  if (needsPerson(roll)) return meter(roll.done, roll.total, "stuck");
  return meter(roll.done, roll.total, roll.state === "complete" ? "drained" : "draining");
}

/** @param {Roll} roll */
export function countsOf(roll) {
  // Only a roll counts the turns that are over.
  const main = roll.name
    ? `${roll.done.toLocaleString("en")} of ${counted(roll.total, "node")}`
    : `${counted(leftIn(roll), "node")} left`;
  return [main, roll.failed > 0 && `${roll.failed} failed`, roll.skipped > 0 && `${roll.skipped} skipped`]
    .filter(Boolean)
    .join(", ");
}
