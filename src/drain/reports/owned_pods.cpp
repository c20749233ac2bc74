#include "reports/owned_pods.hpp"

#include <algorithm>
#include <tuple>

#include "gates/gates.hpp"
#include "pods/filters.hpp"
#include "pods/steps.hpp"
#include "pods/steps/surge.hpp"
#include "triggers/triggers.hpp"

namespace draino::drain {
namespace {

constexpr std::size_t kMostOwnedPods = 50;

std::string joined(std::string first, const std::string& second) {
  return first.empty() || second.empty() ? first + second : std::move(first) + "; " + second;
}

/// Before the drain, a step can only be foretold.
std::string foretell(const NodeView& view, const PodVerdict& verdict) {
  std::string text = "it goes once the drain of its node starts";
  if (steps::willSurge(view, verdict)) text += ", with a surge";
  return text;
}

}  // namespace

void OwnedPods::List::sortAndCut() {
  std::ranges::sort(pods, {}, [](const OwnedPod& pod) {
    return std::tuple(!pod.blocking, pod.action == PodAction::Leave, std::tie(pod.node, pod.name));
  });
  if (pods.size() <= kMostOwnedPods) return;
  more += pods.size() - kMostOwnedPods;
  pods.resize(kMostOwnedPods);
  pods.shrink_to_fit();
}

void OwnedPods::set(const std::string& node, OfNode&& lists, std::set<std::string>& changed) {
  for (const std::string& ns : std::exchange(namespacesOn_[node], {})) {
    if (lists.contains(ns)) continue;
    lists_.at(ns).erase(node);
    if (lists_.at(ns).empty()) lists_.erase(ns);
    changed.insert(ns);
  }
  for (auto& [ns, list] : lists) {
    list.sortAndCut();
    namespacesOn_[node].push_back(ns);
    List& known = lists_[ns][node];
    if (known != list) changed.insert(ns);
    known = std::move(list);
  }
  if (lists.empty()) namespacesOn_.erase(node);
}

OwnedPods::List OwnedPods::of(const std::string& ns) const {
  List all;
  const auto found = lists_.find(ns);
  if (found == lists_.end()) return all;
  for (const auto& [node, list] : found->second) {
    // Nodes come in order, so once the list is full only a pod of a more urgent kind can get in.
    const auto outranksLast = [&](const OwnedPod& pod) {
      return all.more == 0 || std::pair(pod.blocking, pod.action != PodAction::Leave) >
                                  std::pair(all.pods.back().blocking, all.pods.back().action != PodAction::Leave);
    };
    const auto end = std::ranges::find_if_not(list.pods, outranksLast);
    all.pods.insert(all.pods.end(), list.pods.begin(), end);
    all.more += list.more + static_cast<std::size_t>(list.pods.end() - end);
    if (end != list.pods.begin()) all.sortAndCut();
  }
  return all;
}

OwnedPod describeForOwner(const NodeView& view, const PodVerdict& verdict) {
  const model::Pod& pod = *verdict.pod;
  OwnedPod owned{pod.name, pod.node, verdict.action, verdict.reasonForOwner(), verdict.occupies, verdict.obstacle()};
  if (verdict.action != PodAction::Evict) return owned;
  const bool begun = verdict.purpose != Purpose::Drain || isUnderway(view.state());
  if (std::optional<Pending> pending = begun ? pendingStep(view, verdict) : std::nullopt) {
    return {pod.name, pod.node, PodAction::Wait, std::move(pending->reason), true, pending->obstacle()};
  }
  if (pod.deleteBy) {
    owned.reason = joined("it is terminating", skippedSteps(view, verdict));
    owned.blocking = view.state() == model::NodeState::Blocked;
    if (owned.blocking) owned.obstacle = {Obstacle::Kind::Terminating};
    return owned;
  }

  const PdbCheck check = view.pdbCheck(pod);
  std::string problem;
  if (view.hasProgress() && !view.progress().evictions.budgetHasOpened(pod.uid, check)) {
    problem = view.progress().evictions.problem(pod.uid);
    if (!problem.empty()) owned.obstacle = view.progress().evictions.obstacle(pod.uid, check);
  }
  if (!check.allows && (begun || !steps::willSurge(view, verdict))) {
    problem = check.refusal;
    owned.obstacle = check.obstacle();
  }
  owned.blocking = !problem.empty();
  if (problem.empty()) problem = begun ? "it is evicted in its turn" : foretell(view, verdict);
  owned.reason = joined(std::move(problem), skippedSteps(view, verdict));
  return owned;
}

OwnedPods::OfNode describeTakenNode(const NodeView& view, const BoundPolicy& standIn) {
  OwnedPods::OfNode lists;
  const auto ofTenant = [&](const PodPtr& pod) { return view.workloadsOf(pod->ns()) != nullptr; };
  if (view.state() == model::NodeState::Overridden || std::ranges::none_of(view.pods(), ofTenant)) return lists;
  const Triggers triggers = readTriggers(view);
  const BoundPolicy& owner = triggers.owner ? *triggers.owner->policy : standIn;
  const bool drainIsDue =
      triggers.owner && triggers.owner->signal != Signal::Clear && !owner.spec->skipDrain && !handsOff(view);
  if (!drainIsDue) {
    for (const PodPtr& pod : view.pods()) {
      if (!ofTenant(pod)) continue;
      lists[pod->ns()].pods.push_back(
          {pod->name, pod->node, PodAction::Leave, "its node is cordoned, and no drain is due"});
    }
    return lists;
  }
  for (const PodVerdict& verdict : judgePods(view, owner)) {
    if (ofTenant(verdict.pod)) lists[verdict.pod->ns()].pods.push_back(describeForOwner(view, verdict));
  }
  return lists;
}

}  // namespace draino::drain
