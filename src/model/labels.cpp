#include "draino/model/labels.hpp"

#include <algorithm>

namespace draino::model {
namespace {

/// No valid UTF-8 has this byte.
constexpr char kDigestMark = '\xff';

template <class Entries>
auto positionOf(Entries& entries, std::string_view key) {
  return std::lower_bound(entries.begin(), entries.end(), key,
                          [](const Labels::Entry& entry, std::string_view wanted) { return entry.first < wanted; });
}

}  // namespace

std::string digestOf(std::string_view text) {
  return kDigestMark + std::to_string(std::hash<std::string_view>{}(text));
}

Labels::Labels(std::vector<Entry> entries) : entries_(std::move(entries)) {
  const auto outOfOrder = [](const Entry& a, const Entry& b) { return a.first >= b.first; };
  if (std::adjacent_find(entries_.begin(), entries_.end(), outOfOrder) == entries_.end()) return;
  std::reverse(entries_.begin(), entries_.end());
  std::stable_sort(entries_.begin(), entries_.end(), [](const Entry& a, const Entry& b) { return a.first < b.first; });
  entries_.erase(std::unique(entries_.begin(), entries_.end(), outOfOrder), entries_.end());
}

const std::string* Labels::find(std::string_view key) const {
  const auto found = positionOf(entries_, key);
  return found != entries_.end() && found->first == key ? &found->second : nullptr;
}

bool Labels::has(std::string_view key, std::string_view value) const {
  const std::string* found = find(key);
  return found != nullptr && (*found == value || (found->starts_with(kDigestMark) && *found == digestOf(value)));
}

void Labels::set(std::string key, std::string value) {
  const auto found = positionOf(entries_, key);
  if (found != entries_.end() && found->first == key) {
    found->second = std::move(value);
  } else {
    entries_.emplace(found, std::move(key), std::move(value));
  }
}

void Labels::erase(std::string_view key) {
  const auto found = positionOf(entries_, key);
  if (found != entries_.end() && found->first == key) entries_.erase(found);
}

}  // namespace draino::model
