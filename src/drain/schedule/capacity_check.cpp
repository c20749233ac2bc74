#include "schedule/capacity_check.hpp"

#include "pods/misfits.hpp"

#include <algorithm>
#include <chrono>
#include <iterator>
#include <map>

#include "gates/short_of_time.hpp"
#include "pods/filters.hpp"

namespace draino::drain {
namespace {

// These bounds keep many held drains from delaying a cordon.
constexpr int kPlacementsPerRun = 2;
constexpr std::size_t kRetriesPerInterval = 16;
constexpr model::Duration kRetryInterval = std::chrono::milliseconds(250);

/// The pods of a placement that are not known to fit.
std::vector<PodReport> misfitPods(const capacity::Placement& placement) {
  std::vector<PodReport> pods;
  for (const capacity::PodPlacement& placed : placement.pods) {
    if (!placed.shortfall) continue;
    pods.push_back({.ns = placed.pod->ns(),
                    .name = placed.pod->name,
                    .action = PodAction::Evict,
                    .reason = capacity::describeCause(*placed.shortfall),
                    .shortfall = placed.shortfall,
                    .obstacle = {Obstacle::Kind::NoRoom}});
  }
  return pods;
}

bool singlesOutNodes(const capacity::PodPlacement& placed) {
  using enum capacity::Shortfall::Cause;
  const bool aboutNodes = placed.shortfall->cause == NoRoom || placed.shortfall->cause == Chance;
  return aboutNodes && placed.pod->shape->constraints != model::Constraints();
}

bool checksCapacity(const BoundPolicy& policy) {
  return policy.spec->capacityCheck != policy::CapacityCheck::Off;
}

}  // namespace

void CapacityCheck::roomChanged(capacity::RoomChange change) {
  if (roomChange_ != capacity::RoomChange::MoreRoom) roomChange_ = change;
}

std::optional<model::Instant> CapacityCheck::nextRetry() const {
  const bool due = !toRetry_.empty() || (anyMisfit_ && roomChange_ != capacity::RoomChange::None);
  return due ? std::optional(nextRetryAt_) : std::nullopt;
}

std::vector<std::string> CapacityCheck::takeRetries() {
  const model::Instant now = service_.cluster.now().steady;
  if (anyMisfit_ && now < nextRetryAt_) return {};
  if (toRetry_.empty()) listRetries();
  std::vector<std::string> nodes;
  for (; nodes.size() < kRetriesPerInterval && !toRetry_.empty(); toRetry_.pop_front()) {
    NodeProgress* progress = service_.progressOf(toRetry_.front());
    if (progress == nullptr) continue;
    progress->misfit.reset();
    nodes.push_back(toRetry_.front());
    nextRetryAt_ = now + kRetryInterval;
  }
  return nodes;
}

void CapacityCheck::listRetries() {
  const capacity::RoomChange change = std::exchange(roomChange_, capacity::RoomChange::None);
  if (change == capacity::RoomChange::None || !std::exchange(anyMisfit_, false)) return;
  nextRetryAt_ = service_.cluster.now().steady + kRetryInterval;
  for (const std::string& name : service_.inProgress) {
    const std::optional<capacity::Placement>& misfit = service_.progressOf(name)->misfit;
    if (misfit && misfit->mayGainFrom(change)) toRetry_.push_back(name);
    anyMisfit_ |= misfit.has_value();
  }
  std::ranges::stable_sort(toRetry_, {}, [&](const std::string& name) { return service_.progressOf(name)->openedAt; });
}

void CapacityCheck::startRun() {
  placementsLeft_ = kPlacementsPerRun;
}

CapacityCheck::Answer CapacityCheck::check(const std::string& node, const Decision& decision,
                                           std::optional<capacity::Placement>& placement) {
  if (!checksCapacity(*decision.claim.policy) || !service_.cluster.node(node)->node->ready()) return Answer::MayStart;
  const model::Record* record = NodeView(service_, node).record();
  // The room for a turn of gangs was checked as it began, and its nodes must not wait for each other.
  if (decision.claim.turn.begun() || (record != nullptr && decision.claim.owns(*record) && !record->gangTurn.empty()))
    return Answer::MayStart;
  const bool prefers = decision.claim.settings().capacityCheck == policy::CapacityCheck::Prefer;
  if (prefers && isShortOfTime({service_, node}, decision.claim)) return Answer::MayStart;
  NodeProgress& progress = *service_.progressOf(node);
  std::optional<capacity::Placement>& misfit = progress.misfit;
  // One policy's fault may go where its planned work has to wait.
  const std::pair work(decision.claim.policy->id, decision.claim.kind);
  if (std::exchange(progress.misfitFor, work) != work) misfit.reset();
  if (misfit) return Answer::DoesNotFit;
  if (placementsLeft_-- <= 0) return Answer::OutOfTime;
  Wakeups read;
  placement = placeDrain(node, decision.claim, read);
  if (placement->verdict() == capacity::Verdict::Yes) return Answer::MayStart;
  misfit = std::exchange(placement, std::nullopt);
  progress.misfitPods = reportMisfits(node, *decision.claim.policy, *misfit);
  progress.mayGoWithoutRoom = worstMisfit({service_, node, read}, decision.claim, *misfit) != Misfit::HoldsNode;
  service_.subscriptions.set({Subscriber::Kind::Placement, node}, std::move(read.topics));
  anyMisfit_ = true;
  return Answer::DoesNotFit;
}

std::vector<PodReport> CapacityCheck::reportMisfits(const std::string& node, const BoundPolicy& owner,
                                                    const capacity::Placement& misfit) const {
  std::vector<PodReport> reports = misfitPods(misfit);
  std::vector<PodPtr> own;
  std::map<std::string, PodReport*> ownReports;
  auto report = reports.begin();
  for (const capacity::PodPlacement& placed : misfit.pods) {
    if (!placed.shortfall) continue;
    PodReport& each = *report++;
    if (!singlesOutNodes(placed)) continue;
    each.reasonInGrant = kNotKnownToFit;
    if (each.ns != owner.spec->ns || service_.cluster.grantedNodes(each.ns) == service_.cluster.nodes().size())
      continue;
    own.push_back(placed.pod);
    ownReports[placed.pod->uid] = &each;
  }
  const policy::Grant* grant = service_.cluster.policies().settingsOf(owner.spec->ns).grant.get();
  for (const capacity::PodPlacement& placed : service_.reservations.place(node, own, {.within = grant}).pods) {
    if (!placed.shortfall) continue;
    ownReports.at(placed.pod->uid)->reasonInGrant = capacity::describeCause(*placed.shortfall) + ", within the grant";
  }
  return reports;
}

capacity::Placement placeFor(const Reservations& reservations, const std::string& node, const Claim& claim,
                             std::vector<PodPtr> pods, std::vector<capacity::Reservation> taken) {
  return claim.work().urgent ? reservations.place(node, std::move(pods), {.taken = std::move(taken)})
                             : reservations.placePlanned(node, std::move(pods), {.alsoDrained = claim.turn.nodes()});
}

capacity::Placement CapacityCheck::placeDrain(const std::string& node, const Claim& claim, Wakeups& wakeups) {
  std::vector<PodPtr> pods = podsToMove({service_, node, wakeups}, claim);
  for (const std::string& other : claim.turn.nodes()) {
    if (other == node || !service_.nodes.contains(other)) continue;
    std::ranges::move(podsToMove({service_, other, wakeups}, claim), std::back_inserter(pods));
  }
  capacity::Placement placement = placeFor(service_.reservations, node, claim, pods);
  // Renewing takes a placement for each drain, so it is kept for a start that depends on the answer.
  const bool mustBeSure = claim.settings().capacityCheck == policy::CapacityCheck::Require && !pods.empty() &&
                          placement.verdict() == capacity::Verdict::Yes;
  return mustBeSure && renewReservations() ? placeFor(service_.reservations, node, claim, pods) : placement;
}

// The scheduler does not follow a placement, and nodes fail: a reservation may stand where there is no room any more,
// while the room that its pod will really take looks free. Returns whether any drain is under way.
bool CapacityCheck::renewReservations() {
  for (const std::string& name : service_.reservations.sources()) {
    const NodeView view(service_, name);
    const Claim owner = readClaims(view).owner;
    service_.reservations.renew(name, owner ? podsToMove(view, owner) : std::vector<PodPtr>());
  }
  return !service_.reservations.sources().empty();
}

bool CapacityCheck::mayStartWithoutRoom(const std::string& node, const Claim& claim) const {
  if (!service_.progressOf(node)->mayGoWithoutRoom) return false;
  return claim.work().urgent || NodeView(service_, node).used(Count::PolicyTurns, claim.policy->id) == 0;
}

Decision CapacityCheck::held(const std::string& node, Decision decision) const {
  decision.patch.reset();
  decision.effects = {};
  decision.reason = lackOfRoom(decision.claim);
  if (service_.progressOf(node)->mayGoWithoutRoom)
    decision.reason = {Why::NoRoomYet,
                       "not every pod is known to fit elsewhere, so it goes once no other node has a turn"};
  decision.pods = service_.progressOf(node)->misfitPods;
  return decision;
}

void CapacityCheck::reserve(const std::string& node, Decision& decision, std::optional<capacity::Placement> placement) {
  // Even a drain that does not check takes room that others must not count on.
  // Each node of a turn reserves for its own pods.
  if (!placement || decision.claim.turn.gangs) {
    const std::vector<PodPtr> pods = podsToMove({service_, node}, decision.claim);
    placement = placeFor(service_.reservations, node, decision.claim, pods);
  }
  decision.pods = checksCapacity(*decision.claim.policy) ? misfitPods(*placement) : std::vector<PodReport>();
  if (!decision.pods.empty()) decision.reason.text += ", although not every pod is known to fit elsewhere";
  service_.reservations.reserve(node, *placement);
  NodeProgress& progress = *service_.progressOf(node);
  progress.placement = std::move(placement);
  progress.misfit.reset();
}

void CapacityCheck::reserveIfNeeded(const std::string& node, const Claim& owner) {
  if (service_.reservations.sources().contains(node)) return;
  Decision unused{owner};
  unused.claim.turn.gangs = service_.gangPlans.planOf(owner.policy->id, node);
  reserve(node, unused, std::nullopt);
  // Which of its pods go after its gang is known only now.
  if (service_.cluster.gangs().anyOn(node)) service_.changes.note(Topic::Kind::Node, node);
}

}  // namespace draino::drain
