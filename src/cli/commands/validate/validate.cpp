#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <ostream>

#include "command.hpp"
#include "commands/validate/cluster_check.hpp"
#include "draino/policy/keys.hpp"
#include "files/policy_file.hpp"
#include "output/display.hpp"

namespace draino::cli {
namespace {

constexpr std::string_view kValidateUsage = R"(Usage: drainoctl validate [FLAG...] PATH...

Checks policies as the service would, with no cluster. A PATH is a bare policy, a manifest with ConfigMaps, a
directory of these, or - for standard input. --cluster adds what each would come to in the cluster, and writes nothing.

Examples:
  drainoctl validate config.yaml
  helm template . | drainoctl validate --strict -
  drainoctl validate -o json --grace-period-limit=30m teams/
  drainoctl validate --cluster -n payments config.yaml
)";

struct ValidPolicy {
  std::string file;
  policy::Policy policy;
  std::optional<ClusterCheck> check;
};

struct ValidWorkloads {
  std::string file;
  std::string ns;
  policy::Workloads rules;
};

/// What all the paths hold.
struct Validation {
  /// For policies that name none.
  std::string ns;
  policy::Settings settings;
  /// Only with --cluster.
  std::optional<ClusterData> data;

  std::vector<ValidPolicy> policies;
  std::vector<ValidWorkloads> workloads;
  std::vector<Finding> findings;
  std::vector<std::string> otherConfigMaps;

