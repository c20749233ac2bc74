// Parses, checks and matches label selectors.
#pragma once

#include <compare>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "draino/model/labels.hpp"
#include "draino/model/result.hpp"

namespace draino::model {

struct Requirement {
  enum class Operator : std::uint8_t { In, NotIn, Exists, DoesNotExist, GreaterThan, LessThan };

  std::string key;
  Operator op = Operator::Exists;
  std::vector<std::string> values;

  bool matches(const Labels& labels) const;
  auto operator<=>(const Requirement&) const = default;
};

/// A Kubernetes label selector. With no requirements it matches everything.
struct Selector {
  std::vector<Requirement> requirements;

  bool matches(const Labels& labels) const;
  auto operator<=>(const Selector&) const = default;
};

/// kubectl's selector syntax. Blank text is an error, never "everything".
Result<Selector> parseSelector(std::string_view text);
std::string formatSelector(const Selector& selector);

/// Why Kubernetes would refuse this as the key of a label, annotation or taint, if it would.
std::optional<Error> checkLabelKey(std::string_view key);
std::optional<Error> checkLabelValue(std::string_view value);
/// Checks the key, the values, and that their number suits the operator.
std::optional<Error> checkRequirement(const Requirement& requirement);
/// Whether this can name a namespace.
bool isDnsLabel(std::string_view text);
bool isDnsSubdomain(std::string_view text);

}  // namespace draino::model
