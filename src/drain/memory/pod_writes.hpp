// The patches of pods whose fate is not known yet.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>

#include "draino/model/outcome.hpp"
#include "draino/model/pod.hpp"
#include "types/wakeups.hpp"

namespace draino::drain {

/// The patches of pods: what was sent, what may yet apply, and what went wrong. It is lost with the process.
class PodWrites {
 public:
  /// A surge that ran out of time.
  struct Timeout {
    std::string cause;
    model::Instant at;
    /// Tells one try of a drain from the next.
    std::string round;
    int count = 0;
  };

  struct OfPod {
    /// The last that was sent. It holds no pod.
    model::PodPatch::Kind kind = model::PodPatch::Kind::Detach;
    std::uint64_t version = 0;
    std::string deployment;
    bool inFlight = false;
    /// Until then, it may apply to the pod for as long as that is at `version`.
    model::Instant mayApplyUntil;
    model::Instant sentAt;
    model::Instant retryAt;
    int sent = 0;
    int failures = 0;
    // Why the server will not let each begin. Usually empty. Admission may refuse a new owner, and take annotations.
    std::string surgeRefusal;
    std::string handshakeRefusal;
    std::optional<Timeout> timeout;
    /// Of the request that was last sent, unless it was taken back.
    std::optional<model::WallTime> deadline;
  };

  explicit PodWrites(ChangeLog& changes) : changes_(changes) {}

  const OfPod& of(const model::Pod& pod) const;
  /// The kind of a patch that the watch has not shown, and that may have applied or may yet.
  std::optional<model::PodPatch::Kind> unsettled(const model::Pod& pod, model::Instant now, Alarm& alarm) const;
  /// How many other pods of the pod's Deployment are about to be detached.
  std::size_t othersDetaching(const model::Pod& pod, model::Instant now, Alarm& alarm) const;
  /// The same for the whole of its namespace.
  std::size_t othersDetachingNear(const model::Pod& pod, model::Instant now, Alarm& alarm) const;
  /// Why the server refused to patch a pod of the namespace. Empty if it did not, or has taken such a patch since.
  std::string refusalIn(const std::string& ns) const;
  /// Whether the pod may be patched now. A pod whose annotations keep being changed back must wait ever longer.
  bool isDue(const model::Pod& pod, model::Instant now, Alarm& alarm) const;

  void sent(const model::PodPatch& patch, model::Instant now);
  /// Returns whether this is the namespace's first lasting refusal.
  bool finished(const model::PodPatch& patch, const model::Outcome& outcome, model::Instant now);
  void surgeTimedOut(const model::Pod& pod, Timeout timeout);
  void podSeen(const model::Pod& pod);
  void podGone(const model::Pod& pod);
  /// Another leader may have taken the requests back meanwhile.
  void forgetDeadlines() {
    for (auto& [uid, writes] : pods_) writes.deadline.reset();
  }
  void forgetTenant(const std::string& ns) { refusals_.erase(ns); }

 private:
  std::size_t countUnsettled(const std::set<std::string>& uids, const model::Pod& except, model::Instant now,
                             Alarm& alarm) const;
  void endDetaching(const std::string& uid, const OfPod& writes);

  ChangeLog& changes_;
  /// By UID.
  std::map<std::string, OfPod> pods_;
  /// By Deployment, the UIDs of the pods whose Detach is unsettled.
  std::map<std::string, std::set<std::string>> detaching_;
  std::map<std::string, std::pair<model::PodPatch::Kind, std::string>> refusals_;
};

}  // namespace draino::drain
