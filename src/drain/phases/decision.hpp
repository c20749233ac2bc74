// What to do about one node now. Deciding changes nothing; the Reconciler carries the decision out.
#pragma once

#include <optional>
#include <vector>

#include "gates/gates.hpp"
#include "pods/verdict.hpp"

namespace draino::drain {

struct Decision {
  /// The claim that has the node, or would. Any write is made for it, and must pass its gates.
  Claim claim;
  /// With a patch, the reason for the state that it leads to.
  Reason reason;
  std::optional<model::NodePatch> patch;
  /// The pods that the reason is about.
  std::vector<PodReport> pods;
  /// The pods whose turn it is, sent already or not.
  std::vector<PodVerdict> evictions;
  /// The next patch of each pod's surge or handshake, sent already or not.
  std::vector<model::PodPatch> podPatches;
  /// A dry run that no limit holds back.
  bool wouldCordon = false;
  /// All that may be evicted is gone, but the drain still waits for a pod.
  bool awaitsPods = false;
  bool awaitsVolumes = false;
  /// It goes on although volumes are still attached.
  bool volumesOverdue = false;
  /// The pods that have time left to finish, each with its deadline.
  std::vector<std::pair<PodPtr, model::WallTime>> finishing;
  /// The policy whose turn the reason is about, if no claim says.
  std::string turnOf;

  // Filled in by decide().
  Effects effects;
  std::vector<std::string> actions;
  Claims claims;
  Wakeups wakeups;

  /// Other nodes compete for what the patch takes, so the Scheduler must first give this one its turn.
  bool takesSlot() const {
    return effects.hasAny({Effect::Take, Effect::StartTurn, Effect::Cordon, Effect::DrainSlot, Effect::StartAction});
  }
};

inline Decision held(const Claim& claim, Hold hold) {
  return {.claim = claim, .reason = std::move(hold.reason), .pods = std::move(hold.pods)};
}

/// A phase proposes what to do, or leaves the node to the next in the list. It asks the gates only if it has something
/// else to do when they refuse: decide() asks them about whatever it proposes.
using Phase = std::optional<Decision> (*)(const NodeView& view, const Claims& claims);

/// The node must have a NodeProgress. With `onlyPods`, it is decided as if it had no others.
Decision decide(const ServiceState& service, const std::string& node, const std::vector<PodPtr>* onlyPods = nullptr);
/// What the phases and gates read is noted in the decision.
Decision decide(const NodeView& node);

/// Whether there is anything to decide about the node. `turns` are its currentTurns().
bool needsDecision(const NodeView& view, const Claims& claims, const model::Turns& turns);

}  // namespace draino::drain
