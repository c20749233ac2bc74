// Keeps one costly node from slowing the others.
#pragma once

#include <cstddef>

#include "state/cluster_state.hpp"

namespace draino::drain {

/// Guesses, with no clock, how long a piece of work on one node has taken, so that a costly node can be made to rest.
class WorkMeter {
 public:
  explicit WorkMeter(const ClusterState& cluster) : cluster_(cluster), before_(microseconds()) {}

  /// Past a little work, fifty times as long as it took. Each pod takes a microsecond.
  model::Duration restAfter(std::size_t pods) const {
    constexpr std::size_t kFreeMicroseconds = 500;
    constexpr std::size_t kMicrosecondsPerRestMillisecond = 20;
    const std::size_t took = pods + microseconds() - before_;
    return model::Duration(took > kFreeMicroseconds ? took / kMicrosecondsPerRestMillisecond : 0);
  }

 private:
  /// Of budgets' selectors, patterns and surges, so far.
  std::size_t microseconds() const {
    return cluster_.pdbs().work() / 20 + policy::Pattern::work() / 256 + cluster_.deployments().work() / 20;
  }

  const ClusterState& cluster_;
  std::size_t before_;
};

}  // namespace draino::drain
