// What nodes are counted for, and the sums that the limits read.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "types/wakeups.hpp"

namespace draino::drain {

/// Something that nodes are counted for. Its scope is a zone, a namespace, a policy's id, or empty for the cluster.
enum class Count : std::uint8_t {
  ZoneNodes,
  ZoneUnhealthy,
  ClusterCordons,
  ControlPlaneCordons,
  NamespaceCordons,
  PolicyCordons,
  /// The nodes that a drain waits for: those that are draining, and for a policy those on their way back from its
  /// planned work. A fault's repair is not among them, so that it keeps no pods on the next node that fails.
  ClusterDrains,
  NamespaceDrains,
  PolicyDrains,
  /// Those of PolicyDrains that are draining. A notice that is short of time waits for no action.
  PolicyEvicting,
  /// The nodes that an action or a new turn waits for: those that are draining, or running an action.
  ClusterSlots,
  NamespaceSlots,
  PolicySlots,
  /// Those, and the ones that have had their action and have yet to settle. All of them end by themselves.
  PolicyAway,
  /// Those, and the others whose turn in the policy's planned work has not ended.
  PolicyTurns,
  /// Those of PolicyTurns that are in a turn of gangs, and those that are empty and wait for their action.
  PolicyGangNodes,
  PolicyEmptied,
  /// By policy, the nodes that its planned work has yet to bring its patch to.
  PolicyDue,
  /// Those of PolicyTurns, and the nodes that wait for jobs, that are for neither a fault nor a request: by policy, and
  /// by the startKey() of policy and wave.
  WavesOut,
  WaveOut,
  /// Those, less the ones for notices.
  PatchTurns,
  /// By a policy that sets maxConcurrentDrains itself: its nodes that count as those two for anyone.
  PoolAway,
  PoolTurns,
  /// Drain starts that were sent, but that the watch has not confirmed.
  UnconfirmedStarts,
  /// The cordons that dry runs would have made.
  PolicyDryRuns,
  NamespaceDryRuns,
  /// By namespace, cordons for faults that were sent, but that the watch has not confirmed.
  UnconfirmedFaults,
  ControlPlaneNodes,
  /// Those that are cordoned, not Ready, or in a turn that has not settled.
  ControlPlaneAway,
  /// By policy, the nodes that wait for its planned work, or whose turn in it has not ended.
  PolicyNodesLeft,
  /// By the key of a roll's start: its nodes that are still there, and those of them with each outcome.
  RollNodes,
  RollNodesLeft,
  RollDone,
  RollFailed,
  RollSkipped,
  /// By policy, the nodes that are outdated after their turn.
  StillOutdated,
  /// By a policy's id, a space and a test of its `outdated`: the nodes whose version cannot be compared with that.
  Incomparable,
  /// By a policy that names a waveLabel of its own: the nodes that lack it.
  Unlabelled,
};

/// Its scope starts with a policy's id.
constexpr bool isShownInStatus(Count count) {
  return count >= Count::PolicyNodesLeft;
}

using Counter = std::pair<Count, std::string>;
/// The counters that one node adds to, each once, sorted.
using Usage = std::vector<Counter>;

/// How a node counts for its zone's breaker.
enum class Health : std::uint8_t {
  Healthy,
  /// Not Ready, or silent.
  Unhealthy,
  /// New and never yet Ready, or down as planned. It does not count at all.
  Starting,
};

inline bool countsFor(const Usage& usage, Count count) {
  return std::ranges::count(usage, count, &Counter::first) > 0;
}

inline void sortUsage(Usage& usage) {
  std::ranges::sort(usage);
  usage.erase(std::unique(usage.begin(), usage.end()), usage.end());
}

/// The sum of all nodes' usage.
class Counters {
 public:
  explicit Counters(ChangeLog& changes) : changes_(changes) {}

  void exchange(const Usage& before, const Usage& after) {
    const auto noteIfNodesLeft = [&](const Counter& counter) {
      if (counter.first == Count::PolicyNodesLeft || counter.first == Count::RollNodesLeft)
        changes_.note(Topic::Kind::NodesLeft, counter.second);
    };
    for (const Counter& counter : after) {
      if (++counts_[counter] == 1) noteIfNodesLeft(counter);
    }
    for (const Counter& counter : before) {
      if (--counts_.at(counter) > 0) continue;
      counts_.erase(counter);
      // A node whose pods do not fit waits for that.
      if (counter.first == Count::PolicyTurns) changes_.note(Topic::Kind::Room);
      noteIfNodesLeft(counter);
    }
    // Taking more frees nothing for others.
    if (!std::ranges::includes(after, before)) changes_.note(Topic::Kind::Limits);
  }

  std::size_t count(const Counter& counter) const {
    const auto found = counts_.find(counter);
    return found == counts_.end() ? 0 : found->second;
  }

  /// The rest of the first scope that starts with the prefix, and that any node counts for.
  std::optional<std::string> firstAfter(Count count, const std::string& prefix) const {
    const auto found = counts_.lower_bound({count, prefix});
    if (found == counts_.end() || found->first.first != count || !found->first.second.starts_with(prefix))
      return std::nullopt;
    return found->first.second.substr(prefix.size());
  }

  /// Without one node, so that what it has reserved does not stand in its own way.
  std::size_t countOthers(const Counter& counter, const Usage& own) const {
    return count(counter) - (std::binary_search(own.begin(), own.end(), counter) ? 1 : 0);
  }

 private:
  ChangeLog& changes_;
  std::map<Counter, std::size_t> counts_;
};

}  // namespace draino::drain
