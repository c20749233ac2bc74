// Writes JSON.
#pragma once

#include <concepts>
#include <memory>
#include <string>
#include <string_view>

namespace draino::kube {

/// Builds one line of JSON. It is always valid UTF-8, stray bytes becoming U+FFFD, and safe to show on a terminal.
/// The caller balances the brackets.
class JsonWriter {
 public:
  JsonWriter();

  JsonWriter& beginObject();
  JsonWriter& endObject();
  JsonWriter& beginArray();
  JsonWriter& endArray();
  JsonWriter& beginObject(std::string_view name) { return key(name).beginObject(); }
  JsonWriter& beginArray(std::string_view name) { return key(name).beginArray(); }

  JsonWriter& key(std::string_view name) { return value(name); }
  JsonWriter& value(std::string_view text);
  template <std::integral Integer>
  JsonWriter& value(Integer number) {
    if constexpr (std::same_as<Integer, bool>) return raw(number ? "true" : "false");
    return raw(std::to_string(number));
  }
  JsonWriter& null() { return raw("null"); }
  /// A value that is JSON already.
  JsonWriter& raw(std::string_view json);

  template <class Value>
  JsonWriter& field(std::string_view name, const Value& content) {
    return key(name).value(content);
  }
  template <class Range>
  JsonWriter& array(std::string_view name, const Range& values) {
    beginArray(name);
    for (const auto& element : values) value(element);
    return endArray();
  }
  /// From pairs of a key and a value.
  template <class Range>
  JsonWriter& object(std::string_view name, const Range& entries) {
    beginObject(name);
    for (const auto& [entryKey, entryValue] : entries) field(entryKey, entryValue);
    return endObject();
  }

  /// What is written so far.
  const std::string& text() const;
  std::string take();

 private:
  struct Output;
  std::unique_ptr<Output, void (*)(Output*)> output_;
};

}  // namespace draino::kube
