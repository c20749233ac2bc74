// The entries of a node's `status.declaredFeatures` by which the scheduler filters nodes.
#pragma once

#include <array>
#include <string_view>
#include <utility>

namespace draino::model {

/// A set of the bits in `features`.
using DeclaredFeatures = unsigned;

namespace features {

inline constexpr DeclaredFeatures kRestartAllContainers = 1U << 0U;
inline constexpr DeclaredFeatures kUserNamespacesHostNetwork = 1U << 1U;
inline constexpr DeclaredFeatures kBindMountOptions = 1U << 2U;

inline constexpr auto kByName = std::to_array<std::pair<std::string_view, DeclaredFeatures>>({
    {"RestartAllContainersOnContainerExits", kRestartAllContainers},
    {"UserNamespacesHostNetworkSupport", kUserNamespacesHostNetwork},
    {"VolumeBindMountOptions", kBindMountOptions},
});

}  // namespace features
}  // namespace draino::model
