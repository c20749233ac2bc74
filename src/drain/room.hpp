#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <unordered_set>
#include <vector>

#include "draino/capacity/cluster.hpp"
#include "draino/drain/report.hpp"
#include "draino/drain/timed_queue.hpp"
#include "pod_index.hpp"

namespace draino::drain {

/// The cluster's free capacity, less what has been promised to drains under way.
class Room {
 public:
  /// For changes to anything but pods; pass what they return to note().
  capacity::Cluster& cluster() { return cluster_; }
  void note(capacity::Relief relief) { relief_ = std::max(relief_, relief); }
  /// The most that has happened, since it was last taken, for pods that did not fit.
  capacity::Relief relief() const { return relief_; }
  capacity::Relief takeRelief() { return std::exchange(relief_, capacity::Relief::None); }

  void putPod(const PodPtr& pod, bool isNew);
  void removePod(const model::Pod& pod, model::Instant now);
  /// A node that is triggered, or about to be, takes no pods.
  void setAiling(const std::string& node, bool ailing);

  capacity::Placement place(const std::string& source, std::vector<PodPtr> pods, bool sourceStaysOpen = false,
                            const std::vector<capacity::Promise>& taken = {}) const;
  /// Keeps a drain's promises until each replacement is seen, or for a minute after the old pod is gone.
  void book(const std::string& source, const capacity::Placement& placement);
  /// Places a drain's promised pods anew, together with any of `pods` that have no promise.
  void rebook(const std::string& source, std::vector<PodPtr> pods);
  /// Like book(), for pods that are evicted with no drain. A promise lapses unless its pod starts to leave.
  void bookBriefly(const capacity::Placement& placement, model::Instant now);
  bool booked(const std::string& source) const { return sources_.contains(source); }
  /// Gives back the room of the drain's pods that have not begun to leave.
  void release(const std::string& source);
  /// Ends the promises, and the reservations of pending pods, whose time is up.
  void expire(const model::Moment& now);
  std::optional<model::Instant> nextExpiry() const;

  /// What ties the pod to its node, or may for all that is known.
  std::optional<std::string> pinnedBy(const PodPtr& pod) const;
  /// Whether what pinnedBy() gives is only a doubt, because a kind cannot be read.
  bool mayBePinned(const PodPtr& pod) const;
  /// Returns whether any pod had been found pinned.
  bool forgetPins();

 private:
  struct Booking {
    capacity::Promise promise;
    bool leaving = false;
  };

  const std::optional<capacity::Shortfall>& pinOf(const PodPtr& pod) const;
  void redeem(const model::Pod& newcomer);
  void drop(const std::string& uid);

  capacity::Cluster cluster_;
  capacity::Relief relief_ = capacity::Relief::None;
  std::unordered_set<std::string> ailing_;
  /// By the UID of the pod that leaves.
  std::map<std::string, Booking> bookings_;
  std::set<std::string> sources_;
  TimedQueue expiries_;
  mutable std::map<std::string, std::optional<capacity::Shortfall>> pins_;
};

/// A shortfall's description, without the pod's name in front.
std::string shortfallReason(const capacity::Shortfall& shortfall, const capacity::Audience& audience = {});
/// The pods of a placement that are not known to fit.
std::vector<PodReport> misfitPods(const capacity::Placement& placement);

}  // namespace draino::drain