  std::size_t errors() const { return static_cast<std::size_t>(std::ranges::count_if(findings, &Finding::isError)); }
  std::size_t warnings() const { return findings.size() - errors(); }
};

std::optional<model::Error> loadCluster(const Invocation& call, Validation& all) {
  const auto source = Source::open(call);
  if (!source) return source.error();
  auto data = readClusterData(call, **source, true);
  if (!data) return data.error();
  all.ns = (*source)->currentNamespace();
  all.settings = data->inputs.settings;
  all.data = std::move(*data);
  return requireGrants(*all.data);
}

/// Only a cluster, or --action, tells which actions there are; only a cluster, which are granted.
void checkActions(const std::string& file, const FoundConfig& config, Validation& all) {
  if (!all.data && all.settings.actions.empty()) return;
  policy::ActionGrant grant{{"*"}};
  if (all.data) {
    const std::vector<model::Namespace>& namespaces = all.data->inputs.namespaces;
    const auto home = std::ranges::find(namespaces, config.configMap.ns, &model::Namespace::name);
    grant = home == namespaces.end() ? policy::ActionGrant() : policy::ActionGrant::of(*home);
  }
  for (const policy::Policy& policy : config.policies) {
    for (const std::string& action : policy.afterDrain) {
      const auto refusal = policy::refusalOfAction(action, policy.ns, grant, all.settings);
      if (!refusal || policy.inheritsAfterDrain) continue;
      all.findings.push_back({.file = file, .message = shown(policy.id() + ": afterDrain: " + *refusal)});
    }
  }
}

void addValidConfig(const std::string& file, const FoundConfig& config, Validation& all) {
  if (config.valid && (config.policies.empty() || !config.workloads.empty())) {
    all.workloads.push_back({file, config.configMap.ns, config.workloads});
  }
  checkActions(file, config, all);
  const bool checked = all.data && !config.policies.empty();
  const auto checks = checked ? checkInCluster(config, file, *all.data) : std::vector<ClusterCheck>();
  for (std::size_t index = 0; index < config.policies.size(); ++index) {
    all.policies.push_back({file, config.policies[index]});
    if (!checked) continue;
    all.policies.back().check = checks[index];
    std::ranges::copy(checks[index].warnings, std::back_inserter(all.findings));
  }
}

std::optional<model::Error> validatePath(const Invocation& call, const std::string& path, Validation& all) {
  std::error_code unknown;
  const bool directory = path != "-" && std::filesystem::is_directory(path, unknown);
  const auto paths = directory ? listInputs(path) : std::vector{path};
  if (!paths) return paths.error();
  for (const std::string& each : *paths) {
    const auto file = readInput(each, call.console.in);
    if (!file) return file.error();
    PolicyFile found = readPolicyFile(*file, all.ns, all.settings, directory);
    std::ranges::stable_sort(found.findings, {}, [](const Finding& f) { return std::pair(f.line, f.column); });
    std::ranges::move(found.findings, std::back_inserter(all.findings));
    std::ranges::move(found.otherConfigMaps, std::back_inserter(all.otherConfigMaps));
    for (const FoundConfig& config : found.configs) addValidConfig(file->name, config, all);
  }
  return std::nullopt;
}

void printValidationJson(const Validation& all, bool valid, std::ostream& out) {
  using yaml::Node;
  Node configs = Node::list();
  for (const auto& [file, policy, check] : all.policies) {
    Node& config = configs.children.emplace_back(Node::map());
    config.add("namespace", Node::string(policy.ns));
    std::ranges::move(policy::normalForm(policy).children, std::back_inserter(config.children));
    if (check) config.add("cluster", check->json());
  }
  Node workloads = Node::list();
  for (const auto& [file, ns, rules] : all.workloads) {
    for (yaml::Node& rule : policy::normalForm(rules).children) {
      Node& entry = workloads.children.emplace_back(Node::map());
      entry.add("namespace", Node::string(ns));
      std::ranges::move(rule.children, std::back_inserter(entry.children));
    }
  }
  Node report = Node::map();
  report.add("valid", Node::boolean(valid));
  addFindingsAsJson(all.findings, report);
  if (all.data) report.add("notes", textList(all.data->notes)).add("flags", all.data->service.flagsAsJson());
  out << yaml::toJson(report.add("configs", std::move(configs)).add("workloads", std::move(workloads)), 2) << '\n';
}

void printValidationText(const Validation& all, bool valid, const Console& console) {
  for (const Finding& finding : all.findings) printFinding(finding, console);
  for (const auto& [file, policy, check] : all.policies) {
    console.out << fmt::format("{}: {} is valid\n{}", file, policy.id(), check ? check->text() : "");
  }
  std::size_t entries = 0;
  for (const auto& [file, ns, rules] : all.workloads) {
    console.out << fmt::format("{}: the workloads of {} are valid\n", file, ns);
    for (const yaml::Node& rule : policy::normalForm(rules).children)
      console.out << "  - " << shown(yaml::toJson(rule)) << '\n';
    entries += rules.size();
  }
  if (all.data) {
    printNotes(console, all.data->notes);
    console.out << all.data->service.describeFlags() << '\n';
  }
  console.out << fmt::format(
      "{}: {}{}, {}, {}\n", valid ? "Passed" : "Failed", counted(all.policies.size(), "valid policy", "valid policies"),
      all.workloads.empty() ? "" : ", " + counted(entries, "workloads entry", "workloads entries"),
      counted(all.errors(), "error", "errors"), counted(all.warnings(), "warning", "warnings"));
}

Exit runValidate(const Invocation& call) {
  std::vector<std::string> paths = call.line.arguments;
  std::ranges::copy(call.line.all("filename"), std::back_inserter(paths));
  if (paths.empty()) return call.trouble("validate needs a file, a directory, or - for standard input");
  const std::string ns = call.line.last("namespace");
  Validation all{.ns = ns.empty() ? "default" : ns, .settings = call.settings};
  if (call.line.isOn("cluster") || !call.line.all("snapshot").empty()) {
    if (const auto fault = loadCluster(call, all)) return call.trouble(fault->message);
  }
  for (const std::string& path : paths) {
    if (const auto fault = validatePath(call, path, all)) return call.trouble(fault->message);
  }
  if (all.policies.empty() && all.workloads.empty() && all.errors() == 0)
    all.findings.push_back(noPolicyFound(all.settings, all.otherConfigMaps));
  const bool valid = call.line.isOn("strict") ? all.findings.empty() : all.errors() == 0;
  if (call.json) {
    printValidationJson(all, valid, call.console.out);
  } else {
    printValidationText(all, valid, call.console);
  }
  return valid ? Exit::Fine : Exit::Finding;
}

}  // namespace

Command validateCommand() {
  using Shape = options::Flag::Shape;
  return {"validate",
          "Check policies and their ConfigMaps",
          kValidateUsage,
          {{"strict", Shape::Switch, "Fail on warnings too"},
           {"cluster", Shape::Switch, "Also check the policies against the cluster"},
           snapshotFlag(),
           {"filename", Shape::List, "A PATH, as kubectl takes it", "PATH", "Flags", 'f'}},
          runValidate};
}

}  // namespace draino::cli
