// Tracks the pods that wait for a node, since they compete for the same room.
#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "draino/capacity/placement.hpp"
#include "draino/model/time.hpp"

namespace draino::capacity {

/// The unbound pods that a scheduler may be about to place, and which of them have room reserved. Anyone can make such
/// pods, so the reservations are bounded in number and in time.
class PendingPods {
 public:
  /// Null if the pod is not here.
  const model::Pod* find(const model::Uid& uid) const;
  /// Returns whether the pod has room reserved, or may have.
  bool put(PodPtr pod);
  /// Returns whether the pod had.
  bool remove(const model::Uid& uid);
  /// A scheduler has bound the pod or turned it down. Call this before remove().
  void noteAnswer(const model::Uid& uid);
  /// The pod replaces one that was evicted, so it keeps its room for as long as it is pending.
  void expect(const model::Uid& uid);

  /// Starts the time of the pods that came since the last call. Returns whether any reservation has ended.
  bool setTime(const model::Moment& now);
  std::optional<model::Instant> nextExpiry() const;

  /// Namespaces take turns, so that none crowds out another.
  std::vector<const model::Pod*> reserving() const;

 private:
  /// Pods that share their limits.
  struct Group {
    enum class Kind : std::uint8_t {
      Replacements,
      Nominated,
      /// Pods that no scheduler may ever answer for. All namespaces share this group, or they could take turns.
      Unsupported,
      Namespace,
    };

    Kind kind = Kind::Namespace;
    std::string ns;

    auto operator<=>(const Group&) const = default;
  };

  struct Entry {
    PodPtr pod;
    Group group;
    std::optional<model::Instant> until;
  };

  static Group groupOf(const model::Pod& pod);
  model::Instant endOfReservation(const Entry& entry, const model::Moment& now);
  bool release(const Entry& entry);

  /// By UID. A pod stays after its reservation has ended, so that a change to it starts no new one.
  std::map<model::Uid, Entry> entries_;
  /// The UIDs of the pods whose reservation has not ended.
  std::map<Group, std::set<model::Uid>> reserved_;
  std::set<model::Uid> untimed_;
  std::set<std::pair<model::Instant, model::Uid>> expiries_;
  /// When each group's present turn began, and the same in order of time.
  std::map<Group, model::Instant> turns_;
  std::deque<std::pair<model::Instant, Group>> turnOrder_;
};

}  // namespace draino::capacity
