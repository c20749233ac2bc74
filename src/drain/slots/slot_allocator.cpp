#include "slots/slot_allocator.hpp"

#include <set>
#include <tuple>

namespace draino::drain {
namespace {

// Under `prefer`, how many nodes that do not fit are passed over in search of one that does.
constexpr std::size_t kMostPassedOver = 16;

}  // namespace

void SlotAllocator::enqueue(const std::string& node, const Decision& decision) {
  setAside_.erase(node);
  queues_.enqueue(node, decision);
  requested_ |= decision.takesSlot.has_value();
}

void SlotAllocator::dequeue(const std::string& node) {
  setAside_.erase(node);
  queues_.dequeue(node);
}

void SlotAllocator::forgetTenant(const std::string& ns) {
  for (const SlotKind kind : {SlotKind::Cordon, SlotKind::Drain, SlotKind::Planned}) lastTurns_.erase({ns, kind});
}

std::optional<model::Instant> SlotAllocator::nextRun() const {
  if (unfinished_ || requested_) return service_.cluster.now().steady;
  Alarm alarm{queues_.nextOpening()};
  alarm.by(capacity_.nextRetry());
  return alarm.due;
}

void SlotAllocator::run() {
  // Not during an unfinished round, or steady churn would keep it from ever reaching the last nodes.
  for (const std::string& node : unfinished_ ? std::vector<std::string>() : capacity_.takeRetries()) {
    if (const auto aside = setAside_.extract(node)) queues_.offer(node, aside.mapped().first, aside.mapped().second);
    unfinished_ = true;
  }
  capacity_.startRun();
  const std::optional<model::Instant> opening = queues_.nextOpening();
  const bool requested = std::exchange(requested_, false) || (opening && *opening <= service_.cluster.now().steady);
  const bool runs = requested || unfinished_;
  if (requested) goRound(SlotKind::Cordon);
  if (runs) unfinished_ = !goRound(SlotKind::Drain) || !goRound(SlotKind::Planned);
  if (runs || queues_.reasonsAreStale()) queues_.updateReasons(outbox_.changedTenants);
}

std::vector<SlotAllocator::Turn> SlotAllocator::turnsOf(SlotKind kind) {
  std::set<std::tuple<bool, std::uint64_t, model::Instant, std::string>> order;
  for (const std::string& tenant : queues_.tenants(kind)) {
    const std::optional<SlotQueues::Position> first = queues_.next(kind, tenant, Turn().passed);
    if (!first) continue;
    const auto turn = lastTurns_.find({tenant, kind});
    // A turn whose patch was overtaken has not been had.
    const bool served = turn != lastTurns_.end() && !service_.progressOf(first->second)->writes.overtaken();
    order.emplace(!tenant.empty(), served ? turn->second : 0, first->first, tenant);
  }
  std::vector<Turn> turns;
  turns.reserve(order.size());
  for (const auto& entry : order) turns.push_back({std::get<std::string>(entry)});
  return turns;
}

bool SlotAllocator::goRound(SlotKind kind) {
  for (std::vector<Turn> round = turnsOf(kind); !round.empty();) {
    for (Turn& turn : std::exchange(round, {})) {
      Served served = Served::One;
      do {
        served = serve(kind, turn);
        if (served == Served::OutOfTime) return false;
        if (served == Served::One) lastTurns_[{turn.tenant, kind}] = ++turns_;
      } while (turn.tenant.empty() && served == Served::One);
      if (served == Served::One) round.push_back(std::move(turn));
    }
  }
  return true;
}

SlotAllocator::Served SlotAllocator::serve(SlotKind kind, Turn& turn) {
  // Nodes that do not fit, under `prefer`, keep their places while a better one is looked for.
  std::vector<std::string> passedOver;
  std::optional<SlotQueues::Position> position = turn.passed;
  while (passedOver.size() < kMostPassedOver && (position = queues_.next(kind, turn.tenant, *position))) {
    const std::string& node = position->second;
    Decision decision = decide(service_, node);
    if (!decision.takesSlot) {
      commit_(node, std::move(decision));
    } else if (decision.takesSlot != kind || decision.policy->spec->ns != turn.tenant) {
      enqueue(node, decision);
    } else {
      using enum CapacityCheck::Answer;
      std::optional<capacity::Placement> placement;
      const auto answer = kind != SlotKind::Cordon ? capacity_.check(node, decision, placement) : MayStart;
      if (answer == OutOfTime) return Served::OutOfTime;
      if (answer == MayStart) return start(node, std::move(decision), std::move(placement));
      if (decision.policy->spec->needsRoom(kind == SlotKind::Planned)) {
        commit_(node, capacity_.held(node, std::move(decision)));
        setAside_[node] = {kind, turn.tenant};
      } else {
        passedOver.push_back(node);
      }
    }
    if (passedOver.empty()) turn.passed = *position;
  }
  if (passedOver.empty()) return Served::Nobody;
  return start(passedOver.front(), decide(service_, passedOver.front()), std::nullopt);
}

SlotAllocator::Served SlotAllocator::start(const std::string& node, Decision decision,
                                           std::optional<capacity::Placement> placement) {
  if (decision.takesSlot != SlotKind::Cordon) capacity_.reserve(node, decision, std::move(placement));
  commit_(node, std::move(decision));
  return Served::One;
}

}  // namespace draino::drain
