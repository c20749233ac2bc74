// Tells people what has happened to a node.
#pragma once

#include <string>

#include "draino/drain/actions.hpp"
#include "phases/decision.hpp"

namespace draino::drain {

/// Keeps each node's report, and turns what happens to a node into notices and changed tenants.
class Announcer {
 public:
  Announcer(ServiceState& service, Actions& outbox) : service_(service), outbox_(outbox) {}

  /// Before the decision's patch, if it has one, is counted as sent.
  void decided(const std::string& node, const Decision& decision);
  /// Gives the node's report another reason, of which nobody need be told.
  void setReason(const std::string& node, const Reason& reason);
  void patchFailed(const model::NodePatch& patch);
  void patchApplied(const model::Node& before, const model::Node& after);
  void nodeGone(const model::Node& node);
  /// The reports of the tenants whose policies select the node may have changed.
  void touchTenants(const std::string& node);

  /// A node came, went or was relabelled, which may change any tenant's outsideGrant.
  void nodeCountsChanged() { nodeCountsChanged_ = true; }
  /// Passes that on, at a bounded rate.
  void tellNodeCounts(Alarm& wake);

 private:
  void setReport(NodeProgress& progress, NodeReport report);
  Notice& tell(Notice::Kind kind, const model::Node& node, const model::Record* next, std::string message);
  /// For each pod that occupies the node and that `concerns` picks.
  void tellDeadlines(const model::Node& node, const Decision& decision, NodeProgress& progress);
  void tellPods(Notice::Kind kind, const model::Node& node, bool (*concerns)(const PodVerdict&));
  void tellStateChange(const model::Node& before, const model::Node& after);
  void tellSuccess(const model::Node& node, std::string message);

  ServiceState& service_;
  Actions& outbox_;
  bool nodeCountsChanged_ = false;
  model::Instant nextNodeCounts_;
};

}  // namespace draino::drain
