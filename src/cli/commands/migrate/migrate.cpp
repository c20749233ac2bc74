#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <iterator>
#include <ostream>

#include "command.hpp"
#include "draino/model/names.hpp"
#include "draino/model/text.hpp"
#include "draino/options/service_options.hpp"
#include "draino/policy/keys.hpp"
#include "files/old_deployment.hpp"
#include "output/display.hpp"

namespace draino::cli {
namespace {

constexpr std::string_view kMigrateUsage = R"(Usage: drainoctl migrate -n NAMESPACE -- ARG...
       drainoctl migrate [-n NAMESPACE] -f FILE

Turns the command line of planetlabs/draino, or its Deployment, into a tenant's ConfigMap and the grant that it needs.
It needs no cluster. What does not carry over is said on standard error.

Examples:
  drainoctl migrate -n payments -- --node-label=pool=payments --evict-emptydir-pods KernelDeadlock
  kubectl -n kube-system get deployment draino -o yaml | drainoctl migrate -n payments -f - > payments.yaml
  kubectl apply --server-side --field-manager=drainoctl -f payments.yaml
)";

/// Spelled out even at their defaults, since the new service's flags may give tenants other defaults.
constexpr std::array<std::string_view, 7> kAlwaysMigrated{
    "nodeSelector",         "maxGracePeriod",    "drainBuffer",          "evictDaemonSetPods",
    "evictStatefulSetPods", "evictEmptyDirPods", "evictUnreplicatedPods"};

struct Migration {
  std::string ns;
  std::string configName;
  std::string grant;
  std::string policyText;
  std::vector<std::string> notes;
};

/// Plain where YAML reads that as the same text, else as JSON.
std::string yamlValue(const yaml::Node& value) {
  const auto harmless = [](unsigned char c) {
    return std::isalnum(c) != 0 || std::string_view("=,./_-").find(static_cast<char>(c)) != std::string_view::npos;
  };
  const std::string& text = value.text;
  const bool plain = value.isScalar() && !text.empty() && std::isalnum(static_cast<unsigned char>(text.front())) != 0 &&
                     std::ranges::all_of(text, harmless) && model::lowerCase(text) != "null";
  return plain ? text : yaml::toJson(value);
}

std::string policyAsYaml(const policy::Policy& policy) {
  const yaml::Node defaults = policy::normalForm(policy::Policy());
  std::string text;
  for (const yaml::Node& value : policy::normalForm(policy).children) {
    const bool isDefault = yaml::toJson(value) == yaml::toJson(defaults[value.key]);
    if (isDefault && std::ranges::count(kAlwaysMigrated, value.key) == 0) continue;
    text += value.key + (value.isList() ? ":\n" : ": " + yamlValue(value) + '\n');
    if (!value.isList()) continue;
    for (const yaml::Node& item : value.children) text += "  - " + yamlValue(item) + '\n';
  }
  return text;
}

/// The flags that were given, but that no key of a policy stands for.
std::vector<std::string> serviceWideFlags(const options::ServiceOptions& old) {
  std::vector<std::string> flags;
  for (const std::string& arg : old.settingsArgs) {
    std::string name = arg.substr(arg.starts_with("--no-") ? 5 : 2);
    name = name.substr(0, name.find('='));
    const bool harmless = name == "namespace" || name == "leader-election-token-name" || name == "config-name";
    if (!harmless && std::ranges::count(policy::keys(), name, &policy::Key::flag) == 0) flags.push_back(arg);
  }
  return flags;
}

std::vector<std::string> migrationNotes(const options::ServiceOptions& old, const std::string& ns) {
  const policy::Policy& policy = *old.settings.platform;
  std::vector<std::string> notes;
  if (policy.nodeSelector.requirements.empty()) {
    notes.push_back(fmt::format("the grant is every node, as {}; narrow it if you can",
                                policy.nodeLabelExpr ? "a grant cannot be an expression" : "no --node-label is given"));
  }
  const policy::EvictKinds& evict = policy.evict;
  if (evict.daemonSet || evict.statefulSet || evict.emptyDir || evict.unreplicated) {
    notes.push_back(
        fmt::format("the evict* keys reach pods outside {} only if the service is given the same --evict-* flags", ns));
  }
  if (const auto flags = serviceWideFlags(old); !flags.empty()) {
    notes.push_back(fmt::format("a policy has no key for {}; give that to the service", fmt::join(flags, " ")));
  }
  notes.emplace_back(
      "unlike the old draino, the service limits cordons (maxCordoned, --cluster-max-cordoned), and a grant leaves out "
      "control-plane nodes unless it names their label");
  return notes;
}

model::Result<Migration> migrationOf(const OldInstance& instance, const std::string& configName) {
  const auto old = options::parseServiceOptions(instance.args, [&](const std::string& name) {
    const auto found = instance.environment.find(name);
    return found == instance.environment.end() ? std::nullopt : std::optional(found->second);
  });
  if (!old) return old.error();
  if (!old->settings.platform) {
    return model::Error{"the arguments name no node condition, such as KernelDeadlock, so there is nothing to migrate"};
  }
  const policy::Policy& policy = *old->settings.platform;
  const model::Selector& selector = policy.nodeSelector;
  Migration migration{instance.ns, configName, selector.requirements.empty() ? "*" : model::formatSelector(selector),
                      policyAsYaml(policy), migrationNotes(*old, instance.ns)};
  const policy::Parsed parsed = policy::parseText(migration.policyText, instance.ns, {});
  if (!parsed.errors.empty()) return model::Error{"a tenant cannot have this policy: " + parsed.errors.front().message};
  for (const policy::Diagnostic& warning : parsed.warnings) migration.notes.push_back(warning.message);
  return migration;
}

void printMigrationYaml(const Migration& migration, std::ostream& out) {
  std::string indented;
  for (const std::string_view line : model::split(model::trim(migration.policyText), '\n')) {
    indented += fmt::format("    {}\n", line);
  }
  // Quoted, or YAML would not read a namespace such as `123` or `no` as text.
  out << fmt::format(R"(# The grant, for an admin to apply. This leaves the rest of the Namespace as it is:
#   kubectl apply --server-side --field-manager=drainoctl -f FILE
apiVersion: v1
kind: Namespace
metadata:
  name: "{0}"
  annotations:
    {1}: "{2}"
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: "{3}"
  namespace: "{0}"
data:
  config.yaml: |
{4})",
                     migration.ns, model::names::kAllowedNodes, migration.grant, migration.configName, indented);
}

