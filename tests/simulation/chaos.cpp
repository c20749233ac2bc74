#include "chaos.hpp"

namespace draino::sim {

Chaos::Chaos(Stage& stage, Replicas& replicas) : stage_(stage), replicas_(replicas) {
  Dice& dice = stage.dice;
  stage.trace(fmt::format("draino {}", fmt::join(commandLine(stage.flags, kInstallation), " ")));
  zones_ = dice.between(0, 2);
  wrongClocks_ = dice.chance(30);
  outdatedPercent_ = dice.oneOf({50, 100});
  for (int count = dice.between(4, 8) + (stage.flags.onlyRolls ? 3 : 0); count > 0; --count) addNode();
  stage.namespaces.put({{"", kOwnNamespace}});
  for (const char* ns : kTenants) {
    Strings grants{{"draino/allowed-actions", "*"}};
    if (stage.flags.mostlyRecycling || stage.flags.onlyRolls) grants["draino/allowed-nodes"] = "*";
    stage.namespaces.put({{.name = ns, .annotations = grants}});
    if (dice.chance(80)) writeConfig(ns, true);
  }
  const bool fewFaults = stage.flags.mostlyPlanned || stage.flags.mostlyRecycling;
  for (int count = fewFaults ? 1 : 3; count > 0; --count) editGrant();
  workloads_.emplace(stage, dice.between(3, 7));

  // A run that leaves most kinds of fault out gets further with the rest.
  deeds_.assign(fewFaults ? 2 : 5, &Chaos::toggleDeadlock);
  for (const Deed deed :
       {&Chaos::addNode,      &Chaos::deleteNode,   &Chaos::flap,         &Chaos::toggleNodeDeath, &Chaos::loseZone,
        &Chaos::toggleTaint,  &Chaos::toggleCordon, &Chaos::recordon,     &Chaos::leaveOldCordon,  &Chaos::markNode,
        &Chaos::movePool,     &Chaos::protectPod,   &Chaos::scaleUp,      &Chaos::editPolicy,      &Chaos::breakPolicy,
        &Chaos::deletePolicy, &Chaos::editGrant,    &Chaos::togglePause,  &Chaos::limitTenant,     &Chaos::crash,
        &Chaos::terminate,    &Chaos::freeze,       &Chaos::usurpLease,   &Chaos::compact,         &Chaos::blockReads,
        &Chaos::stall,        &Chaos::snapshotEtcd, &Chaos::bindLatePods, &Chaos::bindLatePods}) {
    if (dice.chance(fewFaults ? 15 : 35)) deeds_.push_back(deed);
  }
  for (const Deed deed : {&Chaos::rollOut, &Chaos::scaleDeployment, &Chaos::deleteDeployment, &Chaos::spoilReplacements,
                          &Chaos::failProbe, &Chaos::forgeAnnotation, &Chaos::forgeAnnotation, &Chaos::denyPodPatches,
                          &Chaos::cordonPodsNode, &Chaos::cordonPodsNode}) {
    if (dice.chance(stage.flags.allowPodPatch ? 45 : 5)) deeds_.push_back(deed);
  }
  if (stage.flags.heartbeats) deeds_.push_back(&Chaos::deadenHeartbeatWatch);
  if (stage.flags.maintenance) {
    for (const Deed deed : {&Chaos::requestDrain, &Chaos::requestSeveral, &Chaos::requestSeveral, &Chaos::addAfterDrain,
                            &Chaos::addAfterDrain, &Chaos::releaseNode, &Chaos::editAllowedActions, &Chaos::damageDone,
                            &Chaos::resumeRoll, &Chaos::pauseRoll, &Chaos::forgeControl, &Chaos::renamePolicy,
                            &Chaos::movePolicy, &Chaos::loseLease}) {
      if (dice.chance(stage.flags.mostlyPlanned ? 50 : 35)) deeds_.push_back(deed);
    }
    if (stage.flags.onlyRolls) deeds_.push_back(&Chaos::resumeRoll);
    if (stage.flags.notices) deeds_.insert(deeds_.end(), 3, &Chaos::toggleNotice);
    if (stage.flags.alerts) deeds_.insert(deeds_.end(), 2, &Chaos::raiseAlert);
    if (stage.flags.mostlyPlanned) stage.after(kEarlyWindow.second + dice.wait(0s, 2min), [this] { addAfterDrain(); });
    const auto tendSoon = [this] {
      if (!std::exchange(tendsSoon_, true)) stage_.after(0s, [this] { tendRepairs(); });
    };
    stage.nodes.listeners.emplace_back(tendSoon);
    stage.remediations.listeners.emplace_back(tendSoon);
  }
  stage.weather = {dice.oneOf({0, stage.flags.onlyRolls ? 0 : 10, 35}), dice.oneOf<Duration>({0s, 500ms, 8s}),
                   dice.oneOf<std::size_t>({4, 500}), dice.chance(75)};
  wantedReplicas_[kInstallation] = dice.oneOf({1, 1, 2, 2, 3});
  stage.hadRival = dice.chance(10);
  if (stage.hadRival) wantedReplicas_[kRivalInstallation] = 1;
  keepReplicasRunning();
  strike();
}

void Chaos::strike() {
  if (stage_.calm) return;
  (this->*stage_.dice.pick(deeds_))();
  // Races need deeds that come close together.
  stage_.after(stage_.dice.wait(0s, stage_.dice.oneOf<Duration>({60ms, 3s, 30s, 40s})), [this] { strike(); });
}

void Chaos::keepReplicasRunning() {
  for (const auto& [installation, wanted] : wantedReplicas_) {
    if (std::ranges::count(replicas_.all(), installation, &Replica::installation) >= wanted) continue;
    if (installation != kInstallation) ++stage_.result.counts["rival installation"];
    replicas_.start(installation, stage_.calm ? 0s : clockError());
  }
  stage_.after(stage_.dice.wait(1s, 20s), [this] { keepReplicasRunning(); });
}

void Chaos::stop() {
  stage_.trace("the faults stop");
  stage_.calm = true;
  stage_.weather = {};
  endAlerts();
  wantedReplicas_ = {{kInstallation, 1}};
  for (Replica& replica : replicas_.all()) {
    replica.spare();
    if (replica.installation != kInstallation) replica.terminate();
  }
  // A drain that a budget blocks is retried for ever.
  for (const auto& [key, budget] : Objects<Budget>(stage_.budgets.all())) {
    stage_.budgets.change(*budget, [](Budget& lifted) {
      lifted.minAvailable = 0;
      lifted.maxUnavailable.reset();
    });
  }
  if (stage_.flags.maintenance && stage_.dice.chance(50)) resumeRoll();
  workloads_->reconcileSoon(0s);
  if (stage_.flags.allowPodPatch) autoscale();
}

Duration Chaos::clockError() {
  if (!wrongClocks_) return 0s;
  ++stage_.result.counts["wrong clock"];
  return stage_.dice.oneOf<Duration>({-10min, -20s, 20s, 10min});
}

const Namespace& Chaos::anyTenant() {
  return *stage_.namespaces.find(stage_.dice.pick(kTenants));
}

void Chaos::writeConfig(const std::string& ns, bool valid) {
  Edit edit;
  if (stage_.dice.chance(stage_.flags.allowPodPatch ? 90 : 25)) edit.workloads = randomOwnerRules(stage_.dice);
  if (edit.workloads.empty() || stage_.dice.chance(75)) edit.policies = randomPolicies(stage_.dice, stage_.flags, ns);
  storeConfig(ns, std::move(edit), valid);
}

void Chaos::storeConfig(const std::string& ns, Edit edit, bool valid) {
  edit.text = ownerRulesText(edit.workloads) + policyText(stage_.dice, edit.policies);
  if (!valid) edit = {edit.text + stage_.dice.oneOf({"  maxCordonned: 1\n", "  - [\n", "  drainBuffer: -1m\n"})};
  stage_.note(valid ? "policy edit" : "bad policy edit", valid ? ns + '\n' + edit.text : ns);
  const ConfigMap* known = stage_.configMaps.find(ns + "/draino-config");
  stage_.configMaps.change(known == nullptr ? ConfigMap{{ns, "draino-config"}} : *known,
                           [&](ConfigMap& edited) { edited.edits.push_back(std::make_shared<Edit>(std::move(edit))); });
}

void Chaos::editPolicy() {
  writeConfig(anyTenant().name, true);
}

void Chaos::breakPolicy() {
  writeConfig(anyTenant().name, false);
}

void Chaos::deletePolicy() {
  const ConfigMap* configMap = stage_.configMaps.find(anyTenant().name + "/draino-config");
  if (configMap == nullptr) return editPolicy();
  stage_.note("policy deletion", configMap->ns);
  stage_.configMaps.remove(*configMap);
}

void Chaos::editGrant() {
  const Namespace& ns = anyTenant();
  const std::string anyPool = stage_.dice.pick(kTenants);
  const auto grant =
      stage_.dice.oneOf<std::string>({"*", "*", "*", "pool=" + ns.name, "pool=" + anyPool, "", "pool in ("});
  stage_.note("grant edit", fmt::format("{} gets '{}'", ns.name, grant));
  stage_.namespaces.change(ns, [&](Namespace& edited) { edited.annotations["draino/allowed-nodes"] = grant; });
}

void Chaos::toggleAnnotation(const Namespace& ns, const std::string& key, const std::string& value) {
  stage_.namespaces.change(ns, [&](Namespace& edited) {
    if (edited.annotations.erase(key) == 0) edited.annotations[key] = value;
    stage_.note(key, fmt::format("{} has '{}'", ns.name, valueOf(edited.annotations, key)));
  });
}

void Chaos::togglePause() {
  const Namespace& own = *stage_.namespaces.find(kOwnNamespace);
  toggleAnnotation(stage_.dice.chance(own.annotations.empty() ? 25 : 75) ? own : anyTenant(), "draino/paused", "true");
}

void Chaos::limitTenant() {
  toggleAnnotation(anyTenant(), "draino/max-cordoned", "1");
}

Replica* Chaos::victim() {
  Replica* leader = replicas_.leader();
  if (leader != nullptr && stage_.dice.chance(80)) return leader;
  return replicas_.all().empty() ? nullptr : &replicas_.all().back();
}

void Chaos::crash() {
  Replica* replica = victim();
  if (replica == nullptr) return;
  const bool atOnce = stage_.dice.chance(30);
  stage_.note("crash", replica->name + (atOnce ? "" : ", after its next action"));
  atOnce ? replica->crash() : replica->crashInMidAction();
}

void Chaos::terminate() {
  Replica* replica = victim();
  if (replica == nullptr) return;
  stage_.note("SIGTERM", replica->name);
  replica->terminate();
}

void Chaos::freeze() {
  Replica* replica = victim();
  if (replica == nullptr) return;
  const Duration length = stage_.dice.wait(1s, stage_.flags.leaseDuration() * 2);
  stage_.note("freeze", fmt::format("{} for {} s", replica->name, length / 1s));
  replica->freeze(length);
}

void Chaos::stall() {
  Replica* replica = victim();
  if (replica == nullptr) return;
  const Duration length = stage_.dice.wait(1s, stage_.flags.leaseDuration() * 2);
  stage_.note("stuck loop", fmt::format("{} for {} s", replica->name, length / 1s));
  replica->stall(length);
}

void Chaos::usurpLease() {
  const Lease* lease = stage_.leases.find(fmt::format("{}/{}", kOwnNamespace, kInstallation));
  if (lease == nullptr) return;
  stage_.note("rival leader", "takes the Lease from " + lease->holder);
  stage_.leases.change(*lease, [](Lease& taken) { taken.holder = "usurper"; });
}

void Chaos::compact() {
  stage_.note("compaction", "");
  stage_.compacted = stage_.latest;
}

void Chaos::blockReads() {
  const char* resource = stage_.dice.oneOf(
      {"nodes", "nodes", "pods", "namespaces", "configmaps", "heartbeats", "deployments", "services", "replicasets"});
  const Duration length = stage_.dice.wait(10s, 4min);
  stage_.note("unreadable kind", fmt::format("{} for {} s", resource, length / 1s));
  stage_.weather.unreadableUntil[resource] = stage_.now() + length;
}

void Chaos::deadenHeartbeatWatch() {
  const Duration length = stage_.dice.wait(1min, 4min);
  stage_.note("dead watch", fmt::format("heartbeats for {} s", length / 1s));
  stage_.weather.deadHeartbeatWatchUntil = stage_.now() + length;
}

void Chaos::snapshotEtcd() {
  if (std::exchange(snapshotTaken_, true)) return;
  stage_.trace("a snapshot of etcd is taken");
  stage_.after(stage_.dice.wait(20s, 4min), [this, snapshot = stage_.latest] { restoreEtcd(snapshot); });
}

void Chaos::restoreEtcd(Version snapshot) {
  if (stage_.calm) return;
  const Duration outage = stage_.dice.oneOf<Duration>({0s, 5s, 1min});
  stage_.note("restore of etcd", fmt::format("to v{}, away for {} s", snapshot, outage / 1s));
  stage_.weather.awayUntil = stage_.now() + outage;
  for (const auto& drop : stage_.connections) drop();
  for (const auto& [name, version] : stage_.lastUncordons) {
    if (version > snapshot) stage_.undoneUncordons.insert(name);
  }
  const auto restore = [snapshot](auto&... stores) { (stores.restore(snapshot), ...); };
  restore(stage_.nodes, stage_.pods, stage_.namespaces, stage_.configMaps, stage_.budgets, stage_.heartbeats,
          stage_.leases, stage_.replicaSets, stage_.statefulSets, stage_.daemonSets, stage_.deployments,
          stage_.services, stage_.remediations);
  stage_.restoredIn = stage_.compacted = stage_.latest;
  stage_.restoreHadOutage = outage > 0s;
  stage_.setback = stage_.latest - snapshot;
}

}  // namespace draino::sim
