// What a command of drainoctl is, and what it is given when it runs.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "cluster/impersonation.hpp"
#include "draino/cli/run.hpp"
#include "draino/options/command_line.hpp"
#include "draino/policy/settings.hpp"

namespace draino::cli {

enum class Exit : std::uint8_t { Fine = 0, Finding = 1, Trouble = 2 };

/// One call of a command, with the flags that all commands share already read.
struct Invocation {
  Console& console;
  /// Has the command's own flags, and kubectl's: kubeconfig, context, namespace and all-namespaces.
  options::CommandLine line;
  bool json = false;
  /// The service's flags, and whatever follows `--`. Empty if none was given.
  std::vector<std::string> serviceArgs;
  /// What `serviceArgs` give.
  policy::Settings settings;
  /// From --as and --as-group.
  HttpHeaders impersonation;
  std::optional<model::Duration> requestTimeout;

  /// Prints one line for wrong usage, or for a file or cluster that cannot be reached.
  Exit trouble(std::string_view message) const;
  /// The tenant to which -n narrows the output. Empty without it, or with -A.
  std::string onlyNamespace() const { return line.isOn("all-namespaces") ? "" : line.last("namespace"); }
};

struct Command {
  std::string_view name;
  std::string_view summary;
  /// The start of its --help: the usage line, a description and examples.
  std::string_view usage;
  std::vector<options::Flag> flags;
  Exit (*run)(const Invocation&);
  /// Its answer depends on the service's flags.
  bool readsPolicies = true;
  /// What -o takes.
  std::vector<std::string_view> formats{"text", "json"};
  /// What its first argument may be, if that is one of a few words.
  std::vector<std::string_view> verbs;
};

std::vector<Command> allCommands();
std::vector<options::Flag> sharedFlags();

inline bool takesFile(const options::Flag& flag) {
  return flag.placeholder == "FILE" || flag.placeholder == "PATH";
}

}  // namespace draino::cli
