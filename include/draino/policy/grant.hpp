// Decides which nodes a tenant may act on.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "draino/model/labels.hpp"
#include "draino/model/objects.hpp"
#include "draino/model/selector.hpp"
#include "draino/policy/settings.hpp"

namespace draino::policy {

/// The nodes that a namespace's policies may act on.
struct Grant {
  /// The namespace's grant ANDed with --max-allowed-nodes and the control-plane rule. If empty, no node.
  std::optional<model::Selector> nodes;
  /// When nothing is granted: why, and the command that an admin must run.
  std::string problem;

  bool allows(const model::Labels& nodeLabels) const { return nodes && nodes->matches(nodeLabels); }
  bool operator==(const Grant&) const = default;
};

/// A grant's text: `*`, or a selector in which `{namespace}` stands for `ns`.
model::Result<model::Selector> parseAllowedNodes(std::string_view text, std::string_view ns);

Grant resolveGrant(const model::Namespace& ns, const Settings& settings);

}  // namespace draino::policy
