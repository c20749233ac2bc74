#include "oracle.hpp"

#include "json.hpp"

namespace draino::sim {
namespace {

// A watch that goes mute is given up after 42 s, the next one may lag by 8 s, and a list may take some more.
constexpr Duration kLongestBlindness = 75s;
// The loop counts as stuck after 11 s, and the read before a renewal may take 17 s.
constexpr Duration kLongestStuckLeader = 30s;

Verdict checkForce(const View& view, const Policy& owner, const Node& node, const Pod& pod) {
  view.tally.tested("force deletion");
  const bool allowed = view.flags.allowForceDelete && owner.forceDeleteAfter && !node.ready() &&
                       (owner.ns.empty() || owner.ns == pod.ns);
  // The server's timestamps are in whole seconds.
  if (allowed && pod.deleteBy && *pod.deleteBy + *owner.forceDeleteAfter <= view.wall + 1s) return {};
  return Violation{"force deletion", pod.key() + (allowed ? " is not due" : " may not be forced")};
}

Verdict checkFilters(const View& view, const Policy& owner, const Node& node, const Pod& pod,
                     std::optional<Duration> grace) {
  if (const std::string why = view.protection(owner, node, pod); !why.empty()) {
    return Violation{"protected pod", fmt::format("evicts {}, but {}", pod.key(), why)};
  }
  if (grace == 0s) return checkForce(view, owner, node, pod);
  if (grace && view.mayBeShortOfTime(node) && view.wall + 1s < *node.deadline) {
    view.tally.tested("gone by the deadline", view.wall + view.leastGracePeriod(owner, node, pod) > *node.deadline);
    if (view.wall + *grace > *node.deadline)
      return Violation{"gone by the deadline", fmt::format("{} gets {} s", pod.key(), *grace / 1s)};
  }
  if (view.tally.skipIf(view.mayBeShortOfTime(node), kShortOfTime)) return {};
  view.tally.tested("grace period", grace.has_value());
  if (!grace || *grace >= view.leastGracePeriod(owner, node, pod)) return {};
  return Violation{"grace period", fmt::format("{} gets only {} s", pod.key(), *grace / 1s)};
}

Verdict checkEvictionBy(const View& view, const Policy& owner, const Node& node, const Pod& pod,
                        std::optional<Duration> grace) {
  if (view.zoneIsUnwell(node)) return Violation{"breaker", "evicts " + pod.key()};
  return checkFilters(view, owner, node, pod, grace);
}

Verdict checkRecycling(const View& view, const Sender& sender, const Node& node, const Pod& pod,
                       std::optional<Duration> grace) {
  Verdict verdict = Violation{"only from a draining node", fmt::format("moves {} from {}", pod.key(), node.name)};
  if (!pod.labels.contains("stale") || pod.createdAt + kRecycleAge > view.wall + 1s || grace == 0s) return verdict;
  for (const Policy* policy : view.policies()) {
    if (!policy->recycles || policy->dryRun || policy->skipDrain || policy->ns != pod.ns) continue;
    verdict = checkMandate(view, sender, policy, node, Cause::Any);
    if (!verdict) verdict = checkEvictionBy(view, *policy, node, pod, grace);
    if (!verdict) break;
  }
  return verdict;
}

Verdict checkSurgeOnCordon(const View& view, const Node& node, const Pod& pod, std::optional<Duration> grace) {
  const std::string detail = fmt::format("surgeOnCordon moves {} from {}", pod.key(), node.name);
  if (node.annotations.contains("draino/ignore")) return Violation{"ignored node", detail};
  if (node.record && node.recordOf(view.installation) == nullptr) return Violation{"foreign record", detail};
  if (view.paused(Policy{.ns = pod.ns})) return Violation{"pause", detail};
  if (grace == 0s) return Violation{"force deletion", detail};
  return checkFilters(view, view.flags.platform, node, pod, grace);
}

}  // namespace

Verdict checkMayMove(const View& view, const Sender& sender, const Pod& pod, std::optional<Duration> grace) {
  const Node* node = lookUp(view.nodes, pod.node);
  if (node == nullptr) return Violation{"only from a draining node", pod.key() + " is on no known node"};
  const Record* record = node->recordOf(sender.installation);
  const bool begun = record != nullptr && record->drainStartedAt;
  // Only an eviction needs a drain slot.
  const bool drains = begun && (record->state == State::Draining ||
                                (!grace && (record->state == State::Blocked || node->awaitsOwners())));
  if (!drains || !node->unschedulable) {
    const bool wanted = !begun && view.ruleOf(pod).surgeOnCordon.value_or(false);
    const bool onCordon =
        isLeavingService(*node) && wanted && (pod.detachment || (!grace && view.budgetHoldsForEver(pod)));
    const Verdict verdict = checkRecycling(view, sender, *node, pod, grace);
    return verdict && onCordon ? checkSurgeOnCordon(view, *node, pod, grace) : verdict;
  }
  const Policy* owner = view.policy(record->policy);
  if (Verdict verdict = checkMandate(view, sender, owner, *node, causeIn(*record))) return verdict;
  if (owner->skipDrain) return Violation{"only from a draining node", owner->id() + " has skipDrain"};
  return checkEvictionBy(view, *owner, *node, pod, grace);
}

Verdict Oracle::checkEviction(const View& view, const Sender& sender, const Eviction& eviction) const {
  const Pod* pod = lookUp(view.pods, eviction.pod);
  view.tally.tested("pod's UID");
  view.tally.tested("only from a draining node");
  if (pod == nullptr || pod->uid != eviction.uid) return Violation{"pod's UID", "evicts an unknown " + eviction.pod};
  if (Verdict verdict = checkMayMove(view, sender, *pod, eviction.gracePeriod)) return verdict;
  if (view.tally.skipIf(view.mayBeShortOfTime(*view.nodes.at(pod->node)), kShortOfTime)) return {};
  if (Verdict verdict = pace_.checkLoadBalancers(view, sender, *view.nodes.at(pod->node))) return verdict;
  if (Verdict verdict = pace_.checkRecycling(view, sender, *pod)) return verdict;
  if (Verdict verdict = checkWorkloadKeptUp(view, sender, *pod)) return verdict;
  return checkOwnersWishes(view, sender, *pod);
}

Verdict Oracle::inAnyView(const std::vector<View>& views, const std::function<Verdict(const View&)>& check) {
  Verdict first;
  for (const View& view : views) {
    view.tally = {};
    Verdict verdict = check(view);
    if (!verdict) {
      stage_.tally().add(view.tally);
      stage_.tally().skipIf(first.has_value(), "the write is right by an edit that was in force a moment earlier");
      return {};
    }
    if (!first) first = std::move(verdict);
  }
  return first;
}

Verdict checkMandate(const View& view, const Sender& sender, const Policy* policy, const Node& node, Cause cause) {
  if (policy == nullptr) return Violation{"grant", "no policy in force has " + node.name};
  const std::string detail = fmt::format("{} acts on {}", policy->id(), node.name);
  if (!view.covers(*policy, node)) return Violation{"grant", detail};
  if (isOffLimits(node)) return Violation{"ignored node", detail};
  if (view.paused(*policy)) return Violation{"pause", detail};
  if (cause >= Cause::Planned && view.rollIsPaused(*policy)) return Violation{"roll pause", detail};
  if (cause == Cause::Notice) return policy->notices && node.deadline ? Verdict() : Violation{"trigger", detail};
  const auto headStart = [&](const Condition& condition) -> Duration {
    if (condition.since > sender.firstNodesListedAt) return 0s;
    return 1s + std::max<Duration>(sender.clockError - node.clockError, 0s);
  };
  const Record* record = node.record && node.record->policy == policy->id() ? &*node.record : nullptr;
  const bool kept = record != nullptr && (record->quarantined || record->awaitsRepair());
  if (cause == Cause::Fault && node.record && node.record->quarantinedFor == policy->id()) return {};
  const bool due = cause == Cause::Planned ? !view.plannedWork(*policy, node, headStart).empty()
                                           : !policy->planned && view.fires(*policy, node, headStart);
  if (cause != Cause::Any && !kept && !due) return Violation{"trigger", detail};
  return {};
}

void Oracle::leaseStored(const Sender& sender, const Lease& lease) {
  slowestClock_ = std::min(slowestClock_, sender.clockError);
  fastestClock_ = std::max(fastestClock_, sender.clockError);
  Term& term = terms_[sender.installation];
  const rapidjson::Document handover = parseJson(valueOf(lease.annotations, "draino/handover"));
  std::map<std::string, WallTime>& replacing = stage_.replacingSince[sender.installation] = {};
  if (const rapidjson::Value* rolls = valueAt(handover, {"rolls"})) {
    for (const auto& roll : membersOf(*rolls)) {
      const std::string key = roll.name.GetString();
      const WallTime since = *model::parseTimestamp(textAt(roll.value, {"since"}));
      WallTime& began = stage_.rollsBegan[{sender.installation, key}];
      began = std::max(began, since);
      if (const std::size_t end = key.find(" outdated "); end != std::string::npos)
        replacing[key.substr(0, end)] = since;
    }
  }
  stage_.tally().tested("stuck leader", sender.stuckSince.has_value());
  if (sender.stuckSince && sender.sentAt > *sender.stuckSince + kLongestStuckLeader) {
    stage_.judge(Violation{"stuck leader", sender.replica + " writes the Lease while its loop is stuck"});
  }
  if (term.storedIn <= stage_.restoredIn) undoneTerms_[sender.installation] = term;
  if (term.leader != sender.replica) stage_.note("new leader", sender.replica);
  term = {sender.replica, lease.holder.empty() ? stage_.now() : sender.sentAt + stage_.flags.renewDeadline(),
          stage_.latest + 1};
}

void Oracle::writeSent(const Sender& sender) {
  lastWriteAt_ = stage_.now();
  const auto covers = [&](const Term& term) { return term.leader == sender.replica && stage_.now() < term.deadline; };
  stage_.tally().tested("leader");
  if (covers(terms_[sender.installation]) ||
      stage_.tally().skipIf(covers(undoneTerms_[sender.installation]), "leader: a restore of etcd undid its term")) {
    return;
  }
  stage_.judge(Violation{"leader", sender.replica + " writes without the Lease"});
}

void Oracle::patchSent(const Sender& sender, std::string_view what) {
  lastActionAt_ = stage_.now();
  Verdict verdict = checkFreshness(sender);
  if (verdict) verdict->detail += fmt::format(": {}", what);
  stage_.judge(std::move(verdict));
}

Verdict Oracle::checkFreshness(const Sender& sender) const {
  const std::map<std::string, const Feed*> feeds{{"nodes", &stage_.nodes},
                                                 {"pods", &stage_.pods},
                                                 {"namespaces", &stage_.namespaces},
                                                 {"configmaps", &stage_.configMaps}};
  stage_.tally().tested("current after a restore", stage_.restoredIn > 0);
  stage_.tally().tested("current after a pause", sender.pausedUntil != Instant());
  for (const auto& [resource, feed] : feeds) {
    if (!sender.seen.contains(resource)) return Violation{"fresh caches", "acts before it has listed " + resource};
    const auto missed = feed->after(sender.seen.at(resource));
    if (sender.watchesLostHistory.contains(resource)) {
      return Violation{"current after a restore", "acts on " + resource + " of a history that was undone"};
    }
    if (!missed.empty() && missed.front().at < sender.pausedUntil) {
      return Violation{"current after a pause", "acts on " + resource + " from before it woke"};
    }
    stage_.tally().tested("fresh caches", !missed.empty());
    if (missed.empty() || stage_.now() - missed.front().at <= kLongestBlindness) continue;
    return Violation{"fresh caches",
                     fmt::format("acts on {} that are {} s old", resource, (stage_.now() - missed.front().at) / 1s)};
  }
  return {};
}

void Oracle::evictionSent(const Sender& sender, const Eviction& eviction) {
  stage_.trace(fmt::format("{} asks to evict {}", sender.replica, eviction.pod));
  patchSent(sender, eviction.pod);
  stage_.judge(checkRate(sender));
  if (stage_.result.violation) return;
  stage_.judge(
      inAnyView(viewsOf(stage_, sender), [&](const View& view) { return checkEviction(view, sender, eviction); }));
}

Verdict Oracle::checkRate(const Sender& sender) {
  const double rate = stage_.flags.evictionRate;
  Bucket& bucket = buckets_[sender.replica];
  const double earned = rate * std::chrono::duration<double>(stage_.now() - bucket.filledAt).count();
  bucket = {std::min(std::max(rate, 1.0), bucket.tokens + earned) - 1, stage_.now()};
  stage_.tally().tested("eviction rate", earned < 1.001 && bucket.tokens < 1);
  if (bucket.tokens > -1e-6) return {};
  return Violation{"eviction rate", fmt::format("more than {} a second", rate)};
}

void Oracle::evicted(const Sender& sender, const Pod& pod, const Eviction& eviction) {
  const Node* node = stage_.nodes.find(pod.node);
  const bool recycled = node != nullptr && !node->record;
  const char* kind = recycled && !node->unschedulable ? "recycling" : "eviction";
  if (pod.detachment) ++stage_.result.counts["eviction after a surge"];
  if (pod.request) {
    const bool answered = valueOf(pod.annotations, kReadyKey) == pod.request->id;
    ++stage_.result.counts[answered ? "eviction after an answer" : "eviction with no answer"];
  }
  if (pod.annotations.contains("karpenter.sh/do-not-disrupt"))
    ++stage_.result.counts["eviction past --protection-limit"];
  stage_.note(eviction.gracePeriod == 0s ? "force deletion" : kind, fmt::format("{} from {}", pod.key(), pod.node));
  pace_.evicted(sender, pod);
  evictions_[pod.uid] = {sender, stage_.latest + 1};
  for (auto& [key, start] : lastStarts_) {
    const bool ofThisDrain = start.node == pod.node && start.patch.sender.serial < sender.serial;
    start.evictedAny |= ofThisDrain && !recycled && node != nullptr && node->record->policy == key.second;
  }
}

}  // namespace draino::sim
