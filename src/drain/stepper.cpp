#include "stepper.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "limits.hpp"
#include "notices.hpp"

namespace draino::drain {
namespace {

// A decision takes about a microsecond for each pod, and for each twenty keys and values of the budgets' selectors.
// Past this much work, the node rests for fifty times as long as it took.
constexpr std::size_t kFreeWork = 500;
constexpr std::size_t kWorkPerRestMillisecond = 20;
constexpr std::size_t kSelectorWorkPerPod = 20;
// So that a cluster which scales all day makes about three status writes a second, however many tenants it has.
constexpr model::Duration kNodeCountsGapPerTenant = std::chrono::milliseconds(300);

bool counts(const Footprint& footprint, Count count) {
  return std::ranges::count(footprint, count, &Counter::first) > 0;
}

NodeReport reportOf(const World& world, const TrackedNode& tracked, const Decision& decision) {
  const model::Record* record = world.ownRecord(*tracked.node);
  NodeReport report{
      .name = tracked.name(), .reason = decision.reason, .pods = decision.pods, .awaitsPods = decision.awaitsPods};
  if (decision.rule != nullptr) report.policy = decision.rule->id;
  if (record != nullptr) {
    report.policy = record->policy;
    report.state = record->state;
  }
  Assessment assessment = assess(world, tracked);
  if (assessment.firingDryRun) assessment.firing.push_back(std::move(*assessment.firingDryRun));
  for (Reading& reading : assessment.firing) {
    report.triggered.push_back(reading.rule->id);
    if (reading.rule->id == report.policy) report.triggers = std::move(reading.fired);
  }
  return report;
}

/// Brings what is only kept in memory about a drain in line with its record, which another leader may have written.
void resumeDrain(World& world, TrackedNode& tracked, const Assessment& assessment) {
  const model::Record* record = world.ownRecord(*tracked.node);
  Terminations& terminations = tracked.open->terminations;
  if (record == nullptr || !assessment.owner) return;
  if (record->state == model::NodeState::Draining) {
    terminations.run(world.now.steady);
    if (world.room.booked(tracked.name())) return;
    bookDrain(world, tracked, world.room.place(tracked.name(), podsToMove(world, tracked, *assessment.owner->rule)));
  } else if (record->state == model::NodeState::Blocked && !terminations.known()) {
    for (const PodPtr& pod : world.pods.on(tracked.name())) {
      terminations.presumeRefused(*pod, world.budgets.cover(*pod));
    }
  }
}

}  // namespace

Stepper::Stepper(World& world)
    : world_(world),
      admission_(
          world, [this](TrackedNode& tracked, Decision decision) { commit(tracked, std::move(decision)); },
          [this](TrackedNode& tracked, const Reason& reason) {
            if (std::exchange(tracked.open->report.reason, reason) != reason) touchTenants(tracked);
          }),
      recycler_(world) {}

void Stepper::touchOpen() {
  stale_.insert(world_.openNodes.begin(), world_.openNodes.end());
}

void Stepper::touchDrains() {
  for (const std::string& name : world_.openNodes) {
    const std::optional<model::Record>& record = world_.find(name)->node->record;
    if (record && record->state != model::NodeState::Cordoned) touch(name);
  }
}

void Stepper::touchTenants(const TrackedNode& tracked) {
  for (const Rule* rule : tracked.rules) outbox_.changedTenants.insert(rule->policy->ns);
}

void Stepper::budgetChanged(const std::string& ns) {
  if (const auto found = podCounts_.find(ns); found != podCounts_.end()) {
    for (const auto& [name, pods] : found->second) {
      if (!world_.find(name)->open->report.pods.empty()) touch(name);
    }
  }
  for (const auto& rule : world_.rulebook.of(ns)) recycler_.reconsider(*rule);
  for (const auto& rule : world_.rulebook.of("")) recycler_.reconsider(*rule);
}

void Stepper::protectionsChanged(const std::string& ns) {
  if (const auto found = podCounts_.find(ns); found != podCounts_.end()) {
    for (const auto& [name, pods] : found->second) {
      // One of its pods may stay now, so that the others fit.
      world_.find(name)->open->misfit.reset();
      touch(name);
    }
  }
  for (const auto& rule : world_.rulebook.of("")) recycler_.reconsider(*rule);
}

void Stepper::countPod(const model::Pod& pod, int step) {
  if (!world_.openNodes.contains(pod.node)) return;
  auto& nodes = podCounts_[pod.ns()];
  if ((nodes[pod.node] += step) == 0) nodes.erase(pod.node);
  if (nodes.empty()) podCounts_.erase(pod.ns());
}

void Stepper::closeCase(TrackedNode& tracked) {
  const std::string& name = tracked.name();
  for (const PodPtr& pod : world_.pods.on(name)) countPod(*pod, -1);
  world_.openNodes.erase(name);
  decisions_.cancel(name);
  admission_.dequeue(name);
  tracked.open = nullptr;
}

void Stepper::forget(TrackedNode& tracked) {
  const std::string& name = tracked.name();
  setFootprint(tracked, {});
  if (tracked.open) closeCase(tracked);
  world_.room.setAiling(name, false);
  stale_.erase(name);
  refreshes_.cancel(name);
  admission_.request();
  for (const Rule* rule : tracked.rules) recycler_.reconsider(*rule);
}

void Stepper::refresh() {
  while (const auto name = refreshes_.popDue(world_.now.steady)) touch(*name);
  for (const std::string& name : std::exchange(stale_, {})) {
    if (TrackedNode* tracked = world_.find(name)) refresh(*tracked);
  }
  if (world_.breakers.update(world_.tally, world_.now)) {
    breakersChanged_ = true;
    for (const std::string& name : world_.openNodes) decisions_.hasten(name, world_.now.steady);
    recycler_.reconsiderAll();
  }
  world_.room.expire(world_.now);
}

void Stepper::refresh(TrackedNode& tracked) {
  const std::string& name = tracked.name();
  const Assessment assessment = assess(world_, tracked);
  Alarm alarm = assessment.changesAt;
  tracked.awaitsHeartbeat = assessment.awaitsHeartbeat;
  if (assessment.needsLeaseRead && world_.heartbeats.startRead(name, world_.now.steady)) {
    outbox_.heartbeatsToRead.push_back(name);
  }
  const bool wasTriggered = std::exchange(tracked.triggered, !assessment.firing.empty());
  world_.room.setAiling(name, assessment.ailing);
  updateCase(tracked, assessment, alarm);
  tracked.health = assessment.health;
  setFootprint(tracked, footprintOf(world_, tracked));
  refreshes_.schedule(name, alarm.due);
  if (tracked.open) decisions_.hasten(name, std::max(world_.now.steady, tracked.open->restsUntil));
  if (wasTriggered && tracked.triggered) return;
  for (const Rule* rule : tracked.rules) recycler_.reconsider(*rule);
}

void Stepper::updateCase(TrackedNode& tracked, const Assessment& assessment, Alarm& alarm) {
  const model::Node& node = *tracked.node;
  if (tracked.open) tracked.open->writes.expire(world_.now.steady, alarm);
  const bool needed = tracked.triggered || assessment.firingDryRun || node.record || !node.recordError.empty() ||
                      adopterOf(tracked) != nullptr || hasStrayLabel(tracked) ||
                      (tracked.open && !tracked.open->writes.attempts().empty());
  if (!needed) {
    if (!tracked.open) return;
    closeCase(tracked);
    touchTenants(tracked);
    return;
  }
  if (!tracked.open) {
    tracked.open = std::make_unique<Case>(Case{.openedAt = world_.now.steady, .report = {.name = node.name}});
    world_.openNodes.insert(node.name);
    for (const PodPtr& pod : world_.pods.on(node.name)) countPod(*pod, 1);
  }
  Case& open = *tracked.open;
  const model::Record* record = world_.ownRecord(node);
  const auto keepSince = [&](std::optional<model::Moment>& since, bool holds) {
    since = holds ? since.value_or(world_.now) : std::optional<model::Moment>();
  };
  keepSince(open.healthySince, assessment.allClear() && node.ready());
  keepSince(open.orphanedSince, record != nullptr && !assessment.owner);
  open.uncordonedByAutoscaler &=
      record != nullptr && record->state != model::NodeState::Overridden && !node.unschedulable;
  open.sawUncordon = record != nullptr && !open.uncordonedByAutoscaler && (open.sawUncordon || !node.unschedulable);
  const bool overridden = open.sawUncordon || (record != nullptr && record->state == model::NodeState::Overridden);
  const bool cleared = stepped_ && assessment.owner && assessment.allClear();
  open.clearedSinceOverride = overridden && (open.clearedSinceOverride || cleared);
  if (record == nullptr || !record->drainStartedAt) {
    open.terminations = {};
    open.successWithheld = false;
  }
  if (record == nullptr || record->state != model::NodeState::Draining) open.terminations.halt();
}

void Stepper::setFootprint(TrackedNode& tracked, Footprint footprint) {
  if (counts(footprint, Count::ClusterDrains)) {
    world_.drainingNodes.insert(tracked.name());
  } else {
    world_.drainingNodes.erase(tracked.name());
    world_.room.release(tracked.name());
  }
  if (footprint == tracked.footprint) return;
  for (const Footprint* each : {&footprint, &tracked.footprint}) {
    for (const auto& [count, scope] : *each) {
      if (count == Count::ZoneNodes) world_.breakers.countsChanged(scope);
    }
  }
  // Taking more frees nothing for others, but a new node raises the limits that are shares.
  if (tracked.footprint.empty() || !std::ranges::includes(footprint, tracked.footprint)) admission_.request();
  world_.tally.exchange(tracked.footprint, footprint);
  tracked.footprint = std::move(footprint);
}

Actions Stepper::step(bool mayAct) {
  stepped_ = true;
  refresh();
  Alarm wake;
  if (mayAct) {
    world_.breakers.announce(outbox_.notices);
    publishHandover();
    tellNodeCounts(wake);
    while (const auto name = decisions_.popDue(world_.now.steady)) consider(*world_.find(*name));
    admission_.run();
    recycler_.run(outbox_);
    wake.by(decisions_.nextDue());
    wake.by(admission_.nextRun());
    wake.by(recycler_.nextRun());
  }
  wake.by(refreshes_.nextDue());
  wake.by(world_.breakers.nextReset());
  wake.by(world_.rulebook.nextExpiry());
  wake.by(world_.room.nextExpiry());
  outbox_.wakeAt = wake.due;
  return std::exchange(outbox_, {});
}

void Stepper::tellNodeCounts(Alarm& wake) {
  if (!nodeCountsChanged_ || !wake.passed(nextNodeCounts_, world_.now.steady)) return;
  nodeCountsChanged_ = false;
  nextNodeCounts_ = world_.now.steady + kNodeCountsGapPerTenant * static_cast<int>(world_.rulebook.tenantCount());
  for (std::string& ns : world_.rulebook.tenants()) outbox_.changedTenants.insert(std::move(ns));
}

void Stepper::publishHandover() {
  const bool startsChanged = world_.spacing.takeChanged();
  if (!std::exchange(breakersChanged_, false) && !startsChanged) return;
  model::Handover handover{world_.spacing.toStore(world_.rulebook, world_.now), world_.breakers.trippedZones()};
  if (handover != published_) {
    published_ = handover;
    outbox_.handover = std::move(handover);
  } else if (handover == saved_) {
    world_.spacing.markSaved(saved_.lastDrainStarts);
  }
}

void Stepper::takeOver(const model::Handover& handover) {
  published_ = saved_ = handover;
  world_.spacing.inherit(handover.lastDrainStarts, world_.now);
  for (const std::string& zone : handover.trippedZones) world_.breakers.inherit(zone);
  for (const std::string& name : world_.openNodes) world_.find(name)->open->terminations.halt();
  touchOpen();
  recycler_.reconsiderAll();
}

void Stepper::handoverSaved(const model::Handover& handover) {
  saved_ = handover;
  world_.spacing.markSaved(handover.lastDrainStarts);
  stale_.insert(world_.drainingNodes.begin(), world_.drainingNodes.end());
}

void Stepper::consider(TrackedNode& tracked) {
  const PendingWrites& writes = tracked.open->writes;
  if (Alarm alarm; writes.busy(world_.now.steady, alarm)) {
    admission_.dequeue(tracked.name());
    decisions_.schedule(tracked.name(), alarm.due);
    if (writes.problem().empty()) return;
    NodeReport report = tracked.open->report;
    report.reason = {Why::WriteFailed, writes.problem()};
    setReport(tracked, std::move(report));
    return;
  }
  const Assessment assessment = assess(world_, tracked);
  resumeDrain(world_, tracked, assessment);
  const std::size_t selectorWork = world_.budgets.work();
  Decision decision = decide(world_, tracked, assessment);
  const std::size_t work =
      world_.pods.on(tracked.name()).size() + (world_.budgets.work() - selectorWork) / kSelectorWorkPerPod;
  if (work > kFreeWork) tracked.open->restsUntil = world_.now.steady + model::Duration(work / kWorkPerRestMillisecond);
  if (!decision.takesSlot) return commit(tracked, std::move(decision));
  admission_.enqueue(tracked, decision);
}

void Stepper::commit(TrackedNode& tracked, Decision decision) {
  Case& open = *tracked.open;
  NodeReport report = reportOf(world_, tracked, decision);
  decision.patch ? admission_.dequeue(tracked.name()) : admission_.enqueue(tracked, decision);
  const std::string dryRunCordonFor = decision.wouldCordon ? decision.rule->id : "";
  if (std::exchange(open.dryRunCordonFor, dryRunCordonFor) != dryRunCordonFor) {
    setFootprint(tracked, footprintOf(world_, tracked));
  }
  open.successWithheld |= decision.awaitsPods;
  if (!decision.patch) {
    evict(tracked, decision.evictions, decision.alarm);
    if (decision.alarm.due) decision.alarm.due = std::max(*decision.alarm.due, open.restsUntil);
    decisions_.schedule(tracked.name(), decision.alarm.due);
    const bool over = report.reason.why == Why::Drained || (report.reason.why == Why::Incomplete && !report.awaitsPods);
    if (over && std::exchange(open.successWithheld, false)) noticeSuccess(world_, tracked, report, outbox_.notices);
    return setReport(tracked, std::move(report));
  }
  open.announcement = report.describe();
  // The reason is that of a state which the node is not in yet.
  report.reason = open.report.reason.why == Why::WriteFailed ? open.report.reason
                                                             : Reason{Why::Writing, "its state is being written"};
  report.pods.clear();
  setReport(tracked, std::move(report));
  noticePatchSent(tracked, *decision.patch, outbox_.notices);
  open.writes.sent(*decision.patch);
  setFootprint(tracked, footprintOf(world_, tracked));
  decisions_.cancel(tracked.name());
  outbox_.patches.push_back(std::move(*decision.patch));
}

void Stepper::evict(TrackedNode& tracked, const std::vector<PodVerdict>& due, Alarm& alarm) {
  Terminations& terminations = tracked.open->terminations;
  bool sentAny = false;
  std::set<std::string> claimedBudgets;
  for (const PodVerdict& verdict : due) {
    const model::Pod& pod = *verdict.pod;
    const bool force = verdict.gracePeriod.count() == 0;
    const Budgets::Cover cover = world_.budgets.cover(pod);
    if (terminations.turn(pod, force, cover, world_.now.steady, alarm) < Terminations::Turn::Retry) continue;
    if (evicting_.contains(pod.uid)) continue;
    const bool outrun = cover.spends && !cover.allows && claimedBudgets.contains(cover.stamp);
    if (outrun && terminations.deferToBudget(pod, cover, world_.now.steady)) continue;
    if (!world_.evictionRate.take(world_.now.steady)) {
      // A node that has just had tokens lines up behind those that have not.
      alarm.by(world_.evictionRate.nextAt() + model::Duration(sentAny ? 1 : 0));
      return;
    }
    sentAny = true;
    world_.budgets.claim(pod, cover);
    if (cover.spends && cover.allows) claimedBudgets.insert(cover.stamp);
    terminations.sent(pod, force, cover);
    const model::Record& record = *tracked.node->record;
    evicting_[pod.uid] = {.node = tracked.name(),
                          .policy = record.policy,
                          .message = fmt::format("its node is drained for {}", fmt::join(record.triggers, "; "))};
    outbox_.evictions.push_back({pod.ns(), pod.name, pod.uid, verdict.gracePeriod});
  }
}

void Stepper::setReport(TrackedNode& tracked, NodeReport report) {
  if (report == tracked.open->report) return;
  noticeReport(tracked.open->report, report, outbox_.notices);
  if (report.reason.why == Why::CordonOnly) tracked.open->cordonOnlyFor = report.policy;
  if (report.state != model::NodeState::Cordoned) tracked.open->cordonOnlyFor.clear();
  tracked.open->report = std::move(report);
  touchTenants(tracked);
}

bool Stepper::stillWanted(const model::NodePatch& patch) {
  refresh();
  const TrackedNode* tracked = world_.find(patch.node);
  if (tracked == nullptr || !tracked->open || tracked->node->resourceVersion != patch.resourceVersion) return false;
  const Decision decision = decide(world_, *tracked, assess(world_, *tracked));
  return decision.patch && sameStep(*decision.patch, patch);
}

bool Stepper::stillWanted(const model::Eviction& eviction) {
  refresh();
  const auto sent = evicting_.find(eviction.uid);
  if (sent == evicting_.end()) return recycler_.stillWanted(eviction);
  const TrackedNode* tracked = world_.find(sent->second.node);
  const PodPtr pod = world_.pods.find(sent->second.node, eviction.uid);
  if (tracked == nullptr || !tracked->open || !pod) return false;
  // With this pod alone, or a node's evictions would cost the square of its pods.
  return std::ranges::any_of(decide(world_, *tracked, assess(world_, *tracked), {pod}).evictions,
                             [&](const auto& verdict) {
                               return verdict.pod->uid == eviction.uid && verdict.gracePeriod == eviction.gracePeriod;
                             });
}

void Stepper::finished(const model::NodePatch& patch, const model::Outcome& outcome) {
  TrackedNode* tracked = world_.find(patch.node);
  if (tracked == nullptr || !tracked->open || tracked->node->resourceVersion != patch.resourceVersion) return;
  if (tracked->open->writes.finished(outcome, world_.now.steady)) noticePatchFailed(*tracked, patch, outbox_.notices);
  touch(patch.node);
}

void Stepper::finished(const model::Eviction& eviction, const model::Outcome& outcome) {
  auto sent = evicting_.extract(eviction.uid);
  if (!sent) {
    recycler_.finished(eviction, outcome, outbox_);
    return;
  }
  Notice notice = std::move(sent.mapped());
  touch(notice.node);
  TrackedNode* tracked = world_.find(notice.node);
  const bool accepted = outcome.kind == model::Outcome::Kind::Done;
  // After any other outcome the opening may still be there, and no change of the budget would say so.
  const bool openingGone = accepted || outcome.kind == model::Outcome::Kind::BudgetRefused;
  if (!openingGone && world_.budgets.unclaim(eviction.ns, eviction.uid)) budgetChanged(eviction.ns);
  const bool news = tracked != nullptr && tracked->open &&
                    tracked->open->terminations.finished(eviction.uid, outcome, world_.now.steady);
  if (!news && !accepted) return;
  notice.kind = evictionNotice(eviction, outcome);
  notice.pod = eviction;
  if (!accepted) notice.message = tracked->open->terminations.problem(eviction.uid);
  outbox_.notices.push_back(std::move(notice));
}

}  // namespace draino::drain
