// How a turn ends, whether or not its node is still there.
#pragma once

#include <optional>
#include <string>

#include "turns/settling.hpp"

namespace draino::drain {

TurnOutcome outcomeOf(const model::TurnRecord& turn);

/// Gives the turn its last stage, and drops what only an open turn needs.
void endTurn(const ServiceView& view, model::TurnRecord& turn, model::TurnStage stage);
/// For good. `id` is the turn's.
void failTurn(const ServiceView& view, const std::string& id, model::TurnRecord& turn, const Concerned& concerned,
              Lack lack);
/// Fails the turn if it has lacked that for too long.
void failIfOverdue(const ServiceView& view, const std::string& id, model::TurnRecord& turn, const Concerned& concerned,
                   Lack lack);

/// Whether a node that has had this turn would count as failed if it were unwell now.
bool isWatched(const ServiceView& view, const model::TurnRecord& turn, const Concerned& concerned);
/// For a turn that has ended: it counts as failed while its node is unwell, and after a while or a second time for
/// good.
void watch(const ServiceView& view, const std::string& id, model::TurnRecord& turn, const Concerned& concerned,
           std::optional<Lack> unwell);
/// Takes in what `drainoctl roll resume` has said.
void takeExcuse(const ServiceView& view, const std::string& nodeUid, model::TurnRecord& turn,
                const Concerned& concerned);
/// Whether what ends that cordon may also excuse this turn.
bool hasSayOver(const std::string& policy, const model::TurnRecord& turn);

}  // namespace draino::drain
