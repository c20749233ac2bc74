// What the service's own evictions have taken from each workload.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>

#include "draino/model/outcome.hpp"
#include "state/cluster_state.hpp"

namespace draino::drain {

/// The watch of pods lags an eviction, and no API server guards a pod that has no budget. So such a pod counts as
/// missing from when its eviction is sent. It is lost with the process; open turns and terminating pods tell a new
/// leader as much as it needs.
class EvictedPods {
 public:
  struct OfWorkload {
    /// By UID, the pods that the watch still shows as Ready. One whose fate is unknown counts only until its time.
    std::map<std::string, std::optional<model::Instant>> unseen;
    /// Those times, which outlast a later try.
    std::map<std::string, model::Instant> doubtful;
    /// The UIDs of those that were evicted, and have yet to go.
    std::set<std::string> leaving;
    /// How many were ready before. Zero once it has that many again.
    int readyBefore = 0;
    /// The node that they all left. Empty if there were several.
    std::string node;
    model::Instant lastEvictedAt;
    std::optional<model::Instant> lastGoneAt;
    std::optional<model::Instant> replacedAt;
  };

  EvictedPods(const ClusterState& cluster, ChangeLog& changes) : cluster_(cluster), changes_(changes) {}

  /// It changes nothing for the pod itself, whose eviction is decided once more as it goes out.
  void sent(const model::Pod& pod);
  /// Also for a pod that is terminating, if another leader has evicted it.
  void accepted(const model::Pod& pod);
  void finished(const model::Pod& pod, const model::Outcome& outcome);
  void podSeen(const model::Pod& pod);
  void podGone(const model::Pod& pod);
  /// The eviction of a pod that is still there has not happened after all.
  void takeBack(const model::Pod& pod);
  void forgetUnseen();

  const OfWorkload& of(const std::string& workload) const;

  /// The evicted pods of a namespace that its quotas may count once too often, or not yet again.
  struct InMotion {
    int pods = 0;
    /// When they are fewer at the latest.
    std::optional<model::Instant> until;
  };
  InMotion inMotionIn(const std::string& ns) const;

 private:
  /// Null if there is none. Whoever has read it is woken.
  OfWorkload* change(const model::Pod& pod);
  /// Null for a pod that has no workload.
  OfWorkload* add(const model::Pod& pod);

  const ClusterState& cluster_;
  ChangeLog& changes_;
  /// By workloadKey().
  std::map<std::string, OfWorkload> workloads_;
  model::Instant nextPruning_;
};

}  // namespace draino::drain
