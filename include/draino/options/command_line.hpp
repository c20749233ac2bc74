// Parses a command line by a list of flags, and prints their help.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "draino/model/result.hpp"
#include "draino/policy/keys.hpp"

namespace draino::options {

/// One flag, as the parser, --help and shell completion know it.
struct Flag {
  using Shape = policy::Key::Shape;

  /// Without the dashes.
  std::string name;
  Shape shape = Shape::Value;
  std::string help;
  /// What --help shows in place of the value.
  std::string placeholder;
  /// The heading in --help. Empty hides the flag.
  std::string group = "Flags";
  /// The one-letter form, if any.
  char letter = 0;
};

/// A command line sorted by flag. Its values are not yet checked.
struct CommandLine {
  /// As typed. For a switch, `true` (--flag), `false` (--no-flag) or `=VALUE` (--flag=VALUE).
  policy::FlagValues values;
  std::vector<std::string> arguments;
  /// What follows `--`.
  std::vector<std::string> rest;

  /// Every value of the flag, in order.
  std::span<const std::string> all(std::string_view flag) const;
  /// The last value, or `fallback`.
  std::string last(std::string_view flag, std::string_view fallback = {}) const;
  bool isOn(std::string_view flag) const;
};

/// Takes `--flag=value`, `--flag value`, `-f value` and `--no-flag`. An error is one printable line.
model::Result<CommandLine> parseCommandLine(std::span<const Flag> flags, const std::vector<std::string>& args);
/// The arguments from which parseCommandLine gives these flags' values again.
std::vector<std::string> formatCommandLine(std::span<const Flag> flags, const CommandLine& line);
/// The part of --help that lists the flags.
std::string describeFlags(std::span<const Flag> flags);

/// Reads a switch's value as Go does: `true`, `false`, `1`, `0`, `t` or `f`.
model::Result<bool> parseSwitchValue(std::string_view text);

}  // namespace draino::options
