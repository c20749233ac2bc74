#pragma once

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
};

/// An object that matters only to where pods fit.
struct Supporting {
  using Content = std::variant<VolumeClaim, Volume, StorageClass, CsiDriver, CsiNode, StorageCapacity, ResourceClaim,
                               ResourceClaimTemplate, DeviceClass, ResourceSlice>;

  /// Empty for a kind that has no namespace.
  std::string ns;
  std::string name;
  Content content;

  SupportingKind kind() const { return static_cast<SupportingKind>(content.index()); }
  bool operator==(const Supporting&) const = default;
};

/// What Kubernetes calls a kind.
struct SupportingApi {
  SupportingKind kind;
  std::string_view apiVersion;
  std::string_view name;
  std::string_view resource;
};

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
}};

constexpr const SupportingApi& apiOf(SupportingKind kind) {
  return supportingApis.at(static_cast<std::size_t>(kind));
}

}  // namespace draino::model
