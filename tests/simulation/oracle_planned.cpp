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
    if (policy.skipDrain || !pod->occupies() || view.protection(policy, node, *pod).empty()) continue;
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
  for (const std::string& work : after.record->work) {
    const auto done = ranOnce_.find(before.uid + work);
    if (!newTurn || done == ranOnce_.end()) continue;
    if (!view.tally.skipIf(done->second <= stage_.restoredIn, kUndone)) return Violation{"one turn in a roll", detail};
  }
  const bool failed = before.record && before.record->planned && before.record->isAt(RepairStage::Failed) &&
                      !before.annotations.contains(kReleaseKey);
  view.tally.tested("a retry ends no halt", failed && newTurn);
  if (failed && newTurn && after.record->retryFor.empty()) return Violation{"a retry ends no halt", detail};
  // To take over a cordon that the service has already costs nothing, until the drain starts.
  const bool drains = view.isDraining(after) && (newTurn || !view.isDraining(before));
  if (before.record && !drains) return {};
  const bool starts = !before.record || startsDrain(before, after);
  if (!before.record) {
    if (!view.windowIsOpen(policy)) return Violation{"window", detail};
    if (!view.isGranted(policy.ns, actionsNamed(policy, before))) return Violation{"action granted", detail};
    if (Verdict verdict = checkCanFinish(view, policy, before, detail)) return verdict;
    if (isOnlyOutdated(view, policy, before) && view.replacesOutdated(policy, before))
      return Violation{"outdated replacement", detail};
  }
  if (starts && startsUnderAlert(view, policy)) return Violation{"alerts", detail};
  if (view.tally.skipIf(patch.straggler, kStraggler)) return {};

  const auto others = [&](const auto& test) { return std::ssize(counted(view, patch, before, test)); };
  const bool onlyDrains = policy.isRequest && actionsNamed(policy, before).empty();
  if (newTurn && !onlyDrains &&
      others([&](const Node& node) { return view.hasTurnOf(policy, node); }) >= policy.maxConcurrentDrains)
    return Violation{"turn until back", detail};
  const bool mayBeHalted = policy.isRequest ? starts && !onlyDrains && after.record->retryFor.empty() : newTurn;
  if (mayBeHalted && others([&](const Node& node) { return view.halts(policy, node); }) > 0)
    return Violation{"halted", detail};
  if (!before.unschedulable && view.isLastCordonSlot(others(std::mem_fn(&Node::unschedulable))))
    return Violation{"last slot", detail};
  Verdict verdict = before.record ? Verdict() : checkSharedSlots(view, patch, policy, before, "turn needs a slot");
  return verdict ? verdict : checkRoomForFaults(view, patch, policy, before);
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
  const Policy& policy = *view.policy(after.record->policy);
  const bool planned = after.record->planned;
  view.tally.tested("alerts never hold a fault", !planned && view.alertHolds(policy, kAnswerLife));
  const std::string detail = fmt::format("{} starts an action on {}", policy.id(), before.name);
  if (!view.windowIsOpen(policy)) return Violation{"action outside a window", detail};
  if (planned && startsUnderAlert(view, policy)) return Violation{"action under an alert", detail};
  if (view.tally.skipIf(patch.straggler, kStraggler)) return {};
  const auto others = [&](const auto& test) { return std::ssize(counted(view, patch, before, test)); };
  // The next action on a failed node is what ends a halt.
  const bool first = after.record->repair->actions.size() == 1 && after.record->retryFor.empty();
  if (planned && first && others([&](const Node& node) { return view.halts(policy, node); }) > 0)
    return Violation{"action during a halt", detail};
  if (others([&](const Node& node) { return view.isBusyFor(policy, node); }) >= policy.maxConcurrentDrains)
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
    if (releases) return !command.request && before.record && before.record->policy.starts_with(command.ns + '/');
    const Policy& requester = *view.policy(command.ns + "/@request");
    return command.request == after.request && (!before.request || before.request->ns == command.ns) &&
           view.isGranted(command.ns, actionsNamed(requester, after));
  };
  if (std::ranges::any_of(stage_.commands, asked)) return {};
  return Violation{"tenant's request",
                   fmt::format("no tenant that may has asked to {} {}", releases ? "release" : "drain", before.name)};
}

}  // namespace draino::sim
