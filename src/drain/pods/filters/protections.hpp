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
