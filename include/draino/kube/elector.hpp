// Chooses one leader among the replicas, through a Lease.
#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <memory>
#include <string>

#include "draino/kube/client.hpp"
#include "draino/model/labels.hpp"

namespace draino::kube {

struct ElectorOptions {
  /// Of the Lease.
  std::string ns;
  std::string name;
  /// No two running processes may share one.
  std::string identity;
  /// Each must be longer than the next.
  model::Duration leaseDuration = std::chrono::seconds(15);
  model::Duration renewDeadline = std::chrono::seconds(10);
  model::Duration retryPeriod = std::chrono::seconds(2);
  /// How long release() may take.
  model::Duration releaseTimeout = std::chrono::seconds(1);
  std::uint64_t seed = 0;
  /// Called on the elector's executor.
  Observer observer;
  /// Asked on the elector's executor. While it says no, the Lease is neither renewed nor taken. Empty means yes.
  std::function<bool()> fit;
};

/// Called on the elector's executor. None may be empty.
struct ElectorCallbacks {
  /// Takes the Lease's annotations as they were found.
  std::function<void(model::Labels)> started;
  std::function<void()> stopped;
  /// After each attempt that did not win. The holder is empty if it is not known.
  std::function<void(std::string holder)> standingBy;
  std::function<void(std::string message)> failed;
};

/// Stands for election from construction until release(), outside any request limit. After losing the Lease it stands
/// by, and may win again. A Lease whose version goes back ends the term too. It needs get, create and update on leases.
class Elector {
 public:
  Elector(Executor& executor, Transport& transport, ElectorOptions options, ElectorCallbacks callbacks);
  ~Elector();

  /// Safe from any thread. True while leading, until `renewDeadline` after the last successful renewal was sent, even
  /// if the elector's executor is stuck.
  bool mayWrite() const;
  /// Safe from any thread. Sets these annotations on the Lease at once, where they outlast this leader. It keeps trying
  /// while it leads. `done` (which may be empty) is told on the elector's executor whether they are known to be stored.
  void publish(model::Labels annotations, std::function<void(bool stored)> done);
  /// Safe from any thread; call it once. mayWrite() is false from now on, and no ElectorCallbacks follow. `done` runs
  /// on the elector's executor once the Lease is given up, or after `releaseTimeout`.
  void release(std::function<void()> done);

 private:
  class Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace draino::kube
