// How a fault, planned work, a request and a notice differ. The list of gates says which of them each gate holds; all
// other differences are the columns here.
#pragma once

#include <array>

#include "draino/model/record.hpp"
#include "draino/model/request.hpp"
#include "types/effects.hpp"

namespace draino::drain {

struct KindOfWork {
  /// Something is wrong with the node. It is cordoned before its drain can start, goes before all other work, and is
  /// drained under `capacityCheck: prefer` although its pods may not fit. Otherwise the node serves until its turn.
  bool urgent = false;
  /// The cordon counts towards flapping and quarantine, and the node's going down for an action towards the breaker.
  bool countsAsFault = false;
  /// Several policies may want the one cordon. It passes between them, and ends only when all would end it.
  bool sharesCordon = false;
  /// The work is over once an action has worked, and a failed action halts the rest of it.
  bool endsWithAction = false;
  /// The node keeps its turn while it waits for a person. Whoever asks for several nodes wants them all drained.
  bool keepsTurnUntilReleased = false;
  /// Someone's uncordon ends the work at any time. Otherwise it is an override until the node has had its turn.
  bool endsWithUncordon = false;
  /// A drain that is stuck gives the node back, so that others go past it.
  bool givesNodeBack = false;
  /// How long after its turn a node's being unwell counts as a failure. One of a roll counts for as long as that lasts.
  model::Duration watchedFor{};
  /// The node is only emptied. It gets no action, and has no turn to settle.
  bool onlyDrains = false;
};

/// In the order of ClaimKind.
inline constexpr auto kKindsOfWork = std::to_array<KindOfWork>({
    {.urgent = true, .countsAsFault = true, .sharesCordon = true},
    {.endsWithAction = true,
     .keepsTurnUntilReleased = true,
     .givesNodeBack = true,
     .watchedFor = std::chrono::hours(24)},
    {.endsWithAction = true, .endsWithUncordon = true, .watchedFor = std::chrono::hours(1)},
    {.onlyDrains = true},
});

constexpr const KindOfWork& workOf(ClaimKind kind) {
  return kKindsOfWork.at(static_cast<std::size_t>(kind));
}

inline ClaimKind kindOf(const model::Record& record) {
  if (!record.planned) return ClaimKind::Fault;
  if (!record.notice.empty()) return ClaimKind::Notice;
  return model::isRequestPolicy(record.policy) ? ClaimKind::Request : ClaimKind::Planned;
}

inline const KindOfWork& workOf(const model::Record& record) {
  return workOf(kindOf(record));
}

}  // namespace draino::drain
