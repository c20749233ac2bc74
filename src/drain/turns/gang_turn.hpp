// Has the nodes of a gang settle together.
#pragma once

#include <optional>
#include <vector>
#include "turns/settling.hpp"

namespace draino::drain {

/// Another node of the turn has its action to come, or is not well yet. No time runs out meanwhile.
std::optional<Lack> lackOfOtherNodes(const ServiceView& view, const model::TurnRecord& turn);

/// Since when the pods that the turn has evicted could be back: the last action of its gang's nodes.
model::WallTime sinceLastAction(const ServiceView& view, const model::TurnRecord& turn);

/// Whether the turn is open, and its node is not back in service and well.
bool isPending(const NodeView& view, const Claims& claims, const model::TurnRecord& turn);

/// What the turn tells the other nodes of its gangs.
GangTurnPart partOf(const std::string& node, const model::TurnRecord& turn, bool pending);
/// The same for all of a node's currentTurns().
std::vector<GangTurnPart> partsOf(const NodeView& view, const Claims& claims, const model::Turns& turns);

/// Has the turn note the gangs that it lets go.
void noteGangs(const NodeView& view, model::TurnRecord& turn);
/// For a turn that gives up: it forgets those that have lost no pod after all.
void forgetGangsThatStay(const NodeView& view, model::TurnRecord& turn);

}  // namespace draino::drain
