#include "draino/model/share.hpp"

#include <charconv>
#include <cstdint>

#include "draino/model/text.hpp"

namespace draino::model {

Result<Share> parseShare(std::string_view text) {
  std::string_view digits = trim(text);
  const bool percent = digits.ends_with('%');
  if (percent) digits = trim(digits.substr(0, digits.size() - 1));
  std::uint32_t amount = 0;
  const auto [end, fault] = std::from_chars(digits.data(), digits.data() + digits.size(), amount);
  if (fault == std::errc::result_out_of_range) return Error{quote(text) + " is too large"};
  if (fault != std::errc() || end != digits.data() + digits.size()) {
    return Error{quote(text) + " is not a count or a whole percentage, such as 3 or 25%"};
  }
  if (percent && amount > 100) return Error{quote(text) + " is more than 100%"};
  return Share{amount, percent};
}

std::string formatShare(Share share) {
  return std::to_string(share.amount) + (share.percent ? "%" : "");
}

}  // namespace draino::model
