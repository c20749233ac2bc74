#include "draino/kube/supporting.hpp"

#include <array>

#include "decode_scheduling.hpp"

namespace draino::kube {
namespace {

template <auto decodeContent>
model::Supporting decodeSupporting(const Json& object) {
  const Json metadata = object["metadata"];
  return {metadata["namespace"].text(), metadata["name"].nonEmptyText(), decodeContent(object)};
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
