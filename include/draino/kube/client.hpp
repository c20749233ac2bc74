// Sends requests to the API server, within limits on rate and concurrency.
#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "draino/kube/executor.hpp"
#include "draino/kube/transport.hpp"

namespace draino::kube {

/// Each has its own slots and queue, and a tenth of the rate. The rest of the rate goes to the earlier ones first.
enum class Priority : std::uint8_t { Urgent, Read, Eviction, Status, Event };

/// Asked on the executor just before a request is sent. It must not call the client.
using StillWanted = std::function<bool()>;

struct Request {
  /// As RBAC spells them, such as `create` and `pods/eviction`.
  std::string verb;
  std::string resource;
  HttpRequest http;
  Priority priority = Priority::Read;
  /// Sent as `timeout=`. The client gives up a tenth later. Time in the queue does not count.
  model::Duration timeout = std::chrono::seconds(15);
  std::size_t maxReplyBytes = std::size_t{16} << 20;
  StillWanted stillWanted;
  /// If set, takes the body of a 2xx reply on the transport's thread, in place of Reply::body.
  std::function<void(std::string)> digest;
  /// Whose request this is. Namespaces take turns within a priority; requests without one do so by verb and resource.
  std::string ns;
  /// If set, is shown the start of a long 2xx reply on the transport's thread, now and then while it arrives. It
  /// returns how many bytes it has taken, which `digest` does not get and `maxReplyBytes` does not count.
  std::function<std::size_t(std::string_view)> digestStart;
};

struct Reply {
  enum class Kind : std::uint8_t {
    /// A whole reply, of any status.
    Answered,
    /// No connection, or a full queue.
    NotSent,
    /// `stillWanted` said no.
    Withdrawn,
    /// Timed out or cut: the server may have acted.
    Lost,
    /// Past `maxReplyBytes`.
    TooLarge,
  };

  Kind kind = Kind::Answered;
  /// Zero unless Answered.
  int status = 0;
  /// Of a failure, only the first 128 KiB.
  std::string body;
  model::Duration retryAfter{};
  /// Unless ok(): one line that names the verb, the resource and the cause.
  std::string message;
  /// An admission webhook said no. It chooses the status and the body, so they do not mean what they usually do.
  bool denied = false;

  bool ok() const { return status >= 200 && status < 300; }
};

/// One request that went to the transport. A watch is reported when its reply starts.
struct Observation {
  std::string_view verb;
  std::string_view resource;
  /// Zero if there was no whole reply.
  int status = 0;
  model::Duration took{};
};
using Observer = std::function<void(const Observation&)>;

struct ClientOptions {
  /// Requests a second; zero or less is no limit. Watches don't count.
  double qps = 200;
  int burst = 400;
  /// Of Urgent requests. Each other priority has a fixed number of slots.
  std::size_t maxInFlight = 32;
  /// Of each of Eviction, Status and Event. Urgent and Read may have four times as many, for their one for each node.
  std::size_t maxQueued = 4096;
  /// Called on the executor.
  Observer observer;
  /// Lets the server compress large replies. That suits a slow link, and costs the server more than the reply itself.
  bool acceptsGzip = true;
  /// If set, takes the place of each request's own timeout. Watches keep theirs.
  std::optional<model::Duration> requestTimeout;
};

/// Sends requests within the limits. Like everything in this module, it is made, used and destroyed on its executor (or
/// while that is not running), may be destroyed at any time, and calls nothing back afterwards.
class Client {
 public:
  using Callback = std::function<void(Reply)>;

  /// The executor and the transport must outlive the client, and the client all that is built on it.
  Client(Executor& executor, Transport& transport, ClientOptions options = {});
  ~Client();

  /// Calls `done` once, on the executor, never from inside send(). The server's own 429 pauses the request's priority
  /// for Retry-After, and the request is tried three times; but Urgent ones and evictions are answered at once, since
  /// their sender decides anew.
  void send(Request request, Callback done);

  Executor& executor() const;
  Transport& transport() const;
  void observe(const Observation& observation) const;

 private:
  class Impl;
  std::unique_ptr<Impl> impl_;
};

/// Text as one segment of a path, or one value of a query.
std::string percentEncode(std::string_view text);

}  // namespace draino::kube
