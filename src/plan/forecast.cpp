#include "draino/plan/forecast.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "node_forecast.hpp"
#include "offline_run.hpp"

namespace draino::plan {
namespace {

using drain::isWaiting;
using drain::PodAction;
using drain::ReasonKind;
using drain::Why;

/// A hold that neither time nor the end of another drain lifts.
bool isLasting(const drain::NodeReport& report) {
  // Planned work gives its cordons back.
  return drain::isOfKind(report.reason.why, {ReasonKind::Gate}) ||
         (drain::isOfKind(report.reason.why, {ReasonKind::CordonLimit}) && !report.planned);
}

Action actionOf(Why why, const AppliedPatches& applied) {
  if (drain::hasTrait(why, drain::Trait::Stalls)) return Action::Hold;
  if (drain::hasTrait(why, drain::Trait::Evicts) || applied.startedDrain) return Action::Drain;
  if (why == Why::Repairing) return Action::Act;
  if (applied.cordoned) return Action::Cordon;
  if (isWaiting(why)) return Action::Hold;
  return applied.uncordoned ? Action::Uncordon : Action::None;
}

std::string reasonOf(const NodeForecast& node, const AppliedPatches& applied) {
  const drain::NodeReport& report = node.report;
  const std::string cause = fmt::format("triggered by {}", fmt::join(report.triggers, "; "));
  if (applied.released && report.triggered.empty()) return "no trigger fires, so it is released";
  if (report.triggers.empty() || (!isWaiting(report.reason.why) && node.action != Action::Drain))
    return report.describe();
  if (node.action == Action::Drain) return applied.startedDrain ? cause : cause + "; the drain is under way";
  const char* waits = report.state ? "cordoned, and the drain waits" : "the cordon waits";
  if (report.state == model::NodeState::Drained) waits = "drained, and the action waits";
  return fmt::format("{}; {}: {}", cause, waits, report.describe());
}

PodForecast placedPod(drain::PodReport report, const capacity::PodPlacement& placed) {
  if (placed.shortfall) {
    report.shortfall = placed.shortfall;
    if (!report.obstacle) report.obstacle = {drain::Obstacle::Kind::NoRoom};
    report.reason += (report.reason.empty() ? "" : "; ") + capacity::describeCause(*placed.shortfall);
  }
  return {std::move(report), placed.destination};
}

std::vector<PodForecast> podsOf(const drain::DrainPlan& plan) {
  std::vector<PodForecast> pods;
  for (const drain::PodReport& report : plan.pods) {
    const auto placed = std::ranges::find_if(plan.placement.pods, [&](const capacity::PodPlacement& each) {
      return each.pod->name == report.name && each.pod->ns() == report.ns;
    });
    pods.push_back(placed == plan.placement.pods.end() ? PodForecast{report} : placedPod(report, *placed));
    if (pods.back().report.reason.empty()) pods.back().report.reason = "nothing keeps it";
  }
  return pods;
}

void setObstacle(NodeForecast& node, const drain::DrainPlan& plan) {
  const drain::NodeReport& report = node.report;
  std::vector<std::string> obstacles;
  const Why why = report.reason.why;
  if (why == Why::Blocked || (isLasting(report) && !drain::hasTrait(why, drain::Trait::AboutPods))) {
    obstacles.push_back(report.reason.text);
  }
  const auto staying = std::ranges::count_if(plan.pods, [&](const drain::PodReport& pod) {
    // Planned work that no gate holds waits for a pod that is marked to be waited for.
    const bool awaited = report.planned && why != Why::PodsStay && pod.action == PodAction::Wait;
    return pod.occupies && pod.action != PodAction::Evict && !awaited;
  });
  if (staying > 0) obstacles.push_back(staying == 1 ? "1 pod stays" : fmt::format("{} pods stay", staying));
  if (plan.otherPodsStaying > 0)
    obstacles.push_back(fmt::format("pods of other namespaces stay ({})", plan.otherPodsStaying));
  if (plan.refusedByBudget) obstacles.emplace_back("a PodDisruptionBudget refuses an eviction");
  if (plan.notSpared) obstacles.emplace_back("a workload has no ready pod to spare");
  if (why == Why::PodsStay && obstacles.empty()) obstacles.push_back(report.reason.text);
  const capacity::Verdict fits = plan.placement.verdict();
  const bool waitsForRoom = plan.needsRoom && !drain::isOfKind(why, {ReasonKind::Drain});
  node.goesAhead = obstacles.empty() && fits != capacity::Verdict::Yes && !waitsForRoom && !plan.needsNewNode;
  if (obstacles.empty() && fits != capacity::Verdict::Yes) node.outagesWithRoom = plan.outages;
  if (!waitsForRoom && why != Why::PodsStay) node.outages = plan.outages;
  if (fits == capacity::Verdict::No) obstacles.emplace_back("not every pod fits elsewhere");
  if (fits == capacity::Verdict::Unknown) obstacles.emplace_back("not every pod is known to fit elsewhere");
  if (plan.needsNewNode) obstacles.back() += ", and it ends only once a node is added";
  node.obstacle = fmt::format("{}", fmt::join(obstacles, "; "));
}

/// Reads the nodes out of an offline run. Drains that wait are placed one after another, so none counts on the same
/// room.
class NodeReader {
 public:
  NodeReader(OfflineRun& run, const Inputs& inputs) : run_(run), inputs_(inputs) {}

