// The syntax tree of a CEL device selector, shared by its parser and its evaluator.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "draino/model/devices.hpp"

namespace draino::capacity {

struct CelNode {
  enum class Kind : std::uint8_t {
    Literal,
    Driver,
    Attribute,
    Capacity,
    Has,
    Not,
    And,
    Or,
    Equal,
    NotEqual,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
    CompareTo,
    IsLessThan,
    IsGreaterThan,
  };

  Kind kind = Kind::Literal;
  std::vector<CelNode> operands;
  model::DeviceValue literal;
  /// Of an attribute or a capacity.
  std::string domain;
  std::string name;
};

const model::DeviceValue* findProperty(const std::vector<model::DeviceProperty>& properties, std::string_view domain,
                                       std::string_view name);

}  // namespace draino::capacity
