// Reads a protobuf object into the tree that its JSON would give.
#pragma once

#include <array>
#include <cstddef>
#include <string_view>

#include "draino/kube/fields.hpp"
#include "draino/kube/json.hpp"

/// Kubernetes' protobuf encoding. All that reads it throws Malformed.
namespace draino::kube::protobuf {

/// Whether a reply starts with the encoding's magic number, which no JSON does.
bool isEncoded(std::string_view body);

/// A whole reply, or the object of an event.
struct Envelope {
  explicit Envelope(std::string_view encoded);

  std::string_view kind;
  std::string_view message;
};

/// One frame of a watch.
struct Event {
  explicit Event(std::string_view frame);

  std::string_view type;
  std::string_view object;
};

/// The given fields of a message, as the server would have written them in JSON. It points into the message.
class Document {
 public:
  Document(std::string_view message, Fields fields);

  Json root() const { return {&document_, "the document"}; }

 private:
  /// Enough for a usual pod.
  alignas(std::max_align_t) std::array<char, std::size_t{16} << 10> room_;
  rapidjson::MemoryPoolAllocator<> allocator_;
  rapidjson::Document document_;
};

}  // namespace draino::kube::protobuf
