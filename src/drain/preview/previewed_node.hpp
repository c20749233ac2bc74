// One node as it would be under a tried policy, a supposed fault or a supposed request.
#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "claims/claim.hpp"
#include "draino/drain/preview.hpp"
#include "preview/audited_gangs.hpp"

namespace draino::drain {

struct PreviewState {
  /// Empty if every namespace's pods are judged.
  std::string ns;
  bool forTenant = false;
  std::optional<TenantConfig> tried;
  /// Made of `tried` when the first node is looked at.
  PolicySet::Policies triedPolicies;
  std::set<std::string> supposed;
  std::optional<model::DrainRequest> supposedRequest;
  /// The nodes that took pods in the last placement that tried them all.
  std::set<std::string> roomyNodes;
  /// By policy, as of the first of its nodes that has a gang.
  std::map<std::string, AuditedGangs> gangs;
};

/// One node as a preview sees it: with the tried config, and with only the previewed pods.
class PreviewedNode {
 public:
  PreviewedNode(const ServiceState& service, PreviewState& preview, const std::string& node);
  PreviewedNode(const PreviewedNode&) = delete;
  PreviewedNode& operator=(const PreviewedNode&) = delete;

  const NodeView& view() const { return view_; }
  /// The claim that leads; else that of the first policy that could drain the node; else one of the default settings.
  Claim claim() const;
  /// The same view of another version of the node. `changed` must outlive it.
  NodeView viewOf(const TrackedNode& changed) const { return view_.assuming(assumptions_, &changed); }
  /// Finds room for the pods on other nodes.
  capacity::Placement place(const std::vector<PodPtr>& pods) const;
  /// In words that the preview's reader may see. The pod must have a shortfall.
  std::string describeShortfall(const capacity::PodPlacement& placed) const;

 private:
  const ServiceState& service_;
  PreviewState& preview_;
  BoundPolicy standIn_;
  TrackedNode tracked_;
  ReconciledNode reconciled_;
  Assumptions assumptions_;
  std::vector<PodPtr> pods_;
  NodeView view_;
};

/// More than a kubelet runs. A tenant can bind any number to one node.
inline constexpr std::size_t kMostPreviewedPods = 500;

// The answers to the Engine's functions of the same names.

TenantConfig configOf(const ClusterState& cluster, const std::string& ns);
void countSelected(const ClusterState& cluster, PreviewState& preview, const std::string& node);
std::optional<AuditedNode> auditNode(const ServiceState& service, PreviewState& preview, const std::string& node);
std::optional<NodePreview> previewForTenant(const ServiceState& service, PreviewState& preview,
                                            const std::string& node);

}  // namespace draino::drain
