#include "oracle.hpp"

namespace draino::sim {
namespace {

bool isDraining(const Node& node, const std::string& installation) {
  return node.recordOf(installation) != nullptr && node.record->state == model::NodeState::Draining;
}

bool startsDrain(const Node& before, const Node& after) {
  return after.record && after.record->drainStartedAt &&
         (!before.record || before.record->drainStartedAt != after.record->drainStartedAt);
}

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
  if (needed + promised <= room) return {};
  return Violation{
      needed <= room ? "room reserved once" : "room",
      fmt::format("{} needs {} CPUs; {} are free, and other drains need {}", node.name, needed, room, promised)};
}

Verdict checkRelease(const View& view, const Stage& stage, const Node& node) {
  // Planned work ends when its action has worked, or when nobody wants it any more.
  if (node.annotations.contains("draino/release") || (node.record->planned && !node.record->awaitsRepair())) return {};
  if (stage.leases.all().size() == 1 && view.anotherNeverUncordons(node)) {
    return Violation{"no early release", node.name + " is uncordoned against a policy that fired on it"};
  }
  const Policy* owner = view.policy(node.record->policy);
  // With a rival about, a tenant may have passed to it.
  if (owner == nullptr || !view.covers(*owner, node) || stage.leases.all().size() > 1) return {};
  const bool sick =
      std::ranges::any_of(owner->conditions, [&](const Trigger& each) { return node.has(each.type, each.status); });
  const bool kept = node.record->quarantined || node.record->awaitsRepair();
  if ((!sick || owner->planned) && node.ready() && !owner->neverUncordons && !kept) return {};
  return Violation{"no early release", fmt::format("{} of {} is uncordoned", node.name, owner->id())};
}

}  // namespace

void Oracle::nodePatched(const Sender& sender, const Node& before, Node& after) {
  const Patch patch{sender, stage_.latest + 1, terms_[sender.installation].leader != sender.replica};
  const std::string detail = fmt::format("{} by {} for {}, seen v{}", before.name, sender.replica,
                                         after.record ? after.record->policy : "nobody", sender.seen.at("nodes"));
  if (before.unschedulable != after.unschedulable) stage_.note(after.unschedulable ? "cordon" : "uncordon", detail);
  if (before.outdated != after.outdated) stage_.note(after.outdated ? "tainted" : "untainted", detail);
  if (after.record)
    stage_.note(fmt::format("state {}", toString(after.record->state)), detail + ' ' + after.record->step);
  if (before.record && !after.record) stage_.note("release", detail);
  if (isDraining(before, sender.installation) && after.awaitsOwners()) stage_.note("slot given up", detail);

  stage_.judge(checkCordonOwner(sender, before, after));
  if (after.cordonedBy == "old draino" && after.record && after.record->adopted) after.cordonedBy = sender.installation;
  if (stage_.result.violation) return;
  std::vector<View> views = viewsOf(stage_, sender);
  stage_.judge(inAnyView(views, [&](const View& view) { return checkStep(view, patch, before, after); }));
  stage_.judge(checkRepair(views, sender, before, after));

  lastPatches_[before.name] = patch;
  if (!startsDrain(before, after)) return;
  after.drainBeganIn = sender.seen.at("pods");
  const Policy* policy = views.front().policy(after.record->policy);
  if (policy != nullptr && policy->capacityCheck == "require") ++stage_.result.counts["drain under require"];
  const Edit* edit = policy == nullptr || policy->ns.empty() ? nullptr : views.front().edits.at(policy->ns);
  lastStarts_[{sender.installation, after.record->policy}] = {patch, before.name, edit};
}

Verdict Oracle::checkCordonOwner(const Sender& sender, const Node& before, const Node& after) const {
  if (before.record && before.record->installation != sender.installation) {
    return Violation{"foreign record", before.name + " is " + before.record->installation + "'s"};
  }
  // A process that saw the uncordon takes the cordon that a restore brings back for someone else's.
  const bool disowned = stage_.undoneUncordons.contains(after.name);
  if (after.cordonedBy == sender.installation && !(after.record && after.record->ownCordon) && !disowned) {
    return Violation{"no orphaned cordon", after.name + " is left cordoned, with no record of it"};
  }
  const bool lifts = before.unschedulable && !after.unschedulable;
  if (!lifts || before.cordonedBy == sender.installation) return {};
  // An uncordon and a new cordon that fall between two lists leave no trace.
  const bool unseen = before.record && before.record->ownCordon && before.uncordonedIn > 0 &&
                      before.uncordonedIn <= sender.nodesListedIn;
  if (unseen) return {};
  return Violation{"foreign cordon", fmt::format("lifts the cordon that {} set on {}", before.cordonedBy, before.name)};
}

