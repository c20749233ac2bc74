// The fake API server's objects. Some fields are never served: they hold the truth that the oracle judges by.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "owner_rules.hpp"
#include "policies.hpp"
#include "record.hpp"

namespace draino::sim {

using Version = std::uint64_t;
using Strings = std::map<std::string, std::string>;

inline constexpr const char* kHashLabel = "pod-template-hash";
inline constexpr const char* kDetachedKey = "draino/detached";
inline constexpr const char* kRequestedKey = "draino/eviction-requested";
inline constexpr const char* kDeadlineKey = "draino/eviction-deadline";
inline constexpr const char* kReadyKey = "draino/eviction-ready";
inline constexpr const char* kRequestKey = "draino/request";
inline constexpr const char* kReleaseKey = "draino/release";
inline constexpr const char* kDoneKey = "draino/done";
inline constexpr const char* kTurnsKey = "draino/turns";
inline constexpr const char* kControlKey = "draino/roll-control";
inline constexpr const char* kHandoverKey = "draino/handover";
inline constexpr const char* kNoLoadBalancersKey = "node.kubernetes.io/exclude-from-external-load-balancers";
inline constexpr const char* kDamage = "not JSON";

inline std::string valueOf(const Strings& strings, const std::string& key) {
  const auto found = strings.find(key);
  return found == strings.end() ? "" : found->second;
}

struct Meta {
  std::string ns;
  std::string name;
  std::string uid;
  Version version = 0;
  WallTime createdAt;
  Strings labels;
  Strings annotations;
  /// The resourceVersion. Unlike `version`, it goes back when etcd is restored.
  Version servedVersion = 0;

  std::string key() const { return ns.empty() ? name : ns + '/' + name; }
};

struct Condition {
  std::string status;
  /// By the writer's clock.
  WallTime stamp;
  /// When it really changed.
  Instant since;
  std::string reason;
  std::string message;
};

struct Pod;

struct Node : Meta {
  bool unschedulable = false;
  std::vector<std::string> taints;
  /// It has the taint `draino/outdated`.
  bool outdated = false;
  /// Its version is one that `outdated` names.
  bool oldKubelet = false;
  int boots = 0;
  std::map<std::string, Condition> conditions;
  /// Every pod that asks for CPU asks for one.
  int cpus = 0;

  /// Five of its annotations, decoded.
  std::optional<Record> record;
  std::optional<DrainRequest> request;
  std::map<std::string, WallTime> done;
  std::vector<Turn> turns;
  std::optional<WallTime> deadline;
  /// When the record last changed its state.
  Instant stateSince;
  /// The version of the pods that the service knew when it last started a drain here.
  Version drainBeganIn = 0;
  /// An installation, `admin` or `old draino`.
  std::string cordonedBy;
  /// The version in which an admin last uncordoned it.
  Version uncordonedIn = 0;
  Duration clockError{};
  bool kubeletRuns = true;
  /// What its last boot has brought.
  BadPatch patch = BadPatch::None;

  bool has(const std::string& type, const std::string& status) const {
    const auto found = conditions.find(type);
    return found != conditions.end() && found->second.status == status;
  }
  bool ready() const { return has("Ready", "True"); }
  bool controlPlane() const { return labels.contains("node-role.kubernetes.io/control-plane"); }
  std::string zone() const { return valueOf(labels, "topology.kubernetes.io/zone"); }
  /// Its drain goes on, but has given up its slot.
  bool awaitsOwners() const { return record && record->step == "awaitingOwners"; }
  bool isRepairing() const { return record && record->isAt(RepairStage::Running); }
  /// An agent may be at work on it, though the marks may be off.
  bool isActedOn() const { return isRepairing() || (record && record->isAt(RepairStage::Withdrawn)); }
  /// Null if it has none that began then.
  const Turn* turnAt(WallTime start) const {
    const auto found = std::ranges::find(turns, start, &Turn::startedAt);
    return found == turns.end() ? nullptr : &*found;
  }
  const Turn* turnOfRecord() const { return record && record->planned ? turnAt(record->cordonedAt) : nullptr; }
  bool hasDamagedDone() const { return valueOf(annotations, kDoneKey) == kDamage; }
  bool gotDuringDrain(const Pod& pod) const;
  const Record* recordOf(const std::string& installation) const {
    return record && record->installation == installation ? &*record : nullptr;
  }
};

/// A pod's controller. Empty if it has none.
struct Owner {
  std::string kind;
  std::string name;
  std::string uid;

