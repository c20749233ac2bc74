// Shares equal labels among objects.
#pragma once

#include <cstddef>
#include <string_view>

#include "draino/kube/json.hpp"
#include "draino/model/labels.hpp"

namespace draino::kube {

/// One of a map's `count` entries. Those of a map of the usual size are shared with all other maps.
model::Shared<model::Labels::Entry> internEntry(std::string_view key, std::string_view value, std::size_t count);
/// A map whose entries are shared in that way.
model::Labels internEntries(const Json& labels);

}  // namespace draino::kube
