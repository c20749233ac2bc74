#include "gates/gates.hpp"

#include <array>
#include <cassert>

#include "gates/holds/after.hpp"
#include "gates/holds/alerts.hpp"
#include "gates/holds/breaker.hpp"
#include "gates/holds/last_turn.hpp"
#include "gates/holds/late_pods.hpp"
#include "gates/holds/load_balancers.hpp"
#include "gates/holds/maintenance_lease.hpp"
#include "gates/holds/outdated_replacement.hpp"
#include "gates/holds/pause.hpp"
#include "gates/holds/planned_node.hpp"
#include "gates/holds/pods_stay.hpp"
#include "gates/holds/replacements.hpp"
#include "gates/holds/under_action.hpp"
#include "gates/holds/window.hpp"
#include "gates/limits/control_plane.hpp"
#include "gates/limits/cordon_limits.hpp"
#include "gates/limits/drain_buffer.hpp"
#include "gates/limits/drain_limits.hpp"
#include "gates/limits/faults_first.hpp"
#include "gates/limits/goes_later.hpp"
#include "gates/limits/halt.hpp"
#include "gates/limits/owners_limits.hpp"
#include "gates/limits/waves.hpp"
#include "gates/short_of_time.hpp"

namespace draino::drain {
namespace {

/// What a gate's answer is about.
enum class Scope : std::uint8_t {
  /// The node, which is woken by what the gate has read.
  Node,
  /// The whole policy. Its nodes wait in a queue, and only the first is asked, so the gate may read nothing of the node
  /// or the claim that QueueKey lacks.
  Policy,
  /// The same, for a slot that other nodes hold.
  Limit,
  /// The node, once nothing else holds it: what such a gate reads or asks for is costly while many nodes wait.
  Last,
};

constexpr auto kAllKinds = EnumSet<ClaimKind>::allBut({});
// Each node that waits by itself for a budget is decided again at each of its pods' changes. A notice always
// does: it has no place in a roll's order, which is what tells a queue that its budgets are spent.
constexpr std::size_t kMostNodesToWaitAlone = 100;

struct GateRow {
  Gate gate;
  Scope scope;
  /// It is asked about a write that has any of these.
  Effects guards;
  EnumSet<ClaimKind> kinds = kAllKinds;
  /// It only paces the work, so a node that is short of time does not wait for it.
  bool paces = false;
};

/// The first that refuses gives the reason.
constexpr auto kGates = [] {
  using enum Effect;
  using enum Scope;
  constexpr auto kNoFaults = EnumSet<ClaimKind>::allBut({ClaimKind::Fault});
  constexpr EnumSet kInWaves{ClaimKind::Planned, ClaimKind::Notice};
  constexpr bool kPaces = true;
  // Whoever asks for a node by name knows its condition.
  constexpr EnumSet kPlannedOnly{ClaimKind::Planned};
  return std::to_array<GateRow>({
      {gates::clusterPause, Node, Effects::allBut({Transfer, MoveCordon})},
      {gates::tenantPause, Node, Effects::allBut({})},
      {gates::rollPause, Node, Effects::allBut({Transfer, MoveCordon}), kNoFaults},
      {gates::breaker, Node, Effects::allBut({Transfer, MoveCordon})},
      {gates::latePods, Node, {Drain}},
      {gates::loadBalancers, Node, {Evict, StartAction}, kAllKinds, kPaces},
      {gates::podsUnderAction, Node, {Act}},
      {gates::othersLease, Node, {StartTurn, Resume, Act}},
      {gates::unsettled, Node, {StartTurn}, kAllKinds, kPaces},
      {gates::actionRefused, Node, {StartTurn}},
      {gates::damagedDone, Node, {StartTurn}, kPlannedOnly},
      {gates::notReady, Node, {StartTurn}, kPlannedOnly},
      {gates::outdatedReplacement, Node, {StartTurn}, kPlannedOnly},
      {gates::podsStay, Node, {StartTurn}, kAllKinds, kPaces},
      {gates::postponed, Node, {StartTurn}, kAllKinds, kPaces},
      {gates::alerts, Node, {StartTurn, StartDrain, Resume, StartAction}, kNoFaults, kPaces},
      {gates::halted, Limit, {Proceed, Resume}, kNoFaults, kPaces},
      {gates::after, Policy, {StartTurn}, kInWaves, kPaces},
      {gates::window, Policy, {StartTurn, Drain, Resume, Recycle, StartAction}, kAllKinds, kPaces},
      {gates::ownersWindows, Policy, {StartTurn, Drain, Resume, StartAction}, kAllKinds, kPaces},
      {gates::recycleBuffer, Policy, {Recycle}},
      {gates::policyTurns, Limit, {StartTurn}, kAllKinds, kPaces},
      {gates::canary, Limit, {StartTurn}, kInWaves, kPaces},
      {gates::wave, Limit, {StartTurn}, kInWaves, kPaces},
      {gates::goesLater, Limit, {StartTurn}, kPlannedOnly, kPaces},
      {gates::policyCordons, Limit, {Cordon}},
      {gates::clusterCordons, Limit, {Cordon}},
      {gates::controlPlaneCordons, Limit, {Cordon}},
      {gates::controlPlaneWhole, Limit, {StartTurn, StartAction}, kNoFaults, kPaces},
      {gates::namespaceCordons, Limit, {Cordon, MoveCordon}},
      {gates::policySlots<Count::PolicyDrains>, Limit, {DrainSlot}, kAllKinds, kPaces},
      {gates::policySlots<Count::PolicyEvicting>, Limit, {DrainSlot}, {ClaimKind::Notice}},
      {gates::policySlots<Count::PolicySlots>, Limit, {StartAction}},
      {gates::policySlots<Count::PolicyAway>, Limit, {StartAction}, kNoFaults},
      {gates::slotToResume, Limit, {Resume}, kAllKinds, kPaces},
      {gates::ownersCordons, Limit, {Cordon}},
      {gates::ownersSlots<Count::PoolTurns>, Limit, {StartTurn}, kAllKinds, kPaces},
      {gates::ownersSlots<Count::PoolAway>, Limit, {StartAction}},
      {gates::clusterSlots<Count::ClusterDrains>, Limit, {DrainSlot}},
      {gates::clusterSlots<Count::ClusterSlots>, Limit, {StartTurn, StartAction}, kAllKinds, kPaces},
      {gates::namespaceSlots<Count::NamespaceDrains>, Limit, {DrainSlot}},
      {gates::namespaceSlots<Count::NamespaceSlots>, Limit, {StartTurn, StartAction}, kAllKinds, kPaces},
      {gates::drainBuffer, Limit, {StartTurn, StartDrain}, kAllKinds, kPaces},
      {gates::lastCordonSlot, Limit, {Cordon}, kNoFaults, kPaces},
      {gates::lastDrainSlot, Limit, {StartTurn, DrainSlot, StartAction}, kNoFaults, kPaces},
      {gates::faultsFirst, Limit, {StartTurn, DrainSlot, StartAction}, kNoFaults},
      {gates::replacements, Last, {StartTurn}, kAllKinds, kPaces},
      {gates::ownLease, Last, {StartAction}},
  });
}();

std::optional<Hold> firstHold(const NodeView& view, const Claim& claim, Effects effects, EnumSet<Scope> scopes,
                              bool shortOfTime = false) {
  for (const GateRow& row : kGates) {
    if (!scopes.has(row.scope) || !row.guards.hasAny(effects) || !row.kinds.has(claim.kind) ||
        (row.paces && shortOfTime))
      continue;
    // The first node of the turn has passed these for all.
    if (row.paces && row.scope != Scope::Node && claim.turn.begun()) continue;
    std::optional<Hold> hold = row.gate(view, claim);
    assert(!hold || isWaiting(hold->reason.why));
    if (hold) return hold;
  }
  return std::nullopt;
}

/// A request for a node that has failed is how a person ends a halt, so the halt does not hold it.
bool triesFailedNodeAgain(const NodeView& view, const Claim& claim) {
  return claim.kind == ClaimKind::Request &&
         std::ranges::any_of(view.node().maintenance.turns, [&](const model::TurnRecord& turn) {
           return turn.countsAsFailed() && hasSayOver(claim.policy->id, turn) && isOwn(view, turn);
         });
}

/// The nodes of a gang go together, and the first of them asks the limits for all.
std::optional<Hold> holdOfGang(const NodeView& view, const Claim& claim) {
  const std::string& policy = claim.policy->id;
  const GangNode* node = claim.kind == ClaimKind::Planned ? view.gangNode(policy) : nullptr;
  if (node == nullptr) return std::nullopt;
  if (node->hold) return node->hold;
  const GangPlanPtr& plan = claim.turn.gangs;
  if (plan && (plan->hold || plan->begun || plan->first() == view.node().name)) return plan->hold;
  const Hold* ofFirst = plan ? view.holdOfFirst(policy, *plan) : nullptr;
  return ofFirst != nullptr ? *ofFirst : Hold({Why::GoesLater, "it goes together with the other nodes of its gang"});
}

}  // namespace

std::optional<Hold> heldBy(const NodeView& view, const Claim& claim, Effects effects) {
  // Someone else may have cordoned this node, and not the others.
  effects.add(Effect::Cordon, claim.turn.cordons() > 1);
  if (view.drainsForFault()) effects.remove(Effect::Resume);
  if (triesFailedNodeAgain(view, claim)) effects.remove(Effect::Proceed);
  const bool shortOfTime = isShortOfTime(view, claim);
  std::optional<Hold> hold = firstHold(view, claim, effects, {Scope::Node}, shortOfTime);
  if (!hold && effects.has(Effect::StartTurn)) hold = holdOfGang(view, claim);
  if (hold) return hold;

  // If every waiting node watched the counts, each freed slot would wake them all. Their queue watches for them.
  Wakeups ofLimits;
  hold = firstHold(view.noting(ofLimits), claim, effects, {Scope::Policy, Scope::Limit}, shortOfTime);
  if (!hold) {
    Wakeups ofLast;
    hold = firstHold(view.noting(ofLast), claim, effects, {Scope::Last}, shortOfTime);
    if (!hold || hold->reason.why != Why::Replacements || claim.policy->selectedNodes <= kMostNodesToWaitAlone ||
        view.record() != nullptr || claim.turn.gangs || claim.kind == ClaimKind::Notice) {
      view.wakeOn(std::move(ofLast));
      return hold;
    }
    ofLimits.add(std::move(ofLast));
    hold->pods.clear();
  }
  // A queue cannot answer for a node that needs several slots, or may have one already.
  const bool waitsAlone =
      claim.turn.gangs || view.holdsDrainSlot() || (view.hasProgress() && !view.progress().writes.attempts().empty());
  if (!waitsAlone) {
    QueueKey queue{claim.policy->id, claim.kind, effects, !claim.settings().afterDrain.empty(),
                   view.tracked().isControlPlane()};
    for (const BoundPolicy* owner : gates::ownersOf(view, claim)) queue.owners.push_back(owner->id);
    queue.shortOfTime = shortOfTime;
    queue.hasJobs = claim.turn.hasJobs;
    queue.goesAlone = claim.turn.goesAlone;
    ofLimits = {.queues = {{queue, hold->reason}}};
  }
  view.wakeOn(std::move(ofLimits));
  return hold;
}

std::optional<Hold> heldByGate(const NodeView& view, const Claim& claim, Effects effects) {
  return firstHold(view, claim, effects, {Scope::Node, Scope::Policy}, isShortOfTime(view, claim));
}

std::optional<Hold> holdOfQueue(const NodeView& view, const QueueKey& queue) {
  const Claim claim{
      view.policyNamed(queue.policy), queue.kind, Signal::Clear, {nullptr, queue.hasJobs, queue.goesAlone}};
  return claim ? firstHold(view, claim, queue.effects, {Scope::Policy, Scope::Limit}, queue.shortOfTime) : std::nullopt;
}

}  // namespace draino::drain
