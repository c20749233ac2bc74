// When a namespace's own pods will move, and which of its workloads will have no ready pod then.

import { byId, element, update } from "./dom.js";
import { counted, localTime, nodeLinks, notes, placeholder, quiet, table } from "./parts.js";

const MOST_ROWS = 100;

/** @param {Move} move */
function whenOf({ begun, from, until }) {
  if (begun) return "now";
  if (!from || !until) return "not known: the work is held, paused or halted";
  if (Date.parse(until) <= Date.now()) return "at any time now";
  if (localTime(from) === localTime(until)) return `at about ${localTime(until)}`;
  return `between ${Date.parse(from) <= Date.now() ? "now" : localTime(from)} and ${localTime(until)}`;
}

/**
 * One for each workload and time, the soonest first.
 * @param {Move[]} moves
 */
function rowsOf(moves) {
  /** @param {Move} move */
  const start = ({ begun, from }) => (begun ? 0 : from ? Date.parse(from) : Number.MAX_SAFE_INTEGER);
  /** @type {Map<string, {workload: string, when: string, pods: string[], nodes: string[]}>} */
  const rows = new Map();
  for (const move of [...moves].sort((a, b) => start(a) - start(b))) {
    const when = whenOf(move);
    const row = rows.get(`${move.workload} ${when}`) ?? { workload: move.workload, when, pods: [], nodes: [] };
    row.pods.push(...move.pods);
    row.nodes.push(move.node);
    rows.set(`${move.workload} ${when}`, row);
  }
  return [...rows.values()];
}

/**
 * @param {string[]} staying The workloads of which no pod moves. A gang has a name of its own, so it is never one.
 * @param {Loaded<Audit>} audit
 */
function outagesOf(staying, audit) {
  if (!audit.data) return [element("p", {}, "Outages are not known yet."), placeholder(audit)];
  const outages = audit.data.outages.filter((outage) => !staying.includes(outage.workload));
  const none = audit.data.partial
    ? "Outages are not known: the service did not get to every node."
    : "No outage is expected.";
  if (outages.length === 0) return [element("p", {}, none)];
  return outages.map(({ workload, cause }) =>
    element("p", { class: "outage" }, element("b", {}, `Expect an outage of ${workload}: `), `${cause}.`),
  );
}

/**
 * @param {Loaded<Moves>} loadedMoves
 * @param {Loaded<Audit>} audit
 */
export function showMoves(loadedMoves, audit) {
  const { data, error } = loadedMoves;
  const minute = Math.floor(Date.now() / 60_000);
  update(byId("moves"), [data, error, audit.data?.outages, audit.data?.partial, audit.error, minute], () => {
    const heading = element("h2", {}, "When your pods will move");
    if (!data) return [heading, placeholder(loadedMoves)];
    const none = element("p", { class: "quiet" }, "No drain is due on a node that runs one of your pods.");
    if (data.moves.length === 0) return [heading, data.notes.length === 0 && none, ...notes(data.notes)];
    const rows = rowsOf(data.moves);
    const cells = rows
      .slice(0, MOST_ROWS)
      .map(({ workload, when, pods, nodes }) => [
        workload,
        when,
        pods.length === 1 ? pods[0] : counted(pods.length, "pod"),
        nodeLinks(nodes, nodes.length),
      ]);
    return [
      heading,
      ...outagesOf(data.staying, audit),
      table(["Workload", "When", "Pods", "Nodes"], cells),
      rows.length > MOST_ROWS && quiet(`and ${counted(rows.length - MOST_ROWS, "later move")}`),
      ...notes(data.notes),
    ];
  });
}
