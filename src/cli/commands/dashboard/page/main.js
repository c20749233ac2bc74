// Keeps asking drainoctl for what the address shows, and draws it.

import { load, loaded } from "./api.js";
import { byId, element, update } from "./dom.js";
import { labelDocumentOf, moveInGrid, showGrid } from "./grid.js";
import { showNode } from "./node.js";
import { showOverview } from "./overview.js";
import { shortDuration, tickAges } from "./parts.js";
import { showAudit, showPolicies } from "./reports.js";
import { addressWith, currentRoute } from "./route.js";
import { showTimeline } from "./timeline.js";

const VIEWS = { overview: "Overview", policies: "Policies", timeline: "Timeline", audit: "Audit" };
const POLL_MILLISECONDS = 1000;

const find = /** @type {HTMLInputElement} */ (byId("find"));
const group = /** @type {HTMLSelectElement} */ (byId("group"));
let currentAt = Date.now();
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

/** @param {Route} route */
function documentsFor(route) {
  const view = currentView();
  const ofView = { overview: view && labelDocumentOf(view, route), timeline: "history", audit: "audit" };
  const own = Object.entries(ofView).find(([name]) => name === viewNameOf(route))?.[1];
  return [own, route.node && `node/${route.node}`].flatMap((name) => name || []);
}

/**
 * @param {View} view
 * @param {Route} route
 */
function drawOverview(view, route) {
  const labels = /** @type {Loaded<Record<string, string>>} */ (loaded(labelDocumentOf(view, route) ?? "")).data;
  const sources = [view, labels, location.hash];
  if (sources.every((source, at) => source === drawnFrom[at])) return;
  drawnFrom = sources;
  showOverview(view);
  showGrid(view, route, labels);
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
  if (shown === "policies") showPolicies(view);
  if (shown === "timeline") showTimeline(view, loaded("history"));
  if (shown === "audit") showAudit(loaded("audit"));
  tickAges();
}

/** @param {string} doubt */
function showFreshness(doubt) {
  const view = currentView();
  const banner = byId("stale");
  banner.hidden = !doubt;
  update(banner, doubt, () => {
    const since = element("time", { class: "age", datetime: new Date(currentAt).toISOString() }, shortDuration(0));
    return ["This data is stale: it is ", since, ` old, as ${doubt}.`];
  });
  document.body.classList.toggle("stale", Boolean(doubt));
  let standing = view?.snapshot ? `Snapshot ${view.snapshot}` : "● Live";
  if (!view) standing = "Loading";
  if (doubt) standing = "○ Stale";
  update(byId("freshness"), standing, () => [standing]);
  const problems = view?.problems.length ? `(${view.problems.length}) ` : "";
  document.title = `${doubt ? "Stale: " : problems}draino`;
  tickAges();
}

/** Returns what makes the data doubtful, or nothing if that is not known yet. */
async function refresh() {
  const ready = await load("view");
  await Promise.all(documentsFor(currentRoute()).map(load));
  await load("freshness");
  const freshness = /** @type {Loaded<Freshness>} */ (loaded("freshness")).data;
  if (!freshness) return loaded("freshness").error;
  currentAt = Date.now() - 1000 * freshness.ageSeconds;
  return ready || currentView() ? freshness.doubt : undefined;
}

async function refreshAndDraw() {
  const doubt = await refresh().catch(() => "drainoctl dashboard does not answer");
  draw();
  if (doubt !== undefined) showFreshness(doubt);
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
  const first = byId("grid").querySelector(".cell");
  if (event.key === "Enter" && first instanceof HTMLElement) first.click();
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
