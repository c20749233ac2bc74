#include "draino/model/quantity.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <optional>

namespace draino::model {
namespace {

// Far beyond the length of any text, so that no number of digits makes up for it.
constexpr std::int64_t farthestExponent = 1'000'000'000;
constexpr std::array<std::string_view, 7> binarySuffixes{"", "Ki", "Mi", "Gi", "Ti", "Pi", "Ei"};
constexpr std::array<std::string_view, 10> decimalSuffixes{"n", "u", "m", "", "k", "M", "G", "T", "P", "E"};

/// The factor 1024^kibis * 10^tens.
struct QuantityScale {
  int kibis = 0;
  int tens = 0;
};

std::optional<QuantityScale> readQuantitySuffix(std::string_view suffix) {
  if (const auto* at = std::find(binarySuffixes.begin(), binarySuffixes.end(), suffix); at != binarySuffixes.end()) {
    return QuantityScale{.kibis = static_cast<int>(at - binarySuffixes.begin())};
  }
  if (const auto* at = std::find(decimalSuffixes.begin(), decimalSuffixes.end(), suffix); at != decimalSuffixes.end()) {
    return QuantityScale{.tens = static_cast<int>(at - decimalSuffixes.begin()) * 3 - 9};
  }
  if (suffix.front() != 'e' && suffix.front() != 'E') return std::nullopt;
  suffix.remove_prefix(suffix.substr(1).starts_with('+') && !suffix.substr(1).starts_with("+-") ? 2 : 1);
  std::int64_t exponent = 0;
  const auto [end, failure] = std::from_chars(suffix.data(), suffix.data() + suffix.size(), exponent);
  if (failure != std::errc() || end != suffix.data() + suffix.size()) return std::nullopt;
  return QuantityScale{.tens = static_cast<int>(std::clamp(exponent, -farthestExponent, farthestExponent))};
}

// Long multiplication keeps every digit, so that rounding is exact.
void multiplyDigitsBy1024(std::string& digits) {
  int carry = 0;
  std::for_each(digits.rbegin(), digits.rend(), [&](char& digit) {
    carry += (digit - '0') * 1024;
    digit = static_cast<char>('0' + carry % 10);
    carry /= 10;
  });
  digits.insert(0, std::to_string(carry));
}

/// digits * 10^tens, rounded up.
std::int64_t scaleDigits(std::string_view digits, int tens) {
  const std::size_t dropped = std::min(digits.size(), static_cast<std::size_t>(std::max(-tens, 0)));
  const std::size_t kept = digits.size() - dropped;
  std::int64_t value = 0;
  const auto append = [&](int digit) { value = value > maxAmount / 10 ? maxAmount : value * 10 + digit; };
  for (const char digit : digits.substr(0, kept)) append(digit - '0');
  for (; tens > 0 && value != 0 && value < maxAmount; --tens) append(0);
  if (digits.find_first_not_of('0', kept) != std::string_view::npos) ++value;
  return std::min(value, maxAmount);
}

std::string withoutTrailingZeros(std::string decimal) {
  decimal.erase(decimal.find_last_not_of('0') + 1);
  if (decimal.back() == '.') decimal.pop_back();
  return decimal;
}

}  // namespace

Result<Quantity> parseQuantity(std::string_view text) {
  const std::int64_t sign = text.starts_with('-') ? -1 : 1;
  std::size_t at = text.starts_with('-') || text.starts_with('+') ? 1 : 0;
  std::string digits;
  const auto readDigits = [&] {
    const std::size_t start = at;
    while (at < text.size() && text[at] >= '0' && text[at] <= '9') digits += text[at++];
    return static_cast<int>(at - start);
  };
  readDigits();
  int decimals = 0;
  if (text.substr(at).starts_with('.')) {
    ++at;
    decimals = readDigits();
  }
  if (digits.empty()) return Error{"a quantity starts with a number, as in 250m or 2Gi", 0};
  const auto scale = readQuantitySuffix(text.substr(at));
  if (!scale) return Error{"the quantity has an unknown suffix; use one such as m, k, M, Ki, Mi or Gi", at};
  for (int i = 0; i < scale->kibis; ++i) multiplyDigitsBy1024(digits);
  const int tens = scale->tens - decimals;
  return Quantity{.whole = sign * scaleDigits(digits, tens), .milli = sign * scaleDigits(digits, tens + 3)};
}

std::string formatMilli(std::int64_t milli) {
  const char* sign = milli < 0 ? "-" : "";
  return withoutTrailingZeros(fmt::format("{}{}.{:03}", sign, std::abs(milli / 1000), std::abs(milli % 1000)));
}

std::string formatBytes(std::int64_t bytes) {
  auto value = static_cast<double>(bytes);
  std::size_t suffix = 0;
  for (; value >= 1024; ++suffix) value /= 1024;
  return withoutTrailingZeros(fmt::format("{:.2f}", value)) + std::string(binarySuffixes.at(suffix));
}

}  // namespace draino::model
