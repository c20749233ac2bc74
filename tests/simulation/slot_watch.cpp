#include "slot_watch.hpp"

namespace draino::sim {
namespace {

constexpr Duration kLookGap = 2s;
// For a watch that lags by 8 s to bring the last change, and then the last patch of the node.
constexpr Duration kTimeToNotice = 20s;

bool holdsSlot(const Node& node) {
  return node.recordOf(kInstallation) != nullptr && node.record->state == State::Draining;
}

bool awaitsOwner(const View& view, const Policy& owner, const Node& node, const Pod& pod) {
  if (pod.deleteBy) {
    const Duration grace = std::min(pod.deletionGrace, view.ruleOf(pod).maxGracePeriod.value_or(0s));
    return grace > std::max<Duration>(owner.maxGracePeriod, 30s) &&
           view.wall < *pod.deleteBy - (pod.deletionGrace - grace);
  }
  if (pod.detachment && view.surges(node, pod) && !view.isReplaced(pod)) return true;
  return pod.request && view.handshakeOf(node, pod) && view.wall < pod.request->deadline &&
         valueOf(pod.annotations, kReadyKey) != pod.request->id;
}

/// Whether all that is left to move is other namespaces' pods that take their time.
bool onlyAwaitsOthers(const View& view, const Policy& owner, const Node& node) {
  std::vector<const Pod*> pods = view.podsOn(node);
  std::erase_if(pods, [&](const Pod* pod) { return !view.protection(owner, node, *pod).empty(); });
  return !pods.empty() && std::ranges::all_of(pods, [&](const Pod* pod) {
    return pod->ns != owner.ns && awaitsOwner(view, owner, node, *pod);
  });
}

}  // namespace

void SlotWatch::look() {
  stage_.after(kLookGap, [this] { look(); });
  const std::map<std::string, Slot> known = std::exchange(slots_, {});
  if (std::ranges::none_of(stage_.nodes.all(), [](const auto& entry) { return holdsSlot(*entry.second); })) return;
  const Replica* leader = replicas_.unhinderedLeader();
  if (stage_.tally().skipIf(leader == nullptr, "slot given up: a fault may keep the leader from writing")) return;
  const View view = trueView(stage_, leader->clockError);
  for (const auto& [name, node] : view.nodes) {
    const Policy* owner = holdsSlot(*node) ? view.policy(node->record->policy) : nullptr;
    if (owner == nullptr || isOffLimits(*node)) continue;
    Slot& slot = slots_[node->uid] = {leader->name, owner->id(), view.now, view.now};
    const auto last = known.find(node->uid);
    if (last == known.end() || last->second.leader != slot.leader || last->second.policy != slot.policy) continue;
    slot.heldSince = std::max(last->second.heldSince, node->stateSince);
    if (onlyAwaitsOthers(view, *owner, *node)) slot.busyAt = last->second.busyAt;
    stage_.tally().tested("slot given up", slot.busyAt < view.now);
    if (view.now < std::max(slot.heldSince + owner->maxGracePeriod + kEvictionHeadroom, slot.busyAt) + kTimeToNotice)
      continue;
    stage_.judge(Violation{"slot given up", fmt::format("{} has had a slot of {} for {} s, and only waits for owners",
                                                        name, owner->id(), (view.now - slot.heldSince) / 1s)});
  }
}

}  // namespace draino::sim
