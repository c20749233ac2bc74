// Places all the pods of a request, without changing the cluster.
#pragma once

#include "draino/capacity/placement.hpp"
#include "inventory.hpp"

namespace draino::capacity {

/// A DaemonSet's pod is not replaced elsewhere.
inline bool needsRoom(const model::Pod& pod) {
  return !pod.finished() && pod.shape->controllerKind != "DaemonSet";
}

Placement placeOnPaper(const Inventory& inventory, const Request& request);

}  // namespace draino::capacity
