// The patches of a node whose fate is not known yet.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "draino/model/node.hpp"
#include "draino/model/outcome.hpp"
#include "types/alarm.hpp"

namespace draino::drain {

/// Whether two patches take a node to the same state under the same owner.
bool sameTransition(const model::NodePatch& a, const model::NodePatch& b);

/// One node's patches that the watch has not settled. All are conditional on the version in the cache, so at most one
/// can apply, and any newer version settles them all. Until then, each keeps what it has reserved.
class PendingWrites {
 public:
  struct Attempt {
    model::NodePatch patch;
    std::optional<model::Instant> expiresAt;
  };

  void sent(model::NodePatch patch);
  /// Returns whether the patch failed in a way that is worth telling.
  bool finished(const model::Outcome& outcome, model::Instant now);
  /// Takes a newer version of the node. Returns whether it shows one of the patches.
  bool settle(const model::Node& node);
  /// A fresh list shows no newer version. If etcd was restored, no watch will ever show an accepted patch.
  void listedUnchanged(model::Instant now);
  /// Drops the attempts that the server can no longer apply.
  void expire(model::Instant now, Alarm& alarm);

  const std::vector<Attempt>& attempts() const { return attempts_; }
  bool inFlight() const { return inFlight_; }
  /// True while the node must not be written again.
  bool busy(model::Instant now, Alarm& alarm) const;
  /// The last patch came to nothing because the node changed first.
  bool overtaken() const { return overtaken_; }
  /// Why the last patch failed, if it did.
  const std::string& problem() const { return problem_; }

 private:
  void backOff(const model::Outcome& outcome, model::Instant now);

  std::vector<Attempt> attempts_;
  bool inFlight_ = false;
  bool overtaken_ = false;
  int failures_ = 0;
  model::Instant awaitWatchUntil_;
  model::Instant backOffUntil_;
  std::string problem_;
};

}  // namespace draino::drain
