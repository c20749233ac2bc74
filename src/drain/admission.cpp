#include "admission.hpp"

#include <algorithm>
#include <chrono>
#include <tuple>

namespace draino::drain {
namespace {

// Placing is the costly part of a step. These bounds keep many held drains from delaying a cordon.
constexpr int kPlacementsPerRun = 2;
constexpr int kRetriesPerInterval = 16;
// Under `prefer`, how many nodes that do not fit are passed over in search of one that does.
constexpr int kMostPassedOver = 16;
constexpr model::Duration kReliefInterval = std::chrono::milliseconds(250);

Decision decideAfresh(const World& world, const TrackedNode& tracked) {
  return decide(world, tracked, assess(world, tracked));
}

bool checksCapacity(const Decision& decision) {
  return decision.takesSlot == Line::Drain && decision.rule->policy->capacityCheck != policy::CapacityCheck::Off;
}

Line lineOf(Slot slot) {
  return slot == Slot::Transfer || slot == Slot::Drain || slot == Slot::DrainRetry ? Line::Drain : Line::Cordon;
}

Decision heldForCapacity(Decision decision, const capacity::Placement& misfit) {
  decision.patch.reset();
  decision.takesSlot.reset();
  decision.reason = {Why::Capacity, "capacityCheck is require, and not every pod is known to fit elsewhere"};
  decision.pods = misfitPods(misfit);
  return decision;
}

/// The scheduler does not follow the paper, and nodes fail: a promise may stand where there is no room any more, while
/// the room that its pod will really take looks free. Returns whether any drain is under way.
bool renewPromises(World& world) {
  bool any = false;
  for (const std::string& name : world.drainingNodes) {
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
  for (PodVerdict& verdict : judgePods(world, tracked, owner, world.pods.on(tracked.name()), unused)) {
    // Other controllers replace a pod as soon as it starts to terminate.
    const bool replaced = verdict.pod->deleteBy && verdict.pod->shape->controllerKind != "StatefulSet";
    const bool moves = verdict.action == PodAction::Evict || verdict.mayMove;
    if (moves && verdict.occupies && !replaced) pods.push_back(std::move(verdict.pod));
  }
  return pods;
}

void bookDrain(World& world, TrackedNode& tracked, capacity::Placement placement) {
  world.room.book(tracked.name(), placement);
  tracked.open->booked = std::move(placement);
  tracked.open->misfit.reset();
}

Admission::Queue& Admission::join(const TrackedNode& tracked, const QueueName& name, bool givesReason) {
  const Position position{tracked.open->openedAt, tracked.name()};
  Queue& queue = queues_[name];
  if (queue.nodes.emplace(position, givesReason).second) memberships_[tracked.name()].emplace_back(name, position);
  return queue;
}

void Admission::enqueue(const TrackedNode& tracked, const Decision& decision) {
  dequeue(tracked.name());
  if (decision.takesSlot) {
    join(tracked, {*decision.takesSlot, decision.rule->policy->ns}, false);
    return request();
  }
  for (const SlotWait& wait : decision.waits) {
    const std::string tenant(tenantOf(wait.policy));
    const bool givesReason =
        wait.reason == decision.reason && decision.rule != nullptr && decision.rule->id == wait.policy;
    Queue& queue = join(tracked, {lineOf(wait.slot), tenant, wait.slot, wait.policy}, givesReason);
    if (queue.reason != wait.reason) {
      queue.reason.reset();
      reasonsStale_ = true;
    }
    // What an unsettled patch has reserved may let this node pass a limit that holds the rest of the queue.
    if (!tracked.open->writes.attempts().empty()) join(tracked, {lineOf(wait.slot), tenant}, false);
  }
}

void Admission::dequeue(const std::string& node) {
  setAside_.erase(node);
  const auto memberships = memberships_.extract(node);
  if (!memberships) return;
  for (const auto& [name, position] : memberships.mapped()) {
    const auto queue = queues_.find(name);
    queue->second.nodes.erase(position);
    if (queue->second.nodes.empty()) queues_.erase(queue);
  }
}

Hold Admission::holdOf(const QueueName& name, const Queue& queue, Alarm& alarm) const {
  if (!name.slot) return std::nullopt;
  const std::vector<const Rule*>& rules = world_.find(queue.nodes.begin()->first.second)->rules;
  const auto rule = std::ranges::find(rules, name.policy, &Rule::id);
  return rule == rules.end() ? std::nullopt : slotHold(world_, **rule, *name.slot, {}, alarm);
}

TrackedNode* Admission::nextInLine(Line line, const std::string& tenant, const Position& after) {
  const Position* first = nullptr;
  for (auto each = queues_.lower_bound({line, tenant}); each != queues_.end(); ++each) {
    const auto& [name, queue] = *each;
    if (name.line != line || name.tenant != tenant) break;
    const auto next = queue.nodes.upper_bound(after);
    if (next == queue.nodes.end() || (first != nullptr && *first < next->first)) continue;
    if (Alarm unused; !holdOf(name, queue, unused)) first = &next->first;
  }
  return first == nullptr ? nullptr : world_.find(first->second);
}

void Admission::updateReasons() {
  opening_ = {};
  for (auto& [name, queue] : queues_) {
    const Hold hold = holdOf(name, queue, opening_);
    if (!hold || std::exchange(queue.reason, hold) == hold) continue;
    for (const auto& [position, givesReason] : queue.nodes) {
      if (givesReason) retell_(*world_.find(position.second), *hold);
    }
  }
  reasonsStale_ = false;
}

void Admission::forgetTenant(const std::string& ns) {
  lastTurns_.erase({ns, Line::Cordon});
  lastTurns_.erase({ns, Line::Drain});
}

std::optional<model::Instant> Admission::nextRun() const {
  if (unfinished_ || requested_) return world_.now.steady;
  const bool relieved = !toRetry_.empty() || (anyMisfit_ && world_.room.relief() != capacity::Relief::None);
  Alarm alarm = opening_;
  if (relieved) alarm.by(nextRelief_);
  return alarm.due;
}

void Admission::run() {
  // Not during an unfinished round, or steady churn would keep it from ever reaching the last nodes.
  if (!unfinished_) heedRelief();
  placementsLeft_ = kPlacementsPerRun;
  const bool requested = std::exchange(requested_, false) || (opening_.due && *opening_.due <= world_.now.steady);
  const bool runs = requested || unfinished_;
  if (requested) runLine(Line::Cordon);
  if (runs) unfinished_ = !runLine(Line::Drain);
  if (runs || reasonsStale_) updateReasons();
}

void Admission::heedRelief() {
  if (anyMisfit_ && world_.now.steady < nextRelief_) return;
  if (toRetry_.empty()) listMisfitsToRetry();
  for (int retried = 0; retried < kRetriesPerInterval && !toRetry_.empty(); ++retried, toRetry_.pop_front()) {
    const std::string& name = toRetry_.front();
    if (!world_.openNodes.contains(name)) continue;
    world_.find(name)->open->misfit.reset();
    if (const auto aside = setAside_.extract(name)) join(*world_.find(name), {Line::Drain, aside.mapped()}, false);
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

std::vector<Admission::Turn> Admission::turnsOf(Line line) {
  const Position start{model::Instant::min(), ""};
  std::set<std::tuple<bool, std::uint64_t, model::Instant, std::string>> order;
  const std::string* previous = nullptr;
  for (const auto& [name, queue] : queues_) {
    if (name.line != line || (previous != nullptr && *previous == name.tenant)) continue;
    previous = &name.tenant;
    const TrackedNode* first = nextInLine(line, name.tenant, start);
    if (first == nullptr) continue;
    const auto turn = lastTurns_.find({name.tenant, line});
    // A turn whose patch was overtaken has not been had.
    const bool served = turn != lastTurns_.end() && !first->open->writes.overtaken();
    order.emplace(!name.tenant.empty(), served ? turn->second : 0, first->open->openedAt, name.tenant);
  }
  std::vector<Turn> turns;
  turns.reserve(order.size());
  for (const auto& entry : order) turns.push_back({std::get<std::string>(entry), start});
  return turns;
}

bool Admission::runLine(Line line) {
  for (std::vector<Turn> round = turnsOf(line); !round.empty();) {
    for (Turn& turn : std::exchange(round, {})) {
      Served served = Served::One;
      do {
        served = serve(line, turn);
        if (served == Served::OutOfTime) return false;
        if (served == Served::One) lastTurns_[{turn.tenant, line}] = ++turns_;
      } while (turn.tenant.empty() && served == Served::One);
      if (served == Served::One) round.push_back(std::move(turn));
    }
  }
  return true;
}

Admission::Served Admission::serve(Line line, Turn& turn) {
  // Nodes that do not fit, under `prefer`, keep their places while a better one is looked for.
  std::vector<TrackedNode*> passedOver;
  Position position = turn.passed;
  while (TrackedNode* next =
             std::ssize(passedOver) < kMostPassedOver ? nextInLine(line, turn.tenant, position) : nullptr) {
    TrackedNode& tracked = *next;
    position = {tracked.open->openedAt, tracked.name()};
    Decision decision = decideAfresh(world_, tracked);
    std::optional<capacity::Placement>& misfit = tracked.open->misfit;
    if (!decision.takesSlot) {
      commit_(tracked, std::move(decision));
    } else if (decision.takesSlot != line || decision.rule->policy->ns != turn.tenant) {
      enqueue(tracked, decision);
    } else {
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
        return Served::One;
      }
      if (decision.rule->policy->capacityCheck == policy::CapacityCheck::Require) {
        commit_(tracked, heldForCapacity(std::move(decision), *misfit));
        setAside_[tracked.name()] = turn.tenant;
      } else {
        passedOver.push_back(&tracked);
      }
    }
    if (passedOver.empty()) turn.passed = position;
  }
  if (passedOver.empty()) return Served::Nobody;
  start(*passedOver.front(), decideAfresh(world_, *passedOver.front()), std::nullopt);
  return Served::One;
}

void Admission::start(TrackedNode& tracked, Decision decision, std::optional<capacity::Placement> placement) {
  if (decision.takesSlot == Line::Drain) {
    // Even a drain that does not check takes room that others must not count on.
    if (!placement) placement = world_.room.place(tracked.name(), podsToMove(world_, tracked, *decision.rule));
    decision.pods = checksCapacity(decision) ? misfitPods(*placement) : std::vector<PodReport>();
    if (!decision.pods.empty()) decision.reason.text += ", although not every pod is known to fit elsewhere";
    bookDrain(world_, tracked, std::move(*placement));
  }
  commit_(tracked, std::move(decision));
}

}  // namespace draino::drain