  bool operator==(const Owner&) const = default;
};

/// That the service took a pod from its ReplicaSet, whatever the pod's annotations say.
struct Detachment {
  std::string installation;
  Owner replicaSet;
  /// The tenant has since destroyed `draino/detached`.
  bool erased = false;
};

/// The request that the service last put on a pod and has not taken back, whatever the pod's annotations say.
struct Request {
  std::string installation;
  std::string id;
  WallTime deadline;
  /// The length of the handshake then.
  Duration length{};
  /// Tells the drain that asked from any other. Empty outside a drain.
  std::optional<WallTime> drainStartedAt;
};

struct Pod : Meta {
  Owner owner;
  std::string workload;
  std::string node;
  bool emptyDir = false;
  bool toleratesCordon = false;
  bool critical = false;
  Duration gracePeriod = 30s;
  bool running = false;
  bool unschedulable = false;
  std::optional<WallTime> deleteBy;
  Duration deletionGrace{};
  std::optional<WallTime> readySince;

  Version boundIn = 0;
  /// When its probe will pass.
  Instant readyAt;
  Duration startup{};
  /// How long it takes to answer a handshake, if it ever does.
  std::optional<Duration> answersAfter;
  std::optional<Detachment> detachment;
  std::optional<Request> request;
  /// Its tenant has written or removed a `draino/` annotation.
  bool forged = false;

  bool ready() const { return readySince.has_value(); }
  bool availableAt(WallTime now, Duration minReady) const {
    return ready() && !deleteBy && (minReady == 0s || *readySince + minReady <= now);
  }
  bool mirror() const { return annotations.contains("kubernetes.io/config.mirror"); }
  /// It is marked to run to its end, which here never comes.
  bool isAwaited() const {
    return valueOf(annotations, "cluster-autoscaler.kubernetes.io/safe-to-evict") == "on-completion" ||
           valueOf(labels, "cluster.x-k8s.io/drain") == "wait-completed";
  }
  /// Such a pod asks for CPU, and a drained node does not hold it.
  bool occupies() const { return owner.kind != "DaemonSet" && !mirror(); }
};

inline bool Node::gotDuringDrain(const Pod& pod) const {
  return record && record->drainStartedAt && pod.boundIn > drainBeganIn;
}

/// A StatefulSet or a DaemonSet.
struct PodSet : Meta {
  int wanted = 0;
};

struct ReplicaSet : Meta {
  Pod pattern;
  int replicas = 0;
  /// Its Deployment's, if it has one.
  std::string ownerUid;

  std::string hash() const { return valueOf(pattern.labels, kHashLabel); }
  Owner asOwner() const { return {"ReplicaSet", name, uid}; }
};

struct Deployment : Meta {
  struct Status {
    int observedGeneration = 0;
    int replicas = 0;
    int updated = 0;
    int available = 0;

    bool operator==(const Status&) const = default;
  };

  Pod pattern;
  int replicas = 0;
  Limit maxSurge;
  int maxUnavailable = 0;
  bool recreates = false;
  bool paused = false;
  /// Whether old ReplicaSets stay once they are empty.
  bool keepsHistory = true;
  Duration minReady{};
  int revision = 1;
  int generation = 1;
  Status status;

  std::string hash() const { return 'h' + std::to_string(revision); }
  bool rollsOut() const {
    return !paused && (status.observedGeneration < generation || status.replicas > status.updated);
  }
  int mostExtra() const { return recreates ? 0 : maxSurge.of(replicas); }
};

struct Service : Meta {
  Strings selector;
};

/// Has the name of its node.
struct Remediation : Meta {
  /// The status of its condition Succeeded, if it has one.
  std::string succeeded;
};

struct Namespace : Meta {
  RollControl control;
};

/// One edit of a tenant's ConfigMap.
struct Edit {
  std::string text;
  /// Both are empty if the text is not valid.
  std::vector<Policy> policies;
  std::vector<OwnerRule> workloads;

  bool valid() const { return !policies.empty() || !workloads.empty(); }
};

struct ConfigMap : Meta {
  /// Every edit since it was created. The last is served.
  std::vector<std::shared_ptr<const Edit>> edits;
  RollControl control;
};

/// Covers the workload of its name.
struct Budget : Meta {
  struct Status {
    int allowed = 0;
    int healthy = 0;
    int desired = 0;
    int expected = 0;

    bool operator==(const Status&) const = default;
  };

  int minAvailable = 0;
  /// In place of minAvailable.
  std::optional<int> maxUnavailable;
  Status status;
};

struct Lease : Meta {
  std::string holder;
  std::int64_t seconds = 0;
  std::string renewTime;
  Instant renewedAt;
};

std::string toJson(const Node& node);
std::string toJson(const Pod& pod);
std::string toJson(const PodSet& set);
std::string toJson(const ReplicaSet& set);
std::string toJson(const Deployment& deployment);
std::string toJson(const Service& service);
std::string toJson(const Remediation& remediation);
std::string toJson(const Namespace& ns);
std::string toJson(const ConfigMap& configMap);
std::string toJson(const Budget& budget);
std::string toJson(const Lease& lease);

}  // namespace draino::sim
