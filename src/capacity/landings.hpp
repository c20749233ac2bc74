// Where the scheduler could put a pod's replacement, at worst.
#pragma once

#include "inventory.hpp"

namespace draino::capacity {

/// As Cluster::landingsOf().
std::vector<std::string> findLandings(const Inventory& inventory, const model::Pod& pod, const Request& request,
                                      const PodTest& mayEnd, std::size_t& steps);

}  // namespace draino::capacity
