// Keeps a pod that no other node can run.
#pragma once

#include "pods/filters.hpp"

namespace draino::drain::filters {

inline std::optional<Stay> pinned(const PodView& subject) {
  // With no cordon, the replacement may come back to the same node.
  if (subject.purpose == Purpose::Recycling) return std::nullopt;
  if (subject.evicting.spec->capacityCheck != policy::CapacityCheck::Require) return std::nullopt;
  const std::optional<capacity::Shortfall>& pin = subject.view.pinOf(subject.pod);
  if (!pin) return std::nullopt;
  const bool inDoubt = pin->cause == capacity::Shortfall::Cause::MissingKind;
  return Stay{.reason = capacity::describeCause(*pin) + ", and capacityCheck is require",
              .action = inDoubt ? PodAction::Wait : PodAction::Leave,
              .mayMove = inDoubt};
}

}  // namespace draino::drain::filters
