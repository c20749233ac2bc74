#include "draino/model/quantity.hpp"

#include <cstdint>
#include <cstdlib>
#include <string_view>

/// The two scales of a quantity agree, and its written form reads back.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace draino::model;
  const auto quantity = parseQuantity({reinterpret_cast<const char*>(data), size});
  if (!quantity) {
    if (quantity.error().offset > size) std::abort();
    return 0;
  }
  const std::int64_t whole = std::abs(quantity->whole);
  const std::int64_t milli = std::abs(quantity->milli);
  if (whole > maxAmount || milli > maxAmount) std::abort();
  if (milli < maxAmount && (milli + 999) / 1000 != whole) std::abort();
  if (parseQuantity(formatMilli(quantity->milli))->milli != quantity->milli) std::abort();
  if (!parseQuantity(formatBytes(whole))) std::abort();
  return 0;
}
