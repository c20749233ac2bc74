// Times the silence of nodes' Leases.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <unordered_map>
#include <vector>

#include "draino/model/objects.hpp"
#include "draino/model/time.hpp"

namespace draino::drain {

/// When each node's Lease was last seen to change, by the local clock. A watch can be open and dead, so a silence
/// counts only as far as a fresh read of the Lease has confirmed it.
class Heartbeats {
 public:
  struct Silence {
    model::Moment since;
    /// False if the silence may have begun before the watch did.
    bool sawRenewal = false;
    bool hasLease = false;
    model::Instant confirmedUntil;
  };

  /// A Lease that is new in a list may be of any age; one that is new in the watch was written just now.
  /// Returns whether it was renewed.
  bool put(const model::Heartbeat& heartbeat, bool fromList, model::Moment now);
  void forget(const std::string& node);
  /// Returns whether that is a change.
  bool setLive(bool live, model::Moment now);
  /// Empty while the watch is not live.
  std::optional<Silence> silence(const std::string& node) const;

  /// Returns false if a read of the node's Lease is under way already.
  bool startRead(const std::string& node, model::Instant now);
  /// Returns the nodes whose reads count from now on. Nodes that fell silent together are confirmed together, or the
  /// first would be cordoned before the zone's breaker had heard of the others.
  std::vector<std::string> finishRead(const std::string& node);

 private:
  struct Lease {
    std::string renewTime;
    std::optional<model::Moment> renewedAt;
  };
  struct Reads {
    std::vector<std::string> nodes;
    std::set<std::string> unanswered;
  };

  std::unordered_map<std::string, Lease> leases_;
  std::optional<model::Moment> liveSince_;
  /// By when they were started.
  std::map<model::Instant, Reads> reads_;
  std::unordered_map<std::string, model::Instant> readStarts_;
  std::unordered_map<std::string, model::Instant> confirmedUntil_;
};

}  // namespace draino::drain
