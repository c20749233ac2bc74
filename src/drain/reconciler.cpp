#include "reconciler.hpp"

#include <algorithm>
#include <cassert>
#include <iterator>

#include "gangs/gang_node.hpp"
#include "gates/holds/load_balancers.hpp"
#include "gates/short_of_time.hpp"
#include "phases/observe.hpp"
#include "pods/spent_budgets.hpp"
#include "schedule/usage.hpp"
#include "state/work_meter.hpp"
#include "turns/gang_turn.hpp"
#include "turns/waves.hpp"

namespace draino::drain {

Actions Reconciler::run(bool mayAct) {
  hasRun_ = true;
  turns_.setActing(mayAct);
  Alarm next;
  if (cluster_.matchMore()) next.by(now());
  service_.rolls.beginDue();
  next.by(service_.alerts.forgetOld(now()));
  refreshWoken();
  if (mayAct) {
    service_.rolls.update(service_.counters);
    service_.breakers.announce(outbox_.notices);
    announcer_.tellNodeCounts(next);
    outbox_.handover = handover_.takeUpdate();
    while (const auto node = decisions_.popDue(now())) reconcile(*node);
    wake();
    scheduler_.run();
    recycler_.run();
    wake();
    pods_.run();
    wake();
    tainter_.run();
    repairer_.run();
    failureNews_.run();
    if (!woken_.empty()) next.by(now());
    next.by(decisions_.nextDue());
    next.by(scheduler_.nextRun());
    next.by(recycler_.nextRun());
    next.by(pods_.nextRun());
    next.by(tainter_.nextRun());
    next.by(repairer_.nextRun());
    next.by(turns_.nextRun());
  }
  next.by(refreshes_.nextDue());
  next.by(gangs_.nextRun());
  next.by(service_.rolls.nextBegin());
  next.by(cluster_.nextExpiry());
  next.by(service_.breakers.nextReset());
  next.by(service_.reservations.nextExpiry());
  outbox_.wakeAt = next.due;
  return std::exchange(outbox_, {});
}

// The one place where a change wakes anything.
void Reconciler::wake() {
  for (const auto& [topic, from] : service_.changes.take()) {
    switch (topic.kind) {
      case Topic::Kind::Node:
        woken_.insert(topic.name);
        repairer_.wake(topic.name);
        [[fallthrough]];
      case Topic::Kind::Pods: pods_.wake(topic.name); break;
      case Topic::Kind::Recyclable: recycler_.wake(topic.name, from); break;
      case Topic::Kind::MaintenanceLease:
      case Topic::Kind::Remediations: repairer_.wake(topic.name); break;
      case Topic::Kind::Failures: failureNews_.wake(); break;
      case Topic::Kind::GangNodes: gangs_.wake(topic.name); break;
      case Topic::Kind::Namespace:
        service_.rolls.review(topic.name);
        failureNews_.wake();
        [[fallthrough]];
      case Topic::Kind::Selection: outbox_.changedTenants.insert(topic.name); break;
      case Topic::Kind::NodeCounts:
        announcer_.nodeCountsChanged();
        failureNews_.wake();
        [[fallthrough]];
      case Topic::Kind::Roll:
      case Topic::Kind::Limits: scheduler_.request(); break;
      case Topic::Kind::Workload:
      case Topic::Kind::Budget:
      case Topic::Kind::Pdbs: scheduler_.budgetsChanged(); break;
      case Topic::Kind::Room: capacity_.roomChanged(capacity::RoomChange::MoreRoom); break;
      case Topic::Kind::Neighbours: capacity_.roomChanged(capacity::RoomChange::Neighbours); break;
      default: break;
    }
    for (const Subscriber& subscriber : service_.subscriptions.to(topic)) wake(subscriber);
  }
}

void Reconciler::wake(const Subscriber& subscriber) {
  if (subscriber.kind == Subscriber::Kind::Recycling) return recycler_.wake(subscriber.name);
  if (subscriber.kind == Subscriber::Kind::Pods) return pods_.wake(subscriber.name);
  if (subscriber.kind == Subscriber::Kind::Repairs) return repairer_.wake(subscriber.name);
  if (subscriber.kind == Subscriber::Kind::GoneNode) return turns_.wake(subscriber.name);
  if (subscriber.kind == Subscriber::Kind::Gangs) return gangs_.wake(subscriber.name);
  if (subscriber.kind == Subscriber::Kind::Placement) service_.progressOf(subscriber.name)->misfit.reset();
  woken_.insert(subscriber.name);
}

void Reconciler::refreshWoken() {
  while (const auto node = refreshes_.popDue(now())) woken_.insert(*node);
  // Should two counts ever undo each other, the service must still get to write, and to answer.
  int roundsLeft = 1000;
  do {
    wake();
    for (const std::string& node : std::exchange(woken_, {})) {
      if (service_.nodes.contains(node)) refresh(node);
    }
    turns_.run();
    service_.breakers.update(service_.counters, cluster_.now());
    service_.reservations.expire();
    cluster_.timePendingPods();
    // Only from nodes that are up to date.
    if (service_.changes.empty()) gangs_.run();
  } while (!service_.changes.empty() && --roundsLeft > 0);
}

void Reconciler::refresh(const std::string& node) {
  ReconciledNode& reconciled = service_.nodes.at(node);
  std::unique_ptr<NodeProgress>& progress = reconciled.progress;
  Wakeups wakeups;
  const NodeView view(service_, node, wakeups);
  const Claims claims = readClaims(view);
  if (claims.needsLeaseRead && cluster_.startLeaseRead(node)) outbox_.heartbeatsToRead.push_back(node);
  const bool wasTriggered = std::exchange(reconciled.triggered, !claims.faults.empty());
  reconciled.drainsForFault =
      std::ranges::any_of(claims.faults, [](const Claim& each) { return !each.kept && !each.settings().skipDrain; });
  reconciled.health = healthOf(view, claims);
  const model::Turns turns = currentTurns(view, claims);
  reconciled.counts = countsOf(view, claims, turns);
  if (progress) progress->writes.expire(now(), wakeups.alarm);
  turns_.nodeRefreshed(view, turns);
  service_.settled.set(node, settledOn(view, claims, turns));
  service_.gangTurns.set(node, partsOf(view, claims, turns));
  service_.reservations.setUnwell(node, claims.unwell);
  tainter_.review(view, claims);

  if (needsDecision(view, claims, turns) || (progress && !progress->writes.attempts().empty())) {
    if (!progress) progress = std::make_unique<NodeProgress>(NodeProgress{.openedAt = now(), .report = {.name = node}});
    service_.inProgress.insert(node);
    observe(view, claims, hasRun_, *progress);
    if (view.record() != nullptr && view.record()->repair) repairer_.wake(node);
    decisions_.hasten(node, std::max(now(), progress->restsUntil));
  } else if (progress) {
    closeProgress(node);
  }
  service_.gangPlans.setNode(node, gangNodeOf(view, claims, turns));
  countUsage(view);
  refreshes_.schedule(node, wakeups.alarm.due);
  service_.subscriptions.set({Subscriber::Kind::Triggers, node}, std::move(wakeups.topics));
  if (wasTriggered && reconciled.triggered) return;
  for (const BoundPolicy* policy : view.policies()) {
    if (policy->recycles()) service_.changes.note(Topic::Kind::Recyclable, policy->id);
  }
}

void Reconciler::closeProgress(const std::string& node) {
  announcer_.touchTenants(node);
  service_.subscriptions.set({Subscriber::Kind::Decision, node}, {});
  service_.subscriptions.set({Subscriber::Kind::Placement, node}, {});
  decisions_.cancel(node);
  scheduler_.forget(node);
  service_.inProgress.erase(node);
  service_.listings.erase(node);
  service_.nodes.at(node).progress = nullptr;
}

void Reconciler::countUsage(const NodeView& view) {
  const std::string& node = view.node().name;
  Usage usage = usageOf(view, service_.nodes.at(node).health, service_.nodes.at(node).counts);
  // A drain that has given up its slot still needs its room.
  if (!countsFor(usage, Count::ClusterDrains) && !isDraining(view.state())) service_.reservations.release(node);
  if (!countsFor(usage, Count::ClusterDrains))
    countsFor(usage, Count::PolicyTurns) ? service_.budgetUse.drainStops(node) : service_.budgetUse.turnEnds(node);
  setUsage(service_.nodes.at(node).usage, std::move(usage));
}

void Reconciler::setUsage(Usage& before, Usage usage) {
  if (usage == before) return;
  Usage changed;
  std::ranges::set_symmetric_difference(usage, before, std::back_inserter(changed));
  for (const auto& [count, scope] : changed) {
    if (count == Count::ZoneNodes || count == Count::ZoneUnhealthy) service_.breakers.countsChanged(scope);
    if (count == Count::PolicyDue) service_.changes.note(Topic::Kind::GangNodes, scope);
    if (count == Count::RollNodes) service_.rolls.review(tenantOfStart(scope));
    if (isShownInStatus(count)) outbox_.changedTenants.insert(tenantOfStart(scope));
  }
  service_.counters.exchange(before, usage);
  before = std::move(usage);
}

void Reconciler::reconcile(const std::string& node) {
  NodeProgress& progress = *service_.progressOf(node);
  if (Alarm alarm; progress.writes.busy(now(), alarm)) {
    scheduler_.dequeue(node);
    decisions_.schedule(node, alarm.due);
    if (!progress.writes.problem().empty()) announcer_.setReason(node, {Why::WriteFailed, progress.writes.problem()});
    return;
  }
  resumeDrain(node, progress);
  const WorkMeter meter(cluster_);
  Decision decision = decide(service_, node);
  progress.restsUntil = now() + meter.restAfter(cluster_.pods().on(node).size());
  decision.takesSlot() ? scheduler_.enqueue(node, decision) : commit(node, std::move(decision));
}

// Brings what is only kept in memory about a drain in line with its record, which another leader may have written.
void Reconciler::resumeDrain(const std::string& node, NodeProgress& progress) {
  const NodeView view(service_, node);
  const Claim owner = isUnderway(view.state()) ? readClaims(view).owner : Claim();
  if (!owner) return;
  if (isDraining(view.state())) capacity_.reserveIfNeeded(node, owner);
  if (!progress.evictions.known()) {
    for (const PodPtr& pod : view.pods()) {
      if (pod->deleteBy && !view.passed(*pod->deleteBy)) service_.evictedPods.accepted(*pod);
    }
  }
  if (view.holdsDrainSlot()) {
    if (!owner.work().urgent && !view.usesBudgets()) service_.budgetUse.drainStarts(node, budgetsWanted(view, owner));
    if (!gates::loadBalancers(view, owner) || isShortOfTime(view, owner)) progress.evictions.run(now());
  } else if (const GangPlanPtr plan = view.gangPlan(owner.policy->id); plan && isDraining(view.state())) {
    // Its pods have yet to be tried, and a gang's could not be before now.
    if (!progress.evictions.known()) progress.evictions.run(now());
    for (const auto& [gang, since] : plan->leaving) progress.evictions.restartClockFrom(since);
  } else if (!progress.evictions.known()) {
    for (const PodPtr& pod : view.pods()) progress.evictions.presumeRefused(*pod, view.pdbCheck(*pod));
    // A drain that waits for owners is not blocked, so its clock starts anew.
    if (view.state() == model::NodeState::AwaitingOwners) progress.evictions.restartClock(now());
  }
}

void Reconciler::commit(const std::string& node, Decision decision) {
  ReconciledNode& reconciled = service_.nodes.at(node);
  NodeProgress& progress = *reconciled.progress;
  const NodeView view(service_, node, decision.wakeups);
  scheduler_.dequeue(node);
  announcer_.decided(node, decision);
  progress.dryRunCordonFor = decision.wouldCordon ? decision.claim.policy->id : "";
  if (decision.awaitsVolumes && !progress.awaitsVolumesSince) progress.awaitsVolumesSince = cluster_.now();
  for (model::PodPatch& patch : decision.podPatches) patcher_.begin(view, std::move(patch));
  if (decision.patch) {
    assert(!progress.writes.inFlight() && decision.patch->resourceVersion == view.node().resourceVersion);
    if (decision.effects.has(Effect::DrainSlot) && !decision.claim.work().urgent)
      service_.budgetUse.drainStarts(node, budgetsWanted({service_, node}, decision.claim));
    progress.writes.sent(*decision.patch);
    if (decision.patch->turns) turns_.countFailures(view, currentTurns(view, decision.claims));
    outbox_.patches.push_back(std::move(*decision.patch));
    // Its outcome wakes the node.
    decision.wakeups = {};
  } else {
    scheduler_.enqueue(node, decision);
    if (const Turn& turn = decision.claim.turn; turn.asksForAll() && !turn.gangs->hold && turn.gangs->first() == node)
      service_.gangPlans.setHoldOfFirst(decision.claim.policy->id, *turn.gangs, {decision.reason, decision.pods});
    evictor_.sendDue(view, std::move(decision.evictions), progress.evictions);
  }
  countUsage(view);
  pods_.wake(node);
  repairer_.decided(node);
  const std::optional<model::Instant> due = decision.wakeups.alarm.due;
  decisions_.schedule(node, due ? std::optional(std::max(*due, progress.restsUntil)) : std::nullopt);
  service_.subscriptions.set({Subscriber::Kind::Decision, node}, std::move(decision.wakeups.topics));
}

}  // namespace draino::drain
