#include "writers/repairer.hpp"

#include <algorithm>

#include "draino/model/text.hpp"
#include "phases/states/withdrawn.hpp"
#include "writers/lease_calls.hpp"

namespace draino::drain {
namespace {

/// Older releases of fence-agents-remediation never take their finalizer off once the node is gone. So the
/// remediations of earlier actions are given a moment to go first.
bool awaitsOwnRemediations(const NodeView& view, const policy::Action& action) {
  const auto isOwn = [&](const auto& entry) {
    return entry.second.repairId.starts_with(repairIdPrefix(view.settings()));
  };
  const model::Duration patience = std::min<model::Duration>(std::chrono::minutes(1), action.timeout / 2);
  return std::ranges::any_of(view.remediations().on(view.node().name), isOwn) &&
         !view.passed(view.tracked().actionSince.steady + patience);
}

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
  if (action->deleteNode) {
    if (awaitsOwnRemediations(view, *action)) return std::nullopt;
    return model::RepairCall{Kind::DeleteNode, node.name, node.uid, action->name, repairIdOf(view)};
  }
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
  if (repaired || watched_.contains(node) || !service_.cluster.remediations().on(node).empty() ||
      service_.cluster.maintenanceLeases().of(node) != nullptr) {
    due_.hasten(node, now());
  } else {
    // A standby never runs.
    due_.cancel(node);
  }
}

void Repairer::decided(const std::string& node) {
  const bool awaitsLease = service_.progressOf(node)->report.reason.why == Why::AwaitingLease;
  if (awaitsLease) watched_.insert(node);
  if (awaitsLease || service_.cluster.maintenanceLeases().of(node) != nullptr) wake(node);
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
  bool keepsLease = false;
  if (service_.progressOf(node) != nullptr) {
    const NodeView view(service_, node, wakeups);
    // The repair goes first: a call that keeps failing must not hold it up.
    if (auto call = runningAction(view) != nullptr ? callOfAction(view, readClaims(view)) : std::nullopt) return call;
    keepsLease = wantsLease(view);
    if (auto call = keepsLease ? callToTakeLease(view) : std::nullopt) return call;
  }
  for (const auto& [key, remediation] : service_.cluster.remediations().on(node)) {
    if (auto call = cleanUp(remediation)) return call;
  }
  return keepsLease ? std::nullopt : callToReleaseLease(service_.cluster, node);
}

// Deleting a remediation tells its remediator that the node is well. So one that did not work is only marked, and stays
// until the node is repaired or its cordon ends, or until the next action needs its name or deletes the node.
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
    return model::RepairCall{.kind = kind,
                             .node = remediation.node,
                             .uid = remediation.uid,
                             .action = std::ranges::find_if(settings.actions, makesIt)->name,
                             .name = remediation.name};
  };
  const model::Record* record = tracked == nullptr ? nullptr : cluster.ownRecord(*tracked->node);
  if (record == nullptr || !record->awaitsRepair() ||
      !remediation.repairId.starts_with(repairIdPrefix(settings, *record))) {
    return call(Kind::DeleteRemediation);
  }
  const std::string& last = record->repair->actions.back();
  if (record->isActing()) {
    if (remediation.repairId == repairIdPrefix(settings, *record) + last) return std::nullopt;
    const policy::Action* running = settings.action(last);
    if (running != nullptr && (makesIt(*running) || running->deleteNode)) return call(Kind::DeleteRemediation);
  }
  return remediation.timedOut ? std::nullopt : std::optional(call(Kind::TimeOutRemediation));
}

void Repairer::goOnWithoutLease(const std::string& node, const std::string& refusal) {
  NodeProgress* progress = service_.progressOf(node);
  const model::Record* record = progress == nullptr ? nullptr : NodeView(service_, node).record();
  if (record == nullptr) return;
  progress->leaseRefusedFor = record->cordonedAt;
  service_.changes.note(Topic::Kind::Node, node);
  outbox_.notices.push_back({Notice::Kind::MaintenanceLeaseFailed, node, record->policy,
                             "the action goes on without the node's maintenance Lease: " + refusal});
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
    sent.againAt = creates ? model::Instant::max() : now() + (call.isAboutLease() ? 5s : 60s);
    return;
  }
  sent.againAt = now() + std::max(doubled(250ms, sent.failures++, 1min), outcome.retryAfter);
  const bool posts = creates || (call.isAboutLease() && call.resourceVersion.empty());
  const bool refused = outcome.lasting || (posts && outcome.kind == Kind::Gone);
  if (!refused) return;
  if (call.kind == model::RepairCall::Kind::TakeLease) {
    goOnWithoutLease(call.node, outcome.message);
  } else if (call.repairId.empty()) {
    using enum Notice::Kind;
    if (sent.failures == 1)
      outbox_.notices.push_back(
          {call.isAboutLease() ? MaintenanceLeaseFailed : RemediationWriteFailed, call.node, "", outcome.message});
  } else if (NodeProgress* progress = service_.progressOf(call.node)) {
    progress->refusedRepair = {call.repairId, model::printable(outcome.message, 400)};
    service_.changes.note(Topic::Kind::Node, call.node);
  }
}

}  // namespace draino::drain
