#include "schedule/queues.hpp"

#include "claims/provider_notice.hpp"
#include "gates/holds/replacements.hpp"

namespace draino::drain {

Queues::Queue& Queues::join(const std::string& node, const Name& name, const std::string& policy, ClaimKind kind) {
  const model::Node& known = *service_.cluster.node(node)->node;
  const model::Instant createdAt(known.createdAt.time_since_epoch());
  int timesPostponed = 0;
  for (const model::TurnRecord& turn : known.maintenance.turns) {
    if (name.line == Line::Planned && kind != ClaimKind::Notice && turn.stage == model::TurnStage::Postponed &&
        tenantOf(turn.policy) == name.tenant)
      timesPostponed += turn.timesPostponed;
  }
  const Position position{!known.record,
                          timesPostponed,
                          kind == ClaimKind::Notice ? deadlineOf({service_, node}) : model::WallTime::max(),
                          kind == ClaimKind::Planned ? order_.rankOf(policy, node) : Rank(),
                          name.line == Line::Planned ? createdAt : service_.progressOf(node)->openedAt,
                          node};
  Queue& queue = queues_[name];
  if (queue.nodes.insert(position).second)
    memberships_[node].push_back({name, position, kind == ClaimKind::Planned ? policy : ""});
  return queue;
}

void Queues::offer(const std::string& node, const Offer& offer) {
  join(node, {offer.line, std::string(tenantOf(offer.policy))}, offer.policy, offer.kind);
}

void Queues::rerank(const std::string& node) {
  const auto found = memberships_.find(node);
  if (found == memberships_.end()) return;
  for (auto& [name, position, policy] : found->second) {
    std::set<Position>& nodes = queues_.at(name).nodes;
    nodes.erase(position);
    position.rank = order_.rankOf(policy, node);
    nodes.insert(position);
  }
}

void Queues::enqueue(const std::string& node, const Decision& decision) {
  dequeue(node);
  if (decision.takesSlot()) return offer(node, offerOf(decision));
  for (const auto& [key, reason] : decision.wakeups.queues) {
    const std::string tenant(tenantOf(key.policy));
    Queue& queue = join(node, {lineOf(key.kind, key.effects), tenant, key}, key.policy, key.kind);
    reasonsAreStale_ |= !queue.reason || *queue.reason != reason;
    if (!queue.reason) queue.reason = std::make_shared<Reason>(reason);
    if (reason.why == decision.reason.why && decision.claim && decision.claim.policy->id == key.policy) {
      NodeProgress& progress = *service_.progressOf(node);
      progress.queueReason = queue.reason;
      queue.shownTo.insert(tenant);
      for (const std::string& policy : progress.report.triggered) queue.shownTo.emplace(tenantOf(policy));
    }
  }
}

void Queues::dequeue(const std::string& node) {
  const auto memberships = memberships_.extract(node);
  if (!memberships) return;
  NodeProgress& progress = *service_.progressOf(node);
  if (const auto reason = std::exchange(progress.queueReason, nullptr)) progress.report.reason = *reason;
  for (const auto& [name, position, policy] : memberships.mapped()) {
    const auto queue = queues_.find(name);
    queue->second.nodes.erase(position);
    if (queue->second.nodes.empty()) queues_.erase(queue);
  }
}

std::optional<Reason> Queues::holdOf(const Name& name, const Queue& queue, Alarm& alarm) const {
  if (!name.key) return std::nullopt;
  Wakeups read;
  std::optional<Hold> hold = holdOfQueue({service_, queue.nodes.begin()->node, read}, *name.key);
  if (!hold) return std::nullopt;
  alarm.by(read.alarm.due);
  return std::move(hold->reason);
}

std::vector<std::string> Queues::tenants(Line line) const {
  std::vector<std::string> names;
  for (const auto& [name, queue] : queues_) {
    if (name.line == line && (names.empty() || names.back() != name.tenant)) names.push_back(name.tenant);
  }
  return names;
}

std::set<Queues::Position>::const_iterator Queues::firstFree(const Name& name, const Queue& queue,
                                                             std::set<Position>::const_iterator from) const {
  constexpr int kMostSkipped = 500;
  if (!name.key || name.key->kind != ClaimKind::Planned || !order_.hasSpentBudgets(name.key->policy)) return from;
  for (int skipped = 0; from != queue.nodes.end() && !from->rank.laterWave && skipped < kMostSkipped;
       ++from, ++skipped) {
    if (!order_.needsSpentBudget(name.key->policy, from->node)) return from;
  }
  return queue.nodes.end();
}

std::optional<Queues::Position> Queues::next(Line line, const std::string& tenant, const Position& after) const {
  std::optional<Position> first;
  for (auto each = queues_.lower_bound({line, tenant}); each != queues_.end(); ++each) {
    const auto& [name, queue] = *each;
    if (name.line != line || name.tenant != tenant) break;
    const auto following = firstFree(name, queue, queue.nodes.upper_bound(after));
    if (following == queue.nodes.end() || (first && *first < *following)) continue;
    if (Alarm unused; !holdOf(name, queue, unused)) first = *following;
  }
  return first;
}

void Queues::updateReasons(std::set<std::string>& changed) {
  Alarm opening;
  for (auto& [name, queue] : queues_) {
    std::optional<Reason> hold = holdOf(name, queue, opening);
    if (!hold && name.key && order_.hasSpentBudgets(name.key->policy)) hold = gates::awaitsReplacements();
    if (hold && std::exchange(*queue.reason, *hold) != *hold)
      changed.insert(queue.shownTo.begin(), queue.shownTo.end());
  }
  nextOpening_ = opening.due;
  reasonsAreStale_ = false;
}

}  // namespace draino::drain
