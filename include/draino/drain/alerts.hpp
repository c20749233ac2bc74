// The engine's questions to Alertmanager.
#pragma once

#include <chrono>
#include <string>
#include <vector>

#include "draino/model/time.hpp"

namespace draino::drain {

/// What planned work must know from Alertmanager: does an unsilenced alert meet these matchers?
struct AlertQuery {
  /// The id of a tenant's policy, whose query covers only the alerts of its namespace. Empty for the flags'.
  std::string policy;
  std::vector<std::string> matchers;

  bool operator==(const AlertQuery&) const = default;
};

/// An answer that is older counts for nothing.
inline constexpr model::Duration kAlertAnswerLife = std::chrono::seconds(30);

}  // namespace draino::drain
