// Tests whether a node runs an outdated version.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "draino/model/node.hpp"
#include "draino/model/result.hpp"

namespace draino::policy {

/// One part of `outdated`, such as `kernelVersion: "<6.12"`.
struct VersionTest {
  enum class Operator : std::uint8_t { Less, LessOrEqual, Equal, NotEqual, GreaterOrEqual, Greater };

  std::string_view name;
  std::string model::NodeInfo::*field = nullptr;
  Operator op = Operator::Less;
  std::string bound;

  /// Whether the node reports a version that can be compared with the bound. If not, the test does not hold.
  bool appliesTo(const model::NodeInfo& info) const;
  bool holds(const model::NodeInfo& info) const;
  /// The operator and the bound.
  std::string text() const;
};

/// `field` says which part the text is for.
model::Result<VersionTest> parseVersionTest(std::string_view text, std::string model::NodeInfo::*field);

}  // namespace draino::policy
