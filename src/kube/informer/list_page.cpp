#include "informer/list_page.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "decode/decode.hpp"
#include "decode/object_fields.hpp"
#include "draino/kube/list.hpp"
#include "protobuf/protobuf.hpp"

namespace draino::kube {
namespace {

/// The server's count of what is still to come is trusted this far.
constexpr int kMaxReservedObjects = 200'000;

bool isJsonSpace(char letter) {
  return letter == ' ' || letter == '\n' || letter == '\r' || letter == '\t';
}

}  // namespace

void decodeOrStandIn(Batch& batch, const Resource& resource, const Json& object) {
  try {
    decodeInto(batch, resource, object);
  } catch (const Malformed& malformed) {
    const auto added = tryDecode([&] { return batch.addStandIn(object.describedBy(resource.fields)); });
    if (!added || !*added) throw;
    if (batch.unreadable.empty()) batch.unreadable = malformed.what();
  }
}

void ListPage::decode(std::string body) {
  decodeStart(body);
  if (!error.empty()) return;
  try {
    if (!isProtobuf_) return decodeJson(body);
    protobufList_.expectEnd();
    if (resourceVersion.empty()) throw Malformed("resourceVersion is missing");
  } catch (const Malformed& malformed) {
    error = malformed.what();
  }
}

std::size_t ListPage::decodeStart(std::string_view start) {
  heldBytes = std::max(heldBytes, start.size());
  isProtobuf_ = isProtobuf_ || protobuf::isEncoded(start);
  if (!error.empty() || !isProtobuf_) return 0;
  const auto onMetadata = [&](std::string_view message) {
    takeMetadata(protobuf::Document(message, listMetadataFields()).root());
  };
  const auto onItem = [&](std::string_view message) {
    decodeOrStandIn(*items, resource, protobuf::Document(message, resource.fields).root());
    ++count;
  };
  const auto taken = tryDecode([&] { return protobufList_.read(start, resource.kind, onMetadata, onItem); });
  if (!taken) error = taken.error().message;
  return taken ? *taken : 0;
}

void ListPage::decodeJson(std::string& body) {
  const JsonDocument document(body);
  const Json root = document.root();
  // Some other JSON must not pass for an empty list.
  if (!root.has("items")) throw Malformed("the reply is not a list");
  takeMetadata(root["metadata"].describedBy(listMetadataFields()));
  count += root["items"].size();
  root["items"].forEach([&](const Json& object) { decodeOrStandIn(*items, resource, object); });
}

void ListPage::takeMetadata(const Json& metadata) {
  resourceVersion = metadata["resourceVersion"].nonEmptyText();
  continueToken = metadata["continue"].text();
  remaining = static_cast<std::size_t>(std::clamp(metadata["remainingItemCount"].int32(), 0, kMaxReservedObjects));
}

bool ListSplitter::feed(std::string_view bytes) {
  for (const char letter : bytes) {
    if (!page_.error.empty()) break;
    take(letter);
    if (item_.size() + envelope_.size() > kMaxObjectBytes) {
      page_.error = fmt::format("an object is over {} bytes", kMaxObjectBytes);
    }
  }
  return page_.error.empty();
}

void ListSplitter::take(char letter) {
  constexpr int kAmongItems = 2;
  const bool amongItems = inItems_ && depth_ == kAmongItems;
  if (!inString_ && (isJsonSpace(letter) || (amongItems && letter == ','))) return;
  const bool inItem = !item_.empty() || (amongItems && !inString_ && letter == '{');
  (inItem ? item_ : envelope_) += letter;
  if (inString_) {
    inString_ = escaped_ || letter != '"';
    escaped_ = !escaped_ && letter == '\\';
  } else if (letter == '"') {
    inString_ = true;
  } else if (letter == '{' || letter == '[') {
    if (++depth_ == kAmongItems) inItems_ = envelope_.ends_with(R"("items":[)");
  } else if ((letter == '}' || letter == ']') && --depth_ == kAmongItems && inItem) {
    decodeItem();
  }
}

void ListSplitter::decodeItem() {
  try {
    decodeOrStandIn(*page_.items, page_.resource, JsonDocument(item_).root());
    ++page_.count;
  } catch (const Malformed& malformed) {
    page_.error = malformed.what();
  }
  item_.clear();
}

void ListSplitter::finish() {
  if (page_.error.empty()) page_.decode(std::move(envelope_));
}

}  // namespace draino::kube
