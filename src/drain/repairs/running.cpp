#include "repairs/running.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "gates/gates.hpp"
#include "pods/pod_kinds.hpp"
#include "pods/remaining_pods.hpp"
#include "repairs/ladder.hpp"

namespace draino::drain {
namespace {

using Until = policy::Action::Until;

/// Whoever has made it. Null if there is none.
const model::Remediation* remediationOf(const NodeView& view, const policy::Action& action) {
  return action.create ? view.remediations().find(view.node().name, action.create->madeKind()) : nullptr;
}

const model::Remediation* ownRemediationOf(const NodeView& view, const policy::Action& action) {
  const model::Remediation* found = remediationOf(view, action);
  return found != nullptr && found->repairId == repairIdOf(view) ? found : nullptr;
}

bool isUnmarked(const NodeView& view, const policy::Action& action) {
  const model::Node& node = view.node();
  const auto lacksAnnotation = [&](const std::string& key) { return !node.maintenance.marks.has(key); };
  const auto lacksLabel = [&](const model::Labels::Entry& mark) { return !node.labels.has(mark.first); };
  return std::ranges::any_of(view.record()->repair->annotations, lacksAnnotation) ||
         std::ranges::any_of(action.label, lacksLabel);
}

/// What the action has yet to bring about. Empty once it has worked.
std::string stillLacking(const NodeView& view, const Triggers& triggers, const policy::Action& action) {
  const model::Repair& repair = *view.record()->repair;
  const model::NodeInfo& info = view.node().info;
  const bool rebooted = !info.bootId.empty() && info.bootId != repair.bootId;
  if (action.until == Until::Gone) return "the node to be gone";
  if (action.until == Until::Rebooted && !rebooted) return "the node to reboot";
  if (action.until == Until::Unmarked && !isUnmarked(view, action)) return "the agent to take the mark off";
  if (!view.node().ready()) return "the node to be Ready";
  if (isUnwell(view, triggers) || triggers.ownFault != Signal::Clear) return "the node's triggers to clear";
  // A node that was well all along must not be put back before whatever acts on it has even begun.
  const model::Remediation* made = ownRemediationOf(view, action);
  const bool acted = repair.sawUnwell || rebooted || isUnmarked(view, action) || info.versions() != repair.versions ||
                     (made != nullptr && made->succeeded);
  return action.until != Until::Healthy || acted ? "" : "a sign that it has acted on the node";
}

model::Moment deadlineOf(const NodeView& view, const policy::Action& action) {
  return view.tracked().actionSince + action.timeout;
}

/// Empty while the action may yet work.
std::string failureOf(const NodeView& view, const policy::Action& action, const std::string& lacking) {
  const model::Remediation* made = ownRemediationOf(view, action);
  if (made != nullptr && made->failed) return "its remediation says Succeeded=False";
  if (const auto& [id, refusal] = view.progress().refusedRepair; id == repairIdOf(view)) return refusal;
  if (!view.passed(deadlineOf(view, action).steady)) return {};
  return fmt::format("it waited {} for {}", model::formatDuration(action.timeout), lacking);
}

}  // namespace

const policy::Action* runningAction(const NodeView& view) {
  const model::Record* record = view.record();
  if (record == nullptr || !record->isAt(model::Repair::Stage::Running)) return nullptr;
  return view.settings().action(record->repair->actions.back());
}

std::string repairIdPrefix(const policy::Settings& settings) {
  return settings.leaseName() + ' ';
}

std::string repairIdPrefix(const policy::Settings& settings, const model::Record& record) {
  return repairIdPrefix(settings) + model::formatPreciseTimestamp(record.cordonedAt) + ' ';
}

std::string repairIdOf(const NodeView& view) {
  return repairIdPrefix(view.settings(), *view.record()) + view.record()->repair->actions.back();
}

bool isSafeToRepair(const NodeView& view, const BoundPolicy& owner) {
  const bool drained = view.state() == model::NodeState::Drained;
  if (!drained && (view.node().ready() || !view.record()->drainStartedAt)) return false;
  return std::ranges::all_of(view.pods(), [&](const PodPtr& pod) {
    if (!occupiesNode(*pod)) return true;
    return !view.node().ready() && pod->deleteBy && !willBeForced(view, *owner.spec, *pod) &&
           judgePod(view, owner, pod, Purpose::Drain).action == PodAction::Evict;
  });
}

bool isUnwell(const NodeView& view, const Triggers& triggers) {
  return !view.node().ready() || triggers.ownFault == Signal::Firing ||
         (triggers.owner && triggers.owner->planned && triggers.owner->ailing);
}

model::Repair reviewRepair(const NodeView& view, const Triggers& triggers) {
  model::Repair repair = *view.record()->repair;
  const policy::Action* action = runningAction(view);
  if (action == nullptr) {
    repair.problem = "it is no longer defined";
  } else if (const std::string lacking = stillLacking(view, triggers, *action); lacking.empty()) {
    repair.stage = model::Repair::Stage::Succeeded;
  } else {
    repair.problem = failureOf(view, *action, lacking);
    repair.created |= ownRemediationOf(view, *action) != nullptr;
    repair.sawUnwell |= action->until == Until::Healthy && isUnwell(view, triggers);
  }
  if (!repair.problem.empty()) repair.stage = model::Repair::Stage::Escalating;
  return repair;
}

std::string describeWait(const NodeView& view, const Triggers& triggers) {
  const policy::Action& action = *runningAction(view);
  const model::Remediation* found = remediationOf(view, action);
  const bool foreign = found != nullptr && !found->repairId.starts_with(repairIdPrefix(view.settings()));
  return fmt::format("the action {} waits for {}, until {}{}", action.name, stillLacking(view, triggers, action),
                     model::formatTimestamp(deadlineOf(view, action).wall),
                     foreign ? "; someone else has made the node's " + action.create->remediationKind() : "");
}

std::optional<model::RepairCall> callOfAction(const NodeView& view, const Triggers& triggers) {
  using Kind = model::RepairCall::Kind;
  const policy::Action* action = runningAction(view);
  const BoundPolicy* owner = triggers.ownerPolicy();
  if (action == nullptr || (!action->create && !action->deleteNode) || owner == nullptr) return std::nullopt;
  // Whoever can annotate the node can write its record, so all that let the action start is checked again.
  const model::Node& node = view.node();
  if (std::ranges::count(ladderOf(view, *owner).actions, action->name) == 0 || !node.unschedulable || node.deleting ||
      node.maintenance.releaseRequested || view.progress().sawUncordon || handsOff(view) ||
      heldBy(view, *owner, Step::Act) || !isSafeToRepair(view, *owner) ||
      reviewRepair(view, triggers).stage != model::Repair::Stage::Running) {
    return std::nullopt;
  }
  if (action->deleteNode)
    return model::RepairCall{Kind::DeleteNode, node.name, node.uid, action->name, repairIdOf(view)};
  if (view.record()->repair->created || remediationOf(view, *action) != nullptr ||
      view.remediations().accessTo(action->create->madeKind()) != Access::Current) {
    return std::nullopt;
  }
  return model::RepairCall{Kind::CreateRemediation, node.name, {}, action->name, repairIdOf(view)};
}

}  // namespace draino::drain
