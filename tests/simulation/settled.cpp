#include "settled.hpp"

namespace draino::sim {
namespace {

using State = model::NodeState;

std::vector<const Node*> cordonedBeside(const View& view, const Node& node) {
  std::vector<const Node*> found;
  for (const auto& [name, other] : view.nodes) {
    if (other->unschedulable && name != node.name) found.push_back(other.get());
  }
  return found;
}

bool standsStill(const View& view, const Policy& policy, const Node& node) {
  return view.paused(policy) || view.zoneIsUnwell(node);
}

bool lacksRoom(const View& view, const Policy& policy, const Node& node) {
  if (policy.capacityCheck != "require" || !node.ready()) return false;
  View rest = view;
  std::erase_if(rest.nodes, [&](const auto& entry) { return !view.firing(*entry.second).empty(); });
  // A StatefulSet replaces a pod only once it is gone, and until then its room stays promised.
  const auto promised = std::ranges::count_if(
      view.pods, [](const auto& entry) { return entry.second->owner.kind == "StatefulSet" && entry.second->deleteBy; });
  return std::max<std::ptrdiff_t>(rest.roomBeside(node) - promised, 0) <
         std::ranges::count_if(
             view.podsOn(node),
             [&](const Pod* pod) {
               return pod->occupies() && !view.surges(node, *pod) && view.protection(policy, node, *pod).empty();
             });
}

bool cannotDrain(const View& view, const Policy& policy, const Node& node) {
  return policy.skipDrain || standsStill(view, policy, node) || !view.windowIsOpen(policy) ||
         lacksRoom(view, policy, node);
}

bool cannotTakeOver(const View& view, const Policy& policy, const Node& node) {
  if (node.record->policy == policy.id()) return false;
  return view.paused(policy) ||
         (node.record->ownCordon && view.tenantIsAtCordonLimit(policy, cordonedBeside(view, node)));
}

std::string unclaimedFault(const View& view, const Node& node) {
  for (const Policy* policy : view.firing(node)) {
    if (standsStill(view, *policy, node)) continue;
    if (node.unschedulable || view.cordonLimit(*policy, node, cordonedBeside(view, node)).empty()) {
      return "nothing holds back " + policy->id();
    }
  }
  return "";
}

std::string waitingFault(const View& view, const Node& node) {
  const std::vector<const Policy*> firing = view.firing(node);
  // The first policy whose limits let it start decides, and it may be waiting for room.
  if (std::ranges::any_of(firing, [&](const Policy* policy) { return lacksRoom(view, *policy, node); })) return "";
  for (const Policy* policy : firing) {
    if (!cannotTakeOver(view, *policy, node) && !cannotDrain(view, *policy, node))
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
  const bool stuck = std::ranges::any_of(pods, [](const Pod* pod) { return pod->deleteBy.has_value(); });
  const auto asked = [&](const Pod* pod) { return pod->request && view.wall < pod->request->deadline; };
  switch (node.record->state) {
    case State::Cordoned:
      // A paused namespace keeps its drain.
      if (node.awaitsOwners() && standsStill(view, owner, node)) return "";
      return std::ranges::any_of(pods, asked) ? "a pod has time left to answer" : waitingFault(view, node);
    case State::Draining: return "its drain neither ends nor is blocked";
    case State::Blocked: return stuck || cannotDrain(view, owner, node) ? "" : "nothing blocks it";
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
  if (std::ranges::any_of(firing, [&](const Policy* policy) { return lacksRoom(view, *policy, node); })) return "";
  for (const Policy* policy : firing) {
    if (!cannotTakeOver(view, *policy, node)) return "it should pass to " + policy->id();
  }
  if (owner == nullptr && view.othersAwaited(node).empty()) return "its policy is gone";
  if (node.record->state == State::Draining || node.record->state == State::Blocked) return "its trigger has cleared";
  const bool kept = (owner != nullptr && owner->neverUncordons) || view.anotherNeverUncordons(node);
  return firing.empty() && node.ready() && !kept ? "it is healthy" : "";
}

/// What no planned work, repair or quarantine may end in.
std::string maintenanceFault(const View& view, const Node& node) {
  const model::Record& record = *node.record;
  if (node.annotations.contains("draino/release")) return "it has been released";
  if (record.state == State::Overridden) return "";
  if (!node.unschedulable) return "it was uncordoned";
  if (node.isRepairing()) return "its action neither works nor times out";
  if (record.state == State::Draining) return "its drain neither ends nor is blocked";
  const Policy* owner = view.policy(record.policy);
  if (owner != nullptr && record.planned && record.state == State::Incomplete && view.covers(*owner, node))
    return drainFault(view, *owner, node);
  if (owner == nullptr || !view.covers(*owner, node) || !view.firing(node).empty() || !node.ready()) return "";
  if (record.isAt(model::Repair::Stage::Succeeded)) {
    return owner->neverUncordons || view.anotherNeverUncordons(node) ? "" : "it is repaired";
  }
  const bool due = record.planned && record.state == State::Drained && !record.repair;
  return due && !view.ladderOf(*owner, node).empty() && !standsStill(view, *owner, node) ? "no action starts" : "";
}

/// Only for the plainest case: an empty node, while no other is taken.
std::string rollFault(const View& view, const Node& node) {
  const auto taken = [](const auto& entry) { return entry.second->unschedulable || entry.second->record; };
  if (!node.ready() || !view.podsOn(node).empty() || std::ranges::any_of(view.nodes, taken)) return "";
  for (const Policy* policy : view.policies()) {
    const std::string work = fmt::format("{}/roll {}", policy->ns, policy->roll);
    const bool due = !policy->roll.empty() && !policy->dryRun && view.covers(*policy, node) &&
                     node.createdAt == test::VirtualExecutor::kStart &&
                     valueOf(node.annotations, "draino/done").find(work) == std::string::npos;
    if (due && view.isGrantedItsActions(*policy) && !standsStill(view, *policy, node) && view.windowIsOpen(*policy))
      return "nothing holds back the roll of " + policy->id();
  }
  return "";
}

std::string nodeFault(const View& view, const Node& node) {
  if (!node.record) {
    const std::string fault = unclaimedFault(view, node);
    return fault.empty() ? rollFault(view, node) : fault;
  }
  const bool maintained =
      node.record->planned || node.record->repair || node.record->quarantined || node.annotations.contains(kRequestKey);
  return maintained ? maintenanceFault(view, node) : ownedFault(view, node);
}

std::string conditionFault(const Node& node) {
  const bool drained = node.record && node.record->state == State::Drained;
  const bool underway = node.awaitsOwners() || (node.record && node.record->state == State::Blocked);
  const bool right = node.has("Drained", "True") == drained && node.has("DrainInProgress", "True") == underway;
  return right ? "" : "its conditions say otherwise";
}

/// By a slow clock a replacement has been Ready for less time, and may never be available before --surge-timeout.
bool surgeAlwaysTimesOut(const Stage& stage, const View& view, const Node& node) {
  return node.record && node.record->state == State::Blocked &&
         std::ranges::any_of(view.podsOn(node), [&](const Pod* pod) {
           if (!view.surges(node, *pod) || view.deploymentOf(*pod)->minReady == 0s) return false;
           const Duration slowness = stage.wall() - view.wall;
           return pod->startup + view.deploymentOf(*pod)->minReady + slowness + 2s >= view.flags.surgeTimeout;
         });
}

/// A pod whose patch was refused goes with no surge, so under `require` it needs room after all.
bool needsRoomAfterRefusal(const Stage& stage, const View& view, const Node& node) {
  return node.record && node.record->state == State::Cordoned &&
         std::ranges::any_of(view.podsOn(node), [&](const Pod* pod) {
           const ConfigMap* config = lookUp(stage.configMaps.all(), pod->ns + "/draino-config");
           const std::string status = config == nullptr ? "" : valueOf(config->annotations, "draino/status");
           return view.surges(node, *pod) && status.find("no surge: cannot patch pods") != std::string::npos &&
                  status.find(pod->key() + " fits nowhere") != std::string::npos;
         });
}

/// A drain that is held, as by a pause, has not stopped.
bool drainLives(const View& view, const Pod& pod) {
  const Node* node = lookUp(view.nodes, pod.node);
  const model::Record* record = node == nullptr ? nullptr : node->recordOf(view.installation);
  if (record == nullptr || !record->drainStartedAt || record->drainStartedAt != pod.request->drainStartedAt)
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
  return Violation{"no request left standing", fmt::format("{} on {}", pod.key(), pod.node)};
}

}  // namespace

bool anyDrainRetriesForEver(const Stage& stage, const View& truth) {
  return std::ranges::any_of(truth.nodes,
                             [&](const auto& entry) { return surgeAlwaysTimesOut(stage, truth, *entry.second); });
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
    std::string fault = nodeFault(truth, *node);
    if (fault.empty() || surgeAlwaysTimesOut(stage, truth, *node) || needsRoomAfterRefusal(stage, truth, *node))
      fault = conditionFault(*node);
    if (fault.empty()) continue;
    return Violation{"settles", fmt::format("{} is [{}], but {}", name, valueOf(node->labels, "draino/state"), fault)};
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
    const auto granted = [&](const Policy& policy) { return truth.isGrantedItsActions(policy); };
    const bool accepted = edit.valid() && std::ranges::all_of(edit.policies, granted);
    const std::string verdict = fmt::format(R"("accepted":{})", accepted);
    if (status.find(verdict) == std::string::npos)
      return Violation{"settles", fmt::format("{} has the status {}", key, status)};
  }
  return {};
}

}  // namespace draino::sim
