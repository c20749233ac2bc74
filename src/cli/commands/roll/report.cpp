// `drainoctl roll report`.
#include <fmt/format.h>

#include <algorithm>
#include <ostream>
#include <sstream>

#include "commands/roll/verbs.hpp"
#include "draino/model/text.hpp"
#include "output/csv.hpp"
#include "output/display.hpp"

namespace draino::cli {
namespace {

using drain::TurnReport;

std::string timeText(const std::optional<model::WallTime>& time) {
  return time ? model::formatTimestamp(*time) : "";
}

/// The nodes that are gone, whether or not they are still known by name.
std::size_t goneNodes(const WorkReading& reading) {
  const auto named = static_cast<std::size_t>(std::ranges::count(reading.turns, true, &TurnReport::gone));
  const std::size_t total = reading.work.roll().empty() ? 0 : reading.work.report.total;
  return std::max(total, reading.turns.size()) - (reading.turns.size() - named);
}

/// A roll's own counts also hold the nodes that are gone and no longer known by name.
drain::RollReport countsOfTurns(const WorkReading& reading) {
  if (!reading.work.roll().empty()) return reading.work.report;
  const auto count = [&](drain::TurnOutcome outcome) {
    return static_cast<std::size_t>(std::ranges::count(reading.turns, outcome, &TurnReport::outcome));
  };
  using enum drain::TurnOutcome;
  return {.done = count(Done), .total = reading.turns.size(), .failed = count(Failed), .skipped = count(Skipped)};
}

std::string summaryOf(const WorkReading& reading) {
  const drain::RollReport counts = countsOfTurns(reading);
  std::string text =
      fmt::format("{}: {} done, {} failed, {} skipped, {} waiting.", counted(counts.total, "node", "nodes"),
                  counts.done, counts.failed, counts.skipped, counts.left());
  if (const std::size_t gone = goneNodes(reading); gone > 0) {
    text += fmt::format(" {} gone, and {} listed by name.", counted(gone, "of them is", "of them are"),
                        std::ranges::count(reading.turns, true, &TurnReport::gone));
  }
  if (counts.removed > 0)
    text += fmt::format(" {} removed with no turn on record.", counted(counts.removed, "more was", "more were"));
  return text;
}

yaml::Node versionsAsJson(const model::NodeInfo& info) {
  yaml::Node json = yaml::Node::map();
  json.add("kubeletVersion", textOrNull(info.kubeletVersion)).add("kernelVersion", textOrNull(info.kernelVersion));
  return json.add("osImage", textOrNull(info.osImage));
}

yaml::Node turnAsJson(const TurnReport& turn) {
  using yaml::Node;
  Node json = Node::map();
  json.add("name", Node::string(turn.node)).add("outcome", Node::string(toString(turn.outcome)));
  json.add("reason", textOrNull(turn.reason));
  json.add("startedAt", textOrNull(timeText(turn.startedAt))).add("drainedAt", textOrNull(timeText(turn.drainedAt)));
  json.add("workedAt", textOrNull(timeText(turn.workedAt))).add("endedAt", textOrNull(timeText(turn.endedAt)));
  json.add("before", versionsAsJson(turn.before)).add("after", versionsAsJson(turn.after));
  json.add("podsMoved", Node::number(static_cast<std::size_t>(std::max(turn.podsMoved, 0))));
  json.add("actions", textList(turn.actions)).add("gone", Node::boolean(turn.gone));
  return json.add("replacement", textOrNull(turn.replacement));
}

void printReportJson(const WorkReading& reading, const Console& console) {
  using yaml::Node;
  const drain::RollReport counts = countsOfTurns(reading);
  Node nodes = Node::list();
  for (const TurnReport& turn : reading.turns) nodes.children.push_back(turnAsJson(turn));
  Node json = Node::map();
  json.add("name", textOrNull(reading.work.roll())).add("policy", Node::string(reading.work.policy));
  json.add("total", Node::number(counts.total)).add("done", Node::number(counts.done));
  json.add("failed", Node::number(counts.failed)).add("skipped", Node::number(counts.skipped));
  json.add("gone", Node::number(goneNodes(reading))).add("removed", Node::number(counts.removed));
  console.out << yaml::toJson(json.add("nodes", std::move(nodes)), 2) << '\n';
}

void printReportCsv(const WorkReading& reading, const Console& console) {
  console.out << csvRow({"name", "outcome", "reason", "startedAt", "drainedAt", "workedAt", "endedAt", "kubeletBefore",
                         "kubeletAfter", "kernelBefore", "kernelAfter", "osBefore", "osAfter", "podsMoved", "actions",
                         "gone", "replacement"});
  for (const TurnReport& turn : reading.turns) {
    console.out << csvRow({turn.node, std::string(toString(turn.outcome)), turn.reason, timeText(turn.startedAt),
                           timeText(turn.drainedAt), timeText(turn.workedAt), timeText(turn.endedAt),
                           turn.before.kubeletVersion, turn.after.kubeletVersion, turn.before.kernelVersion,
                           turn.after.kernelVersion, turn.before.osImage, turn.after.osImage,
                           std::to_string(turn.podsMoved), fmt::format("{}", fmt::join(turn.actions, " ")),
                           turn.gone ? "true" : "false", turn.replacement});
  }
  // No row can count the nodes that have none.
  if (goneNodes(reading) + reading.work.report.removed > 0) console.err << "drainoctl: " << summaryOf(reading) << '\n';
}

std::string changeText(const std::string& before, const std::string& after) {
  const auto cut = [](const std::string& text) { return text.empty() ? "?" : model::printable(text, 64); };
  if (after.empty() || before == after) return before.empty() ? "" : cut(before);
  return cut(before) + " -> " + cut(after);
}

void printReportTable(const WorkReading& reading, const Console& console) {
  Table table({"NODE", "OUTCOME", "STARTED", "ENDED", "PODS", "KUBELET", "KERNEL", "OS", "REASON"});
  for (const TurnReport& turn : reading.turns) {
    std::string reason = turn.reason;
    if (reason.empty() && turn.outcome == drain::TurnOutcome::Done && turn.drainedAt && turn.actions.empty())
      reason = "it was drained, and no action ran";
    if (turn.gone) reason += fmt::format("{}the node is gone", reason.empty() ? "" : "; ");
    if (!turn.replacement.empty()) reason += ", and replaced by " + turn.replacement;
    table.add({turn.node, std::string(toString(turn.outcome)), timeText(turn.startedAt), timeText(turn.endedAt),
               turn.startedAt ? std::to_string(turn.podsMoved) : "",
               changeText(turn.before.kubeletVersion, turn.after.kubeletVersion),
               changeText(turn.before.kernelVersion, turn.after.kernelVersion),
               changeText(turn.before.osImage, turn.after.osImage), reason});
    constexpr std::array kStyles{std::string_view(), style::kGreen, style::kRed, style::kYellow};
    table.paint(1, kStyles.at(static_cast<std::size_t>(turn.outcome)));
  }
  if (!table.empty()) table.print(console);
  const plan::Work& work = reading.work;
  const std::string title = work.roll().empty() ? work.policy : fmt::format("Roll {} of {}", work.roll(), work.policy);
  printWrapped(console, "", shown(title + " has " + summaryOf(reading)));
}

}  // namespace

std::string reportText(const WorkReading& reading, bool asCsv) {
  std::stringstream out;
  std::stringstream unused;
  (asCsv ? printReportCsv : printReportJson)(reading, {unused, out, unused});
  return out.str();
}

Exit reportWork(const Invocation& call, Source& /*source*/, WorkReader& reader) {
  const auto reading = reader.readWithTurns();
  if (!reading) return call.trouble(reading.error().message);
  const plan::Work& work = reading->work;
  if (const auto fault = requireWork(work)) return call.trouble(fault->message);
  const auto print = call.json                           ? printReportJson
                     : call.line.last("output") == "csv" ? printReportCsv
                                                         : printReportTable;
  print(*reading, call.console);
  const auto warn = [&](const std::string& text) { call.console.err << "drainoctl: warning: " << shown(text) << '\n'; };
  if (work.report.name != work.roll()) warn("the roll has not begun, so its nodes are not known yet");
  if (work.textRejected) warn("the ConfigMap's present text is rejected, so this is the work of an earlier one");
  if (!reading->absence.empty()) warn(reading->absence);
  return Exit::Fine;
}

}  // namespace draino::cli
