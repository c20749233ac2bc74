// The turn of a node that is gone.
#pragma once

#include <optional>
#include <vector>

#include "turns/outcome.hpp"

namespace draino::drain {

/// Those that keep pods away.
std::vector<std::string> keysOfHardTaints(const model::Node& node);
/// The policies that select the node's pool, as far as that is known.
std::vector<const BoundPolicy*> policiesNear(const ServiceView& view, const model::StoredTurn& stored);

/// Whether the turn is open, and its node has yet to have a replacement that is Ready.
bool lacksReplacement(const ServiceView& view, const model::StoredTurn& stored);

/// For a turn whose node has just been found gone.
void noteGone(const ServiceView& view, model::StoredTurn& stored, bool anotherWentUnwell);
/// Moves it on as far as the replacement, the workloads and the time allow. A node that joined before `knownSince`
/// replaces nothing.
void reviewGone(const ServiceView& view, model::StoredTurn& stored, const Concerned& concerned,
                model::Instant knownSince);

}  // namespace draino::drain
