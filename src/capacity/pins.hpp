// Finds what ties a pod to its node.
#pragma once

#include <optional>
#include <string>

#include "inventory.hpp"

namespace draino::capacity {

/// Describes what ties a pod to its node, so that no added node could take it. Empty if nothing does.
std::optional<std::string> findPin(const Inventory& inventory, const model::Pod& pod);

/// A kind that is not available, and without which the pod's claims cannot be followed.
std::optional<model::SupportingKind> kindThatMayHidePin(const Catalog& catalog, const model::Pod& pod);

}  // namespace draino::capacity
