#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "alarm.hpp"
#include "world.hpp"

namespace draino::drain {

using Hold = std::optional<Reason>;

/// What a node needs a share of its policy's limits for.
enum class Slot : std::uint8_t { Cordon, ControlPlaneCordon, DryRunCordon, Transfer, Drain, DrainRetry };

/// A node waits until its policy has such a slot free.
struct SlotWait {
  Slot slot = Slot::Cordon;
  std::string policy;
  Reason reason;
};
using SlotWaits = std::vector<SlotWait>;

/// The limit that keeps the slot from the policy. It is the same for every node, but for what the node holds already
/// (`own`).
Hold slotHold(const World& world, const Rule& rule, Slot slot, const Footprint& own, Alarm& alarm);

/// Why no policy may touch the node.
Hold handsOff(const World& world, const model::Node& node);
/// A pause or an open breaker: no new cordon and no eviction.
Hold standstill(const World& world, const TrackedNode& tracked, const Rule& rule);
/// What keeps the policy from taking a node that has no record, with a cordon unless it has one.
Hold cordonHold(const World& world, const TrackedNode& tracked, const Rule& rule, SlotWaits& waits);
/// What keeps the policy from taking over a cordon that another policy owns.
Hold transferHold(const World& world, const TrackedNode& tracked, const Rule& rule, SlotWaits& waits);
/// What keeps the policy from draining the node now. A retry needs no drainBuffer.
Hold drainHold(const World& world, const TrackedNode& tracked, const Rule& rule, bool retry, SlotWaits& waits,
               Alarm& alarm);
Hold windowHold(const World& world, const Rule& rule, Alarm& alarm);
/// `key` is the one under which Spacing knows the last start.
Hold bufferHold(const World& world, const Rule& rule, const std::string& key, Alarm& alarm);

/// What the node counts for: as observed, and as it would be after any patch that is not settled.
Footprint footprintOf(const World& world, const TrackedNode& tracked);

}  // namespace draino::drain
