#include <algorithm>

#include "values/values.hpp"

namespace draino::policy {
namespace {

model::Result<std::string> parseVolumePattern(std::string_view text) {
  std::string example(model::trim(text));
  std::ranges::replace(example, '*', 'x');
  if (model::isDnsLabel(example)) return std::string(model::trim(text));
  return model::Error{model::quote(text) + " is not the name of a volume: lower-case letters, digits, '-' and '*'"};
}

bool matchesWildcards(std::string_view pattern, std::string_view name) {
  const std::size_t first = pattern.find('*');
  if (first == std::string_view::npos) return pattern == name;
  if (!name.starts_with(pattern.substr(0, first))) return false;
  name.remove_prefix(first);
  pattern.remove_prefix(first + 1);
  for (std::size_t star = 0; (star = pattern.find('*')) != std::string_view::npos; pattern.remove_prefix(star + 1)) {
    const std::size_t at = name.find(pattern.substr(0, star));
    if (at == std::string_view::npos) return false;
    name.remove_prefix(at + star);
  }
  return name.ends_with(pattern);
}

}  // namespace

void readScratchVolumes(Reader& reader, const yaml::Node& node, Policy& policy) {
  for (const yaml::Node& item : reader.items(node)) {
    std::string name;
    if (reader.into(name, item, parseVolumePattern) && std::ranges::count(policy.scratchVolumes, name) == 0) {
      policy.scratchVolumes.push_back(std::move(name));
    }
  }
}

bool Policy::isScratch(std::string_view volume, std::size_t skipped) const {
  return std::ranges::any_of(std::span(scratchVolumes).subspan(skipped),
                             [&](const std::string& pattern) { return matchesWildcards(pattern, volume); });
}

}  // namespace draino::policy
