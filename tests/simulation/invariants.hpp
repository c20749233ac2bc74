// The names of all that the simulation checks, and the count of how often each was put to the test.
#pragma once

#include <array>
#include <map>
#include <optional>
#include <string>

namespace draino::sim {

/// README.md says what each means. A run of many seeds fails if one was never put to the test.
inline constexpr std::array kInvariants{
    // Whether the service may act at all.
    "grant", "trigger", "ignored node", "pause", "breaker", "window", "foreign record",
    // Cordons and drains.
    "cluster cordon limit", "namespace cordon limit", "policy cordon limit", "control plane", "cluster drain slots",
    "namespace drain slots", "policy drain slots", "drainBuffer", "recycling's drainBuffer", "late pods", "room",
    "room reserved once", "slot given up", "foreign cordon", "no orphaned cordon", "no early release",
    // Pods.
    "protected pod", "grace period", "only from a draining node", "force deletion", "eviction rate", "pod's UID",
    "pod patch", "surge only if asked", "maxSurge", "replacement first", "handshake", "deadline stands",
    "no pod left detached", "no request left standing",
    // Planned work.
    "one turn in a roll", "planned drain can finish", "damaged done", "outdated replacement", "turn until back",
    "turn needs a slot", "halted", "roll pause", "owner's window", "owner's limit", "control plane whole",
    "load balancers", "last slot", "faults first", "alerts", "alerts never hold a fault", "tenant's request",
    "own taint only", "workload kept up", "no outage",
    // Turns.
    "stops at harm", "settled only when well", "a failure stays", "a quarantine stays", "one turn at a time",
    "joined later", "stuck drain backs off",
    // Waves and deadlines.
    "canary", "one wave", "soak", "after", "deadline kept", "no action for a notice", "gone by the deadline",
    // Gangs and jobs.
    "at most one restart", "gang cordoned whole", "one group at a time", "time to finish", "gangs keep the limits",
    "a roll of gangs ends",
    // Actions.
    "action once", "action granted", "action and protected pod", "action on an empty node", "action needs a slot",
    "action during a halt", "action under an alert", "action outside a window", "action during a pause",
    "pods read afresh", "mark only while it runs", "mark comes off", "autoscalers kept off", "no remediation left",
    // Leaders and their caches.
    "leader", "stuck leader", "fresh caches", "current after a pause", "current after a restore",
    // What people are told.
    "private status", "own pods only", "true reason", "drains in use", "dry run tells of its window",
    // The end of a run.
    "settles", "no busy loop", "no missed wake-up", "same after a restart"};

struct Violation {
  std::string invariant;
  std::string detail;
};

/// Empty if all is well.
using Verdict = std::optional<Violation>;

struct Tally {
  /// By invariant, how often the service had the chance to break it.
  std::map<std::string, std::size_t> tests;
  /// By reason, how often a check was left out or a difference excused.
  std::map<std::string, std::size_t> skips;

  void tested(const std::string& invariant, bool premise = true) {
    if (premise) ++tests[invariant];
  }
  /// Returns whether the check is skipped, so that no branch can leave one out uncounted.
  bool skipIf(bool applies, const char* reason) {
    if (applies) ++skips[reason];
    return applies;
  }
  void add(const Tally& other) {
    for (const auto& [invariant, count] : other.tests) tests[invariant] += count;
    for (const auto& [reason, count] : other.skips) skips[reason] += count;
  }
};

}  // namespace draino::sim
