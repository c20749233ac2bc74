#include "effort.hpp"

namespace draino::capacity {
namespace {

constexpr std::size_t kValuesPerStep = 4;

std::size_t stepsOfRequirements(const std::vector<model::Requirement>& requirements) {
  std::size_t steps = 0;
  for (const model::Requirement& requirement : requirements) steps += 1 + requirement.values.size() / kValuesPerStep;
  return steps;
}

}  // namespace

std::size_t stepsOf(const model::Selector& selector) {
  return stepsOfRequirements(selector.requirements);
}

std::size_t stepsOf(const model::NodeAffinity& affinity) {
  std::size_t steps = 0;
  for (const auto& term : affinity.terms) steps += 1 + stepsOf(term.labels) + stepsOfRequirements(term.names);
  return steps;
}

std::size_t stepsOf(const model::PodAffinityTerm& term) {
  return 1 + stepsOf(term.pods) + stepsOf(term.namespaceSelector) + term.namespaces.size() / kValuesPerStep;
}

std::size_t stepsOf(const std::vector<model::PodAffinityTerm>& terms) {
  std::size_t steps = 0;
  for (const model::PodAffinityTerm& term : terms) steps += stepsOf(term);
  return steps;
}

}  // namespace draino::capacity
