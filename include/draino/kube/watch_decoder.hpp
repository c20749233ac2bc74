// Turns the bytes of a watch into events.
#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "draino/kube/list.hpp"

namespace draino::kube {

inline constexpr std::size_t kMaxEventBytes = kMaxObjectBytes;

/// What a piece of a watch's reply completed.
struct WatchEvents {
  struct Fault {
    /// Of an ERROR event. Zero for an event that could not be read.
    int status = 0;
    std::string message;
  };

  std::unique_ptr<Batch> objects;
  /// One for each object.
  std::vector<bool> removed;
  /// Of the last event, bookmarks included. Empty if there was none.
  std::string resourceVersion;
  /// Comes after the objects, and ends the watch.
  std::optional<Fault> fault;
};

/// Splits a watch's reply into events, and decodes them: JSON has one a line, and protobuf has each after its length.
/// It ignores all that follows a fault.
class WatchDecoder {
 public:
  explicit WatchDecoder(AnyKind kind, std::size_t maxEventBytes = kMaxEventBytes)
      : kind_(std::move(kind)), maxEventBytes_(maxEventBytes) {}

  /// Before the first bytes.
  void expectProtobuf() { protobuf_ = true; }
  WatchEvents feed(std::string_view bytes);
  /// Whether an event has begun and not ended.
  bool midEvent() const { return !unfinished_.empty(); }

 private:
  /// Each takes up to one event from the start of `bytes`, and throws Malformed.
  void takeLine(std::string_view& bytes, WatchEvents& events);
  void takeFrame(std::string_view& bytes, WatchEvents& events);

  AnyKind kind_;
  std::size_t maxEventBytes_;
  std::string unfinished_;
  bool protobuf_ = false;
  bool failed_ = false;
};

}  // namespace draino::kube
