#include "plan_output.hpp"

#include <fmt/core.h>

#include <ostream>

#include "display.hpp"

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
  for (const plan::NodeForecast& node : nodes) {
    table.add({node.report.name, std::string(toString(node.action)), node.report.policy,
               node.pods.empty() ? "" : std::string(toString(node.fits)), node.reason});
    table.paint(1, styleOf(node.action));
    if (node.fits != capacity::Verdict::Yes) table.paint(3, style::kRed);
  }
  table.print(console);
  for (const plan::NodeForecast& node : nodes) {
    if (node.pods.empty()) continue;
    console.out << '\n' << painted(console, style::kBold, "Pods on " + shown(node.report.name) + ":") << '\n';
    printPodPlans(node.pods, console);
    if (!node.destinations.empty()) printDestinations(node.destinations, console);
  }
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
  Node destinations = Node::list();
  for (const capacity::NodeUse& use : node.destinations) {
    Node& entry = destinations.children.emplace_back(Node::map());
    entry.add("name", Node::string(use.node)).add("allocatable", resourcesAsJson(use.allocatable));
    entry.add("before", resourcesAsJson(use.before)).add("after", resourcesAsJson(use.after));
  }
  return json.add("destinations", std::move(destinations));
}

}  // namespace draino::cli
