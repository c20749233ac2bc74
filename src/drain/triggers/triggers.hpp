#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "node_view.hpp"

namespace draino::drain {

enum class Signal : std::uint8_t {
  Clear,
  /// Not known to be clear, and not yet long enough to fire. It neither starts nor ends anything.
  Pending,
  Firing,
};

/// One policy's triggers on one node.
struct TriggerResult {
  const BoundPolicy* policy = nullptr;
  Signal signal = Signal::Clear;
  /// Those that fire, as the policy spells them.
  std::vector<std::string> fired;
  /// The conditions among them, as planetlabs/draino lists them.
  std::string legacyConditions;
  model::Duration longest{};
  /// What a Pending signal waits for.
  std::string pending;
  /// A trigger fires, or will once its condition has lasted. The node takes no pods.
  bool ailing = false;
  /// For the zone's breaker.
  bool silent = false;
  /// The node seems silent, and no fresh read has confirmed that.
  bool needsLeaseRead = false;

  /// `duration` is how long the trigger had to last, which is the default of uncordonAfter.
  void fire(std::string trigger, model::Duration duration = {});
  void pend(std::string cause);
  std::string firedText() const;
};

/// A trigger looks at one of the policy's keys, and calls fire() or pend() unless the node is clear of it.
using Trigger = void (*)(const NodeView& view, const BoundPolicy& policy, TriggerResult& result);

/// Every policy's triggers on one node.
struct Triggers {
  /// Of the acting policies, in the order of ownership.
  std::vector<TriggerResult> firing;
  std::optional<TriggerResult> pending;
  /// Of the policy that the record names, if that still acts on the node.
  std::optional<TriggerResult> owner;
  std::optional<TriggerResult> firingDryRun;
  bool ailing = false;
  bool silent = false;
  bool needsLeaseRead = false;

  bool allClear() const { return firing.empty() && !pending; }
  bool ownerFires() const { return owner && owner->signal == Signal::Firing; }
  bool ownerPending() const { return owner && owner->signal == Signal::Pending; }
  /// Null if there is no owner.
  const BoundPolicy* ownerPolicy() const { return owner ? owner->policy : nullptr; }
};

Triggers readTriggers(const NodeView& view);

inline model::Instant endOfStartup(const NodeView& view) {
  return view.tracked().joinedAt + view.settings().limits.nodeStartupGracePeriod;
}

}  // namespace draino::drain
