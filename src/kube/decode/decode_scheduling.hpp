// Decodes the fields that decide where a pod fits.
#pragma once

#include <optional>

#include "draino/kube/json.hpp"
#include "draino/model/pod.hpp"
#include "draino/model/quantity.hpp"
#include "draino/model/supporting.hpp"

/// Decoders for what decides where a pod fits.
namespace draino::kube {

model::Quantity decodeQuantity(const Json& quantity);
model::Resources decodeResources(const Json& amounts);

struct Requests {
  model::Resources amounts;
  /// The pod names more extended resources than are kept.
  bool cutShort = false;
};

Requests decodeRequests(const Json& spec, const Json& status);

std::optional<model::Selector> decodeOptionalSelector(const Json& selector);
/// `{nodeSelectorTerms}`.
std::optional<model::NodeAffinity> decodeNodeAffinity(const Json& selector);
model::Constraints decodeConstraints(const Json& metadata, const Json& spec);
bool isParked(const Json& spec, const Json& status);

/// The disk of a pod's volume or of a PersistentVolume's spec, if a CSI driver has taken over from its plugin.
std::optional<model::InlineDisk> decodeMigratedDisk(const Json& volume);
model::VolumeRequest decodeVolumeRequest(const Json& claim);
model::VolumeClaim decodeVolumeClaim(const Json& object);
model::Volume decodeVolume(const Json& object);
model::StorageClass decodeStorageClass(const Json& object);
model::CsiDriver decodeCsiDriver(const Json& object);
model::CsiNode decodeCsiNode(const Json& object);
model::StorageCapacity decodeStorageCapacity(const Json& object);
model::VolumeAttachment decodeVolumeAttachment(const Json& object);

model::ResourceClaim decodeResourceClaim(const Json& object);
model::ResourceClaimTemplate decodeResourceClaimTemplate(const Json& object);
model::DeviceClass decodeDeviceClass(const Json& object);
model::ResourceSlice decodeResourceSlice(const Json& object);
model::DeviceTaintRule decodeDeviceTaintRule(const Json& object);

}  // namespace draino::kube
