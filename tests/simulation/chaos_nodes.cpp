#include "chaos.hpp"

namespace draino::sim {

const Node& Chaos::anyNode() {
  const Node* node = stage_.dice.pick(stage_.nodes.all()).second.get();
  // The nodes that the service is working on are the ones worth disturbing.
  return node->record ? *node : *stage_.dice.pick(stage_.nodes.all()).second;
}

void Chaos::addNodeTo(const std::string& pool) {
  Dice& dice = stage_.dice;
  Node node{{"", fmt::format("node-{:02}", ++nodesAdded_)}};
  node.labels["pool"] = pool;
  if (zones_ > 0) node.labels["topology.kubernetes.io/zone"] = fmt::format("zone{}", dice.between(1, zones_));
  if (dice.chance(15)) node.labels["node-role.kubernetes.io/control-plane"] = "";
  node.cpus = dice.between(2, 6);
  node.oldKubelet = dice.chance(outdatedPercent_);
  node.clockError = clockError();
  node.conditions["Ready"] = {"True", stage_.wall() + node.clockError, stage_.now()};
  stage_.note("new node",
              fmt::format("{} pool={} zone={} cpus={} control-plane={}, its clock off by {} s", node.name,
                          node.labels["pool"], node.zone(), node.cpus, node.controlPlane(), node.clockError / 1s));
  const Node& added = stage_.nodes.put(std::move(node));
  stage_.joins.push_back(added.version);
  if (stage_.wall() > test::VirtualExecutor::kStart) return;
  // Some of the first nodes are too old at once, and some become so during the faults.
  stage_.nodes.change(added, [&](Node& aged) {
    aged.createdAt -= dice.oneOf<Duration>({0s, kMaxNodeAge, kMaxNodeAge - 3min});
  });
}

void Chaos::deleteNode() {
  if (stage_.nodes.all().size() <= 3) return addNode();
  const Node& node = anyNode();
  stage_.note("node deletion", node.name);
  stage_.nodes.remove(node);
}

void Chaos::setCondition(const Node& node, const std::string& type, const std::string& status) {
  stage_.note("condition", fmt::format("{} {}={}", node.name, type, status));
  stage_.nodes.change(node, [&](Node& changed) {
    changed.conditions[type] = {status, stage_.wall() + node.clockError, stage_.now()};
    changed.kubeletRuns = changed.ready();
  });
}

void Chaos::toggleDeadlock() {
  const Node& node = *stage_.dice.pick(stage_.nodes.all()).second;
  setCondition(node, "KernelDeadlock", node.has("KernelDeadlock", "True") ? "False" : "True");
}

void Chaos::flap() {
  const std::string name = anyNode().name;
  stage_.note("flapping", name);
  Duration wait{};
  for (const char* status : {"True", "False", "True", "False", "True", "False"}) {
    wait += stage_.dice.wait(1ms, stage_.dice.oneOf<Duration>({100ms, 10s}));
    stage_.after(wait, [this, name, status] {
      const Node* node = stage_.nodes.find(name);
      if (node != nullptr && !stage_.calm && !node->has("KernelDeadlock", status))
        setCondition(*node, "KernelDeadlock", status);
    });
  }
}

void Chaos::toggleKubelet(const Node& node) {
  // A young node that says False may only be starting, which the breaker allows for.
  const bool saysSo = node.createdAt + 1h < stage_.wall() && stage_.dice.chance(40);
  setCondition(node, "Ready", !node.ready() ? "True" : saysSo ? "False" : "Unknown");
}

void Chaos::toggleNodeDeath() {
  toggleKubelet(anyNode());
}

void Chaos::loseZone() {
  const Node& sample = anyNode();
  for (const auto& [name, node] : Objects<Node>(stage_.nodes.all())) {
    if (node->zone() == sample.zone() && node->ready() == sample.ready() && stage_.dice.chance(80))
      toggleKubelet(*node);
  }
}

void Chaos::toggleTaint() {
  const char* key = stage_.dice.chance(85) ? kBadTaint : "ToBeDeletedByClusterAutoscaler";
  stage_.nodes.change(anyNode(), [&](Node& node) {
    if (std::erase(node.taints, key) == 0) node.taints.emplace_back(key);
    stage_.note("taint", fmt::format("{} has [{}]", node.name, fmt::join(node.taints, " ")));
  });
}

void Chaos::setCordon(const Node& node, bool cordoned) {
  stage_.note(cordoned ? "manual cordon" : "manual uncordon", node.name);
  stage_.nodes.change(node, [&](Node& changed) {
    changed.unschedulable = cordoned;
    changed.cordonedBy = cordoned ? "admin" : "";
    if (!cordoned) changed.uncordonedIn = stage_.lastUncordons[changed.name] = stage_.latest + 1;
  });
}

void Chaos::toggleCordon() {
  const Node& node = anyNode();
  setCordon(node, !node.unschedulable);
}

void Chaos::recordon() {
  const Node& node = anyNode();
  if (!node.unschedulable) return;
  setCordon(node, false);
  setCordon(*stage_.nodes.find(node.name), true);
}

void Chaos::leaveOldCordon() {
  const Node& node = anyNode();
  // Under an annotation that is there already, it would be the very write of an admin's cordon, which is another fault.
  if (node.unschedulable || node.record || node.annotations.contains("draino.planet.com/conditions")) return;
  stage_.note("old draino's cordon", node.name);
  const Node& cordoned = stage_.nodes.change(node, [](Node& changed) {
    changed.unschedulable = true;
    changed.cordonedBy = "old draino";
    changed.annotations["draino.planet.com/conditions"] = "KernelDeadlock=True,0s";
  });
  if (!node.has("KernelDeadlock", "True")) setCondition(cordoned, "KernelDeadlock", "True");
}

void Chaos::markNode() {
  const std::string key = stage_.dice.oneOf({"draino/ignore", "draino/drain-retry"});
  stage_.nodes.change(anyNode(), [&](Node& node) {
    if (node.annotations.erase(key) == 0) node.annotations[key] = "true";
    stage_.note(key, fmt::format("{} has '{}'", node.name, valueOf(node.annotations, key)));
  });
}

void Chaos::movePool() {
  stage_.nodes.change(anyNode(), [&](Node& node) {
    node.labels["pool"] = stage_.dice.pick(kTenants);
    stage_.note("relabelling", fmt::format("{} pool={}", node.name, node.labels["pool"]));
  });
}

void Chaos::protectPod() {
  if (stage_.pods.all().empty()) return;
  stage_.pods.change(*stage_.dice.pick(stage_.pods.all()).second, [&](Pod& pod) {
    if (pod.annotations.erase("keep") == 0) pod.annotations["keep"] = stage_.dice.oneOf({"x", "y"});
    stage_.note("pod annotation", fmt::format("{} keep={}", pod.key(), valueOf(pod.annotations, "keep")));
  });
}

}  // namespace draino::sim