void printMigrationJson(const Migration& migration, std::ostream& out) {
  using yaml::Node;
  const auto object = [](std::string_view kind) {
    return Node::map().add("apiVersion", Node::string("v1")).add("kind", Node::string(kind));
  };
  const auto single = [](std::string_view key, std::string_view text) {
    return Node::map().add(key, Node::string(text));
  };
  Node ns = object("Namespace");
  ns.add("metadata",
         single("name", migration.ns).add("annotations", single(model::names::kAllowedNodes, migration.grant)));
  Node configMap = object("ConfigMap");
  configMap.add("metadata", single("name", migration.configName).add("namespace", Node::string(migration.ns)));
  configMap.add("data", single("config.yaml", migration.policyText));
  out << yaml::toJson(object("List").add("items", Node::list({ns, configMap})), 2) << '\n';
}

model::Result<OldInstance> oldInstanceOf(const Invocation& call) {
  if (call.line.all("filename").empty()) {
    OldInstance instance{.args = call.serviceArgs};
    std::ranges::copy(withoutProgram(call.line.arguments), std::back_inserter(instance.args));
    if (instance.args.empty()) return model::Error{"migrate needs the old draino's arguments after --, or -f FILE"};
    return instance;
  }
  const bool onlyName =
      std::ranges::all_of(call.serviceArgs, [](auto& arg) { return arg.starts_with("--config-name="); });
  if (!onlyName || !call.line.arguments.empty() || call.line.all("filename").size() > 1) {
    return model::Error{"migrate takes either one -f FILE or the old draino's arguments"};
  }
  const auto file = readInput(call.line.last("filename"), call.console.in);
  return file ? readOldDeployment(*file) : file.error();
}

Exit runMigrate(const Invocation& call) {
  auto instance = oldInstanceOf(call);
  if (!instance) return call.trouble(instance.error().message);
  instance->ns = call.line.last("namespace", instance->ns);
  if (!model::isDnsLabel(instance->ns)) return call.trouble("migrate needs the tenant's namespace: give -n NAMESPACE");
  if (call.settings.configName.empty()) return call.trouble("--config-name is empty, which turns tenants off");
  const auto migration = migrationOf(*instance, call.settings.configName);
  if (!migration) return call.trouble(migration.error().message);
  call.json ? printMigrationJson(*migration, call.console.out) : printMigrationYaml(*migration, call.console.out);
  for (const std::string& note : migration->notes) call.console.err << "drainoctl: note: " << shown(note) << '\n';
  return Exit::Fine;
}

}  // namespace

Command migrateCommand() {
  return {"migrate",
          "Turn an old draino's flags into a tenant's ConfigMap and grant",
          kMigrateUsage,
          {{"filename", options::Flag::Shape::Value, "Manifest with the old Deployment, or -", "FILE", "Flags", 'f'}},
          runMigrate};
}

}  // namespace draino::cli
