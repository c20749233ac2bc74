// Reads untrusted JSON.
#pragma once

#include <rapidjson/document.h>

#include <cassert>
#include <cstdint>
#include <optional>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include "draino/kube/fields.hpp"
#include "draino/model/labels.hpp"
#include "draino/model/result.hpp"
#include "draino/model/time.hpp"

namespace draino::kube {

/// Above the API server's own 10,000: whoever may write an object can nest its managedFields that deep.
inline constexpr int kMaxJsonDepth = 16'384;

/// Thrown by the decoders. It never leaves the module that decodes: see tryDecode.
class Malformed : public std::runtime_error {
 public:
  explicit Malformed(const std::string& message, std::size_t offset = 0) : runtime_error(message), offset_(offset) {}
  model::Error error() const { return {what(), offset_}; }

 private:
  std::size_t offset_;
};

template <class Decode>
model::Result<std::invoke_result_t<Decode>> tryDecode(Decode decode) {
  try {
    return decode();
  } catch (const Malformed& malformed) {
    return malformed.error();
  }
}

/// A checked view of a value. One that is absent or null reads as empty; one of the wrong type throws Malformed.
class Json {
 public:
  Json(const rapidjson::Value* value, std::string_view name)
      : value_(value != nullptr && !value->IsNull() ? value : nullptr), name_(name) {}

  explicit operator bool() const { return value_ != nullptr; }
  Json operator[](std::string_view key) const { return child(member(key), key); }
  /// The same value. While assertions are on, reading anything of it but these fields fails one.
  Json describedBy([[maybe_unused]] Fields fields) const {
    Json described = *this;
#ifndef NDEBUG
    described.fields_ = fields;
#endif
    return described;
  }
  /// True for a null member too.
  bool has(std::string_view key) const { return member(key) != nullptr; }
  /// Throws if absent.
  Json required() const;

  std::string_view view() const;
  std::string text() const { return std::string(view()); }
  /// Throws if absent or empty.
  std::string nonEmptyText() const;
  /// A string, or a number as text: a quantity may be either.
  std::string scalarText() const;
  bool flag() const;
  std::int64_t integer(std::int64_t fallback = 0) const;
  /// Clamped, as is seconds(): a value that the API server accepted must not make its object unreadable.
  std::int32_t int32(std::int32_t fallback = 0) const;
  model::Duration seconds(std::int32_t fallback = 0) const;
  /// Empty if it does not parse, for the same reason.
  std::optional<model::WallTime> time() const;
  std::vector<std::string> texts() const;
  /// The members whose key is kept; all, by default.
  model::Labels labels(bool (*keep)(std::string_view key) = nullptr) const;

  std::size_t size() const;
  template <class Visit>
  void forEach(Visit visit) const {
    for (std::size_t index = 0, count = size(); index < count; ++index) {
      visit(Json(value_->Begin() + index, name_).describedBy(fields_));
    }
  }
  template <class Decode>
  auto map(Decode decode) const {
    std::vector<std::invoke_result_t<Decode, const Json&>> decoded;
    decoded.reserve(size());
    forEach([&](const Json& element) { decoded.push_back(decode(element)); });
    return decoded;
  }
  std::size_t memberCount() const { return members().size(); }
  template <class Visit>
  void forEachMember(Visit visit) const {
    for (const auto& entry : members()) {
      const std::string_view key(entry.name.GetString(), entry.name.GetStringLength());
      visit(key, Json(&entry.value, key).describedBy(fieldsOf(key)));
    }
  }

  /// Throws, saying that this value is not `wanted`, unless `holds`.
  void expect(bool holds, std::string_view wanted) const {
    if (!holds) refuse(wanted);
  }

 private:
  std::span<const rapidjson::Value::Member> members() const;
  const rapidjson::Value* member(std::string_view key) const;
  Fields fieldsOf(std::string_view key) const {
    const Field* field = fields_ ? fields_.find(key) : nullptr;
    return field == nullptr ? Fields{} : field->fields;
  }
  Json child(const rapidjson::Value* value, std::string_view key) const {
    assert((!fields_ || fields_.find(key) != nullptr) && "the field must be listed in object_fields.cpp");
    return Json(value, key).describedBy(fieldsOf(key));
  }
  [[noreturn]] void refuse(std::string_view wanted) const;

  const rapidjson::Value* value_;
  std::string_view name_;
  Fields fields_;
};

/// Parses in place: the text is overwritten, and must outlive the document. Throws Malformed.
class JsonDocument {
 public:
  /// The whole text must be one value.
  explicit JsonDocument(std::string& text);
  /// Parses the value at `offset`, and moves `offset` past it and the white space after it.
  JsonDocument(std::string& text, std::size_t& offset);

  Json root() const { return {&document_, "the document"}; }

 private:
  std::size_t parse(std::string& text, std::size_t offset);

  rapidjson::Document document_;
};

/// Runs `decode` on the root of `text`.
template <class Decode>
auto decodeText(std::string text, Decode decode) {
  return tryDecode([&] { return decode(JsonDocument(text).root()); });
}

}  // namespace draino::kube
