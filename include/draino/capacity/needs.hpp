// Which of the supporting kinds the fit rules may read for a pod.
#pragma once

#include "draino/model/pod.hpp"
#include "draino/model/supporting.hpp"

namespace draino::capacity {

/// If not, no answer about the pod depends on that kind. The service watches a kind only once some pod needs it, so a
/// rule that reads a kind for more pods must widen this.
inline bool needs(const model::PodShape& pod, model::SupportingKind kind) {
  using enum model::SupportingKind;
  const model::Constraints& constraints = pod.constraints;
  switch (kind) {
    case VolumeClaim:
    case Volume:
    case StorageClass:
    case CsiDriver:
    case CsiNode:
    case StorageCapacity:
    case VolumeAttachment:
      return !constraints.volumeClaims.empty() || !constraints.ephemeralVolumes.empty() ||
             !constraints.inlineDisks.empty();
    case ResourceClaim:
    case ResourceClaimTemplate:
    case DeviceClass:
    case ResourceSlice:
    case DeviceTaintRule:
      return !constraints.resourceClaims.empty() || !constraints.resourceClaimTemplates.empty() ||
             !pod.requests.extended.empty();
  }
  return true;
}

}  // namespace draino::capacity
