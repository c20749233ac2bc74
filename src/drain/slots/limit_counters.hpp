#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "wakeups.hpp"

namespace draino::drain {

/// Something that nodes are counted for. Its scope is a zone, a namespace, a policy's id, or empty for the cluster.
enum class Count : std::uint8_t {
  ZoneNodes,
  ZoneUnhealthy,
  ClusterCordons,
  ControlPlaneCordons,
  NamespaceCordons,
  PolicyCordons,
  ClusterDrains,
  NamespaceDrains,
  PolicyDrains,
  /// Drain starts that were sent, but that the watch has not confirmed.
  UnconfirmedStarts,
  /// The cordons that dry runs would have made.
  PolicyDryRuns,
  NamespaceDryRuns,
  /// The nodes that are draining, or out of service for planned work.
  PolicyTurns,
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
using LimitUsage = std::vector<Counter>;

/// How a node counts for its zone's breaker.
enum class Health : std::uint8_t {
  Healthy,
  /// Not Ready, or silent.
  Unhealthy,
  /// New and never yet Ready, or down as planned. It does not count at all.
  Starting,
};

class NodeView;

/// What the node counts for: as observed, and as it would be after any patch that is not settled.
LimitUsage usageOf(const NodeView& view, Health health, LimitUsage tallies);

inline bool countsFor(const LimitUsage& usage, Count count) {
  return std::ranges::count(usage, count, &Counter::first) > 0;
}

/// The sum of all nodes' usage.
class LimitCounters {
 public:
  explicit LimitCounters(ChangeLog& changes) : changes_(changes) {}

  void exchange(const LimitUsage& before, const LimitUsage& after);

  std::size_t count(const Counter& counter) const {
    const auto found = counts_.find(counter);
    return found == counts_.end() ? 0 : found->second;
  }

  /// Without one node, so that what it has reserved does not stand in its own way.
  std::size_t countOthers(const Counter& counter, const LimitUsage& own) const {
    return count(counter) - (std::binary_search(own.begin(), own.end(), counter) ? 1 : 0);
  }

 private:
  ChangeLog& changes_;
  std::map<Counter, std::size_t> counts_;
};

}  // namespace draino::drain
