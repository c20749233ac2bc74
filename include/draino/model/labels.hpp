// Labels and annotations, stored compactly.
#pragma once

#include <compare>
#include <cstddef>
#include <initializer_list>
#include <iterator>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "draino/model/shared.hpp"

namespace draino::model {

/// A small sorted map of text: labels, annotations or a ConfigMap's data. Maps can share their entries.
class Labels {
 public:
  using Entry = std::pair<std::string, std::string>;
  using SharedEntries = std::vector<Shared<Entry>>;

  struct Iterator {
    using iterator_category = std::forward_iterator_tag;
    using difference_type = std::ptrdiff_t;
    using value_type = Entry;
    using pointer = const Entry*;
    using reference = const Entry&;

    const Entry& operator*() const { return **at; }
    const Entry* operator->() const { return at->get(); }
    Iterator& operator++() { return *this = {at + 1}; }
    Iterator operator++(int) { return {at++}; }
    bool operator==(const Iterator&) const = default;

    const Shared<Entry>* at = nullptr;
  };

  Labels() = default;
  /// Of a repeated key, the last value stays.
  explicit Labels(SharedEntries entries);
  explicit Labels(std::vector<Entry> entries);
  Labels(std::initializer_list<Entry> entries) : Labels(std::vector<Entry>(entries)) {}

  /// Null if the key is absent.
  const std::string* find(std::string_view key) const;
  bool has(std::string_view key) const { return find(key) != nullptr; }
  /// True as well if the key holds the value's digest.
  bool has(std::string_view key, std::string_view value) const;
  void set(std::string key, std::string value);
  void erase(std::string_view key);

  Iterator begin() const { return {entries_.data()}; }
  Iterator end() const { return {entries_.data() + entries_.size()}; }
  std::size_t size() const { return entries_.size(); }
  bool empty() const { return entries_.empty(); }
  bool operator==(const Labels& other) const { return size() == other.size() && std::is_eq(*this <=> other); }
  std::strong_ordering operator<=>(const Labels& other) const;

 private:
  SharedEntries entries_;
};

/// A short stand-in for text that is too long to keep. Equal texts have equal digests, within one process.
std::string digestOf(std::string_view text);

}  // namespace draino::model
