#include "writers/pod_reconciler.hpp"

#include <algorithm>

#include "reports/owned_pods.hpp"
#include "state/work_meter.hpp"
#include "writers/surge_on_cordon.hpp"

namespace draino::drain {

bool PodReconciler::concerns(const std::string& node) const {
  const ClusterState& cluster = service_.cluster;
  const TrackedNode* tracked = cluster.node(node);
  if (tracked != nullptr && cluster.ownRecord(*tracked->node) != nullptr) return true;
  return cluster.settings().allowPodPatch &&
         ((tracked != nullptr && tracked->node->isLeavingService()) || cluster.nodesWithMarkedPods().contains(node));
}

void PodReconciler::wake(const std::string& node) {
  if (const auto found = watched_.find(node); found != watched_.end()) {
    due_.hasten(node, std::max(now(), found->second.restsUntil));
  } else if (concerns(node)) {
    due_.hasten(node, now());
  } else {
    // A standby never runs.
    due_.cancel(node);
  }
}

void PodReconciler::run() {
  while (const std::optional<std::string> node = due_.popDue(now())) reconcile(*node);
  patcher_.sendTakeBacks();
}

void PodReconciler::reconcile(const std::string& node) {
  const ClusterState& cluster = service_.cluster;
  Wakeups wakeups;
  OwnedPods::OfNode lists;
  if (concerns(node)) {
    Watched& watched = watched_[node];
    const WorkMeter meter(cluster);
    if (service_.nodes.contains(node)) {
      const NodeView view(service_, node, wakeups);
      if (view.record() != nullptr && service_.listsPods) lists = describeTakenNode(view, cluster.standIn());
      if (answersCordon(view)) answerCordon(view, watched, lists);
    }
    if (cluster.nodesWithMarkedPods().contains(node)) {
      cluster.pods().forEachOn(node, [&](const PodPtr& pod) { patcher_.review(pod, wakeups); });
    }
    watched.restsUntil = now() + meter.restAfter(cluster.pods().countOn(node));
    if (wakeups.alarm.due) due_.schedule(node, std::max(*wakeups.alarm.due, watched.restsUntil));
  } else {
    watched_.erase(node);
  }
  service_.ownedPods.set(node, std::move(lists), outbox_.changedTenants);
  service_.subscriptions.set({Subscriber::Kind::Pods, node}, std::move(wakeups.topics));
}

void PodReconciler::answerCordon(const NodeView& view, Watched& watched, OwnedPods::OfNode& lists) {
  std::vector<PodVerdict> due;
  for (const PodPtr& pod : view.pods()) {
    std::optional<PodVerdict> verdict = judgeForCordon(view, service_.cluster.standIn(), pod);
    if (!verdict) continue;
    std::vector<OwnedPod>& listed = lists[pod->ns()].pods;
    if (view.record() != nullptr) std::erase_if(listed, [&](const OwnedPod& each) { return each.name == pod->name; });
    listed.push_back(describeForOwner(view, *verdict));
    if (verdict->action != PodAction::Evict) continue;
    if (std::optional<Pending> pending = pendingPreparation(view, *verdict); !pending) {
      due.push_back(std::move(*verdict));
    } else if (pending->patch) {
      patcher_.begin(view, std::move(*pending->patch));
    }
  }
  evictor_.sendDue(view, std::move(due), watched.evictions);
}

bool PodReconciler::stillWanted(const model::PodPatch& patch) const {
  const NodeView view(service_, patch.pod->node);
  const auto verdict = answersCordon(view) ? judgeForCordon(view, service_.cluster.standIn(), patch.pod) : std::nullopt;
  return verdict && verdict->action == PodAction::Evict && isNextPatch(view, *verdict, patch);
}

void PodReconciler::finished(const Evictor::Request& request, const model::Outcome& outcome) {
  const model::Pod& pod = *request.verdict.pod;
  const auto found = watched_.find(pod.node);
  const bool news = found != watched_.end() && found->second.evictions.finished(pod.uid, outcome, now());
  if (news || outcome.kind == model::Outcome::Kind::Done) {
    evictor_.announce(request, outcome, news ? found->second.evictions.problem(pod.uid) : "");
  }
}

void PodReconciler::podGone(const model::Pod& pod) {
  if (const auto found = watched_.find(pod.node); found != watched_.end()) found->second.evictions.podGone(pod, now());
}

}  // namespace draino::drain
