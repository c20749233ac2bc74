#include "schedule/usage.hpp"

#include "claims/actions.hpp"
#include "claims/arbiter.hpp"
#include "gates/gates.hpp"
#include "phases/running_action.hpp"
#include "phases/state_machine.hpp"

namespace draino::drain {
namespace {

/// The service does not end the action of a node that it must leave alone, so that one's slot ends with its time.
bool actionHoldsSlot(const NodeView& view, const model::Record& record) {
  if (!record.repair || !stageOf(record)->holdsSlot) return false;
  const policy::Action* action = runningAction(view);
  return !handsOff(view) || (action != nullptr && !view.passed(view.tracked().actionSince.steady + action->timeout));
}

void addWithHeirs(Usage& usage, const NodeView& view, Count count, const std::string& policy) {
  usage.emplace_back(count, policy);
  for (const BoundPolicy* heir : heirsOf(view, policy)) usage.emplace_back(count, heir->id);
}

/// For work that found the node in service, and must bring it back.
void addTurn(Usage& usage, const NodeView& view, const model::Record& record) {
  const BoundPolicy* owner = view.policyNamed(record.policy);
  const bool drained = record.state == model::NodeState::Drained;
  const bool waitsForPerson = record.repair ? record.isAt(model::stages::kFailed)
                                            : drained && (owner == nullptr || actionsOf(view, *owner).actions.empty());
  if (!waitsForPerson || workOf(record).keepsTurnUntilReleased)
    addWithHeirs(usage, view, Count::PolicyTurns, record.policy);
  if (record.awaitsRepair() && (stageOf(record)->halts || record.repair->actions.size() > 1))
    addWithHeirs(usage, view, Count::PolicyHalts, record.policy);
  // A fault waits only for an action that runs: never for a person, a held action or uncordonAfter.
  if (actionHoldsSlot(view, record)) usage.emplace_back(Count::PolicyDrains, record.policy);
}

void addRecord(Usage& usage, const NodeView& view, const model::Record& record) {
  const std::string tenant(tenantOf(record.policy));
  const auto add = [&](Count ofCluster, Count ofNamespace, Count ofPolicy) {
    usage.insert(usage.end(), {{ofCluster, ""}, {ofPolicy, record.policy}, {Count::PolicyTurns, record.policy}});
    if (!tenant.empty()) usage.emplace_back(ofNamespace, tenant);
  };
  if (record.ownCordon && !tenant.empty()) usage.emplace_back(Count::NamespaceCordons, tenant);
  if (record.state == model::NodeState::Overridden) return;
  if (!workOf(record).urgent) addTurn(usage, view, record);
  if (!record.retryFor.empty() && !record.isAt(model::stages::kSucceeded))
    addWithHeirs(usage, view, Count::PolicyHalts, record.retryFor);
  const bool draining = record.state == model::NodeState::Draining;
  if (draining) add(Count::ClusterDrains, Count::NamespaceDrains, Count::PolicyDrains);
  if (draining || actionHoldsSlot(view, record)) add(Count::ClusterSlots, Count::NamespaceSlots, Count::PolicySlots);
}

void addCordon(Usage& usage, const NodeView& view) {
  usage.emplace_back(Count::ClusterCordons, "");
  if (view.tracked().isControlPlane()) usage.emplace_back(Count::ControlPlaneCordons, "");
  for (const BoundPolicy* policy : view.policies()) {
    if (policy->standing == BoundPolicy::Standing::Own) usage.emplace_back(Count::PolicyCordons, policy->id);
  }
}

void addIntentions(Usage& usage, const NodeView& view) {
  if (const std::string& policy = view.progress().dryRunCordonFor; !policy.empty()) {
    usage.emplace_back(Count::PolicyDryRuns, policy);
    usage.emplace_back(Count::NamespaceDryRuns, tenantOf(policy));
  }
  for (const auto& [patch, expiresAt] : view.progress().writes.attempts()) {
    if (patch.unschedulable.value_or(false)) addCordon(usage, view);
    if (!patch.record) continue;
    addRecord(usage, view, *patch.record);
    const Effects effects = effectsOf(view.record(), patch);
    if (effects.has(Effect::Take) && workOf(*patch.record).urgent) {
      usage.emplace_back(Count::UnconfirmedFaults, tenantOf(patch.record->policy));
    }
    if (effects.has(Effect::StartDrain)) usage.emplace_back(Count::UnconfirmedStarts, patch.record->policy);
  }
}

}  // namespace

Health healthOf(const NodeView& view, const Claims& claims) {
  const model::Record* record = view.record();
  const bool downAsPlanned = record != nullptr && !workOf(*record).countsAsFault &&
                             record->isAt(model::stages::kRunning) && record->repair->actions.size() == 1 &&
                             (!view.node().ready() || claims.silent);
  if (downAsPlanned) return Health::Starting;
  if (view.node().ready()) return claims.silent ? Health::Unhealthy : Health::Healthy;
  return view.tracked().hasBeenReady || view.passed(endOfStartup(view)) ? Health::Unhealthy : Health::Starting;
}

Usage usageOf(const NodeView& view, Health health, Usage counts) {
  Usage usage = std::move(counts);
  if (health != Health::Starting) usage.emplace_back(Count::ZoneNodes, view.tracked().zone());
  if (health == Health::Unhealthy) usage.emplace_back(Count::ZoneUnhealthy, view.tracked().zone());
  if (view.node().unschedulable) addCordon(usage, view);
  if (view.record() != nullptr) addRecord(usage, view, *view.record());
  if (view.hasProgress()) addIntentions(usage, view);
  std::ranges::sort(usage);
  usage.erase(std::unique(usage.begin(), usage.end()), usage.end());
  return usage;
}

}  // namespace draino::drain
