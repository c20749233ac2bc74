// What a driver tells the engine about itself and its watches.
#pragma once

#include <cstdint>
#include <string>

namespace draino::drain {

/// The pod that the service runs in, if any. Its workload is evicted last.
struct OwnPod {
  std::string ns;
  std::string name;
};

/// The kinds that a surge depends on. Only Deployments are watched without --allow-pod-patch.
enum class SurgeKind : std::uint8_t { Deployments, Services, Quotas };

/// Whether what the engine holds of a kind can be acted on.
enum class Access : std::uint8_t {
  Current,
  /// What depends on it waits.
  Stale,
  /// What depends on it is off.
  Forbidden,
};

}  // namespace draino::drain
