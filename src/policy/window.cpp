#include "draino/policy/window.hpp"

#include <cctz/civil_time.h>
#include <cctz/time_zone.h>

#include <algorithm>

namespace draino::policy {
namespace {

/// Two weeks: a change to summer time can swallow one week's only window.
constexpr int kDaysSearched = 15;

constexpr OpenSpan kNeverOpen{model::WallTime::max(), model::WallTime::max()};

OpenSpan nextSpanOf(const Window& window, model::WallTime now) {
  cctz::time_zone zone;
  if (!cctz::load_time_zone(window.timeZone, &zone)) return kNeverOpen;
  // A local time that is skipped counts as the moment of the change; one that comes twice, as the first.
  const auto at = [&](cctz::civil_day day, std::chrono::minutes clock) -> model::WallTime {
    return cctz::convert(cctz::civil_minute(day) + clock.count(), zone);
  };
  const cctz::civil_day today(cctz::convert(std::chrono::floor<std::chrono::seconds>(now), zone));
  for (cctz::civil_day day = today - 1; day <= today + kDaysSearched; ++day) {
    const cctz::civil_day monday = cctz::prev_weekday(day + 1, cctz::weekday::monday);
    if (!window.days[static_cast<std::size_t>(day - monday)]) continue;
    const model::WallTime opens = std::max(now, at(day, window.start));
    const model::WallTime closes = at(window.end <= window.start ? day + 1 : day, window.end);
    if (opens < closes) return {opens, closes};
  }
  return kNeverOpen;
}

}  // namespace

OpenSpan nextOpenSpan(const std::vector<Window>& windows, model::WallTime now) {
  if (windows.empty()) return {now, model::WallTime::max()};
  OpenSpan first{now + std::chrono::days(kDaysSearched + 2), model::WallTime::max()};
  for (const Window& window : windows) {
    if (const OpenSpan span = nextSpanOf(window, now); span.from < first.from) first = span;
  }
  return first;
}

model::WallTime nextOpening(const std::vector<Window>& windows, model::WallTime now) {
  return nextOpenSpan(windows, now).from;
}

}  // namespace draino::policy
