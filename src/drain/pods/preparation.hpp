// What comes before an eviction: time to finish, a surge, a handshake, and the rest of a gang.
#pragma once

#include <optional>
#include <string>

#include "pods/verdict.hpp"
#include "view/node_view.hpp"

namespace draino::drain {

/// What a drain can wait for with no slot, for as long as it takes.
enum class Wait : std::uint8_t { None, Job, OtherPods, Gang };

/// What must still happen before a pod is evicted.
struct Pending {
  /// For the pod's owner. Like a Reason's text, it stays the same while the cause does.
  std::string reason;
  /// Sent already or not.
  std::optional<model::PodPatch> patch;
  /// Waiting will not help: it has had its try.
  bool failed = false;
  /// The drain's record must first note that the pod is being asked.
  bool needsRecord = false;
  Wait wait = Wait::None;

  /// Only a surge can fail.
  Obstacle obstacle() const { return {failed ? Obstacle::Kind::Surge : Obstacle::Kind::None}; }
};

/// A preparation says what it still waits for, or says nothing. It is asked only about a pod that the
/// filters let go, and that is not terminating.
using Preparation = std::optional<Pending> (*)(const NodeView& view, const PodVerdict& verdict);

/// The first preparation that is not done.
std::optional<Pending> pendingPreparation(const NodeView& view, const PodVerdict& verdict);

/// Whether that still needs a patch of this kind.
inline bool isNextPatch(const NodeView& view, const PodVerdict& verdict, const model::PodPatch& patch) {
  const std::optional<Pending> pending = pendingPreparation(view, verdict);
  return pending && pending->patch && pending->patch->kind == patch.kind;
}

/// Why the pod's workload cannot spare it now, unless it surges. Usually empty.
std::string whyWorkloadKeeps(const NodeView& view, const PodVerdict& verdict);

/// Why the pod goes without a preparation that its owner asked for. Usually empty.
std::string skippedPreparations(const NodeView& view, const PodVerdict& verdict);

}  // namespace draino::drain
