#include "view/node_view.hpp"

#include <cassert>
#include <chrono>

#include "types/past_turns.hpp"

namespace draino::drain {

NodeView::NodeView(const ServiceState& service, const std::string& node)
    : ServiceView(service), tracked_(service.cluster.node(node)), reconciled_(&service.nodes.at(node)) {
  assert(tracked_ != nullptr);
}

NodeView NodeView::noting(Wakeups& wakeups) const {
  NodeView view = *this;
  view.noteIn(&wakeups);
  return view;
}

NodeView NodeView::withOnly(const std::vector<PodPtr>& pods) const {
  NodeView view = *this;
  view.onlyPods_ = &pods;
  return view;
}

std::optional<NodeView> NodeView::of(const std::string& node) const {
  read(Topic::Kind::Node, node);
  if (!service().nodes.contains(node)) return std::nullopt;
  const NodeView other(service(), node);
  return wakeups() != nullptr ? other.noting(*wakeups()) : other;
}

NodeView NodeView::assuming(const Assumptions& assumptions, const TrackedNode* tracked) const {
  NodeView view = *this;
  view.tracked_ = tracked != nullptr ? tracked : assumptions.tracked;
  view.reconciled_ = assumptions.reconciled;
  view.tried_ = assumptions.policies == nullptr ? nullptr : &assumptions;
  return view;
}

const model::Record* NodeView::record() const {
  return service().cluster.ownRecord(node());
}

std::optional<model::NodeState> NodeView::state() const {
  return record() == nullptr ? std::nullopt : std::optional(record()->state);
}

const BoundPolicy* NodeView::requestSettings() const {
  const BoundPolicy* policy = tracked_->requestSettings.get();
  if (policy == nullptr || policy->spec->isPlatform()) return policy;
  return namespaceSettings(policy->spec->ns).grant->allows(node().labels) ? policy : nullptr;
}

const BoundPolicy* NodeView::policyNamed(const std::string& id) const {
  if (tracked_->requestSettings && tracked_->requestSettings->id == id) return requestSettings();
  const auto found = std::ranges::find(policies(), id, &BoundPolicy::id);
  return found == policies().end() ? nullptr : *found;
}

bool NodeView::hasProgress() const {
  return reconciled_->progress != nullptr;
}

const NodeProgress& NodeView::progress() const {
  assert(hasProgress());
  return *reconciled_->progress;
}

bool NodeView::triggered() const {
  return reconciled_->triggered;
}

const std::vector<PodPtr>& NodeView::pods() const {
  read(Topic::Kind::Pods, node().name);
  return onlyPods_ != nullptr ? *onlyPods_ : service().cluster.pods().on(node().name);
}

std::vector<PodPtr> NodeView::unseenPods() const {
  if (!hasProgress() || progress().unseenPods.empty() || passed(progress().unseenPodsUntil)) return {};
  read(Topic::Kind::Pods, node().name);
  return progress().unseenPods;
}

bool NodeView::isOwnPod(const model::Pod& pod) const {
  return service().cluster.isOwnPod(pod);
}

const GangNode* NodeView::gangNode(const std::string& policy) const {
  if (!gangs().anyOn(node().name)) return nullptr;
  read(Topic::Kind::GangPlan, node().name);
  return service().gangPlans.node(policy, node().name);
}

GangPlanPtr NodeView::gangPlan(const std::string& policy) const {
  return gangNode(policy) == nullptr ? nullptr : service().gangPlans.planOf(policy, node().name);
}

const Hold* NodeView::holdOfFirst(const std::string& policy, const GangPlan& plan) const {
  read(Topic::Kind::GangTurn, plan.id);
  return service().gangPlans.holdOfFirst(policy, plan);
}

PdbCheck NodeView::pdbTerms(const model::Pod& pod) const {
  PdbCheck check = service().cluster.pdbs().check(pod);
  read(Topic::Kind::PdbTerms, pod.ns());
  for (const std::string& name : check.names) read(Topic::Kind::PdbTerms, pod.ns() + '/' + name);
  return check;
}

std::optional<PdbCheck> NodeView::overlappingBudgets(const model::Pod& pod) const {
  read(Topic::Kind::PdbTerms, pod.ns());
  if (!service().cluster.pdbs().mayBeUnderSeveral(pod)) return std::nullopt;
  PdbCheck check = service().cluster.pdbs().check(pod);
  return check.names.size() > 1 ? std::optional(std::move(check)) : std::nullopt;
}

const std::optional<capacity::Shortfall>& NodeView::pinOf(const model::Pod& pod) const {
  const std::optional<capacity::Shortfall>& pin = service().cluster.pinOf(pod);
  // A pod that comes to be pinned is caught by the last check before its eviction.
  if (pin) read(Topic::Kind::Pins);
  return pin;
}

std::optional<std::string> NodeView::singleNodeVolumeOf(const model::Pod& pod) const {
  if (!pod.shape->constraints.volumeClaims.empty()) read(Topic::Kind::Pins);
  return service().cluster.capacity().singleNodeVolumeOf(pod);
}

std::optional<capacity::Rule> NodeView::ruleAgainstSurge(const model::Pod& pod) const {
  if (!pod.shape->constraints.keepsPodsApart()) return std::nullopt;
  read(Topic::Kind::Room);
  read(Topic::Kind::Neighbours);
  return service().cluster.ruleAgainstSurge(pod);
}

std::optional<QuotaLack> NodeView::lackOfQuota(const model::Pod& pod) const {
  read(Topic::Kind::Quotas);
  const Quotas& quotas = service().cluster.quotas();
  read(Topic::Kind::Quotas, pod.ns());
  if (!quotas.anyIn(pod.ns())) return std::nullopt;
  const EvictedPods::InMotion moving = service().evictedPods.inMotionIn(pod.ns());
  alarm().by(moving.until);
  const auto surging = static_cast<int>(service().cluster.deployments().detachedIn(pod.ns()) +
                                        service().podWrites.othersDetachingNear(pod, now().steady, alarm()));
  // Their replacements may take what looks free.
  std::optional<std::string> lack = quotas.lackFor(pod, 1 + moving.pods + surging);
  if (!lack) return std::nullopt;
  return QuotaLack{std::move(*lack), moving.pods + surging > 0};
}

bool NodeView::hasUnusedAttachment() const {
  const bool has =
      service().cluster.capacity().hasUnusedAttachment(node().name, service().cluster.pods().on(node().name));
  if (has) read(Topic::Kind::Pins);
  return has;
}

const PodWrites& NodeView::podWrites() const {
  read(Topic::Kind::Pods, node().name);
  return service().podWrites;
}

const Deployments::Entry& NodeView::deploymentOf(const model::Pod& pod) const {
  const std::string key = deploymentKey(pod);
  read(Topic::Kind::Deployment, key);
  return service().cluster.deployments().of(key);
}

const Deployments& NodeView::deployments(const std::string& ns) const {
  read(Topic::Kind::Services);
  read(Topic::Kind::Services, ns);
  return service().cluster.deployments();
}

bool NodeView::isForeign(const std::string& ns) const {
  read(Topic::Kind::Namespace, ns);
  return service().cluster.workloads().isForeign(ns);
}

const policy::Workloads* NodeView::workloadsOf(const std::string& ns) const {
  read(Topic::Kind::Namespace, ns);
  return tried_ != nullptr && tried_->ns == ns ? tried_->workloads : service().cluster.workloads().of(ns);
}

const PolicySet::Policies& NodeView::policiesOf(const std::string& ns) const {
  read(Topic::Kind::Namespace, ns);
  return tried_ != nullptr && tried_->ns == ns ? *tried_->policies : service().cluster.policies().of(ns);
}

std::optional<Heartbeats::Silence> NodeView::silence() const {
  return service().cluster.heartbeats().silence(node().name);
}

std::optional<model::WallTime> NodeView::rollSince(const BoundPolicy& policy) const {
  const std::string key = startKey(policy.id, rollWork(*policy.spec));
  read(Topic::Kind::Roll, key);
  const Rolls::Start* start = service().rolls.find(key);
  if (start != nullptr && start->hasBegun()) return start->stored.since;
  // A policy that only reports, or is only tried, shows what would happen if its roll began now.
  const bool supposed = !policy.acts() || (tried_ != nullptr && tried_->ns == policy.spec->ns);
  return supposed ? std::optional(model::WallTime::max()) : std::nullopt;
}

std::optional<model::WallTime> NodeView::replacingSince(const BoundPolicy& policy) const {
  const std::string key = startKey(policy.id, outdatedWork(*policy.spec));
  read(Topic::Kind::Roll, key);
  const Rolls::Start* start = service().rolls.find(key);
  return start == nullptr ? std::nullopt : std::optional(start->stored.since);
}

const MaintenanceLeases& NodeView::maintenanceLeases() const {
  read(Topic::Kind::MaintenanceLease);
  read(Topic::Kind::MaintenanceLease, node().name);
  return service().cluster.maintenanceLeases();
}

std::optional<model::AlertAnswer> NodeView::alertAnswer(const AlertQuery& query) const {
  read(Topic::Kind::Alerts, query.policy);
  return service().alerts.to(query, now().steady);
}

std::optional<Reason> NodeView::breaker() const {
  const std::string zone = tracked_->zone();
  read(Topic::Kind::Breaker, zone);
  return service().breakers.hold(zone);
}

std::size_t NodeView::used(Count count, const std::string& scope) const {
  read(Topic::Kind::Limits);
  return service().counters.countOthers({count, scope}, reconciled_->usage);
}

model::Turns NodeView::copiesOfTurns() const {
  model::Turns turns;
  for (const std::string& id : service().turns.idsOn(node().name)) {
    const model::StoredTurn& stored = service().turns.find(id)->stored;
    if (stored.uid == node().uid) turns.emplace_back(stored.turn).installation = settings().leaseName();
  }
  return turns;
}

std::optional<model::Moment> NodeView::lastStart(const std::string& key) const {
  return service().drainStarts.lastStart(key);
}

bool NodeView::startAwaitsSaving(const BoundPolicy& policy) const {
  const model::TurnRecord* turn = record() == nullptr ? nullptr : turnOfRecord(node().maintenance.turns, *record());
  const StoredTurns::Entry* copy = turn == nullptr ? nullptr : service().turns.find(turnId(node().uid, *turn));
  if (copy != nullptr && !copy->saved) {
    read(Topic::Kind::Handover);
    return true;
  }
  const std::optional<model::Moment> start = service().drainStarts.unsavedStart(policy.id);
  if (!start) return false;
  read(Topic::Kind::Handover);
  return !passed(start->steady + policy.spec->drainBuffer);
}

std::optional<model::WallTime> closedUntil(const NodeView& view, const std::vector<policy::Window>& windows) {
  if (windows.empty()) return std::nullopt;
  const model::Moment now = view.now();
  // The wall clock can jump while the steady one waits, and nothing tells when a window closes.
  view.alarm().by(now.steady + std::chrono::minutes(10));
  const model::WallTime opening = policy::nextOpening(windows, now.wall);
  return view.passed(opening) ? std::nullopt : std::optional(opening);
}

}  // namespace draino::drain
