#include "draino/drain/engine.hpp"

#include <algorithm>
#include <functional>
#include <set>
#include <string_view>
#include <unordered_set>

#include "matching.hpp"
#include "notices.hpp"
#include "stepper.hpp"

namespace draino::drain {
namespace {

void noteDrainStart(World& world, const TrackedNode& tracked, const model::Node& fresh) {
  const model::Record* record = world.ownRecord(fresh);
  if (record == nullptr || !record->drainStartedAt) return;
  if (!tracked.node) {
    world.spacing.note(record->policy, world.now.recall(*record->drainStartedAt));
  } else if (!tracked.node->record || tracked.node->record->drainStartedAt != record->drainStartedAt) {
    world.spacing.note(record->policy, world.now);
  }
}

void podsChangedOn(World& world, Stepper& stepper, const std::string& node, const std::function<void(Case&)>& tell) {
  TrackedNode* tracked = world.openNodes.contains(node) ? world.find(node) : nullptr;
  if (tracked == nullptr || !tracked->node->record) return;
  tell(*tracked->open);
  tracked->open->misfit.reset();
  stepper.touch(node);
}

void supportingChanged(World& world, Stepper& stepper, capacity::Relief relief) {
  world.room.note(relief);
  if (world.room.forgetPins()) stepper.touchDrains();
}

template <class T>
std::vector<std::shared_ptr<const T>> shareAll(const Engine& engine, std::vector<T> objects) {
  std::vector<std::shared_ptr<const T>> shared;
  shared.reserve(objects.size());
  for (T& object : objects) shared.push_back(engine.share(std::move(object)));
  return shared;
}

}  // namespace

Engine::Engine(policy::Settings settings, OwnPod ownPod, model::Moment now)
    : world_(std::make_unique<World>(std::move(settings), std::move(ownPod), now)),
      stepper_(std::make_unique<Stepper>(*world_)) {}

Engine::~Engine() = default;

void Engine::setTime(model::Moment now) {
  world_->now = now;
  while (const std::optional<std::string> ns = world_->rulebook.dueForExpiry(now.steady)) {
    changeRules(*world_, *stepper_, *ns, [&] { world_->rulebook.expire(*ns, now.steady); });
    world_->spacing.prune(world_->rulebook);
  }
}

capacity::NodePtr Engine::share(model::Node node) const {
  const TrackedNode* known = world_->find(node.name);
  const bool same = known != nullptr && sameVersion(*known->node, node);
  return same ? known->node : std::make_shared<const model::Node>(std::move(node));
}

void Engine::replace(std::vector<model::Node> nodes) {
  replace(shareAll(*this, std::move(nodes)));
}

void Engine::replace(const std::vector<capacity::NodePtr>& nodes) {
  std::unordered_set<std::string_view> listed;
  for (const auto& node : nodes) listed.insert(node->name);
  std::vector<std::shared_ptr<const model::Node>> gone;
  for (const auto& [name, tracked] : world_->nodes) {
    if (!listed.contains(name)) gone.push_back(tracked.node);
  }
  for (const auto& node : gone) remove(*node);
  for (const auto& node : nodes) {
    TrackedNode* known = world_->find(node->name);
    if (known != nullptr && known->node == node && known->open) {
      known->open->writes.listedUnchanged(world_->now.steady);
      stepper_->touch(node->name);
    }
    put(node);
  }
  world_->nodesListed = true;
}

void Engine::put(model::Node node) {
  // Not for a list, in which a person's uncordon and the autoscaler's write would look like one.
  TrackedNode* known = world_->find(node.name);
  if (known != nullptr && known->open && !known->open->sawUncordon && autoscalerGaveUp(*known->node, node)) {
    known->open->uncordonedByAutoscaler = true;
  }
  put(share(std::move(node)));
}

void Engine::put(capacity::NodePtr fresh) {
  World& world = *world_;
  if (const TrackedNode* known = world.find(fresh->name)) {
    if (known->node == fresh) return;
    if (known->node->uid != fresh->uid) remove(*fresh);
  }
  TrackedNode& tracked = world.nodes[fresh->name];
  Actions& outbox = stepper_->outbox();
  if (!tracked.node || !selectedAlike(tracked.node->labels, fresh->labels)) {
    if (tracked.node) countNode(world, *stepper_, tracked, tracked.node->labels, -1);
    for (const Rule* rule : tracked.rules) stepper_->recycler().reconsider(*rule);
    tracked.rules = countNode(world, *stepper_, tracked, fresh->labels, 1);
    stepper_->admission().request();
  }
  const bool wasWriting = tracked.open && !tracked.open->writes.attempts().empty();
  if (wasWriting && tracked.open->writes.settle(*fresh)) noticePatchApplied(world, tracked, *fresh, outbox.notices);
  noteDrainStart(world, tracked, *fresh);
  world.room.note(world.room.cluster().put(fresh));
  if (!tracked.observe(std::move(fresh), world.nodesListed, world.now) && !wasWriting) return;
  stepper_->touch(tracked.name());
  // A brief uncordon or recovery must be seen before the next version hides it, even before the first step.
  if (tracked.open || (tracked.node->record && !tracked.node->unschedulable)) stepper_->refresh(tracked);
}

void Engine::remove(const model::Node& node) {
  const auto found = world_->nodes.find(node.name);
  if (found == world_->nodes.end()) return;
  countNode(*world_, *stepper_, found->second, found->second.node->labels, -1);
  stepper_->forget(found->second);
  world_->heartbeats.forget(node.name);
  world_->room.note(world_->room.cluster().removeNode(node.name));
  world_->nodes.erase(found);
}

PodPtr Engine::share(model::Pod pod) const {
  const PodPtr known = world_->pods.find(pod.node, pod.uid);
  return known && *known == pod ? known : std::make_shared<const model::Pod>(std::move(pod));
}

void Engine::replace(std::vector<model::Pod> pods) {
  replace(shareAll(*this, std::move(pods)));
}

void Engine::replace(const std::vector<PodPtr>& pods) {
  for (const PodPtr& gone : world_->pods.missingFrom(pods)) remove(*gone);
  // Pods that leave come first, so that their replacements are known as such.
  for (const bool leaving : {true, false}) {
    for (const PodPtr& pod : pods) {
      if (pod->deleteBy.has_value() == leaving) put(pod);
    }
  }
  for (const std::string& name : world_->openNodes) {
    for (const PodPtr& pod : world_->pods.on(name)) {
      if (!pod->deleteBy && world_->find(name)->open->terminations.podListedAsStaying(pod->uid)) stepper_->touch(name);
    }
  }
}

void Engine::put(model::Pod pod) {
  put(share(std::move(pod)));
}

void Engine::put(const PodPtr& fresh) {
  World& world = *world_;
  const PodPtr known = world.pods.find(fresh->node, fresh->uid);
  if (known == fresh) return;
  if (fresh->name == world.ownPod.name && fresh->ns() == world.ownPod.ns) {
    world.ownController = fresh->shape->controllerUid;
  }
  world.pods.put(fresh);
  if (!known || known->node.empty()) stepper_->countPod(*fresh, 1);
  world.room.putPod(fresh, !known);
  podsChangedOn(world, *stepper_, fresh->node, [&](Case& open) {
    if (!known || known->node.empty()) open.terminations.podArrived(*fresh);
    // Counts an eviction whose reply was lost.
    if (known && !known->deleteBy && fresh->deleteBy) open.terminations.podLeaves(fresh->uid, world.now.steady);
  });
  stepper_->recycler().podChanged(*fresh);
}

void Engine::remove(const model::Pod& pod) {
  const PodPtr known = world_->pods.find(pod.node, pod.uid);
  if (!known) return;
  world_->pods.remove(*known);
  stepper_->countPod(*known, -1);
  world_->room.removePod(*known, world_->now.steady);
  podsChangedOn(*world_, *stepper_, known->node,
                [&](Case& open) { open.terminations.podGone(known->uid, world_->now.steady); });
  stepper_->recycler().podGone(*known);
}

void Engine::replace(std::vector<model::Namespace> namespaces) {
  std::set<std::string> listed;
  for (const model::Namespace& ns : namespaces) listed.insert(ns.name);
  for (const std::string& name : world_->rulebook.namespaces()) {
    if (!listed.contains(name)) remove(model::Namespace{.name = name});
  }
  for (model::Namespace& ns : namespaces) put(std::move(ns));
}

void Engine::put(model::Namespace ns) {
  world_->room.note(world_->room.cluster().put(ns));
  Terms terms = readTerms(ns, world_->settings);
  if (world_->rulebook.hasTerms(ns.name, terms)) return;
  changeRules(*world_, *stepper_, ns.name,
              [&] { world_->rulebook.setTerms(ns.name, std::move(terms), world_->now.steady); });
}

void Engine::remove(const model::Namespace& ns) {
  world_->room.note(world_->room.cluster().removeNamespace(ns.name));
  changeRules(*world_, *stepper_, ns.name, [&] { world_->rulebook.setTerms(ns.name, {}, world_->now.steady); });
  stepper_->admission().forgetTenant(ns.name);
}

void Engine::replace(std::vector<model::Budget> budgets) {
  world_->budgets.replace(std::move(budgets));
  stepper_->touchDrains();
  stepper_->recycler().reconsiderAll();
}

void Engine::put(model::Budget budget) {
  stepper_->budgetChanged(budget.ns);
  world_->budgets.put(std::move(budget));
}

void Engine::remove(const model::Budget& budget) {
  stepper_->budgetChanged(budget.ns);
  world_->budgets.remove(budget);
}

void Engine::replace(model::SupportingKind kind, std::vector<model::Supporting> objects) {
  supportingChanged(*world_, *stepper_, world_->room.cluster().replace(kind, std::move(objects)));
}

void Engine::put(model::Supporting object) {
  supportingChanged(*world_, *stepper_, world_->room.cluster().put(std::move(object)));
}

void Engine::remove(const model::Supporting& object) {
  supportingChanged(*world_, *stepper_, world_->room.cluster().remove(object.kind(), object.ns, object.name));
}

void Engine::markUnavailable(model::SupportingKind kind) {
  world_->room.cluster().markUnavailable(kind);
  supportingChanged(*world_, *stepper_, capacity::Relief::None);
}

void Engine::replace(const std::vector<model::Heartbeat>& heartbeats) {
  for (const model::Heartbeat& heartbeat : heartbeats) world_->heartbeats.put(heartbeat, true, world_->now);
  for (const auto& [name, tracked] : world_->nodes) stepper_->touch(name);
}

void Engine::put(const model::Heartbeat& heartbeat) {
  world_->heartbeats.put(heartbeat, false, world_->now);
  const TrackedNode* tracked = world_->find(heartbeat.node);
  if (tracked != nullptr && tracked->awaitsHeartbeat) stepper_->touch(heartbeat.node);
}

void Engine::remove(const model::Heartbeat& heartbeat) {
  // A node that is still there keeps the time of its last renewal.
  if (world_->find(heartbeat.node) == nullptr) world_->heartbeats.forget(heartbeat.node);
}

bool Engine::heartbeatRead(const std::string& node, const std::optional<model::Heartbeat>& lease) {
  const bool renewed = lease && world_->heartbeats.put(*lease, false, world_->now);
  for (const std::string& name : world_->heartbeats.finishRead(node)) {
    world_->find(name) == nullptr ? world_->heartbeats.forget(name) : stepper_->touch(name);
  }
  return renewed;
}

void Engine::setHeartbeatsLive(bool live) {
  if (!world_->heartbeats.setLive(live, world_->now)) return;
  stepper_->outbox().heartbeatsToRead.clear();
  for (const auto& [name, tracked] : world_->nodes) stepper_->touch(name);
}

bool Engine::needsHeartbeats() const {
  return world_->rulebook.needsHeartbeats();
}

void Engine::setPolicies(const std::string& ns, std::vector<policy::Policy> policies, bool foreign) {
  changeRules(*world_, *stepper_, ns,
              [&] { world_->rulebook.setPolicies(ns, std::move(policies), foreign, world_->now.steady); });
}

void Engine::supposeTriggered(const std::string& node) {
  TrackedNode* tracked = world_->find(node);
  if (tracked == nullptr) return;
  tracked->supposed = true;
  stepper_->touch(node);
  if (std::ranges::any_of(tracked->rules, [](const Rule* rule) { return rule->policy->hasNodeTrigger(); })) return;
  world_->standIn.selectedNodes = world_->nodes.size();
  tracked->rules.push_back(&world_->standIn);
}

void Engine::takeOver(const model::Handover& handover) {
  stepper_->takeOver(handover);
}

void Engine::handoverSaved(const model::Handover& handover) {
  stepper_->handoverSaved(handover);
}

Actions Engine::step(bool mayAct) {
  return stepper_->step(mayAct);
}

bool Engine::stillWanted(const model::NodePatch& patch) {
  return stepper_->stillWanted(patch);
}

bool Engine::stillWanted(const model::Eviction& eviction) {
  return stepper_->stillWanted(eviction);
}

void Engine::finished(const model::NodePatch& patch, const model::Outcome& outcome) {
  stepper_->finished(patch, outcome);
}

void Engine::finished(const model::Eviction& eviction, const model::Outcome& outcome) {
  stepper_->finished(eviction, outcome);
}

}  // namespace draino::drain
