#include "limits.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <chrono>

#include "draino/model/text.hpp"

namespace draino::drain {
namespace {

// A window is tied to the wall clock, which can jump while the steady one waits.
constexpr model::Duration kLongestWindowWait = std::chrono::minutes(10);

bool full(const World& world, const TrackedNode& tracked, const Counter& counter, std::size_t limit) {
  return world.tally.countOthers(counter, tracked.footprint) >= limit;
}

Reason atLimit(Why why, std::string_view name, const std::string& value) {
  return {why, fmt::format("{} ({}) is reached", name, value)};
}

Hold namespaceCordonHold(const World& world, const TrackedNode& tracked, const Rule& rule) {
  const std::string& ns = rule.policy->ns;
  const std::optional<model::Share>& limit = world.rulebook.terms(ns).maxCordoned;
  if (!limit) return std::nullopt;
  const auto granted = [&](const auto& entry) { return rule.grant.allows(entry.second.node->labels); };
  const auto total = limit->percent ? static_cast<std::size_t>(std::ranges::count_if(world.nodes, granted)) : 0;
  if (!full(world, tracked, {Count::NamespaceCordons, ns}, limit->of(total))) return std::nullopt;
  return atLimit(Why::NamespaceCordons, "the Namespace's draino/max-cordoned", model::formatShare(*limit));
}

Hold drainSlotHold(const World& world, const TrackedNode& tracked, const Rule& rule) {
  const policy::Policy& policy = *rule.policy;
  if (full(world, tracked, {Count::PolicyDrains, rule.id}, policy.maxConcurrentDrains)) {
    return atLimit(Why::PolicyDrains, "maxConcurrentDrains", std::to_string(policy.maxConcurrentDrains));
  }
  const std::size_t slots = world.settings.limits.maxConcurrentDrains;
  if (full(world, tracked, {Count::ClusterDrains, {}}, slots)) {
    return atLimit(Why::ClusterDrains, "--cluster-max-concurrent-drains", std::to_string(slots));
  }
  const std::size_t half = slots - slots / 2;
  if (!policy.isPlatform() && full(world, tracked, {Count::NamespaceDrains, policy.ns}, half)) {
    return atLimit(Why::NamespaceDrains, "the namespace's half of the drain slots", std::to_string(half));
  }
  return std::nullopt;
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
    if (taint.key == "ToBeDeletedByClusterAutoscaler" || taint.key == "karpenter.sh/disrupted") {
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

Hold cordonHold(const World& world, const TrackedNode& tracked, const Rule& rule) {
  if (Hold hold = standstill(world, tracked, rule)) return hold;
  if (tracked.node->unschedulable) return std::nullopt;
  const model::Share ownLimit = rule.policy->maxCordoned;
  if (full(world, tracked, {Count::PolicyCordons, rule.id}, ownLimit.of(rule.selectedNodes))) {
    return atLimit(Why::PolicyCordons, "maxCordoned", model::formatShare(ownLimit));
  }
  const model::Share clusterLimit = world.settings.limits.maxCordoned;
  if (full(world, tracked, {Count::ClusterCordons, {}}, clusterLimit.of(world.nodes.size()))) {
    return atLimit(Why::ClusterCordons, "--cluster-max-cordoned", model::formatShare(clusterLimit));
  }
  if (tracked.isControlPlane() && full(world, tracked, {Count::ControlPlaneCordons, {}}, 1)) {
    return Reason{Why::ControlPlane, "another control-plane node is cordoned"};
  }
  return namespaceCordonHold(world, tracked, rule);
}

Hold transferHold(const World& world, const TrackedNode& tracked, const Rule& rule) {
  const model::Record& record = *tracked.node->record;
  if (record.policy == rule.id) return std::nullopt;
  if (world.rulebook.terms(rule.policy->ns).paused) return standstill(world, tracked, rule);
  if (!record.ownCordon || tenantOf(record.policy) == rule.policy->ns) return std::nullopt;
  return namespaceCordonHold(world, tracked, rule);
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

Hold drainHold(const World& world, const TrackedNode& tracked, const Rule& rule, bool retry, Alarm& alarm) {
  if (Hold hold = standstill(world, tracked, rule)) return hold;
  if (Hold hold = windowHold(world, rule, alarm)) return hold;
  if (Hold hold = drainSlotHold(world, tracked, rule)) return hold;
  if (retry || rule.policy->drainBuffer == model::Duration::zero()) return std::nullopt;
  if (full(world, tracked, {Count::UnconfirmedStarts, rule.id}, 1)) {
    return Reason{Why::DrainBuffer, "drainBuffer: another drain is starting"};
  }
  return bufferHold(world, rule, rule.id, alarm);
}

Footprint footprintOf(const World& world, const TrackedNode& tracked, bool unhealthy) {
  Footprint footprint{{Count::ZoneNodes, tracked.zone()}};
  if (unhealthy) footprint.emplace_back(Count::ZoneUnhealthy, tracked.zone());
  if (tracked.node->unschedulable) addCordon(footprint, tracked);
  const model::Record* record = world.ownRecord(*tracked.node);
  if (record != nullptr) addRecord(footprint, *record);
  if (tracked.open) {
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
