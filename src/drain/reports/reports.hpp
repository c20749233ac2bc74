// Reads the reports out of the counts and the decisions.
#pragma once

#include <optional>
#include <string>

#include "phases/decision.hpp"

namespace draino::drain {

/// `record` may be null.
NodeReport reportOf(const model::Node& node, const model::Record* record, const Decision& decision);
/// For a node about which there is nothing to decide.
NodeReport reportOfIdleNode(const NodeView& view, const Claims& claims);
/// A tenant sees its own pods, and the nodes of its grant.
capacity::Audience audienceOf(const ClusterState& cluster, const std::string& ns);
/// Takes out of a granted node's report what the tenant may not know of other policies and other nodes.
void censor(const ClusterState& cluster, const std::string& ns, NodeReport& report);

// The answers to the Engine's functions of the same names.

ClusterReport clusterReport(const ServiceState& service);
TenantReport tenantReport(const ServiceState& service, const std::string& ns);
std::optional<NodeReport> nodeReport(const ServiceState& service, const std::string& node);

}  // namespace draino::drain
