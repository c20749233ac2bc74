#include "draino/policy/window.hpp"

#include <absl/time/civil_time.h>
#include <absl/time/time.h>

#include <algorithm>

namespace draino::policy {
namespace {

/// Two weeks: a change to summer time can swallow one week's only window.
constexpr int kDaysSearched = 15;

constexpr OpenSpan kNeverOpen{model::WallTime::max(), model::WallTime::max()};

OpenSpan nextSpanOf(const Window& window, model::WallTime now) {
  absl::TimeZone zone;
  if (!absl::LoadTimeZone(window.timeZone, &zone)) return kNeverOpen;
  // A local time that is skipped counts as the moment of the change; one that comes twice, as the first.
  const auto at = [&](absl::CivilDay day, std::chrono::minutes clock) -> model::WallTime {
    const absl::Time time = absl::FromCivil(absl::CivilMinute(day) + clock.count(), zone);
    return model::WallTime(absl::ToChronoMilliseconds(time - absl::UnixEpoch()));
  };
  const absl::CivilDay today = absl::ToCivilDay(absl::FromUnixMillis(now.time_since_epoch().count()), zone);
  for (absl::CivilDay day = today - 1; day <= today + kDaysSearched; ++day) {
    const absl::CivilDay monday = absl::PrevWeekday(day + 1, absl::Weekday::monday);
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
