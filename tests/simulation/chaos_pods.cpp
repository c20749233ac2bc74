#include "chaos.hpp"

namespace draino::sim {

const Pod* Chaos::anyPod() {
  std::vector<const Pod*> all;
  std::vector<const Pod*> moving;
  for (const auto& [key, pod] : stage_.pods.all()) {
    all.push_back(pod.get());
    if ((pod->detachment || pod->request) && !pod->deleteBy) moving.push_back(pod.get());
  }
  // The pods that the service is working on are the ones worth disturbing.
  if (!moving.empty() && stage_.dice.chance(85)) return stage_.dice.pick(moving);
  return all.empty() ? nullptr : stage_.dice.pick(all);
}

const Deployment* Chaos::anyDeployment() {
  const Pod* pod = anyPod();
  const Deployment* own = pod == nullptr ? nullptr : stage_.deployments.find(pod->ns + '/' + pod->workload);
  if (own != nullptr || stage_.deployments.all().empty()) return own;
  return stage_.dice.pick(stage_.deployments.all()).second.get();
}

void Chaos::editDeployment(const std::string& what, const std::function<void(Deployment&)>& edit) {
  const Deployment* deployment = anyDeployment();
  if (deployment == nullptr) return;
  stage_.deployments.change(*deployment, [&](Deployment& edited) {
    edit(edited);
    ++edited.generation;
    stage_.note(what,
                fmt::format("{} has {} of {}, paused={}", edited.key(), edited.replicas, edited.hash(), edited.paused));
  });
}

void Chaos::rollOut() {
  editDeployment("rollout", [&](Deployment& edited) {
    // One in five is a rollback.
    edited.revision += edited.revision > 1 && stage_.dice.chance(20) ? -1 : 1;
    edited.paused = stage_.dice.chance(10);
  });
}

void Chaos::scaleDeployment() {
  editDeployment("scaling", [&](Deployment& edited) { edited.replicas = stage_.dice.between(0, 4); });
}

void Chaos::deleteDeployment() {
  const Deployment* deployment = anyDeployment();
  if (deployment == nullptr) return;
  stage_.note("Deployment deletion", deployment->key());
  Deployment again = *deployment;
  stage_.deployments.remove(*deployment);
  again.uid.clear();
  again.status = {};
  again.paused = false;
  stage_.after(stage_.dice.oneOf<Duration>({0s, 20s, 3min}), [this, again] {
    if (stage_.calm || stage_.deployments.find(again.key()) != nullptr) return;
    stage_.note("Deployment made again", again.key());
    stage_.deployments.put(again);
  });
}

void Chaos::spoilReplacements() {
  const Deployment* deployment = anyDeployment();
  if (deployment == nullptr) return;
  const Duration length = stage_.dice.oneOf<Duration>({1min, 1h});
  stage_.note("replacements never ready", fmt::format("{} for {} s", deployment->key(), length / 1s));
  stage_.weather.unreadyUntil[deployment->name] = stage_.now() + length;
}

void Chaos::failProbe() {
  const Pod* sample = anyPod();
  if (sample == nullptr) return;
  std::vector<const Pod*> ready;
  for (const auto& [key, pod] : stage_.pods.all()) {
    if (pod->workload == sample->workload && pod->ready()) ready.push_back(pod.get());
  }
  if (ready.empty()) return;
  stage_.pods.change(*stage_.dice.pick(ready), [&](Pod& pod) {
    stage_.note("failed probe", pod.key());
    pod.readySince.reset();
    pod.readyAt = stage_.now() + stage_.dice.wait(1s, 40s);
  });
}

void Chaos::forgeAnnotation() {
  const Pod* target = anyPod();
  if (target == nullptr) return;
  Dice& dice = stage_.dice;
  const std::string key = dice.oneOf({kDetachedKey, kRequestedKey, kDeadlineKey, kReadyKey});
  const std::string time = model::formatTimestamp(stage_.wall() + dice.oneOf<Duration>({-24h, 24h}));
  std::string value = key == kDeadlineKey ? time : "forged";
  if (key == kDetachedKey && dice.chance(70)) {
    const Owner& set = target->detachment ? target->detachment->replicaSet : target->owner;
    value = fmt::format(
        R"({{"version":1,"installation":"{}/{}","hash":"{}","replicaSet":"{}","replicaSetUid":"{}","since":"{}"}})",
        kOwnNamespace, kInstallation, set.name.substr(set.name.rfind('-') + 1), set.name, set.uid, time);
  }
  const bool removes = target->annotations.contains(key) && dice.chance(50);
  stage_.note(removes ? "removed annotation" : "forged annotation",
              fmt::format("{} {}={}", target->key(), key, removes ? "" : value));
  stage_.pods.change(*target, [&](Pod& pod) {
    pod.annotations.erase(key);
    if (!removes) pod.annotations[key] = value;
    pod.forged = true;
    if (pod.detachment && key == kDetachedKey) {
      pod.detachment->erased = removes || value == "forged";
      pod.detachment->installation = kInstallation;
    }
  });
}

void Chaos::denyPodPatches() {
  const Pod* pod = anyPod();
  if (pod == nullptr) return;
  const Duration length = stage_.dice.wait(10s, 2min);
  stage_.note("webhook", fmt::format("denies pod patches in {} for {} s", pod->ns, length / 1s));
  stage_.weather.podPatchesDeniedUntil[pod->ns] = stage_.now() + length;
}

void Chaos::cordonPodsNode() {
  const Pod* pod = anyPod();
  const Node* node = pod == nullptr ? nullptr : stage_.nodes.find(pod->node);
  if (node != nullptr) setCordon(*node, !node->unschedulable);
}

void Chaos::bindLatePods() {
  const auto isDrained = [](const auto& entry) {
    return entry.second->record && entry.second->record->state == State::Drained;
  };
  const auto drained = std::ranges::find_if(stage_.nodes.all(), isDrained);
  if (drained == stage_.nodes.all().end()) return;
  Pod late{{anyTenant().name}};
  late.node = drained->first;
  late.gracePeriod = 2s;
  late.annotations["cluster-autoscaler.kubernetes.io/safe-to-evict"] = "true";
  for (const Duration wait : {0s, 20s, 40s}) {
    stage_.after(wait, [this, late] {
      if (stage_.calm || stage_.nodes.find(late.node) == nullptr) return;
      stage_.pods.change(late, [&](Pod& bound) {
        bound.name = fmt::format("{}-app9-late{}", late.ns, stage_.latest);
        bound.boundIn = stage_.latest + 1;
        stage_.note("late pod", fmt::format("{} on {}", bound.key(), bound.node));
      });
    });
  }
}

// A surge or a rollout that finds no room would be tried for ever.
void Chaos::autoscale() {
  const auto waits = [&](const auto& entry) {
    const Pod& pod = *entry.second;
    return pod.unschedulable && stage_.deployments.find(pod.ns + '/' + pod.workload) != nullptr;
  };
  if (std::ranges::any_of(stage_.pods.all(), waits)) addNode();
  for (const auto& [key, pod] : Objects<Pod>(stage_.pods.all())) {
    const Node* node = stage_.nodes.find(pod->node);
    const bool stranded = node != nullptr && !node->kubeletRuns && !pod->ready() && pod->owner.kind == "ReplicaSet";
    if (stranded) stage_.pods.remove(*pod);
  }
  stage_.after(15s, [this] { autoscale(); });
}

}  // namespace draino::sim
