#include "reports/announcer.hpp"

#include <fmt/format.h>

#include <chrono>

#include "draino/model/names.hpp"
#include "draino/model/text.hpp"
#include "phases/state_machine.hpp"
#include "pods/filters.hpp"
#include "reports/failure_news.hpp"
#include "reports/reports.hpp"
#include "types/past_turns.hpp"

namespace draino::drain {
namespace {

using Says = Notice::Kind;

// So that a cluster which scales all day makes about three status writes a second, however many tenants it has.
constexpr model::Duration kNodeCountsGapPerTenant = std::chrono::milliseconds(300);

// Of one namespace on one node. A tenant can bind any number of pods to it.
constexpr std::size_t kMostPodsTold = 110;

constexpr std::string_view kReleasedState = "released";

}  // namespace

Notice& Announcer::tell(Says kind, const model::Node& node, const model::Record* next, std::string message) {
  const std::string policy = next != nullptr ? next->policy : node.record ? node.record->policy : "";
  return outbox_.notices.emplace_back(Notice{kind, node.name, policy, std::move(message)});
}

void Announcer::tellSuccess(const model::Node& node, std::string message) {
  Notice& notice = tell(Says::DrainSucceeded, node, nullptr, std::move(message));
  const model::Moment now = service_.cluster.now();
  if (node.record->drainStartedAt) notice.took = now.steady - now.recall(*node.record->drainStartedAt).steady;
}

void Announcer::decided(const std::string& name, const Decision& decision) {
  const model::Node& node = *service_.cluster.node(name)->node;
  NodeProgress& progress = *service_.progressOf(name);
  NodeReport report = reportOf(node, service_.cluster.ownRecord(node), decision);
  progress.successWithheld |= decision.awaitsPods;
  if (decision.volumesOverdue && !std::exchange(progress.warnedOfVolumes, true)) {
    const std::string timeout = model::formatDuration(service_.cluster.settings().volumeDetachTimeout);
    tell(Says::VolumeDetachTimedOut, node, nullptr,
         fmt::format("volumes are still attached after {} (--volume-detach-timeout); the drain goes on", timeout));
  }
  tellDeadlines(node, decision, progress);
  if (!decision.patch) {
    const bool over = (report.state == model::NodeState::Drained && isOfKind(report.reason.why, {ReasonKind::Drain})) ||
                      (report.reason.why == Why::Incomplete && !report.awaitsPods);
    if (over && std::exchange(progress.successWithheld, false)) tellSuccess(node, report.describe());
    return setReport(progress, std::move(report));
  }
  progress.announcement = report.describe();
  progress.requestLostGrant = requestHasLostGrant({service_, name});
  // The decision's reason is that of a state which the node is not in yet.
  const bool failing = progress.report.reason.why == Why::WriteFailed;
  report.reason = failing ? progress.report.reason : Reason{Why::Writing, "its state is being written"};
  report.pods.clear();
  setReport(progress, std::move(report));
  if (const std::optional<bool> cordons = decision.patch->unschedulable; cordons && progress.writes.problem().empty()) {
    tell(*cordons ? Says::CordonStarting : Says::UncordonStarting, node, decision.patch->record.get(),
         progress.announcement);
  }
}

void Announcer::setReport(NodeProgress& progress, NodeReport report) {
  if (report == progress.report) return;
  const Why why = report.reason.why;
  const Why before = progress.report.reason.why;
  // A node in a long line goes back and forth between limits with every drain ahead of it.
  const auto isLimit = [](Why each) { return isOfKind(each, {ReasonKind::CordonLimit, ReasonKind::DrainLimit}); };
  const bool newHold =
      why != before && isHold(why) && !hasTrait(why, Trait::Quiet) && !(isLimit(why) && isLimit(before));
  const auto say = [&](Says kind) { outbox_.notices.push_back({kind, report.name, report.policy, report.describe()}); };
  // Every node of a roll waits. That is news only where its own pods are the cause, or someone asked for this node.
  const bool awaitsTurn =
      report.planned && !report.state && report.pods.empty() && !model::isRequestPolicy(report.policy);
  const bool damaged = why == Why::DamagedRecord || why == Why::DamagedRequest;
  if (newHold && damaged) say(why == Why::DamagedRecord ? Says::RecordDamaged : Says::RequestDamaged);
  if (newHold && why == Why::DamagedDeadline) say(Says::DeadlineDamaged);
  if (newHold && !damaged && !report.triggered.empty() && (!awaitsTurn || report.notice)) say(Says::DrainHeld);
  if (why == Why::CordonOnly) progress.cordonOnlyFor = report.policy;
  if (report.state != model::NodeState::Cordoned) progress.cordonOnlyFor.clear();
  touchTenants(report.name);
  progress.report = std::move(report);
  service_.listings.set(progress.report);
  touchTenants(progress.report.name);
}

void Announcer::setReason(const std::string& node, const Reason& reason) {
  NodeReport& report = service_.progressOf(node)->report;
  if (std::exchange(report.reason, reason) == reason) return;
  service_.listings.set(report);
  touchTenants(node);
}

void Announcer::patchFailed(const model::NodePatch& patch) {
  Says kind = Says::RecordWriteFailed;
  if (patch.unschedulable) {
    kind = *patch.unschedulable ? Says::CordonFailed : Says::UncordonFailed;
  } else if (patch.record && patch.record->state == model::NodeState::Draining) {
    kind = Says::DrainSchedulingFailed;
  }
  tell(kind, *service_.cluster.node(patch.node)->node, patch.record.get(),
       service_.progressOf(patch.node)->writes.problem());
}

void Announcer::patchApplied(const model::Node& before, const model::Node& after) {
  const NodeProgress& progress = *service_.progressOf(after.name);
  const auto say = [&](Says kind) -> Notice& { return tell(kind, before, after.record.get(), progress.announcement); };
  tellStateChange(before, after);
  if (!before.maintenance.historyError.empty() && after.maintenance.historyError.empty()) {
    tell(Says::HistoryDamaged, before, after.record.get(),
         fmt::format("draino/history could not be read ({}), and starts afresh",
                     model::printable(before.maintenance.historyError)));
  }
  if (const auto& request = before.maintenance.request;
      request && !after.maintenance.request && progress.requestLostGrant) {
    outbox_.notices.push_back({Says::RequestEnded, after.name, model::requestPolicyId(request->ns),
                               "the request has ended, as its namespace is not granted the node or the action"});
  }
  const model::TurnRecord* ended = before.record ? turnOfRecord(after.maintenance.turns, *before.record) : nullptr;
  if (ended != nullptr && ended->stage == model::TurnStage::Postponed)
    tell(Says::TurnPostponed, before, nullptr, progress.announcement);
  if (!after.record) {
    if (!before.record && before.labels.has(model::names::kState) == after.labels.has(model::names::kState)) return;
    say(before.unschedulable && !after.unschedulable ? Says::UncordonSucceeded : Says::NodeReleased);
    return;
  }
  if (!before.unschedulable && (!before.record || (after.unschedulable && progress.uncordonedByAutoscaler))) {
    say(Says::CordonSucceeded).took = service_.cluster.now().steady - progress.openedAt;
  }
  const model::Record& record = *after.record;
  const bool skipsNoMore = isDraining(record.state) && progress.cordonOnlyFor == record.policy;
  if (!before.record || before.record->policy != record.policy || skipsNoMore) {
    const BoundPolicy* owner = kindOf(record) == ClaimKind::Request
                                   ? service_.cluster.node(after.name)->requestSettings.get()
                                   : service_.cluster.policies().find(record.policy);
    if (owner != nullptr && !owner->spec->skipDrain && record.state != model::NodeState::Drained)
      say(Says::DrainScheduled);
  }
  const Moves moves = movesOf(before.record.get(), &record).value_or(Moves());
  // That an action starts on a dead node says all that there is to say of its drain.
  const Transition* move = moves.stage != nullptr && moves.stage->notice ? moves.stage : moves.state;
  const std::optional<Says> kind = move == nullptr ? std::nullopt : move->notice;
  if (kind && kind != Says::DrainSucceeded) say(*kind);
  if (kind == Says::DrainSucceeded && !progress.successWithheld) tellSuccess(after, progress.announcement);
  if (record.quarantined &&
      !(before.record && before.record->quarantined && before.record->cordonedAt == record.cordonedAt)) {
    tell(Says::NodeQuarantined, after, nullptr,
         "it is cordoned for a fault too often, and stays out of service until drainoctl release");
  }
  const bool wasDraining = before.record && before.record->drainStartedAt == record.drainStartedAt;
  if (record.drainStartedAt && !wasDraining && service_.cluster.settings().protectionLimit) {
    tellPods(Says::ProtectionExpires, after, [](const PodVerdict& verdict) { return !verdict.limitText.empty(); });
  }
  if (record.state == model::NodeState::Incomplete && moves.state != nullptr) {
    say(Says::DrainIncomplete);
    tellPods(Says::DrainIncomplete, after,
             [](const PodVerdict& verdict) { return verdict.action != PodAction::Evict; });
  }
}

void Announcer::tellStateChange(const model::Node& before, const model::Node& after) {
  const auto standing = [](const model::Rare<model::Record>& record) {
    return record ? std::pair(model::toString(record->state), record->step) : std::pair(kReleasedState, std::string());
  };
  auto [state, step] = standing(after.record);
  if (standing(before.record) == standing(after.record)) return;
  const std::string failure = idOfFailedRepair(after);
  outbox_.stateChanges.push_back({failure.empty() ? after.uid + '-' + after.resourceVersion : failure, after.name,
                                  (after.record ? after.record : before.record)->policy, std::string(state),
                                  std::move(step), service_.progressOf(after.name)->announcement});
}

void Announcer::nodeGone(const model::Node& node) {
  if (const model::Record* record = service_.cluster.ownRecord(node)) {
    outbox_.stateChanges.push_back(
        {node.uid + "-deleted", node.name, record->policy, "deleted", "", "its Node is gone"});
  }
}

void Announcer::tellPods(Says kind, const model::Node& node, bool (*concerns)(const PodVerdict&)) {
  const NodeView view(service_, node.name);
  const Claim owner = readClaims(view).owner;
  if (!owner) return;
  std::map<std::string, std::size_t> told;
  for (const PodVerdict& verdict : judgePods(view, owner)) {
    const model::Pod& pod = *verdict.pod;
    if (!verdict.occupies || !concerns(verdict) || ++told[pod.ns()] > kMostPodsTold) continue;
    const std::string message =
        fmt::format("node {} is being drained, and this pod stays: {}", node.name, verdict.reasonForOwner());
    tell(kind, node, nullptr, message).pod = model::Eviction{pod.ns(), pod.name, pod.uid};
  }
}

// A new leader tells them again, since the last may have died before it could.
void Announcer::tellDeadlines(const model::Node& node, const Decision& decision, NodeProgress& progress) {
  if (decision.finishing.empty()) return;
  std::map<std::string, std::size_t> told;
  const std::map<model::Uid, model::WallTime> before = std::exchange(progress.toldDeadlines, {});
  for (const auto& [pod, deadline] : decision.finishing) {
    if (++told[pod->ns()] > kMostPodsTold) continue;
    progress.toldDeadlines[pod->uid] = deadline;
    if (before.contains(pod->uid) && before.at(pod->uid) == deadline) continue;
    const std::string message =
        fmt::format("node {} is cordoned for planned work, and this pod is evicted unless it has finished by {}",
                    node.name, model::formatTimestamp(deadline));
    tell(Says::EvictionDeadline, node, nullptr, message).pod = model::Eviction{pod->ns(), pod->name, pod->uid};
  }
}

void Announcer::touchTenants(const std::string& node) {
  for (const BoundPolicy* policy : service_.cluster.node(node)->policies)
    outbox_.changedTenants.insert(policy->spec->ns);
  const NodeReport& report = service_.progressOf(node)->report;
  outbox_.changedTenants.emplace(tenantOf(report.policy));
  if (!report.triggered.empty()) outbox_.changedTenants.emplace(tenantOf(report.triggered.front()));
}

void Announcer::tellNodeCounts(Alarm& wake) {
  const model::Instant now = service_.cluster.now().steady;
  if (!nodeCountsChanged_ || !wake.passed(nextNodeCounts_, now)) return;
  nodeCountsChanged_ = false;
  const std::vector<std::string> tenants = service_.cluster.policies().tenants();
  nextNodeCounts_ = now + kNodeCountsGapPerTenant * static_cast<int>(tenants.size());
  outbox_.changedTenants.insert(tenants.begin(), tenants.end());
}

}  // namespace draino::drain
