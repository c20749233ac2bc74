#include <cstdint>
#include <cstdlib>
#include <string>

#include "draino/capacity/device_selector.hpp"

/// A device selector that is accepted can be evaluated, and its negation gives the opposite answer.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace draino;
  static const model::Device device{.attributes = {{"a", "model", std::string("big")},
                                                   {"a", "numa", std::int64_t{1}},
                                                   {"a", "ecc", true},
                                                   {"a", "fw", model::Version{"1.10.0"}}},
                                    .capacity = {{"a", "memory", model::Quantity{.whole = 16, .milli = 16000}}}};
  const std::string text(reinterpret_cast<const char*>(data), size);
  const auto selector = capacity::DeviceSelector::parse(text);
  if (!selector) {
    if (selector.error().offset > size) std::abort();
    return 0;
  }
  const auto answer = selector->matches("a", device);
  // The negation may be too long or too deep.
  if (const auto negation = capacity::DeviceSelector::parse("!(" + text + ")")) {
    const auto opposite = negation->matches("a", device);
    if (answer ? opposite != !*answer : opposite.has_value()) std::abort();
  }
  return 0;
}
