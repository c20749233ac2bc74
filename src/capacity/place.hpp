#pragma once

#include "draino/capacity/placement.hpp"
#include "inventory.hpp"

namespace draino::capacity {

Placement placeOnPaper(const Inventory& inventory, const Request& request);

}  // namespace draino::capacity
