// Reads and writes one turn, as a node and the Lease both hold it.
#pragma once

#include "annotations/stored_values.hpp"
#include "draino/model/turn.hpp"

namespace draino::kube {

model::TurnRecord readTurn(const Json& json);
/// Into an object that is open.
void writeTurn(JsonWriter& json, const model::TurnRecord& turn);

}  // namespace draino::kube
