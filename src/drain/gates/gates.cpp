#include "gates/gates.hpp"

#include <array>
#include <cassert>
#include <span>

#include "gates/alerts.hpp"
#include "gates/breaker.hpp"
#include "gates/cordon_limits.hpp"
#include "gates/drain_buffer.hpp"
#include "gates/drain_limits.hpp"
#include "gates/late_pods.hpp"
#include "gates/outdated_replacement.hpp"
#include "gates/pause.hpp"
#include "gates/planned_limits.hpp"
#include "gates/planned_node.hpp"
#include "gates/pods_stay.hpp"
#include "gates/window.hpp"

namespace draino::drain {
namespace {

struct GateRow {
  Gate gate;
  EnumSet<Step> guards;
};

/// The first that refuses gives the reason.
constexpr auto kGates = [] {
  using enum Step;
  return std::to_array<GateRow>({
      {gates::clusterPause,
       {TakeCordoned, Cordon, StartDrain, ResumeDrain, RetakeSlot, Evict, Recycle, StartPlanned, TakeForPlanned, Act}},
      {gates::tenantPause,
       {TakeCordoned, Cordon, Transfer, TransferCordon, StartDrain, ResumeDrain, RetakeSlot, Evict, Recycle,
        StartPlanned, TakeForPlanned, Act}},
      {gates::breaker,
       {TakeCordoned, Cordon, StartDrain, ResumeDrain, RetakeSlot, Evict, Recycle, StartPlanned, TakeForPlanned, Act}},
      {gates::window, {StartDrain, ResumeDrain, Recycle}},
      {gates::latePods, {ResumeDrain}},
      {gates::recycleBuffer, {Recycle}},
      {gates::actionRefused, {StartPlanned, TakeForPlanned}},
      {gates::haltedRequest, {StartPlanned, TakeForPlanned}},
      {gates::damagedDone, {StartPlanned, TakeForPlanned}},
      {gates::notReady, {StartPlanned, TakeForPlanned}},
      {gates::outdatedReplacement, {StartPlanned, TakeForPlanned}},
      {gates::podsStay, {StartPlanned, TakeForPlanned}},
      {gates::alerts, {StartPlanned, TakeForPlanned, PlannedSlot}},
  });
}();

/// The gates that nodes queue for. Only the first node of a queue is asked, so a limit may read nothing of the node but
/// whether it belongs to the control plane.
constexpr auto kLimits = [] {
  using enum Step;
  return std::to_array<GateRow>({
      {gates::halted, {StartPlanned, TakeForPlanned}},
      // A whole roll can wait for a window, and its queue watches the clock for all its nodes.
      {gates::window, {StartPlanned, TakeForPlanned}},
      {gates::policyTurns, {StartPlanned, TakeForPlanned}},
      {gates::policyCordons, {Cordon, StartPlanned}},
      {gates::clusterCordons, {Cordon, StartPlanned}},
      {gates::controlPlaneCordons, {Cordon, StartPlanned}},
      {gates::namespaceCordons, {Cordon, TransferCordon, StartPlanned}},
      {gates::policyDrains, {StartDrain, ResumeDrain, RetakeSlot}},
      {gates::clusterDrains, {StartDrain, ResumeDrain, RetakeSlot, StartPlanned, TakeForPlanned}},
      {gates::namespaceDrains, {StartDrain, ResumeDrain, RetakeSlot, StartPlanned, TakeForPlanned}},
      {gates::drainBuffer, {StartDrain, StartPlanned, TakeForPlanned}},
      {gates::lastCordonSlot, {StartPlanned}},
      {gates::lastDrainSlot, {StartPlanned, TakeForPlanned, PlannedSlot}},
      {gates::faultsFirst, {StartPlanned, TakeForPlanned, PlannedSlot}},
  });
}();

std::optional<Hold> firstHold(std::span<const GateRow> rows, const NodeView& view, const BoundPolicy& policy,
                              Step step) {
  for (const GateRow& row : rows) {
    if (!row.guards.has(step)) continue;
    Wakeups read;
    std::optional<Reason> reason = row.gate(view.noting(read), policy);
    assert(!reason || isWaiting(reason->why));
    if (reason) return Hold{std::move(*reason), std::move(read)};
    view.wakeOn(std::move(read));
  }
  return std::nullopt;
}

}  // namespace

std::optional<Hold> checkGates(const NodeView& view, const BoundPolicy& policy, Step step) {
  return firstHold(kGates, view, policy, step);
}

std::optional<Hold> checkLimits(const NodeView& view, const BoundPolicy& policy, Step step) {
  return firstHold(kLimits, view, policy, step);
}

std::optional<Reason> heldBy(const NodeView& view, const BoundPolicy& policy, Step step) {
  std::optional<Hold> hold = checkGates(view, policy, step);
  if (!hold) {
    // If every waiting node watched the counts, each freed slot would wake them all. Their queue watches for them.
    Wakeups ofQueue;
    hold = checkLimits(view.noting(ofQueue), policy, step);
    if (!hold) return std::nullopt;
    hold->endsOn = {.slots = {{step, policy.id, hold->reason}}};
  }
  view.wakeOn(std::move(hold->endsOn));
  return std::move(hold->reason);
}

}  // namespace draino::drain
