#pragma once

#include <chrono>
#include <cstdint>
#include <string>
#include <vector>

#include "alarm.hpp"
#include "world.hpp"

namespace draino::drain {

/// The order in which pods go.
enum class Tier : std::uint8_t { Ordinary, ClusterCritical, NodeCritical, DaemonSet, Own };

/// Such pods stay for as long as a pod that may need them does.
inline bool servesTheNode(Tier tier) {
  return tier == Tier::NodeCritical || tier == Tier::DaemonSet;
}

enum class Purpose : std::uint8_t { Drain, Recycling };

/// What a tenant reads in place of a reason that quotes another tenant's rule.
inline constexpr const char* kProtectedByNeighbour = "protected by protectedPods of another namespace's policy";

struct PodVerdict {
  PodPtr pod;
  PodAction action = PodAction::Evict;
  std::string reason;
  /// False for a pod that a drained node may still hold.
  bool occupies = true;
  Tier tier = Tier::Ordinary;
  std::chrono::seconds gracePeriod{};
  bool quotesNeighbour = false;
  /// It stays only until it is known whether it can go elsewhere.
  bool mayMove = false;
  /// The drain is not over while it stays.
  bool awaited = false;

  PodReport report() const {
    return {pod->ns(), pod->name, action, reason, gracePeriod, occupies, {}, quotesNeighbour};
  }
};

/// Runs one pod through the filters, for an eviction by `owner`. The alarm is set for a protection that runs out.
PodVerdict judgePod(const World& world, const TrackedNode& tracked, const Rule& owner, const PodPtr& pod,
                    Purpose purpose, Alarm& alarm);
/// For a drain: those to evict first, by tier and name, then those that stay.
std::vector<PodVerdict> judgePods(const World& world, const TrackedNode& tracked, const Rule& owner,
                                  const std::vector<PodPtr>& pods, Alarm& alarm);

/// The UIDs of the node's pods that a cordon would not keep away.
std::vector<std::string> toleratingPods(const World& world, const TrackedNode& tracked);

}  // namespace draino::drain
