#include "writers/repairer.hpp"

#include <algorithm>

#include "draino/model/text.hpp"
#include "phases/states/withdrawn.hpp"

namespace draino::drain {
namespace {

/// What the running action still needs sent, if that may be sent now.
std::optional<model::RepairCall> callOfAction(const NodeView& view, const Claims& claims) {
  using Kind = model::RepairCall::Kind;
  const policy::Action* action = runningAction(view);
  if (action == nullptr || (!action->create && !action->deleteNode)) return std::nullopt;
  // Whoever can annotate the node can write its record, so all that let the action start is checked again.
  const model::Node& node = view.node();
  if (phases::reasonToWithdraw(view, claims, *action) || !node.unschedulable || node.deleting ||
      node.maintenance.releaseRequested || view.progress().sawUncordon || handsOff(view) ||
      !isSafeToRepair(view, *phases::actorOf(view, claims, *action).policy) ||
      reviewRepair(view, claims).stage != model::stages::kRunning) {
    return std::nullopt;
  }
  if (action->deleteNode)
    return model::RepairCall{Kind::DeleteNode, node.name, node.uid, action->name, repairIdOf(view)};
  if (view.record()->repair->created || remediationOf(view, *action) != nullptr ||
      view.remediations().accessTo(action->create->madeKind()) != Access::Current) {
    return std::nullopt;
  }
  return model::RepairCall{Kind::CreateRemediation, node.name, {}, action->name, repairIdOf(view)};
}

}  // namespace

void Repairer::wake(const std::string& node) {
  const NodeProgress* progress = service_.progressOf(node);
  const TrackedNode* tracked = service_.cluster.node(node);
  const bool repaired =
      progress != nullptr && tracked != nullptr && tracked->node->record && tracked->node->record->repair;
  if (repaired || watched_.contains(node) || !service_.cluster.remediations().on(node).empty()) {
    due_.hasten(node, now());
  } else {
    // A standby never runs.
    due_.cancel(node);
  }
}

void Repairer::run() {
  while (const std::optional<std::string> node = due_.popDue(now())) reconcile(*node);
}

void Repairer::reconcile(const std::string& node) {
  const auto last = sent_.find(node);
  if (last != sent_.end() && last->second.inFlight) return;
  Wakeups wakeups;
  const std::optional<model::RepairCall> call = nextCall(node, wakeups);
  const bool same = call && last != sent_.end() && last->second.call == *call;
  if (call && (!same || wakeups.alarm.passed(last->second.againAt, now()))) {
    sent_[node] = {.call = *call, .failures = same ? last->second.failures : 0};
    outbox_.repairCalls.push_back(*call);
  } else if (!call && wakeups.topics.empty()) {
    sent_.erase(node);
  }
  if (wakeups.topics.empty() && !sent_.contains(node)) {
    watched_.erase(node);
  } else {
    watched_.insert(node);
  }
  due_.schedule(node, wakeups.alarm.due == model::Instant::max() ? std::nullopt : wakeups.alarm.due);
  service_.subscriptions.set({Subscriber::Kind::Repairs, node}, std::move(wakeups.topics));
}

std::optional<model::RepairCall> Repairer::nextCall(const std::string& node, Wakeups& wakeups) const {
  if (service_.cluster.settings().defaults.dryRun) return std::nullopt;
  if (service_.progressOf(node) != nullptr) {
    const NodeView view(service_, node, wakeups);
    // The repair goes first: a call that keeps failing must not hold it up.
    if (auto call = runningAction(view) != nullptr ? callOfAction(view, readClaims(view)) : std::nullopt) return call;
  }
  for (const auto& [kind, remediation] : service_.cluster.remediations().on(node)) {
    if (auto call = cleanUp(remediation)) return call;
  }
  return std::nullopt;
}

// Deleting a remediation tells its remediator that the node is well. So one that did not work is only marked, and stays
// until the node is repaired or its cordon ends, or until the next action needs its name.
std::optional<model::RepairCall> Repairer::cleanUp(const model::Remediation& remediation) const {
  using Kind = model::RepairCall::Kind;
  const ClusterState& cluster = service_.cluster;
  const policy::Settings& settings = cluster.settings();
  const TrackedNode* tracked = cluster.node(remediation.node);
  if (remediation.deleting || !remediation.repairId.starts_with(repairIdPrefix(settings)) ||
      cluster.remediations().accessTo(remediation.kind) != Access::Current ||
      (tracked != nullptr && (tracked->node->ignored || !tracked->node->recordError.empty()))) {
    return std::nullopt;
  }
  const auto makesIt = [&](const policy::Action& action) {
    return action.create && action.create->madeKind() == remediation.kind;
  };
  const auto call = [&](Kind kind) {
    return model::RepairCall{kind, remediation.node, remediation.uid,
                             std::ranges::find_if(settings.actions, makesIt)->name};
  };
  const model::Record* record = tracked == nullptr ? nullptr : cluster.ownRecord(*tracked->node);
  if (record == nullptr || !record->awaitsRepair() ||
      !remediation.repairId.starts_with(repairIdPrefix(settings, *record))) {
    return call(Kind::DeleteRemediation);
  }
  const std::string& last = record->repair->actions.back();
  if (record->isActing()) {
    if (remediation.repairId == repairIdPrefix(settings, *record) + last) return std::nullopt;
    if (settings.action(last) != nullptr && makesIt(*settings.action(last))) return call(Kind::DeleteRemediation);
  }
  return remediation.timedOut ? std::nullopt : std::optional(call(Kind::TimeOutRemediation));
}

bool Repairer::stillWanted(const model::RepairCall& call) const {
  Wakeups unused;
  return nextCall(call.node, unused) == call;
}

void Repairer::finished(const model::RepairCall& call, const model::Outcome& outcome) {
  using namespace std::chrono_literals;
  using Kind = model::Outcome::Kind;
  Sent& sent = sent_.at(call.node);
  sent.inFlight = false;
  due_.hasten(call.node, now());
  const bool creates = call.kind == model::RepairCall::Kind::CreateRemediation;
  if (outcome.kind == Kind::Done) {
    // If the watch never shows a remediation, it has been and gone. The other calls cannot do anything twice.
    sent.againAt = creates ? model::Instant::max() : now() + 1min;
    return;
  }
  sent.againAt = now() + std::max(doubled(250ms, sent.failures++, 1min), outcome.retryAfter);
  const bool refused = outcome.lasting || (creates && outcome.kind == Kind::Gone);
  if (!refused) return;
  if (call.repairId.empty()) {
    if (sent.failures == 1)
      outbox_.notices.push_back({Notice::Kind::RemediationWriteFailed, call.node, "", outcome.message});
  } else if (NodeProgress* progress = service_.progressOf(call.node)) {
    progress->refusedRepair = {call.repairId, model::printable(outcome.message, 400)};
    service_.changes.note(Topic::Kind::Node, call.node);
  }
}

}  // namespace draino::drain
