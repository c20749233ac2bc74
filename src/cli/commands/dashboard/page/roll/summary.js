// The head of a roll's view: how far it is, when it ends, and its report.

import { load, loaded } from "../api.js";
import { element } from "../dom.js";
import { localTime, nodeLink, quiet } from "../parts.js";
import { countsOf, leftIn, needsPerson, progressOf, stateOf } from "./works.js";

/**
 * @param {Work} work
 * @param {string} format
 * @returns {Promise<string | undefined>} Why there is no report.
 */
async function downloadReport({ policy, roll }, format) {
  const name = `report.${format}/${policy}`;
  // drainoctl holds each request for a while before it says that the report is not ready.
  while (!(await load(name)));
  const report = /** @type {Loaded<{text: string}>} */ (loaded(name));
  if (!report.data) return report.error;
  const href = URL.createObjectURL(new Blob([report.data.text]));
  element("a", { href, download: `${roll.name ?? "planned-work"}.${format}` }).click();
  URL.revokeObjectURL(href);
}

/** @param {Work} work */
function downloads(work) {
  const fault = element("span", { class: "bad", role: "status" });
  const buttons = ["csv", "json"].map((format) => {
    const button = element("button", { type: "button", "data-key": format }, format.toUpperCase());
    button.addEventListener("click", async () => {
      fault.textContent = (await downloadReport(work, format).catch(() => "drainoctl dashboard does not answer")) ?? "";
    });
    return button;
  });
  return element("p", { class: "downloads" }, fault, quiet("Download the report"), ...buttons);
}

/**
 * @param {Work} work
 * @param {RollDetails | undefined} details
 * @param {Forecast | undefined} forecast
 */
export function summary(work, details, forecast) {
  const { roll } = work;
  const end = !needsPerson(roll) && roll.finishesAt && (forecast?.finishesAt ?? roll.finishesAt);
  const left = leftIn(roll) > 0;
  /** @type {[string, Child][]} */
  const facts = [
    [roll.name ? "Done" : "Due", countsOf(roll)],
    ["Wave", left && roll.wave],
    ["Next", roll.next.length > 0 && nodeLink(roll.next[0])],
    ["Should end", left && (end ? `at about ${localTime(end)}` : "not known")],
    ["finishBy", details?.finishBy && element("span", { class: roll.late && "bad" }, localTime(details.finishBy))],
  ];
  const title = element("h2", {}, roll.name ? `Roll ${roll.name} ` : "Planned work ", quiet(`of ${work.policy}`));
  return [
    element("div", { class: "heading" }, title, downloads(work)),
    element("p", { class: "standing" }, stateOf(roll)),
    progressOf(roll),
    element(
      "dl",
      { class: "facts" },
      ...facts.map(([name, value]) => value && element("div", {}, element("dt", {}, name), element("dd", {}, value))),
    ),
  ];
}
