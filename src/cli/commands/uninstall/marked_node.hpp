// A node with what the service itself has no need to read.
#pragma once

#include <string>
#include <vector>

#include "draino/kube/cordon_writer.hpp"
#include "draino/kube/kinds.hpp"
#include "draino/model/node.hpp"

namespace draino::cli {

struct MarkedNode {
  model::Node node;
  model::Labels annotations;
  /// The types of those that the service or its agent has set.
  std::vector<std::string> serviceConditions;
  std::vector<std::string> agentConditions;
  kube::CordonWriter cordonWriter = kube::CordonWriter::Unknown;

  /// Since its record's last action began.
  bool hasRebooted() const;
};

kube::Kind<MarkedNode> markedNodeKind();

}  // namespace draino::cli
