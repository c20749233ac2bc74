#pragma once

#include <cstdint>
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
  bool operator==(const Requirement&) const = default;
};

/// A Kubernetes label selector. With no requirements it matches everything.
struct Selector {
  std::vector<Requirement> requirements;

  bool matches(const Labels& labels) const;
  bool operator==(const Selector&) const = default;
};

/// kubectl's selector syntax. Blank text is an error, never "everything".
Result<Selector> parseSelector(std::string_view text);
std::string formatSelector(const Selector& selector);

}  // namespace draino::model
