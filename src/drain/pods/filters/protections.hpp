// Keeps protected pods, and those that may be.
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
inline bool patternsMustWait(const NodeView& view, const model::Pod& pod) {
  if (view.patternWork() < kMostPatternWork) return false;
  std::size_t steps = 0;
  const auto addRule = [&](const policy::PodRule& rule) { steps += rule.nameRegex ? rule.nameRegex->steps() : 0; };
  const auto add = [&](const auto& policy) { std::ranges::for_each(policy->spec->protectedPods, addRule); };
  std::ranges::for_each(view.policiesOf(pod.ns()), add);
  std::ranges::for_each(view.policies(), add);
  if (const policy::Workloads* workloads = view.workloadsOf(pod.ns())) {
    std::ranges::for_each(*workloads, addRule, &policy::WorkloadRule::pods);
  }
  return steps * pod.name.size() > kCheapPatternWork;
}

inline std::optional<Stay> notYetExamined(const PodView& subject) {
  if (!patternsMustWait(subject.view, subject.pod)) return std::nullopt;
  subject.view.alarm().by(subject.view.now().steady + model::Duration(1));
  return Stay{
      .reason = "the patterns that may protect it have yet to be tried", .action = PodAction::Wait, .mayMove = true};
}

inline std::optional<Stay> protectedByFlags(const PodView& subject) {
  const std::optional<std::string> rule = subject.view.settings().defaults.protects(subject.pod);
  return rule ? std::optional(Stay{"protected by " + model::printable(*rule)}) : std::nullopt;
}

/// Protections add up: those of the pod's namespace, and of every policy that selects the node.
inline std::optional<Stay> protectedByTenant(const PodView& subject) {
  const model::Pod& pod = subject.pod;
  std::optional<std::string> rule;
  if (!subject.workload.evict.value_or(true)) rule = "workloads (evict: false)";
  for (const auto& ofNamespace : subject.view.policiesOf(pod.ns())) {
    if (!rule) rule = ofNamespace->spec->protects(pod);
  }
  bool quotesNeighbour = false;
  for (const BoundPolicy* selecting : subject.view.policies()) {
    if (rule) break;
    const policy::Policy& policy = *selecting->spec;
    rule = policy.protects(pod);
    const auto onPod = [&](const policy::AnnotationRule& each) { return each.matches(pod.annotations); };
    quotesNeighbour = rule && !policy.isPlatform() && std::ranges::none_of(policy.protectedPodAnnotations, onPod);
  }
  if (!rule) return std::nullopt;
  return Stay{.reason = "protected by " + model::printable(*rule), .quotesNeighbour = quotesNeighbour};
}

}  // namespace draino::drain::filters
