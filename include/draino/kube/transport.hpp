// The interface through which HTTP requests go out, which tests can replace.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "draino/model/time.hpp"

namespace draino::kube {

struct HttpRequest {
  std::string method;
  /// Path and query, percent-encoded, relative to the server's address.
  std::string target;
  std::string contentType;
  std::string body;
  /// The server may compress the reply, unless the kubeconfig forbids it. The transport does not inflate it.
  bool acceptsGzip = false;
  /// The server may answer in protobuf, or else in JSON.
  bool acceptsProtobuf = false;
  /// Further headers, by name and value. A name may repeat, and each then has a line of its own.
  std::vector<std::pair<std::string, std::string>> headers;
};

struct HttpHead {
  int status = 0;
  model::Duration retryAfter{};
  bool gzipped = false;
  /// The server is known to have accepted the credential, so a 401 is an admission webhook's.
  bool authenticated = false;
  bool protobuf = false;
};

/// How an exchange ended.
struct HttpEnd {
  enum class Kind : std::uint8_t {
    /// The whole reply arrived.
    Complete,
    /// The server certainly got no request: no credential, no route, a refused connection or a failed handshake.
    NotSent,
    /// Cut at some point after the request may have been sent.
    Cut,
  };

  Kind kind = Kind::Complete;
  /// The cause, on one line. Never holds a credential.
  std::string message;
};

/// Called on the transport's threads, one call at a time and never from inside send(): `head` at most once, `data`
/// any number of times, then `end` once. None may block.
struct HttpReceiver {
  std::function<void(HttpHead)> head;
  /// Returns false to stop the reading until Exchange::resume().
  std::function<bool(std::string_view)> data;
  std::function<void(HttpEnd)> end;
};

/// A request under way. Destroying it abandons the request and closes its connection; a callback that is already
/// running on another thread finishes first, and none starts afterwards. Do not destroy it from its own callbacks.
class Exchange {
 public:
  virtual ~Exchange() = default;
  /// Safe from any thread, even before `data` has returned false: that pause then ends at once.
  virtual void resume() = 0;
};

/// Authenticated HTTP to one API server. Thread-safe. It keeps no deadlines and follows no redirects; a request may
/// reach the server twice, so every write must be safe to repeat.
class Transport {
 public:
  virtual ~Transport() = default;
  virtual std::unique_ptr<Exchange> send(HttpRequest request, HttpReceiver receiver) = 0;
  /// Forgets pooled connections, since one that went mute suggests that the others did too.
  virtual void dropIdleConnections() = 0;
};

}  // namespace draino::kube
