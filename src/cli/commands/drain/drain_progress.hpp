// Works out how far a requested drain has got.
#pragma once

#include <chrono>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "cluster/node_access.hpp"
#include "draino/status/view.hpp"

namespace draino::cli {

/// How far one node of a request has got.
struct FollowedNode {
  enum class Outcome : std::uint8_t { Pending, Done, Failed };

  std::string name;
  /// That of `drainoctl status`, with its step; or `requested`, `in service` or `gone`.
  std::string state = "requested";
  std::string reason;
  std::size_t podsLeft = 0;
  std::size_t mostPods = 0;
  Outcome outcome = Outcome::Pending;
  /// Its action has worked and its request is over, though its turn may not be.
  bool served = false;
  /// It has failed, and keeps the slot that the others wait for.
  bool holdsUp = false;
  /// Since when it has looked failed. One reading can be older than the request, or catch a passing doubt.
  std::optional<std::chrono::steady_clock::time_point> troubleSince;
};

/// Follows the nodes of one request, by what the user's rights let it read.
class DrainProgress {
 public:
  DrainProgress(const Invocation& call, Source& source, NodeAccess& access, model::DrainRequest request,
                const std::set<std::string>& nodes);

  /// Returns why it could not look, if it could not. That may pass.
  std::optional<model::Error> update();
  /// No node is left that could still get anywhere.
  bool isOver() const;
  const std::vector<FollowedNode>& nodes() const { return nodes_; }

 private:
  void takeStatus(FollowedNode& node, const status::Node& shown, const status::View& view) const;
  /// Returns whether the node still has the request.
  bool takeStanding(FollowedNode& node, const plan::NodeStanding* standing) const;

  const Invocation& call_;
  Source& source_;
  NodeAccess& access_;
  model::DrainRequest request_;
  std::vector<FollowedNode> nodes_;
};

}  // namespace draino::cli
