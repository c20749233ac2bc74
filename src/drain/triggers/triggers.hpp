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

/// One policy's triggers on one node: either those for faults, or those for planned work.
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
  bool planned = false;
  /// The keys that `draino/done` gains once the node has had its turn.
  std::vector<std::string> work;
  /// It fires only because the record keeps the node, as in a quarantine.
  bool kept = false;
  /// What to count the node for.
  LimitUsage tallies;

  /// For planned work, on a node with which nothing is wrong.
  void plan(std::string trigger, std::string doneKey = {});
  /// `duration` is how long the trigger had to last, which is the default of uncordonAfter.
  void fire(std::string trigger, model::Duration duration = {});
  void pend(std::string cause);
  std::string firedText() const;
};

/// A trigger looks at one of the policy's keys, and calls fire() or pend() unless the node is clear of it.
using Trigger = void (*)(const NodeView& view, const BoundPolicy& policy, TriggerResult& result);

/// Every policy's triggers on one node.
struct Triggers {
  /// The faults of the acting policies, in the order of ownership.
  std::vector<TriggerResult> firing;
  std::optional<TriggerResult> pending;
  /// Of the policy that the record names, if that still acts on the node.
  std::optional<TriggerResult> owner;
  std::optional<TriggerResult> firingDryRun;
  /// Their planned work that fires, a request first.
  std::vector<TriggerResult> planned;
  bool plannedPending = false;
  /// The worst among the faults of the owner's namespace and of the platform. No stranger can fail a repair.
  Signal ownFault = Signal::Clear;
  LimitUsage tallies;
  bool ailing = false;
  bool silent = false;
  bool needsLeaseRead = false;

  bool allClear() const { return firing.empty() && !pending; }
  /// Nothing keeps the node. Planned work found it in service, and does not wait for a stranger's triggers.
  bool areClearFor(const model::Record& record) const {
    return record.planned ? ownFault == Signal::Clear && (!owner || owner->signal == Signal::Clear) : allClear();
  }
  bool ownerFires() const { return owner && owner->signal == Signal::Firing; }
  bool ownerPending() const { return owner && owner->signal == Signal::Pending; }
  /// Null unless the node has a request that acts.
  const TriggerResult* request() const {
    return !planned.empty() && model::isRequestPolicy(planned.front().policy->id) ? &planned.front() : nullptr;
  }
  /// Null if there is no owner.
  const BoundPolicy* ownerPolicy() const { return owner ? owner->policy : nullptr; }
};

Triggers readTriggers(const NodeView& view);

inline model::Instant endOfStartup(const NodeView& view) {
  return view.tracked().joinedAt + view.settings().limits.nodeStartupGracePeriod;
}

}  // namespace draino::drain
