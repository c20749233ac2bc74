#include "slots/slot_queues.hpp"

#include <algorithm>

#include "gates/gates.hpp"

namespace draino::drain {
namespace {

SlotKind slotKindOf(Step step) {
  if (step == Step::Cordon) return SlotKind::Cordon;
  const bool planned = step == Step::StartPlanned || step == Step::TakeForPlanned || step == Step::PlannedSlot;
  return planned ? SlotKind::Planned : SlotKind::Drain;
}

}  // namespace

SlotQueues::Queue& SlotQueues::join(const std::string& node, const Name& name) {
  const model::Instant createdAt(service_.cluster.node(node)->node->createdAt.time_since_epoch());
  const Position position{name.kind == SlotKind::Planned ? createdAt : service_.progressOf(node)->openedAt, node};
  Queue& queue = queues_[name];
  if (queue.nodes.insert(position).second) memberships_[node].emplace_back(name, position);
  return queue;
}

void SlotQueues::offer(const std::string& node, SlotKind kind, const std::string& tenant) {
  join(node, {kind, tenant});
}

void SlotQueues::enqueue(const std::string& node, const Decision& decision) {
  dequeue(node);
  if (decision.takesSlot) return offer(node, *decision.takesSlot, decision.policy->spec->ns);
  for (const SlotWait& wait : decision.wakeups.slots) {
    const SlotKind kind = slotKindOf(wait.step);
    const std::string tenant(tenantOf(wait.policy));
    const bool controlPlane = kind != SlotKind::Drain && service_.cluster.node(node)->isControlPlane();
    Queue& queue = join(node, {kind, tenant, wait.step, wait.policy, controlPlane});
    reasonsAreStale_ |= !queue.reason || *queue.reason != wait.reason;
    if (!queue.reason) queue.reason = std::make_shared<Reason>(wait.reason);
    if (wait.reason.why == decision.reason.why && decision.policy != nullptr && decision.policy->id == wait.policy) {
      NodeProgress& progress = *service_.progressOf(node);
      progress.queueReason = queue.reason;
      queue.shownTo.insert(tenant);
      for (const std::string& policy : progress.report.triggered) queue.shownTo.emplace(tenantOf(policy));
    }
    // What an unsettled patch has taken may let this node pass a limit that holds the rest of the queue.
    if (!service_.progressOf(node)->writes.attempts().empty()) offer(node, kind, tenant);
  }
}

void SlotQueues::dequeue(const std::string& node) {
  const auto memberships = memberships_.extract(node);
  if (!memberships) return;
  NodeProgress& progress = *service_.progressOf(node);
  if (const auto reason = std::exchange(progress.queueReason, nullptr)) progress.report.reason = *reason;
  for (const auto& [name, position] : memberships.mapped()) {
    const auto queue = queues_.find(name);
    queue->second.nodes.erase(position);
    if (queue->second.nodes.empty()) queues_.erase(queue);
  }
}

std::optional<Reason> SlotQueues::holdOf(const Name& name, const Queue& queue, Alarm& alarm) const {
  if (!name.step) return std::nullopt;
  Wakeups unused;
  const NodeView view = NodeView(service_, queue.nodes.begin()->second, unused).withoutOwnUsage();
  const BoundPolicy* policy = view.policyNamed(name.policy);
  std::optional<Hold> hold = policy == nullptr ? std::nullopt : checkLimits(view, *policy, *name.step);
  if (!hold) return std::nullopt;
  alarm.by(hold->endsOn.alarm.due);
  return std::move(hold->reason);
}

std::vector<std::string> SlotQueues::tenants(SlotKind kind) const {
  std::vector<std::string> names;
  for (const auto& [name, queue] : queues_) {
    if (name.kind == kind && (names.empty() || names.back() != name.tenant)) names.push_back(name.tenant);
  }
  return names;
}

std::optional<SlotQueues::Position> SlotQueues::next(SlotKind kind, const std::string& tenant,
                                                     const Position& after) const {
  std::optional<Position> first;
  for (auto each = queues_.lower_bound({kind, tenant}); each != queues_.end(); ++each) {
    const auto& [name, queue] = *each;
    if (name.kind != kind || name.tenant != tenant) break;
    const auto following = queue.nodes.upper_bound(after);
    if (following == queue.nodes.end() || (first && *first < *following)) continue;
    if (Alarm unused; !holdOf(name, queue, unused)) first = *following;
  }
  return first;
}

void SlotQueues::updateReasons(std::set<std::string>& changed) {
  Alarm opening;
  for (auto& [name, queue] : queues_) {
    const std::optional<Reason> hold = holdOf(name, queue, opening);
    if (hold && std::exchange(*queue.reason, *hold) != *hold)
      changed.insert(queue.shownTo.begin(), queue.shownTo.end());
  }
  nextOpening_ = opening.due;
  reasonsAreStale_ = false;
}

}  // namespace draino::drain
