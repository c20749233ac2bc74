#include "files/policy_signs.hpp"

#include <algorithm>
#include <array>
#include <filesystem>
#include <string>
#include <utility>
#include <vector>

#include "draino/model/text.hpp"
#include "draino/policy/keys.hpp"
#include "draino/policy/spelling.hpp"
#include "draino/yaml/source.hpp"

namespace draino::cli {
namespace {

constexpr std::string_view kNameCharacters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_./";

/// A word that a colon follows, and the next word on its line.
struct LoosePair {
  std::string key;
  std::string_view value;
  std::size_t indent = 0;
  const policy::Key* known = nullptr;
};

/// Takes the next word off the text, with whatever stands before it.
std::string_view takeLooseWord(std::string_view& text) {
  text.remove_prefix(std::min(text.find_first_of(kNameCharacters), text.size()));
  const std::string_view word = text.substr(0, text.find_first_not_of(kNameCharacters));
  text.remove_prefix(word.size());
  return word;
}

void addLoosePairs(std::string_view line, std::vector<LoosePair>& pairs) {
  const std::size_t indent = line.find_first_not_of(" \t");
  if (model::trim(line).starts_with('#') || model::trim(line).starts_with("//")) return;
  for (std::string_view word = takeLooseWord(line); !word.empty();) {
    const bool isKey = line.substr(0, line.find_first_of(kNameCharacters)).find(':') != std::string_view::npos;
    const std::string_view next = takeLooseWord(line);
    if (isKey) pairs.push_back({policy::foldName(word), next, indent, policy::findKey(word)});
    word = next;
  }
}

/// At least half of the keys are a policy's, and not just its name.
bool isMostlyPolicy(const std::vector<LoosePair>& pairs) {
  const auto names = std::ranges::count(pairs, "name", &LoosePair::key);
  const auto known = std::ranges::count_if(
      pairs, [](const LoosePair& pair) { return pair.known != nullptr || pair.key == "configs"; });
  return known > names && 2 * (known - names) >= std::ssize(pairs) - names;
}

bool isMeantAsPolicy(std::vector<LoosePair> pairs, std::string_view configName) {
  const auto has = [&](std::string_view key, std::string_view value = {}) {
    return std::ranges::any_of(pairs, [&](const LoosePair& pair) {
      return pair.key == key && (value.empty() || model::lowerCase(pair.value) == value);
    });
  };
  const auto hasRole = [&](policy::Key::Role role) {
    return std::ranges::any_of(pairs, [&](const LoosePair& pair) { return pair.known && pair.known->role == role; });
  };
  const auto hasNeededKeys = [&] {
    return hasRole(policy::Key::Role::Selector) && hasRole(policy::Key::Role::Trigger);
  };
  const bool hasWorkloads = has("workloads") && std::ranges::any_of(pairs, isWorkloadKey, &LoosePair::key);
  const bool configMap = has("kind", "configmap") || has("data") || has("binarydata");
  if (configMap && (has("name", configName) || hasNeededKeys() || hasWorkloads)) return true;
  if (pairs.empty() || has("kind")) return false;
  if (isMostlyPolicy(pairs) || hasWorkloads) return true;
  const std::size_t outermost = std::ranges::min_element(pairs, {}, &LoosePair::indent)->indent;
  std::erase_if(pairs, [&](const LoosePair& pair) { return pair.indent != outermost; });
  return isMostlyPolicy(pairs) || hasNeededKeys();
}

}  // namespace

bool isWorkloadKey(std::string_view key) {
  constexpr auto kKeys =
      std::to_array<std::string_view>({"evict", "maxgraceperiod", "windows", "surge", "surgeoncordon", "handshake"});
  return std::ranges::count(kKeys, policy::foldName(key)) > 0;
}

bool showsSignsOfPolicy(const InputFile& file, std::string_view configName) {
  // Text that could not be decoded may hold anything.
  if (std::filesystem::path(file.name).stem() == configName || yaml::findEncodingFault(file.text)) return true;
  std::vector<LoosePair> document;
  for (const std::string_view line : model::split(file.text, '\n')) {
    if (line.starts_with("---") && isMeantAsPolicy(std::exchange(document, {}), configName)) return true;
    addLoosePairs(line, document);
  }
  return isMeantAsPolicy(std::move(document), configName);
}

}  // namespace draino::cli
