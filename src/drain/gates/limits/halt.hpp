// Planned work stops once too many of its turns have failed.
#pragma once

#include "gates/gates.hpp"
#include "turns/concerns.hpp"

namespace draino::drain::gates {

inline std::optional<Hold> halted(const NodeView& view, const Claim& claim) {
  // One request's failed action must not keep all others from a plain drain.
  const Failure* cause = claim.onlyDrainsOnRequest() ? nullptr : causeOfHalt(view, claim.policy->id);
  if (cause == nullptr) return std::nullopt;
  const std::string& ns = claim.settings().ns;
  return Reason{Why::Halted, describeHalt(view, claim.policy->id, *cause,
                                          ns.empty() ? std::nullopt : std::optional<std::string_view>(ns))};
}

}  // namespace draino::drain::gates
