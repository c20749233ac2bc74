#include "settings.hpp"

#include <unistd.h>
#include <wordexp.h>

#include <charconv>
#include <csignal>
#include <limits>
#include <optional>

#include "draino/model/text.hpp"
#include "draino/options/command_line.hpp"

namespace draino::agent {
namespace {

constexpr const char* kUsage =
    R"(Usage: draino-agent --node NAME (--reboot-signal SIGNAL | --reboot-command COMMAND) [FLAG...]

Reboots this machine, once, when draino has drained its node and runs the action reboot on it.
The chart's agent.enabled installs it.

)";

std::vector<options::Flag> flags() {
  using Shape = options::Flag::Shape;
  return {
      {"node", Shape::Value, "This machine's node", "NAME"},
      {"reboot-signal", Shape::Value, "Reboot by this signal to systemd: a number, or as SIGRTMIN+5", "SIGNAL"},
      {"systemd-pid", Shape::Value, "The process that gets that signal [1]", "PID"},
      {"reboot-command", Shape::Value, "Reboot by this command. With shell operators, it needs /bin/sh", "COMMAND"},
      {"sentinel-file", Shape::Value, "Keep the condition RebootRequired True while this file exists", "FILE"},
      {"state-file", Shape::Value, "Note each reboot here first. Needed if others write RebootRequired", "FILE"},
      {"action-timeout", Shape::Value, "The action's timeout, after which its mark is void [30m]", "DURATION"},
      {"boot-id-file", Shape::Value, "Holds the ID of this boot [/proc/sys/kernel/random/boot_id]", "FILE"},
      {"kubeconfig", Shape::Value, "In place of KUBECONFIG, or the pod's service account", "FILE"},
      {"version", Shape::Switch, "Print the version"},
      {.name = "help", .shape = Shape::Switch, .help = "Print this help", .letter = 'h'},
  };
}

std::optional<int> numberBetween(int least, int most, std::string_view text) {
  int number = 0;
  const auto [end, fault] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (fault != std::errc() || end != text.data() + text.size() || number < least || number > most) return std::nullopt;
  return number;
}

std::optional<int> parseSignal(std::string_view text) {
  constexpr std::string_view kRealTime = "SIGRTMIN+";
  if (!text.starts_with(kRealTime)) return numberBetween(1, SIGRTMAX, text);
  const std::optional<int> offset = numberBetween(0, SIGRTMAX - SIGRTMIN, text.substr(kRealTime.size()));
  return offset ? std::optional(SIGRTMIN + *offset) : std::nullopt;
}

/// Empty if it is not a command. As in make, only one that needs a shell gets one: the image has none.
std::vector<std::string> parseCommand(const std::string& text) {
  wordexp_t words{};
  const int fault = wordexp(text.c_str(), &words, WRDE_NOCMD);
  if (fault == WRDE_BADCHAR || fault == WRDE_CMDSUB) return {"/bin/sh", "-c", text};
  if (fault != 0) return {};
  std::vector<std::string> command(words.we_wordv, words.we_wordv + words.we_wordc);
  wordfree(&words);
  return command;
}

}  // namespace

model::Result<Settings> parseSettings(const std::vector<std::string>& arguments) {
  const auto line = options::parseCommandLine(flags(), arguments);
  if (!line) return line.error();
  if (line->isOn("help")) return Settings{.printAndExit = kUsage + options::describeFlags(flags())};
  if (line->isOn("version")) return Settings{.printAndExit = "draino-agent " DRAINO_VERSION "\n"};
  if (!line->arguments.empty() || !line->rest.empty()) return model::Error{"only flags are taken; see --help"};

  Settings settings{.node = line->last("node"),
                    .kubeconfig = line->last("kubeconfig"),
                    .bootIdFile = line->last("boot-id-file", "/proc/sys/kernel/random/boot_id"),
                    .sentinelFile = line->last("sentinel-file"),
                    .stateFile = line->last("state-file")};
  if (settings.node.empty()) return model::Error{"--node is required"};
  const auto timeout = model::parseDuration(line->last("action-timeout", "30m"));
  if (!timeout) return model::Error{"--action-timeout: " + timeout.error().message};
  settings.actionTimeout = *timeout;
  const bool byCommand = !line->all("reboot-command").empty();
  if (byCommand == !line->all("reboot-signal").empty())
    return model::Error{"give either --reboot-signal or --reboot-command: there is no default way to reboot"};
  if (byCommand) {
    if (!line->all("systemd-pid").empty()) return model::Error{"--systemd-pid goes only with --reboot-signal"};
    settings.rebootCommand = parseCommand(line->last("reboot-command"));
    if (settings.rebootCommand.empty()) return model::Error{"--reboot-command is empty, or has an open quote"};
    return settings;
  }

  const std::optional<int> signal = parseSignal(line->last("reboot-signal"));
  if (!signal) return model::Error{"--reboot-signal: " + model::quote(line->last("reboot-signal")) + " is no signal"};
  // Zero and less would name whole groups of processes.
  const std::optional<int> pid = numberBetween(1, std::numeric_limits<int>::max(), line->last("systemd-pid", "1"));
  if (!pid) return model::Error{"--systemd-pid must be the ID of one process"};
  if (*pid == getpid()) return model::Error{"--reboot-signal would go to the agent itself: its pod needs hostPID"};
  settings.rebootSignal = *signal;
  settings.systemdPid = *pid;
  return settings;
}

}  // namespace draino::agent
