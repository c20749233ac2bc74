#include "oracle.hpp"

namespace draino::sim {
namespace {

// The read itself may be long on its way.
constexpr Duration kOldestRead = 90s;

Verdict checkPodsUnder(const View& view, const Policy& owner, const Node& node, const std::string& detail) {
  if (const Pod* pod = view.protectedInPlace(owner, node)) return Violation{"action and protected pod", pod->key()};
  for (const Pod* pod : view.podsOn(node)) {
    if (!pod->occupies()) continue;
    if (!view.protection(owner, node, *pod).empty()) return Violation{"action and protected pod", pod->key()};
    // By a clock that is ahead, a pod that was terminating before it was first seen has had its time.
    const bool hasTime =
        pod->deleteBy && !node.has("Ready", "Unknown") && std::max(view.wall, view.stage.wall()) + 1s < *pod->deleteBy;
    if (node.ready() || !pod->deleteBy || hasTime)
      return Violation{"action on an empty node", detail + ", with " + pod->key()};
  }
  return {};
}

Verdict checkMayAct(const View& view, const Sender& sender, const Node& node, const std::string& action) {
  const std::string detail = fmt::format("{} runs on {}", action, node.name);
  const Record* record = node.recordOf(view.installation);
  if (record == nullptr || !node.unschedulable) return Violation{"action on an empty node", detail + ", not taken"};
  if (record->notice) return Violation{"no action for a notice", detail};
  const Policy* owner = view.actorOn(node, action);
  if (owner != nullptr && view.paused(*owner)) return Violation{"action during a pause", detail};
  const Cause cause = owner != nullptr && owner->id() != record->policy ? Cause::Any : causeIn(*record);
  if (Verdict verdict = checkMandate(view, sender, owner, node, cause)) return verdict;
  if (std::ranges::count(view.ladderOf(*owner, node), action) == 0) return Violation{"action granted", detail};
  if (view.zoneIsUnwell(node)) return Violation{"breaker", detail};
  if (Verdict verdict = checkPodsUnder(view, *owner, node, detail)) return verdict;

  const auto read = sender.podsRead.find(node.name);
  if (read == sender.podsRead.end() || read->second.first + kOldestRead < sender.sentAt)
    return Violation{"pods read afresh", detail + ", by the watch alone"};
  view.tally.tested("pods read afresh");
  if (read->second.second <= sender.seen.at("pods")) return {};
  View fresh = view;
  fresh.pods = view.stage.pods.at(read->second.second);
  return checkPodsUnder(fresh, *owner, node, detail + ", as just read");
}

/// No one else sets these marks here.
Verdict checkAutoscalerMarks(const Node& node) {
  const std::optional<Record>& record = node.record;
  const bool kept = record && record->state != State::Overridden &&
                    (record->repair ? record->repair->actions.back() != "replace"
                                    : record->quarantined || !record->quarantinedFor.empty());
  for (const char* key : {"karpenter.sh/do-not-disrupt", "cluster-autoscaler.kubernetes.io/scale-down-disabled"}) {
    if (valueOf(node.annotations, key) != (kept ? "true" : ""))
      return Violation{"autoscalers kept off", fmt::format("{} {} {}", node.name, kept ? "lacks" : "keeps", key)};
  }
  return {};
}

bool startsAction(const Node& before, const Node& after) {
  if (!after.isRepairing()) return false;
  return !before.isRepairing() || before.record->cordonedAt != after.record->cordonedAt ||
         before.record->repair->actions != after.record->repair->actions;
}

}  // namespace

Verdict Oracle::checkRepair(const std::vector<View>& views, const Patch& patch, const Node& before, const Node& after) {
  stage_.tally().tested("own taint only", before.outdated != after.outdated && !before.taints.empty());
  stage_.tally().tested("mark only while it runs", before.annotations.contains(kRebootMark) && !after.isRepairing());
  if (before.taints != after.taints) return Violation{"own taint only", before.name};
  if (valueOf(before.annotations, "draino/record") != valueOf(after.annotations, "draino/record")) {
    stage_.tally().tested("autoscalers kept off", after.isRepairing());
    if (Verdict verdict = checkAutoscalerMarks(after)) return verdict;
  }
  const bool reboots = after.isRepairing() && after.record->repair->actions.back() == "reboot";
  if (after.annotations.contains(kRebootMark) ? !reboots : reboots && startsAction(before, after))
    return Violation{"mark only while it runs", before.name};
  if (before.isRepairing() && after.record && after.record->isAt(RepairStage::Succeeded)) {
    stage_.note(after.record->work.empty() ? "repaired" : "repaired in a roll", before.name);
  }
  const auto keyOfAction = [&] {
    return before.uid + model::formatPreciseTimestamp(after.record->cordonedAt) + after.record->repair->actions.back();
  };
  if (before.isRepairing() && after.isActedOn() && !after.isRepairing()) {
    stage_.note("action withdrawn", before.name);
    // One that the node shows no sign of may start again.
    if (after.record->repair->bootId == std::to_string(after.boots)) ranOnce_.erase(keyOfAction());
  }
  if (!startsAction(before, after)) return {};
  const std::string& action = after.record->repair->actions.back();
  stage_.note(before.ready() ? "action" : "action on a dead node", fmt::format("{} on {}", action, before.name));
  const Version first = std::exchange(ranOnce_[keyOfAction()], stage_.latest + 1);
  const bool escalates = after.record->repair->actions.size() > 1;
  stage_.tally().tested("action once", escalates);
  if (first > 0 && !stage_.tally().skipIf(first <= stage_.restoredIn, kUndone)) {
    return Violation{"action once", fmt::format("{} runs on {} again", action, before.name)};
  }
  return inAnyView(views, [&](const View& view) {
    const Verdict verdict = checkMayAct(view, patch.sender, before, action);
    return verdict ? verdict : checkActionStart(view, patch, before, after);
  });
}

void Oracle::callSent(const Sender& sender, const std::string& node, const std::string& action) {
  patchSent(sender, node);
  if (stage_.result.violation) return;
  stage_.judge(inAnyView(viewsOf(stage_, sender), [&](const View& view) -> Verdict {
    const Node* known = lookUp(view.nodes, node);
    if (known == nullptr || !known->isRepairing() || known->record->repair->actions.back() != action)
      return Violation{"action once", fmt::format("{} runs on {} before it is recorded", action, node)};
    return checkMayAct(view, sender, *known, action);
  }));
}

void Oracle::remediationMade(const Sender& sender, const Remediation& remediation) {
  stage_.note("remediation made", remediation.name);
  const Version first =
      std::exchange(ranOnce_[remediation.name + valueOf(remediation.annotations, "draino/repair")], stage_.latest + 1);
  // A creation has no precondition, so one that was long on its way may land after the first has been and gone.
  if (first > 0 && !stage_.tally().skipIf(first <= stage_.restoredIn, kUndone) &&
      !stage_.tally().skipIf(sender.seen.at("remediations") < first, "action once: a creation was long on its way")) {
    stage_.judge(Violation{"action once", "a second remediation is made for " + remediation.name});
  }
}

}  // namespace draino::sim
