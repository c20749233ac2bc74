#include "output/plan_output.hpp"

#include <fmt/core.h>

#include <ostream>

#include "output/display.hpp"

namespace draino::cli {
namespace {

std::string useBar(std::int64_t before, std::int64_t after, std::int64_t whole) {
  if (whole == 0) return {};
  const auto share = [&](std::int64_t part) { return static_cast<double>(part) / static_cast<double>(whole); };
  return fmt::format("{} {:3.0f}% -> {:.0f}%", bar(share(before), share(after)), 100 * share(before),
                     100 * share(after));
}

void printDestinations(const std::vector<capacity::NodeUse>& destinations, const Console& console) {
  Table table({"DESTINATION", "CPU REQUESTED", "MEMORY REQUESTED"});
  for (const auto& [node, whole, before, after] : destinations) {
    table.add({node, useBar(before.cpu, after.cpu, whole.cpu), useBar(before.memory, after.memory, whole.memory)});
  }
  console.out << '\n';
  table.print(console, "  ");
}

std::string_view styleOf(plan::Action action) {
  if (action == plan::Action::Hold) return style::kYellow;
  return action == plan::Action::None ? "" : style::kGreen;
}

std::string fitsText(const plan::NodeForecast& node) {
  return node.pods.empty() ? "" : std::string(toString(node.fits));
}

std::string actionsText(const plan::NodeForecast& node) {
  if (node.report.reason.why == drain::Why::ActionRefused || node.report.notice) return "";
  // A node with no trigger is only at the end of its turn.
  if (node.report.actions.empty()) return node.report.triggers.empty() ? "" : "await release";
  return fmt::format("{}", fmt::join(node.report.actions, ", else "));
}

void printTurns(const std::string& policy, const std::map<std::size_t, const plan::NodeForecast*>& nodes,
                const Console& console) {
  const std::string whose = policy.empty() ? "another policy" : shown(policy);
  console.out << painted(console, style::kBold, "Planned work of " + whose + ":") << '\n';
  Table table({"ORDER", "NODE", "ACTION", "FITS", "THEN", "REASON"});
  for (const auto& [turn, node] : nodes) {
    table.add({std::to_string(turn), node->report.name, std::string(toString(node->action)), fitsText(*node),
               actionsText(*node), node->reason});
    table.paint(2, styleOf(node->action));
    if (node->fits != capacity::Verdict::Yes) table.paint(3, style::kRed);
  }
  table.print(console, "  ");
}

yaml::Node resourcesAsJson(const model::Resources& resources) {
  using yaml::Node;
  Node json = Node::map();
  json.add("cpuMillis", Node::number(static_cast<std::size_t>(resources.cpu)));
  return json.add("memoryBytes", Node::number(static_cast<std::size_t>(resources.memory)));
}

}  // namespace

void printPodPlans(const std::vector<plan::PodForecast>& pods, const Console& console) {
  Table table({"POD", "ACTION", "GRACE", "DESTINATION", "REASON"});
  for (const auto& [pod, destination] : pods) {
    const bool evicted = pod.action == drain::PodAction::Evict;
    table.add({pod.ns + '/' + pod.name, std::string(toString(pod.action)),
               evicted ? model::formatDuration(pod.gracePeriod) : "", destination, pod.reason});
    if (!evicted && pod.occupies) table.paint(1, style::kYellow);
    if (pod.shortfall) table.paint(4, style::kRed);
  }
  table.print(console, "  ");
}

void printNodePlans(const std::vector<plan::NodeForecast>& nodes, const Console& console) {
  Table table({"NODE", "ACTION", "POLICY", "FITS", "REASON"});
  std::map<std::string, std::map<std::size_t, const plan::NodeForecast*>> turns;
  for (const plan::NodeForecast& node : nodes) {
    if (node.turn > 0) {
      turns[node.report.policy][node.turn] = &node;
      continue;
    }
    const bool acts = !node.report.actions.empty() && node.report.step.empty();
    table.add({node.report.name, std::string(toString(node.action)), node.report.policy, fitsText(node),
               node.reason + (acts ? "; once it is drained: " + actionsText(node) : "")});
    table.paint(1, styleOf(node.action));
    if (node.fits != capacity::Verdict::Yes) table.paint(3, style::kRed);
  }
  if (!table.empty()) table.print(console);
  for (const auto& [policy, ordered] : turns) {
    if (!table.empty() || policy != turns.begin()->first) console.out << '\n';
    printTurns(policy, ordered, console);
  }
  for (const plan::NodeForecast& node : nodes) {
    if (node.pods.empty()) continue;
    console.out << '\n' << painted(console, style::kBold, "Pods on " + shown(node.report.name) + ":") << '\n';
    printPodPlans(node.pods, console);
    if (!node.destinations.empty()) printDestinations(node.destinations, console);
  }
}

void printObstacles(const std::vector<plan::NodeForecast>& nodes, const Console& console) {
  for (const plan::NodeForecast& node : nodes) {
    if (node.obstacle.empty()) continue;
    const char* verdict = node.goesAhead ? "would go ahead, although" : "would not complete:";
    printWrapped(console, "", shown(fmt::format("The drain of {} {} {}.", node.report.name, verdict, node.obstacle)),
                 node.goesAhead ? style::kYellow : style::kRed);
  }
}

void printOutages(const std::vector<drain::Outage>& outages, const Console& console, std::string_view lead) {
  if (outages.empty()) return;
  const std::string heading = fmt::format("{}{} would have an outage, with no ready pod for a time:", lead,
                                          counted(outages.size(), "workload", "workloads"));
  console.out << '\n' << painted(console, style::kYellow, heading) << '\n';
  Table table({"NAMESPACE", "WORKLOAD", "CAUSE"});
  for (const auto& [ns, workload, cause] : outages) table.add({ns, workload, cause});
  table.print(console, "  ");
}

yaml::Node outagesAsJson(const std::vector<drain::Outage>& outages) {
  using yaml::Node;
  Node list = Node::list();
  for (const auto& [ns, workload, cause] : outages) {
    Node& entry = list.children.emplace_back(Node::map());
    entry.add("namespace", Node::string(ns)).add("workload", Node::string(workload)).add("cause", Node::string(cause));
  }
  return list;
}

yaml::Node podPlansAsJson(const std::vector<plan::PodForecast>& pods) {
  using yaml::Node;
  Node list = Node::list();
  for (const auto& [pod, destination] : pods) {
    Node& json = list.children.emplace_back(Node::map());
    json.add("namespace", Node::string(pod.ns)).add("name", Node::string(pod.name));
    json.add("action", Node::string(toString(pod.action))).add("reason", Node::string(pod.reason));
    json.add("gracePeriodSeconds", Node::number(static_cast<std::size_t>(pod.gracePeriod.count())));
    json.add("destination", textOrNull(destination));
  }
  return list;
}

yaml::Node nodePlanAsJson(const plan::NodeForecast& node) {
  using yaml::Node;
  Node json = Node::map();
  json.add("name", Node::string(node.report.name)).add("policy", Node::string(node.report.policy));
  json.add("action", Node::string(toString(node.action))).add("reason", Node::string(node.reason));
  json.add("fits", Node::string(toString(node.fits))).add("pods", podPlansAsJson(node.pods));
  json.add("triggers", textList(node.report.triggers)).add("why", Node::string(toString(node.report.reason.why)));
  json.add("cordons", Node::boolean(node.cordons)).add("obstacle", textOrNull(node.obstacle));
  json.add("goesAhead", Node::boolean(node.goesAhead));
  json.add("order", node.turn > 0 ? Node::number(node.turn) : Node()).add("actions", textList(node.report.actions));
  Node destinations = Node::list();
  for (const capacity::NodeUse& use : node.destinations) {
    Node& entry = destinations.children.emplace_back(Node::map());
    entry.add("name", Node::string(use.node)).add("allocatable", resourcesAsJson(use.allocatable));
    entry.add("before", resourcesAsJson(use.before)).add("after", resourcesAsJson(use.after));
  }
  return json.add("destinations", std::move(destinations));
}

}  // namespace draino::cli
