#include "turns/gone_node.hpp"

#include <algorithm>

#include "turns/waves.hpp"
#include "types/past_turns.hpp"

namespace draino::drain {
namespace {

/// A new node is often Ready before its network or its cloud lets it have pods.
bool takesPods(const model::Node& node, const model::StoredTurn& stored) {
  const auto isNew = [&](const std::string& key) { return std::ranges::count(stored.taints, key) == 0; };
  return node.ready() && !node.unschedulable && !node.deleting && std::ranges::none_of(keysOfHardTaints(node), isNew);
}

/// The first such node that has joined in the place of this one. Null if there is none.
const TrackedNode* findReplacement(const ServiceView& view, const model::StoredTurn& stored, const Concerned& concerned,
                                   model::Instant knownSince) {
  const std::string ns(tenantOf(stored.turn.policy));
  for (const TrackedNode* tracked : view.nodesCreatedSince(stored.turn.newestNodeAt)) {
    const model::Node& node = *tracked->node;
    // A creationTimestamp has whole seconds.
    if (node.createdAt == stored.turn.newestNodeAt && tracked->joinedAt <= knownSince) continue;
    const bool inPool = concerned.responsible != nullptr
                            ? selects(*concerned.responsible, tracked)
                            : ns.empty() || view.namespaceSettings(ns).grant->allows(node.labels);
    if (inPool && takesPods(node, stored) && tracked->isControlPlane() == stored.controlPlane &&
        std::ranges::count(stored.othersReplacements, node.name) == 0) {
      return tracked;
    }
  }
  return nullptr;
}

std::optional<Lack> lackOfGone(const ServiceView& view, model::StoredTurn& stored, const Concerned& concerned,
                               model::Instant knownSince) {
  const TrackedNode* replacement = view.nodeNamed(stored.replacement);
  if (replacement == nullptr && stored.needsReplacement) {
    replacement = findReplacement(view, stored, concerned, knownSince);
    if (replacement == nullptr)
      return Lack{model::causes::kNoReplacement,
                  "the node is gone, and no Ready node that takes pods has joined in its place"};
    stored.replacement = replacement->node->name;
  }
  if (replacement != nullptr) {
    stored.turn.after = replacement->node->info;
    if (!replacement->node->ready()) return Lack{model::causes::kUnwell, "the node's replacement is not Ready"};
    if (isStillOutdated(stored.turn, concerned, stored.turn.after))
      return Lack{model::causes::kOutdated, "the node's replacement is outdated too", {}, true};
    const model::WallTime joinedAt = view.now().wall - (view.now().steady - replacement->joinedAt);
    if (auto lack = lackOfDaemonSets(view, *replacement->node, stored.turn, concerned, joinedAt)) return lack;
  }
  std::optional<Lack> lack = lackOfPods(view, turnId(stored.uid, stored.turn), stored.turn, concerned);
  return lack ? lack : lackOfCleanUp(view, stored.node, stored.turn);
}

}  // namespace

std::vector<std::string> keysOfHardTaints(const model::Node& node) {
  constexpr std::size_t kMostTaints = 16;
  std::vector<std::string> keys;
  for (const model::Taint& taint : node.taints) {
    if (taint.effect != "PreferNoSchedule" && keys.size() < kMostTaints) keys.push_back(taint.key);
  }
  return keys;
}

std::vector<const BoundPolicy*> policiesNear(const ServiceView& view, const model::StoredTurn& stored) {
  const TrackedNode* witness = view.nodeNamed(stored.witness);
  return witness != nullptr ? witness->policies : view.actingPoliciesOf(std::string(tenantOf(stored.turn.policy)));
}

bool lacksReplacement(const ServiceView& view, const model::StoredTurn& stored) {
  if (!stored.turn.isOpen() || !stored.needsReplacement) return false;
  const TrackedNode* replacement = view.nodeNamed(stored.replacement);
  return replacement == nullptr || !replacement->node->ready() ||
         lackOfDaemonSets(view, *replacement->node, stored.turn,
                          concernedBy(view, stored.turn, policiesNear(view, stored)),
                          view.now().wall - (view.now().steady - replacement->joinedAt));
}

void noteGone(const ServiceView& view, model::StoredTurn& stored, bool anotherWentUnwell) {
  model::TurnRecord& turn = stored.turn;
  stored.gone = true;
  if (turn.stage == model::TurnStage::Done && turn.countsAsFailed() && stored.needsReplacement) {
    // One may be a machine that a person has ended. A cloud that removes dead nodes must not let a patch kill them all.
    stored.wentUnwell = true;
    const Concerned concerned = concernedBy(view, turn, policiesNear(view, stored));
    const bool inSoak = turn.canary && settingsOf(view, concerned).soak > model::Duration::zero() &&
                        restsOnCanary(view, concerned.responsibleId);
    if (anotherWentUnwell || inSoak) {
      return failTurn(
          view, turnId(stored.uid, turn), turn, concerned,
          {model::causes::kUnwell, inSoak ? "the canary was unwell in its soak, and was then removed"
                                          : "it is the second node that was unwell after its turn, and then removed"});
    }
  }
  if (turn.stage == model::TurnStage::Postponed) turn.workloads.clear();
  if (!turn.isOpen()) return;
  const policy::Action* action = turn.actions.empty() ? nullptr : view.settings().action(turn.actions.back());
  if (!turn.cause.empty() && (action == nullptr || action->until != policy::Action::Until::Gone)) {
    // A cloud that removes dead nodes by itself must not let a patch go on killing them.
    return failTurn(view, turnId(stored.uid, turn), turn, concernedBy(view, turn, policiesNear(view, stored)),
                    {model::causes::kActionFailed, turn.reason});
  }
  turn.stage = model::TurnStage::Settling;
  turn.workedAt = turn.since = view.now().wall;
  turn.cause.clear();
  turn.reason.clear();
  turn.excused = false;
}

void reviewGone(const ServiceView& view, model::StoredTurn& stored, const Concerned& concerned,
                model::Instant knownSince) {
  model::TurnRecord& turn = stored.turn;
  const std::string id = turnId(stored.uid, turn);
  if (turn.isOpen()) {
    std::optional<Lack> lack = lackOfGone(view, stored, concerned, knownSince);
    lack ? failIfOverdue(view, id, turn, concerned, std::move(*lack)) : endTurn(view, turn, model::TurnStage::Done);
    if (turn.stage == model::TurnStage::Done) noteUnreadyDaemonSets(view, stored.replacement, turn);
  } else if (turn.stage == model::TurnStage::Done) {
    // The patch is on the replacement, so that is watched in the node's place, until it has a turn of its own.
    const TrackedNode* replacement = view.nodeNamed(stored.replacement);
    const model::Node* node = replacement == nullptr ? nullptr : replacement->node.get();
    std::optional<Lack> lack;
    if (node != nullptr && !node->deleting && !replacement->isBeingRemoved() &&
        !(node->record && node->record->planned)) {
      lack = node->ready() ? relapseOfDaemonSets(view, node->name, turn, concerned)
                           : Lack{model::causes::kUnwell, "the node's replacement is not Ready"};
    }
    watch(view, id, turn, concerned, std::move(lack));
  }
  takeExcuse(view, stored.uid, turn, concerned);
}

}  // namespace draino::drain
