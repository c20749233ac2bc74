#include "contract.hpp"

namespace draino::sim {
namespace {

constexpr const char* kSafeToEvictKey = "cluster-autoscaler.kubernetes.io/safe-to-evict";

template <class Range, class Test>
int countOf(const Range& range, Test test) {
  return static_cast<int>(std::ranges::count_if(range, test));
}

bool keeps(const Policy& policy, const Pod& pod) {
  return (!policy.keeps.empty() && valueOf(pod.annotations, "keep") == policy.keeps) ||
         (!policy.keepsTier.empty() && valueOf(pod.labels, "tier") == policy.keepsTier);
}

bool markedToStay(const Pod& pod) {
  const std::string safe = valueOf(pod.annotations, kSafeToEvictKey);
  return safe == "false" || safe == "on-completion" || pod.annotations.contains("karpenter.sh/do-not-disrupt") ||
         pod.labels.contains("cluster.x-k8s.io/drain");
}

bool allowsKind(const Kinds& kinds, const Pod& pod) {
  const bool safe = valueOf(pod.annotations, kSafeToEvictKey) == "true";
  if (pod.owner.kind == "DaemonSet" && !kinds.daemonSet) return false;
  if (pod.owner.kind == "StatefulSet" && !kinds.statefulSet) return false;
  return safe || ((!pod.emptyDir || kinds.emptyDir) && (!pod.owner.kind.empty() || kinds.unreplicated));
}

/// The policies whose evict* keys and grace period apply to the pod. A dry run can only add care.
std::vector<const Policy*> treating(const View& view, const Policy& owner, const Node& node, const Pod& pod) {
  std::vector<const Policy*> own = view.policies();
  std::erase_if(own, [&](const Policy* policy) { return policy->ns != pod.ns || !view.covers(*policy, node); });
  if (std::ranges::all_of(own, &Policy::dryRun)) own.push_back(&owner);
  return own;
}

bool isStranger(const Policy& policy, const Pod& pod) {
  return !policy.ns.empty() && policy.ns != pod.ns;
}

bool belongsTo(const Node& node, const std::string& ns) {
  return node.record->policy.starts_with(ns + '/');
}

/// The edits that were in force just before the namespace's ConfigMap was deleted, if they may still linger.
std::vector<const Edit*> deletedEdits(const Stage& stage, const std::string& ns, Instant now) {
  // A minute, from when a lagging watch delivered the deletion.
  constexpr Duration kLongestLinger = 3min;
  std::vector<const Edit*> edits;
  for (const Feed::Event& event : stage.configMaps.after(0)) {
    if (event.at + kLongestLinger < now || std::string_view(event.type) != "DELETED") continue;
    // An edit just before the deletion may never have been read.
    for (const Feed::Event& last : stage.configMaps.after(0)) {
      if (last.version > event.version || last.at + 10s < event.at) continue;
      for (const Edit* edit : editsInForce(lookUp(stage.configMaps.at(last.version - 1), ns + "/draino-config"))) {
        if (edit != nullptr && std::ranges::count(edits, edit) == 0) edits.push_back(edit);
      }
    }
  }
  return edits;
}

}  // namespace

std::vector<const Policy*> View::policies() const {
  std::vector<const Policy*> all;
  if (flags.hasPlatform) all.push_back(&flags.platform);
  for (const auto& [ns, edit] : edits) {
    if (edit == nullptr) continue;
    for (const Policy& policy : edit->policies) all.push_back(&policy);
  }
  return all;
}

const Policy* View::policy(const std::string& id) const {
  for (const Policy& requester : flags.requesters) {
    if (requester.id() == id) return &requester;
  }
  for (const Policy* policy : policies()) {
    if (policy->id() == id && !policy->dryRun) return policy;
  }
  return nullptr;
}

bool View::grants(const std::string& ns, const Node& node) const {
  if (ns.empty()) return true;
  const std::string pool = valueOf(node.labels, "pool");
  if (node.controlPlane() || pool == flags.forbiddenPool) return false;
  const Strings& annotations = namespaces.at(ns)->annotations;
  const auto grant = annotations.find("draino/allowed-nodes");
  if (grant == annotations.end()) return flags.poolsGrantedByDefault && pool == ns;
  return grant->second == "*" || grant->second == "pool=" + pool;
}

bool View::covers(const Policy& policy, const Node& node) const {
  return grants(policy.ns, node) && policy.selects(valueOf(node.labels, "pool"));
}

bool View::fires(const Policy& policy, const Node& node,
                 const std::function<Duration(const Condition&)>& headStart) const {
  if (policy.onTaint && std::ranges::count(node.taints, kBadTaint) > 0) return true;
  const Lease* lease = lookUp(heartbeats, node.name);
  if (policy.heartbeatTimeout && lease != nullptr && lease->renewedAt + *policy.heartbeatTimeout <= now) return true;
  return std::ranges::any_of(policy.conditions, [&](const Trigger& trigger) {
    if (!node.has(trigger.type, trigger.status)) return false;
    const Condition& condition = node.conditions.at(trigger.type);
    return condition.since + trigger.duration <= now + (headStart ? headStart(condition) : 0s);
  });
}

std::vector<const Policy*> View::firing(const Node& node) const {
  std::vector<const Policy*> found = policies();
  std::erase_if(found, [&](const Policy* each) {
    return each->dryRun || each->planned || !covers(*each, node) || !fires(*each, node);
  });
  return found;
}

std::vector<const Policy*> View::othersAwaited(const Node& node) const {
  std::vector<const Policy*> found = policies();
  std::erase_if(found, [&](const Policy* each) {
    return each->dryRun || !covers(*each, node) || std::ranges::count(node.record->otherPolicies, each->id()) == 0;
  });
  return found;
}

bool View::anotherNeverUncordons(const Node& node) const {
  return std::ranges::any_of(othersAwaited(node), &Policy::neverUncordons);
}

bool View::paused(const Policy& policy) const {
  const auto isPaused = [&](const std::string& ns) { return namespaces.at(ns)->annotations.contains("draino/paused"); };
  return isPaused(kOwnNamespace) || (!policy.ns.empty() && isPaused(policy.ns));
}

bool View::zoneIsUnwell(const Node& node) const {
  const auto inZone = [&](const auto& entry) {
    const Node& each = *entry.second;
    const bool plannedRepair = each.recordOf(installation) != nullptr && each.record->planned && each.isActedOn();
    const bool downAsPlanned = plannedRepair && each.record->repair->actions.size() == 1 && !each.ready();
    return each.zone() == node.zone() && !downAsPlanned;
  };
  const int unwell = countOf(nodes, [&](const auto& entry) { return inZone(entry) && !entry.second->ready(); });
  return unwell >= 3 && unwell * 100 >= countOf(nodes, inZone) * 55;
}

bool View::windowIsOpen(const Policy& policy) const {
  const Duration time = wall - std::chrono::floor<std::chrono::days>(wall);
  return !policy.window || (policy.window->first <= time && time < policy.window->second);
}

std::vector<CordonLimit> View::cordonLimits(const Policy& policy, const Node& node,
                                            const std::vector<const Node*>& cordoned) const {
  std::vector<CordonLimit> limits;
  if (std::ssize(cordoned) >= flags.maxCordoned.of(static_cast<int>(nodes.size())))
    limits.push_back({"cluster-cordons", "cluster cordon limit"});
  if (isAtCordonLimit(policy, cordoned)) limits.push_back({"policy-cordons", "policy cordon limit"});
  if (node.controlPlane() && std::ranges::any_of(cordoned, &Node::controlPlane))
    limits.push_back({"control-plane", "control plane"});
  if (tenantIsAtCordonLimit(policy, cordoned)) limits.push_back({"namespace-cordons", "namespace cordon limit"});
  return limits;
}

bool View::isAtCordonLimit(const Policy& policy, const std::vector<const Node*>& cordoned) const {
  const int selected = countOf(nodes, [&](const auto& entry) { return covers(policy, *entry.second); });
  return countOf(cordoned, [&](const Node* other) { return covers(policy, *other); }) >=
         policy.maxCordoned.of(selected);
}

bool View::tenantIsAtCordonLimit(const Policy& policy, const std::vector<const Node*>& cordoned) const {
  const std::string limit =
      policy.ns.empty() ? "" : valueOf(namespaces.at(policy.ns)->annotations, "draino/max-cordoned");
  return !limit.empty() && std::stoi(limit) <= countOf(cordoned, [&](const Node* other) {
                             return other->recordOf(installation) != nullptr && other->record->ownCordon &&
                                    belongsTo(*other, policy.ns);
                           });
}

bool View::tenantIsAtDrainLimit(const Policy& policy, const std::vector<const Node*>& draining) const {
  const int ofTenant = countOf(draining, [&](const Node* other) { return belongsTo(*other, policy.ns); });
  return !policy.ns.empty() && ofTenant >= (flags.maxConcurrentDrains + 1) / 2;
}

bool View::isLastCordonSlot(std::ptrdiff_t used) const {
  const int most = flags.maxCordoned.of(static_cast<int>(nodes.size()));
  return most > 1 && used + 1 >= most;
}

bool View::isLastDrainSlot(std::ptrdiff_t used) const {
  return flags.maxConcurrentDrains > 1 && used + 1 >= flags.maxConcurrentDrains;
}

std::string View::protection(const Policy& owner, const Node& node, const Pod& pod) const {
  if (pod.mirror()) return "it is a mirror pod";
  if (keeps(flags.platform, pod)) return "the flags protect it";
  const std::optional<bool> evict = ruleOf(pod).evict;
  if (!protectionsHaveExpired(node)) {
    if (markedToStay(pod)) return "it is marked to stay";
    if (!evict.value_or(true)) return "its owner protects it";
    for (const Policy* policy : policies()) {
      if ((policy->ns == pod.ns || covers(*policy, node)) && keeps(*policy, pod)) return policy->id() + " protects it";
    }
  }
  const auto allows = [&](const Kinds& kinds) {
    return allowsKind(evict.value_or(false) ? Kinds{kinds.daemonSet, true, true, true} : kinds, pod);
  };
  for (const Policy* policy : treating(*this, owner, node, pod)) {
    if (!allows(policy->evicts)) return policy->id() + " does not evict its kind";
    if (isStranger(*policy, pod) && !allows(flags.platform.evicts)) return "the flags do not evict its kind";
  }
  return "";
}

Duration View::leastGracePeriod(const Policy& owner, const Node& node, const Pod& pod) const {
  Duration longest{};
  for (const Policy* policy : treating(*this, owner, node, pod)) {
    longest = std::max<Duration>({longest, policy->maxGracePeriod, isStranger(*policy, pod) ? 30s : 0s});
  }
  return std::max<Duration>(std::min(ruleOf(pod).maxGracePeriod.value_or(longest), pod.gracePeriod), 1s);
}

std::vector<const Pod*> View::podsOn(const Node& node) const {
  std::vector<const Pod*> found;
  for (const auto& [key, pod] : pods) {
    if (pod->node == node.name) found.push_back(pod.get());
  }
  return found;
}

int View::roomBeside(const Node& source) const {
  int room = -countOf(pods, [](const auto& entry) {
    return entry.second->node.empty() && !entry.second->unschedulable && entry.second->occupies();
  });
  for (const auto& [name, node] : nodes) {
    if (name == source.name || node->unschedulable || !node->ready() || !node->taints.empty()) continue;
    room += std::max(node->cpus - countOf(podsOn(*node), &Pod::occupies), 0);
  }
  return std::max(room, 0);
}

bool isLeavingService(const Node& node) {
  return node.unschedulable || std::ranges::count(node.taints, "ToBeDeletedByClusterAutoscaler") > 0;
}

bool isOffLimits(const Node& node) {
  return node.annotations.contains("draino/ignore") ||
         std::ranges::count(node.taints, "ToBeDeletedByClusterAutoscaler") > 0;
}

std::vector<const Edit*> editsInForce(const ConfigMap* configMap) {
  if (configMap == nullptr) return {nullptr};
  if (configMap->edits.back()->valid()) return {configMap->edits.back().get()};
  // After a bad edit: the one in the annotation, or a later one that was accepted but is not stored yet.
  std::vector<const Edit*> edits{nullptr};
  for (const auto& edit : configMap->edits) {
    if (!edit->valid()) continue;
    if (edit->text == valueOf(configMap->annotations, "draino/last-accepted")) edits.clear();
    edits.push_back(edit.get());
  }
  return edits;
}

std::vector<View> viewsOf(const Stage& stage, const Sender& sender) {
  const auto seen = [&](const char* resource) { return sender.seen.contains(resource) ? sender.seen.at(resource) : 0; };
  std::vector<View> views{{stage, stage.flags, sender.installation, sender.sentAt,
                           stage.wall() + (sender.sentAt - stage.now()) + sender.clockError,
                           stage.nodes.at(seen("nodes")), stage.pods.at(seen("pods")),
                           stage.namespaces.at(seen("namespaces")), stage.heartbeats.at(seen("heartbeats")),
                           stage.deployments.at(seen("deployments")), stage.services.at(seen("services")),
                           stage.budgets.at(seen("poddisruptionbudgets"))}};
  // A silence counts only if a read has confirmed it.
  std::erase_if(views.front().heartbeats, [&](const auto& entry) {
    const auto read = sender.readSilent.find(entry.first);
    return read == sender.readSilent.end() || read->second < entry.second->version;
  });
  std::vector<Objects<ConfigMap>> versions{stage.configMaps.at(seen("configmaps"))};
  if (sender.configMapsRead > 0) versions.push_back(stage.configMaps.at(sender.configMapsRead));
  for (const Feed::Event& event : stage.configMaps.after(sender.configMapsRead)) {
    if (sender.configMapsRead > 0 && event.version < seen("configmaps"))
      versions.push_back(stage.configMaps.at(event.version));
  }
  if (const Namespace* own = lookUp(views.front().namespaces, kOwnNamespace)) views.front().controls[""] = own->control;
  for (const std::string ns : kTenants) {
    // Only what has stood throughout must be known.
    const auto textIn = [&](const Objects<ConfigMap>& version) {
      const ConfigMap* configMap = lookUp(version, ns + "/draino-config");
      return configMap == nullptr ? "" : valueOf(configMap->annotations, kControlKey);
    };
    const std::string text = textIn(versions.front());
    if (!text.empty() && std::ranges::all_of(versions, [&](const auto& version) { return textIn(version) == text; }))
      views.front().controls[ns] = versions.front().at(ns + "/draino-config")->control;
  }
  for (const std::string ns : kTenants) {
    std::vector<const Edit*> edits;
    for (const Objects<ConfigMap>& version : versions) {
      for (const Edit* edit : editsInForce(lookUp(version, ns + "/draino-config"))) {
        if (std::ranges::count(edits, edit) == 0) edits.push_back(edit);
      }
    }
    const bool maybeGone = std::ranges::count(edits, nullptr) > 0;
    const auto deleted = maybeGone ? deletedEdits(stage, ns, sender.sentAt) : std::vector<const Edit*>();
    for (const View& view : std::exchange(views, {})) {
      for (const Edit* edit : edits) views.emplace_back(view).edits[ns] = edit;
      for (const Edit* edit : deleted) views.emplace_back(view).lingering[ns] = edit;
    }
  }
  return views;
}

View trueView(const Stage& stage, Duration clockError) {
  View view{stage,
            stage.flags,
            kInstallation,
            stage.now(),
            stage.wall() + clockError,
            stage.nodes.all(),
            stage.pods.all(),
            stage.namespaces.all(),
            stage.heartbeats.all(),
            stage.deployments.all(),
            stage.services.all(),
            stage.budgets.all()};
  for (const auto& [key, configMap] : stage.configMaps.all()) {
    view.edits[configMap->ns] = editsInForce(configMap.get()).front();
    view.controls[configMap->ns] = configMap->control;
  }
  view.controls[""] = stage.namespaces.find(kOwnNamespace)->control;
  const Lease* lease = stage.leases.find(fmt::format("{}/{}", kOwnNamespace, kInstallation));
  if (lease != nullptr && stage.flags.maintenance)
    view.stored = readStoredTurns(valueOf(lease->annotations, kHandoverKey));
  return view;
}

}  // namespace draino::sim
