#include "phases/marks.hpp"

#include "draino/model/names.hpp"
#include "phases/history.hpp"
#include "phases/running_action.hpp"
#include "phases/state_machine.hpp"

namespace draino::drain {
namespace {

std::string_view stepOf(const model::Record& record) {
  if (record.state == model::NodeState::AwaitingOwners) return model::kAwaitingOwners;
  if (record.quarantined) return model::kQuarantined;
  return record.repair ? stageOf(record)->step : "";
}

// Only what the flags define: the fence would refuse the whole patch for any other key.
void removeMarksOfEndedAction(const NodeView& view, model::NodePatch& patch) {
  const policy::Action* action = runningAction(view);
  if (action == nullptr || (patch.record && patch.record->isAt(model::stages::kRunning))) return;
  for (const auto& [key, value] : action->annotate) patch.annotations[key].reset();
  for (const auto& [key, value] : action->label) patch.labels[key].reset();
}

void matchLoadBalancerLabel(const NodeView& view, model::NodePatch& patch) {
  const bool was = view.record() != nullptr && view.record()->excludedFromLoadBalancers;
  const bool is = patch.record && excludesFromLoadBalancers(view, *patch.record);
  if (patch.record) patch.record->excludedFromLoadBalancers = is;
  if (is != was) patch.labels[std::string(model::names::kNoLoadBalancers)] = is ? std::optional("true") : std::nullopt;
}

bool endsRequest(const NodeView& view, const model::NodePatch& patch) {
  using model::stages::kSucceeded;
  const model::Record* record = view.record();
  const model::Maintenance& stored = view.node().maintenance;
  if (record == nullptr || !stored.request) return false;
  // Whoever uncordons a node does not want it cordoned again at once.
  if (view.progress().sawUncordon && endsCordon(view, patch)) return true;
  if (record->policy != model::requestPolicyId(stored.request->ns)) return false;
  if (stored.releaseRequested) return true;
  if (record->request != stored.request->id || record->isAt(kSucceeded)) return false;
  return patch.record ? patch.record->isAt(kSucceeded) : view.requestSettings() == nullptr;
}

}  // namespace

bool isOutdatedTaint(const model::Taint& taint) {
  return taint.key == model::names::kOutdatedTaint;
}

bool hasOwnOutdatedTaint(const NodeView& view) {
  const std::string& by = view.node().maintenance.taintedBy;
  return !by.empty() && by == view.settings().leaseName();
}

void setOutdatedTaint(const NodeView& view, bool wanted, model::NodePatch& patch) {
  std::vector<model::Taint>& taints = patch.taints.emplace(view.node().taints);
  std::erase_if(taints, isOutdatedTaint);
  if (!wanted) return;
  taints.push_back({std::string(model::names::kOutdatedTaint), "", "PreferNoSchedule"});
  patch.taintedBy = view.settings().leaseName();
}

bool excludesFromLoadBalancers(const NodeView& view, const model::Record& record) {
  if (record.state == model::NodeState::Overridden) return false;
  if (record.excludedFromLoadBalancers) return true;
  const BoundPolicy* owner = view.policyNamed(record.policy);
  return owner != nullptr && owner->acts() && owner->spec->excludeFromLoadBalancers &&
         !view.node().labels.has(model::names::kNoLoadBalancers);
}

void matchMarksToRecord(const NodeView& view, model::NodePatch& patch) {
  if (patch.record) patch.record->step = stepOf(*patch.record);
  removeMarksOfEndedAction(view, patch);
  matchLoadBalancerLabel(view, patch);
  patch.clearRequest = endsRequest(view, patch);
  if (view.node().maintenance.releaseRequested && !patch.record) patch.releaseRequested = false;
  if (patch.record && hasOwnOutdatedTaint(view)) setOutdatedTaint(view, false, patch);
}

}  // namespace draino::drain
