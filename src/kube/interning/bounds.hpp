// The limits on how much of a tenant's objects is kept in memory.
#pragma once

#include <cstddef>

/// How much is kept of what a tenant writes. Sizes are those of `footprint::of`. docs/capacity.md lists them.
namespace draino::kube::bounds {

inline constexpr std::size_t kKiB = 1024;

/// Each of a pod's shape, labels and annotations may be this large, whatever else is kept.
inline constexpr std::size_t kUsualShape = 4 * kKiB;
inline constexpr std::size_t kUsualLabels = 4 * kKiB;
inline constexpr std::size_t kUsualAnnotations = 8 * kKiB;
/// Up to this size, the excess comes out of the namespace's allowance.
inline constexpr std::size_t kLargestPodPart = 64 * kKiB;

inline constexpr std::size_t kOwnAllowance = 64 * kKiB;
/// For all namespaces together, once their own is spent. One may take half.
inline constexpr std::size_t kCommonAllowance = 16 * kKiB * kKiB;

/// Longer annotation values and owners' names are kept as digests.
inline constexpr std::size_t kLongestText = kKiB;
/// Of the annotation values that one pod keeps as checksums.
inline constexpr std::size_t kMostChecksums = 64;
inline constexpr std::size_t kMostExtendedResources = 32;

/// A budget's selector, a claim, a claim's requests for devices, or a CSIStorageCapacity.
inline constexpr std::size_t kLargestObject = 8 * kKiB;
inline constexpr std::size_t kLargestNamespaceLabels = 16 * kKiB;

}  // namespace draino::kube::bounds
