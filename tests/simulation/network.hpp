#pragma once

#include <deque>
#include <memory>

#include "api_server.hpp"

namespace draino::sim {

/// One replica's way to the API server. It injects the weather's faults, and keeps track of what it has delivered.
class Network final : public kube::Transport {
 public:
  /// Replies are delivered on `executor`, so a frozen process gets none.
  Network(Stage& stage, ApiServer& server, kube::Executor& executor, Sender self)
      : stage_(stage), server_(server), executor_(executor), self_(std::move(self)) {}

  std::unique_ptr<kube::Exchange> send(kube::HttpRequest request, kube::HttpReceiver receiver) override;
  void dropIdleConnections() override {}

  /// Called as a node's patch or an eviction leaves.
  std::function<void()> onAction;

 private:
  class Call;
  class Watch;

  Sender sender();
  void delivered(const std::string& resource, Version version);

  Stage& stage_;
  ApiServer& server_;
  kube::Executor& executor_;
  Sender self_;
  /// When each version of ConfigMaps that may still be unread was delivered.
  std::deque<std::pair<Instant, Version>> freshConfigMaps_;
};

}  // namespace draino::sim
