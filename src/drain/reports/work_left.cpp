#include "reports/work_left.hpp"

#include <algorithm>
#include <bit>

#include "phases/decision.hpp"
#include "pods/spent_budgets.hpp"
#include "turns/predecessors.hpp"
#include "turns/waves.hpp"

namespace draino::drain {
namespace {

/// By policy, when the work of those in an `after` ends.
using Ends = std::map<std::string, std::optional<model::WallTime>>;

std::optional<WorkLeft> workLeftOf(const ServiceState& service, const std::string& id, Ends& ends);

void addWaves(const ServiceState& service, const BoundPolicy& policy, std::size_t left, WorkLeft& work) {
  const std::optional<std::string> out = service.counters.firstAfter(Count::WaveOut, startKey(policy.id, ""));
  const auto found = service.waiting.find(policy.id);
  static const WaitingNodes none;
  const WaitingNodes& waiting = found == service.waiting.end() ? none : found->second;
  const std::size_t open = service.counters.count({Count::PatchTurns, policy.id});
  work.budgetTurnsPerNode = waiting.budgetTurnsPerNode;
  work.nodesWithJobs = open - std::min(open, service.counters.count({Count::PolicyTurns, policy.id}));
  for (const auto& [name, nodes] : waiting.aheadWith(Burden::Jobs)) work.nodesWithJobs += nodes;
  work.waves.push_back({out.value_or(waiting.wave.value_or("")), open});
  for (const auto& [name, nodes] : waiting.waves)
    name == work.waves.front().name ? void(work.waves.front().nodes += nodes) : work.waves.push_back({name, nodes});
  // Those that are held are taken to be freed in time to go last.
  if (left > open + waiting.nodes.size()) work.waves.push_back({"", left - open - waiting.nodes.size(), true});
}

/// How late something is, in steps that grow, so that the status of work that is held is not written all the time.
model::Duration overdue(model::WallTime due, model::WallTime now) {
  constexpr std::int64_t kLongestStep = 512;
  const std::int64_t late = std::chrono::floor<std::chrono::seconds>(now - due).count();
  if (late <= 0) return {};
  const auto step = std::min(static_cast<std::int64_t>(std::bit_ceil(static_cast<std::uint64_t>(late))), kLongestStep);
  return std::chrono::seconds((late + step - 1) / step * step);
}

model::WallTime startOf(const ServiceState& service, const BoundPolicy& policy, const WorkLeft& work) {
  const ServiceView view(service);
  const policy::Policy& spec = *policy.spec;
  std::optional<model::WallTime> firstOpen;
  for (const auto& [id, entry] : service.turns.all()) {
    const model::TurnRecord& turn = entry.stored.turn;
    if (turn.isOpen() && turn.policy == policy.id)
      firstOpen = std::min(firstOpen.value_or(turn.startedAt), turn.startedAt);
  }
  if (firstOpen) return *firstOpen + overdue(*firstOpen + work.turn, view.now().wall);
  model::WallTime from = endOfCanarySoak(view, policy).value_or(model::WallTime());
  if (const model::RollStart* start = view.rollStart(rollKeyOf(policy))) from = std::max(from, start->since);
  if (const auto last = service.drainStarts.lastStart(policy.id)) from = std::max(from, last->wall + spec.drainBuffer);
  if (const SettledTurns::OfWork& settled = proofOf(view, policy).turns; !settled.empty()) {
    const auto& [wellSince, wave] = *settled.rbegin();
    from = std::max(from, wave == work.waves.front().name ? wellSince : wellSince + spec.soak);
  }
  return from + overdue(from, view.now().wall);
}

/// With its soak. Empty if it has stopped.
std::optional<model::WallTime> endOfPredecessor(const ServiceState& service, const std::string& id,
                                                const BoundPolicy& later, Ends& ends) {
  const ServiceView view(service);
  const BoundPolicy* policy = view.actingPolicy(id);
  if (policy == nullptr || causeOfHalt(view, id) != nullptr || isRollPaused(view, id)) return std::nullopt;
  const policy::Policy& spec = *policy->spec;
  if (view.counted(Count::PolicyNodesLeft, id) > 0) {
    if (const auto [known, added] = ends.try_emplace(id); !added) return known->second;
    const WorkLeft work = workLeftOf(service, id, ends).value();
    return work.stalled ? std::nullopt : ends[id] = endOfWork(spec, view.settings().limits, work) + spec.soak;
  }
  const bool hasBegun = spec.roll.empty() || view.rollStart(rollKeyOf(*policy)) != nullptr;
  if (hasBegun && !whyNotAfter(view, policy, later).empty()) return std::nullopt;
  return endOfLastSoak(view, *policy).value_or(model::WallTime());
}

std::optional<WorkLeft> workLeftOf(const ServiceState& service, const std::string& id, Ends& ends) {
  const ServiceView view(service);
  const BoundPolicy* policy = view.actingPolicy(id);
  const std::size_t left = service.counters.count({Count::PolicyNodesLeft, id});
  if (policy == nullptr || left == 0) return std::nullopt;
  WorkLeft work{.canaries = canariesLeft(view, *policy),
                .turn = service.settled.meanTime(id).value_or(Times().turn()),
                .selectedNodes = policy->selectedNodes,
                .clusterNodes = view.clusterNodes()};
  const std::string& ns = policy->spec->ns;
  if (const auto& most = view.namespaceSettings(ns).maxCordoned) work.mostCordons = most->of(view.grantedNodes(ns));
  addWaves(service, *policy, left, work);
  work.from = startOf(service, *policy, work);
  work.stalled = work.waves.back().held && work.waves.back().nodes == left;
  for (const std::string& other : predecessorsOf(*policy->spec)) {
    const std::optional<model::WallTime> end = endOfPredecessor(service, other, *policy, ends);
    work.from = std::max(work.from, end.value_or(work.from));
    work.stalled |= !end;
  }
  return work;
}

}  // namespace

std::optional<WorkLeft> workLeft(const ServiceState& service, const std::string& policy) {
  Ends ends;
  return workLeftOf(service, policy, ends);
}

std::vector<std::string> waitingIn(const ServiceState& service, const std::string& policy) {
  std::vector<std::string> nodes;
  if (const auto waiting = service.waiting.find(policy); waiting != service.waiting.end())
    std::ranges::transform(waiting->second.order, std::back_inserter(nodes), &WaitingNodes::Place::node);
  return nodes;
}

std::optional<Pace> paceOf(const ServiceState& service, const std::string& policy) {
  const auto waiting = service.waiting.find(policy);
  if (waiting == service.waiting.end()) return std::nullopt;
  const std::string& node = waiting->second.order.begin()->node;
  const Decision decision = decide(service, node);
  Pace pace{decision.takesSlot() ? service.progressOf(node)->report.reason.why : decision.reason.why};
  if (pace.why != Why::Replacements) return pace;
  const std::vector<SpentBudget> spent = spentBudgets({service, node}, decision.claim);
  return spent.empty() ? pace : Pace{pace.why, spent.front().budget.name, spent.front().pod.ns};
}

}  // namespace draino::drain
