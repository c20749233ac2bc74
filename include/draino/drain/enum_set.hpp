// A set of an enum's values, for the columns of constant tables.
#pragma once

#include <compare>
#include <cstdint>
#include <initializer_list>

namespace draino::drain {

template <class Enum>
class EnumSet {
 public:
  constexpr EnumSet() = default;
  constexpr EnumSet(std::initializer_list<Enum> values) {
    for (const Enum value : values) add(value);
  }

  /// It also has every value that the enum gains later.
  static constexpr EnumSet allBut(EnumSet values) {
    values.bits_ = ~values.bits_;
    return values;
  }

  constexpr void add(Enum value, bool applies = true) { bits_ |= applies ? bit(value) : 0; }
  constexpr void remove(Enum value) { bits_ &= ~bit(value); }
  constexpr bool has(Enum value) const { return (bits_ & bit(value)) != 0; }
  constexpr bool hasAny(EnumSet values) const { return (bits_ & values.bits_) != 0; }
  constexpr bool empty() const { return bits_ == 0; }
  constexpr auto operator<=>(const EnumSet&) const = default;

 private:
  static constexpr std::uint64_t bit(Enum value) { return std::uint64_t{1} << static_cast<unsigned>(value); }

  std::uint64_t bits_ = 0;
};

}  // namespace draino::drain
