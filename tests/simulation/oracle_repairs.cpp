#include "oracle.hpp"

namespace draino::sim {
namespace {

using RepairStage = model::Repair::Stage;

Verdict checkMayAct(const View& view, const Sender& sender, const Node& node, const std::string& action) {
  const std::string detail = fmt::format("{} runs on {}", action, node.name);
  const model::Record* record = node.recordOf(view.installation);
  if (record == nullptr || !node.unschedulable) return Violation{"action on an empty node", detail + ", not taken"};
  const Policy* owner = view.policy(record->policy);
  if (Verdict verdict = checkMandate(view, sender, owner, node, true)) return verdict;
  if (std::ranges::count(view.ladderOf(*owner, node), action) == 0) return Violation{"action granted", detail};
  if (view.zoneIsUnwell(node)) return Violation{"breaker", detail};
  for (const Pod* pod : view.podsOn(node)) {
    if (!pod->occupies()) continue;
    if (!view.protection(*owner, node, *pod).empty()) return Violation{"action and protected pod", pod->key()};
    if (node.ready() || !pod->deleteBy) return Violation{"action on an empty node", detail + ", with " + pod->key()};
  }
  return {};
}

bool startsAction(const Node& before, const Node& after) {
  if (!after.isRepairing()) return false;
  return !before.isRepairing() || before.record->cordonedAt != after.record->cordonedAt ||
         before.record->repair->actions != after.record->repair->actions;
}

/// Whether it holds one of its policy's maxConcurrentDrains. A request for several nodes wants them all drained.
bool hasTurn(const Node& node, const Policy& policy) {
  if (!node.record || node.record->policy != policy.id() || node.record->state == model::NodeState::Overridden)
    return false;
  if (node.record->state == model::NodeState::Draining) return true;
  return node.record->planned &&
         (!policy.ns.empty() || (node.record->repair && !node.record->isAt(RepairStage::Failed)));
}

}  // namespace

Verdict Oracle::checkPlannedStart(const View& view, const Patch& patch, const Policy& policy, const Node& before,
                                  const Node& after) const {
  const std::string detail = fmt::format("{} takes {}", policy.id(), before.name);
  for (const std::string& work : after.record->work) {
    const auto done = ranOnce_.find(before.uid + work);
    if (done != ranOnce_.end() && done->second > stage_.restoredIn) return Violation{"one turn in a roll", detail};
  }
  if (!view.windowIsOpen(policy)) return Violation{"window", detail};
  for (const Pod* pod : view.podsOn(before)) {
    const bool stays = pod->occupies() && !view.flags.protectionLimit && !view.protection(policy, before, *pod).empty();
    if (stays && !policy.skipDrain) return Violation{"planned drain can finish", detail + " with " + pod->key()};
  }
  if (patch.straggler) return {};
  const auto others = [&](const std::function<bool(const Node&)>& test) {
    return std::ssize(counted(view, patch, before, test));
  };
  const auto isOwn = [&](const Node& node) { return node.recordOf(view.installation) != nullptr; };
  if (others([&](const Node& node) { return isOwn(node) && hasTurn(node, policy); }) >= policy.maxConcurrentDrains) {
    return Violation{"turn until back", detail};
  }
  const auto failed = [&](const Node& node) {
    return isOwn(node) && node.record->policy == policy.id() && node.record->planned &&
           node.record->isAt(RepairStage::Failed);
  };
  if (others(failed) > 0 && (!policy.ns.empty() || !view.ladderOf(policy, before).empty()))
    return Violation{"halted", detail};
  const int cordons = view.flags.maxCordoned.of(static_cast<int>(view.nodes.size()));
  const int drains = view.flags.maxConcurrentDrains;
  const auto draining = [&](const Node& node) {
    return isOwn(node) && node.record->state == model::NodeState::Draining;
  };
  const bool lastCordon = !before.unschedulable && cordons > 1 && others(&Node::unschedulable) + 1 >= cordons;
  return lastCordon || (drains > 1 && others(draining) + 1 >= drains) ? Violation{"last slot", detail} : Verdict();
}

Verdict Oracle::checkRepair(const std::vector<View>& views, const Sender& sender, const Node& before,
                            const Node& after) {
  if (before.taints != after.taints) return Violation{"own taint only", before.name};
  if (after.annotations.contains(kRebootMark) !=
      (after.isRepairing() && after.record->repair->actions.back() == "reboot"))
    return Violation{"mark only while it runs", before.name};
  if (before.isRepairing() && after.record && after.record->isAt(RepairStage::Succeeded)) {
    stage_.note(after.record->work.empty() ? "repaired" : "repaired in a roll", before.name);
    for (const std::string& work : after.record->work) ranOnce_[before.uid + work] = stage_.latest + 1;
  }
  if (!startsAction(before, after)) return {};
  const std::string& action = after.record->repair->actions.back();
  stage_.note(before.ready() ? "action" : "action on a dead node", fmt::format("{} on {}", action, before.name));
  const std::string key = before.uid + model::formatPreciseTimestamp(after.record->cordonedAt) + action;
  if (std::exchange(ranOnce_[key], stage_.latest + 1) > stage_.restoredIn) {
    return Violation{"action once", fmt::format("{} runs on {} again", action, before.name)};
  }
  return inAnyView(views, [&](const View& view) { return checkMayAct(view, sender, before, action); });
}

void Oracle::callSent(const Sender& sender, const std::string& node, const std::string& action) {
  patchSent(sender);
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
  if (first > stage_.restoredIn && sender.seen.at("remediations") >= first) {
    stage_.judge(Violation{"action once", "a second remediation is made for " + remediation.name});
  }
}

}  // namespace draino::sim
