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

/// Splits a watch's reply into events, one a line, and decodes them. It ignores all that follows a fault.
class WatchDecoder {
 public:
  explicit WatchDecoder(AnyKind kind, std::size_t maxEventBytes = kMaxEventBytes)
      : kind_(std::move(kind)), maxEventBytes_(maxEventBytes) {}

  WatchEvents feed(std::string_view bytes);
  /// Whether an event has begun and not ended.
  bool midEvent() const { return !line_.empty(); }

 private:
  void decodeLine(WatchEvents& events);

  AnyKind kind_;
  std::size_t maxEventBytes_;
  std::string line_;
  bool failed_ = false;
};

}  // namespace draino::kube
