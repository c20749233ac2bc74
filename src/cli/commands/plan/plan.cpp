#include <fmt/format.h>

#include <algorithm>
#include <ostream>

#include "cluster/ask.hpp"
#include "cluster/cluster_data.hpp"
#include "command.hpp"
#include "commands/plan/forecast_output.hpp"
#include "draino/model/text.hpp"
#include "draino/plan/changes.hpp"
#include "files/tried_files.hpp"
#include "output/display.hpp"
#include "output/plan_output.hpp"

namespace draino::cli {
namespace {

using plan::Change;

constexpr std::string_view kPlanUsage = R"(Usage: drainoctl plan [FLAG...]

Shows what the service would do now and why: for each node, and for each of its pods.
It runs planned work to its end in simulated time, and says when that is and which limit sets the pace.
With only a tenant's rights, it asks the running service through the namespace's ConfigMap.
The exit status is 1 if a drain would not complete, or would evict a pod that is not known to fit elsewhere.

Examples:
  drainoctl plan
  drainoctl plan --node n7 --node n8
  drainoctl plan -n payments -f config.yaml
  drainoctl plan -n payments --assume action=5m,podStart=30s,podStop=10s
  drainoctl plan --snapshot cluster.json -o json -- KernelDeadlock
)";

/// What `plan` has to say.
struct PlanAnswer {
  std::vector<plan::NodeForecast> nodes;
  /// Only with -f.
  std::optional<std::vector<Change>> changes;
  std::vector<Finding> findings;
  std::vector<std::string> notes;
  bool partial = false;
  std::string onlyNamespace;
  std::vector<plan::RollForecast> rolls;

