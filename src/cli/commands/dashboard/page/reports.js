// The two views that are tables: the policies, and the audit.

import { byId, element, update } from "./dom.js";
import { age, command, counted, notes, placeholder, quiet, table } from "./parts.js";

const MOST_FINDINGS = 200;

/** @param {Limit | null} limit */
function limitText(limit) {
  return limit && `${limit.used} of ${limit.limit.toLocaleString("en")}`;
}

/**
 * The service starts a remark on one policy with its name. Any other is about the ConfigMap, or the flags.
 * @param {Tenant} tenant
 * @param {string | undefined} policy
 */
function remarksOn(tenant, policy) {
  /** @param {string} text */
  const isOwn = (text) =>
    tenant.policies.find((each) => text.startsWith(`${each.policy.split("/").at(-1)}: `))?.policy === policy;
  return [
    ...tenant.errors.filter(isOwn).map((text) => element("p", { class: "bad" }, `Error: ${text}`)),
    ...tenant.warnings.filter(isOwn).map((text) => element("p", {}, `Warning: ${text}`)),
  ];
}

/** @param {Tenant} tenant */
function rowsOf(tenant) {
  const general = remarksOn(tenant, undefined);
  const rejected = general.some((remark) => remark.matches(".bad"));
  const rows = tenant.policies.map(({ policy, selectedNodes, cordons, drains, roll }) => [
    policy,
    selectedNodes.toLocaleString("en"),
    limitText(cordons),
    limitText(drains),
    roll && `${roll.name}: ${roll.done.toLocaleString("en")} of ${roll.total.toLocaleString("en")}`,
    element("div", {}, rejected ? "in force, as last accepted" : "in force", ...remarksOn(tenant, policy)),
  ]);
  if (general.length === 0 && (rows.length > 0 || !tenant.namespace)) return rows;
  const verdict = element("div", {}, rejected ? "rejected" : "accepted", ...general);
  return [
    [tenant.namespace ? `ConfigMap of ${tenant.namespace}` : "The flags", null, null, null, null, verdict],
    ...rows,
  ];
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

/** @param {AuditFinding} finding Its fix has settings, and comments for what no setting mends. */
function remedy({ fix, where }) {
  const lines = fix
    .split("\n")
    .map((line) => (line.startsWith("# ") ? element("p", {}, line.slice(2)) : command(line)));
  return element("div", {}, ...lines, ...where.map((place) => element("p", { class: "quiet" }, place)));
}

/** @param {Audit} audit */
function outagesAndSuggestion({ outages, suggestion }) {
  const stopped = outages.slice(0, MOST_FINDINGS).map((each) => [`${each.namespace} ${each.workload}`, each.cause]);
  const settings = suggestion.slice(0, MOST_FINDINGS).map((each) => [command(each.setting), each.where, each.loses]);
  return [
    stopped.length > 0 &&
      element("h2", {}, `Planned work would leave ${counted(outages.length, "workload")} with no ready pod`),
    stopped.length > 0 && table(["Workload", "Cause"], stopped),
    settings.length > 0 && element("h2", {}, "Suggestion"),
    settings.length > 0 && table(["Setting", "In", "Loses"], settings),
  ];
}

/** @param {Loaded<Audit>} audit */
export function showAudit(audit) {
  update(byId("audit"), audit, () => {
    const heading = element("h2", {}, "If each node were drained alone");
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
        remedy(finding),
      ]);
    return [
      heading,
      element("p", {}, `${drainable.toLocaleString("en")} of ${counted(nodes, "node")} would drain. ${verdict}`),
      element("p", { class: "quiet" }, "This answer is ", age(audit.data.madeAt), " old."),
      rows.length > 0 && table(["Workload", "Cause", "Fix"], rows),
      ...outagesAndSuggestion(audit.data),
      ...notes(findings.length > rows.length ? [`these are the worst ${rows.length}; drainoctl audit has all`] : []),
      ...notes(audit.data.notes),
    ];
  });
}
