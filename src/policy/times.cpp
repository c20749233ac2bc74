#include "draino/policy/times.hpp"

#include <absl/time/time.h>
#include <re2/re2.h>

#include <algorithm>
#include <string>

#include "draino/model/text.hpp"

namespace draino::policy {
namespace {

std::optional<model::WallTime> parseAs(const char* format, const std::string& text) {
  absl::Time time;
  if (!absl::ParseTime(format, text, &time, nullptr)) return std::nullopt;
  // Abseil takes these two words whatever the format.
  if (time == absl::InfiniteFuture() || time == absl::InfinitePast()) return std::nullopt;
  return model::WallTime(std::chrono::seconds(absl::ToUnixSeconds(time)));
}

}  // namespace

model::Result<model::WallTime> parseTime(std::string_view text) {
  static const RE2 form(
      R"((?i)(\d{4}[-/]\d\d?[-/]\d\d?)(?:(?:T| +)(\d\d?:\d\d)(?:(:\d\d)(?:\.\d+)?)?)? *(?:Z|UTC|GMT)? *([+-]\d\d(?::?\d\d)?)?)");
  std::string date;
  std::string clock;
  std::string seconds;
  std::string offset;
  if (!RE2::FullMatch(std::string(model::trim(text)), form, &date, &clock, &seconds, &offset)) {
    return model::Error{model::quote(text) +
                        " is not a time, such as 2027-01-15, 2027-01-15 18:00 or 2027-01-15T18:00:00+01:00"};
  }
  std::ranges::replace(date, '/', '-');
  const std::string whole = date + ' ' + (clock.empty() ? "00:00" : clock) + (seconds.empty() ? ":00" : seconds) +
                            (offset.empty() ? "Z" : offset);
  if (const std::optional<model::WallTime> time = parseAs("%Y-%m-%d %H:%M:%S%Ez", whole)) return *time;
  return model::Error{model::quote(text) + " names a day, a time of day or an offset that does not exist"};
}

std::optional<model::WallTime> parseHttpDate(std::string_view text) {
  return parseAs("%a, %d %b %E4Y %H:%M:%S", std::string(text.substr(0, text.find(" GMT"))));
}

}  // namespace draino::policy
