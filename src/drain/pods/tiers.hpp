// The order in which a node's pods go.
#pragma once

#include <array>
#include <cstddef>
#include <string_view>

#include "types/pod_kinds.hpp"
#include "view/node_view.hpp"

namespace draino::drain {

struct Tier {
  bool (*has)(const NodeView& view, const model::Pod& pod);
  /// Set for pods that serve the node, and so stay for as long as a pod that may need them does.
  std::string_view servesAs;
};

/// In the order in which they go. A pod belongs to the last tier that has it.
inline constexpr auto kTiers = std::to_array<Tier>({
    {[](const NodeView&, const model::Pod&) { return true; }},
    {[](const NodeView&, const model::Pod& pod) { return pod.shape->priority >= kClusterCriticalPriority; }},
    {[](const NodeView&, const model::Pod& pod) { return pod.shape->priority >= kNodeCriticalPriority; },
     "a node-critical pod"},
    {[](const NodeView&, const model::Pod& pod) { return inDaemonSet(pod); }, "a DaemonSet's pod"},
    {[](const NodeView& view, const model::Pod& pod) { return view.isOwnPod(pod); }},
});

inline std::size_t tierOf(const NodeView& view, const model::Pod& pod) {
  std::size_t tier = kTiers.size() - 1;
  while (!kTiers.at(tier).has(view, pod)) --tier;
  return tier;
}

}  // namespace draino::drain
