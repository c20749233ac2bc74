// What nodes are counted for, and the sums that the limits read.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <map>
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
  /// The nodes that an action or a new turn waits for: those that are draining, or running an action.
  ClusterSlots,
  NamespaceSlots,
  PolicySlots,
  /// Those, and the others that are out of service for the policy's planned work.
  PolicyTurns,
  /// Drain starts that were sent, but that the watch has not confirmed.
  UnconfirmedStarts,
  /// The cordons that dry runs would have made.
  PolicyDryRuns,
  NamespaceDryRuns,
  /// Those that planned work has not brought back.
  PolicyHalts,
  /// By namespace, cordons for faults that were sent, but that the watch has not confirmed.
  UnconfirmedFaults,
  /// By the key of a roll's start: its nodes, and those that have not had their turn.
  RollNodes,
  RollNodesLeft,
  /// By policy, the nodes that are outdated after their turn.
  StillOutdated,
};

/// Its scope starts with a policy's id.
constexpr bool isShownInStatus(Count count) {
  return count == Count::RollNodes || count == Count::RollNodesLeft || count == Count::StillOutdated ||
         count == Count::PolicyHalts;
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

/// The sum of all nodes' usage.
class Counters {
 public:
  explicit Counters(ChangeLog& changes) : changes_(changes) {}

  void exchange(const Usage& before, const Usage& after) {
    for (const Counter& counter : after) ++counts_[counter];
    for (const Counter& counter : before) {
      if (--counts_.at(counter) == 0) counts_.erase(counter);
    }
    // Taking more frees nothing for others, but those who wait are to know of a halt.
    if (!std::ranges::includes(after, before) || countsFor(after, Count::PolicyHalts))
      changes_.note(Topic::Kind::Limits);
  }

  std::size_t count(const Counter& counter) const {
    const auto found = counts_.find(counter);
    return found == counts_.end() ? 0 : found->second;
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
