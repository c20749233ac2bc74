// Keeps asking drainoctl for what the address shows, and draws it.

import { load, loaded } from "./api.js";
import { byId, element, update } from "./dom.js";
import { showFreshness } from "./freshness.js";
import { cellToOpen, labelDocumentOf, moveInGrid, needsSelections, showGrid } from "./grid.js";
import { showMoves } from "./moves.js";
import { showNode } from "./node.js";
import { showOverview } from "./overview.js";
import { tickAges } from "./parts.js";
import { showAudit, showPolicies } from "./reports.js";
import { showRoll } from "./roll/roll.js";
import { chosenWork } from "./roll/works.js";
import { addressWith, currentRoute } from "./route.js";
import { showTimeline } from "./timeline.js";

const VIEWS = { overview: "Overview", roll: "Rolls", policies: "Policies", timeline: "Timeline", audit: "Audit" };
const POLL_MILLISECONDS = 1000;

const find = /** @type {HTMLInputElement} */ (byId("find"));
const group = /** @type {HTMLSelectElement} */ (byId("group"));
let currentAt = Date.now();
/** Why the data may be out of date. */
let doubt = "";
/** @type {unknown[]} What the overview was last drawn from. */
let drawnFrom = [];
/** @type {Element | null} Where the focus returns when the node's panel closes. */
let opener = null;

/** @param {Route} route */
function viewNameOf(route) {
  return Object.hasOwn(VIEWS, route.view) ? route.view : "overview";
}

/** @returns {View | undefined} */
function currentView() {
  return /** @type {Loaded<View>} */ (loaded("view")).data;
}

/**
 * @param {View} view
 * @param {Route} route
 */
function documentsOfOverview(view, route) {
  const anyMoves = /** @type {Loaded<Moves>} */ (loaded("moves")).data?.moves.length;
  return [
    labelDocumentOf(view, route),
    needsSelections(view, route) && "selections",
    ...(view.namespace ? ["moves", anyMoves ? "audit" : ""] : []),
  ];
}

/** @param {Route} route */
function documentsFor(route) {
  const view = currentView();
  const work = view && chosenWork(view, route);
  const ofRoll = work ? [`roll/${work.policy}`, "forecast"] : [];
  /** @type {Record<string, (string | false | undefined)[]>} */
  const ofView = {
    overview: view ? documentsOfOverview(view, route) : [],
    roll: ofRoll,
    timeline: ["history"],
    audit: ["audit"],
  };
  return [...(ofView[viewNameOf(route)] ?? []), route.node && `node/${route.node}`].flatMap((name) => name || []);
}

/**
 * @param {View} view
 * @param {Route} route
 */
function drawOverview(view, route) {
  if (view.namespace) showMoves(loaded("moves"), loaded("audit"));
  const labels = /** @type {Loaded<Record<string, string>>} */ (loaded(labelDocumentOf(view, route) ?? "")).data;
  const selections = /** @type {Loaded<Record<string, string[]>>} */ (loaded("selections")).data;
  const sources = [view, labels, selections, location.hash, doubt];
  if (sources.every((source, at) => source === drawnFrom[at])) return;
  drawnFrom = sources;
  showOverview(view, Boolean(doubt));
  showGrid(view, route, labels, selections);
}

function draw() {
  const route = currentRoute();
  const shown = viewNameOf(route);
  update(byId("tabs"), route, () =>
    Object.entries(VIEWS).map(([name, title]) => {
      const href = addressWith({ view: name === "overview" ? "" : name, node: "" });
      return element("a", { href, "data-key": name, "aria-current": name === shown && "page" }, title);
    }),
  );
  for (const part of document.querySelectorAll("[data-view]"))
    part.toggleAttribute("hidden", part.getAttribute("data-view") !== shown);
  if (find.value !== route.find) find.value = route.find;
  showNode(route, loaded(`node/${route.node}`));
  const view = currentView();
  if (!view) return;
  byId("scope").textContent = view.namespace ?? "";
  if (shown === "overview") drawOverview(view, route);
  if (shown === "roll") showRoll(view, route);
  if (shown === "policies") showPolicies(view);
  if (shown === "timeline") showTimeline(view, loaded("history"));
  if (shown === "audit") showAudit(loaded("audit"));
  tickAges();
}

/** Returns what makes the data doubtful, or nothing if that is not known yet. */
async function refresh() {
  const ready = await load("view");
  if (ready) draw();
  await Promise.all(documentsFor(currentRoute()).map(load));
  await load("freshness");
  const freshness = /** @type {Loaded<Freshness>} */ (loaded("freshness")).data;
  if (!freshness) return loaded("freshness").error;
  currentAt = Date.now() - 1000 * freshness.ageSeconds;
  return ready || currentView() ? (loaded("view").error ?? freshness.doubt) : undefined;
}

async function refreshAndDraw() {
  doubt = (await refresh().catch(() => "drainoctl dashboard does not answer")) ?? doubt;
  draw();
  showFreshness(currentView(), doubt, currentAt);
}

/** @param {Partial<Route>} changes */
function navigate(changes) {
  location.hash = addressWith(changes);
}

/** @param {HashChangeEvent} event */
function onNavigation(event) {
  const before = new URLSearchParams(new URL(event.oldURL).hash.slice(1)).get("node") ?? "";
  const { node } = currentRoute();
  if (node && !byId("node").contains(document.activeElement)) opener = document.activeElement;
  draw();
  // The panel takes width from the cells, which then move.
  if (node !== before && opener?.matches(".cell")) opener.scrollIntoView({ block: "nearest" });
  if (node !== before && node) byId("node").focus();
  if (node !== before && !node && opener instanceof HTMLElement) opener.focus();
  refreshAndDraw();
}

addEventListener("hashchange", onNavigation);
addEventListener("click", (event) => {
  // A node's link may have been made under another filter, and keeps the present one.
  const link = event.target instanceof Element && event.target.closest("a[data-node]");
  if (link) link.setAttribute("href", addressWith({ node: link.getAttribute("data-node") ?? "" }));
});
addEventListener("keydown", (event) => {
  if (event.key === "Escape" && currentRoute().node) navigate({ node: "" });
  if (event.key !== "/" || event.target === find) return;
  event.preventDefault();
  find.focus();
});
byId("grid").addEventListener("keydown", moveInGrid);
group.addEventListener("change", () => navigate({ group: group.value }));
find.addEventListener("keydown", (event) => {
  if (event.key === "Enter") cellToOpen(find.value)?.click();
});
find.addEventListener("input", () => {
  history.replaceState(null, "", addressWith({ find: find.value }));
  draw();
});

draw();
for (;;) {
  await refreshAndDraw();
  await new Promise((resolve) => setTimeout(resolve, POLL_MILLISECONDS));
}
