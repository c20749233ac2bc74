#include "phases/marks.hpp"

#include "draino/model/names.hpp"
#include "draino/model/selector.hpp"
#include "draino/model/text.hpp"
#include "phases/autoscaler_marks.hpp"
#include "phases/history.hpp"
#include "phases/state_machine.hpp"

namespace draino::drain {
namespace {

std::string_view stepOf(const model::Record& record) {
  if (record.state == model::NodeState::AwaitingOwners) return model::kAwaitingOwners;
  if (record.quarantined) return model::kQuarantined;
  return record.repair ? stageOf(record)->step : "";
}

std::vector<std::string> markKeysOf(const policy::Action* action) {
  std::vector<std::string> keys;
  if (action == nullptr) return keys;
  for (const auto& [key, value] : action->annotate) keys.push_back("annotate:" + key);
  for (const auto& [key, value] : action->label) keys.push_back("label:" + key);
  return keys;
}

/// A kubelet can write `draino/marks` on its own node, and must not have the service remove what it could not.
bool mayRemove(const NodeView& view, const std::string& mark) {
  const auto defines = [&](const policy::Action& action) { return std::ranges::count(markKeysOf(&action), mark) > 0; };
  if (std::ranges::any_of(view.settings().actions, defines)) return true;
  const std::string key = mark.substr(mark.find(':') + 1);
  const std::string domain = key.substr(0, key.find('/'));
  return (mark.starts_with("annotate:") || mark.starts_with("label:")) && !model::checkLabelKey(key) &&
         domain != "draino" && !domain.ends_with("kubernetes.io") && !domain.ends_with("k8s.io");
}

// What is on is read from `draino/marks`, so it comes off although the action, or the record, is gone.
void matchMarksOfAction(const NodeView& view, model::NodePatch& patch) {
  const auto actionOf = [&](const model::Record* record) {
    return record != nullptr && record->isAt(model::stages::kRunning)
               ? view.settings().action(record->repair->actions.back())
               : nullptr;
  };
  const std::vector<std::string> wanted = markKeysOf(actionOf(patch.record.get()));
  std::vector<std::string> on = markKeysOf(actionOf(view.record()));
  const std::string& stored = view.node().maintenance.markKeys;
  for (const std::string_view mark : model::split(stored, ',')) on.emplace_back(mark);
  for (const std::string& mark : on) {
    if (std::ranges::count(wanted, mark) > 0 || !mayRemove(view, mark)) continue;
    (mark.starts_with("label:") ? patch.labels : patch.annotations)[mark.substr(mark.find(':') + 1)].reset();
  }
  if (std::string keys = fmt::format("{}", fmt::join(wanted, ",")); keys != stored) patch.markKeys = std::move(keys);
}

void matchLoadBalancerLabel(const NodeView& view, model::NodePatch& patch) {
  const bool was = view.record() != nullptr && view.record()->excludedFromLoadBalancers;
  const bool is = patch.record && excludesFromLoadBalancers(view, *patch.record);
  if (patch.record) {
    patch.record->excludedFromLoadBalancers = is;
    if (is != was) patch.record->excludedAt = is ? std::optional(view.now().wall) : std::nullopt;
  }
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
  matchMarksOfAction(view, patch);
  matchLoadBalancerLabel(view, patch);
  patch.autoscalerMarks = changesOfAutoscalerMarks(view, patch.record.get());
  patch.clearRequest = endsRequest(view, patch) || requestHasLostGrant(view);
  if (view.node().maintenance.releaseRequested && !patch.record) patch.releaseRequested = false;
  if (patch.record && hasOwnOutdatedTaint(view)) setOutdatedTaint(view, false, patch);
}

}  // namespace draino::drain