  std::vector<NodeForecast> read() {
    const auto recycled = run_.engine().recycledPods();
    std::vector<NodeForecast> nodes;
    for (const auto& entry : run_.nodes()) {
      const AppliedPatches applied = run_.appliedTo(entry.first);
      NodeForecast node{.report = *run_.engine().nodeReport(entry.first), .cordons = applied.cordoned};
      node.action = actionOf(node.report.reason.why, applied);
      node.reason = reasonOf(node, applied);
      if (!awaitsTurn(node)) addDrain(node);
      for (const auto& [policy, placed] : recycled) {
        if (placed.pod->node == entry.first) addRecycling(node, policy, placed);
      }
      if (node.report.reason.why != Why::Healthy || applied.released || !node.pods.empty()) {
        nodes.push_back(std::move(node));
      }
    }
    run_.takeBackTurns(inputs_);
    for (NodeForecast& node : nodes) {
      if (awaitsTurn(node)) addDrain(node);
    }
    return nodes;
  }

 private:
  static bool awaitsTurn(const NodeForecast& node) { return node.report.planned && !node.report.state; }

  void addDrain(NodeForecast& node) {
    const drain::NodeReport& report = node.report;
    const Why why = report.reason.why;
    const bool aboutToDrain = isWaiting(why) || why == Why::DryRun || drain::isOfKind(why, {ReasonKind::Drain});
    if (!aboutToDrain) return;
    std::optional<drain::DrainPlan> plan = run_.engine().planDrain(report.name, taken_);
    if (!plan || plan->skipped) return;
    const std::vector<PodForecast> recycled = std::exchange(node.pods, podsOf(*plan));
    node.pods.insert(node.pods.end(), recycled.begin(), recycled.end());
    if (node.fits == capacity::Verdict::Yes) node.fits = plan->placement.verdict();
    setObstacle(node, *plan);
    node.destinations = std::move(plan->placement.destinations);
    // The engine has booked the room of a drain that has started, and planned work gives it back node by node.
    if (report.state == model::NodeState::Draining || why == Why::Capacity || report.planned) return;
    for (const capacity::PodPlacement& placed : plan->placement.pods) {
      if (placed.reservation) taken_.push_back(*placed.reservation);
    }
  }

  void addRecycling(NodeForecast& node, const std::string& policy, const capacity::PodPlacement& placed) const {
    node.report.policy = policy;
    node.reason = "recyclePods evicts a pod, with no cordon";
    if (placed.verdict == capacity::Verdict::No || placed.verdict == capacity::Verdict::Unknown) {
      node.fits = placed.verdict;
    }
    node.pods.push_back(placedPod({.ns = placed.pod->ns(),
                                   .name = placed.pod->name,
                                   .action = PodAction::Evict,
                                   .reason = "older than its maxAge",
                                   .gracePeriod = run_.gracePeriodOf(*placed.pod)},
                                  placed));
  }

