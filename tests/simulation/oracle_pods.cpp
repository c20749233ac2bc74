#include "oracle.hpp"

namespace draino::sim {
namespace {

template <class MayChange>
bool sameBut(Strings before, Strings after, MayChange mayChange) {
  for (Strings* strings : {&before, &after}) std::erase_if(*strings, [&](auto& each) { return mayChange(each.first); });
  return before == after;
}

bool detaches(const Pod& before, const Pod& after) {
  return before.labels.contains(kHashLabel) && !after.labels.contains(kHashLabel);
}

/// What is wrong with the patch, whatever it is for.
std::string patchFault(const Pod& before, const Pod& after) {
  if (!sameBut(before.labels, after.labels, [](const std::string& key) { return key == kHashLabel; }))
    return "changes a label other than the hash";
  const auto ours = [](const std::string& key) { return key.starts_with("draino/"); };
  if (!sameBut(before.annotations, after.annotations, ours)) return "changes an annotation outside draino/";
  if (detaches(before, after)) {
    const bool right = after.owner.kind == "Deployment" && after.owner.name == before.workload;
    return right && after.annotations.contains(kDetachedKey) ? "" : "leaves it with no Deployment or no note";
  }
  if (before.labels == after.labels && before.owner == after.owner) return "";
  if (!before.detachment) return "changes the hash or the owner of a pod that was not detached";
  const Owner& set = before.detachment->replicaSet;
  const bool right = after.owner == set && set.name == after.workload + '-' + valueOf(after.labels, kHashLabel);
  return right ? "" : "does not put back the hash and the owner that it had";
}

bool hasWaitedForRollout(const View& view, const Node& node, const Pod& pod) {
  const Record* record = node.recordOf(view.installation);
  if (record != nullptr && record->drainStartedAt &&
      *record->drainStartedAt + view.flags.surgeTimeout <= view.wall + 1s)
    return true;
  Version then = 0;
  for (const Feed::Event& event : view.stage.deployments.after(0)) {
    if (event.at + view.flags.surgeTimeout <= view.now) then = event.version;
  }
  const Objects<Deployment> earlier = view.stage.deployments.at(then);
  const Deployment* deployment = lookUp(earlier, pod.ns + '/' + pod.workload);
  return deployment != nullptr && deployment->rollsOut();
}

Verdict checkDetach(const View& view, const Pod& pod) {
  const Node& node = *view.nodes.at(pod.node);
  view.tally.tested("surge only if asked");
  std::string fault = view.surgeObstacle(node, pod);
  if (fault.empty() && !view.asksToSurge(node, pod) && !view.maySurgeByDefault(node, pod))
    fault = "its owner has not asked for that";
  if (fault.empty() && view.deploymentOf(pod)->rollsOut() && !hasWaitedForRollout(view, node, pod))
    fault = "a rollout is in progress";
  return fault.empty() ? Verdict()
                       : Violation{"surge only if asked", fmt::format("detaches {}, but {}", pod.key(), fault)};
}

std::optional<WallTime> drainStartOf(const View& view, const Node& node) {
  const Record* record = node.recordOf(view.installation);
  return record == nullptr ? std::nullopt : record->drainStartedAt;
}

/// When the wait for the pod's answer began, by the drain's record or by the request that the service wrote.
std::optional<WallTime> waitBegan(const View& view, const Node& node, const Pod& pod) {
  const Record* record = node.recordOf(view.installation);
  if (record != nullptr && record->askedAt.contains(pod.uid)) return record->askedAt.at(pod.uid);
  if (pod.request && pod.request->drainStartedAt == drainStartOf(view, node))
    return pod.request->deadline - pod.request->length;
  return std::nullopt;
}

Verdict checkHandshake(const View& view, const Node& node, const Pod& pod) {
  const std::optional<Duration> length = view.handshakeOf(node, pod);
  // Or a stream of new pods could hold the drain for ever.
  const bool cameLate = drainStartOf(view, node) && node.gotDuringDrain(pod);
  if (!length || !pod.running || view.tally.skipIf(cameLate, "handshake: the pod came during the drain")) return {};
  view.tally.tested("handshake");
  const std::string answer = valueOf(pod.annotations, kReadyKey);
  // A surge on a cordon goes on with the request of a drain that has stopped.
  const bool current =
      pod.request && (!drainStartOf(view, node) || pod.request->drainStartedAt == drainStartOf(view, node));
  if (current && (answer == pod.request->id || pod.request->deadline <= view.wall + 1s)) return {};
  // A tenant may cut its own pod's wait short.
  if (view.tally.skipIf(pod.forged && !drainStartOf(view, node), "handshake: the tenant forged its annotations"))
    return {};
  const auto wasAsked = [](const Pod& earlier) { return earlier.request.has_value(); };
  const bool undone =
      view.stage.restoredIn > 0 && !drainStartOf(view, node) && view.stage.pods.everWas(pod.key(), wasAsked);
  if (view.tally.skipIf(undone, kUndone)) return {};
  const std::optional<WallTime> began = waitBegan(view, node, pod);
  if (began && *began + *length <= view.wall + 1s) return {};
  return Violation{"handshake", pod.key() + (began ? " has not answered, and has time left" : " was not asked")};
}

}  // namespace

Verdict Oracle::checkOwnersWishes(const View& view, const Sender& sender, const Pod& pod) const {
  const Node& node = *view.nodes.at(pod.node);
  const bool denied = stage_.deniedPatches.contains({sender.replica, pod.uid});
  if (pod.deleteBy || view.tally.skipIf(denied, "surge and handshake: a patch of the pod was denied")) return {};
  view.tally.tested("replacement first", view.surges(node, pod));
  if (view.surges(node, pod) && !(pod.detachment && view.isReplaced(pod))) {
    return Violation{"replacement first",
                     pod.key() + (pod.detachment ? " has no available replacement" : " is attached")};
  }
  // Outside a drain nothing records the deadline of a request that was lost, or that a rival took back.
  const bool mayBeLost = stage_.weather.faultPercent > 0 || stage_.hadRival;
  const bool unrecorded = view.handshakeOf(node, pod) && !pod.request && !drainStartOf(view, node);
  if (view.tally.skipIf(mayBeLost && unrecorded, "handshake: outside a drain, its request may have been lost"))
    return {};
  return checkHandshake(view, node, pod);
}

Verdict Oracle::checkWorkloadKeptUp(const View& view, const Sender& sender, const Pod& pod) const {
  const Node& node = *view.nodes.at(pod.node);
  if (!view.keepsUp(node, pod) || !pod.ready() || pod.deleteBy || pod.owner.kind == "Deployment") return {};
  const Deployment* deployment = view.deploymentOf(pod);
  int live = 0;
  int left = 0;
  for (const auto& [key, other] : view.pods) {
    // Once its tenant has erased the note, a detached pod is not about to go, and serves as any other.
    const bool stays = other->owner.kind == "ReplicaSet" || (other->detachment && other->detachment->erased);
    const bool isSibling = deployment != nullptr ? other->workload == pod.workload && stays : other->owner == pod.owner;
    if (!isSibling || other->deleteBy) continue;
    ++live;
    // The watch may not show yet what the sender has evicted.
    const auto evicted = evictions_.find(other->uid);
    const bool gone = evicted != evictions_.end() && evicted->second.sender.replica == sender.replica &&
                      evicted->second.version > stage_.restoredIn;
    left += other->ready() && !gone && other->uid != pod.uid ? 1 : 0;
  }
  const bool budgeted = view.budgets.contains(pod.ns + '/' + pod.workload);
  const int mostMissing = deployment == nullptr || deployment->recreates ? 1 : deployment->maxUnavailable;
  const int wanted = deployment == nullptr ? live : deployment->replicas;
  const bool couldSurge = view.maySurgeByDefault(node, pod) &&
                          !view.protectionsHaveExpired(node, view.flags.surgeTimeout) &&
                          !stage_.deniedPatches.contains({sender.replica, pod.uid});
  view.tally.tested("no outage", couldSurge);
  if (couldSurge && (left == 0 || (!budgeted && mostMissing == 0)))
    return Violation{"no outage", fmt::format("evicts {}, which could surge, and leaves {} ready", pod.key(), left)};
  view.tally.tested("workload kept up", !budgeted && wanted > 1);
  if (budgeted || left >= wanted - std::max(mostMissing, 1)) return {};
  return Violation{"workload kept up", fmt::format("evicts {}, and leaves {} of {} ready", pod.key(), left, wanted)};
}

void Oracle::podPatchDenied(const Sender& sender, const Pod& pod) {
  stage_.note("pod patch denied", pod.key());
  stage_.deniedPatches.emplace(sender.replica, pod.uid);
  stage_.denyingNamespaces.insert(pod.ns);
}

void Oracle::podPatched(const Sender& sender, const Pod& before, Pod& after) {
  const std::string detail = fmt::format("{} on {} by {}", before.key(), before.node, sender.replica);
  stage_.tally().tested("pod patch");
  if (const std::string fault = patchFault(before, after); !fault.empty()) {
    return stage_.judge(Violation{"pod patch", fmt::format("{} {}", detail, fault)});
  }
  const std::string id = valueOf(after.annotations, kRequestedKey);
  if (detaches(before, after)) {
    stage_.note("detach", detail);
    detached(sender, before, after);
  } else if (before.detachment && after.labels.contains(kHashLabel)) {
    stage_.note("attach", detail);
    after.detachment.reset();
  } else if (before.annotations.contains(kDetachedKey) && !after.annotations.contains(kDetachedKey)) {
    stage_.note("note removed", detail);
  }
  const auto changed = [&](const char* key) {
    return valueOf(before.annotations, key) != valueOf(after.annotations, key);
  };
  if (!changed(kRequestedKey) && !changed(kDeadlineKey)) return;
  stage_.note(id.empty() ? "request taken back" : "request",
              fmt::format("{} {} {}", detail, id, valueOf(after.annotations, kDeadlineKey)));
  after.request.reset();
  if (!id.empty()) asked(sender, before, after);
}

void Oracle::detached(const Sender& sender, const Pod& before, Pod& after) {
  const std::vector<View> views = viewsOf(stage_, sender);
  stage_.judge(inAnyView(views, [&](const View& view) {
    const Verdict verdict = checkMayMove(view, sender, before, std::nullopt);
    return verdict ? verdict : checkDetach(view, before);
  }));
  if (stage_.result.violation) return;
  const View& view = views.front();
  if (view.nodes.at(before.node)->unschedulable && !drainStartOf(view, *view.nodes.at(before.node)))
    ++stage_.result.counts["surge on a cordon"];
  const int allowed = view.deploymentOf(before)->mostExtra();
  const Patch patch{sender, stage_.latest + 1, terms_[sender.installation].leader != sender.replica};
  after.detachment = {sender.installation, before.owner};
  lastDetaches_[before.uid] = {patch, allowed};
  int most = allowed;
  int count = 1;
  for (const auto& [key, pod] : stage_.pods.all()) {
    if (!pod->detachment || pod->detachment->erased || pod->deleteBy || pod->owner != after.owner) continue;
    const auto& [other, allowedThen] = lastDetaches_.at(pod->uid);
    const Pod* known = lookUp(view.pods, key);
    const bool ownDoing =
        !other.straggler && other.sender.installation == sender.installation && other.version > stage_.restoredIn;
    count += ownDoing || (known != nullptr && known->detachment) ? 1 : 0;
    // Of two patches that overtook each other, the later one counted the earlier.
    if (other.sender.serial > sender.serial) most = std::max(most, allowedThen);
  }
  stage_.tally().tested("maxSurge", count >= most && view.deploymentOf(before)->replicas > most);
  if (count <= most || stage_.tally().skipIf(patch.straggler, kStraggler)) return;
  stage_.judge(
      Violation{"maxSurge", fmt::format("{} is detached as one of {}, of {} at most", before.key(), count, most)});
}

void Oracle::asked(const Sender& sender, const Pod& before, Pod& after) {
  const auto deadline = model::parseTimestamp(valueOf(after.annotations, kDeadlineKey));
  if (!deadline) return stage_.judge(Violation{"handshake", before.key() + " is asked with no deadline"});
  stage_.judge(inAnyView(viewsOf(stage_, sender), [&](const View& view) -> Verdict {
    if (Verdict verdict = checkMayMove(view, sender, before, std::nullopt)) return verdict;
    const Node& node = *view.nodes.at(before.node);
    const std::optional<Duration> length = view.handshakeOf(node, before);
    if (!length) return Violation{"handshake", before.key() + " is asked, but has no handshake or no Ready node"};
    const std::optional<WallTime> drain = drainStartOf(view, node);
    const bool again =
        drain && before.request && before.request->drainStartedAt == drain && !askedBeforePause_.contains(before.uid);
    const WallTime latest = again ? before.request->deadline - before.request->length + *length
                                  : view.wall - sender.clockError + fastestClock_ + *length;
    view.tally.tested("deadline stands");
    const bool denied = stage_.deniedPatches.contains({sender.replica, before.uid});
    if (*deadline > latest + 1s &&
        !view.tally.skipIf(node.record && node.record->notice, "deadline stands: a notice had cut it") &&
        !view.tally.skipIf(denied, "deadline stands: the old request could not be taken back")) {
      return Violation{"deadline stands", fmt::format("{} gets {} s more", before.key(), (*deadline - latest) / 1s)};
    }
    after.request = {sender.installation, valueOf(after.annotations, kRequestedKey), *deadline, *length, drain};
    return {};
  }));
}

}  // namespace draino::sim
