// Keeps the pods that cluster-autoscaler, Karpenter and Cluster API would keep.
#pragma once

#include <fmt/format.h>

#include "draino/model/text.hpp"
#include "pods/filters.hpp"
#include "types/pod_kinds.hpp"

namespace draino::drain::filters {

inline constexpr std::string_view kDoNotDisrupt = "karpenter.sh/do-not-disrupt";
inline constexpr std::string_view kClusterApiDrain = "cluster.x-k8s.io/drain";

/// Cluster API ignores the case of the value, and its first dash.
inline bool clusterApiSays(const model::Pod& pod, std::string_view behaviour) {
  const std::string* label = pod.labels->find(kClusterApiDrain);
  if (label == nullptr) return false;
  std::string value = model::lowerCase(*label);
  if (const std::size_t dash = value.find('-'); dash != std::string::npos) value.erase(dash, 1);
  return value == behaviour;
}

inline std::optional<Stay> markedToStay(const PodView& subject) {
  if (subject.pod.annotations.has(kSafeToEvict, "false")) {
    return Stay{fmt::format("protected by annotation {}=false", kSafeToEvict)};
  }
  if (clusterApiSays(subject.pod, "skip")) return Stay{fmt::format("protected by label {}=skip", kClusterApiDrain)};
  return std::nullopt;
}

inline std::optional<Stay> doNotDisrupt(const PodView& subject) {
  const std::string* value = subject.pod.annotations.find(kDoNotDisrupt);
  if (value == nullptr || *value == "false") return std::nullopt;
  std::string reason = fmt::format("protected by annotation {}={}", kDoNotDisrupt, model::printable(*value, 40));
  const auto duration = model::parseDuration(*value);
  // A value that cannot be read protects as `true` does.
  if (!duration || !subject.pod.startedAt) return Stay{std::move(reason)};
  const model::WallTime until = *subject.pod.startedAt + *duration;
  if (subject.view.passed(until)) return std::nullopt;
  return Stay{reason + " until " + model::formatTimestamp(until), PodAction::Wait};
}

inline std::optional<Stay> runsToCompletion(const PodView& subject) {
  if (subject.pod.annotations.has(kSafeToEvict, "on-completion")) {
    return Stay{fmt::format("waited for: annotation {}=on-completion", kSafeToEvict), PodAction::Wait};
  }
  if (clusterApiSays(subject.pod, "waitcompleted")) {
    return Stay{fmt::format("waited for: label {}=wait-completed", kClusterApiDrain), PodAction::Wait};
  }
  return std::nullopt;
}

}  // namespace draino::drain::filters
