#include "draino/options/service_options.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "draino/model/text.hpp"
#include "draino/policy/spelling.hpp"
#include "flag_table.hpp"
#include "sources.hpp"

namespace draino::options {
namespace {

constexpr std::string_view kServiceUsage = R"(Usage: draino [FLAG...] [CONDITION...]

Cordons and drains unhealthy Kubernetes nodes, by the policies in tenants' ConfigMaps and on this command line.
A CONDITION is Type, Type=Status or Type=Status,Duration. With one, or another trigger, the flags make the platform
policy, which selects every node unless told otherwise.

Examples:
  # Serve tenants, each on the nodes that carry its name.
  draino --default-allowed-nodes='tenant={namespace}'

  # Report what a platform policy would do.
  draino --dry-run --node-label=pool=general KernelDeadlock Ready=Unknown,10m

  # Drain at night only.
  draino --window='{days: [Mon-Fri], start: "22:00", end: "06:00", timeZone: Europe/Berlin}' KernelDeadlock

Flags are written --flag=value or --flag value, and --no-flag turns a switch off. @FILE stands for the lines of FILE.
DRAINO_FLAG_NAME in the environment sets a flag that is not given. Defaults are in brackets.
)";

/// planetlabs/draino read `--switch=false` as the switch, turned on, and a condition named "false".
std::optional<model::Error> settleSwitches(std::span<const Flag> flags, CommandLine& line,
                                           std::vector<std::string>& warnings) {
  for (const Flag& flag : flags) {
    if (flag.shape != Flag::Shape::Switch || line.all(flag.name).empty()) continue;
    const bool on = line.isOn(flag.name);
    const bool offByValue = !on && line.last(flag.name).starts_with('=');
    if (offByValue && (flag.name == "dry-run" || flag.name == "skip-drain")) {
      return model::Error{fmt::format(
          "--{0}=false is refused: planetlabs/draino took it to mean --{0}, so reading it properly could make a "
          "harmless install start evicting; write --{0} or --no-{0}",
          flag.name)};
    }
    if (offByValue && flag.name.starts_with("evict-")) {
      warnings.push_back(
          fmt::format("--{0}=false turns this off, though planetlabs/draino took it to mean --{0}", flag.name));
    }
    line.values[flag.name] = {on ? "true" : "false"};
  }
  return std::nullopt;
}

/// The flag that this condition was most likely meant to be. `Debug` is spelt as conditions are, and may be one.
const Flag* flagMeantBy(std::span<const Flag> flags, std::string_view condition) {
  const auto isLetter = [](char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z'); };
  // Whatever a word processor has made of the dashes.
  while (!condition.empty() && !isLetter(condition.front())) condition.remove_prefix(1);
  const std::string_view word = condition.substr(0, condition.find_first_of("=: "));
  std::string folded = policy::foldName(word);
  std::erase_if(folded, [](unsigned char byte) { return byte > 0x7f; });
  const auto meant = std::ranges::find_if(flags, [&](const Flag& flag) {
    const std::string name = policy::foldName(flag.name);
    if (folded == name) return flag.name.find('-') != std::string::npos || word == flag.name;
    return folded == "draino" + name || (flag.shape == Flag::Shape::Switch && folded == "no" + name);
  });
  return meant == flags.end() ? nullptr : &*meant;
}

/// Read as a condition, a `dry-run` that lacks its dashes would have nodes really drained.
std::optional<model::Error> refuseFlagsAsConditions(std::span<const Flag> flags, const CommandLine& line) {
  for (const std::string& value : line.all("condition")) {
    for (const std::string_view condition : model::split(value, ',')) {
      const Flag* flag = flagMeantBy(flags, condition);
      if (flag == nullptr) continue;
      return model::Error{fmt::format("{} is not a condition; the flag is written --{}, with two plain hyphens",
                                      model::quote(condition), flag->name)};
    }
  }
  return std::nullopt;
}

std::optional<model::Error> takeConditions(CommandLine& line) {
  line.arguments.insert(line.arguments.end(), line.rest.begin(), line.rest.end());
  for (const std::string& argument : line.arguments) {
    const std::string word = model::lowerCase(argument);
    if (word == "true" || word == "false") {
      return model::Error{model::quote(argument) + " is not a condition; a switch is written --flag or --no-flag"};
    }
    line.values["condition"].push_back(argument);
  }
  return std::nullopt;
}

std::optional<model::Error> applyKeyFlags(CommandLine& line, ServiceOptions& options) {
  for (const policy::Key& key : policy::keys()) {
    const auto given = line.values.find(key.flag);
    if (given == line.values.end() || key.shape != Flag::Shape::Value) continue;
    // Dropping one of two selectors would widen the policy.
    if (key.role == policy::Key::Role::Selector && given->second.size() > 1) {
      return model::Error{fmt::format("--{} is given twice; combine the two", key.flag)};
    }
    given->second = {given->second.back()};
  }
  if (line.last("node-label-expr", "unset").empty()) {
    line.values.erase("node-label-expr");
    options.warnings.emplace_back("--node-label-expr is empty and selects every node, as in planetlabs/draino");
  }
  policy::ParsedFlags parsed = policy::parseFlags(line.values);
  if (!parsed.errors.empty()) return model::Error{parsed.errors.front().text()};
  for (const policy::Diagnostic& warning : parsed.warnings) options.warnings.push_back(warning.text());
  options.settings.defaults = std::move(parsed.defaults);
  options.settings.platform = std::move(parsed.platform);
  options.settingsArgs = formatCommandLine(keyFlags(), line);
  return std::nullopt;
}

std::optional<model::Error> applyOwnFlags(const CommandLine& line, ServiceOptions& options) {
  for (const OwnFlag& own : ownFlags(options)) {
    for (const std::string& text : line.all(own.flag.name)) {
      if (const auto fault = own.store(text))
        return model::Error{fmt::format("--{}: {}", own.flag.name, fault->message)};
    }
    if (!own.published) continue;
    std::ranges::move(formatCommandLine({&own.flag, 1}, line), std::back_inserter(options.settingsArgs));
  }
  return std::nullopt;
}

std::optional<model::Error> checkTogether(ServiceOptions& options) {
  if (options.leaseDuration <= options.renewDeadline || options.renewDeadline <= options.retryPeriod ||
      options.retryPeriod == model::Duration::zero()) {
    return model::Error{
        fmt::format("--leader-election-lease-duration ({}) must be longer than -renew-deadline ({}), that longer than "
                    "-retry-period ({}), and that above 0",
                    model::formatDuration(options.leaseDuration), model::formatDuration(options.renewDeadline),
                    model::formatDuration(options.retryPeriod))};
  }
  const policy::Settings& settings = options.settings;
  for (const std::string& action : settings.defaults.afterDrain) {
    if (const auto refusal = policy::refusalOfAction(action, {}, {}, settings)) {
      return model::Error{"--after-drain: " + *refusal};
    }
  }
  if (settings.defaults.forceDeleteAfter && !settings.allowForceDelete) {
    options.warnings.emplace_back("--force-delete-after has no effect without --allow-force-delete");
  }
  if (settings.configName.empty() && !settings.platform) {
    options.warnings.emplace_back("tenants are off and the command line has no trigger, so no node will be drained");
  }
  return std::nullopt;
}

}  // namespace

std::string version() {
  return DRAINO_VERSION;
}

model::Result<ServiceOptions> parseServiceOptions(const std::vector<std::string>& args, const Environment& env) {
  const std::vector<Flag> flags = serviceFlags();
  std::vector<Flag> withHelp = flags;
  withHelp.push_back({"version", Flag::Shape::Switch, "Print the version", "", flags.back().group});
  withHelp.push_back({"help", Flag::Shape::Switch, "Print this text", "", flags.back().group, 'h'});

  const auto expanded = expandArgumentFiles(args);
  if (!expanded) return expanded.error();
  auto line = parseCommandLine(withHelp, *expanded);
  if (!line) return line.error();
  if (line->isOn("help")) return ServiceOptions{.printAndExit = std::string(kServiceUsage) + describeFlags(withHelp)};
  if (line->isOn("version")) return ServiceOptions{.printAndExit = "draino " + version() + "\n"};

  ServiceOptions options;
  if (auto fault = takeConditions(*line)) return *fault;
  if (auto fault = fillFromEnvironment(flags, env, *line)) return *fault;
  if (auto fault = refuseFlagsAsConditions(withHelp, *line)) return *fault;
  if (auto fault = settleSwitches(flags, *line, options.warnings)) return *fault;
  if (auto fault = applyKeyFlags(*line, options)) return *fault;
  if (auto fault = applyOwnFlags(*line, options)) return *fault;
  if (auto fault = checkTogether(options)) return *fault;
  return options;
}

}  // namespace draino::options
