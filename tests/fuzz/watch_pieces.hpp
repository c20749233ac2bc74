#pragma once

#include <cstdlib>
#include <string>
#include <string_view>

#include "draino/kube/watch_decoder.hpp"

namespace draino::fuzz {

/// What a watch would make of the bytes, had they come in pieces of this size.
template <class T>
std::string watchInPieces(const kube::Kind<T>& kind, std::string_view bytes, bool protobuf, std::size_t pieceSize) {
  constexpr std::size_t kSmallEventLimit = 4096;
  kube::WatchDecoder decoder(kind, kSmallEventLimit);
  if (protobuf) decoder.expectProtobuf();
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

template <class T>
bool framingIsIrrelevant(const kube::Kind<T>& kind, std::string_view bytes, bool protobuf) {
  return watchInPieces(kind, bytes, protobuf, bytes.size()) ==
         watchInPieces(kind, bytes, protobuf, 1 + bytes.size() % 61);
}

}  // namespace draino::fuzz
