// The table of the service's flags.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "draino/options/service_options.hpp"

namespace draino::options {

/// A flag of the service that is not a policy's key.
struct OwnFlag {
  Flag flag;
  std::function<std::optional<model::Error>(const std::string& text)> store;
  /// It bears on Settings.
  bool published = true;
};

/// The flags, each writing to its place in `options`.
std::vector<OwnFlag> ownFlags(ServiceOptions& options);
/// One for each key of a policy.
std::vector<Flag> keyFlags();

}  // namespace draino::options
