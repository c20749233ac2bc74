// What a roll of one policy's nodes would make of their gangs.
#pragma once

#include <map>
#include <string>
#include <vector>
#include "memory/service_state.hpp"
#include "types/hold.hpp"

namespace draino::drain {

/// It holds no pointer, since the engine may change between two nodes of an audit.
struct AuditedGangs {
  /// By the gang's key, what keeps it for good.
  std::map<std::string, Hold> holds;
  /// By their first node.
  std::map<std::string, std::vector<GangReport>> reports;
};

/// With an `ns`, as if no other namespace had a gang.
AuditedGangs auditGangs(const ServiceState& service, const BoundPolicy& policy, const std::string& ns);

}  // namespace draino::drain
