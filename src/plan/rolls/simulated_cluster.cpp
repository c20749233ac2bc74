#include "rolls/simulated_cluster.hpp"

#include <algorithm>

#include "draino/model/names.hpp"

namespace draino::plan {
namespace {

// A drain that is stuck twice would be so for ever, as nobody mends anything here.
constexpr int kMostTriesOfNode = 2;
constexpr std::chrono::duration<double> kEvictionBurst(1);
// Each moment at which pods change costs a decision for every draining node, so in a large cluster there are fewer.
constexpr std::size_t kMostPodsTimedExactly = 5'000;
constexpr model::Duration kCoarseTick = std::chrono::seconds(5);

/// What a remediator or a cloud does is known only by how long it takes.
policy::Settings forSimulation(policy::Settings settings) {
  for (policy::Action& action : settings.actions)
    action = {.name = action.name, .until = policy::Action::Until::Rebooted, .timeout = action.timeout};
  settings.volumeDetachTimeout = {};
  // Each wait for it would cost a decision, so act() has the pods stop later instead.
  settings.limits.evictionRate = 1e9;
  return settings;
}

/// The copy may have been made while the machine was down.
void makeReady(model::Node& node) {
  for (model::Condition& condition : node.conditions) {
    if (condition.type == "Ready") condition.status = model::ConditionStatus::True;
  }
  std::erase_if(node.taints, [](const model::Taint& taint) {
    return taint.key == "node.kubernetes.io/not-ready" || taint.key == "node.kubernetes.io/unreachable";
  });
}

}  // namespace

SimulatedCluster::SimulatedCluster(const Scene& scene, const Rules& rules)
    : scene_(scene),
      rules_(rules),
      engine_(loadEngine(scene.inputs, forSimulation(rules.settings), rules.tenants, scene.pods)),
      agenda_(momentOf(scene.inputs), scene.pods.size() > kMostPodsTimedExactly ? kCoarseTick : model::Duration(1)),
      pods_(scene, rules, *engine_, agenda_) {
  engine_->supposeAlerts({});
  engine_->listNoPods();
  engine_->takeOver(scene.inputs.handover);
  engine_->reconcile(false);
  for (const model::Node& node : scene.inputs.nodes) {
    answer(node);
    finishBoot(node);
  }
}

bool SimulatedCluster::act() {
  const drain::Actions actions = engine_->reconcile(true);
  wakeAt_ = actions.wakeAt;
  if (actions.handover) engine_->handoverSaved(*actions.handover);
  bool any = actions.handover || !actions.evictions.empty() || !actions.podPatches.empty();
  for (const model::NodePatch& patch : actions.patches) {
    // The taint's one effect is built into the scheduler's stand-in. While these are unanswered, no more are sent.
    if (patch.leavesRecord) continue;
    apply(patch);
    any = true;
  }
  for (const model::PodPatch& patch : actions.podPatches) pods_.patch(patch);
  evict(actions.evictions);
  return pods_.flush() || any || (wakeAt_ && *wakeAt_ <= now().steady);
}

std::optional<model::Instant> SimulatedCluster::next() const {
  const std::optional<model::Instant> event = agenda_.next();
  return event && wakeAt_ ? std::min(event, wakeAt_) : event ? event : wakeAt_;
}

void SimulatedCluster::moveTo(model::Instant time) {
  agenda_.moveTo(time);
  engine_->setTime(now());
  agenda_.runDue();
  pods_.flush();
}

const policy::Policy* SimulatedCluster::policyNamed(const std::string& id) const {
  const auto tenant = rules_.tenants.find(std::string(drain::tenantOf(id)));
  if (tenant == rules_.tenants.end()) return nullptr;
  const std::vector<policy::Policy>& policies = tenant->second.config.policies;
  const auto found = std::ranges::find(policies, id, &policy::Policy::id);
  return found == policies.end() ? nullptr : &*found;
}

void SimulatedCluster::apply(const model::NodePatch& patch) {
  model::Node node = *engine_->node(patch.node);
  patch.applyTo(node);
  const bool uncordons = patch.unschedulable == false;
  if (uncordons)
    std::erase_if(node.taints, [](const auto& taint) { return taint.key == model::names::kUnschedulableTaint; });
  const model::Turns& turns = node.maintenance.turns;
  if ((patch.turns || patch.done) && std::ranges::none_of(turns, &model::TurnRecord::isOpen)) {
    ended_.push_back(node.name);
    node.ignored |= !node.record && std::ranges::any_of(turns, [&](const model::TurnRecord& turn) {
      return turn.stage == model::TurnStage::Postponed && turn.timesPostponed >= kMostTriesOfNode &&
             turn.startedAt >= scene_.inputs.time;
    });
  }
  engine_->finished(patch, {.resourceVersion = "simulated " + std::to_string(version_ + 1)});
  answer(node);
  put(std::move(node));
  if (uncordons) pods_.nodeUncordoned(patch.node);
}

void SimulatedCluster::evict(const std::vector<model::Eviction>& evictions) {
  const std::chrono::duration<double> each(1 / rules_.settings.limits.evictionRate);
  const model::Instant now = agenda_.now().steady;
  evictions_ += evictions.size();
  evictedUntil_ = std::max(evictedUntil_, now - std::chrono::ceil<model::Duration>(std::max(each, kEvictionBurst))) +
                  std::chrono::round<model::Duration>(each * evictions.size());
  for (const model::Eviction& eviction : evictions) pods_.evict(eviction, std::max(evictedUntil_, now) - now);
}

void SimulatedCluster::put(model::Node node) {
  node.resourceVersion = "simulated " + std::to_string(++version_);
  engine_->put(std::move(node));
}

void SimulatedCluster::answer(const model::Node& node) {
  if (!node.record || !rules_.settings.wrote(*node.record)) return;
  const model::Record& record = *node.record;
  const policy::Policy* owner = policyNamed(record.policy);
  const bool awaitsPerson = record.planned && record.notice.empty() && !record.repair && owner != nullptr &&
                            (record.state == model::NodeState::Drained || owner->skipDrain);
  if (!record.isActing() && !awaitsPerson) return;
  const model::WallTime began = record.repair ? record.repair->startedAt : record.cordonedAt - model::Duration(1);
  if (std::exchange(answered_[node.name], began) == began) return;
  const model::Duration wait = record.repair ? began + scene_.times.ofAction(record.repair->actions.back()) - now().wall
                                             : scene_.times.ofAction("");
  agenda_.after(wait, [this, name = node.name, began, byHand = awaitsPerson] {
    if (answered_.at(name) != began || !engine_->node(name)->record) return;
    if (byHand && !engine_->nodeReport(name).value().actions.empty()) return;
    model::Node changed = *engine_->node(name);
    changed.maintenance.releaseRequested |= byHand;
    patchMachine(changed);
    put(std::move(changed));
    pods_.nodeRebooted(name);
  });
}

void SimulatedCluster::finishBoot(const model::Node& node) {
  const auto isSettling = [](const model::TurnRecord& turn) { return turn.isOpen() && turn.workedAt; };
  if (std::ranges::none_of(node.maintenance.turns, isSettling)) return;
  pods_.nodeRebooted(node.name);
  if (node.ready()) return;
  model::Node changed = node;
  makeReady(changed);
  put(std::move(changed));
}

void SimulatedCluster::patchMachine(model::Node& node) {
  makeReady(node);
  node.info.bootId = "simulated " + std::to_string(version_);
  const policy::Policy* owner = policyNamed(node.record->policy);
  if (owner == nullptr) return;
  // No test holds for a version that is not known.
  if (!owner->outdated.empty()) node.info = {node.info.bootId};
  for (const policy::ConditionTrigger& trigger : owner->conditions) {
    std::erase_if(node.conditions, [&](const model::Condition& each) {
      return each.type == trigger.type && each.status == trigger.status && each.type != "Ready";
    });
  }
  for (const policy::TaintTrigger& trigger : owner->taints)
    std::erase_if(node.taints, [&](const model::Taint& each) { return trigger.matches(each); });
}

}  // namespace draino::plan
