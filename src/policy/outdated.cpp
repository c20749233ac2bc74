#include "draino/policy/outdated.hpp"

#include <re2/re2.h>

#include <algorithm>
#include <array>
#include <compare>
#include <optional>

#include "draino/model/text.hpp"
#include "values/version.hpp"

namespace draino::policy {
namespace {

using VersionOperator = VersionTest::Operator;
using OperatorSign = std::pair<std::string_view, VersionOperator>;

/// The longer signs come first.
constexpr auto kOperatorSigns = std::to_array<OperatorSign>({{"<=", VersionOperator::LessOrEqual},
                                                             {">=", VersionOperator::GreaterOrEqual},
                                                             {"!=", VersionOperator::NotEqual},
                                                             {"==", VersionOperator::Equal},
                                                             {"<", VersionOperator::Less},
                                                             {">", VersionOperator::Greater},
                                                             {"=", VersionOperator::Equal}});

constexpr std::size_t kLongestBound = 100;

bool comparesText(const VersionTest& test) {
  return test.field == &model::NodeInfo::osImage &&
         (test.op == VersionOperator::Equal || test.op == VersionOperator::NotEqual);
}

std::optional<std::strong_ordering> orderOf(const VersionTest& test, const model::NodeInfo& info) {
  const std::string_view reported = model::trim(info.*test.field);
  if (reported.empty()) return std::nullopt;
  if (comparesText(test)) return reported <=> test.bound;
  const std::optional<Version> version = readVersion(reported);
  const std::optional<Version> limit = readVersion(test.bound);
  return version && limit ? compareVersions(*version, *limit) : std::nullopt;
}

}  // namespace

bool VersionTest::appliesTo(const model::NodeInfo& info) const {
  return orderOf(*this, info).has_value();
}

bool VersionTest::holds(const model::NodeInfo& info) const {
  const std::optional<std::strong_ordering> found = orderOf(*this, info);
  if (!found) return false;
  const std::strong_ordering order = *found;
  switch (op) {
    case Operator::Less: return std::is_lt(order);
    case Operator::LessOrEqual: return std::is_lteq(order);
    case Operator::Equal: return std::is_eq(order);
    case Operator::NotEqual: return std::is_neq(order);
    case Operator::GreaterOrEqual: return std::is_gteq(order);
    case Operator::Greater: break;
  }
  return std::is_gt(order);
}

std::string VersionTest::text() const {
  return std::string(std::ranges::find(kOperatorSigns, op, &OperatorSign::second)->first) + bound;
}

model::Result<VersionTest> parseVersionTest(std::string_view text, std::string model::NodeInfo::*field) {
  text = model::trim(text);
  const auto* sign =
      std::ranges::find_if(kOperatorSigns, [&](const auto& each) { return text.starts_with(each.first); });
  if (sign == kOperatorSigns.end()) {
    return model::Error{model::quote(text) + " does not start with <, <=, ==, !=, >= or >"};
  }
  VersionTest test{
      .field = field, .op = sign->second, .bound = std::string(model::trim(text.substr(sign->first.size())))};
  if (test.bound.empty() || model::printable(test.bound, kLongestBound) != test.bound) {
    return model::Error{model::quote(text) + " needs a version of up to 100 plain characters"};
  }
  if (comparesText(test)) return test;
  // A range or a wildcard would be read as a suffix, and match other nodes than were meant.
  static const RE2 plain(R"([vV]?\d+(\.\d+)*([-+_~][-+_~.\w]+|\+)?)");
  const bool image = field == &model::NodeInfo::osImage;
  if (image ? readVersion(test.bound).has_value() : RE2::FullMatch(test.bound, plain)) return test;
  return model::Error{model::quote(test.bound) + " is not one version, such as 1.34 or 6.1.0-28"};
}

}  // namespace draino::policy
