#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <map>
#include <string>
#include <utility>
#include <vector>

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
};

using Counter = std::pair<Count, std::string>;
/// The counters that one node adds to, each once, sorted.
using Footprint = std::vector<Counter>;

/// The sum of all nodes' footprints.
class Tally {
 public:
  void exchange(const Footprint& before, const Footprint& after) {
    for (const Counter& counter : after) ++counts_[counter];
    for (const Counter& counter : before) {
      if (--counts_[counter] == 0) counts_.erase(counter);
    }
  }

  std::size_t count(const Counter& counter) const {
    const auto found = counts_.find(counter);
    return found == counts_.end() ? 0 : found->second;
  }

  /// Without one node, so that what it has reserved does not stand in its own way.
  std::size_t countOthers(const Counter& counter, const Footprint& own) const {
    return count(counter) - (std::binary_search(own.begin(), own.end(), counter) ? 1 : 0);
  }

 private:
  std::map<Counter, std::size_t> counts_;
};

}  // namespace draino::drain
