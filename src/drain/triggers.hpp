#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "alarm.hpp"
#include "world.hpp"

namespace draino::drain {

enum class Signal : std::uint8_t {
  Clear,
  /// Not known to be clear, and not yet long enough to fire. It neither starts nor ends anything.
  Pending,
  Firing,
};

/// One policy's triggers on one node.
struct Reading {
  const Rule* rule = nullptr;
  Signal signal = Signal::Clear;
  /// Those that fire, as the policy spells them.
  std::vector<std::string> fired;
  /// The conditions among them, as planetlabs/draino lists them.
  std::string legacyConditions;
  model::Duration longest{};
  /// What a Pending signal waits for.
  std::string pending;
};

/// Every policy's triggers on one node.
struct Assessment {
  /// Of the acting policies, in the order of ownership.
  std::vector<Reading> firing;
  std::optional<Reading> pending;
  /// Of the policy that the record names, if that still acts on the node.
  std::optional<Reading> owner;
  std::optional<Reading> firingDryRun;
  /// An acting policy's trigger fires, or will once a condition has lasted.
  bool ailing = false;
  Health health = Health::Healthy;
  bool awaitsHeartbeat = false;
  /// It seems silent, and no fresh read has confirmed that.
  bool needsLeaseRead = false;
  /// When time alone changes any of this.
  Alarm changesAt;

  bool allClear() const { return firing.empty() && !pending; }
  bool ownerFires() const { return owner && owner->signal == Signal::Firing; }
  bool ownerPending() const { return owner && owner->signal == Signal::Pending; }
};

Assessment assess(const World& world, const TrackedNode& tracked);

/// The policy that adopts the node, if planetlabs/draino cordoned it for a condition that still holds.
const Rule* adopterOf(const TrackedNode& tracked);

}  // namespace draino::drain
