#pragma once

#include <fmt/format.h>

#include "draino/model/text.hpp"
#include "gates/gates.hpp"
#include "repairs/ladder.hpp"

namespace draino::drain::gates {

// What keeps planned work off one node. Whoever asks for a node by name knows its condition.

inline std::optional<Reason> notReady(const NodeView& view, const BoundPolicy& policy) {
  if (view.node().ready() || model::isRequestPolicy(policy.id)) return std::nullopt;
  return Reason{Why::NotReady, "the node is not Ready, so its drain could not finish"};
}

inline std::optional<Reason> damagedDone(const NodeView& view, const BoundPolicy& policy) {
  const std::string& error = view.node().maintenance.doneError;
  if (error.empty() || model::isRequestPolicy(policy.id)) return std::nullopt;
  return Reason{Why::DamagedDone, fmt::format("draino/done cannot be read ({}), so the node may have had its turn",
                                              model::printable(error))};
}

inline std::optional<Reason> actionRefused(const NodeView& view, const BoundPolicy& policy) {
  std::string refusal = ladderOf(view, policy).refusal;
  return refusal.empty() ? std::nullopt : std::optional(Reason{Why::ActionRefused, std::move(refusal)});
}

}  // namespace draino::drain::gates
