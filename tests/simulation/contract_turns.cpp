// The documented rules of turns, failures and halts.
#include "contract.hpp"

namespace draino::sim {
namespace {

bool hasEndedInPlace(const Node& node) {
  const Turn* turn = node.turnOfRecord();
  return node.record->isAt(RepairStage::Failed) || (turn != nullptr && !turn->isOpen());
}

/// The service writes nothing to such a node, so its turn may have moved on from what it says.
bool isUnwritten(const View& view, const Node& node) {
  return isOffLimits(node) || (node.record && node.recordOf(view.installation) == nullptr);
}

bool isGone(const View& view, const std::string& uid) {
  return std::ranges::none_of(view.nodes, [&](const auto& entry) { return entry.second->uid == uid; });
}

}  // namespace

bool View::countsFor(const Policy& policy, const Turn& turn, const Node& node) const {
  if (turn.installation != installation) return false;
  if (carriesOn(policy, turn.policy, node)) return true;
  // A policy that has moved to another namespace.
  const auto sameRoll = [&](const std::string& key) { return key.ends_with("/roll " + policy.roll); };
  return this->policy(turn.policy) == nullptr && !policy.ns.empty() && covers(policy, node) &&
         std::ranges::any_of(turn.work, sameRoll) &&
         std::ranges::find_first_of(turn.actions, policy.afterDrain) != turn.actions.end();
}

bool View::mayCountFor(const Policy& policy, const Turn& turn) const {
  if (turn.policy == policy.id()) return true;
  if (policy.isRequest || turn.isRequest() || policy.ns.empty()) return false;
  const auto samePatch = [&](const std::string& key) {
    return key.ends_with("/roll " + policy.roll) || (policy.outdated && key.find("/outdated") != std::string::npos);
  };
  return turn.ns() == policy.ns || this->policy(turn.policy) == nullptr || std::ranges::any_of(turn.work, samePatch);
}

bool View::hasTurnOf(const Policy& policy, const Node& node) const {
  if (isBusyFor(policy, node)) return true;
  const auto settles = [&](const Turn& turn) {
    return turn.isOpen() && turn.stage != TurnStage::Taken && countsFor(policy, turn, node);
  };
  if (!isUnwritten(*this, node) && std::ranges::any_of(node.turns, settles)) return true;
  if (!isPlannedBy(policy, node) || isOffLimits(node) || hasEndedInPlace(node)) return false;
  // A request for several nodes wants them all drained, and a pod that stays holds up no other node.
  return node.record->repair || (!policy.isRequest && node.record->state != State::Incomplete);
}

bool View::mayHaveTurnOf(const Policy& policy, const Node& node) const {
  const Record* record = node.recordOf(installation);
  const auto isOpen = [&](const Turn& turn) {
    return turn.installation == installation && turn.isOpen() && mayCountFor(policy, turn);
  };
  if (hasTurnOf(policy, node) || std::ranges::any_of(node.turns, isOpen)) return true;
  if (!isPlannedBy(policy, node) || hasEndedInPlace(node)) return false;
  // A request with no action is over once its node is drained.
  return !policy.isRequest || record->state != State::Drained || !ladderOf(policy, node).empty();
}

int View::openTurnsOfGoneNodes(const Policy& policy) const {
  return static_cast<int>(std::ranges::count_if(stored.turns, [&](const auto& entry) {
    return entry.second.isOpen() && mayCountFor(policy, entry.second) && isGone(*this, entry.first);
  }));
}

std::vector<const Turn*> View::failuresOn(const Policy& policy, const Node& node) const {
  std::vector<const Turn*> failures;
  for (const Turn& turn : node.turns) {
    if (!turn.countsAsFailed() || !countsFor(policy, turn, node)) continue;
    const auto excuses = [&](const auto& entry) {
      return (entry.first.empty() || !policy.ns.empty()) && entry.second.contains(turn.failureId(node.uid));
    };
    // Until it has failed for good, it counts only while its cause lasts.
    const bool lasts = turn.stage == TurnStage::Failed || (turn.stage == TurnStage::Done && !node.ready()) ||
                       (&turn == node.turnOfRecord() && node.record->awaitsRepair());
    if (lasts && std::ranges::none_of(stage.excuses, excuses)) failures.push_back(&turn);
  }
  return failures;
}

bool View::isHaltedBy(const Policy& policy, const std::vector<const Node*>& failed) const {
  std::vector<const Turn*> failures;
  for (const Node* node : failed) std::ranges::copy(failuresOn(policy, *node), std::back_inserter(failures));
  return std::ssize(failures) > policy.maxFailed || std::ranges::any_of(failures, &Turn::halts);
}

bool View::mayBeHalted(const Policy& policy) const {
  int count = 0;
  bool latched = false;
  const auto add = [&](const std::string& uid, const Turn& turn) {
    const bool excused = controls.contains(policy.ns) && !controls.at(policy.ns).damaged &&
                         controls.at(policy.ns).excused.contains(turn.failureId(uid));
    if (!turn.countsAsFailed() || excused || !mayCountFor(policy, turn)) return;
    ++count;
    latched |= turn.halts || turn.canary;
  };
  for (const auto& [name, node] : nodes) {
    for (const Turn& turn : node->turns) {
      if (turn.installation != installation) continue;
      add(node->uid, turn);
      latched |= isUnwritten(*this, *node) && mayCountFor(policy, turn);
    }
    latched |= isUnwritten(*this, *node) && !policy.roll.empty() && hasHadTurn(policy, *node, "roll " + policy.roll);
  }
  for (const auto& [uid, turn] : stored.turns) {
    if (isGone(*this, uid)) add(uid, turn);
  }
  return latched || count > policy.maxFailed;
}

bool View::triesAgain(const Policy& policy, const Node& node) const {
  return policy.isRequest && std::ranges::any_of(node.turns, [&](const Turn& turn) {
           return turn.installation == installation && turn.countsAsFailed() &&
                  (policy.ns.empty() || policy.ns == turn.ns());
         });
}

bool View::awaitsLastTurn(const Policy& policy, const Node& node) const {
  if (policy.isRequest && (policy.ns.empty() || actionsNamed(policy, node).empty())) return false;
  return std::ranges::any_of(node.turns, [&](const Turn& turn) {
    const bool failedUnpatched =
        turn.countsAsFailed() && !turn.worked && turn.actions.empty() && turn.policy == policy.id();
    return turn.installation == installation && (turn.isOpen() || failedUnpatched) &&
           (!policy.ns.empty() || turn.ns().empty());
  });
}

bool View::rollIsPaused(const Policy& policy) const {
  const auto found = controls.find(policy.ns);
  if (found == controls.end()) return false;
  const RollControl& control = found->second;
  if (control.damaged) return !policy.isRequest;
  return control.paused && (control.policy == policy.id() || (!policy.roll.empty() && control.roll == policy.roll));
}

std::vector<const Policy*> View::ownersOf(const Policy& policy, const Node& node) const {
  if (policy.isRequest && policy.ns.empty()) return {};
  std::vector<const Policy*> owners = policies();
  // Every tenant's text sets its limits.
  std::erase_if(owners, [&](const Policy* each) { return each->ns.empty() || each->dryRun || !covers(*each, node); });
  return owners;
}

const Pod* View::protectedInPlace(const Policy& owner, const Node& node) const {
  for (const Pod* pod : podsOn(node)) {
    const std::string why = pod->owner.kind == "DaemonSet" ? protection(owner, node, *pod) : "";
    if (!why.empty() && !why.ends_with("its kind")) return pod;
  }
  return nullptr;
}

}  // namespace draino::sim
