#include "slots/limit_counters.hpp"

#include <cassert>

#include "repairs/ladder.hpp"

namespace draino::drain {
namespace {

void addPlanned(LimitUsage& usage, const NodeView& view, const model::Record& record) {
  using enum model::Repair::Stage;
  const BoundPolicy* owner = view.policyNamed(record.policy);
  const bool drained = record.state == model::NodeState::Drained;
  const bool acts = record.repair || (drained && owner != nullptr && !ladderOf(view, *owner).actions.empty());
  // A request for several nodes wants them all drained at once.
  if (drained && !acts && model::isRequestPolicy(record.policy)) return;
  // Nor must one request's failure keep all others from a plain drain.
  if (!record.isAt(Failed) || !model::isRequestPolicy(record.policy))
    usage.emplace_back(Count::PolicyTurns, record.policy);
  if (record.awaitsRepair() && (!record.isAt(Running) || record.repair->actions.size() > 1)) {
    usage.emplace_back(Count::PolicyHalts, record.policy);
  }
  // A fault waits only for a node that is on its way back, and never for a person.
  const bool lingers =
      record.isAt(Succeeded) && (owner == nullptr || owner->spec->uncordonAfter.never || !view.node().ready());
  const bool stuck = record.isAt(Failed) || (record.isAt(Escalating) && !drained);
  if (acts && !stuck && !lingers) usage.emplace_back(Count::PolicyDrains, record.policy);
}

void addRecord(LimitUsage& usage, const NodeView& view, const model::Record& record) {
  const std::string tenant(tenantOf(record.policy));
  if (record.ownCordon && !tenant.empty()) usage.emplace_back(Count::NamespaceCordons, tenant);
  if (record.planned && record.state != model::NodeState::Overridden) addPlanned(usage, view, record);
  if (record.state != model::NodeState::Draining) return;
  usage.emplace_back(Count::PolicyTurns, record.policy);
  usage.emplace_back(Count::ClusterDrains, "");
  usage.emplace_back(Count::PolicyDrains, record.policy);
  if (!tenant.empty()) usage.emplace_back(Count::NamespaceDrains, tenant);
}

void addCordon(LimitUsage& usage, const NodeView& view) {
  usage.emplace_back(Count::ClusterCordons, "");
  if (view.tracked().isControlPlane()) usage.emplace_back(Count::ControlPlaneCordons, "");
  for (const BoundPolicy* policy : view.policies()) {
    if (policy->standing == BoundPolicy::Standing::Own) usage.emplace_back(Count::PolicyCordons, policy->id);
  }
}

void addIntentions(LimitUsage& usage, const NodeView& view) {
  if (const std::string& policy = view.progress().dryRunCordonFor; !policy.empty()) {
    usage.emplace_back(Count::PolicyDryRuns, policy);
    usage.emplace_back(Count::NamespaceDryRuns, tenantOf(policy));
  }
  const model::Record* record = view.record();
  for (const auto& [patch, expiresAt] : view.progress().writes.attempts()) {
    if (patch.unschedulable.value_or(false)) addCordon(usage, view);
    if (!patch.record) continue;
    addRecord(usage, view, *patch.record);
    if (record == nullptr && !patch.record->planned) {
      usage.emplace_back(Count::UnconfirmedFaults, tenantOf(patch.record->policy));
    }
    if (patch.record->drainStartedAt && (record == nullptr || record->drainStartedAt != patch.record->drainStartedAt)) {
      usage.emplace_back(Count::UnconfirmedStarts, patch.record->policy);
    }
  }
}

}  // namespace

LimitUsage usageOf(const NodeView& view, Health health, LimitUsage tallies) {
  LimitUsage usage = std::move(tallies);
  if (health != Health::Starting) usage.emplace_back(Count::ZoneNodes, view.tracked().zone());
  if (health == Health::Unhealthy) usage.emplace_back(Count::ZoneUnhealthy, view.tracked().zone());
  if (view.node().unschedulable) addCordon(usage, view);
  if (view.record() != nullptr) addRecord(usage, view, *view.record());
  if (view.hasProgress()) addIntentions(usage, view);
  std::ranges::sort(usage);
  usage.erase(std::unique(usage.begin(), usage.end()), usage.end());
  return usage;
}

void LimitCounters::exchange(const LimitUsage& before, const LimitUsage& after) {
  for (const Counter& counter : after) ++counts_[counter];
  for (const Counter& counter : before) {
    assert(count(counter) > 0);
    if (--counts_[counter] == 0) counts_.erase(counter);
  }
  // Taking more frees nothing for others, but those who wait are to know of a halt.
  if (!std::ranges::includes(after, before) || countsFor(after, Count::PolicyHalts)) changes_.note(Topic::Kind::Limits);
}

}  // namespace draino::drain
