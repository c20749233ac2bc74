#include "schedule/usage.hpp"

#include "claims/actions.hpp"
#include "gates/gates.hpp"
#include "phases/running_action.hpp"
#include "phases/state_machine.hpp"
#include "turns/gang_turn.hpp"
#include "turns/review.hpp"
#include "types/past_turns.hpp"
#include "types/pod_kinds.hpp"

namespace draino::drain {
namespace {

/// The service does not end the action of a node that it must leave alone, so that one's slot ends with its time.
bool actionHoldsSlot(const NodeView& view, const model::Record& record) {
  if (!record.repair || !stageOf(record)->holdsSlot) return false;
  const policy::Action* action = runningAction(view);
  return !handsOff(view) || (action != nullptr && !view.passed(view.tracked().actionSince.steady + action->timeout));
}

void addForHolders(Usage& usage, const NodeView& view, const model::Record& record, Count count) {
  const model::TurnRecord turn{.policy = record.policy, .work = record.work};
  for (std::string& policy : concernedBy(view, turn, view.policies()).holders)
    usage.emplace_back(count, std::move(policy));
}

template <class WaveOf>
void addWave(Usage& usage, const Concerned& concerned, ClaimKind kind, WaveOf waveOf) {
  for (const BoundPolicy* policy : concerned.policies) {
    if (std::ranges::count(concerned.holders, policy->id) == 0) continue;
    usage.insert(usage.end(),
                 {{Count::WavesOut, policy->id}, {Count::WaveOut, startKey(policy->id, waveOf(*policy->spec))}});
    if (kind == ClaimKind::Planned) usage.emplace_back(Count::PatchTurns, policy->id);
  }
}

/// Whether the record's turn counts against maxConcurrentDrains, although its node neither drains nor has an action.
bool keepsTurn(const NodeView& view, const model::Record& record) {
  using enum model::NodeState;
  if (workOf(record).onlyDrains) return false;
  // The work is halted by a failed turn, or else goes past it. It also goes past a node that a person has taken away.
  const model::TurnRecord* turn = turnOfRecord(view.node().maintenance.turns, record);
  if (record.isAt(model::stages::kFailed) || (turn != nullptr && !turn->isOpen()) || view.node().ignored) return false;
  if (record.repair) return true;
  // No stuck pod holds up others, but the pods that have been moved do. Planned work is about to give a blocked node
  // back.
  if (record.state == Incomplete || record.state == Blocked) {
    if (!workOf(record).givesNodeBack) return false;
    return record.state == Blocked || (turn != nullptr && !workloadsLeftShort(view, *turn).empty());
  }
  const BoundPolicy* owner = view.policyNamed(record.policy);
  const bool waitsForPerson = record.state == Drained && (owner == nullptr || actionsOf(view, *owner).actions.empty());
  return !waitsForPerson || workOf(record).keepsTurnUntilReleased;
}

/// It then holds only its cordon, and its place in the canary and the wave.
bool onlyAwaitsJobs(const NodeView& view, const model::Record& record) {
  if (record.state != model::NodeState::AwaitingOwners) return false;
  const GangPlanPtr plan = record.gangTurn.empty() ? nullptr : view.gangPlan(record.policy);
  const model::TurnRecord* turn = turnOfRecord(view.node().maintenance.turns, record);
  return (plan ? plan->awaitsJobs : record.awaitsJobs) && (turn == nullptr || !awaitsReplacements(view, *turn));
}

/// A node counts from when its gangs are let go, or the next gang would go with no slot left for it.
bool awaitsAction(const NodeView& view, const model::Record& record) {
  const auto isLeaving = [&](const PodPtr& pod) {
    if (!occupiesNode(*pod) || pod->deleteBy) return true;
    const Gang* gang = view.gangs().of(*pod);
    const GangPlanPtr plan = view.gangPlan(record.policy);
    return gang != nullptr && plan && plan->leaving.contains(gang->key);
  };
  const bool isEmpty = record.state == model::NodeState::Drained ||
                       (record.state == model::NodeState::AwaitingOwners && !record.gangTurn.empty() &&
                        std::ranges::all_of(view.pods(), isLeaving));
  const BoundPolicy* owner = view.policyNamed(record.policy);
  return isEmpty && !record.repair && owner != nullptr && !actionsOf(view, *owner).actions.empty();
}

void addRecord(Usage& usage, const NodeView& view, const model::Record& record) {
  const std::string tenant(tenantOf(record.policy));
  const auto add = [&](Count ofCluster, Count ofNamespace, Count ofPolicy) {
    usage.insert(usage.end(), {{ofCluster, ""}, {ofPolicy, record.policy}});
    if (!tenant.empty()) usage.emplace_back(ofNamespace, tenant);
  };
  if (record.ownCordon && !tenant.empty()) usage.emplace_back(Count::NamespaceCordons, tenant);
  if (record.state == model::NodeState::Overridden) return;

  const bool draining = record.state == model::NodeState::Draining;
  const bool acting = actionHoldsSlot(view, record);
  if (draining) add(Count::ClusterDrains, Count::NamespaceDrains, Count::PolicyDrains);
  if (draining) usage.emplace_back(Count::PolicyEvicting, record.policy);
  if (draining || acting) add(Count::ClusterSlots, Count::NamespaceSlots, Count::PolicySlots);
  if (workOf(record).urgent) {
    if (draining || acting)
      usage.insert(usage.end(), {{Count::PolicyAway, record.policy}, {Count::PolicyTurns, record.policy}});
    return;
  }
  // A fault waits only for an action that runs: never for a person, a held action, a turn to settle or uncordonAfter.
  if (acting) usage.emplace_back(Count::PolicyDrains, record.policy);
  if (!draining && !acting && !keepsTurn(view, record)) return;
  if (!onlyAwaitsJobs(view, record)) {
    addForHolders(usage, view, record, Count::PolicyTurns);
    if (!record.gangTurn.empty()) addForHolders(usage, view, record, Count::PolicyGangNodes);
  }
  if (awaitsAction(view, record)) addForHolders(usage, view, record, Count::PolicyEmptied);
  addWave(usage, concernedBy(view, {.policy = record.policy, .work = record.work}, view.policies()), kindOf(record),
          [&](const policy::Policy& policy) { return policy.waveOf(view.node().labels); });
  // A blocked node is about to be given back, and its turn then stays open for the pods that it has moved.
  if (draining || acting || record.isAt(model::stages::kSucceeded) || record.state == model::NodeState::Blocked)
    addForHolders(usage, view, record, Count::PolicyAway);
}

void addCordon(Usage& usage, const NodeView& view) {
  usage.emplace_back(Count::ClusterCordons, "");
  if (view.tracked().isControlPlane())
    usage.insert(usage.end(), {{Count::ControlPlaneCordons, ""}, {Count::ControlPlaneAway, ""}});
  for (const BoundPolicy* policy : view.policies()) {
    if (policy->standing == BoundPolicy::Standing::Own) usage.emplace_back(Count::PolicyCordons, policy->id);
  }
}

void addIntentions(Usage& usage, const NodeView& view) {
  if (const std::string& policy = view.progress().dryRunCordonFor; !policy.empty()) {
    usage.emplace_back(Count::PolicyDryRuns, policy);
    usage.emplace_back(Count::NamespaceDryRuns, tenantOf(policy));
  }
  for (const auto& [patch, expiresAt] : view.progress().writes.attempts()) {
    if (patch.unschedulable.value_or(false)) addCordon(usage, view);
    if (!patch.record) continue;
    addRecord(usage, view, *patch.record);
    const Effects effects = effectsOf(view.record(), patch);
    if (effects.has(Effect::Take) && workOf(*patch.record).urgent) {
      usage.emplace_back(Count::UnconfirmedFaults, tenantOf(patch.record->policy));
    }
    if (effects.has(Effect::StartDrain)) usage.emplace_back(Count::UnconfirmedStarts, patch.record->policy);
  }
}

}  // namespace

Health healthOf(const NodeView& view, const Claims& claims) {
  const model::Record* record = view.record();
  const bool downAsPlanned = record != nullptr && !workOf(*record).countsAsFault && record->isActing() &&
                             record->repair->actions.size() == 1 && (!view.node().ready() || claims.silent);
  if (downAsPlanned) return Health::Starting;
  if (view.node().ready()) return claims.silent ? Health::Unhealthy : Health::Healthy;
  return view.tracked().hasBeenReady || view.passed(endOfStartup(view)) ? Health::Unhealthy : Health::Starting;
}

Usage usageOf(const NodeView& view, Health health, Usage counts) {
  Usage usage = std::move(counts);
  if (health != Health::Starting) usage.emplace_back(Count::ZoneNodes, view.tracked().zone());
  if (health == Health::Unhealthy) usage.emplace_back(Count::ZoneUnhealthy, view.tracked().zone());
  if (view.node().unschedulable) addCordon(usage, view);
  if (view.record() != nullptr) addRecord(usage, view, *view.record());
  if (view.hasProgress()) addIntentions(usage, view);
  if (view.tracked().isControlPlane()) usage.emplace_back(Count::ControlPlaneNodes, "");
  if (view.tracked().isControlPlane() && (!view.node().ready() || view.node().deleting))
    usage.emplace_back(Count::ControlPlaneAway, "");
  addPools(usage, view.policies());
  sortUsage(usage);
  return usage;
}

void addOpenTurn(Usage& usage, const model::TurnRecord& turn, const Concerned& concerned, const model::Node* node,
                 bool controlPlane, bool pending) {
  addWave(usage, concerned, ClaimKind::Planned,
          [&](const policy::Policy& policy) { return node != nullptr ? policy.waveOf(node->labels) : turn.wave; });
  for (const std::string& policy : concerned.holders) {
    usage.insert(usage.end(), {{Count::PolicyTurns, policy}, {Count::PolicyNodesLeft, policy}});
    // A gang is back only after its last node's action, which must not wait for that.
    if (turn.gangTurn.empty() || pending) usage.emplace_back(Count::PolicyAway, policy);
    if (!turn.gangTurn.empty()) usage.emplace_back(Count::PolicyGangNodes, policy);
  }
  if (controlPlane) usage.emplace_back(Count::ControlPlaneAway, "");
}

void addPools(Usage& usage, const std::vector<const BoundPolicy*>& policies) {
  const bool away = countsFor(usage, Count::PolicyAway);
  if (!countsFor(usage, Count::PolicyTurns)) return;
  for (const BoundPolicy* policy : policies) {
    if (!policy->spec->ownLimits.maxConcurrentDrains || !policy->acts()) continue;
    usage.emplace_back(Count::PoolTurns, policy->id);
    if (away) usage.emplace_back(Count::PoolAway, policy->id);
  }
}

Usage countsOf(const NodeView& view, const Claims& claims, const model::Turns& turns) {
  /// In the order of TurnOutcome.
  constexpr std::array kOfOutcome{Count::RollNodesLeft, Count::RollDone, Count::RollFailed, Count::RollSkipped};
  Usage usage = claims.counts;
  for (const BoundPolicy* policy : view.policies()) {
    const std::string key = policy->spec->roll.empty() ? "" : startKey(policy->id, rollWork(*policy->spec));
    if (std::ranges::count(claims.counts, Counter(Count::RollNodes, key)) > 0)
      usage.emplace_back(kOfOutcome.at(static_cast<std::size_t>(outcomeInRoll(view, turns, *policy->spec))), key);
  }
  for (const Claim& claim : claims.planned) {
    if (!claim.onlyDrainsOnRequest()) usage.emplace_back(Count::PolicyNodesLeft, claim.policy->id);
  }
  // A slot is free only once a new leader would find it so, unless the node may not be written to.
  for (const model::Turns* each : {&turns, handsOff(view) ? &turns : &view.node().maintenance.turns}) {
    for (const model::TurnRecord& turn : *each) {
      if (!turn.isOpen() || !isOwn(view, turn)) continue;
      if (turn.stage == model::TurnStage::Taken) {
        usage.emplace_back(Count::PolicyNodesLeft, turn.policy);
      } else {
        addOpenTurn(usage, turn, concernedBy(view, turn, view.policies()), &view.node(),
                    view.tracked().isControlPlane(), !turn.gangTurn.empty() && isPending(view, claims, turn));
      }
    }
  }
  return usage;
}

}  // namespace draino::drain
