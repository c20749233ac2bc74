// How far a policy's planned work has proved its patch: the canary, the waves and their soaks.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "claims/claim.hpp"
#include "turns/concerns.hpp"

namespace draino::drain {

/// The turns that speak for the patch that the policy is bringing now.
struct Proof {
  /// Those of its roll while that has nodes left, and else the recent ones of its other planned work.
  const SettledTurns::OfWork& turns;
  /// Earlier ones, whose nodes are gone and only counted.
  std::size_t forgotten = 0;

  std::size_t size() const { return forgotten + turns.size(); }
};

/// The startKey() of its roll.
std::string rollKeyOf(const BoundPolicy& policy);

Proof proofOf(const ServiceView& view, const BoundPolicy& policy);
Proof proofOfRoll(const ServiceView& view, const BoundPolicy& policy);

/// How many more turns must settle before the others may start.
std::size_t canariesLeft(const ServiceView& view, const BoundPolicy& policy);

/// Whether fewer turns have settled than there are canaries. One that fails then halts the work, whatever maxFailed
/// says.
bool restsOnCanary(const ServiceView& view, const std::string& policy);

/// Empty without a soak, or until the canaries have settled.
std::optional<model::WallTime> endOfCanarySoak(const ServiceView& view, const BoundPolicy& policy);

/// What a node's turns prove. `turns` are its currentTurns().
std::vector<SettledTurn> settledOn(const NodeView& view, const Claims& claims, const model::Turns& turns);

/// The same for the turn of a node that is gone.
std::vector<SettledTurn> settledOfGone(const ServiceView& view, const model::TurnRecord& turn,
                                       const Concerned& concerned);

}  // namespace draino::drain
