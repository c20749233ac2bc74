#include <cstdint>
#include <cstdlib>
#include <string_view>

#include "draino/model/selector.hpp"

/// An accepted selector is never empty, and is read back from its written form.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace draino::model;
  const auto selector = parseSelector({reinterpret_cast<const char*>(data), size});
  if (!selector) {
    if (selector.error().offset > size) std::abort();
    return 0;
  }
  if (selector->requirements.empty() || *parseSelector(formatSelector(*selector)) != *selector) std::abort();
  selector->matches({{"pool", "a"}, {"cores", "8"}});
  return 0;
}
