// Keeps planned work off a node on which it could not end well.
#pragma once

#include <fmt/format.h>

#include "claims/actions.hpp"
#include "draino/model/text.hpp"
#include "gates/gates.hpp"

namespace draino::drain::gates {

inline std::optional<Hold> notReady(const NodeView& view, const Claim& /*claim*/) {
  if (view.node().ready()) return std::nullopt;
  return Reason{Why::NotReady, "the node is not Ready, so its drain could not finish"};
}

inline std::optional<Hold> damagedDone(const NodeView& view, const Claim& /*claim*/) {
  const std::string& error = view.node().maintenance.doneError;
  if (error.empty()) return std::nullopt;
  return Reason{Why::DamagedDone, fmt::format("draino/done cannot be read ({}), so the node may have had its turn",
                                              model::printable(error))};
}

inline std::optional<Hold> actionRefused(const NodeView& view, const Claim& claim) {
  std::string refusal = actionsOf(view, claim).refusal;
  if (refusal.empty()) return std::nullopt;
  return Reason{Why::ActionRefused, std::move(refusal)};
}

}  // namespace draino::drain::gates
