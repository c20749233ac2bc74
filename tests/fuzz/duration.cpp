#include <cstdint>
#include <cstdlib>
#include <string_view>

#include "draino/model/share.hpp"
#include "draino/model/time.hpp"

/// Durations, timestamps and shares: whatever is accepted is read back from its written form.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace draino::model;
  const std::string_view text(reinterpret_cast<const char*>(data), size);
  if (const auto duration = parseDuration(text)) {
    if (*duration < Duration::zero() || *parseDuration(formatDuration(*duration)) != *duration) std::abort();
  } else if (duration.error().offset > size) {
    std::abort();
  }
  // An offset can carry a time in the first or last year out of the four digits that RFC 3339 has.
  if (const auto time = parseTimestamp(text); time && !text.starts_with("0000") && !text.starts_with("9999")) {
    if (parseTimestamp(formatPreciseTimestamp(*time)) != time) std::abort();
  }
  if (const auto share = parseShare(text); share && *parseShare(formatShare(*share)) != *share) std::abort();
  return 0;
}
