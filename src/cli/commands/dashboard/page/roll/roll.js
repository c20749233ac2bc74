// The view of one roll, or of a policy's other planned work.

import { loaded } from "../api.js";
import { byId, element, update } from "../dom.js";
import { age, folded, localTime, placeholder, problemCard, sign } from "../parts.js";
import { addressWith } from "../route.js";
import { canaryCard, deadlinesCard, gangsCard, nextCard, shortCard, turnsCard } from "./cards.js";
import { summary } from "./summary.js";
import { waveChart } from "./waves.js";
import { chosenWork, leftIn, needsPerson, worksOf } from "./works.js";

const MOST_LISTED = 100;

/**
 * @param {View} view
 * @param {Work | undefined} chosen
 */
function showChoice(view, chosen) {
  const withProblems = new Set(view.problems.map((problem) => problem.policy));
  const works = worksOf(view)
    .slice(0, MOST_LISTED)
    .map(({ policy, roll }) => ({ policy, urgent: needsPerson(roll) || withProblems.has(policy) }));
  works.sort((a, b) => a.policy.localeCompare(b.policy));
  update(byId("roll-choice"), [works, chosen?.policy], () =>
    works.length < 2 && chosen
      ? []
      : works.map(({ policy, urgent }) => {
          const attributes = {
            class: "state",
            href: addressWith({ roll: policy }),
            "aria-current": policy === chosen?.policy && "page",
          };
          return element("a", attributes, urgent && sign("stuck"), policy);
        }),
  );
}

/**
 * @param {View} view
 * @param {Route} route
 */
export function showRoll(view, route) {
  const work = chosenWork(view, route);
  showChoice(view, work);
  if (!work) {
    for (const part of document.querySelectorAll("[data-view=roll] section:not(#roll-summary)"))
      update(/** @type {HTMLElement} */ (part), null, () => []);
    const text = route.roll ? `${route.roll} has no planned work.` : "No policy has planned work.";
    return update(byId("roll-summary"), text, () => [element("p", { class: "quiet" }, text)]);
  }
  const { policy, roll } = work;
  const found = /** @type {Loaded<RollDetails>} */ (loaded(`roll/${policy}`));
  const details = found.data?.name === roll.name ? found.data : undefined;
  const forecasts = /** @type {Loaded<Forecasts>} */ (loaded("forecast"));
  /** @param {Forecast} each */
  const isOwn = (each) => each.policy === policy && each.roll === roll.name;
  const latest = leftIn(roll) > 0 ? forecasts.data?.latest.find(isOwn) : undefined;
  const first = forecasts.data?.first.find(isOwn);
  const own = view.nodes.filter((node) => node.policy === policy);
  const nodes = new Map(own.map((node) => [node.name, node]));
  /** @type {(id: string, data: unknown, make: (known: RollDetails) => Child[]) => void} */
  const showDetail = (id, data, make) =>
    update(byId(id), [policy, !details, data], () => (details ? make(details) : []));

  const end = latest?.finishesAt && localTime(latest.finishesAt);
  update(byId("roll-summary"), [work, details?.finishBy, end], () => summary(work, details, latest));
  const problems = view.problems.filter((problem) => problem.policy === policy).slice(0, MOST_LISTED);
  update(byId("roll-problems"), problems, () =>
    problems.length === 0
      ? []
      : folded(
          problems.map((problem) => problemCard(problem, true)),
          3,
          "problems",
        ),
  );
  update(byId("roll-waves"), [policy, found.error, Math.floor(Date.now() / 1000), details?.waves], () => [
    element("h2", {}, "Waves"),
    ...(details ? waveChart(details, needsPerson(roll) ? undefined : latest, first) : [placeholder(found)]),
    latest &&
      !needsPerson(roll) &&
      element(
        "p",
        { class: "quiet" },
        `The ${latest.estimated ? "estimate" : "forecast"} is `,
        age(latest.madeAt),
        ` old. Times: ${latest.times}.`,
      ),
  ]);
  // The nodes' states can be newer than the turns.
  const back = new Set(view.nodes.flatMap((node) => (node.state === "healthy" ? [node.name] : [])));
  const turns = details ? [...details.failed, ...details.inTurn.filter((turn) => !back.has(turn.node))] : [];
  showDetail("roll-turns", [turns, turns.map((turn) => nodes.get(turn.node))], () => turnsCard(turns, nodes));
  const reason = nodes.get(roll.next[0])?.reason;
  const outlook = [roll, reason, !forecasts.data, forecasts.error, latest?.pace, latest?.neverDrained];
  update(byId("roll-next"), outlook, () => nextCard(roll, reason, forecasts, latest));
  const soaking = own.find((node) => node.why === "soak")?.reason;
  showDetail("roll-canary", [details?.canaries, details?.canary, details?.soakSeconds, soaking], (known) =>
    canaryCard(known, soaking),
  );
  showDetail("roll-short", [details?.short, details?.shortError], shortCard);
  update(byId("roll-gangs"), [roll.gangs, roll.moreGangs], () => gangsCard(roll));
  const awaitingJobs = own.filter((node) => node.why === "awaiting-jobs");
  showDetail("roll-deadlines", [roll, details?.finishBy, details?.notices, awaitingJobs], (known) =>
    deadlinesCard(roll, known, awaitingJobs),
  );
}
