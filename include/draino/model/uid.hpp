// An object's UID, stored compactly.
#pragma once

#include <array>
#include <compare>
#include <cstdint>
#include <string>
#include <string_view>

#include "draino/model/shared.hpp"

namespace draino::model {

/// A UID that reads and sorts as its text. A UUID, which is what the API server gives, takes no memory of its own.
class Uid {
 public:
  Uid() = default;
  Uid(std::string_view text);
  Uid(const std::string& text) : Uid(std::string_view(text)) {}
  Uid(const char* text) : Uid(std::string_view(text)) {}

  std::string text() const;
  operator std::string() const { return text(); }

  bool operator==(const Uid& other) const { return std::is_eq(*this <=> other); }
  std::strong_ordering operator<=>(const Uid& other) const {
    return otherText_ || other.otherText_ || isEmpty() || other.isEmpty() ? compareTexts(other) : uuid_ <=> other.uuid_;
  }

 private:
  bool isEmpty() const { return uuid_[0] == 0 && uuid_[1] == 0 && !otherText_; }
  std::strong_ordering compareTexts(const Uid& other) const;

  /// Zero unless it is a UUID in lower case.
  std::array<std::uint64_t, 2> uuid_{};
  Shared<std::string> otherText_;
};

}  // namespace draino::model
