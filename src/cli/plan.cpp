#include <fmt/format.h>

#include <algorithm>
#include <ostream>

#include "changes.hpp"
#include "cluster_data.hpp"
#include "command.hpp"
#include "display.hpp"
#include "draino/model/text.hpp"
#include "plan_output.hpp"
#include "policy_file.hpp"

namespace draino::cli {
namespace {

constexpr std::string_view kPlanUsage = R"(Usage: drainoctl plan [FLAG...]

Shows what the service would do now and why: for each node, and for each of its pods. It writes nothing.
The exit status is 1 if a drain would not complete, or would evict a pod that is not known to fit elsewhere.

Examples:
  drainoctl plan
  drainoctl plan --node n7 --node n8
  drainoctl plan -n payments -f config.yaml
  drainoctl plan --snapshot cluster.json -o json -- KernelDeadlock
)";

/// What `plan` has to say.
struct PlanAnswer {
  std::vector<plan::NodeForecast> nodes;
  /// Only with -f.
  std::optional<std::vector<Change>> changes;
  std::vector<Finding> findings;
  std::vector<std::string> notes;

  bool refused() const { return std::ranges::any_of(findings, &Finding::isError); }
};

std::optional<model::Error> readTriedFile(const InputFile& file, const std::string& ns, const ClusterData& data,
                                          plan::Overrides& overrides, PlanAnswer& answer) {
  const policy::Settings& settings = data.inputs.settings;
  PolicyFile found = readPolicyFile(file, ns, settings);
  if (found.configs.empty() && found.findings.empty()) {
    found.findings.push_back(noPolicyFound(settings, found.otherConfigMaps));
  }
  std::ranges::move(found.findings, std::back_inserter(answer.findings));
  for (FoundConfig& config : found.configs) {
    const std::string& home = config.configMap.ns;
    if (std::ranges::count(overrides.configMaps, home, &model::ConfigMap::ns) > 0) {
      return model::Error{fmt::format("-f gives namespace {} more than one ConfigMap", model::quote(home))};
    }
    overrides.configMaps.push_back(std::move(config.configMap));
  }
  return requireGrants(data);
}

model::Result<plan::Overrides> readOverrides(const Invocation& call, const std::string& ns, const ClusterData& data,
                                             PlanAnswer& answer) {
  plan::Overrides overrides;
  for (const std::string& node : call.line.all("node")) {
    if (std::ranges::count(data.inputs.nodes, node, &model::Node::name) == 0) {
      return model::Error{"--node: there is no node " + model::quote(node)};
    }
    overrides.triggeredNodes.insert(node);
  }
  for (const std::string& path : call.line.all("filename")) {
    const auto file = readInput(path, call.console.in);
    if (!file) return file.error();
    if (const auto fault = readTriedFile(*file, ns, data, overrides, answer)) return *fault;
  }
  return overrides;
}

void addTenantNotes(const std::string& ns, const plan::TenantForecast& tenant, std::vector<std::string>& notes) {
  if (ns.empty()) return;
  if (!tenant.config.errors.empty()) {
    const char* inForce = tenant.config.acceptedText ? "its last accepted text is used" : "no policy is in force";
    notes.push_back(
        fmt::format("{}: the ConfigMap is rejected, and {}: {}", ns, inForce, tenant.config.errors.front().text()));
  }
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

void answerPlan(const Invocation& call, const ClusterData& data, const plan::Overrides& overrides, PlanAnswer& answer) {
  plan::Forecast forecast = plan::forecast(data.inputs, overrides);
  if (!overrides.configMaps.empty()) {
    answer.changes = changesBetween(plan::forecast(data.inputs, {{}, overrides.triggeredNodes}), forecast);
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
  std::erase_if(answer.nodes, [&](const plan::NodeForecast& node) {
    return !only.empty() && !node.concerns(only) && !overrides.triggeredNodes.contains(node.report.name);
  });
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
  if (answer.nodes.empty()) {
    console.out << "No node is triggered, so the service would do nothing.\n";
  } else {
    printNodePlans(answer.nodes, console);
  }
  if (answer.changes) printChanges(*answer.changes, console);
  console.out << '\n';
  for (const plan::NodeForecast& node : answer.nodes) {
    if (node.obstacle.empty()) continue;
    const char* verdict = node.goesAhead ? "would go ahead, although" : "would not complete:";
    printWrapped(console, "", shown(fmt::format("The drain of {} {} {}.", node.report.name, verdict, node.obstacle)),
                 node.goesAhead ? style::kYellow : style::kRed);
  }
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
  json.add("nodes", std::move(nodes)).add("changes", std::move(changes));
  addFindingsAsJson(answer.findings, json);
  out << yaml::toJson(json.add("notes", textList(answer.notes)).add("flags", service.flagsAsJson()), 2) << '\n';
}

Exit runPlan(const Invocation& call) {
  if (!call.line.arguments.empty()) {
    return call.trouble("plan takes no argument such as " + model::quote(call.line.arguments.front()) +
                        "; use --node NAME or -f FILE, and put the service's conditions after --");
  }
  const auto source = Source::open(call);
  if (!source) return call.trouble(source.error().message);
  const bool hasOverrides = !call.line.all("node").empty() || !call.line.all("filename").empty();
  const auto data = readClusterData(call, **source, hasOverrides);
  if (!data) return call.trouble(data.error().message);
  PlanAnswer answer;
  const auto overrides = readOverrides(call, (*source)->currentNamespace(), *data, answer);
  if (!overrides) return call.trouble(overrides.error().message);

  if (!answer.refused()) answerPlan(call, *data, *overrides, answer);
  call.json ? printPlanJson(answer, data->service, call.console.out)
            : printPlanText(answer, data->service, call.console);
  const bool obstructed = std::ranges::any_of(answer.nodes, [&](const plan::NodeForecast& node) {
    const std::set<std::string>& asked = overrides->triggeredNodes;
    return !node.obstacle.empty() && (asked.empty() || asked.contains(node.report.name));
  });
  return answer.refused() || obstructed ? Exit::Finding : Exit::Fine;
}

}  // namespace

Command planCommand() {
  using Shape = options::Flag::Shape;
  return {"plan",
          "Show what the service would do, and why",
          kPlanUsage,
          {{"filename", Shape::List, "Try this policy or ConfigMap in place of the one in force", "FILE", "Flags", 'f'},
           {"node", Shape::List, "Suppose that this node is triggered now", "NAME"},
           snapshotFlag()},
          runPlan};
}

}  // namespace draino::cli
