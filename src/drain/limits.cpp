#include "limits.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <chrono>

#include "draino/model/text.hpp"

namespace draino::drain {
namespace {

// A window is tied to the wall clock, which can jump while the steady one waits.
constexpr model::Duration kLongestWindowWait = std::chrono::minutes(10);

Reason atLimit(Why why, std::string_view name, const std::string& value) {
  return {why, fmt::format("{} ({}) is reached", name, value)};
}

/// `supposed` cordons are those that the namespace's dry runs would have made.
Hold namespaceCordonHold(const World& world, const Rule& rule, const Footprint& own, std::size_t supposed) {
  const std::string& ns = rule.policy->ns;
  const std::optional<model::Share>& limit = world.rulebook.terms(ns).maxCordoned;
  if (!limit) return std::nullopt;
  const std::size_t total = world.grantSizes.of(ns);
  if (world.tally.countOthers({Count::NamespaceCordons, ns}, own) + supposed < limit->of(total)) return std::nullopt;
  return atLimit(Why::NamespaceCordons, "the Namespace's draino/max-cordoned", model::formatShare(*limit));
}

Hold cordonSlotHold(const World& world, const Rule& rule, Slot slot, const Footprint& own) {
  const auto used = [&](Count count, const std::string& scope) { return world.tally.countOthers({count, scope}, own); };
  const bool dryRun = slot == Slot::DryRunCordon;
  const std::size_t ofPolicy = dryRun ? used(Count::PolicyDryRuns, rule.id) : 0;
  const std::size_t ofNamespace = dryRun ? used(Count::NamespaceDryRuns, rule.policy->ns) : 0;
  const model::Share ownLimit = rule.policy->maxCordoned;
  if (used(Count::PolicyCordons, rule.id) + ofPolicy >= ownLimit.of(rule.selectedNodes)) {
    return atLimit(Why::PolicyCordons, "maxCordoned", model::formatShare(ownLimit));
  }
  const model::Share clusterLimit = world.settings.limits.maxCordoned;
  if (used(Count::ClusterCordons, {}) + ofNamespace >= clusterLimit.of(world.nodes.size())) {
    return atLimit(Why::ClusterCordons, "--cluster-max-cordoned", model::formatShare(clusterLimit));
  }
  if (slot == Slot::ControlPlaneCordon && used(Count::ControlPlaneCordons, {}) > 0) {
    return Reason{Why::ControlPlane, "another control-plane node is cordoned"};
  }
  return namespaceCordonHold(world, rule, own, ofNamespace);
}

Hold drainSlotHold(const World& world, const Rule& rule, Slot slot, const Footprint& own, Alarm& alarm) {
  const auto used = [&](Count count, const std::string& scope) { return world.tally.countOthers({count, scope}, own); };
  const policy::Policy& policy = *rule.policy;
  if (used(Count::PolicyDrains, rule.id) >= policy.maxConcurrentDrains) {
    return atLimit(Why::PolicyDrains, "maxConcurrentDrains", std::to_string(policy.maxConcurrentDrains));
  }
  const std::size_t slots = world.settings.limits.maxConcurrentDrains;
  if (used(Count::ClusterDrains, {}) >= slots) {
    return atLimit(Why::ClusterDrains, "--cluster-max-concurrent-drains", std::to_string(slots));
  }
  const std::size_t half = slots - slots / 2;
  if (!policy.isPlatform() && used(Count::NamespaceDrains, policy.ns) >= half) {
    return atLimit(Why::NamespaceDrains, "the namespace's half of the drain slots", std::to_string(half));
  }
  if (slot == Slot::DrainRetry || policy.drainBuffer == model::Duration::zero()) return std::nullopt;
  if (used(Count::UnconfirmedStarts, rule.id) > 0) {
    return Reason{Why::DrainBuffer, "drainBuffer: another drain is starting"};
  }
  return bufferHold(world, rule, rule.id, alarm);
}

Hold awaitSlot(const World& world, const TrackedNode& tracked, const Rule& rule, Slot slot, SlotWaits& waits) {
  // The slot's queue has one alarm for all its nodes.
  Alarm unused;
  Hold hold = slotHold(world, rule, slot, tracked.footprint, unused);
  if (hold) waits.push_back({slot, rule.id, *hold});
  return hold;
}

void addRecord(Footprint& footprint, const model::Record& record) {
  const std::string tenant(tenantOf(record.policy));
  if (record.ownCordon && !tenant.empty()) footprint.emplace_back(Count::NamespaceCordons, tenant);
  if (record.state != model::NodeState::Draining) return;
  footprint.emplace_back(Count::ClusterDrains, "");
  footprint.emplace_back(Count::PolicyDrains, record.policy);
  if (!tenant.empty()) footprint.emplace_back(Count::NamespaceDrains, tenant);
}

void addCordon(Footprint& footprint, const TrackedNode& tracked) {
  footprint.emplace_back(Count::ClusterCordons, "");
  if (tracked.isControlPlane()) footprint.emplace_back(Count::ControlPlaneCordons, "");
  for (const Rule* rule : tracked.rules) {
    if (rule->standing == Rule::Standing::Own) footprint.emplace_back(Count::PolicyCordons, rule->id);
  }
}

}  // namespace

Hold handsOff(const World& world, const model::Node& node) {
  if (!node.recordError.empty()) {
    return Reason{Why::DamagedRecord, fmt::format("draino/record cannot be read ({}); remove it to start afresh",
                                                  model::printable(node.recordError))};
  }
  if (node.record && world.ownRecord(node) == nullptr) {
    const std::string& ns = node.record->installationNamespace;
    const std::string lease = (ns.empty() ? "" : ns + '/') + node.record->installation;
    return Reason{Why::ForeignRecord,
                  fmt::format("another installation ({}) has this node", model::printable(lease, 128))};
  }
  if (node.ignored) return Reason{Why::Ignored, "the node has draino/ignore=true"};
  for (const model::Taint& taint : node.taints) {
    if (taint.key == kAutoscalerTaint || taint.key == "karpenter.sh/disrupted") {
      return Reason{Why::Autoscaler, fmt::format("an autoscaler is removing the node (taint {})", taint.key)};
    }
  }
  return std::nullopt;
}

Hold standstill(const World& world, const TrackedNode& tracked, const Rule& rule) {
  for (const std::string* ns : {&world.settings.ownNamespace, &rule.policy->ns}) {
    if (world.rulebook.terms(*ns).paused) {
      return Reason{Why::Paused, fmt::format("paused by draino/paused on Namespace {}", *ns)};
    }
  }
  return world.breakers.hold(tracked.zone());
}

Hold slotHold(const World& world, const Rule& rule, Slot slot, const Footprint& own, Alarm& alarm) {
  if (slot == Slot::Transfer) return namespaceCordonHold(world, rule, own, 0);
  if (slot == Slot::Drain || slot == Slot::DrainRetry) return drainSlotHold(world, rule, slot, own, alarm);
  return cordonSlotHold(world, rule, slot, own);
}

Hold cordonHold(const World& world, const TrackedNode& tracked, const Rule& rule, SlotWaits& waits) {
  if (Hold hold = standstill(world, tracked, rule)) return hold;
  if (tracked.node->unschedulable) return std::nullopt;
  const Slot real = tracked.isControlPlane() ? Slot::ControlPlaneCordon : Slot::Cordon;
  return awaitSlot(world, tracked, rule, rule.acts() ? real : Slot::DryRunCordon, waits);
}

Hold transferHold(const World& world, const TrackedNode& tracked, const Rule& rule, SlotWaits& waits) {
  const model::Record& record = *tracked.node->record;
  if (record.policy == rule.id) return std::nullopt;
  if (world.rulebook.terms(rule.policy->ns).paused) return standstill(world, tracked, rule);
  if (!record.ownCordon || tenantOf(record.policy) == rule.policy->ns) return std::nullopt;
  return awaitSlot(world, tracked, rule, Slot::Transfer, waits);
}

Hold windowHold(const World& world, const Rule& rule, Alarm& alarm) {
  const model::WallTime opening = policy::nextOpening(rule.policy->windows, world.now.wall);
  if (opening <= world.now.wall) return std::nullopt;
  alarm.by(world.now.steady + std::min(opening - world.now.wall, kLongestWindowWait));
  return Reason{Why::Window, fmt::format("the next window opens at {}", model::formatTimestamp(opening))};
}

Hold bufferHold(const World& world, const Rule& rule, const std::string& key, Alarm& alarm) {
  const model::Duration buffer = rule.policy->drainBuffer;
  const std::optional<model::Moment> last = world.spacing.lastStart(key);
  if (!last || alarm.passed(last->steady + buffer, world.now.steady)) return std::nullopt;
  return Reason{Why::DrainBuffer, fmt::format("drainBuffer ({}) lasts until {}", model::formatDuration(buffer),
                                              model::formatTimestamp(last->wall + buffer))};
}

Hold drainHold(const World& world, const TrackedNode& tracked, const Rule& rule, bool retry, SlotWaits& waits,
               Alarm& alarm) {
  if (Hold hold = standstill(world, tracked, rule)) return hold;
  if (Hold hold = windowHold(world, rule, alarm)) return hold;
  return awaitSlot(world, tracked, rule, retry ? Slot::DrainRetry : Slot::Drain, waits);
}

Footprint footprintOf(const World& world, const TrackedNode& tracked) {
  Footprint footprint;
  if (tracked.health != Health::Starting) footprint.emplace_back(Count::ZoneNodes, tracked.zone());
  if (tracked.health == Health::Unhealthy) footprint.emplace_back(Count::ZoneUnhealthy, tracked.zone());
  if (tracked.node->unschedulable) addCordon(footprint, tracked);
  const model::Record* record = world.ownRecord(*tracked.node);
  if (record != nullptr) addRecord(footprint, *record);
  if (tracked.open) {
    if (const std::string& policy = tracked.open->dryRunCordonFor; !policy.empty()) {
      footprint.emplace_back(Count::PolicyDryRuns, policy);
      footprint.emplace_back(Count::NamespaceDryRuns, tenantOf(policy));
    }
    for (const auto& [patch, expiresAt] : tracked.open->writes.attempts()) {
      if (patch.unschedulable.value_or(false)) addCordon(footprint, tracked);
      if (!patch.record) continue;
      addRecord(footprint, *patch.record);
      if (patch.record->drainStartedAt &&
          (record == nullptr || record->drainStartedAt != patch.record->drainStartedAt)) {
        footprint.emplace_back(Count::UnconfirmedStarts, patch.record->policy);
      }
    }
  }
  std::ranges::sort(footprint);
  footprint.erase(std::unique(footprint.begin(), footprint.end()), footprint.end());
  return footprint;
}

}  // namespace draino::drain
