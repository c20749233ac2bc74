#include "draino/model/time.hpp"

#include <fmt/chrono.h>

#include <array>
#include <ranges>

#include "draino/model/text.hpp"

namespace draino::model {
namespace {

using std::chrono::nanoseconds;

struct DurationUnit {
  std::string_view name;
  nanoseconds length;
};

/// Longest first.
constexpr std::array<DurationUnit, 9> kDurationUnits{{
    {"d", std::chrono::days(1)},
    {"h", std::chrono::hours(1)},
    {"m", std::chrono::minutes(1)},
    {"s", std::chrono::seconds(1)},
    {"ms", std::chrono::milliseconds(1)},
    {"us", std::chrono::microseconds(1)},
    {"\u00b5s", std::chrono::microseconds(1)},
    {"\u03bcs", std::chrono::microseconds(1)},
    {"ns", nanoseconds(1)},
}};
constexpr nanoseconds kLongestDuration = std::chrono::days(36500);
constexpr std::string_view kDecimalDigits = "0123456789";

std::string_view takePrefix(std::string_view& text, std::size_t length) {
  const std::string_view prefix = text.substr(0, length);
  text.remove_prefix(prefix.size());
  return prefix;
}

std::string_view takeDigits(std::string_view& text) {
  return takePrefix(text, text.find_first_not_of(kDecimalDigits));
}

bool takeCharacter(std::string_view& text, char wanted) {
  return text.starts_with(wanted) && !takePrefix(text, 1).empty();
}

/// `0.DIGITS` of a unit.
nanoseconds fractionOf(nanoseconds unit, std::string_view digits) {
  nanoseconds part{};
  for (const char digit : std::views::reverse(digits)) part = (part + unit * (digit - '0')) / 10;
  return part;
}

/// Anything above kLongestDuration stands for "too long".
nanoseconds multipleOf(nanoseconds unit, std::string_view digits) {
  nanoseconds total{};
  for (const char digit : digits) {
    if (total > kLongestDuration / 10) return kLongestDuration + unit;
    total = total * 10 + unit * (digit - '0');
  }
  return total;
}

/// The number in a fixed-width field, or -1.
int timestampField(std::string_view text, std::size_t at, std::size_t width) {
  int value = 0;
  for (const char digit : text.substr(at, width)) {
    if (digit < '0' || digit > '9') return -1;
    value = value * 10 + (digit - '0');
  }
  return value;
}

std::optional<std::chrono::minutes> parseUtcOffset(std::string_view text) {
  if (text == "Z" || text == "z") return std::chrono::minutes(0);
  if (text.size() != 6 || (text[0] != '+' && text[0] != '-') || text[3] != ':') return std::nullopt;
  const int hours = timestampField(text, 1, 2);
  const int minutes = timestampField(text, 4, 2);
  if (hours < 0 || hours > 23 || minutes < 0 || minutes > 59) return std::nullopt;
  return std::chrono::minutes((hours * 60 + minutes) * (text[0] == '-' ? -1 : 1));
}

std::string formatDateAndClock(WallTime time) {
  const std::time_t seconds = std::chrono::floor<std::chrono::seconds>(time).time_since_epoch().count();
  return fmt::format("{:%FT%T}", fmt::gmtime(seconds));
}

}  // namespace

Result<Duration> parseDuration(std::string_view text) {
  std::string_view rest = trim(text);
  if (rest.starts_with('-')) return Error{"the duration " + quote(text) + " is negative"};
  takeCharacter(rest, '+');
  if (rest == "0") return Duration::zero();
  if (!rest.empty() && rest.size() < 20 && rest.find_first_not_of(kDecimalDigits) == std::string_view::npos) {
    return Error{fmt::format("the duration {} needs a unit, such as {}s or {}m", quote(text), rest, rest)};
  }
  nanoseconds total{};
  do {
    const auto offset = static_cast<std::size_t>(rest.data() - text.data());
    const std::string_view whole = takeDigits(rest);
    const std::string_view fraction = takeCharacter(rest, '.') ? takeDigits(rest) : std::string_view();
    const std::string_view name = takePrefix(rest, rest.find_first_of(".0123456789"));
    const auto* unit = std::ranges::find(kDurationUnits, name, &DurationUnit::name);
    if ((whole.empty() && fraction.empty()) || unit == kDurationUnits.end()) {
      return Error{quote(text) + " is not a duration, such as 90s, 10m, 1h30m or 2d", offset};
    }
    total += multipleOf(unit->length, whole) + fractionOf(unit->length, fraction);
    if (total > kLongestDuration) return Error{"the duration " + quote(text) + " is longer than 100 years"};
  } while (!rest.empty());
  return std::chrono::ceil<Duration>(total);
}

std::string formatDuration(Duration duration) {
  if (duration == Duration::zero()) return "0s";
  std::string text = duration < Duration::zero() ? "-" : "";
  for (const DurationUnit& unit : kDurationUnits) {
    if (duration == Duration::zero()) break;
    const auto length = std::chrono::duration_cast<Duration>(unit.length);
    if (const auto count = duration / length; count != 0) text += fmt::format("{}{}", std::abs(count), unit.name);
    duration %= length;
  }
  return text;
}

std::optional<WallTime> parseTimestamp(std::string_view rfc3339) {
  const std::string_view head = takePrefix(rfc3339, 19);
  if (rfc3339.empty() || head[4] != '-' || head[7] != '-' || (head[10] != 'T' && head[10] != 't') || head[13] != ':' ||
      head[16] != ':') {
    return std::nullopt;
  }
  const int year = timestampField(head, 0, 4);
  const int month = timestampField(head, 5, 2);
  const int day = timestampField(head, 8, 2);
  const int hour = timestampField(head, 11, 2);
  const int minute = timestampField(head, 14, 2);
  const int second = timestampField(head, 17, 2);
  if (std::min({year, month, day, hour, minute, second}) < 0 || hour > 23 || minute > 59 || second > 60) {
    return std::nullopt;
  }
  nanoseconds fraction{};
  if (takeCharacter(rfc3339, '.')) {
    const std::string_view digits = takeDigits(rfc3339);
    if (digits.empty()) return std::nullopt;
    fraction = fractionOf(std::chrono::seconds(1), digits);
  }
  const auto date = std::chrono::year(year) / month / day;
  const auto offset = parseUtcOffset(rfc3339);
  if (!date.ok() || !offset) return std::nullopt;
  return WallTime(std::chrono::sys_days(date)) + std::chrono::seconds(hour * 3600 + minute * 60 + second) +
         std::chrono::floor<Duration>(fraction) - *offset;
}

std::string formatTimestamp(WallTime time) {
  return formatDateAndClock(time) + "Z";
}

std::string formatPreciseTimestamp(WallTime time) {
  const Duration fraction = time - std::chrono::floor<std::chrono::seconds>(time);
  return fmt::format("{}.{:03}000Z", formatDateAndClock(time), fraction.count());
}

}  // namespace draino::model