  OfflineRun& run_;
  const Inputs& inputs_;
  std::vector<capacity::Reservation> taken_;
};

std::vector<std::string> caveatsOf(const Forecast& forecast, const policy::Settings& settings) {
  std::vector<std::string> timingHeartbeats;
  for (const auto& [ns, tenant] : forecast.tenants) {
    for (const policy::Policy& policy : tenant.config.policies) {
      if (policy.heartbeatTimeout) timingHeartbeats.push_back(policy.id());
    }
  }
  std::vector<std::string> caveats;
  if (!timingHeartbeats.empty()) {
    const std::size_t others = timingHeartbeats.size() - 1;
    caveats.push_back(fmt::format(
        "heartbeatTimeout of {}{} is left out: only the running service can time a node's silence; --node supposes it",
        timingHeartbeats.front(), others == 0 ? "" : fmt::format(" and {} more", others)));
  }
  if (std::ranges::any_of(forecast.nodes, [](const NodeForecast& node) {
        return node.report.reason.why == Why::Recovering || node.report.reason.why == Why::Orphaned;
      })) {
    caveats.emplace_back("waits before an uncordon are counted from now; the running service may have begun earlier");
  }
  const auto hasMatchers = [](const auto& tenant) {
    return std::ranges::any_of(tenant.second.config.policies,
                               [](const auto& policy) { return !policy.holdOnAlerts.empty(); });
  };
  const auto awaitsTurn = [](const NodeForecast& node) {
    return node.report.planned && node.report.reason.why != Why::Alerts;
  };
  const bool holds = !settings.defaults.holdOnAlerts.empty() || std::ranges::any_of(forecast.tenants, hasMatchers);
  if (holds && std::ranges::any_of(forecast.nodes, awaitsTurn)) {
    caveats.emplace_back(
        "holdOnAlerts counts here only once the service has asked Alertmanager about it. "
        "Without --alertmanager-url, the service holds all of this work");
  }
  if (std::ranges::any_of(forecast.nodes,
                          [](const NodeForecast& node) { return node.report.reason.why == Why::DryRun; })) {
    caveats.emplace_back("a dry run takes no slot, so a limit may hold some of its nodes once it is turned off");
  }
  return caveats;
}

}  // namespace

std::string_view toString(Action action) {
  constexpr auto kWords = std::to_array<std::string_view>({"drain", "act", "cordon", "hold", "uncordon", "none"});
  return kWords.at(static_cast<std::size_t>(action));
}

bool NodeForecast::concerns(std::string_view ns) const {
  const auto ofTenant = [&](const std::string& policy) { return drain::tenantOf(policy) == ns; };
  return ofTenant(report.policy) || std::ranges::any_of(report.triggered, ofTenant);
}

std::size_t TenantForecast::selectedOutsideGrant(const policy::Policy& policy,
                                                 const std::vector<model::Node>& nodes) const {
  if (!grant.nodes || policy.selectsWholeGrant()) return 0;
  return static_cast<std::size_t>(std::ranges::count_if(
      nodes, [&](const model::Node& node) { return !grant.allows(node.labels) && policy.selects(node.labels); }));
}

const NodeForecast* Forecast::find(std::string_view node) const {
  const auto nameOf = [](const NodeForecast& each) { return std::string_view(each.report.name); };
  const auto found = std::ranges::lower_bound(nodes, node, {}, nameOf);
  return found != nodes.end() && nameOf(*found) == node ? &*found : nullptr;
}

NodeForecast forecastOf(drain::NodePreview preview) {
  const AppliedPatches applied{.cordoned = preview.cordons, .startedDrain = preview.startsDrain};
  NodeForecast node{.report = std::move(preview.report), .cordons = preview.cordons};
  node.action = actionOf(node.report.reason.why, applied);
  node.reason = reasonOf(node, applied);
  if (!preview.drain) return node;
  node.pods = podsOf(*preview.drain);
  node.fits = preview.drain->placement.verdict();
  setObstacle(node, *preview.drain);
  return node;
}

void numberTurns(std::vector<NodeForecast>& nodes, const std::vector<RollForecast>& rolls) {
  std::map<std::pair<std::string_view, std::string_view>, std::size_t> places;
  for (const RollForecast& roll : rolls) {
    for (const std::string& node : roll.order) places[{roll.policy, node}] = places.size();
  }
  std::vector<NodeForecast*> planned;
  for (NodeForecast& node : nodes) {
    if (node.report.planned) planned.push_back(&node);
  }
  std::ranges::sort(planned, {}, [&](const NodeForecast* node) {
    const drain::NodeReport& report = node->report;
    const auto place = places.find({report.policy, report.name});
    return std::tuple(!report.state, place == places.end() ? SIZE_MAX : place->second, report.createdAt, report.name);
  });
  std::map<std::string, std::size_t> turns;
  for (NodeForecast* node : planned) node->turn = ++turns[node->report.policy];
}

void applyForecasts(const std::vector<RollForecast>& rolls, std::vector<NodeForecast>& nodes) {
  std::set<std::string_view> drained;
  for (const RollForecast& roll : rolls) drained.insert(roll.order.begin(), roll.order.end());
  for (NodeForecast& node : nodes) {
    if (!node.outagesWithRoom || node.goesAhead || !node.report.planned || !drained.contains(node.report.name))
      continue;
    node.goesAhead = true;
    node.obstacle = "not every pod fits elsewhere until other nodes have had their turn";
    node.outages = *node.outagesWithRoom;
  }
  numberTurns(nodes, rolls);
}

std::vector<drain::Outage> onceEach(std::vector<drain::Outage> outages) {
  std::ranges::sort(outages);
  const auto name = [](const drain::Outage& each) { return std::tie(each.ns, each.workload); };
  outages.erase(std::ranges::unique(outages, {}, name).begin(), outages.end());
  return outages;
}

Forecast forecast(const Inputs& inputs, const Overrides& overrides) {
  OfflineRun run(inputs, overrides);
  Forecast result{.nodes = NodeReader(run, inputs).read(), .tenants = run.tenants(), .cluster = run.cluster()};
  for (const NodeForecast& node : result.nodes) {
    for (const PodForecast& pod : node.pods) {
      const auto& shortfall = pod.report.shortfall;
      if (shortfall && shortfall->missingKind) result.missedKinds.insert(*shortfall->missingKind);
    }
  }
  numberTurns(result.nodes);
  result.caveats = caveatsOf(result, inputs.settings);
  return result;
}

}  // namespace draino::plan
