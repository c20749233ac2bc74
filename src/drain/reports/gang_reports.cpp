#include "reports/gang_reports.hpp"

#include <algorithm>
#include <array>
#include "turns/concerns.hpp"
#include "types/work_names.hpp"

namespace draino::drain {

namespace {

struct Found {
  GangReport report;
  std::set<std::string> nodes;
  std::set<std::string> turns;
};

void addRestarts(const ServiceState& service, const std::string& work, std::map<std::string, Found>& gangs) {
  for (const auto& [key, restarts] : service.gangTurns.restartsIn(work)) {
    Found& found = gangs[key];
    found.report.ns = key.substr(0, key.find('/'));
    found.report.name = model::printable(restarts.name, 120);
    std::string& state = found.report.state;
    state = restarts.failedParts > 0 || state == gang_states::kFailed     ? gang_states::kFailed
            : restarts.openParts > 0 || state == gang_states::kRestarting ? gang_states::kRestarting
                                                                          : gang_states::kDone;
    for (const auto& [turn, nodes] : restarts.turns) {
      found.turns.insert(turn);
      found.nodes.insert(nodes.begin(), nodes.end());
    }
  }
}

void describePlan(const ServiceState& service, const std::string& policy, const GangPlan& plan, const Gang& gang,
                  std::optional<std::string_view> reader, GangReport& report) {
  using namespace gang_states;
  const std::optional<Hold>& own = plan.hold ? plan.hold : plan.wait;
  const Hold* hold = own ? &*own : plan.begun ? nullptr : service.gangPlans.holdOfFirst(policy, plan);
  const bool held = hold != nullptr && isOfKind(hold->reason.why, {ReasonKind::Gate, ReasonKind::HandsOff});
  report.ns = gang.ns;
  report.name = gang.name;
  const bool failed = report.state == gang_states::kFailed;
  report.state = plan.leaving.contains(gang.key) ? kRestarting
                 : plan.begun                    ? gang_states::kCordoned
                 : failed                        ? gang_states::kFailed
                 : held                          ? kHeld
                                                 : kWaiting;
  if (hold == nullptr || report.state == kRestarting) return;
  // What the pods' reasons quote is censored only in the nodes' own reports.
  std::vector<PodReport> pods = hold->pods;
  std::erase_if(pods, [&](const PodReport& pod) { return reader && (pod.quotesNeighbour || pod.shortfall); });
  report.reason = describeWithPods(hold->reason, pods, reader);
}

}  // namespace

std::vector<GangReport> gangReports(const ServiceState& service, const std::string& policy, bool forTenant) {
  const ServiceView view(service);
  const BoundPolicy* bound = view.actingPolicy(policy);
  if (bound == nullptr) return {};
  const policy::Policy& spec = *bound->spec;
  const std::optional<std::string_view> reader =
      forTenant && !spec.isPlatform() ? std::optional<std::string_view>(spec.ns) : std::nullopt;
  std::map<std::string, Found> gangs;
  if (spec.planned) addRestarts(service, policy, gangs);
  for (const std::string& work : {rollWork(spec), outdatedWork(spec), std::string(spec.maxNodeAge ? kAgeWork : "")})
    addRestarts(service, doneKey(spec.ns, work), gangs);
  // Another policy of the namespace may have the same work.
  for (auto& [key, found] : gangs) {
    std::erase_if(found.nodes, [&](const std::string& name) {
      const TrackedNode* node = view.nodeNamed(name);
      return node != nullptr && !selects(*bound, node);
    });
  }
  std::set<std::string_view> described;
  for (const auto& [name, node] : service.gangPlans.nodesOf(policy)) {
    const GangPlanPtr plan = service.gangPlans.planOf(policy, name);
    for (const std::string& key : node.gangs) {
      const Gang* gang = view.gang(key);
      if (gang == nullptr || !plan) continue;
      gangs[key].nodes.insert(name);
      if (described.insert(key).second) describePlan(service, policy, *plan, *gang, reader, gangs[key].report);
    }
  }
  std::vector<GangReport> reports;
  for (auto& [key, found] : gangs) {
    if (found.nodes.empty()) continue;
    GangReport& report = reports.emplace_back(std::move(found.report));
    setNodes(report, found.nodes);
    report.restarts = found.turns.size();
    if (reader && report.ns != *reader) report.ns = report.name = "";
  }
  using namespace gang_states;
  constexpr std::array kUrgency{gang_states::kFailed, kHeld, kRestarting, gang_states::kCordoned, kWaiting, kDone};
  std::ranges::stable_sort(reports, {}, [&](const GangReport& each) {
    return std::tuple(std::ranges::find(kUrgency, each.state), each.nodeCount, std::string_view(each.nodes.front()));
  });
  return reports;
}

}  // namespace draino::drain
