// Fires when a node's Lease is no longer renewed.
#pragma once

#include <algorithm>
#include <chrono>

#include "claims/claim.hpp"

namespace draino::drain::triggers {

// The node controller's own patience, so that a long heartbeatTimeout does not leave the breaker blind.
inline constexpr model::Duration kSilentForBreaker = std::chrono::seconds(40);

inline bool silentFor(const NodeView& view, model::Duration timeout, Claim& claim) {
  const auto silence = view.silence();
  if (!silence) return false;
  model::Instant due = silence->since.steady + timeout;
  if (!silence->hasLease) due = std::max(due, endOfStartup(view));
  if (!view.passed(due)) return false;
  view.wakeOnRenewal();
  const bool confirmed = silence->confirmedUntil >= due;
  claim.needsLeaseRead |= !confirmed;
  return confirmed;
}

inline void heartbeat(const NodeView& view, const BoundPolicy& policy, Claim& claim) {
  const std::optional<model::Duration>& timeout = policy.spec->heartbeatTimeout;
  if (!timeout) return;
  const auto silence = view.silence();
  if (silentFor(view, *timeout, claim)) {
    claim.fire("heartbeatTimeout " + model::formatDuration(*timeout), *timeout);
  } else if (!silence || !silence->sawRenewal) {
    view.wakeOnRenewal();
    claim.pend("no renewal of the node's Lease has been seen yet");
  } else if (view.passed(silence->since.steady + *timeout)) {
    claim.pend("the node's Lease is being read afresh");
  }
  claim.silent = silentFor(view, std::min(*timeout, kSilentForBreaker), claim);
}

}  // namespace draino::drain::triggers
