// Tells the admin's webhook of changes to nodes.
#pragma once

#include <condition_variable>
#include <cstdint>
#include <mutex>
#include <optional>
#include <string>
#include <thread>

#include "draino/drain/actions.hpp"
#include "draino/kube/fair_queue.hpp"
#include "json_log.hpp"
#include "web_client.hpp"

namespace draino::service {

struct WebhookCounts {
  std::uint64_t delivered = 0;
  /// Attempts, of which a message may take many.
  std::uint64_t failed = 0;
  std::uint64_t dropped = 0;
  std::uint64_t waiting = 0;
};

/// Posts each change of a node's state, from a thread of its own. Tenants take turns, and each one's messages stay in
/// order. A message is tried until it is taken, so it may arrive twice.
class Webhook {
 public:
  /// Reads the file, as each attempt does anew, so that the Secret can be rotated.
  static model::Result<std::string> readAddress(const std::string& file);

  Webhook(std::string addressFile, JsonLog& log);
  /// First sends what waits, until an attempt fails.
  ~Webhook();

  /// Safe from any thread, and waits for no reply.
  void send(const drain::StateChange& change, model::WallTime time);
  WebhookCounts counts() const;

 private:
  struct Message {
    std::string tenant;
    std::string json;
    std::chrono::steady_clock::time_point expiresAt;
  };

  void work(const std::stop_token& stop);
  WebReply attempt(const std::string& json);
  void report(const std::string& problem);

  const std::string addressFile_;
  JsonLog& log_;
  // These three are the thread's own.
  std::string address_;
  std::optional<WebClient> client_;
  std::string lastProblem_;

  mutable std::mutex mutex_;
  std::condition_variable_any changed_;
  kube::FairQueue<Message> queue_;
  WebhookCounts counts_;
  /// Last, so that it is stopped before what it uses goes.
  std::jthread thread_;
};

/// The body of a POST.
std::string webhookMessage(const drain::StateChange& change, model::WallTime time);

}  // namespace draino::service
