#include <cstdint>
#include <cstdlib>
#include <string_view>

#include "draino/kube/annotations.hpp"

namespace {

/// Whatever is accepted must be readable again once it is written, and must then stay the same.
template <class Decode, class Encode>
bool survivesRewriting(std::string_view text, Decode decode, Encode encode) {
  const auto first = decode(text);
  if (!first) return !first.error().message.empty();
  const auto second = decode(encode(*first));
  if (!second) return false;
  const auto third = decode(encode(*second));
  return third && *third == *second;
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace draino::kube;
  const std::string_view text(reinterpret_cast<const char*>(data), size);
  if (!survivesRewriting(text, decodeRecord, encodeRecord)) std::abort();
  if (!survivesRewriting(text, decodeHandover, encodeHandover)) std::abort();
  if (!survivesRewriting(text, decodeHistory, encodeHistory)) std::abort();
  if (!survivesRewriting(text, decodeDoneWork, encodeDoneWork)) std::abort();
  if (!survivesRewriting(text, decodeTurns, encodeTurns)) std::abort();
  if (!decodeRollControl(encodeRollControl(decodeRollControl(text))).error.empty() && size < 1000) std::abort();
  if (const auto request = decodeRequest(text); request && request->reason.empty()) std::abort();
  if (const auto installation = installationOf(text); installation && installation->name.empty()) std::abort();
  return 0;
}
