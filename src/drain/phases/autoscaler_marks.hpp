// The annotations that keep autoscalers from removing an empty node which is meant to come back, or to be looked at.
#pragma once

#include <map>
#include <optional>
#include <string>

#include "view/node_view.hpp"

namespace draino::drain {

/// What a patch must change of them, if it leaves the node with this record, or with null none.
std::map<std::string, std::optional<std::string>> changesOfAutoscalerMarks(const NodeView& view,
                                                                           const model::Record* record);

}  // namespace draino::drain
