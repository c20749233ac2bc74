// The kinds of pod that a drain tells apart.
#pragma once

#include <algorithm>
#include <cstdint>
#include <string>

#include "draino/model/names.hpp"
#include "draino/model/pod.hpp"

namespace draino::drain {

inline constexpr std::int32_t kClusterCriticalPriority = 2'000'000'000;
inline constexpr std::int32_t kNodeCriticalPriority = 2'000'001'000;
inline constexpr std::string_view kSafeToEvict = "cluster-autoscaler.kubernetes.io/safe-to-evict";

inline bool inDaemonSet(const model::Pod& pod) {
  return pod.shape->controllerKind == "DaemonSet" ||
         pod.annotations.has("cluster-autoscaler.kubernetes.io/daemonset-pod", "true");
}

inline bool inStatefulSet(const model::Pod& pod) {
  return pod.shape->controllerKind == "StatefulSet";
}

/// False for a pod that a drained node may still hold.
inline bool occupiesNode(const model::Pod& pod) {
  return !pod.finished() && !pod.shape->mirror && !inDaemonSet(pod);
}

inline bool hasRequest(const model::Pod& pod) {
  return pod.annotations.has(model::names::kEvictionRequested) || pod.annotations.has(model::names::kEvictionDeadline);
}

/// Whether it has an annotation that the service writes, and must take back.
inline bool isMarked(const model::Pod& pod) {
  return pod.shape->detachment || pod.annotations.has(model::names::kDetached) || hasRequest(pod);
}

inline bool toleratesCordon(const model::Pod& pod) {
  static const model::Taint cordon{std::string(model::names::kUnschedulableTaint), "", "NoSchedule"};
  return inDaemonSet(pod) ||
         std::ranges::any_of(pod.shape->tolerations, [](const auto& each) { return each.tolerates(cordon); });
}

}  // namespace draino::drain
