// Slows a drain on whose node pods keep arriving.
#pragma once

#include <chrono>

#include "gates/gates.hpp"

namespace draino::drain::gates {

/// Anyone can bind a pod to a drained node. If each one set the drain going again at once, a stranger could keep every
/// drain slot busy.
inline std::optional<Hold> latePods(const NodeView& view, const Claim& claim) {
  if (view.state() != model::NodeState::Cordoned || !claim.owns(*view.record())) return std::nullopt;
  const EvictionTracker& evictions = view.progress().evictions;
  if (evictions.lateRounds() == 0) return std::nullopt;
  const model::Moment due = evictions.lateRoundEnded() +
                            doubled(std::chrono::minutes(1), evictions.lateRounds() - 1, std::chrono::minutes(30));
  if (view.passed(due.steady)) return std::nullopt;
  return Reason{Why::LatePods, "pods keep arriving; the drain goes on at " + model::formatTimestamp(due.wall)};
}

}  // namespace draino::drain::gates
