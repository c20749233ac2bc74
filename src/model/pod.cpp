#include "draino/model/pod.hpp"

#include <charconv>

namespace draino::model {
namespace {

/// Only the canonical form counts: no plus sign and no leading zero.
std::optional<std::int64_t> taintNumber(const std::string& text) {
  std::int64_t number = 0;
  std::from_chars(text.data(), text.data() + text.size(), number);
  return std::to_string(number) == text ? std::optional(number) : std::nullopt;
}

}  // namespace

bool Toleration::tolerates(const Taint& taint) const {
  if ((!effect.empty() && effect != taint.effect) || (!key.empty() && key != taint.key)) return false;
  if (anyValue) return true;
  if (comparison == Comparison::Equal) return value == taint.value;
  const auto own = taintNumber(value);
  const auto theirs = taintNumber(taint.value);
  if (!own || !theirs) return false;
  return (comparison == Comparison::Greater && *theirs > *own) || (comparison == Comparison::Less && *theirs < *own);
}

}  // namespace draino::model
