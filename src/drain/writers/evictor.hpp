// Sends evictions.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "draino/drain/actions.hpp"
#include "draino/drain/timed_queue.hpp"
#include "pods/verdict.hpp"
#include "view/node_view.hpp"

namespace draino::drain {

/// The one way in which a pod is evicted, whatever its Purpose. It keeps to the cluster's eviction rate, has
/// at most one request in flight for a pod, and checks gates and filters again just before that is sent.
class Evictor {
 public:
  struct Request {
    PodVerdict verdict;
    std::string policy;
    /// For the pod's event.
    std::string cause;
  };

  Evictor(ClusterState& cluster, ServiceState& service, Actions& outbox)
      : cluster_(cluster), service_(service), outbox_(outbox), rate_(cluster.settings().limits.evictionRate) {}

  /// Null if no eviction of the pod is in flight.
  const Request* inFlight(const std::string& uid) const;
  /// Returns false, and sends nothing, until nextSendAt().
  bool send(Request request, const PdbCheck& check);
  model::Instant nextSendAt() const { return rate_.nextAt(); }
  /// Sends those of a node's pods whose time has come, for a drain or for surgeOnCordon.
  void sendDue(const NodeView& view, std::vector<PodVerdict> pods, EvictionTracker& tracker);

  /// Whether the gates, the filters and the preparations still let the pod go, with the same grace period.
  bool stillAllowed(const Request& request) const;
  /// Takes the request out of flight.
  std::optional<Request> finished(const std::string& uid, const model::Outcome& outcome);
  /// `problem` is what to say if it failed.
  void announce(const Request& request, const model::Outcome& outcome, const std::string& problem);

 private:
  /// A namespace whose evictions are costly to the API server sends one at a time, and rests after a refusal.
  struct CostlyNamespace {
    /// The pod's UID.
    std::string inFlight;
    model::Instant restsUntil;
  };

  bool mustWaitItsTurn(const NodeView& view, const model::Pod& pod, PdbCheck check, EvictionTracker& tracker) const;

  ClusterState& cluster_;
  ServiceState& service_;
  Actions& outbox_;
  RateLimit rate_;
  /// By pod UID.
  std::map<std::string, Request> inFlight_;
  std::map<std::string, CostlyNamespace> costly_;
};

}  // namespace draino::drain
