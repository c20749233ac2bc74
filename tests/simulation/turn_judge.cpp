#include "turn_judge.hpp"

#include "oracle.hpp"

namespace draino::sim {
namespace {

bool beginsTurn(const Node& before, const Node& after) {
  return after.record && after.record->planned && !after.record->notice &&
         (!before.record || before.record->cordonedAt != after.record->cordonedAt);
}

/// A patch is made a moment before it is sent, so only such a pod is sure to have counted.
bool hasLongBeenReady(const View& view, const Pod& pod) {
  return pod.ready() && !pod.deleteBy && !pod.owner.kind.empty() &&
         (*pod.readySince == test::VirtualExecutor::kStart || *pod.readySince + 2min < view.stage.wall());
}

int wantedBy(const Stage& stage, const Sender& sender, const std::string& workload) {
  const auto seen = [&](const char* resource) { return sender.seen.contains(resource) ? sender.seen.at(resource) : 0; };
  int wanted = 0;
  for (const auto& [key, set] : stage.replicaSets.at(seen("replicasets")))
    wanted += set->pattern.workload == workload ? set->replicas : 0;
  for (const auto& [key, set] : stage.statefulSets.at(seen("statefulsets")))
    wanted += set->name == workload ? set->wanted : 0;
  return wanted;
}

bool isIgnored(const View& view, const std::string& workload) {
  return view.tally.skipIf(view.stage.ignoredNamespaces.contains(workload.substr(0, workload.find('-'))),
                           "settled only when well: a person has ignored the namespace");
}

bool isQuarantined(const Node& node) {
  return node.record && (node.record->quarantined || !node.record->quarantinedFor.empty());
}

}  // namespace

const TurnJudge::Seen* TurnJudge::find(const Node& node, WallTime startedAt) const {
  const auto found = seen_.find({node.uid, startedAt});
  return found == seen_.end() ? nullptr : &found->second;
}

bool TurnJudge::wasAttendedTo(const std::string& node, Version since) const {
  const auto later = [&](const std::map<std::string, Version>& last) {
    return last.contains(node) && last.at(node) > since;
  };
  return later(stage_.lastUncordons) || later(stage_.lastAttentions);
}

void TurnJudge::nodePatched(const View& view, const Sender& sender, const Node& before, const Node& after) {
  const Version version = stage_.latest + 1;
  if (!before.record && after.record) takenIn_[after.name] = version;
  for (const Turn& turn : after.turns) {
    const Turn* was = before.turnAt(turn.startedAt);
    if (turn.stage == TurnStage::Failed && (was == nullptr || was->stage != turn.stage))
      stage_.note("turn failed for " + turn.cause, after.name);
    if (turn.stage == TurnStage::Postponed && was != nullptr && was->isOpen())
      stage_.note("turn postponed", after.name);
  }
  if (!after.record || !after.record->planned || after.record->notice) return;
  const Record& record = *after.record;
  Seen& seen = seen_[{after.uid, record.cordonedAt}];
  if (beginsTurn(before, after))
    seen = {{record.installation, record.policy}, after.name, version, sender.seen.at("nodes")};
  seen.turn.work = record.work;
  const bool acts = after.isRepairing() && !before.isRepairing();
  for (const Pod* pod : view.podsOn(after)) {
    if (!hasLongBeenReady(view, *pod)) continue;
    if (acts && !pod->occupies()) seen.daemonSets.insert(pod->workload);
    // A request that had no action at first has had no turn until now.
    if (!startsDrain(before, after) || !pod->occupies() || after.turnOfRecord() == nullptr) continue;
    seen.workloads.try_emplace(pod->workload, std::ranges::count_if(view.pods, [&](const auto& entry) {
                                 return entry.second->workload == pod->workload &&
                                        hasLongBeenReady(view, *entry.second);
                               }));
  }
  if (acts) {
    seen.turn.actions = record.repair->actions;
    seen.actedIn = version;
    seen.boots = after.boots;
    seen.wasWell =
        after.ready() && !after.has("KernelDeadlock", "True") && after.taints.empty() && !view.flags.heartbeats;
  }
  if (record.isAt(RepairStage::Withdrawn)) seen.actedIn = 0;
  if (record.isAt(RepairStage::Succeeded) && seen.workedIn == 0) seen.workedIn = version;
}

void TurnJudge::nodeDeleted(const Node& node) {
  if (!node.record || isOffLimits(node)) return;
  const auto found = seen_.find({node.uid, node.record->cordonedAt});
  if (found != seen_.end()) found->second.deletedIn = stage_.latest + 1;
}

Verdict TurnJudge::check(const View& view, const Sender& sender, const Node& before, const Node& after,
                         bool straggler) const {
  if (Verdict verdict = checkFailuresStay(view, before, after)) return verdict;
  if (Verdict verdict = checkQuarantineStays(view, before, after)) return verdict;
  for (const Turn& turn : before.turns) {
    const Seen* seen = find(before, turn.startedAt);
    const Turn* next = after.turnAt(turn.startedAt);
    if (seen == nullptr || next == nullptr || !turn.isOpen() ||
        view.tally.skipIf(seen->beganIn <= stage_.restoredIn, kUndone))
      continue;
    const bool settles = next->stage == TurnStage::Done;
    const bool putBack = &turn == before.turnOfRecord() && before.record->isAt(RepairStage::Succeeded) &&
                         before.unschedulable && !after.unschedulable && !before.annotations.contains(kReleaseKey);
    if (Verdict verdict = settles || putBack ? checkBack(view, before, *seen) : Verdict()) return verdict;
    if (Verdict verdict = settles ? checkWorkloads(view, sender, *seen) : Verdict()) return verdict;
  }
  const Policy* policy = beginsTurn(before, after) ? view.policy(after.record->policy) : nullptr;
  if (policy == nullptr || policy->isRequest) return {};
  if (Verdict verdict = checkDue(view, *policy, before, *after.record)) return verdict;
  return view.tally.skipIf(straggler, kStraggler) ? Verdict() : checkHarm(view, sender, *policy, before);
}

bool TurnJudge::isWell(const View& view, const Sender& sender, const Node& node, const Turn& turn) const {
  const Seen* seen = find(node, turn.startedAt);
  return seen != nullptr && !checkBack(view, node, *seen) && !checkWorkloads(view, sender, *seen);
}

Verdict TurnJudge::checkDue(const View& view, const Policy& policy, const Node& node, const Record& record) const {
  const std::string detail = fmt::format("{} takes {}", policy.id(), node.name);
  const std::string roll = "/roll " + policy.roll;
  const auto isRoll = [&](const std::string& key) { return key.ends_with(roll); };
  const bool rolls = std::ranges::any_of(record.work, isRoll);
  for (const auto& [key, seen] : seen_) {
    if (seen.turn.installation != view.installation || seen.workedIn <= stage_.restoredIn) continue;
    const bool sameTenant = seen.turn.ns() == policy.ns;
    const bool moved = !policy.ns.empty() &&
                       std::ranges::find_first_of(seen.turn.actions, policy.afterDrain) != seen.turn.actions.end();
    const bool sameRoll = rolls && std::ranges::any_of(seen.turn.work, isRoll);
    if (key.first == node.uid) {
      const bool again = sameTenant ? std::ranges::find_first_of(seen.turn.work, record.work) != seen.turn.work.end()
                                    : moved && sameRoll;
      if (again && !view.tally.skipIf(node.hasDamagedDone(), "one turn in a roll: draino/done was destroyed"))
        return Violation{"one turn in a roll", detail};
      continue;
    }
    // A node that has had its turn knows when the roll began, whatever else is lost.
    const Node* witness = lookUp(view.nodes, seen.node);
    if (!sameRoll || !sameTenant || witness == nullptr || !view.covers(policy, *witness)) continue;
    view.tally.tested("joined later", stage_.joins.back() > seen.beganIn);
    if (node.createdAt > stage_.nodes.timeOf(seen.beganIn) + 1s) return Violation{"joined later", detail};
  }
  return {};
}

// A node that a roll has harmed either holds a slot or has failed, so there can be only so many.
Verdict TurnJudge::checkHarm(const View& view, const Sender& sender, const Policy& policy, const Node& node) const {
  std::vector<std::string> harmed;
  std::ptrdiff_t missing = 0;
  Version firstLoss = stage_.latest;
  for (const auto& [key, seen] : seen_) {
    const auto isRoll = [&](const std::string& work) { return work.ends_with("/roll " + policy.roll); };
    if (seen.turn.installation != view.installation || std::ranges::none_of(seen.turn.work, isRoll) ||
        key.first == node.uid || seen.actedIn <= std::max(stage_.restoredIn, stage_.lastResume) ||
        seen.actedIn > sender.seen.at("nodes") || wasAttendedTo(seen.node, seen.beganIn)) {
      continue;
    }
    view.tally.tested("stops at harm");
    const Node* other = lookUp(view.nodes, seen.node);
    if (other == nullptr && seen.deletedIn > 0 && seen.beganIn > stage_.leaseLostIn &&
        seen.turn.policy == policy.id()) {
      ++missing;
      firstLoss = std::min(firstLoss, seen.nodesSeen);
    }
    if (other == nullptr || other->ready() || isOffLimits(*other) || !view.covers(policy, *other)) continue;
    const bool downForAnother = other->isActedOn() && other->record->planned && other->record->cordonedAt != key.second;
    const bool downForProvider = other->record && other->record->notice;
    if (view.countsFor(policy, seen.turn, *other) && !downForAnother && !downForProvider) harmed.push_back(seen.node);
  }
  missing -= std::ranges::count_if(stage_.joins, [&](Version joined) { return joined > firstLoss; });
  const std::ptrdiff_t count = std::ssize(harmed) + std::max<std::ptrdiff_t>(missing, 0);
  if (count < policy.maxConcurrentDrains + policy.maxFailed) return {};
  return Violation{"stops at harm", fmt::format("{} takes {}, with [{}] down and {} not replaced", policy.id(),
                                                node.name, fmt::join(harmed, " "), missing)};
}

Verdict TurnJudge::checkBack(const View& view, const Node& node, const Seen& seen) const {
  const auto unwell = [&](const std::string& what) { return Violation{"settled only when well", node.name + what}; };
  view.tally.tested("settled only when well");
  if (!node.ready()) return unwell(" is not Ready");
  if (seen.actedIn > 0 && seen.wasWell && node.boots == seen.boots) return unwell(" has not booted");
  for (const Pod* pod : view.podsOn(node)) {
    const bool awaited = seen.daemonSets.contains(pod->workload) && !pod->deleteBy && seen.actedIn > 0;
    if (awaited && !pod->ready() && !isIgnored(view, pod->workload)) return unwell(" lacks " + pod->key());
  }
  return {};
}

Verdict TurnJudge::checkWorkloads(const View& view, const Sender& sender, const Seen& seen) const {
  for (const auto& [workload, before] : seen.workloads) {
    const auto ready = std::ranges::count_if(view.pods, [&, &name = workload](const auto& entry) {
      return entry.second->workload == name && entry.second->ready() && !entry.second->deleteBy;
    });
    if (ready >= std::min(before, wantedBy(stage_, sender, workload)) || isIgnored(view, workload)) continue;
    const auto overlaps = [&](const auto& entry) {
      const Node* other = lookUp(view.nodes, entry.second.node);
      const Turn* turn = other == nullptr ? nullptr : other->turnAt(entry.first.second);
      const bool mayBeOpen =
          other == nullptr || other->version < entry.second.beganIn || (turn != nullptr && turn->isOpen());
      return &entry.second != &seen && mayBeOpen;
    };
    if (view.tally.skipIf(std::ranges::any_of(seen_, overlaps),
                          "settled only when well: another turn may have a pod out"))
      continue;
    return Violation{"settled only when well",
                     fmt::format("{} settles with {} of {} pods of {}", seen.node, ready, before, workload)};
  }
  return {};
}

Verdict TurnJudge::checkFailuresStay(const View& view, const Node& before, const Node& after) const {
  for (const Turn& turn : before.turns) {
    if (turn.stage != TurnStage::Failed || turn.excused) continue;
    view.tally.tested("a failure stays");
    const Turn* next = after.turnAt(turn.startedAt);
    if (next != nullptr && next->stage == TurnStage::Failed && !next->excused && next->halts == turn.halts) continue;

    // No tenant has a say over the platform's, nor over a neighbour's whose policy is in force.
    const auto hasSay = [&](const std::string& ns) {
      if (ns.empty() || ns == turn.ns()) return true;
      return !turn.ns().empty() && !turn.isRequest() &&
             (view.policy(turn.policy) == nullptr ||
              view.tally.skipIf(stage_.hadRival, "a failure stays: its policy may have passed to a rival"));
    };
    const bool resumed = std::ranges::any_of(stage_.excuses, [&](const auto& entry) {
      return hasSay(entry.first) && entry.second.contains(turn.failureId(before.uid));
    });
    const bool uncordoned = &turn == before.turnOfRecord() && before.uncordonedIn > 0;
    const bool mayEnd = !before.record || hasSay(Turn{.policy = before.record->policy}.ns());
    const bool repaired = after.record && after.record->planned && after.record->isAt(RepairStage::Succeeded);
    if (resumed || uncordoned || (mayEnd && (before.annotations.contains(kReleaseKey) || repaired))) continue;
    return Violation{"a failure stays", fmt::format("the turn of {} on {}", turn.policy, before.name)};
  }
  return {};
}

Verdict TurnJudge::checkQuarantineStays(const View& view, const Node& before, const Node& after) const {
  if (!before.record || before.annotations.contains(kReleaseKey)) return {};
  const bool platformsRepair = before.record->policy == "platform" && before.record->isAt(RepairStage::Failed);
  if (!isQuarantined(before) && !platformsRepair) return {};
  view.tally.tested("a quarantine stays");
  const bool stays =
      isQuarantined(before) ? isQuarantined(after) : after.record && Turn{.policy = after.record->policy}.ns().empty();
  const bool uncordoned = stage_.lastUncordons.contains(before.name) &&
                          (stage_.restoredIn > 0 || stage_.lastUncordons.at(before.name) > takenIn_.at(before.name));
  if (stays || uncordoned) return {};
  return Violation{"a quarantine stays", fmt::format("{} of {} is let go", before.name, before.record->policy)};
}

}  // namespace draino::sim
