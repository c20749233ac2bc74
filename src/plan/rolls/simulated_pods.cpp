#include "rolls/simulated_pods.hpp"

#include <fmt/format.h>
#include <algorithm>

#include "draino/model/names.hpp"

namespace draino::plan {
namespace {

// Trying every node for every drain would cost the square of their number.
constexpr std::size_t kMostPreferredNodes = 8;
constexpr const char* kNodeElsewhere = "another node";

bool keepsItsName(const model::Pod& pod) {
  return pod.shape->controllerKind == "StatefulSet";
}

model::Pod withAnnotations(model::Pod pod, const std::function<void(model::Labels&)>& change) {
  model::Labels annotations = *pod.annotations.kept();
  change(annotations);
  pod.annotations = model::Shared(std::move(annotations));
  return pod;
}

model::Pod detached(model::Pod pod, const model::PodPatch& patch) {
  model::PodShape shape = *pod.shape;
  shape.controllerName = model::deploymentOf(pod);
  shape.controllerKind = "Deployment";
  shape.controllerUid = patch.deploymentUid;
  shape.detachment = patch.detachment;
  pod.shape = model::Shared(std::move(shape));
  return pod;
}

model::Pod attached(model::Pod pod) {
  model::PodShape shape = *pod.shape;
  if (const std::optional<model::Detachment> note = std::exchange(shape.detachment, std::nullopt);
      note && model::isDetached(pod)) {
    shape.controllerKind = "ReplicaSet";
    shape.controllerName = note->replicaSet;
    shape.controllerUid = note->replicaSetUid;
    model::Labels labels = *pod.labels;
    labels.set(std::string(model::names::kPodTemplateHash), note->hash);
    pod.labels = model::Shared(std::move(labels));
  }
  pod.shape = model::Shared(std::move(shape));
  return withAnnotations(std::move(pod), [](model::Labels& all) { all.erase(model::names::kDetached); });
}

model::Pod withoutRequest(model::Pod pod) {
  if (!pod.annotations.has(model::names::kEvictionRequested) && !pod.annotations.has(model::names::kEvictionDeadline))
    return pod;
  return withAnnotations(std::move(pod), [](model::Labels& all) {
    all.erase(model::names::kEvictionRequested);
    all.erase(model::names::kEvictionDeadline);
  });
}

}  // namespace

SimulatedPods::SimulatedPods(const Scene& scene, const Rules& rules, drain::Engine& engine, Agenda& agenda)
    : scene_(scene), engine_(engine), agenda_(agenda) {
  for (const model::Pdb& budget : scene.inputs.budgets) budgets_[{budget.ns, budget.name}] = budget;
  raiseBudgets(rules);
  for (const capacity::PodPtr& pod : scene.pods) {
    if ((pod->deleteBy || !pod->ready) && !pod->finished()) resume(pod);
  }
}

void SimulatedPods::raiseBudgets(const Rules& rules) {
  for (const auto& name : rules.raisedBudgets) {
    const auto found = budgets_.find(name);
    if (found == budgets_.end()) continue;
    found->second.desiredHealthy = std::max(found->second.desiredHealthy - 1, 0);
    countHealthy(&found->second, 0);
  }
  if (rules.raisedBudgets.empty()) return;
  for (model::Deployment each : scene_.inputs.deployments.value_or(std::vector<model::Deployment>())) {
    ++each.maxUnavailable;
    if (rules.raisedBudgets.contains({each.ns, "Deployment/" + each.name})) engine_.put(std::move(each));
  }
}

/// Carries on with a pod that is stopping or starting now. One that has been not Ready for long stays so.
void SimulatedPods::resume(const capacity::PodPtr& pod) {
  const model::WallTime now = agenda_.now().wall;
  const bool isYoung = pod->createdAt + std::chrono::minutes(15) > now;
  if (pod->deleteBy ? *pod->deleteBy < now : !isYoung) return;
  model::Pod running = *pod;
  running.phase = model::PodPhase::Running;
  running.deleteBy.reset();
  model::Pdb* budget = budgetOf(running);
  if (pod->deleteBy) {
    std::optional<Newcomer> replacement;
    if (keepsItsName(*pod)) (replacement = replacementOf(pod, budget))->becomesReady = true;
    stop(pod, std::min(scene_.times.toStop(), *pod->deleteBy - now), std::move(replacement));
  } else if (pod->node.empty()) {
    unplaced_[""].push_back({pod, pod->uid, budget});
  } else {
    startAfter(pod->startedAt.value_or(now) + scene_.times.toStart(*pod) - now, *pod, budget);
  }
}

model::Pdb* SimulatedPods::budgetOf(const model::Pod& pod) {
  const std::vector<std::string> names = budgets_.empty() ? std::vector<std::string>() : engine_.budgetsOf(pod);
  return names.empty() ? nullptr : &budgets_.at({pod.ns(), names.front()});
}

void SimulatedPods::countHealthy(model::Pdb* budget, int delta) {
  if (budget == nullptr) return;
  budget->currentHealthy += delta;
  budget->disruptionsAllowed =
      budget->syncError.empty() ? std::max(budget->currentHealthy - budget->desiredHealthy, 0) : 0;
  changedBudgets_.insert(budget);
}

void SimulatedPods::evict(const model::Eviction& eviction, model::Duration delay) {
  const capacity::PodPtr pod = engine_.podOf(eviction);
  const auto starting = starting_.extract(pod->uid);
  model::Pdb* budget = starting ? starting.mapped() : budgetOf(*pod);
  if (pod->ready && budget != nullptr && (budget->disruptionsAllowed == 0 || engine_.budgetsOf(*pod).size() > 1))
    return engine_.finished(eviction, {.kind = model::Outcome::Kind::BudgetRefused});
  engine_.finished(eviction, {});
  if (pod->ready) countHealthy(budget, -1);
  model::Pod leaving = *pod;
  leaving.deleteBy = agenda_.now().wall + eviction.gracePeriod;
  leaving.deletionGrace = eviction.gracePeriod;
  engine_.put(std::move(leaving));
  std::optional<Newcomer> replacement;
  if (!pod->shape->controllerKind.empty() && !model::isDetached(*pod) && pod->shape->controllerKind != "DaemonSet")
    (replacement = replacementOf(pod, budget))->becomesReady |= static_cast<bool>(starting);
  surges_.erase(pod->uid);
  if (replacement && !keepsItsName(*pod)) {
    replacement->delay = delay;
    unplaced_[pod->node].push_back(*std::exchange(replacement, std::nullopt));
  }
  stop(pod, delay + std::min<model::Duration>(scene_.times.toStop(), eviction.gracePeriod), std::move(replacement));
}

void SimulatedPods::stop(const capacity::PodPtr& pod, model::Duration wait, std::optional<Newcomer> replacement) {
  agenda_.after(wait, [this, pod, replacement = std::move(replacement)] {
    engine_.remove(*pod);
    if (replacement) unplaced_[pod->node].push_back(*replacement);
  });
}

SimulatedPods::Newcomer SimulatedPods::replacementOf(const capacity::PodPtr& pod, model::Pdb* budget) {
  return {pod, fmt::format("ffffffff-0000-4000-8000-{:012x}", ++lastId_), budget, pod->ready};
}

model::Pod SimulatedPods::podOf(const Newcomer& newcomer, const std::string& node) const {
  model::Pod pod = withoutRequest(*newcomer.old);
  pod.uid = newcomer.uid;
  if (!keepsItsName(pod)) pod.name = pod.uid.text().substr(24);
  pod.node = node;
  pod.createdAt = agenda_.now().wall;
  pod.startedAt = pod.createdAt;
  pod.deleteBy.reset();
  pod.phase = model::PodPhase::Pending;
  pod.ready = false;
  pod.parked = node.empty();
  return pod;
}

void SimulatedPods::patch(const model::PodPatch& patch) {
  using enum model::PodPatch::Kind;
  const model::Pod& pod = *patch.pod;
  engine_.finished(patch, {});
  if (patch.kind == Detach) {
    const Newcomer& replacement = unplaced_[pod.node].emplace_back(replacementOf(patch.pod, budgetOf(pod)));
    surges_[pod.uid] = {patch.pod, podOf(replacement, "")};
    engine_.put(detached(pod, patch));
  } else if (patch.kind == RequestEviction) {
    // It never answers, and so takes all of its time.
    engine_.put(withAnnotations(pod, [&](model::Labels& all) {
      all.set(std::string(model::names::kEvictionRequested), patch.requestId);
      all.set(std::string(model::names::kEvictionDeadline), model::formatTimestamp(patch.deadline));
    }));
  } else if (patch.kind == WithdrawRequest) {
    engine_.put(withoutRequest(pod));
  } else {
    dropReplacementOf(pod);
    engine_.put(attached(pod));
  }
}

void SimulatedPods::dropReplacementOf(const model::Pod& detached) {
  const auto surge = surges_.extract(detached.uid);
  if (!surge) return;
  const model::Pod& replacement = surge.mapped().second;
  const bool wasWaiting =
      std::erase_if(waiting_[detached.node], [&](const Newcomer& each) { return each.uid == replacement.uid; }) > 0;
  if (starting_.erase(replacement.uid) == 0 && !wasWaiting) countHealthy(budgetOf(*surge.mapped().first), -1);
  engine_.remove(replacement);
}

std::vector<SimulatedPods::Newcomer> SimulatedPods::place(std::vector<Newcomer> newcomers,
                                                          std::set<std::string> nodes) {
  if (newcomers.empty()) return newcomers;
  capacity::Request request{.source = newcomers.front().old->node, .bounds = {std::move(nodes)}};
  for (const Newcomer& each : newcomers) request.pods.push_back(each.old);
  const capacity::Placement placement = engine_.place(request);
  std::vector<Newcomer> rest;
  for (std::size_t index = 0; index < newcomers.size(); ++index) {
    const capacity::PodPlacement& placed = placement.pods[index];
    const bool goesElsewhere =
        scene_.roomElsewhere && request.bounds.among.empty() && placed.verdict != capacity::Verdict::Pinned;
    if (placed.reservation || goesElsewhere) {
      bind(newcomers[index], placed.reservation ? placed.reservation->node : kNodeElsewhere);
    } else {
      rest.push_back(std::move(newcomers[index]));
    }
  }
  return rest;
}

void SimulatedPods::bind(const Newcomer& newcomer, const std::string& node) {
  model::Pod pod = podOf(newcomer, node);
  if (const auto surge = surges_.find(newcomer.old->uid); surge != surges_.end()) surge->second.second = pod;
  engine_.put(pod);
  if (newcomer.becomesReady)
    startAfter(newcomer.delay + scene_.times.toStart(*newcomer.old), std::move(pod), newcomer.budget);
}

void SimulatedPods::startAfter(model::Duration wait, model::Pod pod, model::Pdb* budget) {
  starting_[pod.uid] = budget;
  agenda_.after(wait, [this, pod = std::move(pod)]() mutable {
    const auto starting = starting_.extract(pod.uid);
    if (!starting) return;
    pod.phase = model::PodPhase::Running;
    pod.ready = true;
    pod.readySince = agenda_.now().wall;
    engine_.put(std::move(pod));
    countHealthy(starting.mapped(), 1);
  });
}

void SimulatedPods::nodeRebooted(const std::string& node) {
  const auto wasReady = [&](const model::Pod& pod) {
    return pod.ready || std::ranges::any_of(engine_.node(node)->maintenance.turns, [&](const model::TurnRecord& turn) {
             return turn.isOpen() && turn.daemonSets.contains(pod.ns() + '/' + model::workloadName(pod));
           });
  };
  for (const capacity::PodPtr& pod : engine_.podsOn(node)) {
    if (!pod->deleteBy && pod->shape->controllerKind == "DaemonSet" && wasReady(*pod))
      startAfter(scene_.times.toStart(*pod), *pod, nullptr);
  }
}

void SimulatedPods::nodeUncordoned(const std::string& node) {
  patched_.push_front(node);
  for (auto& [source, newcomers] : waiting_) {
    if (source != node) newcomers = place(std::move(newcomers), {node});
    // They have run here, whatever is known of their constraints.
    if (source == node)
      std::ranges::for_each(std::exchange(newcomers, {}), [&](const Newcomer& each) { bind(each, node); });
  }
  std::erase_if(waiting_, [](const auto& each) { return each.second.empty(); });
}

std::set<std::string> SimulatedPods::nextPatchedNodes() {
  std::set<std::string> nodes;
  for (std::size_t count = std::min(patched_.size(), kMostPreferredNodes); count > 0; --count) {
    patched_.push_back(*nodes.insert(patched_.front()).first);
    patched_.pop_front();
  }
  return nodes;
}

bool SimulatedPods::flush() {
  const bool any = !unplaced_.empty() || !changedBudgets_.empty();
  for (auto& [source, newcomers] : std::exchange(unplaced_, {})) {
    if (!patched_.empty()) newcomers = place(std::move(newcomers), nextPatchedNodes());
    const model::Node* home = engine_.node(source);
    for (Newcomer& each : place(std::move(newcomers), {})) {
      if (home != nullptr && !home->unschedulable) {
        bind(each, source);
        continue;
      }
      engine_.put(podOf(each, ""));
      waiting_[source].push_back(std::move(each));
    }
  }
  ++lastId_;
  for (model::Pdb* budget : std::exchange(changedBudgets_, {})) {
    budget->resourceVersion = std::to_string(lastId_);
    engine_.put(*budget);
  }
  return any;
}

}  // namespace draino::plan
