#include "reports/owned_pods.hpp"

#include <algorithm>

#include "claims/claim.hpp"
#include "gates/gates.hpp"
#include "pods/filters.hpp"
#include "pods/preparation.hpp"
#include "pods/preparations/surge.hpp"

namespace draino::drain {
namespace {

std::string joined(std::string first, const std::string& second) {
  return first.empty() || second.empty() ? first + second : std::move(first) + "; " + second;
}

/// Before the drain, a surge can only be foretold.
std::string foretell(const NodeView& view, const PodVerdict& verdict) {
  std::string text = "it goes once the drain of its node starts";
  if (verdict.isInGang()) text += ", with its gang";
  if (preparations::willSurge(view, verdict)) text += ", with a surge";
  return text;
}

}  // namespace

OwnedPod describeForOwner(const NodeView& view, const PodVerdict& verdict) {
  const model::Pod& pod = *verdict.pod;
  OwnedPod owned{pod.name, pod.node, verdict.action, verdict.reasonForOwner(), verdict.occupies, verdict.obstacle};
  if (verdict.action != PodAction::Evict) return owned;
  const bool begun = verdict.purpose != Purpose::Drain || isUnderway(view.state());
  std::optional<Pending> pending = begun ? pendingPreparation(view, verdict) : std::nullopt;
  if (pending && pending->wait != Wait::None) return {pod.name, pod.node, PodAction::Wait, std::move(pending->reason)};
  if (std::string why = begun ? whyWorkloadKeeps(view, verdict) : ""; !why.empty()) {
    return {pod.name,
            pod.node,
            PodAction::Evict,
            joined(std::move(why), skippedPreparations(view, verdict)),
            true,
            {Obstacle::Kind::Rollout}};
  }
  if (pending) {
    return {pod.name, pod.node, PodAction::Wait, std::move(pending->reason), true, pending->obstacle()};
  }
  if (pod.deleteBy) {
    owned.reason = joined("it is terminating", skippedPreparations(view, verdict));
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
  if (!check.allows && (begun || !preparations::willSurge(view, verdict))) {
    problem = check.refusal;
    owned.obstacle = check.obstacle();
  }
  owned.blocking = !problem.empty();
  if (problem.empty()) problem = begun ? "it is evicted in its turn" : foretell(view, verdict);
  owned.reason = joined(std::move(problem), skippedPreparations(view, verdict));
  return owned;
}

OwnedPods::OfNode describeTakenNode(const NodeView& view, const BoundPolicy& standIn) {
  OwnedPods::OfNode lists;
  const auto ofTenant = [&](const PodPtr& pod) { return view.workloadsOf(pod->ns()) != nullptr; };
  if (view.state() == model::NodeState::Overridden || std::ranges::none_of(view.pods(), ofTenant)) return lists;
  const Claims claims = readClaims(view);
  const Claim owner = claims.owner ? claims.owner : Claim{&standIn};
  const bool drainIsDue = claims.owner.signal != Signal::Clear && !owner.settings().skipDrain && !handsOff(view);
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