Verdict Oracle::checkStep(const View& view, const Patch& patch, const Node& before, const Node& after) const {
  if (!after.record)
    return before.unschedulable && !after.unschedulable ? checkRelease(view, stage_, before) : Verdict();
  const bool cordons = after.unschedulable && !before.unschedulable;
  const bool claims = !before.record || before.record->policy != after.record->policy;
  const bool drains = isDraining(after, view.installation) && (claims || !isDraining(before, view.installation));
  if (!cordons && !claims && !drains) return {};

  const Policy* policy = view.policy(after.record->policy);
  const bool adopts = !before.record && after.record->adopted;
  const bool planned = claims && policy != nullptr && after.record->planned && view.plans(*policy, before);
  Verdict verdict = checkMandate(view, patch.sender, policy, before, !adopts && !planned);
  // Passing a node on is neither a cordon nor an eviction.
  if (verdict && (verdict->invariant != "pause" || cordons || drains)) return verdict;
  if ((cordons || drains) && view.zoneIsUnwell(before)) return Violation{"breaker", "acts on " + before.name};
  if (drains && !after.unschedulable) return Violation{"only from a draining node", before.name + " is schedulable"};
  if (drains && !retakesSlot(before, after) && !view.windowIsOpen(*policy))
    return Violation{"window", "drains " + before.name};
  if (!before.record && after.record->planned) verdict = checkPlannedStart(view, patch, *policy, before, after);
  if (verdict && verdict->invariant != "pause") return verdict;
  return (cordons || drains) && !patch.straggler ? checkLimits(view, patch, *policy, before, after) : Verdict();
}

Verdict Oracle::checkLimits(const View& view, const Patch& patch, const Policy& policy, const Node& before,
                            const Node& after) const {
  const auto passed = [&](const std::string& limit) {
    return limit.empty() ? Verdict() : Violation{limit, fmt::format("{} takes {}", policy.id(), before.name)};
  };
  if (!before.unschedulable) {
    Verdict verdict = passed(view.cordonLimit(policy, before, counted(view, patch, before, &Node::unschedulable)));
    if (verdict || !isDraining(after, view.installation)) return verdict;
  }
  const auto draining =
      counted(view, patch, before, [&](const Node& node) { return isDraining(node, view.installation); });
  if (Verdict verdict = passed(view.drainLimit(policy, draining))) return verdict;
  if (retakesSlot(before, after)) return {};
  const auto underway = counted(view, patch, before, [&](const Node& node) {
    return isDraining(node, view.installation) || (node.recordOf(view.installation) != nullptr && node.awaitsOwners());
  });
  if (Verdict verdict = checkRoom(view, policy, before, underway)) return verdict;
  return startsDrain(before, after) ? checkBuffer(view, patch.sender, policy) : Verdict();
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
  if (found == lastStarts_.end()) return {};
  const DrainStart& last = found->second;
  if (last.patch.version <= stage_.restoredIn) return {};
  if (last.patch.straggler || (!policy.ns.empty() && last.edit != view.edits.at(policy.ns))) return {};
  Duration gap = stage_.now() - last.patch.sender.sentAt;
  if (sender.nodesListedIn >= last.patch.version) {
    // A start that was neither watched nor stored in the Lease is known only from the node's record.
    const Node* node = lookUp(view.nodes, last.node);
    if (!last.evictedAny && (node == nullptr || !node->record || !node->record->drainStartedAt)) return {};
  }
  if (sender.replica != last.patch.sender.replica) gap += sender.clockError - slowestClock_;
  if (gap >= policy.drainBuffer) return {};
  return Violation{"drainBuffer",
                   fmt::format("{} starts a drain {} ms after that of {}", policy.id(), gap.count(), last.node)};
}

}  // namespace draino::sim
