// What lies between a replica and the API server.
#pragma once

#include <deque>
#include <memory>

#include "api_server.hpp"

namespace draino::sim {

/// One replica's way to the API server. It injects the weather's faults, and keeps track of what it has delivered.
class Network final : public kube::Transport {
 public:
  /// Replies are delivered on the executors, so a frozen process gets none, and a stuck loop only those about Leases.
  Network(Stage& stage, ApiServer& server, kube::Executor& loop, kube::Executor& leaseLoop, Sender self)
      : stage_(stage), server_(server), executor_(loop), leaseLoop_(leaseLoop), self_(std::move(self)) {}

  std::unique_ptr<kube::Exchange> send(kube::HttpRequest request, kube::HttpReceiver receiver) override;
  void dropIdleConnections() override {}

  Sender& self() { return self_; }

  /// Called as a node's patch or an eviction leaves.
  std::function<void()> onAction;

 private:
  class Call;
  class Watch;

  Sender sender();
  void delivered(const std::string& resource, Version version);
  void served(const Target& target, const Response& response);

  Stage& stage_;
  ApiServer& server_;
  kube::Executor& executor_;
  kube::Executor& leaseLoop_;
  Sender self_;
  /// The resources that have been listed since etcd was restored.
  std::set<std::string> listedSinceRestore_;
  /// When each version of ConfigMaps that may still be unread was delivered.
  std::deque<std::pair<Instant, Version>> freshConfigMaps_;
};

}  // namespace draino::sim
