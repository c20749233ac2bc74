// Tells from a node's managedFields who has cordoned it.
#pragma once

#include <cstdint>

#include "draino/model/node.hpp"

namespace draino::kube {

class Json;

enum class CordonWriter : std::uint8_t {
  /// No entry has the cordon, or it is the one that the record took over.
  Unknown,
  Draino,
  /// It is not the cordon that the record is about, whatever the record says.
  SomeoneElse,
};

/// `node` is decoded from `object`, which must have come as JSON.
CordonWriter cordonWriterOf(const Json& object, const model::Node& node);

}  // namespace draino::kube
