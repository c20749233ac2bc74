// Judges what people are told once all has settled: the tenants' `draino/status`, and `drainoctl status`.
#pragma once

#include "contract.hpp"

namespace draino::sim {

/// Whether the statuses still say what they said `before`, as far as the writes leave no room for two answers.
Verdict checkSameStatus(const char* invariant, const View& truth, const Objects<ConfigMap>& before);
/// Whether each node is held for the reason that its status gives. A hold that has ended must not linger there.
Verdict checkReasons(const View& truth);
/// Only just after every node was decided, as a window that closes wakes no node.
Verdict checkDryRuns(const View& truth);
/// Runs drainoctl on a snapshot of the cluster.
Verdict checkDrainsInUse(const View& truth);

/// An entry of `nodes`, `requests` or `pods` in a tenant's status.
struct StatusEntry {
  /// Empty for a pod's.
  std::string policy;
  std::string node;
  Strings fields;
};

/// By a path that stays the same while other entries come and go.
std::map<std::string, StatusEntry> entriesOf(const std::string& ns, const std::string& status);

}  // namespace draino::sim
