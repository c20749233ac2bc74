#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <ostream>

#include "command.hpp"
#include "draino/policy/keys.hpp"
#include "policy_file.hpp"

namespace draino::cli {
namespace {

constexpr std::string_view kValidateUsage = R"(Usage: drainoctl validate [FLAG...] PATH...

Checks policies as the service would, with no cluster. A PATH is a bare policy, a manifest with ConfigMaps, a
directory of these, or - for standard input.

Examples:
  drainoctl validate config.yaml
  helm template . | drainoctl validate --strict -
  drainoctl validate -o json --grace-period-limit=30m teams/
)";

/// What all the paths hold.
struct Validation {
  /// Each with the name of its file.
  std::vector<std::pair<std::string, policy::Policy>> policies;
  std::vector<Finding> findings;
  std::vector<std::string> otherConfigMaps;

  std::size_t errors() const { return static_cast<std::size_t>(std::ranges::count_if(findings, &Finding::isError)); }
  std::size_t warnings() const { return findings.size() - errors(); }
};

std::optional<model::Error> validatePath(const Invocation& call, const std::string& path, Validation& all) {
  std::error_code unknown;
  const bool directory = path != "-" && std::filesystem::is_directory(path, unknown);
  const auto paths = directory ? listInputs(path) : std::vector{path};
  if (!paths) return paths.error();
  const std::string ns = call.line.last("namespace");
  for (const std::string& each : *paths) {
    const auto file = readInput(each, call.console.in);
    if (!file) return file.error();
    PolicyFile found = readPolicyFile(*file, ns.empty() ? "default" : ns, call.settings, directory);
    for (FoundConfig& config : found.configs) {
      for (policy::Policy& policy : config.policies) all.policies.emplace_back(file->name, std::move(policy));
    }
    std::ranges::stable_sort(found.findings, {}, [](const Finding& f) { return std::pair(f.line, f.column); });
    std::ranges::move(found.findings, std::back_inserter(all.findings));
    std::ranges::move(found.otherConfigMaps, std::back_inserter(all.otherConfigMaps));
  }
  return std::nullopt;
}

Finding noPolicyFound(const Invocation& call, std::span<const std::string> others) {
  const std::string& name = call.settings.configName;
  const std::string fix =
      others.empty()
          ? fmt::format("give a bare policy, or a ConfigMap named \"{}\"", name)
          : fmt::format("the service reads only ConfigMaps named \"{}\", not {}; rename one, or pass --config-name",
                        name, fmt::join(others.first(std::min<std::size_t>(others.size(), 3)), " or "));
  return {.file = "drainoctl", .message = "no policy found", .fix = fix};
}

void printValidationJson(const Validation& all, bool valid, std::ostream& out) {
  using yaml::Node;
  Node errors = Node::list();
  Node warnings = Node::list();
  for (const Finding& finding : all.findings)
    (finding.isError() ? errors : warnings).children.push_back(findingAsJson(finding));
  Node configs = Node::list();
  for (const auto& [file, policy] : all.policies) {
    Node& config = configs.children.emplace_back(Node::map());
    config.add("namespace", Node::string(policy.ns));
    std::ranges::move(policy::normalForm(policy).children, std::back_inserter(config.children));
  }
  Node report = Node::map();
  report.add("valid", Node::boolean(valid)).add("errors", std::move(errors)).add("warnings", std::move(warnings));
  out << yaml::toJson(report.add("configs", std::move(configs)), 2) << '\n';
}

std::string counted(std::size_t count, std::string_view one, std::string_view many) {
  return fmt::format("{} {}", count, count == 1 ? one : many);
}

void printValidationText(const Validation& all, bool valid, const Console& console) {
  for (const Finding& finding : all.findings) printFinding(finding, console);
  for (const auto& [file, policy] : all.policies) console.out << fmt::format("{}: {} is valid\n", file, policy.id());
  console.out << fmt::format("{}: {}, {}, {}\n", valid ? "Passed" : "Failed",
                             counted(all.policies.size(), "valid policy", "valid policies"),
                             counted(all.errors(), "error", "errors"), counted(all.warnings(), "warning", "warnings"));
}

Exit runValidate(const Invocation& call) {
  std::vector<std::string> paths = call.line.arguments;
  std::ranges::copy(call.line.all("filename"), std::back_inserter(paths));
  if (paths.empty()) return call.trouble("validate needs a file, a directory, or - for standard input");
  Validation all;
  for (const std::string& path : paths) {
    if (const auto fault = validatePath(call, path, all)) return call.trouble(fault->message);
  }
  if (all.policies.empty() && all.errors() == 0) all.findings.push_back(noPolicyFound(call, all.otherConfigMaps));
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
           {"filename", Shape::List, "A PATH, as kubectl takes it", "PATH", "Flags", 'f'}},
          runValidate};
}

}  // namespace draino::cli
