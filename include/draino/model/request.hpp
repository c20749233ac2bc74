// A person's or a tool's request to drain a node.
#pragma once

#include <string>

namespace draino::model {

/// The kinds of pod that stay unless asked for.
struct EvictKinds {
  bool daemonSet = false;
  bool statefulSet = false;
  bool emptyDir = false;
  bool unreplicated = false;

  bool operator==(const EvictKinds&) const = default;
};

/// A node's annotation `draino/request`: someone asks for a planned drain.
struct DrainRequest {
  std::string reason;
  /// Tells it from an earlier request. May be empty.
  std::string id;
  /// The action to run on the drained node, if any.
  std::string then;
  /// The tenant that asks, whose grants apply. Empty for an admin.
  std::string ns;
  /// Counts only for an admin.
  EvictKinds evict;

  bool operator==(const DrainRequest&) const = default;
};

/// Of drainoctl's. Even escaped, it leaves the annotation small enough to be read.
inline constexpr std::size_t kLongestRequestReason = 500;

/// A request acts as a policy of its own. No other policy can have this id.
inline std::string requestPolicyId(const std::string& ns) {
  return ns.empty() ? "request" : ns + "/@request";
}

inline bool isRequestPolicy(const std::string& id) {
  return id == "request" || id.ends_with("/@request");
}

}  // namespace draino::model
