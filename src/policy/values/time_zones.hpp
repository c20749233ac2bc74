// Finds time zones: the machine's, or else those that were built in.
#pragma once

#include <absl/time/time.h>

#include <optional>
#include <string>

namespace draino::policy {

/// `name` may be untrusted.
std::optional<absl::TimeZone> findTimeZone(const std::string& name);

}  // namespace draino::policy
