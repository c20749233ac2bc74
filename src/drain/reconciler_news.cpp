// The part of the Reconciler that takes news: versions of nodes and pods, a new term, and what came of its writes.

#include <algorithm>

#include "reconciler.hpp"
#include "types/pod_kinds.hpp"

namespace draino::drain {

void Reconciler::nodeSeen(const capacity::NodePtr& before, const model::Node& after, bool changed, bool listed) {
  NodeProgress* progress = service_.nodes[after.name].progress.get();
  if (before.get() == &after) {
    if (!listed || progress == nullptr) return;
    progress->writes.listedUnchanged(now());
    return service_.changes.note(Topic::Kind::Node, after.name);
  }
  // Not for a list, in which a person's uncordon and the autoscaler's write would look like one.
  if (progress != nullptr && !listed && !progress->sawUncordon && autoscalerGaveUp(*before, after)) {
    progress->uncordonedByAutoscaler = true;
  }
  const bool wasWriting = progress != nullptr && !progress->writes.attempts().empty();
  if (wasWriting && progress->writes.settle(after)) announcer_.patchApplied(*before, after);
  if (before && before->record && !workOf(*before->record).urgent && !after.record)
    service_.reservations.noteRoomOn(after.name);
  if (const model::Record* record = cluster_.ownRecord(after); record != nullptr && record->drainStartedAt) {
    if (!before) {
      service_.drainStarts.note(record->policy, cluster_.now().recall(*record->drainStartedAt));
    } else if (!before->record || before->record->drainStartedAt != record->drainStartedAt) {
      service_.drainStarts.note(record->policy, cluster_.now());
    }
  }
  if (wasWriting) service_.changes.note(Topic::Kind::Node, after.name);
  // A brief uncordon or recovery must be seen before the next version hides it, even before the first run.
  if ((changed || wasWriting) && (progress != nullptr || (after.record && !after.unschedulable))) refresh(after.name);
}

void Reconciler::nodeGone(const std::string& node) {
  announcer_.nodeGone(*cluster_.node(node)->node);
  const NodeView view(service_, node);
  Usage& usage = service_.nodes.at(node).usage;
  turns_.nodeGone(view, usage);
  service_.rolls.nodeGone(usage, view.node(), view.record());
  tainter_.forget(node);
  service_.changes.note(Topic::Kind::Remediations, node);
  setUsage(usage, {});
  service_.reservations.release(node);
  service_.budgetUse.turnEnds(node);
  service_.gangPlans.setNode(node, {});
  if (service_.progressOf(node) != nullptr) closeProgress(node);
  service_.reservations.setUnwell(node, false);
  service_.subscriptions.set({Subscriber::Kind::Triggers, node}, {});
  refreshes_.cancel(node);
  service_.changes.note(Topic::Kind::Pods, node);
  service_.nodes.erase(node);
}

void Reconciler::podSeen(const model::Pod* before, const model::Pod& after) {
  service_.podWrites.podSeen(after);
  // A pod that becomes Ready while its eviction is on its way adds nothing to its workload.
  if (before != nullptr && !before->ready && evictor_.inFlight(after.uid) != nullptr) service_.evictedPods.sent(after);
  service_.evictedPods.podSeen(after);
  if (after.deleteBy || !after.ready || model::isDetached(after)) service_.budgetUse.podLeaves(after);
  if (before == nullptr && service_.reservations.podCreated(after)) cluster_.expectReplacement(after);
  if (before != nullptr) service_.reservations.podTerminates(after);
  NodeProgress* progress = service_.progressOf(after.node);
  if (progress == nullptr) return;
  std::erase_if(progress->unseenPods,
                [&](const PodPtr& pod) { return pod->uid == after.uid && pod->version <= after.version; });
  const auto& record = cluster_.node(after.node)->node->record;
  if (!record) return;
  // A new pod is never Running when first seen, but one that a restored etcd brings back was there all along.
  const bool arrives = (before == nullptr || before->node.empty()) && after.phase != model::PodPhase::Running;
  if (record->drainStartedAt && arrives) progress->evictions.podArrived(after);
  // Counts an eviction whose reply was lost.
  if (before != nullptr && !before->deleteBy && after.deleteBy) progress->evictions.podLeaves(after, now());
}

void Reconciler::podGone(const model::Pod& pod) {
  service_.reservations.podGone(pod);
  service_.podWrites.podGone(pod);
  service_.evictedPods.podGone(pod);
  service_.budgetUse.podLeaves(pod);
  pods_.podGone(pod);
  NodeProgress* progress = service_.progressOf(pod.node);
  if (progress == nullptr) return;
  progress->evictions.podGone(pod, now());
  std::erase_if(progress->unseenPods, [&](const PodPtr& unseen) { return unseen->uid == pod.uid; });
}

void Reconciler::podsListed() {
  for (const std::string& node : service_.inProgress) {
    for (const PodPtr& pod : cluster_.pods().on(node)) {
      if (pod->deleteBy || !service_.progressOf(node)->evictions.podListedAsStaying(pod->uid)) continue;
      service_.evictedPods.takeBack(*pod);
      service_.changes.note(Topic::Kind::Node, node);
    }
  }
}

void Reconciler::podsRead(const std::string& node, std::vector<model::Pod> pods) {
  constexpr model::Duration kUntilNextRead = std::chrono::seconds(10);
  NodeProgress* progress = service_.progressOf(node);
  if (progress == nullptr) return;
  const bool hadAny = !std::exchange(progress->unseenPods, {}).empty();
  for (model::Pod& pod : pods) {
    const PodPtr known = cluster_.pods().find(node, pod.uid);
    if (!known || known->version < pod.version)
      progress->unseenPods.push_back(std::make_shared<const model::Pod>(std::move(pod)));
  }
  progress->unseenPodsUntil = now() + kUntilNextRead;
  if (hadAny || !progress->unseenPods.empty()) service_.changes.note(Topic::Kind::Pods, node);
}

void Reconciler::forgetTenant(const std::string& ns) {
  scheduler_.forgetTenant(ns);
  service_.podWrites.forgetTenant(ns);
}

void Reconciler::policiesExpired() {
  service_.drainStarts.prune(cluster_.policies());
  recycler_.forgetDeletedPolicies();
}

void Reconciler::takeOver(const model::Handover& handover) {
  handover_.takeOver(handover);
  turns_.takeOver(handover);
  failureNews_.takeOver();
  gangs_.takeOver();
  service_.podWrites.forgetDeadlines();
  for (const std::string& node : service_.inProgress) service_.progressOf(node)->evictions.halt(cluster_.now());
  cluster_.touchAll();
}

NodeProgress* Reconciler::progressFor(const model::NodePatch& patch) const {
  NodeProgress* progress = service_.progressOf(patch.node);
  const bool current = progress != nullptr && cluster_.node(patch.node)->node->resourceVersion == patch.resourceVersion;
  return current ? progress : nullptr;
}

bool Reconciler::stillWanted(const model::NodePatch& patch) {
  if (patch.leavesRecord) return tainter_.stillWanted(patch);
  if (progressFor(patch) == nullptr) return false;
  const Decision decision = decide(service_, patch.node);
  return decision.patch && sameTransition(*decision.patch, patch);
}

bool Reconciler::stillWanted(const model::Eviction& eviction) {
  const Evictor::Request* request = evictor_.inFlight(eviction.uid);
  if (request == nullptr || !evictor_.stillAllowed(*request)) return false;
  if (request->verdict.purpose == Purpose::Recycling) return recycler_.stillDue(*request);
  if (request->verdict.purpose == Purpose::Cordon) return true;
  const std::string& node = request->verdict.pod->node;
  if (service_.progressOf(node) == nullptr) return false;
  // With this pod alone, or a node's evictions would cost the square of its pods.
  const std::vector<PodPtr> only{cluster_.pods().find(node, eviction.uid)};
  return std::ranges::count(decide(service_, node, &only).evictions, request->verdict.gracePeriod,
                            &PodVerdict::gracePeriod) > 0;
}

bool Reconciler::stillWanted(const model::PodPatch& patch) {
  const std::string& node = patch.pod->node;
  const PodPtr pod = cluster_.pods().find(node, patch.pod->uid);
  if (!pod || *pod != *patch.pod) return false;
  if (patch.takesBack()) return patcher_.isStillTakenBack(patch);
  if (!service_.nodes.contains(node)) return false;
  if (recycler_.stillWanted(patch) || pods_.stillWanted(patch)) return true;
  if (service_.progressOf(node) == nullptr) return false;
  const std::vector<PodPtr> only{pod};
  return std::ranges::count(decide(service_, node, &only).podPatches, patch.kind, &model::PodPatch::kind) > 0;
}

void Reconciler::finished(const model::NodePatch& patch, const model::Outcome& outcome) {
  if (patch.leavesRecord) return tainter_.finished(patch, outcome);
  NodeProgress* progress = progressFor(patch);
  if (progress == nullptr) return;
  if (progress->writes.finished(outcome, now())) announcer_.patchFailed(patch);
  service_.changes.note(Topic::Kind::Node, patch.node);
}

void Reconciler::finished(const model::Eviction& eviction, const model::Outcome& outcome) {
  const std::optional<Evictor::Request> request = evictor_.finished(eviction.uid, outcome);
  if (!request) return;
  const std::string& node = request->verdict.pod->node;
  NodeProgress* progress = service_.progressOf(node);
  // A drain may have begun, and be waiting to evict the same pod.
  if (progress != nullptr) service_.changes.note(Topic::Kind::Node, node);
  if (isMarked(*request->verdict.pod)) service_.changes.note(Topic::Kind::Pods, node);
  if (request->verdict.purpose == Purpose::Recycling) return recycler_.finished(*request, outcome);
  if (request->verdict.purpose == Purpose::Cordon) return pods_.finished(*request, outcome);
  const bool news = progress != nullptr && progress->evictions.finished(eviction.uid, outcome, now());
  if (news || outcome.kind == model::Outcome::Kind::Done) {
    evictor_.announce(*request, outcome, news ? progress->evictions.problem(eviction.uid) : "");
  }
}

}  // namespace draino::drain
