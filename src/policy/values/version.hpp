// Reads and orders versions as nodes report them.
#pragma once

#include <compare>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace draino::policy {

/// `6.1.0-28-cloud-amd64` has the numbers 6, 1 and 0, and the release 28. Flavours, architectures and build hashes are
/// no part of it.
struct Version {
  /// Runs of digits, which may be of any length.
  using Numbers = std::vector<std::string>;

  /// The words before the numbers, in lower case.
  std::vector<std::string> product;
  Numbers numbers;
  /// `alpha`, `beta` or `rc`, if any, and its numbers.
  std::string prerelease;
  Numbers prereleaseNumbers;
  /// The distribution's own count.
  Numbers release;
  /// Something follows the release, so none of it was left out.
  bool wholeRelease = false;
};

/// Empty if the text has no version.
std::optional<Version> readVersion(std::string_view text);

/// Only as far as the bound goes: `6.12.3-4-amd64` equals `6.12`. Empty if the bound names another product.
std::optional<std::strong_ordering> compareVersions(const Version& version, const Version& bound);

}  // namespace draino::policy
