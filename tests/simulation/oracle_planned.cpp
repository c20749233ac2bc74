// Judges the start of planned work, the gates of an action, and what the service writes for a tenant's command.
#include "oracle.hpp"

namespace draino::sim {
namespace {

/// An answer counts for a while, so only an alert that has fired for all that time must be known.
bool startsUnderAlert(const View& view, const Policy& policy) {
  return view.alertHolds(policy) &&
         !view.tally.skipIf(!view.alertHolds(policy, kAnswerLife), "alerts: it began within the life of an answer");
}

bool isOnlyOutdated(const View& view, const Policy& policy, const Node& node) {
  // A condition may count as older than it is.
  return view.plannedWork(policy, node, [](const Condition&) { return Duration(1h); }) == "outdated";
}

Verdict checkCanFinish(const View& view, const Policy& policy, const Node& node, const std::string& detail) {
  if (!node.ready() && !policy.isRequest) return Violation{"planned drain can finish", detail + ", which is not Ready"};
  if (node.hasDamagedDone() && !policy.isRequest) return Violation{"damaged done", detail};
  for (const Pod* pod : view.podsOn(node)) {
    if (policy.skipDrain || !pod->occupies() || pod->isAwaited() || view.protection(policy, node, *pod).empty())
      continue;
    if (view.tally.skipIf(view.flags.protectionLimit.has_value(), "planned drain can finish: --protection-limit"))
      continue;
    return Violation{"planned drain can finish", detail + " with " + pod->key()};
  }
  return {};
}

}  // namespace

Verdict Oracle::checkPlannedStart(const View& view, const Patch& patch, const Policy& policy, const Node& before,
                                  const Node& after) const {
  const std::string detail = fmt::format("{} takes {}", policy.id(), before.name);
  const bool newTurn = !view.isPlannedBy(policy, before) || before.record->cordonedAt != after.record->cordonedAt;
  // To take over a cordon that the service has already costs nothing, until the drain starts.
  const bool drains = view.isDraining(after) && (newTurn || !view.isDraining(before));
  if (before.record && !drains) return {};
  const bool starts = !before.record || startsDrain(before, after);
  if (!before.record && !view.windowIsOpen(policy)) return Violation{"window", detail};
  if (!before.record && !after.record->notice) {
    if (!view.isGranted(policy.ns, actionsNamed(policy, before))) return Violation{"action granted", detail};
    if (Verdict verdict = checkCanFinish(view, policy, before, detail)) return verdict;
    if (isOnlyOutdated(view, policy, before) && view.replacesOutdated(policy, before))
      return Violation{"outdated replacement", detail};
  }
  if (starts && startsUnderAlert(view, policy)) return Violation{"alerts", detail};
  if (view.tally.skipIf(patch.straggler, kStraggler)) return {};

  const auto others = [&](const auto& test) { return std::ssize(counted(view, patch, before, test)); };
  const bool onlyDrains = policy.isRequest && actionsNamed(policy, before).empty();
  if (after.record->notice) return before.record ? Verdict() : checkHalt(view, patch, policy, before, "halted");
  if (!before.record && !policy.isRequest) {
    const auto out = counted(view, patch, before, [&](const Node& node) { return isOutFor(view, policy, node); });
    const auto isWell = [&](const Node& node, const Turn& turn) {
      return turns_.isWell(view, patch.sender, node, turn);
    };
    if (Verdict verdict = waves_.check(view, policy, after, out, isWell)) return verdict;
  }
  if (newTurn && !onlyDrains && (!before.record || !policy.isRequest) &&
      others([&](const Node& node) { return view.hasTurnOf(policy, node); }) >= policy.maxConcurrentDrains)
    return Violation{"turn until back", detail};
  if (starts && !onlyDrains && !after.record->repair) {
    if (Verdict verdict = checkHalt(view, patch, policy, before, "halted")) return verdict;
  }
  if (newTurn && (!before.record || !policy.isRequest)) {
    view.tally.tested("one turn at a time", !before.turns.empty());
    if (view.awaitsLastTurn(policy, before)) return Violation{"one turn at a time", detail};
    if (Verdict verdict = checkNeighbours(view, patch, policy, before)) return verdict;
    if (Verdict verdict = pace_.checkPostponed(view, patch.sender, policy, before)) return verdict;
  }
  if (!before.unschedulable && view.isLastCordonSlot(others(std::mem_fn(&Node::unschedulable))))
    return Violation{"last slot", detail};
  Verdict verdict = before.record ? Verdict() : checkSharedSlots(view, patch, policy, before, "turn needs a slot");
  return verdict ? verdict : checkRoomForFaults(view, patch, policy, before);
}

Verdict Oracle::checkHalt(const View& view, const Patch& patch, const Policy& policy, const Node& node,
                          const char* invariant) const {
  const auto failed =
      counted(view, patch, node, [&](const Node& other) { return !view.failuresOn(policy, other).empty(); });
  if (view.triesAgain(policy, node) || !view.isHaltedBy(policy, failed)) return {};
  return Violation{invariant, fmt::format("{} goes on with {} after {}", policy.id(), node.name, failed.front()->name)};
}

Verdict Oracle::checkNeighbours(const View& view, const Patch& patch, const Policy& policy, const Node& node) const {
  const std::string detail = fmt::format("{} goes on with {}", policy.id(), node.name);
  const auto others = [&](const auto& test) { return std::ssize(counted(view, patch, node, test)); };
  const auto isAway = [](const Node& other) { return other.controlPlane() && (other.unschedulable || !other.ready()); };
  view.tally.tested("control plane whole", node.controlPlane());
  if (node.controlPlane() && others(isAway) > 0) return Violation{"control plane whole", detail};
  for (const Policy* owner : view.ownersOf(policy, node)) {
    if (!view.windowIsOpen(*owner)) return Violation{"owner's window", detail};
    if (view.tally.skipIf(stage_.hadRival, "owner's limit: the owner may have passed to a rival")) continue;
    const auto busy = others([&](const Node& other) { return view.covers(*owner, other) && view.isBusy(other); });
    if (busy >= owner->maxConcurrentDrains) return Violation{"owner's limit", detail + " past " + owner->id()};
    if (!node.unschedulable && view.isAtCordonLimit(*owner, counted(view, patch, node, &Node::unschedulable)))
      return Violation{"owner's limit", detail + " past maxCordoned of " + owner->id()};
  }
  return {};
}

Verdict Oracle::checkRoomForFaults(const View& view, const Patch& patch, const Policy& policy, const Node& node) const {
  const auto busy = counted(view, patch, node, [&](const Node& other) { return view.isBusy(other); });
  if (view.isLastDrainSlot(std::ssize(busy)))
    return Violation{"last slot", fmt::format("{} takes {}", policy.id(), node.name)};
  return pace_.checkFaultsFirst(view, patch.sender, policy, node);
}

Verdict Oracle::checkSharedSlots(const View& view, const Patch& patch, const Policy& policy, const Node& node,
                                 const char* invariant) const {
  const auto busy = counted(view, patch, node, [&](const Node& other) { return view.isBusy(other); });
  const bool ofCluster = std::ssize(busy) >= view.flags.maxConcurrentDrains;
  if (!ofCluster && !view.tenantIsAtDrainLimit(policy, busy)) return {};
  return Violation{invariant, fmt::format("{} goes past the {}'s limit with {}", policy.id(),
                                          ofCluster ? "cluster" : "namespace", node.name)};
}

Verdict Oracle::checkActionStart(const View& view, const Patch& patch, const Node& before, const Node& after) const {
  const Policy& policy = *view.actorOn(before, after.record->repair->actions.back());
  const bool planned = after.record->planned;
  view.tally.tested("alerts never hold a fault", !planned && view.alertHolds(policy, kAnswerLife));
  const std::string detail = fmt::format("{} starts an action on {}", policy.id(), before.name);
  if (!view.windowIsOpen(policy)) return Violation{"action outside a window", detail};
  if (planned && startsUnderAlert(view, policy)) return Violation{"action under an alert", detail};
  if (view.tally.skipIf(patch.straggler, kStraggler)) return {};
  const auto others = [&](const auto& test) { return std::ssize(counted(view, patch, before, test)); };
  // The next action on a failed node is what ends a halt.
  if (planned && after.record->repair->actions.size() == 1) {
    if (Verdict verdict = checkHalt(view, patch, policy, before, "action during a halt")) return verdict;
  }
  if (Verdict verdict = planned ? checkNeighbours(view, patch, policy, before) : Verdict()) return verdict;
  const auto isAway = [&](const Node& node) {
    const bool awaitsAction = view.isPlannedBy(policy, node) && !node.record->isAt(RepairStage::Succeeded);
    return view.isBusyFor(policy, node) || (planned && !awaitsAction && view.hasTurnOf(policy, node));
  };
  if (others(isAway) >= policy.maxConcurrentDrains)
    return Violation{"action needs a slot", detail + ", past maxConcurrentDrains"};
  const Verdict verdict = checkSharedSlots(view, patch, policy, before, "action needs a slot");
  return verdict || !planned ? verdict : checkRoomForFaults(view, patch, policy, before);
}

Verdict Oracle::checkForTenant(const View& view, const Node& before, const Node& after) const {
  const bool asks = after.request && after.request != before.request;
  const bool releases = after.annotations.contains(kReleaseKey) && !before.annotations.contains(kReleaseKey);
  if (!asks && !releases) return {};
  view.tally.tested("tenant's request");
  const auto asked = [&](const Command& command) {
    if (!command.nodes.contains(before.name) || !view.grants(command.ns, before)) return false;
    const auto isOthers = [&](const Turn& turn) {
      return (turn.isOpen() || turn.countsAsFailed()) && turn.ns() != command.ns;
    };
    if (releases) {
      return !command.request && (before.record ? before.record->policy.starts_with(command.ns + '/')
                                                : std::ranges::none_of(before.turns, isOthers));
    }
    const Policy& requester = *view.policy(command.ns + "/@request");
    return command.request == after.request && (!before.request || before.request->ns == command.ns) &&
           view.isGranted(command.ns, actionsNamed(requester, after));
  };
  if (std::ranges::any_of(stage_.commands, asked)) return {};
  return Violation{"tenant's request",
                   fmt::format("no tenant that may has asked to {} {}", releases ? "release" : "drain", before.name)};
}

}  // namespace draino::sim
