#include "draino/model/resources.hpp"

#include <algorithm>
#include <array>

#include "draino/model/quantity.hpp"

namespace draino::model {
namespace {

constexpr std::array<std::pair<std::string_view, std::int64_t Resources::*>, 4> standardResources{{
    {"cpu", &Resources::cpu},
    {"memory", &Resources::memory},
    {"ephemeral-storage", &Resources::ephemeralStorage},
    {"pods", &Resources::pods},
}};

template <class Combine>
void combineResources(Resources& into, const Resources& other, Combine combine) {
  for (const auto& [name, field] : standardResources) into.*field = combine(into.*field, other.*field);
  for (const auto& [name, amount] : other.extended) into.set(name, combine(into.get(name), amount));
}

}  // namespace

std::int64_t Resources::get(std::string_view name) const {
  const auto at = std::ranges::partition_point(extended, [&](const auto& entry) { return entry.first < name; });
  if (at != extended.end() && at->first == name) return at->second;
  for (const auto& [key, field] : standardResources) {
    if (key == name) return this->*field;
  }
  return 0;
}

void Resources::set(std::string_view name, std::int64_t amount) {
  amount = std::clamp<std::int64_t>(amount, 0, maxAmount);
  for (const auto& [key, field] : standardResources) {
    if (key != name) continue;
    this->*field = amount;
    return;
  }
  auto at =
      std::partition_point(extended.begin(), extended.end(), [&](const auto& entry) { return entry.first < name; });
  if (at == extended.end() || at->first != name) at = extended.emplace(at, name, 0);
  at->second = amount;
  if (amount == 0) extended.erase(at);
}

void Resources::add(const Resources& other) {
  combineResources(*this, other, [](std::int64_t a, std::int64_t b) { return a + std::min(b, maxAmount - a); });
}

void Resources::raiseTo(const Resources& other) {
  combineResources(*this, other, [](std::int64_t a, std::int64_t b) { return std::max(a, b); });
}

}  // namespace draino::model
