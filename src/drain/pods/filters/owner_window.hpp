// Keeps a pod from being recycled outside its owner's windows.
#pragma once

#include "pods/filters.hpp"

namespace draino::drain::filters {

/// A fault does not wait for the windows of a pod's owner.
inline std::optional<Stay> ownerWindow(const PodView& subject) {
  if (subject.purpose != Purpose::Recycling || !subject.workload.windows) return std::nullopt;
  const std::optional<model::WallTime> opening = closedUntil(subject.view, *subject.workload.windows);
  if (!opening) return std::nullopt;
  return Stay{"the next window of its workloads entry opens at " + model::formatTimestamp(*opening), PodAction::Wait};
}

}  // namespace draino::drain::filters
