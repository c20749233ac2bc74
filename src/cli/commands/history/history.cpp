#include "commands/history/history.hpp"

#include <fmt/format.h>

#include "cluster/node_access.hpp"
#include "command.hpp"
#include "draino/model/text.hpp"
#include "output/display.hpp"

namespace draino::cli {
namespace {

constexpr std::string_view kHistoryUsage = R"(Usage: drainoctl history [FLAG...] [NODE]

Shows each node's last 10 cordons that have ended: when, for which policy and why, how long, how many pods moved, and
how it ended. The nodes with the most faults come first.

Examples:
  drainoctl history
  drainoctl history n7 -o json
)";

yaml::Node pastCordonAsJson(const model::PastCordon& past) {
  using yaml::Node;
  Node json = Node::map();
  json.add("cordonedAt", Node::string(model::formatTimestamp(past.cordonedAt)));
  json.add("duration", Node::string(model::formatDuration(past.lasted)));
  json.add("endedAt", Node::string(model::formatTimestamp(past.cordonedAt + past.lasted)));
  json.add("policy", textOrNull(past.policy)).add("reason", Node::string(past.reason));
  json.add("planned", Node::boolean(past.planned));
  json.add("podsMoved", Node::number(static_cast<std::size_t>(past.podsMoved))).add("actions", textList(past.actions));
  return json.add("ended", Node::string(past.ended)).add("step", textOrNull(past.step));
}

std::string endingText(const model::PastCordon& past) {
  std::vector<std::string> details = past.actions;
  if (!past.step.empty()) details.push_back(past.step);
  return details.empty() ? past.ended : fmt::format("{} ({})", past.ended, fmt::join(details, ", "));
}

void printHistoryText(const std::vector<plan::NodeStanding>& nodes, const Console& console) {
  Table table({"NODE", "FAULTS", "CORDONED AT", "FOR", "PODS", "ENDED", "POLICY", "REASON"});
  for (const plan::NodeStanding& node : nodes) {
    for (const model::PastCordon& past : node.history) {
      table.add({node.name, std::to_string(node.faults()), model::formatTimestamp(past.cordonedAt),
                 model::formatDuration(past.lasted), std::to_string(past.podsMoved), endingText(past), past.policy,
                 past.reason});
      if (node.faults() > 1) table.paint(1, style::kRed);
    }
  }
  table.empty() ? void(console.out << "No cordon has ended yet.\n") : table.print(console);
}

Exit runHistory(const Invocation& call) {
  if (call.line.arguments.size() > 1) return call.trouble("history takes one node at most");
  const auto choice = NodeChoice::of(call);
  const auto source = Source::open(call);
  if (!source) return call.trouble(source.error().message);
  NodeAccess access(call, **source);
  auto nodes = access.look(*choice);
  if (!nodes) return call.trouble(nodes.error().message);
  if (nodes->empty() && !choice->empty()) {
    return call.trouble(fmt::format("there is no node {}{}", model::quote(*choice->names.begin()),
                                    access.asTenant() ? " in the grant" : ""));
  }
  plan::sortRepeatOffendersFirst(*nodes);
  std::vector<std::string> notes = access.takeNotes();
  if (call.json) {
    call.console.out << yaml::toJson(historyAsJson(*nodes, notes), 2) << '\n';
    return Exit::Fine;
  }
  printHistoryText(*nodes, call.console);
  for (const plan::NodeStanding& node : *nodes) {
    if (!node.historyError.empty()) {
      notes.push_back(fmt::format("draino/history of {} cannot be read ({}); its next cordon starts it afresh",
                                  node.name, node.historyError));
    }
    if (node.state.empty()) continue;
    const std::string step = node.step.empty() ? "" : " (" + node.step + ')';
    notes.push_back(fmt::format("{} is {}{} now, for {}", node.name, node.state, step, node.triggers));
  }
  printNotes(call.console, notes);
  return Exit::Fine;
}

}  // namespace

yaml::Node historyAsJson(const std::vector<plan::NodeStanding>& nodes, const std::vector<std::string>& notes) {
  using yaml::Node;
  Node list = Node::list();
  for (const plan::NodeStanding& node : nodes) {
    Node cordons = Node::list();
    for (const model::PastCordon& past : node.history) cordons.children.push_back(pastCordonAsJson(past));
    Node& entry = list.children.emplace_back(Node::map());
    entry.add("name", Node::string(node.name)).add("cordons", std::move(cordons));
    if (!node.historyError.empty()) entry.add("error", Node::string(node.historyError));
  }
  Node json = Node::map();
  json.add("nodes", std::move(list));
  if (!notes.empty()) json.add("notes", textList(notes));
  return json;
}

Command historyCommand() {
  return {"history", "Show the nodes' past cordons", kHistoryUsage, {snapshotFlag()}, runHistory, false};
}

}  // namespace draino::cli
