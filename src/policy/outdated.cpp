#include "draino/policy/outdated.hpp"

#include <re2/re2.h>

#include <algorithm>
#include <array>
#include <compare>
#include <optional>
#include <vector>

#include "draino/model/text.hpp"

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

/// `Ubuntu 24.04.1 LTS` has the product `ubuntu`, the numbers 24, 04 and 1, and the suffix `lts`.
struct Version {
  std::string product;
  std::vector<std::string> numbers;
  /// Runs of digits, and runs of letters.
  std::vector<std::string> suffix;

  bool isPrerelease() const {
    return !suffix.empty() && (suffix[0] == "alpha" || suffix[0] == "beta" || suffix[0] == "rc");
  }
};

std::optional<Version> readVersion(std::string_view text) {
  static const RE2 whole(R"((\D*?)\s*v?(\d+(?:\.\d+)*)(.*))");
  static const RE2 run(R"((\d+|[a-z]+))");
  Version version;
  std::string numbers;
  std::string rest;
  if (!RE2::FullMatch(model::lowerCase(text), whole, &version.product, &numbers, &rest)) return std::nullopt;
  for (const std::string_view number : model::split(numbers, '.')) version.numbers.emplace_back(number);
  re2::StringPiece unread(rest);
  for (std::string word; RE2::FindAndConsume(&unread, run, &word);) version.suffix.push_back(word);
  return version;
}

/// Numbers by their value, however long; words by the alphabet. What is missing counts as 0.
std::strong_ordering compareFields(const std::vector<std::string>& a, const std::vector<std::string>& b,
                                   std::size_t count) {
  const auto rank = [](const std::vector<std::string>& fields, std::size_t index) {
    std::string_view field = index < fields.size() ? std::string_view(fields[index]) : "";
    const bool word = !field.empty() && field[0] > '9';
    field.remove_prefix(std::min(field.find_first_not_of('0'), field.size()));
    return std::tuple(word, word ? 0 : field.size(), field);
  };
  for (std::size_t index = 0; index < count; ++index) {
    if (const auto order = rank(a, index) <=> rank(b, index); std::is_neq(order)) return order;
  }
  return std::strong_ordering::equal;
}

/// Only as far as the bound goes: `6.12.3-4-amd64` equals `6.12`.
std::strong_ordering compareVersions(const Version& version, const Version& bound) {
  const std::size_t all = std::max(version.numbers.size(), bound.numbers.size());
  const auto exact = compareFields(version.numbers, bound.numbers, all);
  if (std::is_eq(exact) && version.isPrerelease() != bound.isPrerelease()) {
    return bound.isPrerelease() <=> version.isPrerelease();
  }
  if (bound.suffix.empty()) return compareFields(version.numbers, bound.numbers, bound.numbers.size());
  return std::is_neq(exact) ? exact : compareFields(version.suffix, bound.suffix, bound.suffix.size());
}

bool comparesText(const VersionTest& test) {
  return test.field == &model::NodeInfo::osImage &&
         (test.op == VersionOperator::Equal || test.op == VersionOperator::NotEqual);
}

}  // namespace

bool VersionTest::holds(const model::NodeInfo& info) const {
  const std::string_view reported = model::trim(info.*field);
  if (reported.empty()) return false;
  if (comparesText(*this)) return (reported == bound) == (op == Operator::Equal);
  const std::optional<Version> version = readVersion(reported);
  const std::optional<Version> limit = readVersion(bound);
  if (!version || !limit || (!limit->product.empty() && version->product != limit->product)) return false;
  const std::strong_ordering order = compareVersions(*version, *limit);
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
  static const RE2 plain(R"([vV]?\d+(\.\d+)*([-+_~][-+_~.\w]+)?)");
  const bool image = field == &model::NodeInfo::osImage;
  if (image ? readVersion(test.bound).has_value() : RE2::FullMatch(test.bound, plain)) return test;
  return model::Error{model::quote(test.bound) + " is not one version, such as 1.34 or 6.1.0-28"};
}

}  // namespace draino::policy
