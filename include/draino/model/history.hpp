// A node's past cordons.
#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "draino/model/time.hpp"

namespace draino::model {

/// How a cordon ended. The words are stored, and public.
namespace endings {
inline constexpr std::string_view kCleared = "cleared";
inline constexpr std::string_view kRepaired = "repaired";
inline constexpr std::string_view kReleased = "released";
inline constexpr std::string_view kOverridden = "overridden";
inline constexpr std::string_view kOrphaned = "orphaned";
inline constexpr std::string_view kPostponed = "postponed";
inline constexpr std::string_view kTakenOver = "taken-over";
}  // namespace endings

/// One entry of a node's annotation `draino/history`.
struct PastCordon {
  WallTime cordonedAt;
  Duration lasted{};
  std::string policy;
  /// The triggers that fired.
  std::string reason;
  int podsMoved = 0;
  std::string ended;
  /// The record's last step, if that was `failed` or `quarantined`.
  std::string step;
  bool planned = false;
  std::vector<std::string> actions;
  /// The id of the request that it was for, if any.
  std::string request;
  /// A fault of the platform's fired during a tenant's cordon.
  bool platformFault = false;

  bool operator==(const PastCordon&) const = default;
};

/// Oldest first.
using History = std::vector<PastCordon>;
inline constexpr std::size_t kLongestHistory = 10;

/// A node's annotation `draino/done`: when it had its turn in each piece of planned work, by `NAMESPACE/WORK`.
using DoneWork = std::map<std::string, WallTime>;

}  // namespace draino::model
