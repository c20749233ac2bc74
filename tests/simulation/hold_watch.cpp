#include "hold_watch.hpp"

namespace draino::sim {
namespace {

constexpr Duration kHoldLookGap = 20s;

}  // namespace

HoldWatch::HoldWatch(Stage& stage, Replicas& replicas) : stage_(stage), replicas_(replicas) {
  // A wait for a drain slot is often over in a moment.
  stage.nodes.listeners.emplace_back([this] {
    if (!std::exchange(looksSoon_, true)) stage_.after(10ms, [this] { look(); });
  });
  lookNowAndThen();
}

void HoldWatch::lookNowAndThen() {
  look();
  if (!stage_.calm) stage_.after(kHoldLookGap, [this] { lookNowAndThen(); });
}

void HoldWatch::look() {
  looksSoon_ = false;
  const Replica* leader = replicas_.leader();
  if (leader == nullptr || leader->halted()) return;
  const View view = trueView(stage_, leader->clockError);
  for (const auto& [name, node] : view.nodes) {
    const Record* record = node->recordOf(view.installation);
    if (record == nullptr) lookAtTriggers(view, *node);
    if (record != nullptr) lookAtTaken(view, *node);
    if (record != nullptr && (record->state != State::Cordoned || record->drainStartedAt)) continue;
    const std::vector<const Policy*> firing = view.firing(*node);
    for (const Policy* policy : firing) note(holdsOnFault(view, *policy, *node), *node);
    if (!firing.empty() || record != nullptr) continue;
    for (const Policy* policy : view.planning(*node)) note(holdsOnPlanned(view, *policy, *node), *node);
  }
}

void HoldWatch::lookAtTriggers(const View& view, const Node& node) {
  for (const Policy* policy : view.policies()) {
    if (policy->dryRun || !policy->selects(valueOf(node.labels, "pool"))) continue;
    const bool fires = view.fires(*policy, node);
    if (!view.grants(policy->ns, node)) {
      if (fires) note("grant", node);
      continue;
    }
    if (!fires && view.fires(*policy, node, [](const Condition&) { return Duration(1h); })) note("trigger", node);
    if (!policy->roll.empty() && view.hasHadTurn(*policy, node, "roll " + policy->roll))
      note("one turn in a roll", node);
  }
}

void HoldWatch::lookAtTaken(const View& view, const Node& node) {
  if (const Policy* owner = ownerDueToAct(view, node); owner != nullptr) note(holdsOnAction(view, *owner, node), node);
  const Policy* owner = view.policy(node.record->policy);
  if (owner == nullptr || !node.record->drainStartedAt) return;
  if (node.record->notice) {
    if (!view.ladderOf(*owner, node).empty()) note("no action for a notice", node);
    if (!view.windowIsOpen(*owner) || view.mayBeHalted(*owner)) note("deadline kept", node);
  }
  const bool mayAct = !node.record->notice && !node.record->repair && !view.ladderOf(*owner, node).empty();
  if (node.record->state == State::Drained && !view.isGranted(owner->ns, actionsNamed(*owner, node)))
    note("action granted", node);
  for (const Pod* pod : view.podsOn(node)) {
    if (!pod->occupies()) continue;
    const bool stays = !view.protection(*owner, node, *pod).empty();
    if (stays) note("protected pod", node);
    if (mayAct) note(stays ? "action and protected pod" : "action on an empty node", node);
  }
}

void HoldWatch::note(const Holds& holds, const Node& node) {
  if (holds.size() == 1 && !holds.front().invariant.empty()) note(holds.front().invariant, node);
}

void HoldWatch::note(std::string_view invariant, const Node& node) {
  stage_.tally().tested(std::string(invariant), noted_.emplace(invariant, node.uid).second);
}

}  // namespace draino::sim
