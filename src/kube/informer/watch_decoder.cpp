#include "draino/kube/watch_decoder.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "decode/object_fields.hpp"
#include "draino/kube/json.hpp"
#include "draino/model/text.hpp"
#include "informer/list_page.hpp"
#include "protobuf/protobuf.hpp"

namespace draino::kube {
namespace {

/// A rare large event must not pin its buffer for the rest of the watch.
constexpr std::size_t kKeptEventBytes = std::size_t{64} << 10;
constexpr std::size_t kFrameLengthBytes = 4;

void decodeEvent(std::string_view type, const Json& object, const Resource& resource, WatchEvents& events) {
  if (type == "ERROR") {
    const Json failure = object.describedBy(statusFields());
    const int status = failure["code"].int32();
    events.fault = {status, fmt::format("{} (HTTP {})", model::printable(failure["message"].view()), status)};
    return;
  }
  std::string resourceVersion = object["metadata"]["resourceVersion"].nonEmptyText();
  if (type != "BOOKMARK") {
    if (type != "ADDED" && type != "MODIFIED" && type != "DELETED") {
      throw Malformed(type.empty() ? "type is missing" : "type is not a known type of event");
    }
    decodeOrStandIn(*events.objects, resource, object);
    events.removed.push_back(type == "DELETED");
  }
  events.resourceVersion = std::move(resourceVersion);
}

void decodeFrame(std::string_view frame, const Resource& resource, WatchEvents& events) {
  const protobuf::Event event(frame);
  const protobuf::Envelope object(event.object);
  const bool failure = event.type == "ERROR";
  // The numbers of another kind's fields would be read as this one's.
  if (object.kind != (failure ? "Status" : resource.kind)) throw Malformed("its object is of another kind");
  const protobuf::Document document(object.message, failure ? statusFields() : resource.fields);
  decodeEvent(event.type, document.root(), resource, events);
}

WatchEvents::Fault oversizedEvent(std::size_t limit) {
  return {0, fmt::format("an event is over {} bytes", limit)};
}

}  // namespace

WatchEvents WatchDecoder::feed(std::string_view bytes) {
  WatchEvents events{kind_.newBatch()};
  while (!bytes.empty() && !failed_) {
    try {
      protobuf_ ? takeFrame(bytes, events) : takeLine(bytes, events);
    } catch (const Malformed& malformed) {
      events.fault = {0, fmt::format("malformed event: {}", malformed.what())};
    }
    failed_ = events.fault.has_value();
    if (failed_) unfinished_.clear();
    if (unfinished_.empty() && unfinished_.capacity() > kKeptEventBytes) unfinished_.shrink_to_fit();
  }
  return events;
}

void WatchDecoder::takeLine(std::string_view& bytes, WatchEvents& events) {
  const std::string_view part = bytes.substr(0, bytes.find('\n'));
  if (part.size() > maxEventBytes_ - unfinished_.size()) {
    events.fault = oversizedEvent(maxEventBytes_);
    return;
  }
  unfinished_ += part;
  bytes.remove_prefix(part.size());
  if (bytes.empty()) return;
  bytes.remove_prefix(1);
  if (!model::trim(unfinished_).empty()) {
    const JsonDocument event(unfinished_);
    decodeEvent(event.root()["type"].view(), event.root()["object"].required(), kind_.resource, events);
  }
  unfinished_.clear();
}

void WatchDecoder::takeFrame(std::string_view& bytes, WatchEvents& events) {
  const auto gather = [&](std::size_t total) {
    const std::string_view part = bytes.substr(0, total - std::min(total, unfinished_.size()));
    unfinished_ += part;
    bytes.remove_prefix(part.size());
    return unfinished_.size() >= total;
  };
  if (!gather(kFrameLengthBytes)) return;
  std::size_t length = 0;
  for (std::size_t at = 0; at < kFrameLengthBytes; ++at)
    length = length << 8 | static_cast<unsigned char>(unfinished_[at]);
  if (length > maxEventBytes_) {
    events.fault = oversizedEvent(maxEventBytes_);
    return;
  }
  if (!gather(kFrameLengthBytes + length)) return;
  decodeFrame(std::string_view(unfinished_).substr(kFrameLengthBytes), kind_.resource, events);
  unfinished_.clear();
}

}  // namespace draino::kube
