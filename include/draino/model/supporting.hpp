// One type, and one table, for all kinds that matter only to where pods fit.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <variant>

#include "draino/model/devices.hpp"
#include "draino/model/storage.hpp"

namespace draino::model {

/// In the order of `Supporting::Content`.
enum class SupportingKind : std::uint8_t {
  VolumeClaim,
  Volume,
  StorageClass,
  CsiDriver,
  CsiNode,
  StorageCapacity,
  ResourceClaim,
  ResourceClaimTemplate,
  DeviceClass,
  ResourceSlice,
  VolumeAttachment,
  DeviceTaintRule,
};

/// An object that matters only to where pods fit.
struct Supporting {
  using Content = std::variant<VolumeClaim, Volume, StorageClass, CsiDriver, CsiNode, StorageCapacity, ResourceClaim,
                               ResourceClaimTemplate, DeviceClass, ResourceSlice, VolumeAttachment, DeviceTaintRule>;

  /// Empty for a kind that has no namespace.
  std::string ns;
  std::string name;
  Content content;
  /// The object could not be read, or was too costly to keep. `content` then tells only its kind.
  bool outline = false;

  SupportingKind kind() const { return static_cast<SupportingKind>(content.index()); }
  bool operator==(const Supporting&) const = default;
};

/// Tells the objects of one kind apart.
inline std::string supportingKey(const std::string& ns, const std::string& name) {
  return ns.empty() ? name : ns + "/" + name;
}

/// What Kubernetes calls a kind, and where it serves it.
struct SupportingApi {
  SupportingKind kind;
  std::string_view apiVersion;
  std::string_view name;
  std::string_view resource;
  /// Only for a kind that a cluster may have switched off: what to try after `apiVersion`, newest first.
  std::array<std::string_view, 2> olderVersions{};

  /// Most clusters do not serve it, so its absence gets no remark, and a snapshot need not hold it.
  constexpr bool isOptional() const { return !olderVersions.front().empty(); }
  constexpr std::size_t versions() const {
    return 1 + static_cast<std::size_t>(std::ranges::count_if(olderVersions, [](auto each) { return !each.empty(); }));
  }
};

/// The service, drainoctl and snapshots all read the kinds of this list.
inline constexpr std::array<SupportingApi, std::variant_size_v<Supporting::Content>> supportingApis{{
    {SupportingKind::VolumeClaim, "v1", "PersistentVolumeClaim", "persistentvolumeclaims"},
    {SupportingKind::Volume, "v1", "PersistentVolume", "persistentvolumes"},
    {SupportingKind::StorageClass, "storage.k8s.io/v1", "StorageClass", "storageclasses"},
    {SupportingKind::CsiDriver, "storage.k8s.io/v1", "CSIDriver", "csidrivers"},
    {SupportingKind::CsiNode, "storage.k8s.io/v1", "CSINode", "csinodes"},
    {SupportingKind::StorageCapacity, "storage.k8s.io/v1", "CSIStorageCapacity", "csistoragecapacities"},
    {SupportingKind::ResourceClaim, "resource.k8s.io/v1", "ResourceClaim", "resourceclaims"},
    {SupportingKind::ResourceClaimTemplate, "resource.k8s.io/v1", "ResourceClaimTemplate", "resourceclaimtemplates"},
    {SupportingKind::DeviceClass, "resource.k8s.io/v1", "DeviceClass", "deviceclasses"},
    {SupportingKind::ResourceSlice, "resource.k8s.io/v1", "ResourceSlice", "resourceslices"},
    {SupportingKind::VolumeAttachment, "storage.k8s.io/v1", "VolumeAttachment", "volumeattachments"},
    {SupportingKind::DeviceTaintRule,
     "resource.k8s.io/v1",
     "DeviceTaintRule",
     "devicetaintrules",
     {"resource.k8s.io/v1beta2", "resource.k8s.io/v1alpha3"}},
}};
static_assert(!supportingApis.back().name.empty(), "each kind needs a row");

constexpr const SupportingApi& apiOf(SupportingKind kind) {
  return *std::ranges::find(supportingApis, kind, &SupportingApi::kind);
}

}  // namespace draino::model
