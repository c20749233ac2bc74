// A pod, as far as the service reads it, and a patch or an eviction of one.
#pragma once

#include <chrono>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "draino/model/constraints.hpp"
#include "draino/model/labels.hpp"
#include "draino/model/node.hpp"
#include "draino/model/pod_annotations.hpp"
#include "draino/model/resources.hpp"
#include "draino/model/shared_text.hpp"
#include "draino/model/time.hpp"
#include "draino/model/uid.hpp"

namespace draino::model {

struct Toleration {
  /// How the taint's value must stand to `value`. An operator that is not known tolerates nothing.
  enum class Comparison : std::uint8_t { Equal, Greater, Less, Unknown };

  std::string key;
  /// The operator is Exists, not Equal.
  bool anyValue = false;
  std::string value;
  std::string effect;
  Comparison comparison = Comparison::Equal;

  bool tolerates(const Taint& taint) const;
  auto operator<=>(const Toleration&) const = default;
};

/// What a pod that is kept in outline has, or may have, that bears on where other pods fit.
struct Omissions {
  bool antiAffinity = false;
  bool hostPorts = false;
  bool extendedResources = false;
  /// They could not be read at all.
  bool requests = false;

  auto operator<=>(const Omissions&) const = default;
};

/// The annotation `draino/detached`: what a surge took from the pod, and must give back if the pod stays.
struct Detachment {
  /// `NAMESPACE/NAME` of the writer's Lease.
  std::string installation;
  std::string hash;
  std::string replicaSet;
  std::string replicaSetUid;
  WallTime since;

  auto operator<=>(const Detachment&) const = default;
};

/// What the pods of one workload have in common.
struct PodShape {
  std::string ns;
  /// Of the owner reference that has `controller: true`. Empty for an unreplicated pod.
  std::string controllerKind;
  std::string controllerUid;
  /// Has the annotation `kubernetes.io/config.mirror`.
  bool mirror = false;
  std::int32_t priority = 0;
  Duration gracePeriod = std::chrono::seconds(30);
  /// Volume names.
  std::vector<std::string> emptyDirs;
  /// Those of `emptyDirs` whose medium is Memory.
  std::vector<std::string> memoryDirs;
  std::vector<Toleration> tolerations;
  /// As the scheduler counts them: with init containers, sidecars and overhead. `pods` stays 0.
  Resources requests;
  Constraints constraints;
  /// The pod was too costly to keep in full, or could not be read in full: its fit is unknown. `constraints` then
  /// holds only `unsupported`, which says why.
  bool outline = false;
  Omissions omitted;
  /// Why something that bears on whether the pod may be evicted could not be read or kept. Usually empty. Such a pod
  /// is never evicted, and is always an outline.
  std::string unreadable;
  std::string controllerName;
  /// Empty if the annotation is absent or cannot be read.
  std::optional<Detachment> detachment;
  // Only a ResourceQuota asks for these three. CPU is in thousandths.
  std::int64_t cpuLimit = 0;
  std::int64_t memoryLimit = 0;
  std::string priorityClass;
  /// The gang that its spec names. Usually empty.
  std::string podGroup;

  auto operator<=>(const PodShape&) const = default;
};

enum class PodPhase : std::uint8_t { Pending, Running, Succeeded, Failed, Unknown };

/// The shared parts are interned by the decoder, and are never null.
struct Pod {
  std::string name;
  Uid uid;
  /// Empty until the pod is bound.
  SharedText node;
  /// Where the scheduler is making room for a pod that is not bound yet.
  SharedText nominatedNode;
  Shared<PodShape> shape;
  Shared<Labels> labels;
  PodAnnotations annotations;
  WallTime createdAt;
  std::optional<WallTime> startedAt;
  /// `deletionTimestamp`: the end of the grace period of a pod that is terminating.
  std::optional<WallTime> deleteBy;
  /// `deletionGracePeriodSeconds`.
  std::chrono::duration<std::int32_t> deletionGrace{};
  PodPhase phase = PodPhase::Pending;
  bool ready = false;
  /// Has a scheduling gate, or the scheduler has marked it unschedulable.
  bool parked = false;
  /// The last change of the condition Ready.
  WallTime readySince;
  /// The resourceVersion, as a number, which takes a quarter of the memory. Zero if it is none.
  std::uint64_t version = 0;

  const std::string& ns() const { return shape->ns; }
  bool finished() const { return phase == PodPhase::Succeeded || phase == PodPhase::Failed; }
  /// Compares the shared parts by identity.
  bool operator==(const Pod&) const = default;
};

/// Whether a surge has taken the pod from its ReplicaSet. A Deployment that was deleted may have left it with no owner.
bool isDetached(const Pod& pod);

/// The name of the Deployment that the pod's owner and hash point to, which need not exist. Empty if there is none.
std::string_view deploymentOf(const Pod& pod);
/// `KIND/NAME` of that Deployment, or else of the pod's controller, or else of the pod.
std::string workloadName(const Pod& pod);

/// One conditional write to a pod's metadata: it applies only to this version of the pod.
struct PodPatch {
  enum class Kind : std::uint8_t {
    /// Takes the pod from its ReplicaSet, and gives it to its Deployment.
    Detach,
    Attach,
    /// Removes a `draino/detached` that is not true of the pod.
    RemoveDetachment,
    RequestEviction,
    WithdrawRequest,
  };

  Kind kind = Kind::Detach;
  std::shared_ptr<const Pod> pod;
  // For Detach.
  Detachment detachment;
  std::string deploymentUid;
  // For RequestEviction.
  std::string requestId;
  WallTime deadline;

  bool takesBack() const { return kind != Kind::Detach && kind != Kind::RequestEviction; }
};

/// One call of the Eviction API, with the UID as its precondition.
struct Eviction {
  std::string ns;
  std::string name;
  std::string uid;
  /// Zero is a force deletion.
  std::chrono::seconds gracePeriod{};
};

}  // namespace draino::model
