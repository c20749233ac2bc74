// The storage objects that bear on where a pod fits.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "draino/model/constraints.hpp"
#include "draino/model/time.hpp"

namespace draino::model {

/// A PersistentVolumeClaim.
struct VolumeClaim {
  VolumeRequest request;
  /// Empty until the claim is bound.
  std::string volume;
  /// The node for which the volume is being made, if that has begun and not ended.
  std::string selectedNode;
  bool deleting = false;

  bool operator==(const VolumeClaim&) const = default;
};

/// A PersistentVolume.
struct Volume {
  std::string storageClass;
  std::int64_t bytes = 0;
  std::vector<std::string> accessModes;
  bool block = false;
  Labels labels;
  /// Null if there is none. The decoder interns it, since all the volumes of a zone have the same.
  Shared<NodeAffinity> nodeAffinity;
  /// The CSI driver, or the one that has taken over from its in-tree plugin. Otherwise empty.
  std::string driver;
  /// Any claim may bind it.
  bool available = false;

  bool operator==(const Volume&) const = default;
};

struct StorageClass {
  std::string provisioner;
  /// The provisioner, or the CSI driver that has taken over from it.
  std::string driver;
  bool waitsForConsumer = false;
  /// `allowedTopologies`.
  std::optional<NodeAffinity> topologies;
  bool isDefault = false;
  WallTime createdAt;

  bool operator==(const StorageClass&) const = default;
};

struct CsiDriver {
  /// `storageCapacity`: the scheduler goes by the driver's CSIStorageCapacities.
  bool reportsCapacity = false;

  bool operator==(const CsiDriver&) const = default;
};

struct CsiNode {
  /// The most volumes that the node can attach, by driver.
  std::map<std::string, std::int64_t> volumeLimits;

  bool operator==(const CsiNode&) const = default;
};

/// A CSIStorageCapacity.
struct StorageCapacity {
  std::string storageClass;
  /// Without one, no node can reach the storage.
  std::optional<Selector> nodes;
  std::optional<std::int64_t> freeBytes;
  std::optional<std::int64_t> largestVolume;

  bool operator==(const StorageCapacity&) const = default;
};

/// It counts against the node's attach limit for as long as it exists, whether or not a pod uses the volume.
struct VolumeAttachment {
  std::string driver;
  std::string node;
  /// The PersistentVolume. Empty for a disk that is named in a pod.
  std::string volume;

  bool operator==(const VolumeAttachment&) const = default;
};

}  // namespace draino::model
