#include "reports/work_reports.hpp"

#include <algorithm>

#include "claims/provider_notice.hpp"
#include "draino/model/text.hpp"
#include "reports/gang_reports.hpp"
#include "reports/reports.hpp"
#include "reports/work_left.hpp"
#include "schedule/turn_keeper.hpp"
#include "turns/review.hpp"
#include "types/past_turns.hpp"

namespace draino::drain {
namespace {

std::optional<std::string_view> readerOf(const std::string& policy, bool forTenant) {
  return forTenant && !tenantOf(policy).empty() ? std::optional(tenantOf(policy)) : std::nullopt;
}

/// Returns false if the policy has no roll that has begun.
bool countRoll(const ServiceState& service, const BoundPolicy* policy, RollReport& report) {
  if (policy == nullptr || policy->spec->roll.empty() || !policy->grant->nodes) return false;
  const std::string key = startKey(policy->id, rollWork(*policy->spec));
  const Rolls::Start* start = service.rolls.find(key);
  if (start == nullptr || !start->hasBegun()) return false;

  const auto count = [&](Count kind) { return service.counters.count({kind, key}); };
  model::GoneNodes gone = start->stored.gone.value_or(model::GoneNodes());
  std::size_t goneAndOpen = 0;
  for (const auto& [id, entry] : service.turns.all()) {
    if (std::ranges::count(entry.rolls, key) == 0) continue;
    const TurnOutcome outcome = outcomeOf(entry.stored.turn);
    ++(outcome == TurnOutcome::Done ? gone.done : outcome == TurnOutcome::Waiting ? goneAndOpen : gone.failed);
  }
  report.name = policy->spec->roll;
  report.since = start->stored.since;
  report.total = count(Count::RollNodes) + gone.done + gone.failed + gone.skipped + goneAndOpen;
  report.done = count(Count::RollDone) + gone.done;
  report.failed = count(Count::RollFailed) + gone.failed;
  report.skipped = count(Count::RollSkipped) + gone.skipped;
  report.removed = start->stored.total - std::min(start->stored.total, report.total);
  return true;
}

void addOutlook(const ServiceState& service, const std::string& policy, RollReport& report) {
  constexpr std::size_t kMostNext = 5;
  if (const auto waiting = service.waiting.find(policy); waiting != service.waiting.end()) {
    const std::set<WaitingNodes::Place>& order = waiting->second.order;
    for (const Burden burden : {Burden::None, Burden::Jobs, Burden::Gang}) {
      for (auto each = order.begin(); each != order.end() && report.next.size() < kMostNext; ++each) {
        if (each->rank.burden == burden) report.next.push_back(each->node);
      }
    }
  }
  const std::optional<WorkLeft> work = workLeft(service, policy);
  if (!work) return;
  const ServiceView view(service);
  const policy::Policy& spec = *view.actingPolicy(policy)->spec;
  model::WallTime end = std::chrono::ceil<std::chrono::seconds>(endOfWork(spec, view.settings().limits, *work));
  if (end < view.now().wall) end = std::chrono::ceil<std::chrono::minutes>(view.now().wall);
  report.wave = work->waves.front().name;
  report.late = spec.finishBy && (work->stalled || end > *spec.finishBy);
  const bool paused = report.paused || view.namespaceSettings(spec.ns).paused ||
                      view.namespaceSettings(view.settings().ownNamespace).paused;
  if (!report.halted && !paused && !work->stalled) report.finishesAt = end;
}

TurnReport reportOfTurn(const std::string& node, const model::TurnRecord& turn,
                        std::optional<std::string_view> reader) {
  const std::string reason =
      turn.stage == model::TurnStage::Postponed ? "its drain was stuck" : model::printable(turn.reason, 600);
  return {node,
          outcomeOf(turn),
          describeWithPods({Why::TurnFailed, reason}, reportsOf(turn.pods), reader),
          turn.startedAt,
          turn.drainedAt,
          turn.workedAt,
          turn.endedAt,
          turn.before,
          turn.after,
          turn.podsMoved,
          turn.actions,
          false,
          "",
          turn.wave,
          turn.canary};
}

/// An excuse has done its work once the turn itself is stored as excused, or is well again.
std::set<std::string> excusesInUse(const ServiceState& service, const std::string& ns) {
  const std::set<std::string>& excused = service.cluster.rollControlOf(ns).excused;
  std::set<std::string> inUse;
  if (excused.empty()) return inUse;
  const auto keep = [&](const std::string& id) {
    if (excused.contains(id)) inUse.insert(id);
  };
  for (const auto& [name, tracked] : service.cluster.nodes()) {
    const model::Node& node = *tracked.node;
    const auto first = excused.lower_bound(node.uid);
    if (first == excused.end() || !first->starts_with(node.uid)) continue;
    const NodeView view(service, name);
    for (const model::TurnRecord& turn : currentTurns(view, readClaims(view))) {
      const std::string id = failureId(node.uid, turn);
      const auto holdsIt = [&](const auto& stored) { return stored.excused && failureId(node.uid, stored) == id; };
      if (!turn.cause.empty() && std::ranges::none_of(node.maintenance.turns, holdsIt)) keep(id);
    }
  }
  for (const auto& [id, entry] : service.turns.all()) {
    if (!entry.stored.turn.cause.empty() && (!entry.stored.turn.excused || !entry.saved))
      keep(failureId(entry.stored.uid, entry.stored.turn));
  }
  if (const std::string id = ns.empty() ? controlPlaneExcuse(service) : ""; !id.empty()) keep(id);
  return inUse;
}

/// Those that only wait for `drainoctl release` are served.
std::size_t requestsLeft(const ServiceState& service, const std::string& policy) {
  const auto isLeft = [&](const auto& listed) {
    const Why why = service.progressOf(listed.second)->currentReport().reason.why;
    return why != Why::Drained && why != Why::TurnFailed && why != Why::RepairFailed;
  };
  return static_cast<std::size_t>(std::ranges::count_if(service.listings.of(policy), isLeft));
}

}  // namespace

std::string pausingNamespace(const ServiceState& service, const std::string& ns) {
  const ServiceView view(service);
  const std::string& home = view.settings().ownNamespace;
  if (view.namespaceSettings(home).paused) return home;
  return view.namespaceSettings(ns).paused ? ns : "";
}

WorkDetails workDetails(const ServiceState& service, const std::string& policy, bool forTenant) {
  const std::string ns(tenantOf(policy));
  const Failures::OfPolicy& failures = service.failures.of(policy);
  WorkDetails details{.report = workReport(service, policy, forTenant).value_or(RollReport()),
                      .editPending = service.cluster.isMatching(ns),
                      .failureCount = failures.size(),
                      .excusesInUse = excusesInUse(service, ns),
                      .pausedBy = pausingNamespace(service, ns)};
  if (model::isRequestPolicy(policy)) {
    details.report.total +=
        std::max(requestsLeft(service, policy), service.counters.count({Count::PolicyNodesLeft, policy}));
  }
  for (auto each = failures.begin(); each != failures.end() && details.failureIds.size() < kMostExcusesAtOnce; ++each)
    details.failureIds.push_back(each->second.id);
  return details;
}

std::optional<RollReport> workReport(const ServiceState& service, const std::string& policy, bool forTenant) {
  const ServiceView view(service);
  const BoundPolicy* bound = view.actingPolicy(policy);
  const Failure* cause = causeOfHalt(view, policy);
  RollReport report{.halted = cause != nullptr, .paused = isRollPaused(view, policy)};
  addOutlook(service, policy, report);
  report.gangs = gangReports(service, policy, forTenant);
  report.moreGangs = report.gangs.size() - std::min(report.gangs.size(), kMostGangsInStatus);
  report.gangs.resize(report.gangs.size() - report.moreGangs);
  const auto add = [&](const Failure& failure) {
    const std::optional<std::string_view> reader = readerOf(policy, forTenant);
    report.failures.push_back({failure.id, reader ? nodeAsShownTo(view, policy, failure.node) : failure.node,
                               failure.cause, describeWithPods({Why::Halted, failure.reason}, failure.pods, reader)});
  };
  if (cause != nullptr) add(*cause);
  for (const auto& [order, failure] : service.failures.of(policy)) {
    if (&failure != cause && report.failures.size() < kMostReportedFailures) add(failure);
  }
  if (countRoll(service, bound, report)) return report;

  report.failed = service.failures.of(policy).size();
  const std::size_t left =
      model::isRequestPolicy(policy) ? 0 : service.counters.count({Count::PolicyNodesLeft, policy});
  report.total = report.failed + left;
  return report.total > 0 || report.paused ? std::optional(std::move(report)) : std::nullopt;
}

std::map<std::string, RollReport> rollReports(const ServiceState& service) {
  std::map<std::string, RollReport> reports;
  const auto add = [&](const std::string& policy) {
    if (std::optional<RollReport> report = workReport(service, policy, false)) reports[policy] = std::move(*report);
  };
  for (const std::string& ns : service.cluster.policies().tenants()) {
    for (const auto& policy : service.cluster.policies().of(ns)) {
      if (policy->acts()) add(policy->id);
    }
  }
  add(model::requestPolicyId(""));
  for (const auto& [policy, failures] : service.failures.all()) {
    if (model::isRequestPolicy(policy)) add(policy);
  }
  return reports;
}

std::optional<TurnReport> turnReport(const ServiceState& service, const std::string& policy, const std::string& node,
                                     bool forTenant) {
  if (service.cluster.node(node) == nullptr) return std::nullopt;
  const NodeView view(service, node);
  const BoundPolicy* bound = view.policyNamed(policy);
  // The turns of requests, and of a policy that is gone, stay on their nodes.
  const bool rolls = bound != nullptr && bound->acts() && !bound->spec->roll.empty();
  const BoundPolicy* acting = view.actingPolicy(policy);
  if (!rolls && acting != nullptr && !acting->spec->roll.empty()) return std::nullopt;
  const Claims claims = readClaims(view);
  const model::Turns turns = currentTurns(view, claims);

  const model::TurnRecord* turn = nullptr;
  TurnOutcome outcome = TurnOutcome::Waiting;
  if (rolls) {
    const policy::Policy& spec = *bound->spec;
    if (std::ranges::count(claims.counts, Counter(Count::RollNodes, startKey(policy, rollWork(spec)))) == 0)
      return std::nullopt;
    turn = lastTurnFor(view, turns, spec, rollWork(spec));
    outcome = outcomeInRoll(view, turns, spec);
  } else {
    for (const model::TurnRecord& each : turns) turn = each.policy == policy && isOwn(view, each) ? &each : turn;
    const bool due = bound != nullptr && std::ranges::count(claims.planned, bound, &Claim::policy) > 0;
    if (turn == nullptr && !due) return std::nullopt;
    if (turn != nullptr && (!due || turn->countsAsFailed())) outcome = outcomeOf(*turn);
  }

  const std::optional<std::string_view> reader = readerOf(policy, forTenant);
  TurnReport report = turn != nullptr ? reportOfTurn(node, *turn, reader) : TurnReport{node};
  report.outcome = outcome;
  if (bound != nullptr && turn == nullptr) report.wave = bound->spec->waveOf(view.node().labels);
  if (bound != nullptr && bound->spec->notices) report.deadline = noticeOn(view.node()).deadline;
  if (turn == nullptr && outcome == TurnOutcome::Done) {
    report.endedAt = lastTurnIn(view.node(), *bound->spec, rollWork(*bound->spec));
    report.after = view.node().info;
  } else if (turn == nullptr) {
    report.before = view.node().info;
  }
  if (outcome != TurnOutcome::Waiting || !view.hasProgress()) return report;
  NodeReport now = view.progress().currentReport();
  if (reader) censor(service.cluster, std::string(*reader), now);
  report.reason = now.describe(reader);
  return report;
}

std::vector<TurnReport> turnsOfGoneNodes(const ServiceState& service, const std::string& policy, bool forTenant) {
  const BoundPolicy* bound = ServiceView(service).actingPolicy(policy);
  const bool rolls = bound != nullptr && !bound->spec->roll.empty();
  std::vector<TurnReport> reports;
  for (const auto& [id, entry] : service.turns.all()) {
    const model::StoredTurn& stored = entry.stored;
    if (rolls ? std::ranges::count(entry.rolls, startKey(policy, rollWork(*bound->spec))) == 0
              : !stored.gone || stored.turn.policy != policy)
      continue;
    // No grant can show any more that another namespace's node was this one's too.
    if (forTenant && tenantOf(stored.turn.policy) != tenantOf(policy)) continue;
    TurnReport& report = reports.emplace_back(reportOfTurn(stored.node, stored.turn, readerOf(policy, forTenant)));
    report.gone = true;
    report.replacement =
        forTenant ? nodeAsShownTo(ServiceView(service), policy, stored.replacement) : stored.replacement;
  }
  return reports;
}

}  // namespace draino::drain
