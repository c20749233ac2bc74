// Clocks, durations and timestamps, and their text.
#pragma once

#include <algorithm>
#include <chrono>
#include <optional>
#include <string>
#include <string_view>

#include "draino/model/result.hpp"

namespace draino::model {

// Milliseconds throughout: any RFC 3339 time plus any accepted duration then fits in 64 bits.
using Duration = std::chrono::milliseconds;
using Instant = std::chrono::time_point<std::chrono::steady_clock, Duration>;
using WallTime = std::chrono::time_point<std::chrono::system_clock, Duration>;

/// One moment on both clocks. Waits run on `steady`; `wall` is for what is stored, shown or tied to the calendar.
struct Moment {
  Instant steady;
  WallTime wall;

  Moment operator+(Duration wait) const { return {steady + wait, wall + wait}; }
  /// Places a stored time on the steady clock. One that claims to lie in the future counts as now.
  Moment recall(WallTime past) const { return *this + std::min(past - wall, Duration::zero()); }
};

/// Go's syntax plus `d`. Refuses negative values and bare numbers other than 0; rounds up to whole milliseconds.
Result<Duration> parseDuration(std::string_view text);
/// The shortest form that parseDuration reads back, such as `1h30m` or `0s`.
std::string formatDuration(Duration duration);

std::optional<WallTime> parseTimestamp(std::string_view rfc3339);
/// RFC 3339 in UTC, whole seconds.
std::string formatTimestamp(WallTime time);
/// RFC 3339 in UTC with six decimals, as Kubernetes' MicroTime wants it.
std::string formatPreciseTimestamp(WallTime time);

}  // namespace draino::model
