#include "look_ahead.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "draino/plan/answerer.hpp"

namespace draino::scenarios {
namespace {

/// What a tenant learns of the node, and an admin too.
std::string summaryOf(const plan::NodeForecast* node, const std::string& ns) {
  if (node == nullptr) return "nothing";
  std::string text = fmt::format("{}{}", toString(node->action), node->cordons ? ", cordons" : "");
  // How far a drain gets depends on the neighbours' pods too, so a tenant's answer ends at its start.
  if (node->action != plan::Action::Drain) text += fmt::format(" ({})", toString(node->report.reason.why));
  for (const plan::PodForecast& pod : node->pods) {
    if (pod.report.ns == ns) text += fmt::format("; {} {}", toString(pod.report.action), pod.report.name);
  }
  return text;
}

plan::Answer ask(const Stage& stage, const policy::Settings& settings, const std::string& ns, const std::string& node) {
  plan::Answerer answerer(*stage.engine, settings, ns, {.nodes = {node}});
  while (answerer.advance()) {
  }
  return answerer.finish();
}

}  // namespace

std::string differenceInLookingAhead(Stage& stage, int& compared) {
  // A run on a copy knows only what the cluster holds, as a new leader does.
  stage.restart();
  stage.settle();
  const plan::Inputs inputs = stage.inputs();
  for (const auto& [ns, text] : stage.policies) {
    for (const auto& [name, node] : stage.nodes) {
      if (node.record || !stage.engine->isGranted(ns, name) || !stage.engine->nodeReport(name)->triggered.empty())
        continue;
      // A tenant learns nothing of whether its neighbours' pods fit.
      const auto ofNeighbour = [&, &ns = ns, &name = name](const model::Pod& pod) {
        return pod.node == name && pod.ns() != ns;
      };
      if (std::ranges::any_of(inputs.pods, ofNeighbour)) continue;
      const plan::Answer answer = ask(stage, inputs.settings, ns, name);
      const std::string previewed = summaryOf(answer.nodes.empty() ? nullptr : &answer.nodes.front(), ns);
      const plan::Forecast forecast = plan::forecast(inputs, {.triggeredNodes = {name}});
      const std::string run = summaryOf(forecast.find(name), ns);
      ++compared;
      if (previewed != run)
        return fmt::format("--node {}: {} is told {}, but a run gives {}", name, ns, previewed, run);
    }
  }
  return {};
}

}  // namespace draino::scenarios
