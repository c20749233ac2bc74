#include <cstdint>
#include <cstdlib>
#include <string_view>

#include "watch_pieces.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace draino;
  const std::string_view bytes(reinterpret_cast<const char*>(data), size);
  const auto check = [&](const auto& kind) {
    if (!fuzz::framingIsIrrelevant(kind, bytes, false)) std::abort();
  };
  check(kube::kindOf<model::Node>());
  check(kube::kindOf<model::Pod>());
  check(kube::kindOf<model::ConfigMap>());
  check(kube::kindOf<model::Pdb>());
  return 0;
}
