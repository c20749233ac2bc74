#include <cstdint>
#include <cstdlib>
#include <string>
#include <string_view>

#include "draino/kube/watch_decoder.hpp"

namespace {

using namespace draino;

/// What a watch would make of the bytes, had they come in pieces of this size.
template <class T>
std::string watchInPieces(std::string_view bytes, std::size_t pieceSize) {
  constexpr std::size_t kSmallEventLimit = 2048;
  kube::WatchDecoder decoder(kube::kindOf<T>(), kSmallEventLimit);
  std::string changes;
  std::string version;
  for (std::size_t offset = 0; offset < bytes.size(); offset += pieceSize) {
    const kube::WatchEvents events = decoder.feed(bytes.substr(offset, pieceSize));
    if (kube::BatchOf<T>::items(*events.objects).size() != events.removed.size()) std::abort();
    for (const bool removed : events.removed) changes += removed ? '-' : '+';
    if (!events.resourceVersion.empty()) version = events.resourceVersion;
    if (events.fault) changes += events.fault->message;
  }
  return changes + version;
}

template <class... Kinds>
bool framingIsIrrelevant(std::string_view bytes) {
  return ((watchInPieces<Kinds>(bytes, bytes.size()) == watchInPieces<Kinds>(bytes, 1 + bytes.size() % 61)) && ...);
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const std::string_view bytes(reinterpret_cast<const char*>(data), size);
  if (!framingIsIrrelevant<model::Node, model::Pod, model::ConfigMap, model::Pdb>(bytes)) std::abort();
  return 0;
}
