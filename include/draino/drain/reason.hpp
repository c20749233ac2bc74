#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace draino::drain {

/// Why a node is as it is.
enum class Why : std::uint8_t {
  Healthy,
  TriggerPending,
  Writing,
  WriteFailed,

  DryRun,
  Ignored,
  Autoscaler,
  ForeignRecord,
  DamagedRecord,

  Paused,
  Breaker,
  ControlPlane,
  ClusterCordons,
  NamespaceCordons,
  PolicyCordons,
  ClusterDrains,
  NamespaceDrains,
  PolicyDrains,
  DrainBuffer,
  Window,
  Capacity,

  CordonOnly,
  Evicting,
  Blocked,
  Drained,
  Incomplete,
  Overridden,
  Recovering,
  Orphaned,
};

/// In kebab case, as logs, metrics and JSON show it.
std::string_view toString(Why why);
/// True if a triggered node is being held back.
bool isHold(Why why);

struct Reason {
  Why why = Why::Healthy;
  /// Names no pod and no other node, so any tenant that is granted the node may read it. It stays the same while the
  /// cause does: it gives limits and points in time, never a live count or a time left.
  std::string text;

  bool operator==(const Reason&) const = default;
};

}  // namespace draino::drain
