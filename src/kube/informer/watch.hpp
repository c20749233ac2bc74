// Runs one watch request, for an informer.
#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <memory>
#include <string>

#include "draino/kube/list.hpp"
#include "draino/kube/watch_decoder.hpp"

namespace draino::kube {

struct WatchEnd {
  enum class Kind : std::uint8_t {
    /// The server ended it in good order.
    Closed,
    /// Another watch from the last version will do.
    Broken,
    /// Only a new list will do.
    Unusable,
  };

  Kind kind = Kind::Closed;
  std::string cause;
  int status = 0;
  model::Duration retryAfter{};
};

/// One watch request. It decodes on the transport's threads, and stops reading while the executor is behind.
class Watch {
 public:
  /// Called on the executor. Each may destroy the watch.
  struct Listener {
    std::function<void()> opened;
    std::function<void(WatchEvents&)> events;
    std::function<void(const WatchEnd&)> ended;
  };

  Watch(Client& client, const AnyKind& kind, const Scope& scope, const std::string& fromVersion,
        std::chrono::seconds length, Listener listener);

 private:
  class Reader;

  void onHead(int status);
  void onEvents(WatchEvents& events, std::size_t bytes);
  void giveUpAt(model::Instant deadline);
  void report(int status);
  void end(const WatchEnd& end);

  Client& client_;
  std::string_view resource_;
  Listener listener_;
  model::Instant sentAt_;
  std::chrono::seconds length_;
  bool reported_ = false;
  Timer deadline_;
  Lifetime lifetime_;
  std::shared_ptr<Reader> reader_;
  std::unique_ptr<Exchange> exchange_;
};

}  // namespace draino::kube
