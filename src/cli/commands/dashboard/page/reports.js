// The two views that are tables: the policies, and the audit.

import { byId, element, update } from "./dom.js";
import { command, counted, notes, placeholder, quiet, table } from "./parts.js";

const MOST_FINDINGS = 200;

/** @param {Limit | null} limit */
function limitText(limit) {
  return limit && `${limit.used} of ${limit.limit.toLocaleString("en")}`;
}

/** @param {Tenant} tenant */
function rowsOf(tenant) {
  const remarks = [
    ...tenant.errors.map((text) => element("p", { class: "bad" }, `Error: ${text}`)),
    ...tenant.warnings.map((text) => element("p", {}, `Warning: ${text}`)),
  ];
  const verdict = element("span", {}, tenant.accepted ? "accepted" : "rejected", ...remarks);
  if (tenant.policies.length === 0 && tenant.namespace) return [[tenant.namespace, null, null, null, null, verdict]];
  return tenant.policies.map(({ policy, selectedNodes, cordons, drains, roll }, at) => [
    policy,
    selectedNodes.toLocaleString("en"),
    limitText(cordons),
    limitText(drains),
    roll && `${roll.name}: ${roll.done} of ${roll.total}`,
    at === 0 && verdict,
  ]);
}

/** @param {View} view */
export function showPolicies(view) {
  const tenants = view.tenants.map((tenant) => ({ ...tenant, pods: [], updatedAt: null }));
  tenants.sort((a, b) => Number(a.accepted) - Number(b.accepted));
  update(byId("policies"), tenants, () => [
    element("h2", {}, "Policies"),
    tenants.length === 0
      ? element("p", { class: "quiet" }, "No policy is in force.")
      : table(["Policy", "Nodes", "Cordoned", "Draining", "Roll", "Config"], tenants.flatMap(rowsOf)),
  ]);
}

/** @param {string} fix Settings, and comments for what no setting mends. */
function remedy(fix) {
  const lines = fix
    .split("\n")
    .map((line) => (line.startsWith("# ") ? element("p", {}, line.slice(2)) : command(line)));
  return element("div", {}, ...lines);
}

/** @param {Loaded<Audit>} audit */
export function showAudit(audit) {
  update(byId("audit"), audit, () => {
    const heading = element("h2", {}, "If each node were drained alone, now");
    if (!audit.data) return [heading, placeholder(audit)];
    const { nodes, drainable, findings } = audit.data;
    const verdict =
      findings.length === 0 ? "Every pod would move." : `${counted(findings.length, "workload")} would not move.`;
    const rows = findings
      .slice(0, MOST_FINDINGS)
      .map((finding) => [
        element(
          "div",
          {},
          element("p", {}, `${finding.namespace} ${finding.workload}`),
          quiet(`${counted(finding.pods, "pod")} on ${counted(finding.nodes, "node")}`),
        ),
        finding.cause,
        remedy(finding.fix),
      ]);
    return [
      heading,
      element("p", {}, `${drainable.toLocaleString("en")} of ${counted(nodes, "node")} would drain. ${verdict}`),
      rows.length > 0 && table(["Workload", "Cause", "Fix"], rows),
      ...notes(findings.length > rows.length ? [`these are the worst ${rows.length}; drainoctl audit has all`] : []),
      ...notes(audit.data.notes),
    ];
  });
}
