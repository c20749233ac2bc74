// Taints the nodes that wait for planned work.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>

#include "claims/claim.hpp"

namespace draino::drain {

/// Keeps `draino/outdated` on the nodes that wait for planned work. One edit of a policy can concern every node, so
/// these patches go a few at a time, tenant by tenant, and no decision waits for them.
class Tainter {
 public:
  Tainter(const ServiceState& service, Actions& outbox) : service_(service), outbox_(outbox) {}

  void review(const NodeView& view, const Claims& claims);
  void forget(const std::string& node);
  void run();
  std::optional<model::Instant> nextRun() const;

  bool stillWanted(const model::NodePatch& patch) const;
  void finished(const model::NodePatch& patch, const model::Outcome& outcome);

 private:
  /// A node whose taint is not as it should be.
  struct Wrong {
    bool wanted = false;
    std::string tenant;
    int tries = 0;
  };

  std::string takeNext();
  model::Instant now() const { return service_.cluster.now().steady; }

  const ServiceState& service_;
  Actions& outbox_;
  std::map<std::string, Wrong> wrong_;
  /// By tenant, those whose patch is due. No set is empty.
  std::map<std::string, std::set<std::string>> due_;
  std::string lastTenant_;
  TimedQueue retries_;
  std::size_t inFlight_ = 0;
  RateLimit rate_{50};
  RateLimit complaints_{1.0 / 60};
  bool outOfRate_ = false;
};

}  // namespace draino::drain
