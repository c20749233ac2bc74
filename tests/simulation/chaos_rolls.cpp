// What people do to a roll, and all that might make the service forget one.
#include "chaos.hpp"

namespace draino::sim {

void Chaos::writeControl(const std::string& ns, const std::function<void(RollControl&)>& edit) {
  const auto write = [&](auto& object) {
    object.control.damaged = false;
    edit(object.control);
    object.annotations[kControlKey] = object.control.text();
    stage_.excuses[ns].insert(object.control.excused.begin(), object.control.excused.end());
    stage_.ignoredNamespaces.insert(object.control.ignoredNamespaces.begin(), object.control.ignoredNamespaces.end());
    stage_.trace(fmt::format("[{}] has {}", ns, object.control.text()));
  };
  if (ns.empty()) return void(stage_.namespaces.change(*stage_.namespaces.find(kOwnNamespace), write));
  if (const ConfigMap* configMap = stage_.configMaps.find(ns + "/draino-config"))
    stage_.configMaps.change(*configMap, write);
}

const Policy* Chaos::anyPlanner() {
  std::vector<const Policy*> planners = trueView(stage_, 0s).policies();
  std::erase_if(planners, std::not_fn(&Policy::plans));
  if (planners.empty() || stage_.dice.chance(20)) return &stage_.flags.requesters.at(stage_.dice.next() % 4);
  return stage_.dice.pick(planners);
}

std::set<std::string> Chaos::failureIds(const std::optional<std::string>& ns) const {
  std::multimap<std::string, Turn> turns = trueView(stage_, 0s).stored.turns;
  for (const auto& [name, node] : stage_.nodes.all()) {
    for (const Turn& turn : node->turns) turns.emplace(node->uid, turn);
  }
  std::set<std::string> ids;
  for (const auto& [uid, turn] : turns) {
    if (turn.countsAsFailed() && (!ns || ns->empty() == turn.ns().empty())) ids.insert(turn.failureId(uid));
  }
  return ids;
}

void Chaos::resume(const Policy& policy) {
  const std::set<std::string> ids = failureIds(policy.ns);
  stage_.note(ids.empty() ? "resume" : "resume after a failure", policy.id());
  if (!ids.empty()) stage_.lastResume = stage_.latest + 1;
  writeControl(policy.ns, [&](RollControl& control) {
    control = {policy.id(), policy.roll, false, {}, control.excused};
    control.excused.insert(ids.begin(), ids.end());
    if (stage_.dice.chance(10)) control.ignoredNamespaces.insert(stage_.dice.pick(kTenants));
  });
}

void Chaos::resumeRoll() {
  resume(*anyPlanner());
}

void Chaos::pauseRoll() {
  const Policy& policy = *anyPlanner();
  stage_.note("roll pause", policy.id());
  writeControl(policy.ns, [&](RollControl& control) {
    control = {policy.id(), policy.roll, true, {}, control.excused};
  });
  if (stage_.dice.chance(15)) return;
  stage_.after(stage_.dice.wait(1s, 90s), [this, &policy] {
    if (!stage_.calm) resume(policy);
  });
}

void Chaos::forgeControl() {
  const std::string ns = anyTenant().name;
  const std::set<std::string> ids = failureIds(std::nullopt);
  stage_.note("forged draino/roll-control", ns);
  if (!failureIds(ns).empty()) stage_.lastResume = stage_.latest + 1;
  writeControl(ns, [&](RollControl& control) { control = {"platform", "", true, {}, ids, stage_.dice.chance(10)}; });
}

void Chaos::renamePolicy() {
  const std::string ns = anyTenant().name;
  const View view = trueView(stage_, 0s);
  if (!view.edits.contains(ns) || view.edits.at(ns) == nullptr) return;
  Edit edit = *view.edits.at(ns);
  for (Policy& policy : edit.policies) {
    if (!policy.after.empty()) policy.after = policy.name;
    policy.name = policy.name == "first" ? "second" : "first";
  }
  stage_.note("renamed policy", ns);
  storeConfig(ns, std::move(edit), true);
}

void Chaos::movePolicy() {
  const std::string from = anyTenant().name;
  const Namespace& to = anyTenant();
  const View view = trueView(stage_, 0s);
  if (from == to.name || !view.edits.contains(from) || view.edits.at(from) == nullptr) return;
  Edit edit = *view.edits.at(from);
  for (Policy& policy : edit.policies) policy.ns = to.name;
  stage_.note("moved policy", fmt::format("from {} to {}", from, to.name));
  stage_.configMaps.remove(*stage_.configMaps.find(from + "/draino-config"));
  stage_.namespaces.change(to, [](Namespace& granted) { granted.annotations["draino/allowed-nodes"] = "*"; });
  storeConfig(to.name, std::move(edit), true);
}

// While the service is stopped. To delete the Lease of one that runs lets two lead for a moment, as with any program.
void Chaos::loseLease() {
  const std::string key = fmt::format("{}/{}", kOwnNamespace, kInstallation);
  const Lease* lease = stage_.leases.find(key);
  if (lease == nullptr || stage_.dice.chance(50)) return;
  for (Replica& replica : replicas_.all()) {
    if (replica.installation == kInstallation) replica.crash();
  }
  if (stage_.dice.chance(30)) {
    stage_.note("damaged handover", "");
    stage_.leases.change(*lease, [](Lease& damaged) { damaged.annotations[kHandoverKey] = kDamage; });
  } else {
    stage_.note("lost Lease", "");
    stage_.leases.remove(*lease);
  }
  const Lease* copy = stage_.leases.find(key + "-rolls");
  if (copy != nullptr && stage_.dice.chance(30)) {
    stage_.note("lost copy of the handover", "");
    stage_.leases.remove(*copy);
  }
  stage_.leaseLostIn = stage_.latest;
}

}  // namespace draino::sim
