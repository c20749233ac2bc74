// What the parts of a run share.
#pragma once

#include <fmt/format.h>

#include <map>
#include <optional>
#include <set>
#include <stdexcept>
#include <string>
#include <vector>

#include "alertmanager.hpp"
#include "invariants.hpp"
#include "store.hpp"

namespace draino::sim {

/// What one seed came to.
struct Result {
  Verdict violation;
  std::vector<std::string> trace;
  /// How often each fault and each action happened.
  std::map<std::string, std::size_t> counts;
  Tally tally;
};

/// What a tenant has asked for through its ConfigMap.
struct Command {
  std::string ns;
  std::set<std::string> nodes;
  /// Empty for a release.
  std::optional<DrainRequest> request;
};

/// What the network does to requests at present.
struct Weather {
  /// Of requests, the share that meets some fault.
  int faultPercent = 0;
  Duration longestWatchLag{};
  std::size_t pageSize = 500;
  bool bookmarks = true;
  /// By resource, until when it can be neither listed nor watched.
  std::map<std::string, Instant> unreadableUntil;
  /// Until when the watches of nodes' Leases open and close in good order, and bring nothing.
  Instant deadHeartbeatWatchUntil;
  /// Until when the server refuses connections.
  Instant awayUntil;
  /// By namespace, until when a webhook denies patches of its pods.
  std::map<std::string, Instant> podPatchesDeniedUntil;
  /// By workload, until when no pod of it gets Ready.
  std::map<std::string, Instant> unreadyUntil;
};

/// What every part of a run shares: the true time, the dice, and the API server's state.
struct Stage {
  Stage(std::uint64_t seed, Flags (&chooseFlags)(Dice&)) : dice(seed), flags(chooseFlags(dice)) {}

  Dice dice;
  const Flags flags;
  test::VirtualExecutor clock;
  Weather weather;
  /// Until when the service may wait for the reply to a request that went mute. The calm does not cut that short.
  Instant muteRequestUntil;
  Alertmanager alertmanager;
  Result result;
  /// The faults have stopped.
  bool calm = false;

  std::vector<Command> commands;
  /// By installation and the key in `draino/handover`, the latest start that was stored for a roll.
  std::map<std::pair<std::string, std::string>, WallTime> rollsBegan;
  /// By installation and policy, when the first outdated node was removed, as the Lease has it now.
  std::map<std::string, std::map<std::string, WallTime>> replacingSince;
  /// By policy.
  std::map<std::string, Instant> lastDrainStarts;
  /// The UIDs of the pods for which an eviction or a patch was sent.
  std::set<std::string> podsTried;
  /// Replicas and pod UIDs.
  std::set<std::pair<std::string, std::string>> deniedPatches;
  std::set<std::string> denyingNamespaces;

  std::uint64_t writesSent = 0;
  Version latest = 1;
  /// Older versions can no longer be watched from.
  Version compacted = 0;
  /// The version with which the restore of etcd was complete; zero if there has been none. A run has at most one.
  Version restoredIn = 0;
  bool restoreHadOutage = false;
  /// How far the served versions are behind the true ones since then.
  Version setback = 0;
  /// The nodes that an admin uncordoned between the snapshot and the restore.
  std::set<std::string> undoneUncordons;
  std::map<std::string, Version> lastUncordons;
  /// By node, when a person last released it or asked for it.
  std::map<std::string, Version> lastAttentions;
  /// By namespace, all that `drainoctl roll resume` has ever excused or ignored. The platform's is under "".
  std::map<std::string, std::set<std::string>> excuses;
  std::set<std::string> ignoredNamespaces;
  Version lastResume = 0;
  /// When the Lease was last deleted or damaged, and when each node joined.
  Version leaseLostIn = 0;
  std::vector<Version> joins;
  bool hadRival = false;
  /// Called when the server drops every connection.
  std::list<std::function<void()>> connections;
  Store<Node> nodes{clock, latest, setback};
  Store<Pod> pods{clock, latest, setback};
  Store<ReplicaSet> replicaSets{clock, latest, setback};
  Store<PodSet> statefulSets{clock, latest, setback};
  Store<PodSet> daemonSets{clock, latest, setback};
  Store<Deployment> deployments{clock, latest, setback};
  Store<Service> services{clock, latest, setback};
  /// There never are any.
  Store<Service> quotas{clock, latest, setback};
  Store<Remediation> remediations{clock, latest, setback};
  Store<Namespace> namespaces{clock, latest, setback};
  Store<ConfigMap> configMaps{clock, latest, setback};
  Store<Budget> budgets{clock, latest, setback};
  Store<Lease> heartbeats{clock, latest, setback};
  Store<Lease> leases{clock, latest, setback};

  Tally& tally() { return result.tally; }
  Instant now() const { return clock.now().steady; }
  WallTime wall() const { return clock.now().wall; }
  void after(Duration wait, kube::Executor::Task task) { clock.schedule(now() + wait, std::move(task)); }

  void trace(std::string_view line) {
    const auto elapsed = (wall() - test::VirtualExecutor::kStart).count();
    result.trace.push_back(fmt::format("{:02}:{:02}.{:03} v{:<4} {}", elapsed / 60'000, elapsed / 1000 % 60,
                                       elapsed % 1000, latest, line));
  }
  /// Counts and traces.
  void note(const std::string& what, std::string_view detail) {
    ++result.counts[what];
    trace(fmt::format("{}: {}", what, detail));
  }
  /// The first violation ends the run.
  void judge(Verdict verdict) {
    if (!verdict || result.violation) return;
    if (std::ranges::count(kInvariants, verdict->invariant) == 0)
      throw std::logic_error(verdict->invariant + " is not in kInvariants");
    tally().tested(verdict->invariant);
    trace(fmt::format("VIOLATION of {}: {}", verdict->invariant, verdict->detail));
    result.violation = std::move(verdict);
  }
};

/// Who sent a request, and what they had been told by then.
struct Sender {
  std::string replica;
  std::string installation;
  Instant sentAt;
  Duration clockError{};
  /// Orders the writes of one instant too.
  std::uint64_t serial = 0;
  /// By resource, the version up to which its list and watch had been delivered.
  std::map<std::string, Version> seen;
  /// The version of ConfigMaps a quarter of a second earlier: later edits may still wait to be read.
  Version configMapsRead = 0;
  /// What happened to nodes before this version, it may know only by the result.
  Version nodesListedIn = 0;
  /// It takes the age of an older condition from the node's clock.
  Instant firstNodesListedAt;
  /// The end of the last pause that it must have noticed.
  Instant pausedUntil;
  /// While its loop is stuck, since when.
  std::optional<Instant> stuckSince;
  /// The resources that it watches from a version which the restore of etcd undid.
  std::set<std::string> watchesLostHistory;
  /// By node, the version of its Lease that a read last found to be silent.
  std::map<std::string, Version> readSilent;
  /// By node, when its pods were last listed, and at which version.
  std::map<std::string, std::pair<Instant, Version>> podsRead;
};

}  // namespace draino::sim
