// The table of a policy's keys.
#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "draino/policy/parse.hpp"
#include "draino/policy/policy.hpp"
#include "draino/yaml/node.hpp"

namespace draino::policy {

class Reader;

/// A key of a policy. The parser, the flags, the normal form, the schemas, the chart and the manual's tables all follow
/// the one table of these. docs/contributing.md shows how to add one.
struct Key {
  enum class Shape : std::uint8_t { Switch, Value, List };
  /// Only the flag of a Setting is a default for tenants.
  enum class Role : std::uint8_t { Name, Selector, Trigger, TriggerOption, Setting };

  std::string_view name;
  /// Without the dashes.
  std::string_view flag;
  Shape shape = Shape::Value;
  Role role = Role::Setting;
  /// What the value looks like: one of the `definitions` in the policy's JSON Schema, and in the chart's.
  std::string_view type;
  /// For --help.
  std::string_view help;
  /// For the manual and the schema, in Markdown, if `help` is not enough.
  std::string_view manual;
  /// The default in the manual, if the normal form does not show it.
  std::string_view whenUnset;
  /// A valid value, or for a list a valid item.
  std::string_view example;
  /// Tells the manual that `read` keeps what the flag has set, whatever a tenant writes.
  bool binding = false;
  void (*read)(Reader&, const yaml::Node&, Policy&) = nullptr;
  /// Null if there is nothing to say.
  yaml::Node (*write)(const Policy&) = nullptr;
};

std::span<const Key> keys();
/// Regardless of case, `-` and `_`. Null if there is no such key.
const Key* findKey(std::string_view name);

/// The policy with every default spelled out. Read again, it gives the same policy.
yaml::Node normalForm(const Policy& policy);

/// The values on a command line, by flag (without the dashes).
using FlagValues = std::map<std::string, std::vector<std::string>, std::less<>>;

/// What the keys' flags make of Settings. A finding's message starts with its flag.
struct ParsedFlags {
  Policy defaults;
  std::optional<Policy> platform;
  std::vector<Diagnostic> errors;
  std::vector<Diagnostic> warnings;
};

ParsedFlags parseFlags(const FlagValues& flags);

}  // namespace draino::policy
