// The service's Prometheus metrics.
#pragma once

#include <prometheus/histogram.h>

#include <array>
#include <cstdint>
#include <map>
#include <mutex>
#include <string>
#include <tuple>

#include "draino/controller/controller.hpp"
#include "webhook.hpp"

namespace draino::service {

/// Counts what happens, and renders it with the controller's present state for Prometheus. Safe from any thread.
/// No series names a pod, and only that of a halt a node.
class Metrics {
 public:
  Metrics();

  void count(const drain::Notice& notice);
  void count(const kube::Observation& request);
  /// A tenant's series start at zero, and go with it. What happens to its nodes afterwards counts for no tenant.
  void setTenant(const std::string& ns, bool present);

  std::string render(const controller::Overview& overview, const WebhookCounts& webhook) const;

 private:
  using NoticeCounts = std::array<std::uint64_t, static_cast<std::size_t>(drain::Notice::Kind::BreakerReset) + 1>;

  struct Moves {
    std::uint64_t count = 0;
    std::chrono::steady_clock::time_point last;
  };

  void countMove(const std::string& ns);

  mutable std::mutex mutex_;
  /// The platform's are under the empty name.
  std::map<std::string, NoticeCounts> notices_{{"", {}}};
  /// By the pod's namespace.
  std::map<std::string, Moves> moves_;
  std::chrono::steady_clock::time_point nextSweep_;
  /// By verb, resource and status.
  std::map<std::tuple<std::string, std::string, int>, std::uint64_t> requests_;
  prometheus::Histogram cordonSeconds_;
  prometheus::Histogram drainSeconds_;
  prometheus::Histogram requestSeconds_;
};

}  // namespace draino::service
