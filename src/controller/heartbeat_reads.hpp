// Reads afresh the Leases of nodes that seem silent.
#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "context.hpp"
#include "draino/kube/list.hpp"

namespace draino::controller {

/// The fresh reads of nodes' Leases by which the engine confirms a silence. They go in rounds: a get for each of a few
/// nodes, or one list for many. Every node is answered by a request that was sent after the engine asked.
class HeartbeatReads {
 public:
  /// `watchIsBehind` is called when a read shows a renewal that the watch had not brought.
  HeartbeatReads(const Context& context, std::function<void()> watchIsBehind)
      : context_(context), watchIsBehind_(std::move(watchIsBehind)), retry_(context.loop) {}

  /// Tries until each is answered.
  void ask(const std::vector<std::string>& nodes);
  /// Drops every question, and the answers that are on their way.
  void forget();

 private:
  void startRound();
  void getEach();
  void listAll();
  void answer(const std::string& node, const std::optional<model::Heartbeat>& lease);
  void endRound();

  const Context& context_;
  std::function<void()> watchIsBehind_;
  std::set<std::string> waiting_;
  /// Of this round, those that have no answer yet.
  std::set<std::string> reading_;
  std::size_t requestsInFlight_ = 0;
  bool behind_ = false;
  std::unique_ptr<kube::Lister> lister_;
  kube::Timer retry_;
  kube::Lifetime round_;
};

}  // namespace draino::controller
