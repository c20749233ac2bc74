// Asks a pod before it is evicted.
#pragma once

#include "pods/preparation.hpp"

namespace draino::drain::preparations {

/// Asks the pod, and waits for its answer or the deadline.
std::optional<Pending> handshake(const NodeView& view, const PodVerdict& verdict);

std::string whyNoHandshake(const NodeView& view, const PodVerdict& verdict);

/// Whether a request on the pod, which is still to be evicted, may stay there.
bool requestStands(const NodeView& view, const PodVerdict& verdict);

/// More than a kubelet runs, and few enough that the record stays small.
inline constexpr std::size_t kMostAskedPods = 1000;

}  // namespace draino::drain::preparations
