#include <cstdint>
#include <cstdlib>
#include <string_view>

#include "draino/policy/expression.hpp"

/// An error lies inside the text; an accepted expression gives the opposite of its negation.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace draino;
  policy::PatternPool patterns;
  const auto expression = policy::parseExpression({reinterpret_cast<const char*>(data), size}, patterns);
  if (!expression) {
    if (expression.error().offset > size) std::abort();
    return 0;
  }
  const model::Labels labels{{"pool", "a"}, {"example.com/gpu", ""}};
  const auto negated = policy::parseExpression("!(" + expression->text + ")", patterns);
  if (negated && negated->matches(labels) == expression->matches(labels)) std::abort();
  return 0;
}
