// Evicts old pods for recyclePods.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "writers/pod_patcher.hpp"

namespace draino::drain {

/// Chooses the pods that have outlived a policy's `recyclePods`: the oldest first, one at a time, with no cordon.
class Recycler {
 public:
  Recycler(ServiceState& service, Evictor& evictor, PodPatcher& patcher, Actions& outbox)
      : service_(service), evictor_(evictor), patcher_(patcher), outbox_(outbox) {}

  /// Has the policy's pods looked at again, from that time on.
  void wake(const std::string& policy, model::Instant from = {});
  void run();
  /// For a standby, which never runs.
  void forgetDeletedPolicies();
  std::optional<model::Instant> nextRun() const { return due_.nextDue(); }

  bool stillDue(const Evictor::Request& request) const;
  bool stillWanted(const model::PodPatch& patch) const;
  void finished(const Evictor::Request& request, const model::Outcome& outcome);

  /// By policy, the pod whose eviction is in flight.
  std::map<std::string, capacity::PodPlacement> inFlight() const;

 private:
  struct Failure {
    model::Instant retryAt;
    std::string cause;
  };

  struct Progress {
    /// The pod whose eviction is in flight, or that has yet to go.
    std::optional<capacity::PodPlacement> chosen;
    bool inFlight = false;
    model::Instant goneBy;
    model::Instant earliestScan;
    /// By pod UID.
    std::map<std::string, Failure> failures;
    /// The pod whose surge or handshake is under way. It goes next.
    PodPtr prepared;
  };

  struct Scan {
    /// Oldest first.
    std::vector<PodVerdict> due;
    /// Old enough, but not to be evicted.
    std::vector<PodVerdict> kept;
    bool oneIsLeaving = false;
  };

  Scan scan(const BoundPolicy& policy, Wakeups& wakeups);
  /// Each returns the hold.
  std::string advance(const BoundPolicy& policy, Progress& progress, Wakeups& wakeups);
  std::string choose(const BoundPolicy& policy, const Scan& found, Progress& progress, Wakeups& wakeups);
  std::string objection(const BoundPolicy& policy, const Progress& progress, const PodVerdict& verdict,
                        Wakeups& wakeups) const;
  std::string evict(const BoundPolicy& policy, const PodVerdict& verdict, const capacity::Placement& placement,
                    Progress& progress, Wakeups& wakeups);
  /// Tells the PodPatcher which pod keeps its annotations. Either may be null.
  void exchangePrepared(const PodPtr& before, const PodPtr& after);
  model::Moment now() const { return service_.cluster.now(); }

  ServiceState& service_;
  Evictor& evictor_;
  PodPatcher& patcher_;
  Actions& outbox_;
  /// By policy.
  std::map<std::string, Progress> progress_;
  TimedQueue due_;
  /// By namespace, when it may scan again.
  TimedQueue rests_;
};

}  // namespace draino::drain
