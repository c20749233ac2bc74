// Room for the replacements of evicted pods.
#pragma once

#include <deque>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <unordered_set>
#include <vector>

#include "draino/drain/timed_queue.hpp"
#include "state/cluster_state.hpp"

namespace draino::drain {

/// Where else than usual pods may be placed, or may not.
struct PlacementOptions {
  bool sourceStaysOpen = false;
  /// Room that is taken, besides what is reserved.
  std::vector<capacity::Reservation> taken;
  /// If not null, only its nodes take pods.
  const policy::Grant* within = nullptr;
  /// The other nodes of the source's turn, which take none.
  std::span<const std::string> alsoDrained;
  capacity::Bounds bounds;
};

/// The room that is set aside for the replacements of evicted pods, so that no two drains count on the same.
/// A reservation lasts until the replacement is seen, or for a minute after the old pod is gone or should be.
class Reservations {
 public:
  Reservations(const ClusterState& cluster, ChangeLog& changes) : cluster_(cluster), changes_(changes) {}

  /// Returns whether the new pod is a replacement for which room was reserved.
  bool podCreated(const model::Pod& pod);
  void podTerminates(const model::Pod& pod);
  void podGone(const model::Pod& pod);
  /// A node that is triggered, or about to be, takes no pods.
  void setUnwell(const std::string& node, bool unwell);

  /// Finds room for the pods outside what is reserved. It reserves nothing.
  capacity::Placement place(const std::string& source, std::vector<PodPtr> pods, PlacementOptions options = {}) const;
  /// The same for a node that is well, so the pods for which other drains have reserved room on it need room too.
  /// In a large cluster it first tries the few nodes that lately had room: a roll places the pods of every node, and
  /// would else cost the square of their number.
  capacity::Placement placePlanned(const std::string& source, std::vector<PodPtr> pods,
                                   PlacementOptions options = {}) const;
  /// The node is back in service, and empty.
  void noteRoomOn(const std::string& node) const;
  void reserve(const std::string& source, const capacity::Placement& placement);
  /// Places a drain's pods anew, together with any of `pods` that have no reservation.
  void renew(const std::string& source, std::vector<PodPtr> pods);
  /// For pods that are evicted with no drain. The reservation lapses unless its pod starts to leave.
  void reserveBriefly(const capacity::Placement& placement);
  /// Gives that room back, as the eviction has certainly failed.
  void releaseBrief(const model::Pod& pod);
  /// The nodes whose drains have reserved room.
  const std::set<std::string>& sources() const { return sources_; }
  /// Gives back the room of the drain's pods that have not begun to leave.
  void release(const std::string& source);
  void expire();
  std::optional<model::Instant> nextExpiry() const { return expiries_.nextDue(); }

 private:
  struct Entry {
    capacity::Reservation room;
    bool leaving = false;
  };

  void drop(const std::string& uid);

  const ClusterState& cluster_;
  ChangeLog& changes_;
  std::unordered_set<std::string> unwell_;
  /// By the UID of the pod that leaves.
  std::map<std::string, Entry> entries_;
  std::set<std::string> sources_;
  TimedQueue expiries_;
  /// The newest last.
  mutable std::deque<std::string> roomy_;
};

}  // namespace draino::drain
