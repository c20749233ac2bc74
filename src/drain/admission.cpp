#include "admission.hpp"

#include <algorithm>
#include <chrono>
#include <tuple>

namespace draino::drain {
namespace {

// Placing is the costly part of a step. These bounds keep many held drains from delaying a cordon.
constexpr int kPlacementsPerRun = 2;
constexpr int kRetriesPerInterval = 16;
constexpr model::Duration kReliefInterval = std::chrono::milliseconds(250);

Decision decideAfresh(const World& world, const TrackedNode& tracked) {
  return decide(world, tracked, assess(world, tracked));
}

bool checksCapacity(const Decision& decision) {
  return decision.line == Line::Drain && decision.rule->policy->capacityCheck != policy::CapacityCheck::Off;
}

Decision heldForCapacity(Decision decision, const capacity::Placement& misfit) {
  decision.patch.reset();
  decision.takesSlot = false;
  decision.reason = {Why::Capacity, "capacityCheck is require, and not every pod is known to fit elsewhere"};
  decision.pods = misfitPods(misfit);
  return decision;
}

/// The scheduler does not follow the paper, and nodes fail: a promise may stand where there is no room any more, while
/// the room that its pod will really take looks free. Returns whether any drain is under way.
bool renewPromises(World& world) {
  bool any = false;
  for (const std::string& name : world.openNodes) {
    if (!world.room.booked(name)) continue;
    const TrackedNode& tracked = *world.find(name);
    const std::optional<Reading> owner = assess(world, tracked).owner;
    world.room.rebook(name, owner ? podsToMove(world, tracked, *owner->rule) : std::vector<PodPtr>());
    any = true;
  }
  return any;
}

capacity::Placement placeDrain(World& world, const TrackedNode& tracked, const Rule& owner) {
  const std::vector<PodPtr> pods = podsToMove(world, tracked, owner);
  capacity::Placement placement = world.room.place(tracked.name(), pods);
  // Renewing takes a placement for each drain, so it is kept for a start that depends on the answer.
  const bool mustBeSure = owner.policy->capacityCheck == policy::CapacityCheck::Require && !pods.empty() &&
                          placement.verdict() == capacity::Verdict::Yes;
  if (mustBeSure && renewPromises(world)) return world.room.place(tracked.name(), pods);
  return placement;
}

}  // namespace

std::vector<PodPtr> podsToMove(const World& world, const TrackedNode& tracked, const Rule& owner) {
  Alarm unused;
  std::vector<PodPtr> pods;
  for (PodVerdict& verdict : judgePods(world, tracked, owner, unused)) {
    // Other controllers replace a pod as soon as it starts to terminate.
    const bool replaced = verdict.pod->deleteBy && verdict.pod->shape->controllerKind != "StatefulSet";
    if (verdict.action == PodAction::Evict && verdict.occupies && !replaced) pods.push_back(std::move(verdict.pod));
  }
  return pods;
}

void bookDrain(World& world, TrackedNode& tracked, capacity::Placement placement) {
  world.room.book(tracked.name(), placement);
  tracked.open->booked = std::move(placement);
  tracked.open->misfit.reset();
}

void Admission::place(const std::string& node, std::optional<Line> line) {
  setAside_.erase(node);
  if (line) {
    waiting_[node] = *line;
  } else {
    waiting_.erase(node);
  }
}

void Admission::forgetTenant(const std::string& ns) {
  lastTurns_.erase({ns, Line::Cordon});
  lastTurns_.erase({ns, Line::Drain});
}

std::optional<model::Instant> Admission::nextRun() const {
  if (unfinished_ || requested_) return world_.now.steady;
  const bool relieved = !toRetry_.empty() || (anyMisfit_ && world_.room.relief() != capacity::Relief::None);
  return relieved ? std::optional(nextRelief_) : std::nullopt;
}

void Admission::run() {
  // Not during an unfinished round, or steady churn would keep it from ever reaching the last nodes.
  if (!unfinished_) heedRelief();
  placementsLeft_ = kPlacementsPerRun;
  if (requested_) runLine(Line::Cordon);
  if (requested_ || unfinished_) unfinished_ = !runLine(Line::Drain);
  requested_ = false;
}

void Admission::heedRelief() {
  if (anyMisfit_ && world_.now.steady < nextRelief_) return;
  if (toRetry_.empty()) listMisfitsToRetry();
  for (int retried = 0; retried < kRetriesPerInterval && !toRetry_.empty(); ++retried, toRetry_.pop_front()) {
    const std::string& name = toRetry_.front();
    if (!world_.openNodes.contains(name)) continue;
    world_.find(name)->open->misfit.reset();
    if (setAside_.contains(name)) place(name, Line::Drain);
    unfinished_ = true;
    nextRelief_ = world_.now.steady + kReliefInterval;
  }
}

void Admission::listMisfitsToRetry() {
  const capacity::Relief relief = world_.room.takeRelief();
  if (relief == capacity::Relief::None || !std::exchange(anyMisfit_, false)) return;
  nextRelief_ = world_.now.steady + kReliefInterval;
  for (const std::string& name : world_.openNodes) {
    const std::optional<capacity::Placement>& misfit = world_.find(name)->open->misfit;
    if (misfit && misfit->mayGainFrom(relief)) toRetry_.push_back(name);
    anyMisfit_ |= misfit.has_value();
  }
  std::ranges::stable_sort(toRetry_, {}, [&](const std::string& name) { return world_.find(name)->open->openedAt; });
}

std::vector<std::pair<std::string, Admission::Queue>> Admission::queuesOf(Line line) {
  std::vector<TrackedNode*> nodes;
  for (const auto& [name, waitsIn] : waiting_) {
    if (waitsIn == line) nodes.push_back(world_.find(name));
  }
  std::ranges::stable_sort(nodes, {}, [](const TrackedNode* tracked) { return tracked->open->openedAt; });

  std::map<std::string, Queue> byTenant;
  for (TrackedNode* tracked : nodes) {
    Decision decision = decideAfresh(world_, *tracked);
    if (decision.takesSlot) {
      byTenant[decision.rule->policy->ns].push_back(tracked);
    } else {
      commit_(*tracked, std::move(decision));
    }
  }
  std::vector<std::pair<std::string, Queue>> queues(byTenant.begin(), byTenant.end());
  std::ranges::stable_sort(queues, {}, [&](const auto& entry) {
    const auto turn = lastTurns_.find({entry.first, line});
    const Case& first = *entry.second.front()->open;
    // A turn whose patch was overtaken has not been had.
    const bool served = turn != lastTurns_.end() && !first.writes.overtaken();
    return std::tuple(!entry.first.empty(), served ? turn->second : 0, first.openedAt);
  });
  return queues;
}

bool Admission::runLine(Line line) {
  auto queues = queuesOf(line);
  while (!queues.empty()) {
    for (auto& [tenant, queue] : queues) {
      do {
        const Served served = serve(queue);
        if (served == Served::OutOfTime) return false;
        if (served == Served::One) lastTurns_[{tenant, line}] = ++turns_;
      } while (tenant.empty() && !queue.empty());
    }
    std::erase_if(queues, [](const auto& entry) { return entry.second.empty(); });
  }
  return true;
}

Admission::Served Admission::serve(Queue& queue) {
  // Nodes that do not fit, under `prefer`, stay at the front of the queue while a better one is looked for.
  for (auto next = queue.begin(); next != queue.end();) {
    TrackedNode& tracked = **next;
    Decision decision = decideAfresh(world_, tracked);
    if (!decision.takesSlot) {
      commit_(tracked, std::move(decision));
      next = queue.erase(next);
      continue;
    }
    std::optional<capacity::Placement>& misfit = tracked.open->misfit;
    const bool mayBeHeld = checksCapacity(decision) && tracked.node->ready();
    std::optional<capacity::Placement> placement;
    if (mayBeHeld && !misfit) {
      if (placementsLeft_-- <= 0) return Served::OutOfTime;
      placement = placeDrain(world_, tracked, *decision.rule);
      if (placement->verdict() != capacity::Verdict::Yes) misfit = std::exchange(placement, std::nullopt);
      anyMisfit_ |= misfit.has_value();
    }
    if (!mayBeHeld || !misfit) {
      start(tracked, std::move(decision), std::move(placement));
      queue.erase(next);
      return Served::One;
    }
    if (decision.rule->policy->capacityCheck == policy::CapacityCheck::Require) {
      commit_(tracked, heldForCapacity(std::move(decision), *misfit));
      waiting_.erase(tracked.name());
      setAside_.insert(tracked.name());
      next = queue.erase(next);
    } else {
      ++next;
    }
  }
  if (queue.empty()) return Served::Nobody;
  start(*queue.front(), decideAfresh(world_, *queue.front()), std::nullopt);
  queue.pop_front();
  return Served::One;
}

void Admission::start(TrackedNode& tracked, Decision decision, std::optional<capacity::Placement> placement) {
  if (decision.takesSlot && decision.line == Line::Drain) {
    // Even a drain that does not check takes room that others must not count on.
    if (!placement) placement = world_.room.place(tracked.name(), podsToMove(world_, tracked, *decision.rule));
    decision.pods = checksCapacity(decision) ? misfitPods(*placement) : std::vector<PodReport>();
    if (!decision.pods.empty()) decision.reason.text += ", although not every pod is known to fit elsewhere";
    bookDrain(world_, tracked, std::move(*placement));
  }
  commit_(tracked, std::move(decision));
}

}  // namespace draino::drain
