#include "settled.hpp"

#include "holds.hpp"
#include "statuses.hpp"

namespace draino::sim {
namespace {

bool standsStill(const View& view, const Policy& policy, const Node& node) {
  return view.paused(policy) || view.zoneIsUnwell(node) ||
         (node.record && node.record->planned && view.rollIsPaused(policy));
}

bool cannotDrain(const View& view, const Policy& policy, const Node& node) {
  return !holdsOnFault(view, policy, node).empty();
}

/// Planned work that has begun meets a fault's holds, and still needs room and leaves the last slot free.
bool cannotRetry(const View& view, Policy owner, const Node& node) {
  if (node.record->planned && owner.capacityCheck == "prefer") owner.capacityCheck = "require";
  return cannotDrain(view, owner, node) || standsStill(view, owner, node) ||
         (node.record->planned && (isHeldFor(view, node, "last-slot") || isHeldFor(view, node, "owners-window")));
}

bool cannotTakeOver(const View& view, const Policy& policy, const Node& node) {
  if (node.record->policy == policy.id()) return false;
  return view.paused(policy) ||
         (node.record->ownCordon && view.tenantIsAtCordonLimit(policy, cordonedBeside(view, node)));
}

/// The first policy whose limits let it start decides, and it may be waiting for room.
bool anotherAwaitsRoom(const View& view, const Node& node) {
  return view.tally.skipIf(isHeldFor(view, node, "capacity"), "settles: a policy that goes first may wait for room");
}

std::string unclaimedFault(const View& view, const Node& node) {
  for (const Policy* policy : view.firing(node)) {
    if (standsStill(view, *policy, node)) continue;
    if (node.unschedulable || view.cordonLimits(*policy, node, cordonedBeside(view, node)).empty()) {
      return "nothing holds back " + policy->id();
    }
  }
  return "";
}

std::string waitingFault(const View& view, const Node& node) {
  const std::vector<const Policy*> firing = view.firing(node);
  for (const Policy* policy : firing) {
    if (!cannotTakeOver(view, *policy, node) && !cannotDrain(view, *policy, node) && !anotherAwaitsRoom(view, node))
      return policy->id() + " could drain it";
  }
  return "";
}

std::string drainFault(const View& view, const Policy& owner, const Node& node) {
  const std::vector<const Pod*> pods = view.podsOn(node);
  const bool occupied = std::ranges::any_of(pods, &Pod::occupies);
  // By then --protection-limit has passed, whoever's clock began the drain.
  View later = view;
  later.wall += 1h;
  const bool evictable = std::ranges::any_of(pods, [&](const Pod* pod) {
    return pod->occupies() && !pod->toleratesCordon && later.protection(owner, node, *pod).empty();
  });
  const bool forces = view.flags.allowForceDelete && owner.forceDeleteAfter && !node.ready();
  const bool stuck = std::ranges::any_of(pods, [&](const Pod* pod) {
    const bool forced =
        forces && (owner.ns.empty() || owner.ns == pod->ns) && view.protection(owner, node, *pod).empty();
    return pod->deleteBy ? !forced : node.record->planned && view.isShort(*pod);
  });
  switch (node.record->state) {
    case State::Cordoned:
      // A paused namespace keeps its drain.
      if (node.awaitsOwners()) return standsStill(view, owner, node) ? "" : "its drain has not ended";
      return waitingFault(view, node);
    case State::Draining: return "its drain neither ends nor is blocked";
    case State::Blocked: return stuck || cannotRetry(view, owner, node) ? "" : "nothing blocks it";
    case State::Drained: return occupied ? "it has pods" : "";
    case State::Incomplete: return occupied && !evictable ? "" : "no pod, or not every pod, has to stay";
    case State::Overridden: break;
  }
  return "";
}

std::string ownedFault(const View& view, const Node& node) {
  const Policy* owner = view.policy(node.record->policy);
  if (owner != nullptr && !view.covers(*owner, node)) owner = nullptr;
  const std::vector<const Policy*> firing = view.firing(node);
  const bool adoptedAndSick = owner != nullptr && node.record->adopted && node.has("KernelDeadlock", "True");
  if (node.record->state == State::Overridden)
    return firing.empty() && !adoptedAndSick ? "its trigger has cleared" : "";
  if (!node.unschedulable) return "it was uncordoned";
  if (owner != nullptr && !owner->planned && view.fires(*owner, node)) return drainFault(view, *owner, node);
  if (adoptedAndSick) return "";
  for (const Policy* policy : firing) {
    if (!cannotTakeOver(view, *policy, node))
      return anotherAwaitsRoom(view, node) ? "" : "it should pass to " + policy->id();
  }
  if (owner == nullptr && view.othersAwaited(node).empty()) return "its policy is gone";
  if (node.record->state == State::Draining || node.record->state == State::Blocked) return "its trigger has cleared";
  const bool kept = (owner != nullptr && owner->neverUncordons) || view.anotherNeverUncordons(node);
  return firing.empty() && node.ready() && !kept ? "it is healthy" : "";
}

/// What no planned work, repair or quarantine may end in.
std::string maintenanceFault(const View& view, const Node& node) {
  const Record& record = *node.record;
  if (node.annotations.contains(kReleaseKey)) return "it has been released";
  if (record.state == State::Overridden) return "";
  if (!node.unschedulable) return "it was uncordoned";
  if (node.isActedOn()) return "its action neither works nor times out";
  if (record.state == State::Draining) return "its drain neither ends nor is blocked";
  const Policy* owner = view.policy(record.policy);
  if (owner != nullptr && node.awaitsOwners() && !standsStill(view, *owner, node)) return "its drain has not ended";
  const bool wanted = std::ranges::count(view.planning(node), owner) > 0;
  if (wanted && record.planned && (record.state == State::Incomplete || record.state == State::Blocked))
    return drainFault(view, *owner, node);
  if (!record.planned && record.state == State::Blocked && std::ranges::count(view.firing(node), owner) > 0)
    return drainFault(view, *owner, node);
  if (owner == nullptr || !view.covers(*owner, node) || !view.firing(node).empty() || !node.ready()) return "";
  const Turn* turn = node.turnOfRecord();
  if (turn != nullptr && turn->stage == TurnStage::Failed && !turn->excused) return "";
  if (record.isAt(RepairStage::Succeeded)) {
    return owner->neverUncordons || view.anotherNeverUncordons(node) || record.quarantined ||
                   !record.quarantinedFor.empty()
               ? ""
               : "it is repaired";
  }
  if (record.planned && !record.repair && !wanted) return owner->neverUncordons ? "" : "nobody wants it any more";
  const bool waits = record.planned && record.state == State::Cordoned && !record.drainStartedAt && !owner->skipDrain;
  const bool free = waits && wanted && holdsOnPlanned(view, *owner, node).empty();
  return free ? "nothing holds back its drain" : "";
}

std::string noticeFault(const View& view, const Node& node) {
  const Policy* owner = view.policy(node.record->policy);
  const bool wanted = std::ranges::count(view.noticing(node), owner) > 0;
  if (node.record->state == State::Overridden)
    return node.deadline || !view.firing(node).empty() ? "" : "its notice has gone";
  if (!node.unschedulable) return "it was uncordoned";
  if (node.record->state == State::Draining) return "its drain neither ends nor is blocked";
  if (!view.firing(node).empty() || node.request) return "";
  if (!wanted) return node.ready() && (owner == nullptr || !owner->neverUncordons) ? "its notice has gone" : "";
  if (node.record->state != State::Cordoned) return drainFault(view, *owner, node);
  const bool free = view.mayBeShortOfTime(node) && !owner->skipDrain && holdsOnNotice(view, *owner, node).empty();
  return free ? "nothing holds back its drain" : "";
}

Verdict checkDeadlineKept(const View& view, const Node& node) {
  if (node.record || !view.firing(node).empty() || !node.deadline || *node.deadline > view.wall) return {};
  for (const Policy* policy : view.noticing(node)) {
    const Holds holds = holdsOnNotice(view, *policy, node);
    // The first policy that nothing else holds decides, and its `require` stands.
    const bool awaitsRoom = holds.size() == 1 && holds.front().why == "capacity";
    if (view.tally.skipIf(awaitsRoom, "deadline kept: the policy that goes first may wait for room")) return {};
    if (holds.empty() && !anotherAwaitsRoom(view, node))
      return Violation{"deadline kept", fmt::format("nothing keeps {} from {}", policy->id(), node.name)};
  }
  return {};
}

std::string actionFault(const View& view, const Node& node) {
  const Policy* owner = ownerDueToAct(view, node);
  if (owner == nullptr || !holdsOnAction(view, *owner, node).empty()) return "";
  const bool contested = node.record->planned && !view.firing(node).empty();
  return view.tally.skipIf(contested, "settles: a fault wants a node that planned work has") ? "" : "no action starts";
}

std::string plannedFault(const View& view, const Node& node) {
  // Only a request takes a node whose fault has to wait.
  const bool faulty = !view.firing(node).empty();
  if (view.tally.skipIf(!view.noticing(node).empty(), "settles: a notice goes before planned work")) return "";
  for (const Policy* policy : view.planning(node)) {
    if (std::ranges::count(holdsOnPlanned(view, *policy, node), "soak", &Hold::why) > 0) return "a soak has yet to end";
    if ((!faulty || policy->isRequest) && holdsOnPlanned(view, *policy, node).empty() && !anotherAwaitsRoom(view, node))
      return fmt::format("nothing holds back the {} of {}", view.plannedWork(*policy, node), policy->id());
  }
  return "";
}

/// A roll takes the nodes that are older than its stored start, so one that is never stored would pass for done.
Verdict checkRollsBegun(const View& view) {
  for (const Policy* policy : view.policies()) {
    const bool covers =
        std::ranges::any_of(view.nodes, [&](auto& entry) { return view.covers(*policy, *entry.second); });
    const std::string key = fmt::format("{} roll {}", policy->id(), policy->roll);
    if (!policy->roll.empty() && !policy->dryRun && covers && !view.stage.rollsBegan.contains({view.installation, key}))
      return Violation{"settles", key + " never begins"};
  }
  return {};
}

std::string nodeFault(const View& view, const Node& node) {
  for (const Turn& turn : node.turns) {
    if (turn.installation != view.installation) continue;
    // Until then it may yet fail for good.
    const bool unwell =
        !turn.cause.empty() && (turn.stage == TurnStage::Done || (turn.stage == TurnStage::Skipped && !turn.excused));
    const bool awaitsNode = turn.worked && turn.isOpen() && !node.ready();
    if (view.tally.skipIf(node.record && node.record->notice, "settles: a turn waits for its node's notice to go"))
      continue;
    if (unwell || (turn.isOpen() && turn.stage != TurnStage::Taken)) return "its turn neither settles nor fails";
    if (awaitsNode) return "its turn does not fail";
  }
  if (node.deadline && *node.deadline + 1min > view.wall && *node.deadline < view.wall + 24h)
    return "its deadline has yet to pass";
  if (!node.record) {
    const std::string fault = unclaimedFault(view, node);
    return fault.empty() ? plannedFault(view, node) : fault;
  }
  // If a fast clock began the drain, that is well after the last write.
  if (view.flags.protectionLimit && node.record->drainStartedAt && !view.protectionsHaveExpired(node))
    return "--protection-limit has yet to pass";
  const auto cameLate = [&](const Pod* pod) { return pod->occupies() && node.gotDuringDrain(*pod); };
  if (node.record->state == State::Cordoned && std::ranges::any_of(view.podsOn(node), cameLate) &&
      view.now < node.stateSince + 30min)
    return "its drain may rest after late pods";
  if (node.record->notice) return noticeFault(view, node);
  if (std::string fault = actionFault(view, node); !fault.empty()) return fault;
  const bool maintained = node.record->planned || node.record->repair || node.record->quarantined ||
                          !node.record->quarantinedFor.empty() || node.request;
  return maintained ? maintenanceFault(view, node) : ownedFault(view, node);
}

std::string conditionFault(const Node& node) {
  const bool drained = node.record && node.record->state == State::Drained;
  const bool underway = node.awaitsOwners() || (node.record && node.record->state == State::Blocked);
  const bool right = node.has("Drained", "True") == drained && node.has("DrainInProgress", "True") == underway;
  return right ? "" : "its conditions say otherwise";
}

/// A rival that is gone may have left a pod detached. By a slow clock a replacement has been Ready for less time, and
/// may never be available before --surge-timeout.
bool surgeAlwaysTimesOut(const Stage& stage, const View& view, const Node& node) {
  return std::ranges::any_of(view.podsOn(node), [&](const Pod* pod) {
    const auto isRivals = [&](const auto& entry) {
      const Pod& other = *entry.second;
      return other.workload == pod->workload && other.detachment && other.detachment->installation != view.installation;
    };
    const bool blocked = node.record && node.record->state == State::Blocked;
    const bool surges = view.surges(node, *pod) || view.maySurgeByDefault(node, *pod);
    if (blocked && surges && std::ranges::any_of(view.pods, isRivals)) return true;
    const bool isRetried = node.record ? blocked : pod->labels.contains("stale");
    if (!isRetried || !surges || view.deploymentOf(*pod)->minReady == 0s) return false;
    const Duration slowness = stage.wall() - view.wall;
    return pod->startup + view.deploymentOf(*pod)->minReady + slowness + 2s >= view.flags.surgeTimeout;
  });
}

/// A pod whose patch was refused goes with no surge, so under `require` it needs room after all.
bool needsRoomAfterRefusal(const Stage& stage, const View& view, const Node& node) {
  return node.record && (node.record->state == State::Cordoned || node.record->state == State::Blocked) &&
         std::ranges::any_of(view.podsOn(node), [&](const Pod* pod) {
           const auto denied = [&](const auto& entry) { return entry.second == pod->uid; };
           return view.surges(node, *pod) && std::ranges::any_of(stage.deniedPatches, denied);
         });
}

/// A drain that is held, as by a pause, has not stopped.
bool drainLives(const View& view, const Pod& pod) {
  const Node* node = lookUp(view.nodes, pod.node);
  const Record* record = node == nullptr ? nullptr : node->recordOf(view.installation);
  if (record == nullptr || !record->drainStartedAt) return false;
  const auto denied = [&](const auto& entry) { return entry.second == pod.uid; };
  if (record->drainStartedAt != pod.request->drainStartedAt &&
      !view.tally.skipIf(std::ranges::any_of(view.stage.deniedPatches, denied),
                         "no request left standing: a new drain was denied its own"))
    return false;
  return record->state == State::Blocked || record->state == State::Cordoned;
}

/// No surge has a right to last: --surge-timeout ends it. What the other installation left is its own to undo.
Verdict checkNothingLeft(const View& view, const Pod& pod) {
  if (pod.deleteBy) return {};
  if (pod.detachment && pod.detachment->installation == view.installation && !pod.detachment->erased) {
    return Violation{"no pod left detached", fmt::format("{} on {}", pod.key(), pod.node)};
  }
  const bool stands = pod.request && pod.request->installation == view.installation &&
                      valueOf(pod.annotations, kRequestedKey) == pod.request->id;
  if (!stands || drainLives(view, pod)) return {};
  const bool isRivals = pod.detachment && pod.detachment->installation != view.installation;
  if (view.tally.skipIf(isRivals, "no request left standing: another installation has left the pod detached"))
    return {};
  return Violation{"no request left standing", fmt::format("{} on {}", pod.key(), pod.node)};
}

}  // namespace

bool anyDrainRetriesForEver(const Stage& stage, const View& truth) {
  return std::ranges::any_of(truth.nodes, [&](const auto& entry) {
    const Node& node = *entry.second;
    const auto isPostponed = [&](const Turn& turn) {
      return turn.stage == TurnStage::Postponed &&
             std::ranges::count(truth.planning(node), turn.policy, &Policy::id) > 0;
    };
    const auto surgedInVain = [&](const Pod* pod) {
      return pod->labels.contains("stale") && stage.podsTried.contains(pod->uid);
    };
    if (!node.record && std::ranges::any_of(truth.podsOn(node), surgedInVain)) return true;
    const auto isShort = [&](const Pod* pod) { return truth.isShort(*pod); };
    if (node.record && node.record->planned && node.record->drainStartedAt && !node.record->repair &&
        std::ranges::any_of(truth.podsOn(node), isShort))
      return true;
    // The turn of a node that is left alone moves on with no write.
    if (isOffLimits(node) && std::ranges::any_of(node.turns, &Turn::isOpen)) return true;
    return surgeAlwaysTimesOut(stage, truth, node) || std::ranges::any_of(node.turns, isPostponed);
  });
}

bool anyNodeIsContested(const View& truth) {
  return std::ranges::any_of(truth.nodes, [&](const auto& entry) {
    const Node& node = *entry.second;
    const std::vector<const Policy*> firing = truth.firing(node);
    return node.record && node.record->state == State::Cordoned && firing.size() > 1 &&
           std::ranges::any_of(firing, [&](const Policy* policy) { return lacksRoom(truth, *policy, node); });
  });
}

Verdict checkSettled(const Stage& stage, const View& truth) {
  for (const auto& [key, pod] : truth.pods) {
    if (Verdict verdict = checkNothingLeft(truth, *pod)) return verdict;
  }
  for (const auto& [name, node] : truth.nodes) {
    if (isOffLimits(*node) || (node->record && node->recordOf(truth.installation) == nullptr)) continue;
    if (Verdict verdict = checkDeadlineKept(truth, *node)) return verdict;
    std::string fault = nodeFault(truth, *node);
    if (fault.empty() ||
        truth.tally.skipIf(surgeAlwaysTimesOut(stage, truth, *node), "settles: a surge can only time out") ||
        truth.tally.skipIf(needsRoomAfterRefusal(stage, truth, *node),
                           "settles: a pod whose patch was denied may need room"))
      fault = conditionFault(*node);
    if (fault.empty()) continue;
    return Violation{"settles", fmt::format("{} is [{}], but {}", name, valueOf(node->labels, "draino/state"), fault)};
  }
  for (const auto& [uid, turn] : truth.stored.turns) {
    const bool gone = std::ranges::count(truth.nodes, uid, [](const auto& entry) { return entry.second->uid; }) == 0;
    if (gone && (turn.isOpen() || (turn.stage == TurnStage::Done && !turn.cause.empty())))
      return Violation{"settles", fmt::format("the turn of {}, which is gone, neither settles nor fails", uid)};
  }
  for (const auto& [key, remediation] : stage.remediations.all()) {
    const Node* node = lookUp(truth.nodes, remediation->name);
    const bool own = valueOf(remediation->annotations, "draino/repair")
                         .starts_with(fmt::format("{}/{} ", kOwnNamespace, truth.installation));
    if (own && (node == nullptr || !(isOffLimits(*node) || (node->record && node->record->awaitsRepair()))))
      return Violation{"no remediation left", remediation->name};
  }
  for (const auto& [key, configMap] : stage.configMaps.all()) {
    const std::string status = valueOf(configMap->annotations, "draino/status");
    const Edit& edit = *configMap->edits.back();
    const auto granted = [&](const Policy& policy) { return truth.isGranted(policy.ns, policy.afterDrain); };
    const bool accepted = edit.valid() && std::ranges::all_of(edit.policies, granted);
    const std::string verdict = fmt::format(R"("accepted":{})", accepted);
    if (status.find(verdict) == std::string::npos)
      return Violation{"settles", fmt::format("{} has the status {}", key, status)};
  }
  const auto happened = [&](const char* what) { return stage.result.counts.contains(what); };
  truth.tally.tested("settles");
  truth.tally.tested("no pod left detached", happened("detach"));
  truth.tally.tested("no request left standing", happened("request"));
  truth.tally.tested("no remediation left", happened("remediation made"));
  const Verdict verdict = checkRollsBegun(truth);
  return verdict ? verdict : checkReasons(truth);
}

}  // namespace draino::sim
