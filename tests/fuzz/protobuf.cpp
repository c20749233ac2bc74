#include <cstdint>
#include <cstdlib>
#include <string>
#include <string_view>

#include "draino/kube/supporting.hpp"
#include "informer/list_page.hpp"
#include "watch_pieces.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace draino;
  const std::string_view bytes(reinterpret_cast<const char*>(data), size);
  const auto check = [&](const auto& kind) {
    if (!kind.resource.fields) return;
    if (!fuzz::framingIsIrrelevant(kind, bytes, true)) std::abort();
    kube::ListPage whole(kind);
    whole.decode(std::string(bytes));
    kube::ListPage inTwo(kind);
    inTwo.decode(std::string(bytes.substr(inTwo.decodeStart(bytes.substr(0, bytes.size() / 2)))));
    if (whole.error != inTwo.error || whole.count != inTwo.count) std::abort();
    if (whole.error.empty() && whole.resourceVersion.empty()) std::abort();
  };
  check(kube::kindOf<model::Node>());
  check(kube::kindOf<model::Pod>());
  check(kube::kindOf<model::Heartbeat>());
  for (const model::SupportingApi& api : model::supportingApis) check(kube::supportingKind(api.kind));
  return 0;
}
