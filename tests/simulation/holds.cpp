#include "holds.hpp"

#include "wave_judge.hpp"

namespace draino::sim {
namespace {

template <class Test>
std::vector<const Node*> nodesBeside(const View& view, const Node& node, Test test) {
  std::vector<const Node*> found;
  for (const auto& [name, other] : view.nodes) {
    if (name != node.name && test(*other)) found.push_back(other.get());
  }
  return found;
}

std::vector<const Node*> drainingBeside(const View& view, const Node& node) {
  return nodesBeside(view, node, [&](const Node& other) { return view.isDraining(other); });
}

std::vector<const Node*> busyBeside(const View& view, const Node& node) {
  return nodesBeside(view, node, [&](const Node& other) { return view.isBusy(other); });
}

bool isOutOfSlots(const View& view, const Policy& policy, const Node& node) {
  const auto holds = [&](const Node& other) { return view.holdsSlotOf(policy, other); };
  return std::ssize(nodesBeside(view, node, holds)) >= policy.maxConcurrentDrains;
}

void addHalt(const View& view, const Policy& policy, const Node& node, std::string_view invariant, Holds& holds) {
  if (view.triesAgain(policy, node) || !view.mayBeHalted(policy)) return;
  const bool surely = view.isHaltedBy(policy, nodesBeside(view, node, [](const Node&) { return true; }));
  holds.push_back({"halted", surely ? invariant : ""});
}

bool mayBeAway(const View& view, const Node& node) {
  return node.recordOf(view.installation) != nullptr || std::ranges::any_of(node.turns, &Turn::isOpen);
}

/// What the owners of the node's pool, the control plane and `drainoctl roll pause` ask of a turn or its action.
void addNeighbours(const View& view, const Policy& policy, const Node& node, Holds& holds) {
  const auto count = [&](const auto& test) { return std::ssize(nodesBeside(view, node, test)); };
  const auto goneAndOpen = std::ranges::count_if(view.stored.turns, [&](const auto& entry) {
    return entry.second.isOpen() && count([&](const Node& other) { return other.uid == entry.first; }) == 0 &&
           entry.first != node.uid;
  });
  if (view.rollIsPaused(policy)) holds.push_back({"roll-paused", "roll pause"});
  for (const Policy* owner : view.ownersOf(policy, node)) {
    const bool own = owner == &policy;
    if (!own && !view.windowIsOpen(*owner)) holds.push_back({"owners-window", "owner's window"});
    const auto busy = count([&](const Node& other) { return view.covers(*owner, other) && view.isBusy(other); });
    const auto away = count([&](const Node& other) {
      const bool rests = other.record && !other.record->planned && !view.isBusy(other) &&
                         std::ranges::none_of(other.turns, &Turn::isOpen);
      return view.covers(*owner, other) && mayBeAway(view, other) && !rests;
    });
    if (away + goneAndOpen >= owner->maxConcurrentDrains)
      holds.push_back(
          {own ? "policy-drains" : "owners-limit", !own && busy >= owner->maxConcurrentDrains ? "owner's limit" : ""});
    if (!own && !node.unschedulable && view.isAtCordonLimit(*owner, cordonedBeside(view, node)))
      holds.push_back({"owners-limit", "owner's limit"});
  }
  if (!node.controlPlane()) return;
  const bool down =
      count([](const Node& other) { return other.controlPlane() && (other.unschedulable || !other.ready()); }) > 0;
  const bool missing = count(std::mem_fn(&Node::controlPlane)) + 1 < view.stored.controlPlaneNodes;
  if (down || missing || goneAndOpen > 0 ||
      count([&](const Node& other) { return other.controlPlane() && mayBeAway(view, other); }) > 0)
    holds.push_back({"control-plane", down ? "control plane whole" : ""});
}

/// Free CPUs on the nodes that no fault is about to take.
std::ptrdiff_t lastingRoom(const View& view, const Node& node) {
  View rest = view;
  std::erase_if(rest.nodes, [&](const auto& entry) { return !view.firing(*entry.second).empty(); });
  // A StatefulSet replaces a pod only once it is gone, and until then its room stays promised.
  const auto promised = std::ranges::count_if(
      view.pods, [](const auto& entry) { return entry.second->owner.kind == "StatefulSet" && entry.second->deleteBy; });
  return std::max<std::ptrdiff_t>(rest.roomBeside(node) - promised, 0);
}

Holds holdsOnAll(const View& view, const Policy& policy, const Node& node) {
  Holds holds;
  if (isOffLimits(node)) holds.push_back({"ignored", "ignored node"});
  if (node.record && node.recordOf(view.installation) == nullptr) holds.push_back({"foreign-record", "foreign record"});
  if (view.paused(policy)) holds.push_back({"paused", "pause"});
  if (view.zoneIsUnwell(node)) holds.push_back({"breaker", "breaker"});
  return holds;
}

void addCordonLimits(const View& view, const Policy& policy, const Node& node, Holds& holds) {
  for (const CordonLimit& limit : view.cordonLimits(policy, node, cordonedBeside(view, node)))
    holds.push_back({limit.why, limit.invariant});
}

/// The cluster's and the namespace's slots that are taken by `holders`, unless they are among the holds already.
void addSharedSlots(const View& view, const Policy& policy, const std::vector<const Node*>& holders,
                    std::string_view ofCluster, std::string_view ofNamespace, Holds& holds) {
  const auto add = [&](const Hold& hold) {
    if (std::ranges::count(holds, hold.why, &Hold::why) == 0) holds.push_back(hold);
  };
  if (std::ssize(holders) >= view.flags.maxConcurrentDrains) add({"cluster-drains", ofCluster});
  if (view.tenantIsAtDrainLimit(policy, holders)) add({"namespace-drains", ofNamespace});
}

void addDrainHolds(const View& view, const Policy& policy, const Node& node, Holds& holds) {
  if (!view.windowIsOpen(policy)) holds.push_back({"window", "window"});
  addSharedSlots(view, policy, drainingBeside(view, node), "cluster drain slots", "namespace drain slots", holds);
  const auto last = view.stage.lastDrainStarts.find(policy.id());
  if (last != view.stage.lastDrainStarts.end() && view.now < last->second + policy.drainBuffer)
    holds.push_back({"drain-buffer", "drainBuffer"});
}

void addAlerts(const View& view, const Policy& policy, std::string_view invariant, Holds& holds) {
  if (view.alertHolds(policy)) holds.push_back({"alerts", view.alertHolds(policy, kAnswerLife) ? invariant : ""});
}

/// What keeps planned work off a node that is still in service.
void addNodeHolds(const View& view, const Policy& policy, const Node& node, Holds& holds) {
  const std::vector<const Pod*> pods = view.podsOn(node);
  const auto stays = [&](const Pod* pod) { return pod->occupies() && !view.protection(policy, node, *pod).empty(); };
  const auto staysForGood = [&](const Pod* pod) { return stays(pod) && !pod->isAwaited(); };
  const bool surely = !view.flags.protectionLimit && std::ranges::any_of(pods, staysForGood);
  if (!policy.skipDrain && std::ranges::any_of(pods, stays))
    holds.push_back({"pods-stay", surely ? "planned drain can finish" : ""});
  if (!view.ladderOf(policy, node).empty() && view.protectedInPlace(policy, node) != nullptr)
    holds.push_back({"pods-stay", ""});
  if (!node.record && view.awaitsLastTurn(policy, node)) holds.push_back({"unsettled", "one turn at a time"});
  const auto mayBeStuck = [&](const Pod* pod) { return view.budgetHoldsForEver(*pod) || view.isShort(*pod); };
  if (isOftenPostponed(node, policy.id()) || (wasPostponed(node, policy.id()) && std::ranges::any_of(pods, mayBeStuck)))
    holds.push_back({"postponed", ""});
  if (std::ranges::any_of(pods, [&](const Pod* pod) { return pod->occupies() && view.isShort(*pod); }))
    holds.push_back({"replacements", ""});
  if (!node.ready() && !policy.isRequest) holds.push_back({"not-ready", "planned drain can finish"});
  if (view.plannedWork(policy, node) == "outdated" && view.mayReplaceOutdated(policy, node))
    holds.push_back({"outdated-replacement", view.replacesOutdated(policy, node) ? "outdated replacement" : ""});
  if (node.hasDamagedDone() && !policy.isRequest) holds.push_back({"damaged-done", "damaged done"});
}

}  // namespace

bool wasPostponed(const Node& node, const std::string& policy) {
  return std::ranges::any_of(node.turns,
                             [&](const Turn& turn) { return turn.policy == policy && turn.timesPostponed > 0; });
}

bool isOftenPostponed(const Node& node, const std::string& policy) {
  return std::ranges::any_of(node.turns,
                             [&](const Turn& turn) { return turn.policy == policy && turn.timesPostponed >= 3; });
}

std::vector<const Node*> cordonedBeside(const View& view, const Node& node) {
  return nodesBeside(view, node, std::mem_fn(&Node::unschedulable));
}

bool lacksRoom(const View& view, const Policy& policy, const Node& node) {
  if (policy.capacityCheck != "require" || !node.ready()) return false;
  return lastingRoom(view, node) < std::ranges::count_if(
                                       view.podsOn(node),
                                       [&](const Pod* pod) {
                                         return pod->occupies() && !view.surges(node, *pod) &&
                                                view.protection(policy, node, *pod).empty();
                                       });
}

Holds holdsOnFault(const View& view, const Policy& policy, const Node& node) {
  Holds holds = holdsOnAll(view, policy, node);
  if (!node.unschedulable) {
    addCordonLimits(view, policy, node, holds);
  } else if (node.recordOf(view.installation) != nullptr) {
    addDrainHolds(view, policy, node, holds);
    if (policy.skipDrain) holds.push_back({"cordon-only", "only from a draining node"});
    if (isOutOfSlots(view, policy, node)) holds.push_back({"policy-drains", "policy drain slots"});
    if (lacksRoom(view, policy, node)) holds.push_back({"capacity", "room"});
  }
  return holds;
}

Holds holdsOnPlanned(const View& view, const Policy& policy, const Node& node) {
  Holds holds = holdsOnAll(view, policy, node);
  if (!node.unschedulable) addCordonLimits(view, policy, node, holds);
  addDrainHolds(view, policy, node, holds);
  addSharedSlots(view, policy, busyBeside(view, node), "turn needs a slot", "turn needs a slot", holds);
  addAlerts(view, policy, "alerts", holds);
  addNodeHolds(view, policy, node, holds);
  const std::vector<std::string> actions = actionsNamed(policy, node);
  if (!view.isGranted(policy.ns, actions)) holds.push_back({"action-refused", "action granted"});
  if (!policy.isRequest || !actions.empty()) addHalt(view, policy, node, "halted", holds);
  addNeighbours(view, policy, node, holds);
  if (!policy.isRequest) addWaveHolds(view, policy, node, holds);

  const auto count = [&](const auto& test) { return std::ssize(nodesBeside(view, node, test)); };
  const auto hasTurn = [&](const Node& other) { return view.hasTurnOf(policy, other); };
  const auto mayHaveTurn = [&](const Node& other) { return view.mayHaveTurnOf(policy, other); };
  const bool onlyDrains = policy.isRequest && actions.empty();
  if (onlyDrains ? isOutOfSlots(view, policy, node)
                 : count(mayHaveTurn) + view.openTurnsOfGoneNodes(policy) >= policy.maxConcurrentDrains)
    holds.push_back({"policy-drains", count(hasTurn) >= policy.maxConcurrentDrains ? "turn until back" : ""});
  if ((!node.unschedulable && view.isLastCordonSlot(std::ssize(cordonedBeside(view, node)))) ||
      view.isLastDrainSlot(std::ssize(busyBeside(view, node)))) {
    holds.push_back({"last-slot", "last slot"});
  }
  if (policy.capacityCheck != "off" &&
      lastingRoom(view, node) < std::ranges::count_if(view.podsOn(node), &Pod::occupies))
    holds.push_back({"capacity", ""});
  return holds;
}

Holds holdsOnNotice(const View& view, const Policy& policy, const Node& node) {
  Holds holds = holdsOnAll(view, policy, node);
  if (view.rollIsPaused(policy)) holds.push_back({"roll-paused", "roll pause"});
  if (!node.unschedulable) addCordonLimits(view, policy, node, holds);
  for (const Policy* owner : view.ownersOf(policy, node)) {
    if (!node.unschedulable && view.isAtCordonLimit(*owner, cordonedBeside(view, node)))
      holds.push_back({"owners-limit", "owner's limit"});
  }
  addSharedSlots(view, policy, drainingBeside(view, node), "cluster drain slots", "namespace drain slots", holds);
  const auto evicts = [&](const Node& other) { return view.isDraining(other) && view.isBusyFor(policy, other); };
  if (std::ssize(nodesBeside(view, node, evicts)) >= policy.maxConcurrentDrains)
    holds.push_back({"policy-drains", "policy drain slots"});
  if (lacksRoom(view, policy, node)) holds.push_back({"capacity", ""});
  return holds;
}

Holds holdsOnAction(const View& view, const Policy& owner, const Node& node) {
  Holds holds = holdsOnAll(view, owner, node);
  for (Hold& hold : holds) {
    if (hold.why == "paused") hold.invariant = "action during a pause";
  }
  const std::vector<const Node*> busy = busyBeside(view, node);
  const auto isOwn = [&](const Node* other) { return view.isBusyFor(owner, *other); };
  if (std::ranges::count_if(busy, isOwn) >= owner.maxConcurrentDrains)
    holds.push_back({"policy-drains", "action needs a slot"});
  addSharedSlots(view, owner, busy, "action needs a slot", "action needs a slot", holds);
  if (!view.windowIsOpen(owner)) holds.push_back({"window", "action outside a window"});
  if (view.protectedInPlace(owner, node) != nullptr) holds.push_back({"pods-under-action", "action and protected pod"});
  if (!node.record->planned) return holds;
  if (view.isLastDrainSlot(std::ssize(busy))) holds.push_back({"last-slot", "last slot"});
  addHalt(view, owner, node, "action during a halt", holds);
  addNeighbours(view, owner, node, holds);
  const auto isAway = [&](const Node& other) {
    return view.mayHaveTurnOf(owner, other) &&
           (!other.record || other.record->repair || other.turnOfRecord() == nullptr);
  };
  if (std::ranges::count_if(busy, isOwn) < owner.maxConcurrentDrains &&
      std::ssize(nodesBeside(view, node, isAway)) + view.openTurnsOfGoneNodes(owner) >= owner.maxConcurrentDrains)
    holds.push_back({"policy-drains", ""});
  addAlerts(view, owner, "action under an alert", holds);
  return holds;
}

const Policy* ownerDueToAct(const View& view, const Node& node) {
  const Record* record = node.recordOf(view.installation);
  if (record == nullptr || record->state != State::Drained || record->repair || record->quarantined || record->notice)
    return nullptr;
  const Policy* owner = view.policy(record->policy);
  const std::vector<const Policy*> wanting = record->planned ? view.planning(node) : view.firing(node);
  return std::ranges::count(wanting, owner) > 0 && !view.ladderOf(*owner, node).empty() ? owner : nullptr;
}

bool isHeldFor(const View& view, const Node& node, std::string_view why) {
  const auto names = [&](const Holds& holds) { return std::ranges::count(holds, why, &Hold::why) > 0; };
  if (const Policy* owner = ownerDueToAct(view, node); owner != nullptr && names(holdsOnAction(view, *owner, node)))
    return true;
  const auto holdsAdoption = [&](const Policy* each) {
    return node.cordonedBy == "old draino" && view.covers(*each, node) && names(holdsOnAll(view, *each, node));
  };
  if (std::ranges::any_of(view.policies(), holdsAdoption)) return true;
  return std::ranges::any_of(view.firing(node), [&](auto* each) { return names(holdsOnFault(view, *each, node)); }) ||
         std::ranges::any_of(view.planning(node), [&](auto* each) { return names(holdsOnPlanned(view, *each, node)); });
}

}  // namespace draino::sim
