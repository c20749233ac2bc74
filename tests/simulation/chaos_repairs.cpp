#include "chaos.hpp"

namespace draino::sim {

void Chaos::tendRepairs() {
  tendsSoon_ = false;
  while (stage_.nodes.all().size() < 4) addNode();
  for (const auto& [name, node] : Objects<Node>(stage_.nodes.all())) {
    // As the sample agent does.
    const std::string boot = std::to_string(node->boots);
    const bool asked =
        node->annotations.contains(kRebootMark) && node->isRepairing() && node->record->repair->bootId == boot;
    if (asked && node->kubeletRuns && tended_.insert(node->uid + ' ' + boot).second) reboot(*node);
  }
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
  if (stage_.dice.chance(stage_.flags.mostlyPlanned ? 40 : 25)) return stage_.note("no return", node.name);
  stage_.after(stage_.dice.wait(2s, 70s), [this, name = node.name, cures = stage_.dice.chance(80)] {
    const Node* back = stage_.nodes.find(name);
    if (back == nullptr) return;
    back = &stage_.nodes.change(*back, [&](Node& booted) {
      ++booted.boots;
      if (cures) booted.oldKubelet = false;
    });
    if (cures && back->has("KernelDeadlock", "True")) setCondition(*back, "KernelDeadlock", "False");
    if (!back->ready()) setCondition(*stage_.nodes.find(name), "Ready", "True");
  });
}

}  // namespace draino::sim
