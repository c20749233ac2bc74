// The part of ClusterState that matches nodes and policies.

#include <algorithm>
#include <cassert>
#include <set>

#include "draino/model/names.hpp"
#include "state/cluster_state.hpp"
#include "state/request_settings.hpp"

namespace draino::drain {
namespace {

model::Labels withoutState(model::Labels labels) {
  labels.erase(model::names::kState);
  return labels;
}

/// Whether no policy can tell the two apart.
bool selectedAlike(const model::Labels& a, const model::Labels& b) {
  return a == b || withoutState(a) == withoutState(b);
}

void countInPolicy(BoundPolicy& policy, const TrackedNode& tracked, int delta) {
  assert(delta > 0 || policy.selectedNodes > 0);
  policy.selectedNodes += static_cast<std::size_t>(delta);
  if (delta < 0) {
    policy.recyclingNodes.erase(&tracked);
  } else if (!policy.spec->recyclePods.empty()) {
    policy.recyclingNodes.insert(&tracked);
  }
}

}  // namespace

bool ClusterState::put(const capacity::NodePtr& fresh, bool listed) {
  NodesByLabel::Entry& entry = *nodes_.try_emplace(fresh->name).first;
  TrackedNode& tracked = entry.second;
  if (!tracked.node || !selectedAlike(tracked.node->labels, fresh->labels)) {
    if (tracked.node) countNode(entry, tracked.node->labels, -1);
    tracked.policies = countNode(entry, fresh->labels, 1);
    notePolicies(fresh->name);
  }
  note(capacity_.put(fresh));
  if (tracked.node) nodesByAge_.erase({tracked.node->createdAt, entry.first});
  nodesByAge_.emplace(fresh->createdAt, entry.first);
  newestNodeAt_ = std::max(newestNodeAt_, fresh->createdAt);
  if (!tracked.observe(fresh, nodesListed_, listed, now_)) return false;
  changes_.note(Topic::Kind::Node, fresh->name);
  tracked.requestSettings = requestSettingsOf(*fresh, settings_);
  if (tracked.requestSettings) notePolicies(fresh->name);
  return true;
}

void ClusterState::removeNode(const std::string& name) {
  const auto found = nodes_.find(name);
  countNode(*found, found->second.node->labels, -1);
  changes_.note(Topic::Kind::Node, name);
  nodesByAge_.erase({found->second.node->createdAt, found->first});
  heartbeats_.forget(name);
  note(capacity_.removeNode(name));
  nodes_.erase(found);
}

void ClusterState::supposeTriggered(const std::string& node) {
  const auto found = nodes_.find(node);
  if (found == nodes_.end()) return;
  TrackedNode& tracked = found->second;
  tracked.supposed = true;
  notePolicies(node);
  if (std::ranges::any_of(tracked.policies, [](const auto* policy) { return policy->spec->hasNodeTrigger(); })) return;
  standIn_.selectedNodes = nodes_.size();
  tracked.policies.push_back(&standIn_);
}

void ClusterState::put(const model::Namespace& ns) {
  if (ns.name == settings_.ownNamespace) setRollControl("", ns.rollControl);
  note(capacity_.put(ns));
  NamespaceSettings settings = readNamespaceSettings(ns, settings_);
  if (policies_.hasSettings(ns.name, settings)) return;
  changePolicies(ns.name, [&] { policies_.setSettings(ns.name, std::move(settings), now_.steady); });
}

void ClusterState::removeNamespace(const std::string& name) {
  note(capacity_.removeNamespace(name));
  changePolicies(name, [&] { policies_.setSettings(name, {}, now_.steady); });
}

void ClusterState::setPolicies(const std::string& ns, std::vector<policy::Policy> policies, bool foreign, bool atOnce) {
  std::erase_if(matchers_, [&](const auto& entry) { return entry.first == ns; });
  PolicyMatcher matcher(std::move(policies), foreign);
  if (atOnce || matcher.advance(nodes_, *policies_.settingsOf(ns).grant)) return enforce(ns, std::move(matcher));
  matchers_.emplace_back(ns, std::move(matcher));
}

bool ClusterState::matchMore() {
  if (matchers_.empty()) return false;
  matchers_.splice(matchers_.end(), matchers_, matchers_.begin());
  auto& [ns, matcher] = matchers_.back();
  if (matcher.advance(nodes_, *policies_.settingsOf(ns).grant)) {
    enforce(ns, std::move(matcher));
    matchers_.pop_back();
  }
  return !matchers_.empty();
}

void ClusterState::enforce(const std::string& ns, PolicyMatcher matcher) {
  const auto change = [&] { policies_.setPolicies(ns, std::move(matcher.policies), matcher.foreign, now_.steady); };
  changePolicies(ns, change, &matcher);
}

void ClusterState::notePolicies(const std::string& node) {
  changes_.note(Topic::Kind::Node, node);
  changes_.note(Topic::Kind::Pods, node);
}

std::vector<const BoundPolicy*> ClusterState::countNode(NodesByLabel::Entry& node, const model::Labels& labels,
                                                        int delta) {
  const std::vector<BoundPolicy*> covering = policies_.covering(labels);
  for (BoundPolicy* policy : covering) {
    countInPolicy(*policy, node.second, delta);
    changes_.note(Topic::Kind::Selection, policy->spec->ns);
    if (!policy->spec->recyclePods.empty()) changes_.note(Topic::Kind::Recyclable, policy->id);
  }
  grantSizes_.count(labels, delta);
  delta > 0 ? nodesByLabel_.add(node, labels) : nodesByLabel_.remove(node, labels);
  changes_.note(Topic::Kind::NodeCounts);
  // A pod is pinned while only its own node has the labels that it needs.
  forgetPins();
  return {covering.begin(), covering.end()};
}

void ClusterState::changePolicies(const std::string& ns, const std::function<void()>& change,
                                  const PolicyMatcher* matcher) {
  // The change may free some of these policies, and put the others in another order.
  std::map<const BoundPolicy*, std::vector<TrackedNode*>> detached;
  const auto detachAll = [&](const std::string& name, TrackedNode& tracked) {
    const auto detach = [&](const BoundPolicy* policy) {
      if (policy->spec->ns == ns) detached[policy].push_back(&tracked);
      return policy->spec->ns == ns;
    };
    if (std::erase_if(tracked.policies, detach) > 0) notePolicies(name);
  };
  std::set<GrantPtr> searched;
  for (const auto& policy : policies_.of(ns)) {
    if (policy->selectedNodes == 0 || !searched.insert(policy->grant).second) continue;
    nodesByLabel_.forEachCandidate(*policy->grant->nodes, detachAll);
  }
  change();
  std::size_t index = 0;
  for (const auto& policy : policies_.of(ns)) {
    if (policy->matched) {
      for (TrackedNode* tracked : detached[policy.get()]) attach(*tracked, policy.get());
    } else {
      matchNodes(*policy, matcher, index++);
    }
  }
  const auto countGranted = [&](const model::Selector& grant) {
    std::size_t granted = 0;
    nodesByLabel_.forEachCandidate(grant, [&](const std::string& /*name*/, const TrackedNode& tracked) {
      if (grant.matches(tracked.node->labels)) ++granted;
    });
    return granted;
  };
  grantSizes_.assign(ns, policies_.of(ns).empty() ? nullptr : policies_.settingsOf(ns).grant, countGranted);
  changes_.note(Topic::Kind::Namespace, ns);
}

void ClusterState::attach(TrackedNode& tracked, const BoundPolicy* policy) {
  tracked.policies.insert(std::ranges::upper_bound(tracked.policies, policy, outranks), policy);
}

void ClusterState::matchNodes(BoundPolicy& policy, const PolicyMatcher* matcher, std::size_t index) {
  policy.matched = true;
  if (!policy.grant->nodes) return;
  nodesByLabel_.forEachCandidate(*policy.grant->nodes, [&](const std::string& name, TrackedNode& tracked) {
    const std::optional<bool> selects = matcher == nullptr ? std::nullopt : matcher->selects(index, tracked.node);
    const model::Labels& labels = tracked.node->labels;
    if (!(selects ? *selects && policy.grant->allows(labels) : policy.covers(labels))) return;
    countInPolicy(policy, tracked, 1);
    attach(tracked, &policy);
    notePolicies(name);
  });
  if (policy.recycles()) changes_.note(Topic::Kind::Recyclable, policy.id);
}

}  // namespace draino::drain
