#include <array>
#include <charconv>
#include <compare>

#include "devices/cel.hpp"
#include "draino/capacity/device_selector.hpp"
#include "draino/model/text.hpp"

namespace draino::capacity {
namespace {

using model::DeviceValue;
/// Empty where CEL has an error, or where this subset cannot tell.
using CelValue = std::optional<DeviceValue>;
using CelOrder = std::optional<std::strong_ordering>;

struct Release {
  std::array<std::uint64_t, 3> numbers{};
  std::string_view preRelease;
};

std::optional<Release> readRelease(std::string_view text) {
  text = text.substr(0, text.find('+'));
  const std::size_t dash = text.find('-');
  Release release{.preRelease = dash == std::string_view::npos ? "" : text.substr(dash + 1)};
  const auto parts = model::split(text.substr(0, dash), '.');
  if (parts.size() != release.numbers.size()) return std::nullopt;
  for (std::size_t i = 0; i < parts.size(); ++i) {
    const char* end = parts[i].data() + parts[i].size();
    const auto result = std::from_chars(parts[i].data(), end, release.numbers.at(i));
    if (result.ec != std::errc() || result.ptr != end) return std::nullopt;
  }
  return release;
}

CelOrder compareValues(const model::Version& left, const model::Version& right) {
  const auto a = readRelease(left.text);
  const auto b = readRelease(right.text);
  if (!a || !b) return std::nullopt;
  if (a->numbers != b->numbers || a->preRelease == b->preRelease) return a->numbers <=> b->numbers;
  if (!a->preRelease.empty() && !b->preRelease.empty()) return std::nullopt;
  return a->preRelease.empty() <=> b->preRelease.empty();
}

template <class T>
CelOrder compareValues(const T& left, const T& right) {
  return left <=> right;
}

CelValue compareAs(CelNode::Kind kind, const DeviceValue& left, const DeviceValue& right) {
  using enum CelNode::Kind;
  if (left.index() != right.index()) return std::nullopt;
  const CelOrder order =
      std::visit([&]<class T>(const T& value) { return compareValues(value, std::get<T>(right)); }, left);
  if (!order) return std::nullopt;
  if (kind == Equal || kind == NotEqual) return std::is_eq(*order) == (kind == Equal);
  // Quantities and versions are ordered by methods, and all else by operators.
  const bool hasMethods = std::holds_alternative<model::Quantity>(left) || std::holds_alternative<model::Version>(left);
  if (hasMethods != (kind == CompareTo || kind == IsLessThan || kind == IsGreaterThan)) return std::nullopt;
  switch (kind) {
    case Less:
    case IsLessThan: return std::is_lt(*order);
    case Greater:
    case IsGreaterThan: return std::is_gt(*order);
    case LessOrEqual: return std::is_lteq(*order);
    case GreaterOrEqual: return std::is_gteq(*order);
    default: return std::int64_t{std::is_gt(*order)} - std::int64_t{std::is_lt(*order)};
  }
}

struct CelEvaluator {
  const std::string& driver;
  const model::Device& device;

  std::optional<bool> truth(const CelNode& node) const {
    const CelValue result = value(node);
    return result && std::holds_alternative<bool>(*result) ? std::optional(std::get<bool>(*result)) : std::nullopt;
  }

  /// In CEL, an operand that settles the answer hides the errors of the others, on either side of it.
  CelValue junction(const CelNode& node, bool decisive) const {
    bool failed = false;
    for (const CelNode& operand : node.operands) {
      const auto result = truth(operand);
      if (result == decisive) return decisive;
      failed = failed || !result;
    }
    return failed ? CelValue() : CelValue(!decisive);
  }

  static CelValue property(const std::vector<model::DeviceProperty>& properties, const CelNode& node) {
    const DeviceValue* found = findProperty(properties, node.domain, node.name);
    return found != nullptr ? CelValue(*found) : CelValue();
  }

  CelValue value(const CelNode& node) const {
    using enum CelNode::Kind;
    switch (node.kind) {
      case Literal: return node.literal;
      case Driver: return driver;
      case Attribute: return property(device.attributes, node);
      case Capacity: return property(device.capacity, node);
      case Has: return value(node.operands.front()).has_value();
      case And: return junction(node, false);
      case Or: return junction(node, true);
      case Not: {
        const auto operand = truth(node.operands.front());
        return operand ? CelValue(!*operand) : CelValue();
      }
      default: {
        const CelValue left = value(node.operands.front());
        const CelValue right = value(node.operands.back());
        return left && right ? compareAs(node.kind, *left, *right) : CelValue();
      }
    }
  }
};

}  // namespace

const DeviceValue* findProperty(const std::vector<model::DeviceProperty>& properties, std::string_view domain,
                                std::string_view name) {
  for (const model::DeviceProperty& property : properties) {
    if (property.name == name && property.domain == domain) return &property.value;
  }
  return nullptr;
}

std::optional<bool> DeviceSelector::matches(const std::string& driver, const model::Device& device) const {
  return CelEvaluator{driver, device}.truth(*root_);
}

}  // namespace draino::capacity
