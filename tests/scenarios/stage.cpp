#include "stage.hpp"

#include <fmt/format.h>

#include <stdexcept>

#include "draino/options/service_options.hpp"
#include "draino/policy/parse.hpp"

namespace draino::scenarios {
namespace {

using Kind = model::Outcome::Kind;

template <class Map>
auto valuesOf(const Map& map) {
  std::vector<typename Map::mapped_type> values;
  values.reserve(map.size());
  for (const auto& [key, value] : map) values.push_back(value);
  return values;
}

/// For a patch that leaves the record as it is.
std::string describeTurns(const model::Node& before, const model::NodePatch& patch) {
  for (const model::TurnRecord& turn : patch.turns.value_or(model::Turns())) {
    const auto known = std::ranges::find(before.maintenance.turns, turn.startedAt, &model::TurnRecord::startedAt);
    const model::TurnRecord was = known == before.maintenance.turns.end() ? model::TurnRecord() : *known;
    if (turn.stage != was.stage)
      return fmt::format("turn {}", model::kTurnStages.at(static_cast<std::size_t>(turn.stage)));
    if (turn.excused && !was.excused) return "excused";
    if (turn.cause != was.cause) return turn.cause.empty() ? "well again" : "counts as failed";
  }
  return patch.clearRequest ? "request ended" : "amended";
}

std::string describe(const model::Node& before, const model::NodePatch& patch) {
  if (patch.keepsDamagedRecord ||
      (!patch.record && !before.record && (patch.markKeys || !patch.autoscalerMarks.empty())))
    return "unmarked";
  if (!patch.record && !before.record) return describeTurns(before, patch);
  if (!patch.record) return patch.unschedulable ? "uncordoned" : "released";
  std::string state(patch.record->step.empty() ? model::toString(patch.record->state) : patch.record->step);
  if (state == model::kQuarantined) state = fmt::format("{} ({})", model::toString(patch.record->state), state);
  if (!before.record && patch.record->planned) return fmt::format("{} as planned by {}", state, patch.record->policy);
  if (before.record && before.record->cordonedAt != patch.record->cordonedAt) {
    return fmt::format("{} anew for {}", state, patch.record->policy);
  }
  const std::optional<model::Repair>& repair = patch.record->repair;
  if (patch.record->isAt(model::stages::kEscalating) && before.record->repair != repair) return "escalates";
  if (patch.record->isAt(model::stages::kWithdrawn) && before.record->repair != repair) return "withdrawn";
  if (patch.startsAction) {
    return "runs " + repair->actions.back();
  }
  if (!before.record) return fmt::format("{} by {}", patch.unschedulable ? "cordoned" : "taken", patch.record->policy);
  if (before.record->policy != patch.record->policy) return fmt::format("{} for {}", state, patch.record->policy);
  if (before.record->state != patch.record->state || before.record->step != patch.record->step) return state;
  return before.record == patch.record ? describeTurns(before, patch) : "amended";
}

}  // namespace

Stage::Stage() : now{model::Instant(std::chrono::hours(1)), *model::parseTimestamp("2030-01-07T12:00:00Z")} {
  commandStart_ = now.steady;
  restart();
}

void Stage::restart() {
  const auto parsed = options::parseServiceOptions(flags, [](const auto&) { return std::optional<std::string>(); });
  if (!parsed) throw std::runtime_error(parsed.error().message);
  settings_ = parsed->settings;
  unseenNodes_.clear();
  unsentPatches_.clear();
  unsentEvictions_.clear();
  unsentPodPatches_.clear();
  unsentCalls_.clear();
  unreadLeases_.clear();
  unsavedHandover_.reset();
  held.clear();
  unseenPods_.clear();
  engine = drain::Engine::create(settings_, drain::OwnPod{"kube-system", "draino-0"}, serviceTime());
  engine->takeOver(storedHandover_);
  engine->replace(valuesOf(nodes));
  engine->replace(valuesOf(pods));
  engine->replace(valuesOf(budgets_));
  for (const model::Supporting& object : supporting) engine->put(object);
  engine->replace(valuesOf(deployments));
  engine->replace(services);
  engine->setAccess(drain::SurgeKind::Deployments, drain::Access::Current);
  engine->setAccess(drain::SurgeKind::Services, drain::Access::Current);
  engine->replace(valuesOf(quotas));
  engine->setAccess(drain::SurgeKind::Quotas, drain::Access::Current);
  for (const model::WorkloadKind kind : model::kWorkloadKinds) engine->setAccess(kind, workloadAccess);
  for (const auto& [key, size] : workloadSizes) engine->put(size);
  engine->replace(remediationKind(), valuesOf(remediations));
  engine->setAccess(remediationKind(), drain::Access::Current);
  engine->replace(valuesOf(maintenanceLeases));
  engine->setMaintenanceLeaseAccess(maintenanceLeaseAccess);
  for (const auto& [ns, text] : policies) loadPolicy(ns);
  engine->replace(valuesOf(namespaces));
  engine->replace(valuesOf(leases));
  engine->setHeartbeatsLive(true);
}

void Stage::loadPolicy(const std::string& ns) {
  const std::string& text = policies.at(ns);
  if (text == "none") {
    engine->setWorkloads(ns, std::nullopt, false);
    return engine->setPolicies(ns, {}, false);
  }
  policy::Parsed parsed = policy::parseText(text, ns, settings_);
  if (!parsed.errors.empty()) throw std::runtime_error(parsed.errors.front().text());
  engine->setPolicies(ns, std::move(parsed.policies), false);
  engine->setWorkloads(ns, std::move(parsed.workloads), false);
  engine->setRollControl(ns, rollControls[ns]);
}

void Stage::publish(model::Node& node) {
  node.resourceVersion = std::to_string(++version_);
  held.contains("watch") ? unseenNodes_.push_back(node) : engine->put(node);
}

void Stage::putPod(model::Pod pod) {
  pod.version = static_cast<std::uint64_t>(++podVersion_);
  const std::string key = pod.ns() + '/' + pod.name;
  if (pods.contains(key) && pods.at(key).uid != pod.uid) removePod(key);
  pods[key] = pod;
  podsEverOn_[pod.node].insert(key);
  held.contains("pods") ? unseenPods_.push_back(pod) : engine->put(pod);
}

void Stage::removePod(const std::string& key) {
  engine->remove(pods.at(key));
  pods.erase(key);
}

void Stage::putBudget(model::Pdb budget) {
  budget.resourceVersion = std::to_string(++version_);
  budgets_[budget.ns + '/' + budget.name] = budget;
  engine->put(std::move(budget));
}

void Stage::release(const std::string& what) {
  held.erase(what);
  if (what == "pods") {
    for (const model::Pod& pod : std::exchange(unseenPods_, {})) engine->put(pod);
  }
  if (what != "watch") return;
  for (const model::Node& node : std::exchange(unseenNodes_, {})) engine->put(node);
}

void Stage::snapshot() {
  snapshot_ = {nodes, pods, version_};
}

void Stage::restore() {
  std::tie(nodes, pods, version_) = snapshot_;
  unseenNodes_.clear();
  held.erase("watch");
  engine->replace(valuesOf(nodes));
  engine->replace(valuesOf(pods));
}

std::vector<model::Supporting> Stage::claims() const {
  std::vector<model::Supporting> found = supporting;
  std::erase_if(found, [](const auto& object) { return object.kind() != model::SupportingKind::VolumeClaim; });
  return found;
}

plan::Inputs Stage::inputs() const {
  plan::Inputs inputs{.settings = settings_,
                      .time = now.wall,
                      .nodes = valuesOf(nodes),
                      .pods = valuesOf(pods),
                      .namespaces = valuesOf(namespaces),
                      .budgets = valuesOf(budgets_),
                      .handover = storedHandover_,
                      .deployments = valuesOf(deployments),
                      .services = services,
                      .quotas = valuesOf(quotas)};
  for (const auto& [key, size] : workloadSizes) inputs.workloadSizes[size.kind].push_back(size);
  for (const model::SupportingApi& api : model::supportingApis) inputs.supporting[api.kind];
  for (const model::Supporting& object : supporting) inputs.supporting[object.kind()].push_back(object);
  for (const auto& [ns, text] : policies) {
    if (text != "none") inputs.configMaps[ns] = {.ns = ns, .data = model::Labels({{"config.yaml", text}})};
  }
  return inputs;
}

void Stage::wait(model::Duration duration) {
  const model::Moment end = now + duration;
  while (wakeAt_ && *wakeAt_ <= end.steady) {
    now = now + (*wakeAt_ - now.steady);
    settle();
  }
  now = end;
  engine->setTime(serviceTime());
}

void Stage::settle() {
  engine->setTime(serviceTime());
  for (int steps = 0; steps < 10'000; ++steps) {
    if (held.contains("steps") || !step()) return;
  }
  throw std::runtime_error("the engine never comes to rest");
}

bool Stage::step() {
  drain::Actions actions = engine->reconcile(!held.contains("acting"));
  wakeAt_ = actions.wakeAt;
  for (const drain::Notice& notice : actions.notices) notices.emplace_back(drain::toString(notice.kind));
  unsentPatches_.insert(unsentPatches_.end(), actions.patches.begin(), actions.patches.end());
  unsentEvictions_.insert(unsentEvictions_.end(), actions.evictions.begin(), actions.evictions.end());
  unsentPodPatches_.insert(unsentPodPatches_.end(), actions.podPatches.begin(), actions.podPatches.end());
  unsentCalls_.insert(unsentCalls_.end(), actions.repairCalls.begin(), actions.repairCalls.end());
  if (actions.handover) unsavedHandover_ = actions.handover;
  unreadLeases_.insert(unreadLeases_.end(), actions.heartbeatsToRead.begin(), actions.heartbeatsToRead.end());

  bool busy = readLease() || (wakeAt_ && *wakeAt_ <= now.steady);
  if (unsavedHandover_ && !held.contains("handover")) {
    storedHandover_ = *std::exchange(unsavedHandover_, std::nullopt);
    engine->handoverSaved(storedHandover_);
    busy = true;
  }
  if (!held.contains("writes")) {
    busy |= !unsentPatches_.empty() || !unsentEvictions_.empty() || !unsentPodPatches_.empty() || !unsentCalls_.empty();
    for (const model::NodePatch& patch : std::exchange(unsentPatches_, {})) send(patch);
    for (const model::Eviction& eviction : std::exchange(unsentEvictions_, {})) send(eviction);
    for (const model::PodPatch& patch : std::exchange(unsentPodPatches_, {})) send(patch);
    for (const model::RepairCall& call : std::exchange(unsentCalls_, {})) send(call);
  }
  return busy;
}

std::string Stage::missedWakeups() {
  wait(std::chrono::seconds(1));
  takeTranscript();
  const std::vector<drain::NodeReport> before = engine->nodeReports();
  engine->wakeAll();
  settle();
  const std::vector<std::string> actions = takeTranscript();
  if (!actions.empty()) return fmt::format("a wake-up was missed: {}", fmt::join(actions, " | "));
  const std::vector<drain::NodeReport> after = engine->nodeReports();
  const auto [was, is] = std::ranges::mismatch(before, after);
  if (was == before.end() || is == after.end()) return before == after ? "" : "a wake-up was missed: a report changed";
  return fmt::format("a wake-up was missed: {} said '{}', and says '{}'", is->name, was->reason.text, is->reason.text);
}

// One between two steps, as replies would come.
bool Stage::readLease() {
  if (unreadLeases_.empty() || held.contains("reads")) return false;
  const std::string node = unreadLeases_.back();
  unreadLeases_.pop_back();
  engine->heartbeatRead(node, leases.contains(node) ? std::optional(leases.at(node)) : std::nullopt);
  return true;
}

void Stage::readPods(const std::string& node) {
  std::vector<model::Pod> listed;
  for (const std::string& key : podsEverOn_[node]) {
    if (pods.contains(key) && pods.at(key).node == node) listed.push_back(pods.at(key));
  }
  engine->podsRead(node, std::move(listed));
}

void Stage::loseLease() {
  storedHandover_ = {};
  restart();
}

void Stage::send(const model::NodePatch& patch) {
  if (patch.startsAction) readPods(patch.node);
  engine->finished(patch, engine->stillWanted(patch) ? apply(patch) : model::Outcome{Kind::Withdrawn});
}

void Stage::send(const model::Eviction& eviction) {
  engine->finished(eviction, engine->stillWanted(eviction) ? apply(eviction) : model::Outcome{Kind::Withdrawn});
}

model::Outcome Stage::apply(const model::NodePatch& patch) {
  const std::string reply = std::exchange(nextReply, {});
  if (reply == "refused" || reply == "lost") {
    note(fmt::format("{} patch {}", patch.node, reply));
    return {reply == "lost" ? Kind::Unknown : Kind::Refused, "cannot patch nodes"};
  }
  model::Node& node = nodes.at(patch.node);
  if (node.resourceVersion != patch.resourceVersion) {
    note(patch.node + " conflict");
    return {Kind::Conflict};
  }
  if (!patch.leavesRecord) note(patch.node + ' ' + describe(node, patch));
  if (patch.leavesRecord && showsTaints) note(patch.node + (patch.taintedBy.empty() ? " untainted" : " tainted"));
  patch.applyTo(node);
  publish(node);
  return reply.empty() ? model::Outcome{.resourceVersion = node.resourceVersion} : model::Outcome{Kind::Unknown, "cut"};
}

model::Outcome Stage::apply(const model::Eviction& eviction) {
  const std::string key = eviction.ns + '/' + eviction.name;
  if (!pods.contains(key) || pods.at(key).uid != eviction.uid) return {Kind::Gone};
  model::Pod pod = pods.at(key);
  if (!refusals[key].empty()) {
    note("refused " + key);
    return {Kind::Refused, refusals[key]};
  }
  std::vector<model::Pdb> covering = valuesOf(budgets_);
  std::erase_if(covering, [&](const model::Pdb& budget) {
    return pod.deleteBy || budget.ns != pod.ns() || !budget.selector->matches(*pod.labels);
  });
  if (covering.size() == 1 && !pod.ready && covering[0].alwaysAllowUnhealthy) covering.clear();
  if (covering.size() > 1 || (covering.size() == 1 && covering[0].disruptionsAllowed == 0)) {
    note("refused " + key);
    return {covering.size() > 1 ? Kind::SeveralBudgets : Kind::BudgetRefused};
  }
  for (model::Pdb& budget : covering) {
    --budget.disruptionsAllowed;
    putBudget(budget);
  }
  note(fmt::format("evict {} {}", key, model::formatDuration(eviction.gracePeriod)));
  pod.deleteBy = now.wall + eviction.gracePeriod;
  pod.deletionGrace = eviction.gracePeriod;
  putPod(pod);
  if (!slowPods.contains(key) || eviction.gracePeriod.count() == 0) removePod(key);
  return {};
}

void Stage::note(const std::string& action) {
  std::string& line = transcript_[now.steady - commandStart_];
  line += (line.empty() ? "" : ", ") + action;
}

std::vector<std::string> Stage::takeTranscript() {
  std::vector<std::string> lines;
  for (const auto& [after, actions] : std::exchange(transcript_, {})) {
    lines.push_back(after.count() == 0 ? actions : fmt::format("at {}: {}", model::formatDuration(after), actions));
  }
  commandStart_ = now.steady;
  return lines;
}

}  // namespace draino::scenarios
