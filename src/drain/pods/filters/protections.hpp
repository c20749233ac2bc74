#pragma once

#include <algorithm>

#include "draino/model/text.hpp"
#include "pods/filters.hpp"

namespace draino::drain::filters {

inline std::optional<Stay> unreadable(const PodView& subject) {
  const std::string& cause = subject.pod.shape->unreadable;
  if (cause.empty()) return std::nullopt;
  return Stay{"cannot be read in full, so it may be protected: " + model::printable(cause)};
}

// About 50 ms for one decision, and 0.1 ms for one pod.
inline constexpr std::size_t kMostPatternWork = 13'000'000;
inline constexpr std::size_t kCheapPatternWork = 25'000;

/// Once a decision has spent its time on patterns, pods with costly ones wait for the next. Answers are remembered.
inline std::optional<Stay> notYetExamined(const PodView& subject) {
  if (subject.view.patternWork() < kMostPatternWork) return std::nullopt;
  std::size_t steps = 0;
  const auto add = [&](const auto& policy) {
    for (const policy::PodRule& rule : policy->spec->protectedPods)
      steps += rule.nameRegex ? rule.nameRegex->steps() : 0;
  };
  std::ranges::for_each(subject.view.policiesOf(subject.pod.ns()), add);
  std::ranges::for_each(subject.view.policies(), add);
  if (steps * subject.pod.name.size() <= kCheapPatternWork) return std::nullopt;
  subject.view.alarm().by(subject.view.now().steady + model::Duration(1));
  return Stay{
      .reason = "the patterns that may protect it have yet to be tried", .action = PodAction::Wait, .mayMove = true};
}

/// Protections add up: those of the flags, of the pod's namespace, and of every policy that selects the node.
inline std::optional<Stay> protectedByPolicy(const PodView& subject) {
  const model::Pod& pod = subject.pod;
  std::optional<std::string> rule = subject.view.settings().defaults.protects(pod);
  for (const auto& ofNamespace : subject.view.policiesOf(pod.ns())) {
    if (!rule) rule = ofNamespace->spec->protects(pod);
  }
  bool quotesNeighbour = false;
  for (const BoundPolicy* selecting : subject.view.policies()) {
    if (rule) break;
    const policy::Policy& policy = *selecting->spec;
    rule = policy.protects(pod);
    const auto onPod = [&](const policy::AnnotationRule& each) { return each.matches(*pod.annotations); };
    quotesNeighbour = rule && !policy.isPlatform() && std::ranges::none_of(policy.protectedPodAnnotations, onPod);
  }
  if (!rule) return std::nullopt;
  return Stay{.reason = "protected by " + model::printable(*rule), .quotesNeighbour = quotesNeighbour};
}

}  // namespace draino::drain::filters
