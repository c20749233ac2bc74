#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "command.hpp"
#include "commands/roll/verbs.hpp"
#include "draino/model/text.hpp"

namespace draino::cli {
namespace {

constexpr std::string_view kRollUsage = R"(Usage: drainoctl roll status|pause|resume|report [POLICY] [FLAG...]

Follows and steers a policy's planned work: a roll, or that of outdated, maxNodeAge or planned.

  status   Follow it to its end. The exit status is 1 if it halts, has skipped nodes, or --timeout passes
  pause    Start no more turns or actions
  resume   End a pause, and excuse the failures that have halted it
  report   List each node's turn, as a table, -o json or -o csv

POLICY is a name in the namespace of -n, and may be left out where there is one. @request means the requests of
drainoctl drain.

Examples:
  drainoctl roll status -n payments --timeout 2h
  drainoctl roll pause --platform
  drainoctl roll resume gpu -n payments --ignore-namespace batch
  drainoctl roll report -n payments -o csv > kernel-2027-01.csv
)";

struct RollVerb {
  std::string_view name;
  Exit (*run)(const Invocation&, Source&, WorkReader&);
  /// The command's own flags that it takes, but for --platform.
  std::array<std::string_view, 2> flags;
};

constexpr auto kRollVerbs = std::to_array<RollVerb>({{"status", followWork, {"timeout", "snapshot"}},
                                                     {"pause", pauseWork, {"ignore-namespace"}},
                                                     {"resume", resumeWork, {"ignore-namespace"}},
                                                     {"report", reportWork, {"snapshot"}}});

std::optional<model::Error> checkRollUsage(const Invocation& call, const RollVerb& verb, const std::string& name) {
  const options::CommandLine& line = call.line;
  for (const std::string_view flag : {"timeout", "snapshot", "ignore-namespace"}) {
    if (!line.all(flag).empty() && std::ranges::count(verb.flags, flag) == 0)
      return model::Error{fmt::format("roll {} has no --{}", verb.name, flag)};
  }
  if (call.settings.defaults.dryRun) return model::Error{"roll has no --dry-run"};
  if (line.last("output") == "csv" && verb.name != "report") return model::Error{"only roll report has -o csv"};
  if (line.isOn("all-namespaces")) return model::Error{"roll is about one policy; drainoctl status -A shows all"};
  if (line.arguments.size() > 2) return model::Error{"roll takes one policy at most"};
  for (const std::string& ns : line.all("ignore-namespace")) {
    if (!model::isDnsLabel(ns))
      return model::Error{"--ignore-namespace: " + model::quote(ns) + " is not the name of a namespace"};
  }
  if (line.arguments.size() < 2 || name == plan::kRequestsName) return std::nullopt;
  if (line.isOn("platform"))
    return model::Error{"--platform is the flags' one policy, so it takes no name but @request"};
  if (!name.empty() && !model::checkLabelValue(name)) return std::nullopt;
  return model::Error{model::quote(name) + " is not the name of a policy; give its namespace with -n"};
}

Exit runRoll(const Invocation& call) {
  const std::vector<std::string>& words = call.line.arguments;
  const auto* verb = std::ranges::find(kRollVerbs, words.empty() ? "" : words.front(), &RollVerb::name);
  if (verb == kRollVerbs.end()) return call.trouble("roll takes status, pause, resume or report");
  const std::string name = words.size() > 1 ? words[1] : "";
  if (const auto fault = checkRollUsage(call, *verb, name)) return call.trouble(fault->message);
  const auto source = Source::open(call);
  if (!source) return call.trouble(source.error().message);
  WorkReader reader(call, **source, name);
  return verb->run(call, **source, reader);
}

}  // namespace

Command rollCommand() {
  using Shape = options::Flag::Shape;
  Command command{
      .name = "roll",
      .summary = "Follow, pause, resume or report on planned work",
      .usage = kRollUsage,
      .flags = {{"platform", Shape::Switch, "The policy of the service's flags, or with @request admins' requests"},
                {"timeout", Shape::Value, "For status: stop following after this long", "DURATION"},
                {"ignore-namespace", Shape::List, "For resume and pause: stop waiting for its pods in this roll",
                 "NAME"},
                snapshotFlag()},
      .run = runRoll,
      .formats = {"text", "json", "csv"}};
  std::ranges::transform(kRollVerbs, std::back_inserter(command.verbs), &RollVerb::name);
  return command;
}

}  // namespace draino::cli
