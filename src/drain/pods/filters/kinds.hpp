// Keeps the kinds of pod that the evict* keys are about.
#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "draino/model/text.hpp"
#include "pods/filters.hpp"
#include "types/pod_kinds.hpp"

namespace draino::drain::filters {

inline constexpr std::string_view kSafeVolumes = "cluster-autoscaler.kubernetes.io/safe-to-evict-local-volumes";
inline constexpr std::string_view kDaemonSetEviction = "cluster-autoscaler.kubernetes.io/enable-ds-eviction";

inline bool declaredSafe(const model::Pod& pod) {
  return pod.annotations.has(kSafeToEvict, "true");
}

inline std::optional<Stay> finished(const PodView& subject) {
  return stayIf(subject.pod.finished(), "finished");
}

inline std::optional<Stay> mirror(const PodView& subject) {
  return stayIf(subject.pod.shape->mirror, "a mirror pod");
}

inline std::optional<Stay> daemonSet(const PodView& subject) {
  if (!inDaemonSet(subject.pod)) return std::nullopt;
  const model::PodAnnotations& annotations = subject.pod.annotations;
  if (annotations.has(kDaemonSetEviction, "false")) {
    return Stay{fmt::format("a DaemonSet's pod with the annotation {}=false", kDaemonSetEviction)};
  }
  return stayIf(!subject.kinds.daemonSet && !annotations.has(kDaemonSetEviction, "true"),
                "a DaemonSet's pod, and evictDaemonSetPods is off");
}

inline std::optional<Stay> statefulSet(const PodView& subject) {
  return stayIf(inStatefulSet(subject.pod) && !subject.kinds.statefulSet,
                "a StatefulSet's pod, and evictStatefulSetPods is off");
}

inline bool isScratch(const NodeView& view, const model::Pod& pod, const std::string& volume) {
  // With the bound on a tenant's names, this bounds the time for one pod.
  constexpr std::size_t kMostScratchDirs = 16;
  const policy::Policy& flags = view.settings().defaults;
  if (flags.isScratch(volume)) return true;
  return pod.shape->emptyDirs.size() <= kMostScratchDirs &&
         std::ranges::any_of(view.policiesOf(pod.ns()), [&](const auto& policy) {
           return policy->acts() && policy->spec->isScratch(volume, flags.scratchVolumes.size());
         });
}

/// Those that may hold something worth keeping.
inline std::vector<std::string> unsafeEmptyDirs(const NodeView& view, const model::Pod& pod) {
  std::set<std::string_view> safe;
  if (const std::string* listed = pod.annotations.find(kSafeVolumes)) {
    for (const std::string_view volume : model::split(*listed, ',')) safe.insert(model::trim(volume));
    // To cluster-autoscaler these are no local storage, so nobody lists them.
    safe.insert(pod.shape->memoryDirs.begin(), pod.shape->memoryDirs.end());
  }
  std::vector<std::string> unsafe = pod.shape->emptyDirs;
  std::erase_if(unsafe,
                [&](const std::string& volume) { return safe.contains(volume) || isScratch(view, pod, volume); });
  return unsafe;
}

inline std::optional<Stay> emptyDir(const PodView& subject) {
  if (subject.kinds.emptyDir || declaredSafe(subject.pod)) return std::nullopt;
  return stayIf(!unsafeEmptyDirs(subject.view, subject.pod).empty(), "uses emptyDir, and evictEmptyDirPods is off");
}

inline std::optional<Stay> unreplicated(const PodView& subject) {
  // Its Deployment was deleted in mid-surge, and has left its ReplicaSet behind.
  if (model::isDetached(subject.pod) && subject.view.settings().allowPodPatch) return std::nullopt;
  return stayIf(subject.pod.shape->controllerKind.empty() && !subject.kinds.unreplicated && !declaredSafe(subject.pod),
                "has no controller, and evictUnreplicatedPods is off");
}

}  // namespace draino::drain::filters
