#include "gang_pool.hpp"

#include <algorithm>
#include <utility>
#include "controllers.hpp"

namespace draino::sim {

Flags flagsOfGangRun(Dice& dice) {
  return {.platform = {.maxGracePeriod = 8min,
                       .evicts = {.statefulSet = true},
                       .maxCordoned = {100, true},
                       .capacityCheck = "prefer",
                       .settleTimeout = 5min},
          .maxCordoned = {100, true},
          .maxConcurrentDrains = dice.oneOf({4, 20}),
          .evictionRate = dice.oneOf({1.0, 100.0}),
          .breakerCooldown = 20s,
          .retryPeriod = 15s,
          .allowPodPatch = dice.chance(30),
          .surgeTimeout = 40s,
          .handshakeLimit = 1min,
          .maintenance = true};
}

GangPool::GangPool(Stage& stage) : stage_(stage) {
  addNodes();
  addGangs();
  addOtherPods();
  for (Batch& batch : batches) createPods(batch);
  workloads_.emplace(stage, 0);
  addPolicy();
  stage.pods.listeners.emplace_back([this] {
    if (!std::exchange(syncsSoon_, true)) syncSoon(stage_.dice.wait(10ms, 3s));
  });
  syncSoon(1s);
}

void GangPool::addNodes() {
  Dice& dice = stage_.dice;
  cpusOfNode_ = dice.oneOf({1, 1, 2, 3});
  const int zones = dice.between(0, 3);
  for (int number = dice.between(3, 10); number > 0; --number) {
    Node node{{"", fmt::format("node-{:02}", number)}};
    node.labels["pool"] = number > 2 && dice.chance(8) ? "blue" : kGangTenant;
    if (zones > 0) node.labels["topology.kubernetes.io/zone"] = fmt::format("zone{}", dice.between(1, zones));
    freeCpus_ += node.cpus = cpusOfNode_;
    node.conditions["Ready"] = {"True", stage_.wall(), stage_.now()};
    stage_.trace(
        toJson(stage_.nodes.change(stage_.nodes.put(std::move(node)), [](Node& old) { old.createdAt -= 1h; })));
  }
}

Batch* GangPool::add(const std::string& kind, int size) {
  if (size > freeCpus_) return nullptr;
  freeCpus_ -= size;
  Pod pod{{stage_.dice.oneOf({kGangTenant, "blue"})}};
  pod.workload = fmt::format("batch{}", batches.size());
  pod.labels["app"] = pod.workload;
  pod.owner = {kind, pod.workload, pod.workload};
  pod.gracePeriod = stage_.dice.oneOf<Duration>({2s, 30s});
  pod.startup = stage_.dice.oneOf<Duration>({0s, 5s, 40s});
  return &batches.emplace_back(Batch{std::move(pod), size});
}

void GangPool::addGangs() {
  Dice& dice = stage_.dice;
  const int groupSize = dice.between(1, 3);
  for (int groups = dice.oneOf({0, 0, 2, 3}); groups > 0; --groups) {
    Batch* group = add("LeaderWorkerSet", groupSize);
    if (group == nullptr) break;
    group->pattern.ns = kGangTenant;
    group->service = group->pattern.labels["leaderworkerset.sigs.k8s.io/name"] = "model";
    group->pattern.labels["leaderworkerset.sigs.k8s.io/group-key"] = group->name();
    group->pattern.labels["leaderworkerset.sigs.k8s.io/group-index"] = std::to_string(groups);
    mayHoldGangs |= cpusOfNode_ > 1;
  }
  for (int count = dice.between(batches.empty() ? 1 : 0, 3); count > 0; --count) {
    Batch* gang = add("Job", dice.between(2, 4));
    if (gang == nullptr) continue;
    gang->pattern.labels[dice.oneOf({"jobset.sigs.k8s.io/jobset-uid", "kueue.x-k8s.io/pod-group-name"})] = gang->name();
    if (!dice.chance(15)) continue;
    const int minAvailable = dice.oneOf({0, 1});
    stage_.budgets.put({{gang->pattern.ns, gang->name()}, minAvailable});
    mayHoldGangs |= minAvailable > 0;
  }
}

void GangPool::addOtherPods() {
  Dice& dice = stage_.dice;
  for (int count = dice.oneOf({0, 1, 3}); count > 0; --count) {
    if (Batch* job = add("Job", 1)) job->runsFor = dice.oneOf<Duration>({1min, 3min, 5min});
  }
  const int replicas = std::min(freeCpus_, dice.oneOf({0, 3}));
  // A single replica holds its node in a full pool.
  if (replicas < 2) return;
  mayHoldGangs |= cpusOfNode_ > 1;
  Pod pod{{"blue"}};
  pod.workload = pod.labels["app"] = "web";
  stage_.deployments.put({{pod.ns, pod.workload}, pod, replicas, {25, true}, 1});
}

void GangPool::addPolicy() {
  Dice& dice = stage_.dice;
  maxCordoned = dice.chance(75) ? Limit{100, true} : Limit{dice.between(2, 5)};
  mayHoldGangs |= !maxCordoned.percent;
  maxConcurrentDrains = dice.oneOf({1, 1, 2, 4});
  waitForJobs = dice.oneOf<Duration>({0s, 0s, 40s, 3min});
  const std::string text = fmt::format(
      "{{nodeSelector: pool={}, conditions: [KernelDeadlock], roll: r1, afterDrain: reboot, maxCordoned: {}, "
      "maxConcurrentDrains: {}, waitForJobs: {}s, canary: {}, drainBuffer: {}s}}",
      kGangTenant, maxCordoned.text(), maxConcurrentDrains, waitForJobs / 1s, dice.oneOf({0, 1}), dice.oneOf({0, 20}));
  stage_.trace(text);
  for (const char* ns : {kOwnNamespace, "blue"}) stage_.namespaces.put({{"", ns}});
  stage_.namespaces.put(
      {{.name = kGangTenant, .annotations = {{"draino/allowed-nodes", "*"}, {"draino/allowed-actions", "*"}}}});
  stage_.configMaps.put({{kGangTenant, "draino-config"}, {std::make_shared<Edit>(Edit{text})}});
}

Batch* GangPool::batchOf(const Pod& pod) {
  const auto found = std::ranges::find(batches, pod.workload, &Batch::name);
  return found == batches.end() ? nullptr : &*found;
}

std::vector<const Pod*> GangPool::podsOf(const Batch& batch) const {
  std::vector<const Pod*> pods;
  for (const auto& [key, pod] : stage_.pods.all()) {
    if (pod->workload == batch.name()) pods.push_back(pod.get());
  }
  return pods;
}

bool GangPool::isWhole(const Batch& batch) const {
  return std::ranges::count_if(podsOf(batch), [](const Pod* pod) { return !pod->deleteBy; }) == batch.size;
}

bool GangPool::isUp(const Batch& batch) const {
  return isWhole(batch) && std::ranges::all_of(podsOf(batch), &Pod::ready);
}

void GangPool::createPods(Batch& batch) {
  batch.stopping = false;
  ++batch.generation;
  for (int number = 0; number < batch.size; ++number) {
    stage_.pods.change(batch.pattern,
                       [&](Pod& pod) { pod.name = fmt::format("{}-{}-{}", batch.name(), batch.generation, number); });
  }
}

void GangPool::syncSoon(Duration wait) {
  stage_.after(wait, [this] {
    syncsSoon_ = false;
    for (Batch& batch : batches) sync(batch);
  });
}

void GangPool::sync(Batch& batch) {
  if (batch.ended) return;
  if (!isWhole(batch) && !std::exchange(batch.stopping, true)) {
    for (const Pod* pod : podsOf(batch)) deletePod(stage_, *pod, pod->node.empty() ? 0s : pod->gracePeriod);
  }
  const std::vector<const Pod*> pods = podsOf(batch);
  if (pods.empty()) return createPods(batch);
  if (!batch.runsFor || !isUp(batch)) return;
  const Duration left = *pods.front()->readySince + *batch.runsFor - stage_.wall();
  if (left > 0s) return syncSoon(left);
  batch.ended = true;
  stage_.note(stage_.nodes.find(pods.front()->node)->unschedulable ? "job ended on a cordoned node" : "job ended",
              batch.name());
  stage_.pods.remove(*pods.front());
}

}  // namespace draino::sim
