#include "draino/kube/supporting.hpp"

#include <array>

#include "bounds.hpp"
#include "decode_scheduling.hpp"
#include "footprint.hpp"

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

/// In the order of SupportingKind.
constexpr std::array kSupportingDecoders{
    &decodeSupporting<decodeVolumeClaim>,      &decodeSupporting<decodeVolume>,
    &decodeSupporting<decodeStorageClass>,     &decodeSupporting<decodeCsiDriver>,
    &decodeSupporting<decodeCsiNode>,          &decodeSupporting<decodeStorageCapacity>,
    &decodeSupporting<decodeResourceClaim>,    &decodeSupporting<decodeResourceClaimTemplate>,
    &decodeSupporting<decodeDeviceClass>,      &decodeSupporting<decodeResourceSlice>,
    &decodeSupporting<decodeVolumeAttachment>, &decodeSupporting<decodeDeviceTaintRule>,
};
static_assert(kSupportingDecoders.size() == std::variant_size_v<model::Supporting::Content>);

}  // namespace

Kind<model::Supporting> supportingKind(model::SupportingKind kind) {
  return supportingKind(model::apiOf(kind));
}

Kind<model::Supporting> supportingKind(const model::SupportingApi& api) {
  return {{.apiVersion = api.apiVersion, .kind = api.name, .plural = api.resource},
          kSupportingDecoders.at(static_cast<std::size_t>(api.kind))};
}

}  // namespace draino::kube
