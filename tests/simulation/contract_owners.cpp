#include "contract.hpp"

namespace draino::sim {

OwnerRule View::ruleOf(const Pod& pod) const {
  const auto ruleIn = [&](const std::map<std::string, const Edit*>& byNamespace) {
    const auto edit = byNamespace.find(pod.ns);
    if (edit == byNamespace.end() || edit->second == nullptr) return OwnerRule();
    return ruleFor(edit->second->workloads, pod.name, valueOf(pod.labels, "half"));
  };
  if (!lingering.contains(pod.ns)) return ruleIn(edits);
  OwnerRule rule = ruleIn(lingering);
  if (rule.evict.value_or(false)) rule.evict.reset();
  rule.surgeOnCordon.reset();
  return rule;
}

const Deployment* View::deploymentOf(const Pod& pod) const {
  const Deployment* deployment = lookUp(deployments, pod.ns + '/' + pod.workload);
  if (deployment == nullptr || pod.owner.kind == "ReplicaSet") return deployment;
  return pod.owner.uid == deployment->uid ? deployment : nullptr;
}

std::string View::surgeObstacle(const Node& node, const Pod& pod) const {
  if (!flags.allowPodPatch) return "pods may not be patched";
  if ((!node.ready() && !pod.detachment) || !pod.ready()) return "it or its node is not Ready";
  const Deployment* deployment = deploymentOf(pod);
  if (deployment == nullptr) return "it is no Deployment's";
  if (pod.detachment) return pod.detachment->erased ? "its tenant has erased the note" : "";
  if (deployment->replicas == 0 || deployment->mostExtra() == 0) return "its Deployment allows no extra pod";
  const bool byHash = std::ranges::any_of(services, [&](const auto& each) {
    return each.second->ns == pod.ns && valueOf(each.second->selector, kHashLabel) == valueOf(pod.labels, kHashLabel);
  });
  return byHash ? "a Service selects it by the hash" : "";
}

bool View::asksToSurge(const Node& node, const Pod& pod) const {
  const OwnerRule rule = ruleOf(pod);
  return rule.surge.value_or(false) ||
         (rule.surgeOnCordon.value_or(false) && isLeavingService(node) && budgetHoldsForEver(pod));
}

bool View::surges(const Node& node, const Pod& pod) const {
  // A surge that never ends would be a protection.
  if (protectionsHaveExpired(node, flags.surgeTimeout)) return false;
  const Budget* budget = lookUp(budgets, pod.ns + '/' + pod.workload);
  // While another pod's surge holds the budget open, it holds nothing.
  const bool shut = budget != nullptr && budget->status.allowed == 0 && budget->status.expected > 0;
  return (pod.detachment || ruleOf(pod).surge.value_or(false) || (shut && asksToSurge(node, pod))) &&
         surgeObstacle(node, pod).empty();
}

bool View::keepsUp(const Node& node, const Pod& pod) const {
  const Record* record = node.recordOf(installation);
  if (record == nullptr || !record->planned || !pod.occupies() || pod.owner.kind.empty()) return false;
  // What the service has made of a tenant's word is known only once that has stood for a while.
  const std::string ns = record->policy.starts_with('@') ? "" : record->policy.substr(0, record->policy.find('/'));
  const auto ignores = [&](const auto& object) { return object.control.ignoredNamespaces.contains(pod.ns); };
  return !stage.configMaps.everWas(ns + "/draino-config", ignores) && !stage.namespaces.everWas(kOwnNamespace, ignores);
}

bool View::maySurgeByDefault(const Node& node, const Pod& pod) const {
  const Record* record = node.recordOf(installation);
  return record != nullptr && record->planned && !ruleOf(pod).surge && surgeObstacle(node, pod).empty();
}

bool View::isShort(const Pod& pod) const {
  return std::ranges::any_of(pods, [&](const auto& entry) {
    return entry.second->workload == pod.workload && (!entry.second->ready() || entry.second->deleteBy);
  });
}

bool View::isReplaced(const Pod& pod) const {
  const Deployment& deployment = *deploymentOf(pod);
  // The server's timestamps are in whole seconds.
  const auto available = [&](const Pod* each) { return each->availableAt(wall + 1s, deployment.minReady); };
  std::vector<const Pod*> attached;
  std::size_t detached = 0;
  for (const auto& [key, other] : pods) {
    if (other->workload != pod.workload || other->deleteBy) continue;
    if (other->owner.kind == "ReplicaSet") attached.push_back(other.get());
    if (other->detachment && !other->detachment->erased && other->owner == pod.owner) ++detached;
  }
  if (std::ranges::count_if(attached, available) >= deployment.replicas) return true;
  if (std::ssize(attached) < deployment.replicas) return false;
  // Another pod that is unwell need not hold up the drain.
  std::ranges::sort(attached, std::greater(), [&](const Pod* each) {
    return std::pair(std::chrono::floor<std::chrono::seconds>(each->createdAt), available(each));
  });
  return std::ranges::all_of(std::span(attached).first(std::min(detached, attached.size())), available);
}

bool View::budgetHoldsForEver(const Pod& pod) const {
  const Budget* budget = lookUp(budgets, pod.ns + '/' + pod.workload);
  return budget != nullptr && budget->status.desired >= budget->status.expected;
}

std::optional<Duration> View::handshakeOf(const Node& node, const Pod& pod) const {
  const std::optional<Duration> wanted = ruleOf(pod).handshake;
  if (!wanted || !flags.allowPodPatch || !node.ready()) return std::nullopt;
  return std::min(*wanted, flags.handshakeLimit);
}

bool View::protectionsHaveExpired(const Node& node, Duration since) const {
  const Record* record = node.recordOf(installation);
  return flags.protectionLimit && record != nullptr && record->drainStartedAt &&
         *record->drainStartedAt + *flags.protectionLimit + since <= wall;
}

}  // namespace draino::sim
