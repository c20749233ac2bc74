#include "phases/running_action.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "pods/under_action.hpp"
#include "types/pod_kinds.hpp"

namespace draino::drain {
namespace {

using Until = policy::Action::Until;

const model::Remediation* ownRemediationOf(const NodeView& view, const policy::Action& action) {
  if (!action.create) return nullptr;
  for (const auto& [key, each] : view.remediations().on(view.node().name)) {
    if (each.kind == action.create->madeKind() && each.repairId == repairIdOf(view)) return &each;
  }
  return nullptr;
}

/// How many of the action's marks the node has.
std::size_t marksOn(const NodeView& view, const policy::Action& action) {
  const model::Node& node = view.node();
  const auto hasAnnotation = [&](const std::string& key) { return node.maintenance.marks.has(key); };
  const auto hasLabel = [&](const model::Labels::Entry& mark) { return node.labels.has(mark.first); };
  return static_cast<std::size_t>(std::ranges::count_if(view.record()->repair->annotations, hasAnnotation) +
                                  std::ranges::count_if(action.label, hasLabel));
}

bool hasChanged(const NodeView& view) {
  const model::Repair& repair = *view.record()->repair;
  return view.node().info.rebootedSince(repair.bootId) || view.node().info.versions() != repair.versions;
}

/// A mark that the service has taken off says nothing of the agent.
bool isUnmarked(const NodeView& view, const policy::Action& action) {
  if (view.record()->isAt(model::stages::kWithdrawn)) return hasChanged(view);
  return marksOn(view, action) < view.record()->repair->annotations.size() + action.label.size();
}

/// What the action has yet to bring about. Empty once it has worked.
std::string stillLacking(const NodeView& view, const Claims& claims, const policy::Action& action) {
  const model::Repair& repair = *view.record()->repair;
  if (action.until == Until::Gone) return "the node to be gone";
  if (action.until == Until::Rebooted && !view.node().info.rebootedSince(repair.bootId)) return "the node to reboot";
  if (action.until == Until::Unmarked && !isUnmarked(view, action)) return "the agent to take the mark off";
  if (!view.node().ready()) return "the node to be Ready";
  if (isUnwell(view, claims) || claims.ownFault != Signal::Clear) return "the node's triggers to clear";
  // A node that was well must not be put back before it has gone down. A mark that is off, or a moment of NotReady,
  // shows only that the agent has begun.
  const model::Remediation* made = ownRemediationOf(view, action);
  const bool acted = repair.sawUnwell || hasChanged(view) || (made != nullptr && made->succeeded);
  return action.until != Until::Healthy || acted ? "" : "a new bootID or version";
}

model::Moment deadlineOf(const NodeView& view, const policy::Action& action) {
  return view.tracked().actionSince + action.timeout;
}

/// Empty while the action may yet work.
std::string failureOf(const NodeView& view, const policy::Action& action, const std::string& lacking) {
  const model::Remediation* made = ownRemediationOf(view, action);
  if (made != nullptr && made->failed) return "its remediation says Succeeded=False";
  if (const auto& [id, refusal] = view.progress().refusedRepair; id == repairIdOf(view)) return refusal;
  if (view.record()->isAt(model::stages::kWithdrawn) && !hasBegun(view)) return {};
  if (!view.passed(deadlineOf(view, action).steady)) return {};
  return fmt::format("it waited {} for {}", model::formatDuration(action.timeout), lacking);
}

}  // namespace

const model::Remediation* remediationOf(const NodeView& view, const policy::Action& action) {
  return action.create ? view.remediations().find(view.node().name, action.create->madeKind()) : nullptr;
}

const policy::Action* runningAction(const NodeView& view) {
  const model::Record* record = view.record();
  if (record == nullptr || !record->isActing()) return nullptr;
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
    return !occupiesNode(*pod) || (!view.node().ready() && !harmedByAction(view, owner, pod));
  });
}

bool hasBegun(const NodeView& view) {
  return hasChanged(view) || (view.record()->repair->wasReady && !view.node().ready());
}

bool canBeWithdrawn(const NodeView& view, const policy::Action& action) {
  if (action.create) return !view.record()->repair->created && ownRemediationOf(view, action) == nullptr;
  return action.deleteNode ? !view.node().deleting : marksOn(view, action) > 0;
}

bool isUnwell(const NodeView& view, const Claims& claims) {
  return !view.node().ready() || claims.ownFault == Signal::Firing || claims.owner.unwell;
}

model::Repair reviewRepair(const NodeView& view, const Claims& claims) {
  model::Repair repair = *view.record()->repair;
  const policy::Action* action = runningAction(view);
  if (action == nullptr) {
    repair.problem = "it is no longer defined";
  } else if (const std::string lacking = stillLacking(view, claims, *action); lacking.empty()) {
    repair.stage = model::stages::kSucceeded;
  } else {
    repair.problem = failureOf(view, *action, lacking);
    repair.created |= ownRemediationOf(view, *action) != nullptr;
  }
  if (!repair.problem.empty()) repair.stage = model::stages::kEscalating;
  return repair;
}

std::string describeWait(const NodeView& view, const Claims& claims) {
  const policy::Action& action = *runningAction(view);
  const model::Remediation* found = remediationOf(view, action);
  const bool foreign = found != nullptr && !found->repairId.starts_with(repairIdPrefix(view.settings()));
  return fmt::format("the action {} waits for {}, until {}{}", action.name, stillLacking(view, claims, action),
                     model::formatTimestamp(deadlineOf(view, action).wall),
                     foreign ? "; someone else has made the node's " + action.create->remediationKind() : "");
}

}  // namespace draino::drain
