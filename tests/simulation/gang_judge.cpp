#include "gang_judge.hpp"

#include <algorithm>
#include <set>
#include "json.hpp"

namespace draino::sim {

namespace {

/// By node, the word for why it waits.
Strings whysIn(const rapidjson::Value& config) {
  Strings whys;
  for (const rapidjson::Value& node : config["nodes"].GetArray()) whys[textAt(node, {"name"})] = textAt(node, {"why"});
  return whys;
}

}  // namespace

void GangJudge::nodePatched(const Sender& sender, const Node& before, Node& after) {
  stage_.trace(fmt::format("{} makes {} [{} {}]", sender.replica, after.name, valueOf(after.labels, "draino/state"),
                           after.record ? after.record->step : ""));
  if (!stage_.tally().skipIf(sender.replica != leader_, kStraggler)) stage_.judge(checkLimits(sender, before, after));
  patchedBy_[after.name] = sender.replica;
}

Verdict GangJudge::checkLimits(const Sender& sender, const Node& before, const Node& after) const {
  const Objects<Node> seen = stage_.nodes.at(sender.seen.at("nodes"));
  const auto others = [&](const auto& test) {
    return std::ranges::count_if(stage_.nodes.all(), [&](const auto& entry) {
      const auto& [name, node] = entry;
      return test(*node) && (test(*seen.at(name)) || valueOf(patchedBy_, name) == sender.replica);
    });
  };
  const auto selected = static_cast<int>(
      std::ranges::count_if(seen, [](const auto& entry) { return GangPool::isSelected(*entry.second); }));
  const bool cordons = after.unschedulable && !before.unschedulable;
  const bool acts = after.isRepairing() && !before.isRepairing();
  stage_.tally().tested("gangs keep the limits", cordons || acts);
  if (cordons && !GangPool::isSelected(after))
    return Violation{"gangs keep the limits", after.name + " is not selected"};
  if (cordons && others(std::mem_fn(&Node::unschedulable)) >= pool_.maxCordoned.of(selected))
    return Violation{"gangs keep the limits", after.name + " is cordoned past maxCordoned"};
  if (acts && others(std::mem_fn(&Node::isRepairing)) >= pool_.maxConcurrentDrains)
    return Violation{"gangs keep the limits", after.name + " is rebooted past maxConcurrentDrains"};
  const auto runsThere = [&](const auto& entry) {
    return entry.second->node == after.name && !entry.second->deleteBy && after.ready();
  };
  if (acts && std::ranges::any_of(stage_.pods.all(), runsThere))
    return Violation{"action on an empty node", after.name + " has a pod"};
  return {};
}

void GangJudge::evicted(const Sender& sender, const Pod& pod, const Eviction& /*eviction*/) {
  lastActionAt_ = stage_.now();
  stage_.trace(fmt::format("{} evicts {} from {}", sender.replica, pod.key(), pod.node));
  Batch* batch = pool_.batchOf(pod);
  if (batch == nullptr || !pool_.isWhole(*batch)) return;
  const bool wasUp = pool_.isUp(*batch);
  batch->brokenIn = stage_.latest + 1;
  batch->brokenBy = sender.replica;
  const Objects<Node> seen = stage_.nodes.at(sender.seen.at("nodes"));
  const Node& node = *seen.at(pod.node);
  if (!node.record) return stage_.judge(Violation{"only from a draining node", pod.key()});
  if (!node.record->planned || node.has("KernelDeadlock", "True"))
    return stage_.note(batch->runsFor ? "job evicted for a fault" : "gang restarted by a fault", batch->name());
  stage_.judge(checkTimeToFinish(pod, *node.record));
  if (batch->runsFor) return;
  stage_.tally().tested("at most one restart", batch->size > 1);
  if (++batch->restartsByRoll > 1 && batch->size > 1)
    stage_.judge(Violation{"at most one restart", batch->name() + " restarts again"});
  stage_.judge(checkCordonedWhole(sender, *batch, seen));
  if (wasUp && !stage_.tally().skipIf(sender.replica != leader_, kStraggler))
    stage_.judge(checkOtherGroups(sender, *batch));
}

Verdict GangJudge::checkTimeToFinish(const Pod& pod, const Record& record) const {
  if (pod.owner.kind != "Job" || pool_.waitForJobs == 0s) return {};
  stage_.tally().tested("time to finish");
  // The deadline that a pod is told is in whole seconds.
  if (stage_.wall() + 1s >= record.cordonedAt + pool_.waitForJobs) return {};
  return Violation{"time to finish", pod.key() + " is evicted before its deadline"};
}

Verdict GangJudge::checkCordonedWhole(const Sender& sender, const Batch& gang, const Objects<Node>& seen) const {
  for (const Pod* pod : pool_.podsOf(gang)) {
    if (pod->node.empty() || pod->boundIn > sender.seen.at("pods")) continue;
    const Node& node = *seen.at(pod->node);
    if (!GangPool::isSelected(node) || node.boots > 0) continue;
    stage_.tally().tested("gang cordoned whole");
    if (!node.unschedulable) return Violation{"gang cordoned whole", fmt::format("{} is on {}", pod->key(), node.name)};
  }
  return {};
}

Verdict GangJudge::checkOtherGroups(const Sender& sender, const Batch& group) const {
  for (const Batch& other : pool_.batches) {
    if (&other == &group || group.service.empty() || other.service != group.service) continue;
    stage_.tally().tested("one group at a time");
    const bool isKnown = other.brokenBy == sender.replica || other.brokenIn <= sender.seen.at("pods");
    if (isKnown && !pool_.isUp(other))
      return Violation{"one group at a time", fmt::format("{} goes while {} is down", group.name(), other.name())};
  }
  return {};
}

Verdict GangJudge::checkEnd(bool disturbed) const {
  std::set<std::string> excuses;
  if (pool_.mayHoldGangs || disturbed) excuses = {"gang-held", "gang-restarted", "same-turn", "goes-later"};
  if (disturbed) excuses.insert("overridden");
  const ConfigMap& configMap = *stage_.configMaps.all().begin()->second;
  const rapidjson::Document status = parseJson(valueOf(configMap.annotations, "draino/status"));
  const rapidjson::Value& config = status["configs"][0];
  const Strings whys = whysIn(config);
  const bool hasFailure =
      config["roll"]["halted"].GetBool() || std::ranges::count(whys, "repair-failed", &Strings::value_type::second) > 0;
  if (stage_.tally().skipIf(disturbed && hasFailure, "a roll of gangs ends: a fault has failed a node")) return {};
  for (const auto& [name, node] : stage_.nodes.all()) {
    if (!GangPool::isSelected(*node)) continue;
    const std::string why = valueOf(whys, name);
    if (why == "gang-held") stage_.note("gang held", name);
    const bool isDone = !node->record && (disturbed ? why.empty() : node->boots == 1);
    // In a full pool, a workload cannot spare two of its pods.
    const auto replicas = std::ranges::count_if(stage_.pods.all(), [&, &own = name](const auto& entry) {
      return entry.second->node == own && entry.second->owner.kind == "ReplicaSet";
    });
    const bool wasGivenBack =
        std::ranges::any_of(node->turns, [](const Turn& turn) { return turn.timesPostponed > 0; });
    const bool isHeld =
        (excuses.contains(why) || (why == "postponed" && replicas > 1) || (why == "gang-restarted" && wasGivenBack)) &&
        !node->unschedulable;
    if (!isDone && !isHeld)
      return Violation{"a roll of gangs ends",
                       fmt::format("{} has booted {} times, and says [{}]", name, node->boots, why)};
  }
  stage_.tally().tested("a roll of gangs ends", excuses.empty());
  return {};
}

}  // namespace draino::sim
