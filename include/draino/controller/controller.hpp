// Joins the engine to the API server: watches in, writes out.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "draino/controller/telemetry.hpp"
#include "draino/drain/engine.hpp"
#include "draino/kube/executor.hpp"
#include "draino/kube/transport.hpp"
#include "draino/options/service_options.hpp"

namespace draino::controller {

/// What tells one running process from another.
struct Identity {
  /// The Lease's holder while it leads.
  std::string name;
  drain::OwnPod pod;
  /// For jitter and the names of events.
  std::uint64_t seed = 0;
};

/// The controller at one moment.
struct Overview {
  bool leading = false;
  /// By resource, how long its cache has not been known to be current. Zero while it is.
  std::map<std::string, model::Duration> staleFor;
  /// By namespace, whether the ConfigMap's present text was accepted.
  std::map<std::string, bool> tenants;
  drain::ClusterReport cluster;
  /// Only from the leader.
  std::vector<drain::NodeReport> nodes;
  /// Likewise, by policy.
  std::map<std::string, drain::RollReport> rolls;
};

/// The whole service between a transport and a clock: it watches, lets the drain core decide, and writes. It starts no
/// thread and has no other source of time or chance, so the simulation runs it as it is.
class Controller {
 public:
  /// All but Lease renewal runs on `loop`. The two executors may be one. Make and destroy it while neither is running
  /// a task of its.
  Controller(kube::Executor& loop, kube::Executor& leaseLoop, kube::Transport& transport, Telemetry& telemetry,
             const options::ServiceOptions& options, Identity identity);
  ~Controller();

  /// Safe from any thread. True once every cache has been filled.
  bool synced() const;
  /// Safe from any thread. True while `loop` has run no task for 10 s; the Lease is then neither renewed nor taken.
  bool stuck() const;
  /// Only on `loop`.
  Overview overview() const;
  /// Only on `loop`. See drain::Engine::alertQueries; a standby has none.
  std::vector<drain::AlertQuery> alertQueries() const;
  void alertsAnswered(drain::AlertQuery query, model::AlertAnswer answer);
  /// Only on `loop`. See drain::Engine::wakeAll.
  void wakeAll();
  /// Only on `loop`, once. Stops acting and gives up the Lease; `done` is called on `leaseLoop` within 1.5 s.
  void shutDown(std::function<void()> done);

 private:
  class Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace draino::controller
