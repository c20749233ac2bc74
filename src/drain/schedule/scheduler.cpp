#include "schedule/scheduler.hpp"

#include <set>
#include <tuple>

namespace draino::drain {
namespace {

// Under `prefer`, how many nodes that do not fit are passed over in search of one that does.
constexpr std::size_t kMostPassedOver = 16;
constexpr std::size_t kMostPassedOverAsPlanned = 64;
constexpr model::Duration kBudgetRecheck = std::chrono::seconds(10);

bool waitsInQueueForBudget(const Decision& decision) {
  return decision.reason.why == Why::Replacements && !decision.wakeups.queues.empty();
}

/// A drain that only takes its slot back has its room already.
bool movesPods(const Decision& decision) {
  return decision.effects.hasAny({Effect::StartTurn, Effect::Drain});
}

}  // namespace

void Scheduler::enqueue(const std::string& node, const Decision& decision) {
  setAside_.erase(node);
  order_.note(node, decision);
  queues_.enqueue(node, decision);
  requested_ |=
      decision.takesSlot() || (waitsInQueueForBudget(decision) && !order_.anySpentBudgets() && !budgetsRecheckedAt_);
}

void Scheduler::forget(const std::string& node) {
  dequeue(node);
  order_.forget(node);
}

void Scheduler::dequeue(const std::string& node) {
  setAside_.erase(node);
  queues_.dequeue(node);
}

void Scheduler::forgetTenant(const std::string& ns) {
  for (const Line line : {Line::FaultCordons, Line::Faults, Line::Planned}) lastTurns_.erase({ns, line});
}

std::optional<model::Instant> Scheduler::nextRun() const {
  if (unfinished_ || requested_) return service_.cluster.now().steady;
  Alarm alarm{queues_.nextOpening()};
  alarm.by(capacity_.nextRetry());
  alarm.by(budgetsRecheckedAt_);
  return alarm.due;
}

void Scheduler::run() {
  // Not during an unfinished round, or steady churn would keep it from ever reaching the last nodes.
  for (const std::string& node : unfinished_ ? std::vector<std::string>() : capacity_.takeRetries()) {
    if (const auto aside = setAside_.extract(node)) {
      queues_.offer(node, aside.mapped());
    } else if (service_.cluster.node(node)->node->record) {
      // Its owner's work has gone on, while another claim on it lacked room.
      service_.changes.note(Topic::Kind::Node, node);
    }
    unfinished_ = true;
  }
  capacity_.startRun();
  const model::Instant now = service_.cluster.now().steady;
  Alarm opening{queues_.nextOpening()};
  opening.by(budgetsRecheckedAt_);
  // A queue is asked through its first node, so one that has another first may have opened.
  const bool reranked = rerank();
  const bool requested = std::exchange(requested_, false) || (opening.due && *opening.due <= now) || reranked;
  const bool runs = requested || unfinished_;
  if (runs) order_.forgetSpentBudgets();
  if (requested) goRound(Line::FaultCordons);
  if (runs) unfinished_ = !goRound(Line::Faults) || !goRound(Line::Planned);
  if (runs) budgetsRecheckedAt_ = order_.anySpentBudgets() ? std::optional(now + kBudgetRecheck) : std::nullopt;
  if (runs || queues_.reasonsAreStale()) queues_.updateReasons(outbox_.changedTenants);
}

bool Scheduler::rerank() {
  const std::vector<std::string> moved = order_.update();
  for (const std::string& node : moved) queues_.rerank(node);
  return !moved.empty();
}

std::vector<Scheduler::TenantTurn> Scheduler::turnsOf(Line line) {
  std::set<std::tuple<bool, std::uint64_t, model::Instant, std::string>> order;
  for (const std::string& tenant : queues_.tenants(line)) {
    const std::optional<Queues::Position> first = queues_.next(line, tenant, TenantTurn().passed);
    if (!first) continue;
    const auto turn = lastTurns_.find({tenant, line});
    // A turn whose patch was overtaken has not been had.
    const bool served = turn != lastTurns_.end() && !service_.progressOf(first->node)->writes.overtaken();
    order.emplace(!tenant.empty(), served ? turn->second : 0, first->since, tenant);
  }
  std::vector<TenantTurn> turns;
  turns.reserve(order.size());
  for (const auto& entry : order) turns.push_back({std::get<std::string>(entry)});
  return turns;
}

bool Scheduler::goRound(Line line) {
  for (std::vector<TenantTurn> round = turnsOf(line); !round.empty();) {
    for (TenantTurn& turn : std::exchange(round, {})) {
      Served served = Served::One;
      do {
        served = serve(line, turn);
        if (served == Served::OutOfTime) return false;
        if (served == Served::One) lastTurns_[{turn.tenant, line}] = ++turns_;
        if (served == Served::One && line == Line::Planned && rerank()) turn.passed = {};
      } while (turn.tenant.empty() && served == Served::One);
      if (served == Served::One) round.push_back(std::move(turn));
    }
  }
  return true;
}

void Scheduler::keepWaiting(const std::string& node, Decision decision) {
  if (waitsInQueueForBudget(decision)) order_.noteSpentBudgets(node, decision.claim);
  commit_(node, std::move(decision));
}

Scheduler::Served Scheduler::serve(Line line, TenantTurn& turn) {
  // Nodes that do not fit, under `prefer`, keep their places while a better one is looked for.
  std::vector<std::string> passedOver;
  bool passedOverLaterWave = false;
  std::optional<Queues::Position> position = turn.passed;
  const std::size_t most = line == Line::Planned ? kMostPassedOverAsPlanned : kMostPassedOver;
  while (passedOver.size() < most && (position = queues_.next(line, turn.tenant, *position))) {
    // A node that fits is no reason to leave a wave unfinished.
    if (!passedOver.empty() && position->rank.laterWave && !passedOverLaterWave) break;
    const std::string& node = position->node;
    Decision decision = decide(service_, node);
    if (!decision.takesSlot()) {
      keepWaiting(node, std::move(decision));
    } else if (lineOf(decision) != line || decision.claim.settings().ns != turn.tenant) {
      enqueue(node, decision);
    } else {
      using enum CapacityCheck::Answer;
      std::optional<capacity::Placement> placement;
      const auto answer = movesPods(decision) ? capacity_.check(node, decision, placement) : MayStart;
      if (answer == OutOfTime) return Served::OutOfTime;
      if (answer == MayStart) return start(node, std::move(decision), std::move(placement));
      if (capacity_.mayStartWithoutRoom(node, decision.claim)) {
        passedOver.push_back(node);
        passedOverLaterWave = position->rank.laterWave;
      } else if (Decision next = decide(service_, node);
                 next.effects != decision.effects || next.claim.policy != decision.claim.policy) {
        // Now that its pods are known not to fit, the node may go to another claim.
        next.takesSlot() ? enqueue(node, next) : commit_(node, std::move(next));
      } else {
        const Offer offer = offerOf(next);
        commit_(node, capacity_.held(node, std::move(next)));
        setAside_[node] = offer;
      }
    }
    if (passedOver.empty()) turn.passed = *position;
  }
  if (passedOver.empty()) return Served::Nobody;
  return start(passedOver.front(), decide(service_, passedOver.front()), std::nullopt);
}

void Scheduler::commitStart(const std::string& node, Decision decision, std::optional<capacity::Placement> placement) {
  if (movesPods(decision)) capacity_.reserve(node, decision, std::move(placement));
  order_.forget(node);
  commit_(node, std::move(decision));
}

Scheduler::Served Scheduler::start(const std::string& node, Decision decision,
                                   std::optional<capacity::Placement> placement) {
  const Claim claim = decision.claim;
  commitStart(node, std::move(decision), std::move(placement));
  if (!claim.turn.asksForAll()) return Served::One;
  // The gates and the room were checked for the whole turn. Its other nodes follow before anyone can take their slots.
  service_.gangPlans.begin(claim.policy->id, *claim.turn.gangs);
  for (const std::string& other : claim.turn.nodes()) {
    const NodeProgress* progress = service_.progressOf(other);
    if (Alarm unused; progress == nullptr || progress->writes.busy(service_.cluster.now().steady, unused)) continue;
    if (Decision next = decide(service_, other); next.takesSlot() && next.claim.turn.begun())
      commitStart(other, std::move(next), std::nullopt);
  }
  return Served::One;
}

}  // namespace draino::drain
