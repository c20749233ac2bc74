#include "draino/policy/window.hpp"

#include <cctz/civil_time.h>
#include <cctz/time_zone.h>

#include <algorithm>

namespace draino::policy {
namespace {

/// Two weeks: a change to summer time can swallow one week's only window.
constexpr int kDaysSearched = 15;

model::WallTime nextOpeningOf(const Window& window, model::WallTime now) {
  cctz::time_zone zone;
  if (!cctz::load_time_zone(window.timeZone, &zone)) return model::WallTime::max();
  // A local time that is skipped counts as the moment of the change; one that comes twice, as the first.
  const auto at = [&](cctz::civil_day day, std::chrono::minutes clock) -> model::WallTime {
    return cctz::convert(cctz::civil_minute(day) + clock.count(), zone);
  };
  const cctz::civil_day today(cctz::convert(std::chrono::floor<std::chrono::seconds>(now), zone));
  for (cctz::civil_day day = today - 1; day <= today + kDaysSearched; ++day) {
    const cctz::civil_day monday = cctz::prev_weekday(day + 1, cctz::weekday::monday);
    if (!window.days[static_cast<std::size_t>(day - monday)]) continue;
    const model::WallTime opens = std::max(now, at(day, window.start));
    if (opens < at(window.end <= window.start ? day + 1 : day, window.end)) return opens;
  }
  return model::WallTime::max();
}

}  // namespace

model::WallTime nextOpening(const std::vector<Window>& windows, model::WallTime now) {
  if (windows.empty()) return now;
  model::WallTime first = now + std::chrono::days(kDaysSearched + 2);
  for (const Window& window : windows) first = std::min(first, nextOpeningOf(window, now));
  return first;
}

}  // namespace draino::policy
