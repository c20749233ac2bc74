#include "draino/options/command_line.hpp"

#include <fmt/core.h>

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <algorithm>

#include "draino/model/text.hpp"
#include "draino/policy/spelling.hpp"

namespace draino::options {
namespace {

constexpr std::size_t kHelpColumn = 44;

const Flag* flagNamed(std::span<const Flag> flags, std::string_view name) {
  const auto found = std::ranges::find(flags, name, &Flag::name);
  return found != flags.end() ? &*found : nullptr;
}

model::Error unknownFlag(std::span<const Flag> flags, std::string_view name) {
  std::vector<std::string_view> names;
  for (const Flag& flag : flags) names.push_back(flag.name);
  const policy::Nearest nearest = policy::nearestName(name, names);
  const bool close = nearest.distance <= nearest.name.size() / 3;
  return {fmt::format("unknown flag --{}; {}", model::printable(name, 80),
                      close ? fmt::format("did you mean --{}?", nearest.name) : "see --help")};
}

/// Respells one long flag for CLI11, which would take the next argument as the value of `--flag=`, and would not tell
/// `--flag=false` from `--no-flag`. Switches reach it as flags that take a value.
model::Result<std::vector<std::string>> respell(std::span<const Flag> flags, const std::string& arg,
                                                bool valueFollows) {
  const std::size_t equals = arg.find('=');
  const bool hasValue = equals != std::string::npos;
  const std::string name = arg.substr(2, hasValue ? equals - 2 : equals);
  const bool negated = name.starts_with("no-") && flagNamed(flags, name) == nullptr;
  const Flag* flag = flagNamed(flags, negated ? name.substr(3) : name);
  if (flag == nullptr) return unknownFlag(flags, name);
  const bool isSwitch = flag->shape == Flag::Shape::Switch;
  if (negated && !isSwitch) return unknownFlag(flags, name);
  if (negated && hasValue) return model::Error{"--" + name + " takes no value"};
  std::vector<std::string> words{"--" + flag->name};
  if (isSwitch && hasValue) {
    if (const auto on = parseSwitchValue(arg.substr(equals)); !on)
      return model::Error{words[0] + ": " + on.error().message};
    words.push_back(arg.substr(equals));
  } else if (isSwitch) {
    words.emplace_back(negated ? "false" : "true");
  } else if (hasValue) {
    words.push_back(arg.substr(equals + 1));
  } else if (!valueFollows) {
    return model::Error{words[0] + " needs a value"};
  }
  return words;
}

/// `-o`, `-ojson` and `-o=json` as long flags. Anything else stays as it is.
std::string lengthen(std::span<const Flag> flags, const std::string& arg) {
  if (arg.size() < 2 || arg[0] != '-' || arg[1] == '\0') return arg;
  const auto flag = std::ranges::find(flags, arg[1], &Flag::letter);
  if (flag == flags.end()) return arg;
  if (arg.size() == 2 || arg[2] == '=') return "--" + flag->name + arg.substr(2);
  return flag->shape == Flag::Shape::Switch ? "-" + arg : "--" + flag->name + "=" + arg.substr(2);
}

}  // namespace

std::span<const std::string> CommandLine::all(std::string_view flag) const {
  const auto found = values.find(flag);
  return found != values.end() ? std::span(found->second) : std::span<const std::string>();
}

std::string CommandLine::last(std::string_view flag, std::string_view fallback) const {
  return all(flag).empty() ? std::string(fallback) : all(flag).back();
}

bool CommandLine::isOn(std::string_view flag) const {
  const auto on = parseSwitchValue(last(flag, "false"));
  return on && *on;
}

model::Result<bool> parseSwitchValue(std::string_view text) {
  if (text.starts_with('=')) text.remove_prefix(1);
  const std::string word = model::lowerCase(model::trim(text));
  if (word == "true" || word == "t" || word == "1") return true;
  if (word == "false" || word == "f" || word == "0") return false;
  return model::Error{model::quote(text) + " is not true or false"};
}

model::Result<CommandLine> parseCommandLine(std::span<const Flag> flags, const std::vector<std::string>& args) {
  CommandLine line;
  const auto dashes = std::ranges::find(args, "--");
  if (dashes != args.end()) line.rest.assign(dashes + 1, args.end());
  std::vector<std::string> words;
  for (auto at = args.begin(); at != dashes; ++at) {
    const std::string arg = lengthen(flags, *at);
    const bool valueFollows = at + 1 != dashes && !lengthen(flags, at[1]).starts_with("--");
    const auto respelled = arg.starts_with("--") ? respell(flags, arg, valueFollows) : std::vector{arg};
    if (!respelled) return respelled.error();
    words.insert(words.end(), respelled->begin(), respelled->end());
  }

  CLI::App app;
  app.set_help_flag();
  for (const Flag& flag : flags) {
    app.add_option("--" + flag.name)->take_all()->each([&](const std::string& value) {
      line.values[flag.name].push_back(value);
    });
  }
  app.add_option("arguments", line.arguments);
  std::ranges::reverse(words);
  try {
    app.parse(words);
  } catch (const CLI::ParseError& error) {
    return model::Error{model::printable(error.what()) + "; see --help"};
  }
  return line;
}

std::vector<std::string> formatCommandLine(std::span<const Flag> flags, const CommandLine& line) {
  std::vector<std::string> args;
  for (const Flag& flag : flags) {
    for (const std::string& value : line.all(flag.name)) {
      if (flag.shape != Flag::Shape::Switch) {
        args.push_back(fmt::format("--{}={}", flag.name, value));
      } else {
        args.push_back(
            fmt::format("--{}{}{}", value == "false" ? "no-" : "", flag.name, value.starts_with('=') ? value : ""));
      }
    }
  }
  return args;
}

std::string describeFlags(std::span<const Flag> flags) {
  std::string text;
  std::string_view group;
  for (const Flag& flag : flags) {
    if (flag.group.empty()) continue;
    if (flag.group != group) text += fmt::format("\n{}:\n", flag.group);
    group = flag.group;
    const std::string usage = fmt::format("  {}--{}{}{}", flag.letter != 0 ? fmt::format("-{}, ", flag.letter) : "",
                                          flag.name, flag.placeholder.empty() ? "" : "=", flag.placeholder);
    text += fmt::format("{:<{}} {}{}\n", usage, kHelpColumn - 1, flag.help,
                        flag.shape == Flag::Shape::List ? " (repeats)" : "");
  }
  return text;
}

}  // namespace draino::options
