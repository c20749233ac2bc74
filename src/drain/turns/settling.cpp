#include "turns/settling.hpp"

#include <fmt/format.h>
#include <algorithm>
#include <tuple>

#include "turns/gang_turn.hpp"
#include "types/past_turns.hpp"
#include "types/pod_kinds.hpp"

namespace draino::drain {
namespace {

// More than a kubelet runs as a rule, and few enough that the annotation stays small.
constexpr std::size_t kMostAwaitedWorkloads = 150;
constexpr std::size_t kMostAwaitedDaemonSets = 64;
constexpr std::size_t kMostNamedWorkloads = 5;
// Where no watch tells how many pods a controller wants, it has this long to make one.
constexpr model::Duration kTimeToReplace = std::chrono::seconds(10);

bool isLiveDaemonSetPod(const PodPtr& pod) {
  return pod->shape->controllerKind == "DaemonSet" && !pod->deleteBy && !pod->finished();
}

std::string namespaceOfWorkload(const std::string& key) {
  return key.substr(0, key.find('/'));
}

bool isIgnored(const ServiceView& view, const Concerned& concerned, const std::string& workload) {
  const model::RollControl::OfPolicy* control = controlOf(view, concerned.responsibleId);
  return control != nullptr && control->roll == settingsOf(view, concerned).roll &&
         control->ignoredNamespaces.contains(namespaceOfWorkload(workload));
}

void addLacking(const ServiceView& view, Lack& lack, const std::string& key, std::string reason) {
  lack.inDoubt = (lack.pods.empty() || lack.inDoubt) && view.healthOf(key).accessTo(key) == Access::Stale;
  if (lack.pods.size() == kMostNamedWorkloads) return;
  const Gang* gang = isGangKey(key) ? view.gang(key) : nullptr;
  lack.pods.push_back(
      {namespaceOfWorkload(key), gang == nullptr ? key.substr(key.find('/') + 1) : gang->name, std::move(reason)});
}

/// The DaemonSet is gone, or has all the pods that it wants, and has had time since then to want one more.
bool wantsNoMorePods(const ServiceView& view, const std::string& key, model::WallTime since) {
  const WorkloadHealth& health = view.healthOf(key);
  const WorkloadCounts counts = health.of(key);
  if (health.accessTo(key) == Access::Stale || counts.live < counts.wanted) return false;
  return (counts.wanted == 0 && health.accessTo(key) == Access::Current) || view.passed(since + kTimeToReplace);
}

/// A total order, or two turns could each leave a workload to the other, and both end.
auto placeByLastEviction(const std::string& id, const model::TurnRecord& turn) {
  const bool stillDrains = turn.stage == model::TurnStage::Taken && !turn.drainedAt;
  return std::tuple(stillDrains, turn.drainedAt.value_or(turn.since), std::string_view(id));
}

bool isReplaced(const ServiceView& view, const std::string& id, const model::TurnRecord& turn, const std::string& key) {
  const WorkloadHealth& health = view.healthOf(key);
  const WorkloadCounts counts = health.of(key);
  std::int64_t goal = turn.workloads.at(key);
  if (counts.ready >= goal) return true;

  const Access access = health.accessTo(key);
  if (access == Access::Current && counts.wanted > 0) {
    goal = std::min(goal, counts.wanted);
  } else if (access == Access::Current ||
             (access == Access::Forbidden && view.passed(sinceLastAction(view, turn) + kTimeToReplace))) {
    goal = std::min<std::int64_t>(goal, counts.live);
  }
  if (counts.ready >= goal) return true;

  // While other turns evict its pods, a workload may never have them all. Those that came later are theirs to wait for.
  const auto evictsLater = [&](const auto& other) {
    return other.first != id &&
           placeByLastEviction(other.first, view.openTurn(other.first)) > placeByLastEviction(id, turn);
  };
  const model::WallTime lastEviction = turn.drainedAt.value_or(turn.since);
  return !isGangKey(key) && std::ranges::any_of(view.goalsFor(key), evictsLater) && counts.live >= goal &&
         !health.hasUnreadyPod(key, model::WallTime::min(), lastEviction + kTimeToReplace);
}

}  // namespace

std::optional<Lack> unwellness(const NodeView& view, const Claims& claims, const model::TurnRecord& turn) {
  if (!view.node().ready()) return Lack{model::causes::kUnwell, "the node is not Ready"};
  const auto bears = [&](const Claim& fault) {
    return !fault.kept && (fault.isAdmins() || fault.settings().ns == tenantOf(turn.policy));
  };
  const auto fault = std::ranges::find_if(claims.faults, bears);
  if (fault == claims.faults.end()) return std::nullopt;
  // A policy that moves takes the turn with it, and its new namespace is not to read the old one's words.
  return Lack{model::causes::kUnwell,
              "the node has a fault" + (fault->isAdmins() ? " (" + fault->firedText() + ')' : "")};
}

std::optional<Lack> lackOfDaemonSets(const ServiceView& view, const model::Node& node, const model::TurnRecord& turn,
                                     const Concerned& concerned, model::WallTime since) {
  // For a moment after a reboot, a pod still says what it said before.
  const bool rebooted = node.info.rebootedSince(turn.before.bootId);
  std::map<std::string, bool> isBack;
  for (const PodPtr& pod : view.podsOn(node.name)) {
    const auto awaited = isLiveDaemonSetPod(pod) ? turn.daemonSets.find(workloadKey(*pod)) : turn.daemonSets.end();
    if (awaited == turn.daemonSets.end()) continue;
    const bool stale = rebooted && pod->readySince == awaited->second && pod->readySince != model::WallTime();
    isBack[awaited->first] |= pod->ready && !stale;
  }
  Lack lack{model::causes::kDaemonSet, "a DaemonSet's pod is not Ready again"};
  bool present = false;
  for (const auto& [key, readySince] : turn.daemonSets) {
    const auto found = isBack.find(key);
    if (isIgnored(view, concerned, key) || (found == isBack.end() ? wantsNoMorePods(view, key, since) : found->second))
      continue;
    addLacking(view, lack, key, found == isBack.end() ? "has no pod on the node" : "its pod was Ready before");
    present |= found != isBack.end();
  }
  lack.inDoubt &= !present;
  return lack.pods.empty() ? std::nullopt : std::optional(std::move(lack));
}

std::optional<Lack> lackOnNode(const NodeView& view, const Claims& claims, const model::TurnRecord& turn) {
  std::optional<Lack> lack = unwellness(view, claims, turn);
  if (lack || turn.daemonSets.empty()) return lack;
  return lackOfDaemonSets(view, view.node(), turn, concernedBy(view, turn, view.policies()), turn.since);
}

std::optional<Lack> relapseOfDaemonSets(const ServiceView& view, const std::string& node, const model::TurnRecord& turn,
                                        const Concerned& concerned) {
  Lack lack{model::causes::kDaemonSet, "a DaemonSet's pod is no longer Ready"};
  for (const PodPtr& pod : view.podsOn(node)) {
    // A later pod is that of a rollout, which may have faults of its own.
    if (pod->ready || !isLiveDaemonSetPod(pod) || pod->createdAt > turn.endedAt) continue;
    const std::string key = workloadKey(*pod);
    if (std::ranges::count(turn.unreadyDaemonSets, key) == 0 && !isIgnored(view, concerned, key))
      addLacking(view, lack, key, "its pod was Ready as the turn ended");
  }
  lack.inDoubt = false;
  const bool known = turn.unreadyDaemonSets.size() < kMostAwaitedDaemonSets;
  return lack.pods.empty() || !known ? std::nullopt : std::optional(std::move(lack));
}

void noteUnreadyDaemonSets(const ServiceView& view, const std::string& node, model::TurnRecord& turn) {
  for (const PodPtr& pod : view.podsOn(node)) {
    if (isLiveDaemonSetPod(pod) && !pod->ready && turn.unreadyDaemonSets.size() < kMostAwaitedDaemonSets)
      turn.unreadyDaemonSets.push_back(workloadKey(*pod));
  }
}

std::map<std::string, int> workloadsLeftShort(const NodeView& view, const model::TurnRecord& turn) {
  std::map<std::string, int> workloads = turn.workloads;
  std::erase_if(workloads, [&](const auto& entry) {
    const WorkloadCounts counts = view.healthOf(entry.first).of(entry.first);
    const auto isStuck = [&](const PodPtr& pod) { return pod->deleteBy && workloadKey(*pod) == entry.first; };
    // A StatefulSet replaces no pod that never goes.
    return counts.ready >= entry.second || (counts.live < entry.second && std::ranges::any_of(view.pods(), isStuck));
  });
  return workloads;
}

bool awaitsReplacements(const NodeView& view, const model::TurnRecord& turn) {
  return std::ranges::any_of(turn.workloads, [&](const auto& entry) {
    const auto& [key, goal] = entry;
    const WorkloadHealth& health = view.healthOf(key);
    // Only a workload that says how many pods it wants can be told from a job that has ended.
    return health.of(key).ready < std::min<std::int64_t>(goal, health.of(key).wanted);
  });
}

std::optional<Lack> lackOfPods(const ServiceView& view, const std::string& id, const model::TurnRecord& turn,
                               const Concerned& concerned) {
  if (std::optional<Lack> others = lackOfOtherNodes(view, turn)) return others;
  Lack lack{model::causes::kWorkload, "an evicted pod has no ready replacement"};
  for (const auto& [key, goal] : turn.workloads) {
    if (!isIgnored(view, concerned, key) && !isReplaced(view, id, turn, key))
      addLacking(view, lack, key, fmt::format("had {} ready before", goal));
  }
  return lack.pods.empty() ? std::nullopt : std::optional(std::move(lack));
}

std::optional<Lack> lackOfCleanUp(const ServiceView& view, const std::string& node, const model::TurnRecord& turn) {
  for (const std::string& name : turn.actions) {
    const policy::Action* action = view.settings().action(name);
    if (action == nullptr || !action->create) continue;
    const Remediations& remediations = view.remediationsOf(node);
    if (!remediations.isWatched(action->create->madeKind())) continue;
    const Access access = remediations.accessTo(action->create->madeKind());
    const model::Remediation* left = remediations.find(node, action->create->madeKind());
    if (access == Access::Forbidden || (access == Access::Current && left == nullptr)) continue;
    const char* state = left == nullptr  ? "is not known to be gone"
                        : left->deleting ? "is still terminating"
                                         : "is still there";
    return Lack{.cause = model::causes::kRemediationLeft,
                .text = fmt::format("the node's {} {}", action->create->remediationKind(), state),
                .inDoubt = access == Access::Stale};
  }
  return std::nullopt;
}

bool isStillOutdated(const model::TurnRecord& turn, const Concerned& concerned, const model::NodeInfo& info) {
  if (concerned.responsible == nullptr) return false;
  const policy::Policy& policy = *concerned.responsible->spec;
  return std::ranges::any_of(policy.outdated, [&](const policy::VersionTest& test) { return test.holds(info); }) &&
         turnIsFor(turn, policy, outdatedWork(policy));
}

std::optional<Lack> lackAfterUncordon(const NodeView& view, const Claims& claims, const model::TurnRecord& turn) {
  const Concerned concerned = concernedBy(view, turn, view.policies());
  if (turn.stage == model::TurnStage::Postponed)
    return lackOfPods(view, turnId(view.node().uid, turn), turn, concerned);
  if (std::optional<Lack> lack = lackOnNode(view, claims, turn)) return lack;
  const model::NodeInfo& info = view.node().info;
  if (isStillOutdated(turn, concerned, info)) {
    // A kubelet reports its versions together with its boot.
    return Lack{model::causes::kOutdated, "the node is still outdated", {}, info.rebootedSince(turn.before.bootId)};
  }
  std::optional<Lack> lack = lackOfPods(view, turnId(view.node().uid, turn), turn, concerned);
  return lack ? lack : lackOfCleanUp(view, view.node().name, turn);
}

void noteWorkloads(const NodeView& view, model::TurnRecord& turn) {
  const auto note = [&](const std::string& key) {
    if (key.empty() || turn.workloads.contains(key) || turn.workloads.size() == kMostAwaitedWorkloads) return;
    // Another turn may have a pod of it out just now, whose replacement must not pass for this one's.
    int goal = view.healthOf(key).of(key).ready;
    for (const auto& [other, itsGoal] : view.goalsFor(key)) goal = std::max(goal, itsGoal);
    turn.workloads[key] = goal;
  };
  for (const PodPtr& pod : view.pods()) {
    if (!occupiesNode(*pod) || !pod->ready || pod->deleteBy) continue;
    note(workloadKey(*pod));
    note(view.gangs().healthKeyOf(*pod));
  }
}

void noteDaemonSets(const NodeView& view, model::TurnRecord& turn) {
  for (const PodPtr& pod : view.pods()) {
    if (!isLiveDaemonSetPod(pod) || !pod->ready) continue;
    const std::string key = workloadKey(*pod);
    if (!key.empty() && (turn.daemonSets.size() < kMostAwaitedDaemonSets || turn.daemonSets.contains(key)))
      turn.daemonSets[key] = pod->readySince;
  }
}

}  // namespace draino::drain
