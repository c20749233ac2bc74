// The smaller kinds that the service watches, such as namespaces and budgets.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>

#include "draino/model/labels.hpp"
#include "draino/model/rare.hpp"
#include "draino/model/roll_control.hpp"
#include "draino/model/selector.hpp"
#include "draino/model/time.hpp"

namespace draino::model {

struct Namespace {
  std::string name;
  /// Only those under `draino/`.
  Labels annotations;
  Labels labels;
  /// The labels were too costly to keep, and `labels` is empty.
  bool outline = false;

  Rare<RollControl> rollControl;

  bool operator==(const Namespace&) const = default;
};

struct ConfigMap {
  std::string ns;
  std::string name;
  std::string uid;
  std::string resourceVersion;
  /// Only those under `draino/`.
  Labels annotations;
  /// `data`, and `binaryData` decoded: kubectl stores a UTF-16 file there.
  Labels data;
  Rare<RollControl> rollControl;
};

/// A PodDisruptionBudget.
struct Pdb {
  std::string ns;
  std::string name;
  std::string resourceVersion;
  /// Without one, the budget covers no pod.
  std::optional<Selector> selector;
  /// Zero while the status lags the spec, since the server then refuses evictions.
  int disruptionsAllowed = 0;
  /// `unhealthyPodEvictionPolicy: AlwaysAllow`.
  bool alwaysAllowUnhealthy = false;
  int currentHealthy = 0;
  int desiredHealthy = 0;
  int expectedPods = 0;
  /// The controller's message, made printable, if it could not work out the status. Usually empty.
  std::string syncError;
  /// The budget could not be read, or its selector was too costly to keep. `selector` is then absent, though the
  /// budget may cover any pod of its namespace.
  bool outline = false;
};

/// As much of a Deployment as it takes to move its pods as its own rollout would.
struct Deployment {
  std::string ns;
  std::string name;
  std::string uid;
  int replicas = 1;
  /// As a count. Zero if the strategy is Recreate.
  int maxSurge = 1;
  /// As a count. One if the strategy is Recreate, whose pods go one at a time.
  int maxUnavailable = 0;
  bool recreates = false;
  /// Not once the rollout is past its progress deadline.
  bool rollingOut = false;
  Duration minReady{};

  bool operator==(const Deployment&) const = default;
};

/// The kinds whose objects say how many pods a workload wants. A Deployment wants those of all its ReplicaSets.
enum class WorkloadKind : std::uint8_t { ReplicaSet, StatefulSet, DaemonSet };

inline constexpr std::array kWorkloadKinds{WorkloadKind::ReplicaSet, WorkloadKind::StatefulSet,
                                           WorkloadKind::DaemonSet};

/// As much of such an object as it takes to tell whether its pods are all back.
struct WorkloadSize {
  WorkloadKind kind = WorkloadKind::ReplicaSet;
  std::string ns;
  std::string name;
  /// For a ReplicaSet, the name of its Deployment, if it has one.
  std::string deployment;
  int wanted = 0;
};

struct Service {
  std::string ns;
  std::string name;
  /// The value that its selector asks of `pod-template-hash`. Usually empty.
  std::string hash;
};

/// A node's Lease in kube-node-lease.
struct Heartbeat {
  std::string node;
  /// Only ever compared with its last value: the node's clock is not trusted.
  std::string renewTime;
};

}  // namespace draino::model
