#include "workloads.hpp"

#include "controllers.hpp"

namespace draino::sim {
namespace {

constexpr Duration kLongestMinReady = 10s;

void markAtRandom(Dice& dice, Pod& pod, bool mayStay) {
  const std::string safeToEvict = "cluster-autoscaler.kubernetes.io/safe-to-evict";
  switch (dice.between(mayStay ? 0 : 8, 29)) {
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
  pod.gracePeriod = dice.oneOf<Duration>({0s, 10s, 30s, 30s, 60s, 60s, 4min});
  pod.startup = dice.oneOf<Duration>({0s, 0s, 5s, 20s});
  if (dice.chance(70)) pod.answersAfter = dice.oneOf<Duration>({0s, 10s, 100s});
}

}  // namespace

Workloads::Workloads(Stage& stage, int count) : stage_(stage), timer_(stage.clock) {
  for (int number = count; number > 0; --number) addWorkload(stage.dice.pick(kTenants), number);
  for (int round = 0; round < 3; ++round) reconcile();
  founded_ = true;
  const auto wake = [this] { reconcileSoon(stage_.dice.wait(50ms, 2s)); };
  for (Feed* feed :
       std::initializer_list<Feed*>{&stage.nodes, &stage.pods, &stage.budgets, &stage.deployments, &stage.replicaSets})
    feed->listeners.emplace_back(wake);
  wake();
  if (stage.flags.heartbeats) renewHeartbeats();
}

void Workloads::addWorkload(const std::string& ns, int number) {
  Dice& dice = stage_.dice;
  Pod pod{{ns}};
  pod.workload = fmt::format("{}-app{}", ns, number);
  pod.labels = {{"app", pod.workload}, {"half", number % 2 == 0 ? "even" : "odd"}};
  pod.owner.kind = dice.oneOf({"ReplicaSet", "ReplicaSet", "ReplicaSet", "ReplicaSet", "StatefulSet", "DaemonSet", ""});
  if (stage_.flags.badPatch == BadPatch::BreaksDaemonSets && number == 1) pod.owner.kind = "DaemonSet";
  if (!pod.owner.kind.empty()) pod.owner.name = pod.owner.uid = pod.workload;
  if (pod.owner.kind.empty() && dice.chance(30)) pod.annotations["kubernetes.io/config.mirror"] = "hash";
  markAtRandom(dice, pod, !stage_.flags.onlyRolls);
  if (stage_.flags.protectionLimit && dice.chance(15)) pod.annotations["karpenter.sh/do-not-disrupt"] = "true";
  const int replicas = dice.oneOf({1, 1, 2, 3, 4, 5});
  if (pod.owner.kind != "DaemonSet" && dice.chance(stage_.flags.onlyRolls       ? 15
                                                   : stage_.flags.allowPodPatch ? 50
                                                                                : 30)) {
    const int spare = dice.oneOf({0, 0, 1, 1, 2});
    const bool byScale = pod.owner.kind == "ReplicaSet" && dice.chance(50);
    stage_.budgets.put({{ns, pod.workload}, replicas - spare, byScale ? std::optional(spare) : std::nullopt});
    stage_.trace(fmt::format("{} has a budget of {} {}", pod.workload, byScale ? "maxUnavailable" : "minAvailable",
                             byScale ? spare : replicas - spare));
  }
  stage_.trace(fmt::format("{} of {} {}", replicas, pod.workload, toJson(pod)));
  if (pod.owner.kind != "ReplicaSet") {
    workloads_.push_back({std::move(pod), replicas});
  } else if (dice.chance(90)) {
    addDeployment(pod, replicas);
  } else {
    stage_.replicaSets.put({{ns, pod.workload}, pod, replicas});
  }
}

void Workloads::addDeployment(const Pod& pattern, int replicas) {
  Dice& dice = stage_.dice;
  Deployment deployment{{pattern.ns, pattern.workload}, pattern, replicas};
  deployment.maxSurge = dice.oneOf<Limit>({{25, true}, {25, true}, {25, true}, {1}, {1}, {2}, {100, true}, {0}});
  deployment.maxUnavailable = deployment.maxSurge.amount == 0 ? 1 : dice.oneOf({0, 0, 1, 2});
  deployment.recreates = dice.chance(7);
  deployment.keepsHistory = dice.chance(70);
  deployment.minReady = dice.oneOf<Duration>({0s, 0s, 0s, kLongestMinReady});
  stage_.trace(toJson(stage_.deployments.put(deployment)));
  Service service{{pattern.ns, pattern.workload}, {{"app", pattern.workload}}};
  if (dice.chance(7)) service.selector[kHashLabel] = deployment.hash();
  stage_.trace(toJson(stage_.services.put(std::move(service))));
}

void Workloads::scaleOne() {
  if (workloads_.empty()) return;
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
  runControllers();
}

void Workloads::runControllers() {
  collectGarbage(stage_);
  for (const auto& [key, deployment] : Objects<Deployment>(stage_.deployments.all()))
    syncDeployment(stage_, *deployment);
  for (const auto& [key, set] : Objects<ReplicaSet>(stage_.replicaSets.all())) {
    for (int missing = syncReplicaSet(stage_, *set); missing > 0; --missing) {
      Pod pattern = set->pattern;
      pattern.owner = set->asOwner();
      createPod(pattern, fmt::format("{}-{}", set->name, stage_.latest), "");
    }
  }
  for (const auto& [key, budget] : Objects<Budget>(stage_.budgets.all())) syncBudget(stage_, *budget);
}

void Workloads::createPod(const Pod& pattern, const std::string& name, const std::string& node) {
  if (stage_.pods.find(pattern.ns + '/' + name) != nullptr) return;
  stage_.pods.change(pattern, [&](Pod& pod) {
    pod.name = name;
    pod.node = node;
    pod.boundIn = stage_.latest + 1;
    // Replacements are not recycled, so that recycling comes to an end.
    if (!founded_ && stage_.dice.chance(stage_.flags.mostlyRecycling ? 100 : 40)) pod.labels["stale"] = "true";
  });
}

void Workloads::publishSize(const Workload& workload) {
  const Pod& pattern = workload.pattern;
  if (pattern.owner.kind.empty()) return;
  const bool everywhere = pattern.owner.kind == "DaemonSet";
  Store<PodSet>& store = everywhere ? stage_.daemonSets : stage_.statefulSets;
  const int wanted = everywhere ? static_cast<int>(stage_.nodes.all().size()) : workload.replicas;
  const PodSet* known = store.find(pattern.ns + '/' + pattern.workload);
  if (known != nullptr && known->wanted == wanted) return;
  store.change(known != nullptr ? *known : PodSet{{pattern.ns, pattern.workload}},
               [&](PodSet& set) { set.wanted = wanted; });
}

void Workloads::createPods(const Workload& workload) {
  const Pod& pattern = workload.pattern;
  publishSize(workload);
  if (pattern.owner.kind == "DaemonSet") {
    for (const auto& [name, node] : stage_.nodes.all())
      createPod(pattern, pattern.workload + name.substr(name.find('-')), name);
  } else if (pattern.owner.kind == "StatefulSet" || !founded_) {
    for (int ordinal = 0; ordinal < workload.replicas; ++ordinal)
      createPod(pattern, fmt::format("{}-{}", pattern.workload, ordinal), "");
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
    placed.boundIn = stage_.latest + 1;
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
    probe(stage_.pods.change(pod, [&](Pod& started) {
      started.running = true;
      started.readyAt = stage_.now() + (founded_ ? pod.startup : 0s);
    }));
  } else {
    probe(pod);
    answerRequest(*stage_.pods.find(pod.key()));
  }
}

void Workloads::probe(const Pod& pod) {
  if (pod.ready()) {
    // Its Deployment may count it only later.
    if (stage_.wall() < *pod.readySince + kLongestMinReady)
      reconcileSoon(*pod.readySince + kLongestMinReady - stage_.wall());
    return;
  }
  const BadPatch fatal = pod.owner.kind == "DaemonSet" ? BadPatch::BreaksDaemonSets : BadPatch::BreaksPods;
  if (!stage_.calm && stage_.nodes.find(pod.node)->patch == fatal) return;
  const Instant due = std::max(pod.readyAt, stage_.weather.unreadyUntil[pod.workload]);
  if (stage_.now() < due) return reconcileSoon(due - stage_.now());
  if (founded_) stage_.trace(fmt::format("  {} is Ready", pod.key()));
  stage_.pods.change(pod, [&](Pod& passed) { passed.readySince = stage_.wall(); });
}

void Workloads::answerRequest(const Pod& pod) {
  const std::string id = valueOf(pod.annotations, kRequestedKey);
  if (id.empty() || !pod.answersAfter || valueOf(pod.annotations, kReadyKey) == id) return;
  const Instant due = requestsSeen_.try_emplace({pod.uid, id}, stage_.now()).first->second + *pod.answersAfter;
  if (stage_.now() < due) return reconcileSoon(due - stage_.now());
  stage_.note("answer", pod.key());
  stage_.pods.change(pod, [&](Pod& willing) { willing.annotations[kReadyKey] = id; });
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