  bool refused() const { return std::ranges::any_of(findings, &Finding::isError); }
  std::vector<drain::Outage> outages() const {
    std::vector<drain::Outage> all;
    for (const plan::NodeForecast& node : nodes) all.insert(all.end(), node.outages.begin(), node.outages.end());
    return plan::onceEach(std::move(all));
  }
};

model::Result<plan::Overrides> readOverrides(const Invocation& call, const std::string& ns, const ClusterData& data,
                                             PlanAnswer& answer) {
  plan::Overrides overrides;
  for (const std::string& node : call.line.all("node")) {
    if (std::ranges::count(data.inputs.nodes, node, &model::Node::name) == 0) {
      return model::Error{"--node: there is no node " + model::quote(node)};
    }
    overrides.triggeredNodes.insert(node);
  }
  auto tried = readTriedFiles(call, ns, data.inputs.settings, answer.findings);
  if (!tried) return tried.error();
  if (const auto fault = tried->empty() ? std::nullopt : requireGrants(data)) return *fault;
  overrides.configMaps = std::move(*tried);
  return overrides;
}

void addTenantNotes(const std::string& ns, const plan::TenantForecast& tenant, std::vector<std::string>& notes) {
  if (ns.empty()) return;
  if (!tenant.config.errors.empty()) {
    const char* inForce = tenant.config.acceptedText ? "its last accepted text is used" : "no policy is in force";
    notes.push_back(
        fmt::format("{}: the ConfigMap is rejected, and {}: {}", ns, inForce, tenant.config.errors.front().text()));
  }
  for (const std::string& error : tenant.report.errors) notes.push_back(fmt::format("{}: {}", ns, error));
  for (const std::string& problem : tenant.report.problems) notes.push_back(fmt::format("{}: {}", ns, problem));
}

void addPolicyNotes(const plan::TenantForecast& tenant, const plan::Inputs& inputs, std::vector<std::string>& notes) {
  for (const drain::PolicyReport& policy : tenant.report.policies) {
    if (!policy.recycling.empty())
      notes.push_back(fmt::format("{}: recyclePods waits: {}", policy.id, policy.recycling));
    const auto written = std::ranges::find(tenant.config.policies, policy.id, &policy::Policy::id);
    if (written == tenant.config.policies.end()) continue;
    const std::size_t outside = tenant.selectedOutsideGrant(*written, inputs.nodes);
    if (outside == 0) continue;
    notes.push_back(fmt::format("{} selects {} outside its grant, and leaves {} alone", policy.id,
                                counted(outside, "node", "nodes"), outside == 1 ? "it" : "them"));
  }
}

void answerPlan(const Invocation& call, const ClusterData& data, const plan::Overrides& overrides,
                const plan::AssumedTimes& assumed, PlanAnswer& answer) {
  plan::Forecast forecast = plan::forecast(data.inputs, overrides);
  if (!overrides.configMaps.empty()) {
    answer.changes = plan::changesBetween(plan::forecast(data.inputs, {{}, overrides.triggeredNodes}), forecast);
  }
  const std::string only = call.onlyNamespace();
  answer.notes = data.notesOn(forecast);
  if (forecast.tenants.empty()) {
    answer.notes.push_back("no policy is in force: the flags name no trigger, and no ConfigMap is named " +
                           model::quote(data.inputs.settings.configName));
  }
  for (const auto& [ns, tenant] : forecast.tenants) {
    if (!only.empty() && ns != only) continue;
    addTenantNotes(ns, tenant, answer.notes);
    addPolicyNotes(tenant, data.inputs, answer.notes);
  }
  answer.nodes = std::move(forecast.nodes);
  answer.rolls = plan::forecastRolls(data.inputs, overrides, assumed);
  plan::applyForecasts(answer.rolls, answer.nodes);
  std::erase_if(answer.rolls, [&](const auto& roll) { return !only.empty() && drain::tenantOf(roll.policy) != only; });
  std::erase_if(answer.nodes, [&](const plan::NodeForecast& node) {
    if (only.empty() || node.concerns(only) || overrides.triggeredNodes.contains(node.report.name)) return false;
    if (std::ranges::any_of(node.pods, [&](const plan::PodForecast& pod) { return pod.report.ns == only; })) {
      answer.notes.push_back(fmt::format("another policy has {0}, which holds pods of {1}; add --node {0} to see it",
                                         node.report.name, only));
    }
    return true;
  });
  answer.onlyNamespace = only;
}

model::Result<PlanAnswer> planByReading(const Invocation& call, const std::string& ns, const ClusterData& data,
                                        const plan::AssumedTimes& assumed) {
  PlanAnswer answer;
  const auto overrides = readOverrides(call, ns, data, answer);
  if (!overrides) return overrides.error();
  if (!answer.refused()) answerPlan(call, data, *overrides, assumed, answer);
  return answer;
}

model::Result<PlanAnswer> planByAsking(const Invocation& call, Source& source) {
  std::vector<Finding> findings;
  auto given = askService(call, source, plan::Question::Command::Plan, findings);
  if (!given) return given.error();
  std::ranges::sort(given->nodes, {}, [](const plan::NodeForecast& node) { return node.report.name; });
  for (const plan::NodeForecast& node : given->nodes) {
    if (node.morePods == 0) continue;
    given->notes.push_back(fmt::format("{} has {}", node.report.name, counted(node.morePods, "more pod", "more pods")));
  }
  return PlanAnswer{std::move(given->nodes), std::move(given->changes), std::move(findings),    std::move(given->notes),
                    given->partial,          source.currentNamespace(), std::move(given->rolls)};
}

void printChanges(const std::vector<Change>& changes, const Console& console) {
  if (changes.empty()) {
    console.out << "\nNothing changes against the policies in force.\n";
    return;
  }
  console.out << '\n' << painted(console, style::kBold, "Changes against the policies in force:") << '\n';
  Table table({"SUBJECT", "FIELD", "BEFORE", "AFTER"});
  for (const Change& change : changes) table.add({change.subject, change.field, change.before, change.after});
  table.print(console, "  ");
}

void printPlanText(const PlanAnswer& answer, const Service& service, const Console& console) {
  for (const Finding& finding : answer.findings) printFinding(finding, console);
  if (answer.refused()) return;
  if (answer.nodes.empty() && !answer.onlyNamespace.empty()) {
    console.out << fmt::format("No node is triggered by a policy of {}.\n", shown(answer.onlyNamespace));
  } else if (answer.nodes.empty()) {
    console.out << "No node is triggered, so the service would do nothing.\n";
  } else {
    printNodePlans(answer.nodes, console);
  }
  printForecasts(answer.rolls, console);
  printOutages(answer.outages(), console);
  if (answer.changes) printChanges(*answer.changes, console);
  console.out << '\n';
  printObstacles(answer.nodes, console);
  printNotes(console, answer.notes);
  printWrapped(console, "", service.describeFlags());
}

void printPlanJson(const PlanAnswer& answer, const Service& service, std::ostream& out) {
  using yaml::Node;
  Node nodes = Node::list();
  for (const plan::NodeForecast& node : answer.nodes) nodes.children.push_back(nodePlanAsJson(node));
  Node changes = Node::list();
  for (const Change& change : answer.changes.value_or(std::vector<Change>())) {
    Node& entry = changes.children.emplace_back(Node::map());
    entry.add("subject", Node::string(change.subject)).add("field", textOrNull(change.field));
    entry.add("before", textOrNull(change.before)).add("after", textOrNull(change.after));
  }
  Node json = Node::map();
  json.add("nodes", std::move(nodes))
      .add("changes", std::move(changes))
      .add("outages", outagesAsJson(answer.outages()))
      .add("forecasts", forecastsAsJson(answer.rolls));
  addFindingsAsJson(answer.findings, json);
  out << yaml::toJson(json.add("notes", textList(answer.notes)).add("flags", service.flagsAsJson()), 2) << '\n';
}

Exit runPlan(const Invocation& call) {
  if (!call.line.arguments.empty()) {
    return call.trouble("plan takes no argument such as " + model::quote(call.line.arguments.front()) +
                        "; use --node NAME or -f FILE, and put the service's conditions after --");
  }
  const auto assumed = plan::parseAssumedTimes(assumeTextOf(call));
  if (!assumed) return call.trouble("--assume: " + assumed.error().message);
  const auto source = Source::open(call);
  if (!source) return call.trouble(source.error().message);
  const bool hasOverrides = !call.line.all("node").empty() || !call.line.all("filename").empty();
  const auto data = readClusterData(call, **source, hasOverrides);
  if (!data && !mayAskService(call, **source)) return call.trouble(data.error().message);
  const auto answer =
      data ? planByReading(call, (*source)->currentNamespace(), *data, *assumed) : planByAsking(call, **source);
  if (!answer) return call.trouble(answer.error().message);

  const Service service = data ? data->service : Service{.flagsFrom = Service::FlagsFrom::RunningService};
  call.json ? printPlanJson(*answer, service, call.console.out) : printPlanText(*answer, service, call.console);
  const auto asked = call.line.all("node");
  const bool obstructed = std::ranges::any_of(answer->nodes, [&](const plan::NodeForecast& node) {
    return !node.obstacle.empty() && (asked.empty() || std::ranges::count(asked, node.report.name) > 0);
  });
  if (answer->refused() || obstructed) return Exit::Finding;
  return answer->partial ? call.trouble("the service did not get to every node") : Exit::Fine;
}

}  // namespace

Command planCommand() {
  using Shape = options::Flag::Shape;
  return {"plan",
          "Show what the service would do, and why",
          kPlanUsage,
          {triedFileFlag(),
           {"node", Shape::List, "Suppose that this node is triggered now", "NAME"},
           {"assume", Shape::List, "Times for the forecast, such as action=5m,podStart=30s,podStop=10s", "TIMES"},
           snapshotFlag()},
          runPlan};
}

}  // namespace draino::cli
