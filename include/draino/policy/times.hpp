// Points in time, as people and providers write them.
#pragma once

#include <optional>
#include <string_view>

#include "draino/model/result.hpp"
#include "draino/model/time.hpp"

namespace draino::policy {

/// A date, then perhaps a time of day, then perhaps an offset. With no offset it is in UTC, and a date alone is the
/// start of that day.
model::Result<model::WallTime> parseTime(std::string_view text);

/// The time that the text starts with, such as `Wed, 26 Feb 2025 10:13:13 GMT`.
std::optional<model::WallTime> parseHttpDate(std::string_view text);

}  // namespace draino::policy
