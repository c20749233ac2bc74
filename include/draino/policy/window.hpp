// Maintenance windows, and when the next one opens.
#pragma once

#include <bitset>
#include <chrono>
#include <string>
#include <vector>

#include "draino/model/time.hpp"

namespace draino::policy {

/// A weekly span of local time in which drains may start. One that ends at or before its start runs past midnight.
struct Window {
  /// The days on which it opens; bit 0 is Monday.
  std::bitset<7> days;
  std::chrono::minutes start{};
  std::chrono::minutes end{};
  std::string timeZone = "UTC";
};

/// The first time from `now` on at which a window is open: `now` itself if one is, or if there are none.
model::WallTime nextOpening(const std::vector<Window>& windows, model::WallTime now);

struct OpenSpan {
  model::WallTime from;
  model::WallTime until;
};

/// From that time until the window closes. Another may be open by then.
OpenSpan nextOpenSpan(const std::vector<Window>& windows, model::WallTime now);

}  // namespace draino::policy
