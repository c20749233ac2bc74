// Describes which fields of an object are read, in JSON and in protobuf.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

namespace draino::kube {

struct Field;

/// The fields of an object that its decoder reads.
struct Fields {
  const Field* first = nullptr;
  std::size_t count = 0;

  constexpr const Field* begin() const { return first; }
  constexpr const Field* end() const;
  constexpr explicit operator bool() const { return first != nullptr; }
  /// Null if there is none. It looks into inline fields too.
  const Field* find(std::string_view name) const;
};

/// One field, as JSON names it and as protobuf numbers it.
struct Field {
  enum class Type : std::uint8_t {
    Text,
    Integer,
    Flag,
    Time,
    MicroTime,
    TextMap,
    QuantityMap,
    Object,
    /// An object in protobuf, whose fields JSON gives to its holder.
    Inline,
  };

  std::string_view name;
  std::uint32_t number = 0;
  Type type = Type::Text;
  /// Of an object.
  Fields fields;
  bool repeated = false;
};

constexpr const Field* Fields::end() const {
  return first + count;
}

}  // namespace draino::kube
