#include "draino/model/labels.hpp"

#include <algorithm>
#include <functional>

namespace draino::model {
namespace {

using SharedEntry = Shared<Labels::Entry>;

/// No valid UTF-8 has this byte.
constexpr char kDigestMark = '\xff';

template <class Entries>
auto positionOf(Entries& entries, std::string_view key) {
  return std::lower_bound(entries.begin(), entries.end(), key,
                          [](const SharedEntry& entry, std::string_view wanted) { return entry->first < wanted; });
}

Labels::SharedEntries boxEach(std::vector<Labels::Entry> entries) {
  Labels::SharedEntries boxed;
  boxed.reserve(entries.size());
  for (Labels::Entry& entry : entries) boxed.emplace_back(std::move(entry));
  return boxed;
}

}  // namespace

std::string digestOf(std::string_view text) {
  return kDigestMark + std::to_string(std::hash<std::string_view>{}(text));
}

Labels::Labels(std::vector<Entry> entries) : Labels(boxEach(std::move(entries))) {}

Labels::Labels(SharedEntries entries) : entries_(std::move(entries)) {
  const auto outOfOrder = [](const SharedEntry& a, const SharedEntry& b) { return a->first >= b->first; };
  if (std::adjacent_find(entries_.begin(), entries_.end(), outOfOrder) == entries_.end()) return;
  std::reverse(entries_.begin(), entries_.end());
  std::stable_sort(entries_.begin(), entries_.end(), std::not_fn(outOfOrder));
  entries_.erase(std::unique(entries_.begin(), entries_.end(), outOfOrder), entries_.end());
}

const std::string* Labels::find(std::string_view key) const {
  const auto found = positionOf(entries_, key);
  return found != entries_.end() && (*found)->first == key ? &(*found)->second : nullptr;
}

bool Labels::has(std::string_view key, std::string_view value) const {
  const std::string* found = find(key);
  return found != nullptr && (*found == value || (found->starts_with(kDigestMark) && *found == digestOf(value)));
}

void Labels::set(std::string key, std::string value) {
  auto place = positionOf(entries_, key);
  if (place == entries_.end() || (*place)->first != key) place = entries_.emplace(place);
  *place = SharedEntry(Entry(std::move(key), std::move(value)));
}

void Labels::erase(std::string_view key) {
  const auto found = positionOf(entries_, key);
  if (found != entries_.end() && (*found)->first == key) entries_.erase(found);
}

std::strong_ordering Labels::operator<=>(const Labels& other) const {
  const auto compare = [](const SharedEntry& a, const SharedEntry& b) {
    return a == b ? std::strong_ordering::equal : *a <=> *b;
  };
  return std::lexicographical_compare_three_way(entries_.begin(), entries_.end(), other.entries_.begin(),
                                                other.entries_.end(), compare);
}

}  // namespace draino::model
