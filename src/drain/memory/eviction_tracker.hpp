// What has become of a node's evictions.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>

#include "draino/model/outcome.hpp"
#include "draino/model/pod.hpp"
#include "state/workloads/pdbs.hpp"
#include "types/alarm.hpp"

namespace draino::drain {

/// The evictions of one node: what was sent, what came of it, and when to send again. It is lost with the process;
/// a new leader learns it anew from the pods and from the server's answers.
class EvictionTracker {
 public:
  /// Whether to send a pod's eviction now.
  enum class Turn : std::uint8_t {
    /// Sent, or accepted.
    Underway,
    /// It failed, and nothing has changed since.
    NotYet,
    /// It failed, and the retry timer has run out.
    Retry,
    /// Never tried, or its budget has opened.
    Ready,
  };
  static bool isDue(Turn turn) { return turn == Turn::Retry || turn == Turn::Ready; }

  Turn turn(const model::Pod& pod, bool force, const PdbCheck& check, model::Instant now, Alarm& alarm) const;
  void sent(const model::Pod& pod, bool force, const PdbCheck& check);
  /// Returns whether the outcome is news: an acceptance, or a new cause of failure.
  bool finished(const std::string& uid, const model::Outcome& outcome, model::Instant now);
  /// Notes, with no request, that the budget would refuse a pod that has not been tried.
  void presumeRefused(const model::Pod& pod, const PdbCheck& check);
  /// Holds back a pod that has not been tried, as if its budget had refused it. Returns false for any other.
  bool deferToBudget(const model::Pod& pod, const PdbCheck& check, model::Instant now);
  /// The end of a surge or a handshake is progress, once for each pod.
  void prepared(const std::string& uid, model::Instant now) {
    if (!tried(uid) && !cameLate(uid)) lastProgress_ = now;
  }
  void podArrived(const model::Pod& pod);
  /// Counts as progress if this drain evicted the pod, and the pod was there when the drain began.
  void podLeaves(const model::Pod& pod, model::Instant now);
  /// Forgets an accepted eviction that a fresh list does not show, as after etcd was restored. Returns whether it did.
  bool podListedAsStaying(const std::string& uid);
  void podGone(const model::Pod& pod, model::Instant now);

  /// Starts the clock of a drain or of its retry, unless it runs already. Failed evictions are then due at once.
  void run(model::Instant now);
  void restartClock(model::Instant now) { lastProgress_ = now; }
  /// For pods that could not go before.
  void restartClockFrom(model::Instant time) { lastProgress_ = std::max(lastProgress_, time); }
  void halt(model::Moment now);
  /// How often the drain has stopped after evicting pods that came late, and when it last did.
  int lateRounds() const { return lateRounds_; }
  model::Moment lateRoundEnded() const { return lateRoundEnded_; }
  model::Instant lastProgress() const { return lastProgress_; }
  /// False until this process has run the drain, or has taken it over as blocked.
  bool known() const { return known_; }
  bool anyInFlight() const;

  std::optional<model::Instant> acceptedAt(const std::string& uid) const;
  /// Why the pod's last eviction failed; empty if it did not.
  std::string problem(const std::string& uid) const;
  /// Only for a pod that has a problem(). `check` is its present one.
  Obstacle obstacle(const std::string& uid, const PdbCheck& check) const {
    return attempts_.at(uid).refusedByBudget ? check.obstacle() : Obstacle{Obstacle::Kind::EvictionFailed};
  }
  /// A budget refused the pod, but has changed since and would let it go.
  bool budgetHasOpened(const std::string& uid, const PdbCheck& check) const;
  /// It took the name or the controller of a pod that had been evicted.
  bool cameBack(const std::string& uid) const { return cameBack_.contains(uid); }
  /// It arrived after the drain began.
  bool cameLate(const std::string& uid) const { return latecomers_.contains(uid); }
  int failures(const std::string& uid) const { return tried(uid) ? attempts_.at(uid).failures : 0; }
  bool tried(const std::string& uid) const { return attempts_.contains(uid); }

 private:
  struct Attempt {
    bool inFlight = false;
    bool force = false;
    bool accepted = false;
    /// Certainly not applied.
    bool refused = false;
    bool refusedByBudget = false;
    int failures = 0;
    PdbCheck check;
    model::Instant retryAt;
    std::optional<model::Instant> firstAcceptedAt;
    std::string problem;
  };

  std::map<std::string, Attempt> attempts_;
  std::set<std::string> evictedIdentities_;
  std::set<std::string> latecomers_;
  std::set<std::string> cameBack_;
  model::Instant lastProgress_;
  int lateRounds_ = 0;
  model::Moment lateRoundEnded_;
  bool evictedLatePod_ = false;
  bool running_ = false;
  bool known_ = false;
};

}  // namespace draino::drain
