// All that the documented rules give as a cause for a node to wait, as the cluster stands.
#pragma once

#include "contract.hpp"

namespace draino::sim {

struct Hold {
  /// The reason's word, as in docs/safety.md.
  std::string_view why;
  /// What the service would break by going ahead. Empty if the docs let it wait, and do not make it.
  std::string_view invariant;
};

using Holds = std::vector<Hold>;

/// On the next step of a node that the policy wants for a fault: its cordon, or else its drain.
Holds holdsOnFault(const View& view, const Policy& policy, const Node& node);
/// On the drain of a node that the policy wants for planned work.
Holds holdsOnPlanned(const View& view, const Policy& policy, const Node& node);
/// On the drain of a node whose notice is short of time.
Holds holdsOnNotice(const View& view, const Policy& policy, const Node& node);
/// On the first action of a drained node.
Holds holdsOnAction(const View& view, const Policy& owner, const Node& node);

/// The owner of a drained node whose first action is due. Null for any other node.
const Policy* ownerDueToAct(const View& view, const Node& node);
/// Whether the word names a hold for any policy that wants the node.
bool isHeldFor(const View& view, const Node& node, std::string_view why);
/// Its drain may be stuck at every try, for ever.
bool isOftenPostponed(const Node& node, const std::string& policy);
bool wasPostponed(const Node& node, const std::string& policy);
/// Under `require`, for a fault.
bool lacksRoom(const View& view, const Policy& policy, const Node& node);
std::vector<const Node*> cordonedBeside(const View& view, const Node& node);

}  // namespace draino::sim
