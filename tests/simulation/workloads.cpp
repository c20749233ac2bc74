#include "workloads.hpp"

namespace draino::sim {
namespace {

void markAtRandom(Dice& dice, Pod& pod) {
  const std::string safeToEvict = "cluster-autoscaler.kubernetes.io/safe-to-evict";
  switch (dice.between(0, 29)) {
    case 0: pod.annotations["keep"] = "x"; break;
    case 1: pod.annotations["keep"] = "y"; break;
    case 2: pod.labels["tier"] = "db"; break;
    case 3: pod.annotations[safeToEvict] = dice.oneOf({"false", "on-completion"}); break;
    case 4: pod.annotations[safeToEvict] = "true"; break;
    case 5: pod.annotations["karpenter.sh/do-not-disrupt"] = "true"; break;
    case 6: pod.labels["cluster.x-k8s.io/drain"] = dice.oneOf({"skip", "wait-completed"}); break;
    case 7: pod.toleratesCordon = true; break;
    case 8: pod.critical = true; break;
    default: break;
  }
  pod.emptyDir = dice.chance(15);
  pod.gracePeriod = dice.oneOf<Duration>({0s, 10s, 30s, 60s});
}

}  // namespace

Workloads::Workloads(Stage& stage) : stage_(stage), timer_(stage.clock) {
  for (int number = stage.dice.between(3, 7); number > 0; --number) addWorkload(stage.dice.pick(kTenants), number);
  for (int round = 0; round < 3; ++round) reconcile();
  founded_ = true;
  const auto wake = [this] { reconcileSoon(stage_.dice.wait(50ms, 2s)); };
  for (Feed* feed : std::initializer_list<Feed*>{&stage.nodes, &stage.pods, &stage.budgets})
    feed->listeners.emplace_back(wake);
  if (stage.flags.heartbeats) renewHeartbeats();
}

void Workloads::addWorkload(const std::string& ns, int number) {
  Dice& dice = stage_.dice;
  Pod pod{{ns}};
  pod.workload = fmt::format("{}-app{}", ns, number);
  pod.labels["app"] = pod.workload;
  pod.ownerKind = dice.oneOf({"ReplicaSet", "ReplicaSet", "ReplicaSet", "ReplicaSet", "StatefulSet", "DaemonSet", ""});
  if (pod.ownerKind.empty() && dice.chance(30)) pod.annotations["kubernetes.io/config.mirror"] = "hash";
  markAtRandom(dice, pod);
  const int replicas = dice.between(1, 5);
  if (pod.ownerKind != "DaemonSet" && dice.chance(30)) {
    stage_.budgets.put({{ns, pod.workload}, replicas - dice.oneOf({0, 1, 1, 2})});
  }
  workloads_.push_back({std::move(pod), replicas});
}

void Workloads::scaleOne() {
  Workload& workload = workloads_[stage_.dice.next() % workloads_.size()];
  stage_.note("scale up", workload.pattern.workload);
  ++workload.replicas;
  reconcileSoon(0s);
}

void Workloads::reconcileSoon(Duration wait) {
  const Instant due = stage_.now() + wait;
  if (nextReconcile_ && *nextReconcile_ <= due) return;
  nextReconcile_ = due;
  timer_.at(due, [this] { reconcile(); });
}

void Workloads::reconcile() {
  nextReconcile_.reset();
  for (const auto& [key, pod] : Objects<Pod>(stage_.pods.all())) pod->node.empty() ? schedule(*pod) : runKubelet(*pod);
  for (const Workload& workload : workloads_) createPods(workload);
  for (const auto& [key, budget] : Objects<Budget>(stage_.budgets.all())) updateBudget(*budget);
}

void Workloads::createPods(const Workload& workload) {
  const Pod& pattern = workload.pattern;
  const auto create = [&](const std::string& suffix, const std::string& node) {
    const std::string name = pattern.workload + '-' + suffix;
    if (stage_.pods.find(pattern.ns + '/' + name) != nullptr) return;
    stage_.pods.change(pattern, [&](Pod& pod) {
      pod.name = name;
      pod.node = node;
      // Replacements are not recycled, so that recycling comes to an end.
      if (!founded_ && stage_.dice.chance(40)) pod.labels["stale"] = "true";
    });
  };
  if (pattern.ownerKind == "DaemonSet") {
    for (const auto& [name, node] : stage_.nodes.all()) create(name.substr(name.find('-') + 1), name);
  } else if (pattern.ownerKind == "ReplicaSet") {
    auto live = std::ranges::count_if(stage_.pods.all(), [&](const auto& entry) {
      return entry.second->workload == pattern.workload && !entry.second->deleteBy;
    });
    for (; live < workload.replicas; ++live) create(std::to_string(stage_.latest), "");
  } else if (pattern.ownerKind == "StatefulSet" || !founded_) {
    for (int ordinal = 0; ordinal < workload.replicas; ++ordinal) create(std::to_string(ordinal), "");
  }
}

void Workloads::schedule(const Pod& pod) {
  std::map<std::string, int> used;
  for (const auto& [key, other] : stage_.pods.all()) used[other->node] += other->occupies() ? 1 : 0;
  std::vector<std::string> fitting;
  for (const auto& [name, node] : stage_.nodes.all()) {
    const bool open = node->ready() && node->taints.empty() && (!node->unschedulable || pod.toleratesCordon);
    if (open && used[name] < node->cpus) fitting.push_back(name);
  }
  if (fitting.empty() && pod.unschedulable) return;
  stage_.pods.change(pod, [&](Pod& placed) {
    placed.unschedulable = fitting.empty();
    if (!fitting.empty()) placed.node = stage_.dice.pick(fitting);
    if (founded_) stage_.trace(fmt::format("  {} is scheduled to [{}]", pod.key(), placed.node));
  });
}

void Workloads::runKubelet(const Pod& pod) {
  const Node* node = stage_.nodes.find(pod.node);
  if (node != nullptr && !node->kubeletRuns) return;
  // A pod takes half of its grace period to stop.
  const Duration left = pod.deleteBy ? *pod.deleteBy - pod.deletionGrace / 2 - stage_.wall() : Duration::max();
  if (node == nullptr || left <= 0s) {
    stage_.trace(fmt::format("  {} is gone", pod.key()));
    stage_.pods.remove(pod);
  } else if (pod.deleteBy) {
    reconcileSoon(left);
  } else if (!pod.running) {
    stage_.pods.change(pod, [](Pod& started) { started.running = true; });
  }
}

void Workloads::updateBudget(const Budget& budget) {
  const auto healthy = std::ranges::count_if(stage_.pods.all(), [&](const auto& entry) {
    return entry.second->workload == budget.name && entry.second->running && !entry.second->deleteBy;
  });
  const int allowed = std::max(static_cast<int>(healthy) - budget.minAvailable, 0);
  if (allowed == budget.disruptionsAllowed) return;
  stage_.budgets.change(budget, [&](Budget& updated) { updated.disruptionsAllowed = allowed; });
}

void Workloads::renewHeartbeats() {
  for (const auto& [name, node] : stage_.nodes.all()) {
    const Lease* known = stage_.heartbeats.find(name);
    if (known != nullptr && !node->kubeletRuns) continue;
    Lease lease = known == nullptr ? Lease{{"", name}} : *known;
    lease.renewTime = model::formatPreciseTimestamp(stage_.wall() + node->clockError);
    lease.renewedAt = stage_.now();
    stage_.heartbeats.put(std::move(lease));
  }
  stage_.after(25s, [this] { renewHeartbeats(); });
}

}  // namespace draino::sim
