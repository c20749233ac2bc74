// Asking a running engine what a drain would do, one node at a time, with no change to the engine.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "draino/drain/report.hpp"
#include "draino/drain/tenant.hpp"
#include "draino/model/handover.hpp"
#include "draino/model/objects.hpp"

namespace draino::drain {

/// One thing that keeps a pod from moving.
struct Impediment {
  enum class Remedy : std::uint8_t {
    /// No setting mends it: see `advice`.
    None,
    Evict,
    ScratchVolumes,
    Surge,
    /// Its `surge` is set, but the service may not patch pods.
    PodPatch,
  };

  std::string cause;
  Remedy remedy = Remedy::None;
  std::string advice;
  /// For ScratchVolumes.
  std::vector<std::string> volumes;
  /// False if the pod is evicted all the same.
  bool stopsDrain = true;
  /// The kind that could not be read, if that is the cause.
  std::optional<model::SupportingKind> missingKind;
  /// It is capacityCheck that keeps planned work from starting.
  bool holdsForRoom = false;
  /// There is no room for the pod, and without a surge its workload could spare it.
  bool goesWithNoSurge = false;
};

/// A setting that lets a pod move, or spares its workload an outage.
struct Setting {
  /// In the order in which they are suggested.
  enum class Key : std::uint8_t {
    EvictStatefulSetPods,
    EvictEmptyDirPods,
    EvictUnreplicatedPods,
    ScratchVolumes,
    CapacityCheckPrefer,
    CapacityCheckOff,
    AllowPodPatch,
    // These go in a workloads entry.
    Evict,
    Surge,
    /// Only where the service may patch pods, or is told to.
    NoSurge,
  };

  Key key = Key::AllowPodPatch;
  /// The id of the tenant's policy that it goes in. Empty for the flags.
  std::string policy;

  auto operator<=>(const Setting&) const = default;
};

struct AuditedPod {
  capacity::PodPtr pod;
  std::vector<Impediment> impediments;
  std::set<Setting> settings;
  /// It surges, and tolerates the cordon, so its replacement may land beside it.
  bool mayComeBack = false;
  /// As an outage names it: its gang, or else its controller.
  std::string workload;
};

struct AuditedNode {
  std::vector<AuditedPod> pods;
  /// Those of planned work, unless a fault has the node. There are none if it would never be cordoned.
  std::vector<Outage> outages;
  /// Those that there would be with the pods' `settings`.
  std::vector<Outage> outagesLeft;
  /// For a node that only a lack of room holds: those that there are once it has room.
  std::vector<Outage> outagesWithRoom;
  /// Those of which it is the first node.
  std::vector<GangReport> gangs;
};

/// What the service does with a node, or would do next.
struct NodePreview {
  NodeReport report;
  bool cordons = false;
  bool startsDrain = false;
  /// Empty if there is no drain to come.
  std::optional<DrainPlan> drain;
};

/// A namespace's granted nodes and its own pods, as if it had the cluster to itself. What is worked out from this can
/// tell it nothing of its neighbours.
struct TenantCopy {
  model::WallTime time;
  /// It grants every node.
  model::Namespace home;
  std::vector<model::Node> nodes;
  /// Of their constraints, they keep only that they are pinned.
  std::vector<model::Pod> pods;
  std::vector<model::Pdb> budgets;
  std::vector<model::Deployment> deployments;
  model::Handover handover;
  std::size_t clusterNodes = 0;
};

struct PreviewState;

/// Whose view is taken, and what one node's answer leaves to make the next cheaper. The engine may change in between.
class Preview {
 public:
  enum class Reader : std::uint8_t { Admin, Tenant };

  /// With an `ns`, only its pods are judged. A tenant's answers are censored, and the work on each node is bounded.
  /// `tried` takes the place of the namespace's config.
  Preview(std::string ns, Reader reader, std::optional<TenantConfig> tried = {});
  ~Preview();

  /// The tried policies with the nodes counted so far.
  std::vector<PolicyReport> triedPolicies() const;
  /// These nodes count as triggered, or with a `request`, as having that.
  void suppose(std::set<std::string> nodes, std::optional<model::DrainRequest> request = {});
  PreviewState& state() { return *state_; }

 private:
  std::unique_ptr<PreviewState> state_;
};

}  // namespace draino::drain
