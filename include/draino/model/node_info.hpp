// What a node says that it runs.
#pragma once

#include <string>

namespace draino::model {

/// From `status.nodeInfo`.
struct NodeInfo {
  std::string bootId;
  std::string kubeletVersion;
  std::string kernelVersion;
  std::string osImage;

  std::string versions() const { return kubeletVersion + ' ' + kernelVersion + ' ' + osImage; }
  /// Whether the machine has booted since it had that ID.
  bool rebootedSince(const std::string& earlier) const { return !bootId.empty() && bootId != earlier; }
  bool operator==(const NodeInfo&) const = default;
};

}  // namespace draino::model
