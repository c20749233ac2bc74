#include "draino/model/uid.hpp"

namespace draino::model {
namespace {

constexpr std::string_view kUuidForm = "xxxxxxxx-xxxx-xxxx-xxxx-xxxxxxxxxxxx";
constexpr std::string_view kHexDigits = "0123456789abcdef";
constexpr std::size_t kDigitsPerHalf = 16;

/// Zero for any other text.
std::array<std::uint64_t, 2> parseUuid(std::string_view text) {
  std::array<std::uint64_t, 2> halves{};
  if (text.size() != kUuidForm.size()) return {};
  for (std::size_t at = 0, digits = 0; at < text.size(); ++at) {
    const char letter = text[at];
    if (kUuidForm[at] == '-') {
      if (letter != '-') return {};
      continue;
    }
    if ((letter < '0' || letter > '9') && (letter < 'a' || letter > 'f')) return {};
    std::uint64_t& half = halves.at(digits++ / kDigitsPerHalf);
    half = half << 4 | static_cast<std::uint64_t>(letter <= '9' ? letter - '0' : letter - 'a' + 10);
  }
  return halves;
}

}  // namespace

Uid::Uid(std::string_view text) : uuid_(parseUuid(text)) {
  if (isEmpty() && !text.empty()) otherText_ = Shared(std::string(text));
}

std::string Uid::text() const {
  if (otherText_) return *otherText_;
  if (isEmpty()) return {};
  std::string text(kUuidForm);
  std::size_t digits = 0;
  for (char& letter : text) {
    if (letter == '-') continue;
    letter = kHexDigits[uuid_.at(digits / kDigitsPerHalf) >> (60 - digits % kDigitsPerHalf * 4) & 15];
    ++digits;
  }
  return text;
}

std::strong_ordering Uid::compareTexts(const Uid& other) const {
  return otherText_ && other.otherText_ ? *otherText_ <=> *other.otherText_ : text() <=> other.text();
}

}  // namespace draino::model
