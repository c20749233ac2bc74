#include "draino/policy/spelling.hpp"

#include <algorithm>
#include <limits>
#include <numeric>
#include <vector>

#include "draino/model/text.hpp"

namespace draino::policy {
namespace {

std::size_t editDistance(std::string_view a, std::string_view b) {
  std::vector<std::size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), std::size_t{0});
  for (const char letter : a) {
    std::size_t diagonal = row[0]++;
    for (std::size_t i = 1; i < row.size(); ++i) {
      const std::size_t replaced = diagonal + (letter == b[i - 1] ? 0 : 1);
      diagonal = row[i];
      row[i] = std::min(replaced, std::min(row[i], row[i - 1]) + 1);
    }
  }
  return row.back();
}

}  // namespace

std::string foldName(std::string_view name) {
  std::string folded = model::lowerCase(name);
  std::erase_if(folded, [](char c) { return c == '-' || c == '_'; });
  return folded;
}

Nearest nearestName(std::string_view name, std::span<const std::string_view> known) {
  const std::string folded = foldName(name.substr(0, 64));
  Nearest best{{}, std::numeric_limits<std::size_t>::max()};
  for (const std::string_view candidate : known) {
    const std::size_t distance = editDistance(folded, foldName(candidate));
    if (distance < best.distance) best = {candidate, distance};
  }
  return best;
}

}  // namespace draino::policy
