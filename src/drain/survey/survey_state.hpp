#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "draino/drain/survey.hpp"
#include "node_view.hpp"
#include "service_state.hpp"

namespace draino::drain {

struct SurveyState {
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
};

/// One node as a survey sees it: with the tried config, and with only the surveyed pods.
class SurveyedNode {
 public:
  SurveyedNode(const ServiceState& service, SurveyState& survey, const std::string& node);
  SurveyedNode(const SurveyedNode&) = delete;
  SurveyedNode& operator=(const SurveyedNode&) = delete;

  const NodeView& view() const { return view_; }
  /// The policy that is triggered on the node; else the first that could drain it; else the default settings.
  const BoundPolicy& drainer() const;
  /// Finds room for the pods on other nodes.
  capacity::Placement place(const std::vector<PodPtr>& pods) const;
  /// In words that the survey's reader may see. The pod must have a shortfall.
  std::string describeShortfall(const capacity::PodPlacement& placed) const;

 private:
  const ServiceState& service_;
  SurveyState& survey_;
  BoundPolicy standIn_;
  TrackedNode tracked_;
  ReconciledNode reconciled_;
  Supposition supposition_;
  std::vector<PodPtr> pods_;
  Wakeups unused_;
  NodeView view_;
};

/// More than a kubelet runs. A tenant can bind any number to one node.
inline constexpr std::size_t kMostSurveyedPods = 500;

// The answers to the Engine's functions of the same names.

TenantConfig configOf(const ClusterState& cluster, const std::string& ns);
void countSelected(const ClusterState& cluster, SurveyState& survey, const std::string& node);
std::optional<std::vector<AuditedPod>> auditNode(const ServiceState& service, SurveyState& survey,
                                                 const std::string& node);
std::optional<Prospect> prospectOf(const ServiceState& service, SurveyState& survey, const std::string& node);

}  // namespace draino::drain
