#pragma once

#include <chrono>
#include <cstdint>
#include <string>
#include <vector>

#include "alarm.hpp"
#include "world.hpp"

namespace draino::drain {

/// Each goes once the one before is gone.
enum class Tier : std::uint8_t { Ordinary, SystemCritical, DaemonSet, Own };

struct PodVerdict {
  PodPtr pod;
  PodAction action = PodAction::Evict;
  std::string reason;
  /// False for a pod that a drained node may still hold.
  bool occupies = true;
  Tier tier = Tier::Ordinary;
  std::chrono::seconds gracePeriod{};
  bool quotesNeighbour = false;

  PodReport report() const {
    return {pod->ns(), pod->name, action, reason, gracePeriod, occupies, {}, quotesNeighbour};
  }
};

/// Runs one pod through the filters, for an eviction by `owner`. The alarm is set for a protection that runs out.
PodVerdict judgePod(const World& world, const TrackedNode& tracked, const Rule& owner, const PodPtr& pod, Alarm& alarm);
/// Every pod of the node: those to evict first, by tier and name, then those that stay.
std::vector<PodVerdict> judgePods(const World& world, const TrackedNode& tracked, const Rule& owner, Alarm& alarm);

/// The UIDs of the node's pods that a cordon would not keep away.
std::vector<std::string> toleratingPods(const World& world, const TrackedNode& tracked);

}  // namespace draino::drain
