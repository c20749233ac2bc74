// What a write does to a node, and for which kind of work: the two things by which a gate says what it guards.
#pragma once

#include <cstdint>

#include "draino/drain/enum_set.hpp"

namespace draino::drain {

/// One write can have several. No phase names them: effectsOf() reads them from the write.
enum class Effect : std::uint8_t {
  /// A node that has no record gets one.
  Take,
  /// The same for planned work or a request, or planned work takes it from a tenant. Its turn begins.
  StartTurn,
  /// The record comes to name another policy.
  Transfer,

  Cordon,
  /// The service's cordon comes to count for another namespace.
  MoveCordon,

  /// A drain takes a slot.
  DrainSlot,
  /// The same, for one that was not going on. One that only waited for its pods' owners never stopped.
  Drain,
  /// The same, for one that is new.
  StartDrain,

  /// A drain that has waited for jobs or for its gang goes on.
  Resume,
  /// A pod is evicted, detached for a surge, or asked for its handshake.
  Evict,
  /// The same, for recyclePods.
  Recycle,

  /// An action marks or deletes the node, or makes a remediation.
  Act,
  /// The same, for one that starts.
  StartAction,
  /// Starts a turn, a drain or a first action. A further action on a node that has failed is what may end a halt.
  Proceed,
};
using Effects = EnumSet<Effect>;

/// Why a node is wanted. claims/kinds.hpp says how they differ.
enum class ClaimKind : std::uint8_t { Fault, Planned, Request, Notice };

}  // namespace draino::drain
