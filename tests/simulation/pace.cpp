#include "pace.hpp"

#include "holds.hpp"

namespace draino::sim {
namespace {

constexpr Duration kLeastLateRest = 1min;

}  // namespace

bool Pace::remembers(const Sender& sender, const Write& write) const {
  return write.sender.replica == sender.replica && write.sender.serial < sender.serial &&
         write.sender.nodesListedIn == sender.nodesListedIn && write.version > stage_.restoredIn;
}

void Pace::nodePatched(const Sender& sender, const Node& before, const Node& after) {
  const Write write{sender, stage_.latest + 1, after.record ? after.record->policy : ""};
  if (!before.record && after.record && !after.record->planned) faultCordons_[after.name] = write;
  if (after.labels.contains(kNoLoadBalancersKey) && !before.labels.contains(kNoLoadBalancersKey))
    exclusions_[after.name] = write;
  const Turn* ended = before.turnOfRecord() == nullptr ? nullptr : after.turnAt(before.record->cordonedAt);
  if (ended != nullptr && ended->stage == TurnStage::Postponed)
    postponements_[after.name] = {sender, write.version, ended->policy};
  const bool sameDrain = before.record && after.record && before.record->policy == after.record->policy &&
                         before.record->drainStartedAt == after.record->drainStartedAt;
  if (!sameDrain) {
    drained_.erase(after.uid);
    lateEvictions_.erase(after.uid);
  } else if (after.record->state == State::Drained && before.record->state != State::Drained) {
    drained_[after.uid] = write;
  }
}

void Pace::evicted(const Sender& sender, const Pod& pod) {
  const Node* node = stage_.nodes.find(pod.node);
  if (node == nullptr || pod.deleteBy) return;
  const Write write{sender, stage_.latest + 1, pod.uid};
  if (!node->record && !node->unschedulable && !pod.detachment) recycled_[pod.ns] = write;
  const auto drained = drained_.find(node->uid);
  if (drained != drained_.end() && remembers(sender, drained->second) && pod.boundIn > drained->second.version)
    lateEvictions_[node->uid] = write;
}

Verdict Pace::checkLatePods(const View& view, const Sender& sender, const Node& node) const {
  const auto last = lateEvictions_.find(node.uid);
  if (last == lateEvictions_.end() || !remembers(sender, last->second) || node.record->state != State::Cordoned ||
      node.awaitsOwners() || drained_.at(node.uid).version < last->second.version) {
    return {};
  }
  view.tally.tested("late pods");
  const Duration gap = sender.sentAt - last->second.sender.sentAt;
  if (gap >= kLeastLateRest) return {};
  return Violation{"late pods", fmt::format("{} drains again {} s after a late pod", node.name, gap / 1s)};
}

Verdict Pace::checkFaultsFirst(const View& view, const Sender& sender, const Policy& policy, const Node& node) const {
  for (const auto& [name, cordon] : faultCordons_) {
    const Policy* owner = view.policy(cordon.subject);
    if (name == node.name || owner == nullptr || owner->ns != policy.ns || !remembers(sender, cordon)) continue;
    view.tally.tested("faults first", sender.sentAt < cordon.sender.sentAt + 10s);
    if (cordon.version > sender.seen.at("nodes") && view.nodes.contains(name))
      return Violation{"faults first", fmt::format("{} takes {} before {} is in line", policy.id(), node.name, name)};
  }
  return {};
}

Verdict Pace::checkLoadBalancers(const View& view, const Sender& sender, const Node& node) const {
  const auto label = exclusions_.find(node.name);
  if (!view.isDraining(node) || !node.labels.contains(kNoLoadBalancersKey) || label == exclusions_.end() ||
      !remembers(sender, label->second) || label->second.version > node.version) {
    return {};
  }
  const Policy* owner = view.policy(node.record->policy);
  if (owner == nullptr || owner->loadBalancerDelay == 0s) return {};
  view.tally.tested("load balancers");
  if (sender.sentAt - label->second.sender.sentAt >= owner->loadBalancerDelay) return {};
  return Violation{"load balancers", node.name + " loses a pod within loadBalancerDelay"};
}

Verdict Pace::checkPostponed(const View& view, const Sender& sender, const Policy& policy, const Node& node) const {
  const auto last = postponements_.find(node.name);
  if (last == postponements_.end() || last->second.subject != policy.id() || !remembers(sender, last->second))
    return {};
  view.tally.tested("stuck drain backs off");
  // The wait counts from when the patch was made, which is a moment before it was sent.
  if (!isOftenPostponed(node, policy.id()) || sender.sentAt - last->second.sender.sentAt >= 50s) return {};
  return Violation{"stuck drain backs off", fmt::format("{} tries {} again at once", policy.id(), node.name)};
}

Verdict Pace::checkRecycling(const View& view, const Sender& sender, const Pod& pod) const {
  const Node& node = *view.nodes.at(pod.node);
  const auto last = recycled_.find(pod.ns);
  if (node.record || node.unschedulable || last == recycled_.end() || last->second.subject == pod.uid ||
      !remembers(sender, last->second)) {
    return {};
  }
  const auto recycles = [&](const Policy* each) { return each->ns == pod.ns && each->recycles; };
  const std::vector<const Policy*> policies = view.policies();
  // An edit takes effect a moment after it is seen.
  const Instant edited = last->second.sender.sentAt - 20s;
  const auto edits = [&](const Feed::Event& event) {
    const auto editsAt = [&](Version version) {
      const ConfigMap* configMap = lookUp(stage_.configMaps.at(version), pod.ns + "/draino-config");
      return configMap == nullptr ? 0 : configMap->edits.size();
    };
    return event.at >= edited && editsAt(event.version) != editsAt(event.version - 1);
  };
  if (view.tally.skipIf(std::ranges::count_if(policies, recycles) != 1, "recycling: two policies do it") ||
      view.tally.skipIf(std::ranges::any_of(stage_.configMaps.after(0), edits), "drainBuffer: the policy was edited")) {
    return {};
  }
  const Duration buffer = (*std::ranges::find_if(policies, recycles))->drainBuffer;
  view.tally.tested("recycling's drainBuffer", buffer > 0s);
  const Duration gap = sender.sentAt - last->second.sender.sentAt;
  if (gap >= buffer) return {};
  return Violation{"recycling's drainBuffer", fmt::format("{} goes {} s after the last pod", pod.key(), gap / 1s)};
}

}  // namespace draino::sim
