#include "draino/cli/run.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <iterator>
#include <ostream>

#include "command.hpp"
#include "commands/completion/kubectl_completion.hpp"
#include "draino/model/selector.hpp"
#include "draino/model/text.hpp"
#include "draino/options/service_options.hpp"
#include "draino/policy/spelling.hpp"
#include "files/old_deployment.hpp"

namespace draino::cli {
namespace {

using options::Flag;

/// The service's flags, hidden from --help, less those whose names mean something else here.
std::vector<Flag> borrowedFlags(const std::vector<Flag>& own) {
  std::vector<Flag> flags = options::serviceFlags();
  std::erase_if(flags, [&](const Flag& flag) { return std::ranges::count(own, flag.name, &Flag::name) != 0; });
  for (Flag& flag : flags) flag.group.clear();
  return flags;
}

std::string overview(const std::vector<Command>& commands) {
  std::string text =
      "Usage: drainoctl COMMAND [FLAG...]\n\nWorks with the policies of the draino node drainer.\n\nCommands:\n";
  for (const Command& command : commands) text += fmt::format("  {:<12}{}\n", command.name, command.summary);
  return text +
         "\n`drainoctl COMMAND --help` has a command's flags and examples; `drainoctl --version` prints the version.\n"
         "Exit status: 0 fine, 1 a finding, 2 wrong usage or something that cannot be reached.\n";
}

/// As for kubectl, a bare number is seconds. With zero, each request keeps its own limit.
model::Result<std::optional<model::Duration>> parseRequestTimeout(const std::string& text) {
  const bool bare = !text.empty() && text.find_first_not_of("0123456789") == std::string::npos;
  const auto timeout = model::parseDuration(bare ? text + 's' : text);
  if (!timeout) return model::Error{"--request-timeout: " + timeout.error().message};
  return *timeout == model::Duration::zero() ? std::nullopt : std::optional(*timeout);
}

Exit runCommand(const Command& command, const std::vector<std::string>& args, Invocation& call) {
  std::vector<Flag> flags = command.flags;
  std::ranges::move(sharedFlags(), std::back_inserter(flags));
  const std::vector<Flag> borrowed = borrowedFlags(flags);
  flags.insert(flags.end(), borrowed.begin(), borrowed.end());

  auto line = options::parseCommandLine(flags, args);
  if (!line) return call.trouble(line.error().message);
  call.line = std::move(*line);
  if (call.line.isOn("help")) {
    call.console.out << command.usage << options::describeFlags(flags);
    if (command.readsPolicies) {
      call.console.out
          << "\nThe service's flags (see `draino --help`) work too, and its whole command line may follow --.\n";
    }
    return Exit::Fine;
  }
  const std::string format = call.line.last("output", "text");
  if (std::ranges::count(command.formats, format) == 0)
    return call.trouble(
        fmt::format("--output: {} is not {}", model::quote(format), fmt::join(command.formats, " or ")));
  call.json = format == "json";
  if (const std::string ns = call.line.last("namespace"); !ns.empty() && !model::isDnsLabel(ns)) {
    return call.trouble("--namespace: " + model::quote(ns) + " is not the name of a namespace");
  }
  auto impersonation = impersonationHeaders(call.line);
  if (!impersonation) return call.trouble(impersonation.error().message);
  call.impersonation = std::move(*impersonation);
  const auto timeout = parseRequestTimeout(call.line.last("request-timeout", "0"));
  if (!timeout) return call.trouble(timeout.error().message);
  call.requestTimeout = *timeout;

  call.serviceArgs = options::formatCommandLine(borrowed, call.line);
  std::ranges::copy(withoutProgram(call.line.rest), std::back_inserter(call.serviceArgs));
  auto service = options::parseServiceOptions(call.serviceArgs, [](const std::string&) { return std::nullopt; });
  if (!service) return call.trouble(service.error().message);
  for (const std::string& warning : service->warnings) call.console.err << "drainoctl: warning: " << warning << '\n';
  call.settings = std::move(service->settings);
  return command.run(call);
}

/// As with kubectl, shared flags may come before the command.
std::vector<std::string>::iterator findCommandWord(std::vector<std::string>& args) {
  const std::vector<Flag> flags = sharedFlags();
  auto at = args.begin();
  while (at != args.end() && at->starts_with('-')) {
    const bool takesNext = std::ranges::any_of(flags, [&](const Flag& flag) {
      return flag.shape != Flag::Shape::Switch && (*at == "--" + flag.name || *at == std::string{'-', flag.letter});
    });
    at += takesNext && at + 1 != args.end() ? 2 : 1;
  }
  return at;
}

Exit dispatch(std::vector<std::string> args, Invocation& call) {
  if (!args.empty() && args.front() == kCompleteCommand) {
    call.console.out << kubectlCompletions(std::span(args).subspan(1));
    return Exit::Fine;
  }
  const std::vector<Command> commands = allCommands();
  if (!args.empty() && args.front() == "help") args.front() = "--help";
  if (!args.empty() && (args.front() == "--version" || args.front() == "version")) {
    call.console.out << "drainoctl " << options::version() << '\n';
    return Exit::Fine;
  }
  const auto word = findCommandWord(args);
  if (word == args.end()) {
    const bool asked = std::ranges::count(args, "--help") + std::ranges::count(args, "-h") != 0;
    (asked ? call.console.out : call.console.err) << overview(commands);
    return asked ? Exit::Fine : Exit::Trouble;
  }
  const auto command = std::ranges::find(commands, *word, &Command::name);
  if (command == commands.end()) {
    std::vector<std::string_view> names;
    std::ranges::transform(commands, std::back_inserter(names), &Command::name);
    const policy::Nearest nearest = policy::nearestName(*word, names);
    return call.trouble(
        fmt::format("unknown command {}; {}", model::quote(*word),
                    nearest.distance <= 2 ? fmt::format("did you mean {}?", nearest.name) : "see --help"));
  }
  args.erase(word);
  return runCommand(*command, args, call);
}

}  // namespace

std::vector<Flag> sharedFlags() {
  const std::string group = "Flags of every command";
  return {
      {"output", Flag::Shape::Value, "Print json instead of text", "FORMAT", group, 'o'},
      {"namespace", Flag::Shape::Value, "Namespace, as for kubectl", "NAME", group, 'n'},
      {"all-namespaces", Flag::Shape::Switch, "Every namespace", "", group, 'A'},
      {"kubeconfig", Flag::Shape::Value, "Kubeconfig, as for kubectl", "FILE", group},
      {"context", Flag::Shape::Value, "Context in the kubeconfig", "NAME", group},
      {"as", Flag::Shape::Value, "Act as this user or service account", "USER", group},
      {"as-group", Flag::Shape::List, "With --as, act as a member of this group", "GROUP", group},
      {"request-timeout", Flag::Shape::Value, "Give up on a request to the API server after this", "DURATION", group},
      {"help", Flag::Shape::Switch, "Print this text", "", group, 'h'},
  };
}

Exit Invocation::trouble(std::string_view message) const {
  console.err << "drainoctl: " << message << '\n';
  return Exit::Trouble;
}

int run(const std::vector<std::string>& args, Console& console) {
  Invocation call{console};
  const Exit exit = dispatch(args, call);
  return static_cast<int>(console.out.flush() ? exit : call.trouble("cannot write the output"));
}

}  // namespace draino::cli
