// Keeps an action off a node with a pod that it would harm.
#pragma once

#include <vector>

#include "gates/gates.hpp"
#include "pods/under_action.hpp"

namespace draino::drain::gates {

inline std::optional<Hold> podsUnderAction(const NodeView& view, const Claim& claim) {
  std::vector<PodReport> harmed;
  for (const std::vector<PodPtr>& pods : {view.pods(), view.unseenPods()}) {
    for (const PodPtr& pod : pods) {
      if (std::optional<PodReport> report = harmedByAction(view, *claim.policy, pod))
        harmed.push_back(std::move(*report));
    }
  }
  if (harmed.empty()) return std::nullopt;
  return Hold({Why::PodsUnderAction, "no action may run under these pods"}, std::move(harmed));
}

}  // namespace draino::drain::gates
