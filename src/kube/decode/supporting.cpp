#include "draino/kube/supporting.hpp"

#include <stdexcept>

#include "decode/decode_scheduling.hpp"
#include "decode/object_fields.hpp"
#include "interning/bounds.hpp"
#include "interning/footprint.hpp"

namespace draino::kube {
namespace {

/// The kinds that have no namespace are an admin's or a driver's to write, and have no limit.
template <class Content>
bool isTooLarge(const Content& content) {
  if constexpr (std::is_same_v<Content, model::VolumeClaim> || std::is_same_v<Content, model::StorageCapacity>) {
    return footprint::of(content) > bounds::kLargestObject;
  }
  return false;
}

template <auto decodeContent>
model::Supporting decodeSupporting(const Json& object) {
  using Content = decltype(decodeContent(object));
  const Json metadata = object["metadata"];
  auto content = tryDecode([&] { return decodeContent(object); });
  const bool outline = !content || isTooLarge(*content);
  return {metadata["namespace"].text(), metadata["name"].nonEmptyText(), outline ? Content{} : std::move(*content),
          outline};
}

decltype(Kind<model::Supporting>::decode) decoderOf(model::SupportingKind kind) {
  using enum model::SupportingKind;
  switch (kind) {
    case VolumeClaim: return decodeSupporting<decodeVolumeClaim>;
    case Volume: return decodeSupporting<decodeVolume>;
    case StorageClass: return decodeSupporting<decodeStorageClass>;
    case CsiDriver: return decodeSupporting<decodeCsiDriver>;
    case CsiNode: return decodeSupporting<decodeCsiNode>;
    case StorageCapacity: return decodeSupporting<decodeStorageCapacity>;
    case ResourceClaim: return decodeSupporting<decodeResourceClaim>;
    case ResourceClaimTemplate: return decodeSupporting<decodeResourceClaimTemplate>;
    case DeviceClass: return decodeSupporting<decodeDeviceClass>;
    case ResourceSlice: return decodeSupporting<decodeResourceSlice>;
    case VolumeAttachment: return decodeSupporting<decodeVolumeAttachment>;
    case DeviceTaintRule: return decodeSupporting<decodeDeviceTaintRule>;
  }
  throw std::logic_error("not a supporting kind");
}

}  // namespace

Kind<model::Supporting> supportingKind(model::SupportingKind kind, std::size_t version) {
  const model::SupportingApi& api = model::apiOf(kind);
  const std::string_view apiVersion = version == 0 ? api.apiVersion : api.olderVersions.at(version - 1);
  return {{.apiVersion = apiVersion, .kind = api.name, .plural = api.resource, .fields = supportingFields(kind)},
          decoderOf(kind)};
}

std::vector<Resource> watchedResources(bool withOptional) {
  std::vector<Resource> all{
      kindOf<model::Node>().resource,       kindOf<model::Pod>().resource,     kindOf<model::Namespace>().resource,
      kindOf<model::ConfigMap>().resource,  kindOf<model::Pdb>().resource,     kindOf<model::Heartbeat>().resource,
      kindOf<model::Deployment>().resource, kindOf<model::Service>().resource, kindOf<model::Quota>().resource};
  for (const model::WorkloadKind kind : model::kWorkloadKinds) all.push_back(workloadKind(kind).resource);
  for (const model::SupportingApi& api : model::supportingApis) {
    if (withOptional || !api.isOptional()) all.push_back(supportingKind(api.kind).resource);
  }
  return all;
}

}  // namespace draino::kube
