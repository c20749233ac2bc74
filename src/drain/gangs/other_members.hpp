// What a gang's pods ask for that are on no node of its turn, and restart with it all the same.
#pragma once

#include <optional>
#include "gangs/gang_set.hpp"

namespace draino::drain {

struct OtherMembers {
  /// One of them is protected.
  std::optional<Hold> hold;
  /// From the cordon of the turn's nodes.
  model::Duration timeToFinish{};
};

OtherMembers otherMembersOf(const ServiceState& service, Wakeups& wakeups, const BoundPolicy& policy,
                            const GangSet& set);

}  // namespace draino::drain
