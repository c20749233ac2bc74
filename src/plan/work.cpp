#include "draino/plan/work.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "draino/model/text.hpp"
#include "offline_run.hpp"

namespace draino::plan {
namespace {

std::string namesOfPolicies(const std::vector<policy::Policy>& policies) {
  std::string names;
  for (const policy::Policy& policy : policies) names += policy.name + ", ";
  return names + std::string(kRequestsName);
}

}  // namespace

model::Result<std::string> choosePolicy(const std::string& ns, const std::string& name,
                                        const std::vector<policy::Policy>& policies) {
  if (name == kRequestsName) return model::requestPolicyId(ns);
  if (ns.empty()) return policy::Policy().id();
  if (!name.empty()) return ns + '/' + name;
  if (policies.size() == 1) return policies.front().id();
  if (std::ranges::count_if(policies, &policy::Policy::hasPlannedTrigger) == 1)
    return std::ranges::find_if(policies, &policy::Policy::hasPlannedTrigger)->id();
  if (policies.empty()) {
    return model::Error{fmt::format(
        "{} has no policy in force; see drainoctl status, or name another namespace with -n, or give --platform", ns)};
  }
  return model::Error{fmt::format("{} has several policies; name one of: {}", ns, namesOfPolicies(policies))};
}

model::Result<Work> findWork(const drain::Engine& engine, const std::string& ns, const std::string& name,
                             drain::Preview::Reader reader) {
  const std::vector<policy::Policy> policies = engine.configOf(ns).policies;
  const auto id = choosePolicy(ns, name, policies);
  if (!id) return id.error();
  Work work{engine.workDetails(*id, reader), *id};
  for (const policy::Policy& policy : policies) {
    work.rolls[policy.id()] = policy.roll;
    if (policy.id() != *id) continue;
    work.dryRun = policy.dryRun;
    work.canary = policy.canary;
    work.soak = policy.soak;
    work.finishBy = policy.finishBy;
  }
  if (!ns.empty() && !work.exists() && work.failureCount == 0 && !work.editPending) {
    return model::Error{
        fmt::format("{} has no policy {}; name one of: {}", ns, model::quote(name), namesOfPolicies(policies))};
  }
  const std::string excuse = *id == policy::Policy().id() ? engine.clusterReport().controlPlaneExcuse : "";
  if (!excuse.empty() && !work.excusesInUse.contains(excuse)) work.controlPlaneExcuse = excuse;
  return work;
}

std::string pageKeyOf(const drain::TurnReport& turn) {
  // A tilde sorts after every node's name, and a name can be used again.
  if (!turn.gone) return turn.node;
  return fmt::format("~{} {}", turn.node, turn.startedAt.value_or(model::WallTime()).time_since_epoch().count());
}

model::Result<WorkInCluster> findWork(const Inputs& inputs, const std::string& ns, const std::string& name,
                                      bool withTurns) {
  constexpr auto kAdmin = drain::Preview::Reader::Admin;
  OfflineRun run(inputs, {}, false);
  const drain::Engine& engine = run.engine();
  // Once this engine has decided, it has taken in excuses that the service may not have.
  std::set<std::string> inUse = engine.workDetails(model::requestPolicyId(ns), kAdmin).excusesInUse;
  run.decide();
  auto work = findWork(engine, ns, name, kAdmin);
  if (!work) return work.error();
  work->excusesInUse.merge(inUse);
  work->textRejected = run.tenants().contains(ns) && !run.tenants().at(ns).config.errors.empty();
  WorkInCluster found{std::move(*work), engine.tenantReport(ns)};
  if (!withTurns) return found;
  found.turns = engine.turnsOfGoneNodes(found.work.policy, kAdmin);
  for (const model::Node& node : inputs.nodes) {
    if (auto turn = engine.turnReport(found.work.policy, node.name, kAdmin)) found.turns.push_back(std::move(*turn));
  }
  std::ranges::sort(found.turns, {}, pageKeyOf);
  return found;
}

}  // namespace draino::plan
