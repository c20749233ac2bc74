#include "chaos.hpp"

namespace draino::sim {

void Chaos::tendRepairs() {
  tendsSoon_ = false;
  while (stage_.nodes.all().size() < 4) addNode();
  for (const auto& [name, node] : Objects<Node>(stage_.nodes.all())) {
    // As draino-agent does.
    const std::string boot = std::to_string(node->boots);
    const bool asked =
        node->annotations.contains(kRebootMark) && node->isRepairing() && node->record->repair->bootId == boot;
    if (asked && node->kubeletRuns && tended_.insert(node->uid + ' ' + boot).second) {
      if (stage_.flags.agentUnmarks)
        stage_.nodes.change(*node, [](Node& seen) { seen.annotations.erase(kRebootMark); });
      stage_.after(stage_.flags.agentUnmarks ? 3s : 0s, [this, name = node->name] {
        if (const Node* due = stage_.nodes.find(name)) reboot(*due);
      });
    }
    if (node->isRepairing() && node->record->repair->actions.back() == "replace")
      poolsOfLeaving_[node->name] = valueOf(node->labels, "pool");
  }
  std::erase_if(poolsOfLeaving_, [&](const auto& entry) {
    if (stage_.nodes.find(entry.first) != nullptr) return false;
    // Or nodes that join outdated would be replaced for as long as failures are allowed.
    if (stage_.calm || stage_.dice.chance(30)) {
      stage_.note("no replacement", entry.first);
    } else {
      stage_.after(stage_.dice.wait(1s, 1min), [this, pool = entry.second] { addNodeTo(pool); });
    }
    return true;
  });
  for (const auto& [key, remediation] : Objects<Remediation>(stage_.remediations.all())) {
    const Node* node = stage_.nodes.find(remediation->name);
    if (node == nullptr || !tended_.insert(remediation->uid).second) continue;
    if (stage_.dice.chance(75)) {
      reboot(*node);
    } else if (stage_.dice.chance(50)) {
      stage_.remediations.change(*remediation, [](Remediation& failed) { failed.succeeded = "False"; });
    }
  }
}

void Chaos::reboot(const Node& node) {
  stage_.note("reboot", node.name);
  setCondition(node, "Ready", "Unknown");
  const int deadly = stage_.flags.badPatch != BadPatch::None ? 5 : stage_.flags.mostlyPlanned ? 30 : 25;
  if (stage_.dice.chance(deadly)) return stage_.note("no return", node.name);
  stage_.after(stage_.dice.wait(2s, 70s), [this, name = node.name] {
    if (const Node* back = stage_.nodes.find(name)) boot(*back);
  });
}

void Chaos::boot(const Node& node) {
  const bool cures = stage_.dice.chance(80);
  const Node& back = stage_.nodes.change(node, [&](Node& booted) {
    ++booted.boots;
    if (cures) booted.oldKubelet = false;
    booted.patch = stage_.calm || stage_.dice.chance(30) ? BadPatch::None : stage_.flags.badPatch;
  });
  if (back.patch != BadPatch::None) stage_.note("bad patch", node.name);
  if (cures && back.has("KernelDeadlock", "True")) setCondition(back, "KernelDeadlock", "False");
  if (!back.ready()) setCondition(*stage_.nodes.find(node.name), "Ready", "True");
  // As on a real node, the pods say so only after the node has.
  for (const auto& [key, pod] : Objects<Pod>(stage_.pods.all())) {
    if (pod->node != node.name || !pod->ready()) continue;
    stage_.pods.change(*pod, [&](Pod& restarted) {
      restarted.readySince.reset();
      restarted.readyAt = stage_.now() + restarted.startup;
    });
  }
  if (back.patch != BadPatch::DiesLater) return;
  stage_.after(stage_.dice.wait(5s, stage_.dice.oneOf<Duration>({30s, 2min})), [this, name = node.name] {
    const Node* dying = stage_.nodes.find(name);
    if (dying != nullptr && dying->ready() && !stage_.calm) toggleKubelet(*dying);
  });
}

}  // namespace draino::sim
