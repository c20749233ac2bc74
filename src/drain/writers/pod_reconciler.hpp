// Looks after pods that no drain's decision covers.
#pragma once

#include <map>
#include <string>

#include "writers/pod_patcher.hpp"

namespace draino::drain {

/// The loop for what is owed to pods' owners beside a drain's own decisions: it has annotations taken back, answers
/// anyone's cordon for surgeOnCordon, and keeps each tenant's list of its pods.
///
/// It looks only at nodes that are cordoned, have a record, or have a marked pod. Such a node need not exist.
class PodReconciler {
 public:
  PodReconciler(ServiceState& service, Evictor& evictor, PodPatcher& patcher, Actions& outbox)
      : service_(service), evictor_(evictor), patcher_(patcher), outbox_(outbox) {}

  void wake(const std::string& node);
  void run();
  std::optional<model::Instant> nextRun() const { return due_.nextDue(); }

  /// For a preparation's patch that is not a drain's or a recycling's.
  bool stillWanted(const model::PodPatch& patch) const;
  void finished(const Evictor::Request& request, const model::Outcome& outcome);
  void podGone(const model::Pod& pod);

 private:
  struct Watched {
    /// Those of surgeOnCordon.
    EvictionTracker evictions;
    model::Instant restsUntil;
  };

  bool concerns(const std::string& node) const;
  void reconcile(const std::string& node);
  void answerCordon(const NodeView& view, Watched& watched, OwnedPods::OfNode& lists);
  model::Instant now() const { return service_.cluster.now().steady; }

  ServiceState& service_;
  Evictor& evictor_;
  PodPatcher& patcher_;
  Actions& outbox_;
  std::map<std::string, Watched> watched_;
  TimedQueue due_;
};

}  // namespace draino::drain
