#include "state/cluster_state.hpp"

#include <cassert>
#include "types/pod_kinds.hpp"

namespace draino::drain {

ClusterState::ClusterState(policy::Settings settings, OwnPod ownPod, model::Moment now, ChangeLog& changes)
    : settings_(std::move(settings)),
      ownPod_(std::move(ownPod)),
      changes_(changes),
      now_(now),
      standIn_{std::make_shared<policy::Policy>(settings_.defaults), kStandInId, grantOfEveryNode()} {}

bool ClusterState::setTime(model::Moment now) {
  assert(now.steady >= now_.steady);
  now_ = now;
  bool expired = false;
  while (const std::optional<std::string> ns = policies_.dueForExpiry(now.steady)) {
    changePolicies(*ns, [&] { policies_.expire(*ns, now.steady); });
    expired = true;
  }
  while (std::optional<std::string> ns = workloads_.expire(now.steady)) {
    findGangsAnew(*ns);
    changes_.note(Topic::Kind::Namespace, std::move(*ns));
  }
  return expired;
}

std::optional<model::Instant> ClusterState::nextExpiry() const {
  Alarm alarm{policies_.nextExpiry()};
  alarm.by(capacity_.nextExpiry());
  alarm.by(workloads_.nextExpiry());
  return alarm.due;
}

void ClusterState::note(capacity::RoomChange change) {
  if (change != capacity::RoomChange::None) rulesAgainstSurges_.clear();
  if (change == capacity::RoomChange::MoreRoom) changes_.note(Topic::Kind::Room);
  if (change == capacity::RoomChange::Neighbours) changes_.note(Topic::Kind::Neighbours);
}

const TrackedNode* ClusterState::node(const std::string& name) const {
  const auto found = nodes_.find(name);
  return found == nodes_.end() ? nullptr : &found->second;
}

void ClusterState::put(const PodPtr& pod) {
  if (pod->name == ownPod_.name && pod->ns() == ownPod_.ns) ownController_ = pod->shape->controllerUid;
  exchangePod(pods_.find(pod->node, pod->uid).get(), pod);
  pods_.put(pod);
  note(capacity_.put(pod));
}

void ClusterState::remove(const model::Pod& pod) {
  pods_.remove(pod);
  pins_.erase(pod.uid);
  note(capacity_.remove(pod));
  exchangePod(&pod, nullptr);
}

void ClusterState::exchangePod(const model::Pod* before, const PodPtr& after) {
  workloadHealth_.exchange(before, after.get());
  after ? gangs_.put(after, workloads_.of(after->ns())) : gangs_.remove(*before, now().steady);
  if (settings_.allowPodPatch) deployments_.exchange(before, after, now_);
  if (before != nullptr && isMarked(*before)) {
    if (--markedPods_.at(before->node) == 0) markedPods_.erase(before->node);
    changes_.note(Topic::Kind::Pods, before->node);
  }
  if (after && isMarked(*after)) {
    ++markedPods_[after->node];
    changes_.note(Topic::Kind::Pods, after->node);
  }
  const model::Pod& pod = after ? *after : *before;
  const TrackedNode* tracked = node(pod.node);
  if (tracked == nullptr) return;
  changes_.note(Topic::Kind::Pods, pod.node);
  for (const BoundPolicy* policy : tracked->policies) {
    if (const auto due = policy->recyclesAt(pod, now_)) changes_.note(Topic::Kind::Recyclable, policy->id, *due);
  }
}

bool ClusterState::isOwnPod(const model::Pod& pod) const {
  return (pod.name == ownPod_.name && pod.ns() == ownPod_.ns) ||
         (!ownController_.empty() && pod.shape->controllerUid == ownController_);
}

void ClusterState::setWorkloads(const std::string& ns, std::optional<policy::Workloads> workloads, bool foreign) {
  workloads_.set(ns, std::move(workloads), foreign, now_.steady);
  findGangsAnew(ns);
  changes_.note(Topic::Kind::Namespace, ns);
}

void ClusterState::findGangsAnew(const std::string& ns) {
  const policy::Workloads* rules = workloads_.of(ns);
  std::string text;
  for (const policy::WorkloadRule& rule : rules == nullptr ? std::span<const policy::WorkloadRule>() : *rules) {
    if (rule.keys.gang) text += rule.pods.text() + '\n' + *rule.keys.gang + '\n';
  }
  const bool changed = std::exchange(gangRules_[ns], text) != text;
  if (text.empty()) gangRules_.erase(ns);
  if (!changed) return;
  pods_.forEach([&](const PodPtr& pod) {
    if (pod->ns() == ns) gangs_.put(pod, rules);
  });
}

std::vector<const TrackedNode*> ClusterState::nodesCreatedSince(model::WallTime time) const {
  std::vector<const TrackedNode*> found;
  for (auto each = nodesByAge_.lower_bound({time, {}}); each != nodesByAge_.end(); ++each)
    found.push_back(node(std::string(each->second)));
  return found;
}

void ClusterState::setRollControl(const std::string& ns, model::Rare<model::RollControl> control) {
  if (rollControlOf(ns) == control.value_or({})) return;
  rollControls_.erase(ns);
  if (control) rollControls_[ns] = std::move(*control);
  changes_.note(Topic::Kind::Namespace, ns);
}

const model::RollControl& ClusterState::rollControlOf(const std::string& ns) const {
  static const model::RollControl none;
  const auto found = rollControls_.find(ns);
  return found == rollControls_.end() ? none : found->second;
}

void ClusterState::setAccess(model::WorkloadKind kind, Access access) {
  const bool wasForbidden = workloadHealth_.anyForbidden();
  workloadHealth_.setAccess(kind, access);
  if (wasForbidden == workloadHealth_.anyForbidden()) return;
  for (const std::string& ns : policies_.tenants()) changes_.note(Topic::Kind::Selection, ns);
}

void ClusterState::setAccess(SurgeKind kind, Access access) {
  const bool wasForbidden = deployments_.access() == Access::Forbidden;
  deployments_.setAccess(kind, access);
  if (wasForbidden == (deployments_.access() == Access::Forbidden)) return;
  for (const std::string& ns : policies_.namespaces()) changes_.note(Topic::Kind::Selection, ns);
}

void ClusterState::setRemediationAccess(const std::string& kind, Access access) {
  if ((remediations_.accessTo(kind) == Access::Forbidden) != (access == Access::Forbidden)) {
    for (const std::string& ns : policies_.tenants()) changes_.note(Topic::Kind::Selection, ns);
  }
  remediations_.setAccess(kind, access);
}

void ClusterState::replace(std::vector<model::Pdb> pdbs) {
  for (const std::string& ns : pdbs_.clear()) {
    changes_.note(Topic::Kind::Pdbs, ns);
    changes_.note(Topic::Kind::PdbTerms, ns);
  }
  for (model::Pdb& pdb : pdbs) put(std::move(pdb));
}

void ClusterState::put(model::Pdb pdb) {
  changes_.note(Topic::Kind::Pdbs, pdb.ns);
  const model::Pdb* known = pdbs_.find(pdb.ns, pdb.name);
  if (known == nullptr || known->selector != pdb.selector) {
    changes_.note(Topic::Kind::PdbTerms, pdb.ns);
  } else if (isClosed(*known, true) != isClosed(pdb, true) || isClosed(*known, false) != isClosed(pdb, false)) {
    changes_.note(Topic::Kind::PdbTerms, pdb.ns + '/' + pdb.name);
  }
  pdbs_.put(std::move(pdb));
}

void ClusterState::remove(const model::Pdb& pdb) {
  changes_.note(Topic::Kind::Pdbs, pdb.ns);
  changes_.note(Topic::Kind::PdbTerms, pdb.ns);
  pdbs_.remove(pdb);
}

void ClusterState::claimDisruption(const model::Pod& pod, const PdbCheck& check) {
  // Nobody is woken: the server's own count is about to follow.
  pdbs_.claim(pod, check);
}

void ClusterState::returnDisruption(const model::Pod& pod) {
  if (pdbs_.unclaim(pod.ns(), pod.uid)) changes_.note(Topic::Kind::Pdbs, pod.ns());
}

void ClusterState::changeSupporting(const std::function<capacity::RoomChange(capacity::Cluster&)>& change) {
  note(change(capacity_));
  forgetPins();
}

void ClusterState::forgetPins() {
  pins_.clear();
  changes_.note(Topic::Kind::Pins);
}

const std::optional<capacity::Shortfall>& ClusterState::pinOf(const model::Pod& pod) const {
  static const std::optional<capacity::Shortfall> none;
  if (const auto known = pins_.find(pod.uid); known != pins_.end()) return known->second;
  // Most pods have none, which is quick to tell again.
  std::optional<capacity::Shortfall> pin = capacity_.pinOf(pod);
  return pin ? pins_[pod.uid] = std::move(pin) : none;
}

std::optional<capacity::Rule> ClusterState::ruleAgainstSurge(const model::Pod& pod) const {
  const auto [known, added] = rulesAgainstSurges_.try_emplace(pod.uid);
  std::size_t steps = 0;
  if (added) known->second = capacity_.ruleAgainstSurge(pod, steps);
  deployments_.addWork(steps / 4);
  return known->second;
}

bool ClusterState::put(const model::Heartbeat& heartbeat, bool fromList) {
  // A list may also be the first news that the node has a Lease at all.
  changes_.note(fromList ? Topic::Kind::Node : Topic::Kind::Heartbeat, heartbeat.node);
  return heartbeats_.put(heartbeat, fromList, now_);
}

void ClusterState::remove(const model::Heartbeat& heartbeat) {
  // A node that is still there keeps the time of its last renewal.
  if (!nodes_.contains(heartbeat.node)) heartbeats_.forget(heartbeat.node);
}

bool ClusterState::setHeartbeatsLive(bool live) {
  if (!heartbeats_.setLive(live, now_)) return false;
  for (const auto& [name, tracked] : nodes_) changes_.note(Topic::Kind::Node, name);
  return true;
}

void ClusterState::finishLeaseRead(const std::string& node) {
  for (const std::string& name : heartbeats_.finishRead(node)) {
    nodes_.contains(name) ? changes_.note(Topic::Kind::Node, name) : heartbeats_.forget(name);
  }
}

void ClusterState::touchAll() {
  for (const auto& [name, tracked] : nodes_) {
    notePolicies(name);
    for (const BoundPolicy* policy : tracked.policies) {
      if (policy->recycles()) changes_.note(Topic::Kind::Recyclable, policy->id);
    }
  }
  for (const auto& [name, count] : markedPods_) changes_.note(Topic::Kind::Pods, name);
  remediations_.touchAll();
  maintenanceLeases_.touchAll();
  forgetPins();
  changes_.note(Topic::Kind::Limits);
}

}  // namespace draino::drain
