// What one node tells the plan of its gangs.
#pragma once

#include <map>
#include <string>
#include "claims/claim.hpp"

namespace draino::drain {

/// By policy. `turns` are the node's currentTurns().
std::map<std::string, GangNode> gangNodeOf(const NodeView& view, const Claims& claims, const model::Turns& turns);

/// For a claim that fires, and that does not have the node yet.
Turn turnOf(const NodeView& view, const Claim& claim);

}  // namespace draino::drain
