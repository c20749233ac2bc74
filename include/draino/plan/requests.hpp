// What `drainoctl drain`, `release` and `history` read from a node and write to it. An admin's drainoctl does that
// itself, and the service does it for a tenant. An empty `ns` is the admin.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "draino/model/node.hpp"
#include "draino/policy/settings.hpp"

namespace draino::plan {

struct NodeStanding {
  std::string name;
  /// These are of its record, and empty without one.
  std::string state;
  std::string step;
  std::string triggers;
  bool planned = false;
  /// The id of the request that the record is for.
  std::string cordonedFor;
  /// The id of the request on the node. Empty if it has none.
  std::optional<std::string> request;
  /// The service has yet to answer `draino/release`.
  bool releasing = false;
  bool unschedulable = false;
  model::History history;
  std::string historyError;

  /// The last turn of the reader's that has yet to settle, or has failed and is not excused.
  struct PendingTurn {
    bool ofRequest = false;
    /// Empty unless it has failed.
    std::string failure;
  };
  std::optional<PendingTurn> turn;

  std::size_t faults() const;
};

/// A tenant is not told the names and triggers of other namespaces' policies.
NodeStanding standingOf(const model::Node& node, const std::string& ns);
void sortRepeatOffendersFirst(std::vector<NodeStanding>& nodes);

/// Empty if there is nothing to write.
using PatchIfAny = model::Result<std::optional<model::NodePatch>>;

PatchIfAny patchToRequest(const model::Node& node, const model::DrainRequest& request);
PatchIfAny patchToRelease(const model::Node& node, const std::string& ns);

}  // namespace draino::plan
