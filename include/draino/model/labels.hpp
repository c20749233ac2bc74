#pragma once

#include <compare>
#include <initializer_list>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace draino::model {

/// A small sorted map of text: labels, annotations or a ConfigMap's data.
class Labels {
 public:
  using Entry = std::pair<std::string, std::string>;

  Labels() = default;
  /// Of a repeated key, the last value stays.
  explicit Labels(std::vector<Entry> entries);
  Labels(std::initializer_list<Entry> entries) : Labels(std::vector<Entry>(entries)) {}

  /// Null if the key is absent.
  const std::string* find(std::string_view key) const;
  bool has(std::string_view key) const { return find(key) != nullptr; }
  /// True as well if the key holds the value's digest.
  bool has(std::string_view key, std::string_view value) const;
  void set(std::string key, std::string value);
  void erase(std::string_view key);

  auto begin() const { return entries_.begin(); }
  auto end() const { return entries_.end(); }
  std::size_t size() const { return entries_.size(); }
  bool empty() const { return entries_.empty(); }
  auto operator<=>(const Labels&) const = default;

 private:
  std::vector<Entry> entries_;
};

/// A short stand-in for text that is too long to keep. Equal texts have equal digests, within one process.
std::string digestOf(std::string_view text);

}  // namespace draino::model
