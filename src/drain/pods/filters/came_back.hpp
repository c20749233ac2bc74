// Keeps a pod that has returned to the cordoned node.
#pragma once

#include <algorithm>

#include "pods/filters.hpp"
#include "types/pod_kinds.hpp"

namespace draino::drain::filters {

/// Evicting such a pod would only bring another.
inline std::optional<Stay> cameBack(const PodView& subject) {
  const model::Record* record = subject.view.record();
  if (record == nullptr || !record->drainStartedAt) return std::nullopt;
  const model::Pod& pod = subject.pod;
  if (toleratesCordon(pod) && !std::ranges::binary_search(record->toleratingPods, pod.uid.text())) {
    return Stay{"tolerates the cordon, and came after the drain began"};
  }
  return stayIf(subject.view.hasProgress() && subject.view.progress().evictions.cameBack(pod.uid),
                "replaced an evicted pod on this same node");
}

}  // namespace draino::drain::filters
