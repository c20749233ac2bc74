// What the fit rules find out about a pod, and about a pod on one node.
#pragma once

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "catalog.hpp"
#include "draino/capacity/placement.hpp"
#include "pod_index.hpp"

namespace draino::capacity {

inline Shortfall cannotEvaluate(std::string subject) {
  return {.cause = Shortfall::Cause::Unsupported, .subject = std::move(subject)};
}

inline Shortfall dependsOn(model::SupportingKind kind) {
  return {.cause = Shortfall::Cause::MissingKind, .missingKind = kind};
}

/// What holds for a pod on every node. Of each sort, the first finding stays.
struct Findings {
  /// It fits nowhere.
  std::optional<Shortfall> obstacle;
  /// It is not known to fit anywhere.
  std::optional<Shortfall> doubt;

  void lacks(std::string subject) {
    if (!obstacle) obstacle = Shortfall{.cause = Shortfall::Cause::MissingObject, .subject = std::move(subject)};
  }
  void doubts(Shortfall reason) {
    if (!doubt) doubt = std::move(reason);
  }
  /// An object was not found: it does not exist, it could not be read, or its whole kind is out of sight.
  template <class T>
  void notFound(const Shelf<T>& shelf, const std::string& key, std::string subject) {
    if (!shelf.available) {
      doubts(dependsOn(model::Supporting{.content = T{}}.kind()));
    } else if (shelf.outlines.contains(key)) {
      doubts(cannotEvaluate(subject + ", which is unreadable or too large"));
    } else {
      lacks(std::move(subject));
    }
  }
};

/// What one node would give a pod. The rules fill it in.
struct Offer {
  HostId host = 0;
  std::vector<model::DeviceId> devices;
  std::vector<StorageUse> storage;
  /// For the new volumes. Absent if the node reports none.
  std::optional<double> freeStorage;
  /// For each extended resource of the pod, the free devices that stand in for it.
  std::vector<std::int64_t> freeDevices;
  /// The node is not known to fit.
  std::optional<Shortfall> doubt;
};

}  // namespace draino::capacity
