#include "draino/kube/watch_decoder.hpp"

#include <fmt/core.h>

#include "draino/kube/json.hpp"
#include "draino/model/text.hpp"
#include "list_page.hpp"

namespace draino::kube {
namespace {

/// A rare large event must not pin its buffer for the rest of the watch.
constexpr std::size_t kKeptLineBytes = std::size_t{64} << 10;

void decodeEvent(const Json& event, const Resource& resource, WatchEvents& events) {
  const std::string_view type = event["type"].view();
  const Json object = event["object"].required();
  if (type == "ERROR") {
    const int status = object["code"].int32();
    events.fault = {status, fmt::format("{} (HTTP {})", model::printable(object["message"].view()), status)};
    return;
  }
  std::string resourceVersion = object["metadata"]["resourceVersion"].nonEmptyText();
  if (type != "BOOKMARK") {
    event["type"].expect(type == "ADDED" || type == "MODIFIED" || type == "DELETED", "a known type of event");
    decodeOrStandIn(*events.objects, resource, object);
    events.removed.push_back(type == "DELETED");
  }
  events.resourceVersion = std::move(resourceVersion);
}

}  // namespace

WatchEvents WatchDecoder::feed(std::string_view bytes) {
  WatchEvents events{kind_.newBatch()};
  while (!bytes.empty() && !failed_) {
    const std::size_t newline = bytes.find('\n');
    const std::string_view part = bytes.substr(0, newline);
    if (part.size() > maxEventBytes_ - line_.size()) {
      events.fault = {0, fmt::format("an event is over {} bytes", maxEventBytes_)};
    } else {
      line_ += part;
      if (newline == std::string_view::npos) break;
      bytes.remove_prefix(newline + 1);
      decodeLine(events);
    }
    failed_ = events.fault.has_value();
    line_.clear();
    if (line_.capacity() > kKeptLineBytes) line_.shrink_to_fit();
  }
  return events;
}

void WatchDecoder::decodeLine(WatchEvents& events) {
  if (model::trim(line_).empty()) return;
  try {
    decodeEvent(JsonDocument(line_).root(), kind_.resource, events);
  } catch (const Malformed& malformed) {
    events.fault = {0, fmt::format("malformed event: {}", malformed.what())};
  }
}

}  // namespace draino::kube
