// A node that nobody wants any more, until it is put back.
#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <vector>

#include "claims/arbiter.hpp"
#include "phases/patches.hpp"
#include "phases/states/released.hpp"
#include "phases/states/repairing.hpp"

namespace draino::drain::phases {

inline constexpr int kCordonsUntilDamping = 3;
inline constexpr model::Duration kLongestDamping = std::chrono::hours(24);

/// A policy that was deleted still counts while it lingers, so that recreating its ConfigMap does no harm.
inline bool mayKeepCordon(const BoundPolicy& policy) {
  return policy.standing != BoundPolicy::Standing::Foreign && !policy.spec->dryRun;
}

/// The owner, if there is one, and the other policies that the record says to wait for.
inline std::vector<const BoundPolicy*> awaitedPolicies(const NodeView& view, const Claims& claims) {
  std::vector<const BoundPolicy*> policies = view.policies();
  std::erase_if(policies, [&](const BoundPolicy* policy) {
    return !mayKeepCordon(*policy) || std::ranges::count(view.record()->otherPolicies, policy->id) == 0;
  });
  if (claims.owner) policies.insert(policies.begin(), claims.owner.policy);
  return policies;
}

inline Decision orphaned(const NodeView& view) {
  const model::Moment due = view.progress().orphanedSince.value_or(view.now()) + kLinger;
  Decision decision{.reason = {Why::Orphaned, "its policy is gone, or no longer acts on it"}};
  if (view.passed(due.steady)) {
    decision.patch = releasePatch(view);
  } else {
    decision.reason.text += "; it is released at " + model::formatTimestamp(due.wall);
  }
  return decision;
}

/// No triggered policy may have the node. It waits until every policy concerned would uncordon it.
inline std::optional<Decision> recovering(const NodeView& view, const Claims& claims) {
  const std::vector<const BoundPolicy*> awaited = awaitedPolicies(view, claims);
  const model::Record& record = *view.record();
  // No edit and no deletion of a policy ends these.
  if (!record.quarantinedFor.empty() || (!claims.owner && record.quarantined))
    return Decision{claims.owner, quarantined()};
  if (!claims.owner) {
    if (record.awaitsRepair()) return Decision{.reason = repairFailed(*record.repair)};
    if (Decision decision = orphaned(view); !decision.patch || awaited.empty()) return decision;
  }
  const auto waits = [&](Why why, std::string text) { return Decision{claims.owner, {why, std::move(text)}}; };
  if (!claims.areClearFor(record)) {
    if (!claims.faults.empty()) return waits(Why::Recovering, "another policy's trigger still fires");
    const bool own = claims.owner.isPending();
    return waits(Why::TriggerPending, own ? claims.owner.pending : "a trigger has not cleared");
  }
  const auto waitOf = [&](const BoundPolicy* policy) {
    const policy::UncordonAfter& after = policy->spec->uncordonAfter;
    return after.never ? model::Duration::max() : after.wait.value_or(record.longestTrigger);
  };
  const BoundPolicy* slowest = std::ranges::max(awaited, {}, waitOf);
  const char* key = slowest == claims.owner.policy ? "uncordonAfter" : "another policy's uncordonAfter";
  if (slowest->spec->uncordonAfter.never) {
    return waits(Why::Recovering, fmt::format("every trigger has cleared, but {} is never", key));
  }
  const std::optional<model::Moment>& healthySince = view.progress().healthySince;
  if (!healthySince) return waits(Why::Recovering, "every trigger has cleared, but it is not Ready");

  model::Duration wait = waitOf(slowest);
  const bool flaps = workOf(record).countsAsFault && record.recentCordons >= kCordonsUntilDamping;
  if (flaps) {
    const model::Duration least = std::max<model::Duration>(wait, std::chrono::minutes(1));
    wait = doubled(least, record.recentCordons - kCordonsUntilDamping, std::max(least, kLongestDamping));
  }
  const model::Moment due = *healthySince + wait;
  const bool repaired = record.isAt(model::stages::kSucceeded);
  Decision decision = waits(Why::Recovering, repaired ? "it is repaired" : "every trigger has cleared");
  if (view.passed(due.steady)) {
    // A tenant's request has waited for the fault to end.
    if (auto passed = kindOf(record) == ClaimKind::Fault ? passOn(view, successorsIn(claims)) : std::nullopt)
      return passed;
    decision.patch = releasePatch(view);
  } else {
    decision.reason.text += fmt::format("; it is released at {} ({})", model::formatTimestamp(due.wall),
                                        flaps ? "later, as it keeps flapping" : key);
  }
  return decision;
}

}  // namespace draino::drain::phases
