// Decodes the reply to a list while it arrives.
#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <string_view>

#include "draino/kube/batch.hpp"
#include "protobuf/protobuf_list.hpp"

namespace draino::kube {

/// Adds the object to the batch, or else its stand-in. Throws Malformed if it can do neither.
void decodeOrStandIn(Batch& batch, const Resource& resource, const Json& object);

/// One reply to a list. It is filled on the transport's thread, and read on the executor afterwards.
struct ListPage {
  explicit ListPage(const AnyKind& kind) : resource(kind.resource), items(kind.newBatch()) {}

  /// Takes the list's metadata, and adds its items.
  void decode(std::string body);
  /// Likewise for as much of a protobuf reply as has come. Returns how many bytes `decode` must not get again.
  std::size_t decodeStart(std::string_view start);
  bool isProtobuf() const { return isProtobuf_; }

  Resource resource;
  std::unique_ptr<Batch> items;
  std::size_t count = 0;
  /// The most of the reply that was in memory at once.
  std::size_t heldBytes = 0;
  std::size_t remaining = 0;
  std::string resourceVersion;
  std::string continueToken;
  std::string error;

 private:
  void decodeJson(std::string& body);
  void takeMetadata(const Json& metadata);

  bool isProtobuf_ = false;
  protobuf::ListReader protobufList_;
};

/// Fills a page from a JSON reply of any length as it arrives, and holds the text of only one object at a time.
class ListSplitter {
 public:
  explicit ListSplitter(ListPage& page) : page_(page) {}

  /// False once the page has an error.
  bool feed(std::string_view bytes);
  void finish();

 private:
  void take(char letter);
  void decodeItem();

  ListPage& page_;
  /// All of the reply but the objects in its `items`.
  std::string envelope_;
  std::string item_;
  int depth_ = 0;
  bool inItems_ = false;
  bool inString_ = false;
  bool escaped_ = false;
};

}  // namespace draino::kube
