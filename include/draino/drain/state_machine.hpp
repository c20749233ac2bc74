#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>

#include "draino/drain/actions.hpp"
#include "draino/drain/enum_set.hpp"
#include "draino/model/record.hpp"

namespace draino::drain {

/// What moves a node from one value of `draino/state` to another.
enum class Event : std::uint8_t {
  Triggered,
  PlannedDrainStarts,
  DrainStarts,
  DrainResumes,
  AwaitsOwners,
  RetakesSlot,
  Stalled,
  Emptied,
  PodsStay,
  PodsToEvict,
  DrainStops,
  RepairsDeadNode,
  OwnerChanges,
  Uncordoned,
  Released,
};

struct Transition {
  /// If empty, the node has no record.
  EnumSet<model::NodeState> from;
  Event event;
  /// If empty, the record is removed.
  std::optional<model::NodeState> to;
  /// What the diagram says on the arrow.
  std::string_view label;
  /// Announced once the watch shows the new state.
  std::optional<Notice::Kind> notice;
  /// The record forgets that a drain had begun.
  bool forgetsDrain = false;
  /// The record's `step` from now on, unless a repair or a quarantine gives it one.
  std::string_view step;

  constexpr bool leaves(std::optional<model::NodeState> state) const { return state ? from.has(*state) : from.empty(); }
};

/// The node's state machine. No patch changes a node's state but by one of these rows, and a test compares them with
/// the diagram in docs/architecture.md.
inline constexpr auto kTransitions = [] {
  using enum model::NodeState;
  using enum Event;
  using Says = Notice::Kind;
  constexpr bool kForgetsDrain = true;
  return std::to_array<Transition>({
      {{}, Triggered, Cordoned, "a trigger fires"},
      {{}, PlannedDrainStarts, Draining, "planned work has its turn", Says::DrainStarting},
      {{Cordoned}, DrainStarts, Draining, "has its turn", Says::DrainStarting, kForgetsDrain},
      {{Cordoned, Blocked}, DrainResumes, Draining, "has its turn", Says::DrainStarting},
      // The label changes, but for every other row the node is still draining: see Record::phase.
      {{Draining}, AwaitsOwners, Cordoned, "waits for owners", {}, false, model::kAwaitingOwners},
      {{Draining}, RetakesSlot, Draining, "has its turn"},
      {{Draining}, Stalled, Blocked, "no progress", Says::DrainFailed},
      {{Draining, Blocked}, Emptied, Drained, "empty", Says::DrainSucceeded},
      {{Incomplete}, Emptied, Drained, "empty"},
      {{Draining, Blocked}, PodsStay, Incomplete, "pods must stay", Says::DrainSucceeded},
      {{Drained}, PodsStay, Incomplete, "pods must stay"},
      {{Drained, Incomplete}, PodsToEvict, Cordoned, "pods to evict"},
      {{Draining, Blocked}, DrainStops, Cordoned, "drain stops", Says::DrainStopped, kForgetsDrain},
      // Its pods are evicted, but cannot end until the node is back or gone.
      {{Draining, Blocked}, RepairsDeadNode, Cordoned, "repair of a dead node"},
      {{Draining, Blocked}, OwnerChanges, Cordoned, "new owner", Says::DrainStopped, kForgetsDrain},
      {{Cordoned, Incomplete}, OwnerChanges, Cordoned, "new owner", {}, kForgetsDrain},
      // An empty node needs no second drain, which would use up its new owner's drainBuffer.
      {{Drained}, OwnerChanges, Drained, "new owner", {}, kForgetsDrain},
      {{Cordoned, Draining, Blocked, Drained, Incomplete},
       Uncordoned,
       Overridden,
       "someone uncordons",
       Says::DrainOverridden,
       kForgetsDrain},
      {{Cordoned, Draining, Blocked, Drained, Incomplete, Overridden}, Released, {}, "released"},
  });
}();

}  // namespace draino::drain
