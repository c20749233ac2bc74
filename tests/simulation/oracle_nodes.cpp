#include "oracle.hpp"

namespace draino::sim {
namespace {

/// It is the same drain, which has its window and its room already.
bool retakesSlot(const Node& before, const Node& after) {
  return before.awaitsOwners() && !startsDrain(before, after);
}

/// Of the pods that a drain is sure to move, those whose replacement does not exist yet.
int podsToMove(const View& view, const Policy& owner, const Node& node) {
  return static_cast<int>(std::ranges::count_if(view.podsOn(node), [&](const Pod* pod) {
    const bool plain = pod->owner.kind == "ReplicaSet" && !pod->emptyDir && !pod->toleratesCordon &&
                       !(view.flags.allowPodPatch && view.asksToSurge(node, *pod));
    // A protection outlasts its policy for a minute, so leave out any pod that one could name.
    return plain && !pod->deleteBy && !pod->annotations.contains("keep") && !pod->labels.contains("tier") &&
           view.protection(owner, node, *pod).empty();
  }));
}

Verdict checkRoom(const View& view, const Policy& policy, const Node& node, const std::vector<const Node*>& draining) {
  const int needed = podsToMove(view, policy, node);
  if (policy.capacityCheck != "require" || !node.ready() || needed == 0) return {};
  int promised = 0;
  for (const Node* other : draining) {
    const Policy* owner = view.policy(other->record->policy);
    if (owner != nullptr && view.covers(*owner, *other)) promised += podsToMove(view, *owner, *other);
  }
  const int room = view.roomBeside(node);
  view.tally.tested("room reserved once", !draining.empty());
  if (needed + promised <= room) return {};
  return Violation{
      needed <= room ? "room reserved once" : "room",
      fmt::format("{} needs {} CPUs; {} are free, and other drains need {}", node.name, needed, room, promised)};
}

Verdict checkRelease(const View& view, const Node& node, const Node& after) {
  if (node.annotations.contains(kReleaseKey)) return {};
  const Policy* owner = view.policy(node.record->policy);
  if (view.tally.skipIf(view.stage.hadRival, "no early release: a tenant may have passed to a rival")) return {};
  view.tally.tested("no early release");
  const bool plannedOnly = node.record->planned && !node.record->awaitsRepair();
  if (!plannedOnly && view.anotherNeverUncordons(node)) {
    return Violation{"no early release", node.name + " is uncordoned against a policy that fired on it"};
  }
  if (owner == nullptr || !view.covers(*owner, node)) return {};
  const Violation early{"no early release", fmt::format("{} of {} is uncordoned", node.name, owner->id())};
  // Planned work ends when its action has worked, when its drain is stuck, or when nobody wants it any more.
  const bool stuck =
      !owner->isRequest && (node.record->state == State::Blocked || node.record->state == State::Incomplete ||
                            after.turnAt(node.record->cordonedAt) != nullptr);
  if (node.record->notice) return owner->notices && node.deadline ? early : Verdict();
  if (plannedOnly) return node.record->repair || stuck || view.plannedWork(*owner, node).empty() ? Verdict() : early;
  const bool sick =
      std::ranges::any_of(owner->conditions, [&](const Trigger& each) { return node.has(each.type, each.status); });
  const bool kept = node.record->quarantined || node.record->awaitsRepair();
  return (!sick || owner->planned) && node.ready() && !owner->neverUncordons && !kept ? Verdict() : early;
}

/// Whether the patch changes only what any tool may write to ask for a drain or a release.
bool onlyAsks(Node before, Node after) {
  for (const char* key : {kRequestKey, kReleaseKey}) {
    before.annotations.erase(key);
    after.annotations.erase(key);
  }
  return before.annotations == after.annotations && before.labels == after.labels &&
         before.unschedulable == after.unschedulable && before.outdated == after.outdated;
}

}  // namespace

bool startsDrain(const Node& before, const Node& after) {
  return after.record && after.record->drainStartedAt &&
         (!before.record || before.record->drainStartedAt != after.record->drainStartedAt);
}

void Oracle::nodePatched(const Sender& sender, const Node& before, Node& after) {
  const Patch patch{sender, stage_.latest + 1, terms_[sender.installation].leader != sender.replica};
  const std::string detail = fmt::format("{} by {} for {}, seen v{}", before.name, sender.replica,
                                         after.record ? after.record->policy : "nobody", sender.seen.at("nodes"));
  if (before.unschedulable != after.unschedulable) stage_.note(after.unschedulable ? "cordon" : "uncordon", detail);
  if (before.outdated != after.outdated) stage_.note(after.outdated ? "tainted" : "untainted", detail);
  if (after.record) stage_.note("state " + valueOf(after.labels, "draino/state"), detail + ' ' + after.record->step);
  if (before.record && !after.record) stage_.note("release", detail);
  if (const std::string turns = valueOf(after.annotations, kTurnsKey); turns != valueOf(before.annotations, kTurnsKey))
    stage_.trace(fmt::format("  {} has {}", after.name, turns));
  const bool wasDraining = before.record && before.record->state == State::Draining;
  if (wasDraining && after.awaitsOwners()) stage_.note("slot given up", detail);

  std::vector<View> views = viewsOf(stage_, sender);
  stage_.judge(inAnyView(views, [&](const View& view) { return checkForTenant(view, before, after); }));
  if (after.annotations.contains(kReleaseKey) || (after.request && after.request != before.request))
    stage_.lastAttentions[after.name] = stage_.latest + 1;
  if (onlyAsks(before, after)) return;
  stage_.judge(checkCordonOwner(sender, before, after));
  if (after.cordonedBy == "old draino" && after.record && after.record->adopted) after.cordonedBy = sender.installation;
  if (stage_.result.violation) return;
  stage_.judge(inAnyView(views, [&](const View& view) { return checkStep(view, patch, before, after); }));
  stage_.judge(checkRepair(views, patch, before, after));
  if (!stage_.result.violation)
    stage_.judge(
        inAnyView(views, [&](const View& view) { return turns_.check(view, sender, before, after, patch.straggler); }));
  waves_.nodePatched(after);
  turns_.nodePatched(views.front(), sender, before, after);
  if (before.record && after.record && after.record->askedAt.empty() && !startsDrain(before, after)) {
    for (const auto& [uid, time] : before.record->askedAt) askedBeforePause_.insert(uid);
  }
  pace_.nodePatched(sender, before, after);

  lastPatches_[before.name] = patch;
  if (!startsDrain(before, after)) return;
  after.drainBeganIn = sender.seen.at("pods");
  const Policy* policy = views.front().policy(after.record->policy);
  if (policy != nullptr && policy->capacityCheck == "require") ++stage_.result.counts["drain under require"];
  if (policy != nullptr && after.record->planned) {
    const std::string work = after.record->notice ? "notice" : views.front().plannedWork(*policy, before);
    ++stage_.result
          .counts[policy->isRequest && !policy->ns.empty() ? "drain for a tenant's request" : "drain for " + work];
    if (before.record) ++stage_.result.counts["planned drain of a taken node"];
  }
  if (sender.installation == kInstallation) stage_.lastDrainStarts[after.record->policy] = stage_.now();
  const Edit* edit =
      policy == nullptr || policy->ns.empty() || policy->isRequest ? nullptr : views.front().edits.at(policy->ns);
  lastStarts_[{sender.installation, after.record->policy}] = {patch, before.name, edit};
}

Verdict Oracle::checkCordonOwner(const Sender& sender, const Node& before, const Node& after) const {
  if (before.record && before.record->installation != sender.installation) {
    return Violation{"foreign record", before.name + " is " + before.record->installation + "'s"};
  }
  // A process that saw the uncordon takes the cordon that a restore brings back for someone else's.
  const bool disowned = stage_.undoneUncordons.contains(after.name);
  const bool orphans = after.cordonedBy == sender.installation && !(after.record && after.record->ownCordon);
  stage_.tally().tested("no orphaned cordon", before.cordonedBy == sender.installation && !after.record);
  stage_.tally().tested("foreign cordon", before.unschedulable && before.cordonedBy != sender.installation &&
                                              before.record && !after.record);
  if (orphans && !stage_.tally().skipIf(disowned, "no orphaned cordon: a restore of etcd brought the cordon back")) {
    return Violation{"no orphaned cordon", after.name + " is left cordoned, with no record of it"};
  }
  const bool lifts = before.unschedulable && !after.unschedulable;
  if (!lifts || before.cordonedBy == sender.installation) return {};
  // An uncordon and a new cordon that fall between two lists leave no trace.
  const bool unseen = before.record && before.record->ownCordon && before.uncordonedIn > 0 &&
                      before.uncordonedIn <= sender.nodesListedIn;
  if (stage_.tally().skipIf(unseen, "foreign cordon: it replaced the service's own while no watch ran")) return {};
  return Violation{"foreign cordon", fmt::format("lifts the cordon that {} set on {}", before.cordonedBy, before.name)};
}

Verdict Oracle::checkStep(const View& view, const Patch& patch, const Node& before, const Node& after) const {
  if (!after.record)
    return before.unschedulable && !after.unschedulable ? checkRelease(view, before, after) : Verdict();
  const bool cordons = after.unschedulable && !before.unschedulable;
  const bool claims = !before.record || before.record->policy != after.record->policy ||
                      causeIn(*before.record) != causeIn(*after.record) ||
                      before.record->cordonedAt != after.record->cordonedAt;
  const bool drains = view.isDraining(after) && (claims || !view.isDraining(before));
  if (!cordons && !claims && !drains) return {};

  const Policy* policy = view.policy(after.record->policy);
  const bool adopts = !before.record && after.record->adopted;
  Verdict refusal = checkMandate(view, patch.sender, policy, before, adopts ? Cause::Any : causeIn(*after.record));
  // Passing a node on is neither a cordon nor an eviction.
  if (refusal && (!refusal->invariant.ends_with("pause") || cordons || drains)) return refusal;
  if ((cordons || drains) && view.zoneIsUnwell(before)) return Violation{"breaker", "acts on " + before.name};
  if (drains && !after.unschedulable) return Violation{"only from a draining node", before.name + " is schedulable"};
  const bool hurries = view.tally.skipIf(view.mayBeShortOfTime(after), kShortOfTime);
  if (drains && !hurries && !retakesSlot(before, after) && !view.windowIsOpen(*policy))
    return Violation{"window", "drains " + before.name};
  if (drains && !claims) {
    if (Verdict verdict = pace_.checkLatePods(view, patch.sender, before)) return verdict;
  }
  if (after.record->planned) {
    if (Verdict verdict = hurries ? Verdict() : checkPlannedStart(view, patch, *policy, before, after)) return verdict;
  } else {
    view.tally.tested("alerts never hold a fault", (cordons || drains) && view.alertHolds(*policy, kAnswerLife));
  }
  if ((!cordons && !drains) || view.tally.skipIf(patch.straggler, kStraggler)) return {};
  return checkLimits(view, patch, *policy, before, after);
}

Verdict Oracle::checkLimits(const View& view, const Patch& patch, const Policy& policy, const Node& before,
                            const Node& after) const {
  const auto passed = [&](const char* limit) {
    return Violation{limit, fmt::format("{} takes {}", policy.id(), before.name)};
  };
  if (!before.unschedulable) {
    const auto limits = view.cordonLimits(policy, before, counted(view, patch, before, &Node::unschedulable));
    if (!limits.empty()) return passed(limits.front().invariant);
    if (!view.isDraining(after)) return {};
  }
  const auto draining = counted(view, patch, before, [&](const Node& node) { return view.isDraining(node); });
  const auto slots = counted(view, patch, before, [&](const Node& node) {
    return view.holdsSlotOf(policy, node) && (view.isDraining(node) || !view.mayBeShortOfTime(after));
  });
  if (std::ssize(draining) >= view.flags.maxConcurrentDrains) return passed("cluster drain slots");
  if (std::ssize(slots) >= policy.maxConcurrentDrains) return passed("policy drain slots");
  if (view.tenantIsAtDrainLimit(policy, draining)) return passed("namespace drain slots");
  if (retakesSlot(before, after)) return {};
  const auto underway = counted(view, patch, before, [&](const Node& node) {
    return view.isDraining(node) || (node.recordOf(view.installation) != nullptr && node.awaitsOwners());
  });
  if (Verdict verdict = checkRoom(view, policy, before, underway)) return verdict;
  return startsDrain(before, after) && !view.mayBeShortOfTime(after) ? checkBuffer(view, patch.sender, policy)
                                                                     : Verdict();
}

std::vector<const Node*> Oracle::counted(const View& view, const Patch& patch, const Node& node,
                                         const std::function<bool(const Node&)>& test) const {
  std::vector<const Node*> found;
  for (const auto& [name, known] : view.nodes) {
    const Node* actual = stage_.nodes.find(name);
    if (name == node.name || actual == nullptr || !test(*actual)) continue;
    const auto last = lastPatches_.find(name);
    const bool ownDoing = last != lastPatches_.end() && last->second.version > known->version &&
                          last->second.version > stage_.restoredIn && !last->second.straggler &&
                          last->second.sender.installation == view.installation &&
                          last->second.sender.serial < patch.sender.serial;
    // The node as that patch left it, since the writer cannot know what others have done to it since.
    const Node* counts = ownDoing ? lookUp(stage_.nodes.at(last->second.version), name) : known.get();
    if (test(*counts)) found.push_back(counts);
  }
  return found;
}

Verdict Oracle::checkBuffer(const View& view, const Sender& sender, const Policy& policy) const {
  const auto found = lastStarts_.find({sender.installation, policy.id()});
  if (found == lastStarts_.end() || policy.drainBuffer == 0s) return {};
  const DrainStart& last = found->second;
  if (view.tally.skipIf(last.patch.version <= stage_.restoredIn, kUndone) ||
      view.tally.skipIf(last.patch.version <= stage_.leaseLostIn, "drainBuffer: the Lease was lost") ||
      view.tally.skipIf(last.patch.straggler, kStraggler) ||
      view.tally.skipIf(!policy.ns.empty() && last.edit != view.edits.at(policy.ns),
                        "drainBuffer: the policy was edited")) {
    return {};
  }
  Duration gap = stage_.now() - last.patch.sender.sentAt;
  if (sender.nodesListedIn >= last.patch.version) {
    // A start that was neither watched nor stored in the Lease is known only from the node's record.
    const Node* node = lookUp(view.nodes, last.node);
    const bool traceless = !last.evictedAny && (node == nullptr || !node->record || !node->record->drainStartedAt);
    if (view.tally.skipIf(traceless, "drainBuffer: the last drain left no trace for a new leader")) return {};
  }
  if (sender.replica != last.patch.sender.replica) gap += sender.clockError - slowestClock_;
  if (gap >= policy.drainBuffer) return {};
  return Violation{"drainBuffer",
                   fmt::format("{} starts a drain {} ms after that of {}", policy.id(), gap.count(), last.node)};
}

}  // namespace draino::sim
