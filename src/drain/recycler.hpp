#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "draino/drain/actions.hpp"
#include "pod_filters.hpp"

namespace draino::drain {

/// Evicts pods that have outlived a policy's `recyclePods`: the oldest first, one at a time, with no cordon.
class Recycler {
 public:
  explicit Recycler(World& world) : world_(world) {}

  void podChanged(const model::Pod& pod);
  void podGone(const model::Pod& pod);
  /// Something changed that may let these rules go on.
  void reconsider(const Rule& rule);
  void reconsiderAll();

  void run(Actions& actions);
  std::optional<model::Instant> nextRun() const { return due_.nextDue(); }

  /// Each returns false for an eviction that is not the recycler's.
  bool stillWanted(const model::Eviction& eviction) const;
  bool finished(const model::Eviction& eviction, const model::Outcome& outcome, Actions& actions);

  /// What keeps the policy from recycling a pod that is due; empty if nothing does.
  std::string holdOf(const std::string& policy) const;
  /// By policy, the pod whose eviction is in flight.
  std::map<std::string, capacity::PodPlacement> inFlight() const;

 private:
  struct Retry {
    model::Instant at;
    std::string cause;
  };

  struct Course {
    /// The pod whose eviction is in flight, or that has yet to go.
    PodPtr victim;
    capacity::PodPlacement placement;
    bool inFlight = false;
    model::Instant victimDeadline;
    model::Instant earliestScan;
    /// By UID, the pods whose eviction failed.
    std::map<std::string, Retry> retryAt;
    std::string hold;
  };

  struct Scan {
    /// Oldest first.
    std::vector<PodVerdict> due;
    /// Old enough, but not to be evicted.
    std::vector<PodVerdict> kept;
    bool oneIsLeaving = false;
    std::size_t work = 0;
  };

  void hasten(const Rule& rule, model::Instant due);
  Scan scan(const Rule& rule, Alarm& alarm) const;
  std::string advance(const Rule& rule, Course& course, Actions& actions, Alarm& alarm);
  std::string objection(const Rule& rule, const Course& course, const model::Pod& pod, Alarm& alarm) const;

  World& world_;
  std::map<std::string, Course> courses_;
  TimedQueue due_;
  /// By namespace.
  TimedQueue restsUntil_;
};

}  // namespace draino::drain
