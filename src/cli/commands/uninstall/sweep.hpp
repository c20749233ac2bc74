// Removes what a stopped installation has left in a cluster, one kind of object after another.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "commands/uninstall/target.hpp"

namespace draino::cli {

struct SweptItem {
  enum class Fate : std::uint8_t {
    Removed,
    /// For safety's sake. A later run may remove it.
    Kept,
    /// It is someone else's.
    Left,
    Failed,
    /// A roll, which a new installation would otherwise run again.
    Paused,
  };

  Fate fate = Fate::Removed;
  /// Such as `node/n7` or `pod/payments/api-0`. Empty for a step that failed as a whole.
  std::string object;
  std::string what;
  std::string reason;
};

struct SweepOptions {
  bool dryRun = false;
  bool force = false;
};

/// An object that changes meanwhile is judged again. The Leases go last, and only if nothing was kept or has failed.
std::vector<SweptItem> sweep(Source& source, const UninstallTarget& target, SweepOptions options);

}  // namespace draino::cli
