// Parses and evaluates expressions on a node's labels.
#pragma once

#include <cstddef>
#include <functional>
#include <string>
#include <string_view>

#include "draino/model/labels.hpp"
#include "draino/model/result.hpp"
#include "draino/policy/pattern.hpp"

namespace draino::policy {

/// A test of a node's labels, in the language of planetlabs/draino's --node-label-expr.
struct Expression {
  std::string text;
  std::function<bool(const model::Labels&)> matches;
  /// Its comparisons and negations.
  std::size_t tests = 0;
  /// The items of its lists, and the bytes of quoted text that it searches.
  std::size_t values = 0;
};

model::Result<Expression> parseExpression(std::string_view text, PatternPool& patterns);

}  // namespace draino::policy
