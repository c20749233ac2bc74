// The documented rules of planned work and of actions.
#include "contract.hpp"

namespace draino::sim {
namespace {

/// Another namespace's turn counts too, unless it ran other actions. None counts for the platform.
bool ranActionsOf(const Policy& policy, const Node& node, const std::string& key) {
  if (key.starts_with(policy.ns + '/')) return true;
  return !policy.ns.empty() && std::ranges::none_of(node.turns, [&](const Turn& turn) {
    const bool had = turn.worked || (turn.stage != TurnStage::Taken && turn.stage != TurnStage::Postponed);
    return had && turn.witnessed && std::ranges::count(turn.work, key) > 0 && !policy.afterDrain.empty() &&
           std::ranges::find_first_of(turn.actions, policy.afterDrain) == turn.actions.end();
  });
}

bool isTooOldFor(const Policy& policy, const Node& node, WallTime wall) {
  WallTime since = node.createdAt;
  for (const auto& [key, time] : node.done) {
    if (key.ends_with("/maxNodeAge") && ranActionsOf(policy, node, key)) since = time;
  }
  // The server's timestamps are in whole seconds.
  return policy.agesNodes && since + kMaxNodeAge <= wall + 1s;
}

}  // namespace

bool View::hasHadTurn(const Policy& policy, const Node& node, const std::string& work) const {
  return std::ranges::any_of(node.done, [&](const auto& entry) {
    return entry.first.find('/' + work) != std::string::npos && ranActionsOf(policy, node, entry.first);
  });
}

std::string View::plannedWork(const Policy& policy, const Node& node,
                              const std::function<Duration(const Condition&)>& headStart) const {
  if (policy.isRequest) return node.request && node.request->ns == policy.ns ? "request" : "";
  if (policy.planned && fires(policy, node, headStart)) return "condition";
  if (!policy.roll.empty() && !hasHadTurn(policy, node, "roll " + policy.roll)) {
    const auto began = stage.rollsBegan.find({installation, fmt::format("{} roll {}", policy.id(), policy.roll)});
    if (began != stage.rollsBegan.end() && node.createdAt < began->second) return "roll";
  }
  if (isTooOldFor(policy, node, wall)) return "maxNodeAge";
  return policy.outdated && node.oldKubelet && !hasHadTurn(policy, node, "outdated") ? "outdated" : "";
}

std::vector<const Policy*> View::planning(const Node& node) const {
  std::vector<const Policy*> found = policies();
  for (const Policy& requester : flags.requesters) found.push_back(&requester);
  std::erase_if(found, [&](const Policy* each) {
    return each->dryRun || !covers(*each, node) || plannedWork(*each, node).empty();
  });
  return found;
}

std::vector<const Policy*> View::noticing(const Node& node) const {
  std::vector<const Policy*> found = policies();
  std::erase_if(found, [&](const Policy* each) {
    return !node.deadline || !each->notices || each->dryRun || !covers(*each, node);
  });
  return found;
}

bool View::mayBeShortOfTime(const Node& node) const {
  return node.record && node.record->notice && node.deadline && *node.deadline < wall + 24h;
}

bool View::isGranted(const std::string& ns, const std::vector<std::string>& actions) const {
  if (actions.empty() || ns.empty()) return true;
  const std::string allowed = valueOf(namespaces.at(ns)->annotations, "draino/allowed-actions");
  return allowed == "*" || actions == std::vector{allowed};
}

std::vector<std::string> actionsNamed(const Policy& policy, const Node& node) {
  if (!policy.isRequest) return policy.afterDrain;
  const bool acts = node.request && node.request->ns == policy.ns && !node.request->then.empty();
  return acts ? std::vector{node.request->then} : std::vector<std::string>();
}

std::vector<std::string> View::ladderOf(const Policy& policy, const Node& node) const {
  std::vector<std::string> actions = actionsNamed(policy, node);
  if (policy.skipDrain || !isGranted(policy.ns, actions)) actions.clear();
  return actions;
}

bool View::alertHolds(const Policy& policy, Duration forTheLast) const {
  const Alertmanager& manager = stage.alertmanager;
  const auto holds = [&](const std::string& ns, const std::string& matcher) {
    return !matcher.empty() &&
           (manager.isAway(now - forTheLast, now) || manager.fires(ns, matcher, now - forTheLast, now));
  };
  return holds("", flags.platform.holdOnAlert) || holds(policy.ns, policy.holdOnAlert);
}

bool View::isDraining(const Node& node) const {
  return node.recordOf(installation) != nullptr && node.record->state == State::Draining;
}

bool View::isBusy(const Node& node) const {
  // The action of a node that the service must leave alone has a slot only until its timeout.
  return isDraining(node) || (node.recordOf(installation) != nullptr && node.isActedOn() &&
                              node.record->state != State::Overridden && !isOffLimits(node));
}

bool View::isBusyFor(const Policy& policy, const Node& node) const {
  return isBusy(node) && node.record->policy == policy.id();
}

bool View::carriesOn(const Policy& policy, const std::string& id, const Node& node) const {
  if (id == policy.id()) return true;
  const Policy* named = this->policy(id);
  return policy.plans() && id.starts_with(policy.ns + '/') && covers(policy, node) &&
         (named == nullptr || (!named->isRequest && !covers(*named, node)));
}

const Policy* View::actorOn(const Node& node, const std::string& action) const {
  const Policy* named = policy(node.record->policy);
  if (!node.isActedOn() || (named != nullptr && (named->isRequest || covers(*named, node)))) return named;
  for (const Policy* each : policies()) {
    if (!each->dryRun && node.record->policy.starts_with(each->ns + '/') && covers(*each, node) &&
        std::ranges::count(each->afterDrain, action) > 0)
      return each;
  }
  return nullptr;
}

bool View::isPlannedBy(const Policy& policy, const Node& node) const {
  const Record* record = node.recordOf(installation);
  return record != nullptr && record->planned && !record->notice && record->state != State::Overridden &&
         carriesOn(policy, record->policy, node);
}

bool View::holdsSlotOf(const Policy& policy, const Node& node) const {
  return isBusyFor(policy, node) && (isDraining(node) || node.record->planned);
}

bool View::replacesOutdated(const Policy& policy, const Node& node) const {
  const auto since = stage.replacingSince.find(installation);
  return since != stage.replacingSince.end() && since->second.contains(policy.id()) &&
         node.createdAt >= since->second.at(policy.id());
}

bool View::mayReplaceOutdated(const Policy& policy, const Node& node) const {
  return std::ranges::any_of(stage.rollsBegan, [&](const auto& entry) {
    return entry.first.second.starts_with(policy.id() + " outdated ") && node.createdAt >= entry.second;
  });
}

}  // namespace draino::sim
