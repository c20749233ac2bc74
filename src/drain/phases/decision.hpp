#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "draino/drain/state_machine.hpp"
#include "pods/verdict.hpp"
#include "triggers/triggers.hpp"

namespace draino::drain {

/// The slots that nodes of all tenants compete for. Planned work takes a drain slot, and perhaps a cordon's with it.
enum class SlotKind : std::uint8_t { Cordon, Drain, Planned };

constexpr SlotKind drainSlotFor(bool planned) {
  return planned ? SlotKind::Planned : SlotKind::Drain;
}

/// What to do about one node now. Deciding changes nothing; the Reconciler carries it out.
struct Decision {
  /// The policy that owns the node, or would.
  const BoundPolicy* policy = nullptr;
  /// With a patch, the reason for the state that it leads to.
  Reason reason;
  std::optional<model::NodePatch> patch;
  /// Set if the patch takes a slot, for which the node must first have its turn.
  std::optional<SlotKind> takesSlot;
  /// The pods that the reason is about.
  std::vector<PodReport> pods;
  /// The pods whose turn it is, sent already or not.
  std::vector<PodVerdict> evictions;
  /// A dry run that no limit holds back.
  bool wouldCordon = false;
  /// All that may be evicted is gone, but the drain still waits for a pod.
  bool awaitsPods = false;
  /// The next patch of each pod's surge or handshake, sent already or not.
  std::vector<model::PodPatch> podPatches;
  bool awaitsVolumes = false;
  /// It goes on although volumes are still attached.
  bool volumesOverdue = false;
  bool planned = false;

  // Filled in by decide().
  std::vector<std::string> actions;
  Triggers triggers;
  Wakeups wakeups;
};

/// A phase decides about the node, or leaves it to the next in the list.
using Phase = std::optional<Decision> (*)(const NodeView& view, const Triggers& triggers);

/// The node must have a NodeProgress. With `onlyPods`, it is decided as if it had no others.
Decision decide(const ServiceState& service, const std::string& node, const std::vector<PodPtr>* onlyPods = nullptr);
/// What is read is noted in the decision, and not in the view.
Decision decide(const NodeView& node);

/// Whether there is anything to decide about the node.
bool needsDecision(const NodeView& view, const Triggers& triggers);

}  // namespace draino::drain
