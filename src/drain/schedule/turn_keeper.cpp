#include "schedule/turn_keeper.hpp"

#include <fmt/format.h>
#include <algorithm>

#include "schedule/usage.hpp"
#include "turns/gang_turn.hpp"
#include "turns/gone_node.hpp"
#include "turns/waves.hpp"
#include "types/past_turns.hpp"

namespace draino::drain {
namespace {

// Of one policy. Their replacements are watched, and a report names them.
constexpr std::ptrdiff_t kMostEndedTurnsKept = 8;

bool mustOutlastNode(const model::TurnRecord& turn) {
  return turn.isOpen() || (turn.countsAsFailed() && turn.stage != model::TurnStage::Skipped);
}

model::StoredTurn copyOf(const NodeView& view, const model::TurnRecord& turn) {
  // An autoscaler adds a node only when pods need one.
  const bool autoscaled = view.node().labels.has("karpenter.sh/nodepool") || view.tracked().isBeingRemoved();
  model::StoredTurn copy{view.node().name, view.node().uid, turn, view.tracked().isControlPlane(), !autoscaled};
  copy.turn.installation.clear();
  copy.turn.unreadyDaemonSets.clear();
  copy.taints = keysOfHardTaints(view.node());
  return copy;
}

}  // namespace

void TurnKeeper::countFailures(const NodeView& view, model::Turns turns) {
  const model::Node& node = view.node();
  std::erase_if(turns, std::not_fn(&model::TurnRecord::countsAsFailed));
  if (view.hasProgress()) {
    for (const PendingWrites::Attempt& attempt : view.progress().writes.attempts()) {
      for (const model::TurnRecord& turn : attempt.patch.turns.value_or(model::Turns())) {
        if (turn.countsAsFailed() && std::ranges::count(turns, turn.startedAt, &model::TurnRecord::startedAt) == 0)
          turns.push_back(turn);
      }
    }
  }
  FailuresOfNode failures;
  for (const model::TurnRecord& turn : turns) {
    if (isOwn(view, turn))
      addFailure(view, node.name, node.uid, turn, concernedBy(view, turn, view.policies()), failures);
  }
  service_.failures.set(node.name, std::move(failures));
}

void TurnKeeper::nodeRefreshed(const NodeView& view, const model::Turns& turns) {
  const model::Node& node = view.node();
  countFailures(view, turns);
  std::vector<model::StoredTurn> copies;
  for (const model::TurnRecord& turn : turns) {
    if (isOwn(view, turn) && mustOutlastNode(turn)) copies.push_back(copyOf(view, turn));
  }
  if (copies.empty() && service_.turns.idsOn(node.name).empty()) {
    unstored_.erase(node.name);
  } else {
    unstored_[node.name] = std::move(copies);
  }
}

void TurnKeeper::nodeGone(const NodeView& view, const Usage& usage) {
  const std::string& name = view.node().name;
  const model::Turns turns = currentTurns(view, readClaims(view));
  nodeRefreshed(view, turns);
  service_.failures.set(name, {});
  service_.settled.set(name, {});
  service_.gangTurns.set(name, {});
  if (acting_ && unstored_.contains(name)) store(name);
  unstored_.erase(name);
  for (const std::string& id : service_.turns.idsOn(name)) {
    model::StoredTurn stored = service_.turns.find(id)->stored;
    const std::string successor = concernedBy(view, stored.turn, view.policies()).responsibleId;
    service_.turns.put(std::move(stored), {}).successor = successor;
    wake(id);
  }

  for (const BoundPolicy* policy : view.policies()) {
    const std::string work = rollWork(*policy->spec);
    if (!policy->acts() || std::ranges::count(usage, Counter(Count::RollNodes, startKey(policy->id, work))) == 0)
      continue;
    const model::TurnRecord* turn = lastTurnFor(view, turns, *policy->spec, work);
    if (turn != nullptr && mustOutlastNode(*turn)) continue;
    const bool done = turn != nullptr && turn->stage == model::TurnStage::Done;
    service_.rolls.countGone(startKey(policy->id, work),
                             done ? TurnOutcome::Done : outcomeInRoll(view, turns, *policy->spec));
  }
}

void TurnKeeper::takeOver(const model::Handover& handover) {
  acting_ = false;
  while (!service_.turns.all().empty()) forget(std::string(service_.turns.all().begin()->first));
  for (const model::StoredTurn& stored : handover.turns) {
    service_.turns.put(stored, service_.cluster.now().steady).saved = true;
    wake(turnId(stored.uid, stored.turn));
  }
  service_.turns.setControlPlaneNodes(handover.controlPlaneNodes);
}

void TurnKeeper::run() {
  if (!acting_) return;
  while (!unstored_.empty()) store(std::string(unstored_.begin()->first));
  while (const std::optional<std::string> id = due_.popDue(service_.cluster.now().steady)) reviewTurn(*id);
  countControlPlane();
}

void TurnKeeper::store(const std::string& node) {
  std::vector<model::StoredTurn> copies = std::move(unstored_.extract(node).mapped());
  const std::string& uid = service_.cluster.node(node)->node->uid;
  for (const std::string& id : service_.turns.idsOn(node)) {
    const auto isCopy = [&](const model::StoredTurn& copy) { return turnId(copy.uid, copy.turn) == id; };
    if (service_.turns.find(id)->stored.uid == uid && std::ranges::none_of(copies, isCopy)) forget(id);
  }
  for (model::StoredTurn& copy : copies) {
    // A restore of etcd can bring a node back.
    const std::string id = turnId(copy.uid, copy.turn);
    if (const StoredTurns::Entry* known = service_.turns.find(id); known != nullptr && known->stored.gone) forget(id);
    service_.turns.put(std::move(copy), service_.cluster.now().steady);
  }
}

void TurnKeeper::forget(const std::string& id) {
  Usage usage = service_.turns.find(id)->usage;
  count_(usage, {});
  service_.failures.set(id + " gone", {});
  service_.settled.set(id + " gone", {});
  service_.gangTurns.set(id + " gone", {});
  service_.subscriptions.set({Subscriber::Kind::GoneNode, id}, {});
  due_.cancel(id);
  service_.turns.erase(id);
}

bool TurnKeeper::isWorthKeeping(const ServiceView& view, const model::StoredTurn& stored,
                                const Concerned& concerned) const {
  if (stored.turn.isOpen() || stored.turn.countsAsFailed()) return true;
  const auto later = std::ranges::count_if(service_.turns.all(), [&](const auto& entry) {
    const model::StoredTurn& other = entry.second.stored;
    return other.gone && other.turn.policy == stored.turn.policy && other.turn.startedAt > stored.turn.startedAt;
  });
  return later < kMostEndedTurnsKept && isWatched(view, stored.turn, concerned);
}

void TurnKeeper::reviewTurn(const std::string& id) {
  const StoredTurns::Entry* known = service_.turns.find(id);
  if (known == nullptr) return;
  model::StoredTurn stored = known->stored;
  const TrackedNode* tracked = service_.cluster.node(stored.node);
  if (tracked != nullptr && tracked->node->uid == stored.uid) return;

  Wakeups wakeups;
  const ServiceView view(service_, &wakeups);
  const BoundPolicy* own = view.actingPolicy(stored.turn.policy);
  if (own == nullptr) own = view.actingPolicy(known->successor);
  if (own != nullptr && !selects(*own, view.nodeNamed(stored.witness))) {
    const TrackedNode* witness = anyNodeOf(service_.cluster, *own);
    if (witness != nullptr) stored.witness = witness->node->name;
    if (witness == nullptr) wakeups.topics.insert({Topic::Kind::NodeCounts});
  }
  if (!stored.gone) {
    const auto wentUnwell = [&](const auto& entry) {
      return entry.second.stored.wentUnwell && entry.second.stored.turn.policy == stored.turn.policy;
    };
    noteGone(view, stored, std::ranges::any_of(service_.turns.all(), wentUnwell));
    for (const auto& [other, entry] : service_.turns.all()) {
      if (entry.stored.gone) wake(other);
      // A request that removes a failed node is a person's answer to that.
      const bool retried = model::isRequestPolicy(entry.stored.turn.policy) && !entry.stored.turn.actions.empty();
      if (other != id && entry.stored.uid == stored.uid && retried &&
          entry.stored.turn.startedAt > stored.turn.startedAt)
        stored.turn.excused |= !stored.turn.cause.empty() && hasSayOver(entry.stored.turn.policy, stored.turn);
    }
  }
  const std::vector<const BoundPolicy*> nearby = policiesNear(view, stored);
  const Concerned concerned = concernedBy(view, stored.turn, nearby);
  reviewGone(view, stored, concerned, known->knownSince);
  if (stored.replacement != known->stored.replacement) {
    for (const auto& [other, entry] : service_.turns.all()) {
      if (other == id || !entry.stored.turn.isOpen()) continue;
      model::StoredTurn told = entry.stored;
      told.othersReplacements.push_back(stored.replacement);
      service_.turns.put(std::move(told), {});
    }
  }
  if (!stored.turn.isOpen()) stored.othersReplacements.clear();

  std::vector<std::string> rolls;
  Usage usage;
  for (const BoundPolicy* policy : concerned.policies) {
    if (!stored.turn.hasBeenHad() && !stored.turn.countsAsFailed()) break;
    if (!turnIsFor(stored.turn, *policy->spec, rollWork(*policy->spec))) continue;
    rolls.push_back(startKey(policy->id, rollWork(*policy->spec)));
    if (stored.turn.isOpen()) usage.emplace_back(Count::RollNodesLeft, rolls.back());
  }
  if (!isWorthKeeping(view, stored, concerned)) {
    for (const std::string& roll : rolls) service_.rolls.countGone(roll, outcomeOf(stored.turn));
    return forget(id);
  }
  const bool pending = !stored.turn.gangTurn.empty() && lacksReplacement(view, stored);
  if (stored.turn.isOpen()) addOpenTurn(usage, stored.turn, concerned, nullptr, stored.controlPlane, pending);
  if (!stored.turn.gangTurn.empty()) service_.gangTurns.set(id + " gone", {partOf(stored.node, stored.turn, pending)});
  addPools(usage, nearby);
  sortUsage(usage);
  FailuresOfNode failures;
  addFailure(view, stored.node, stored.uid, stored.turn, concerned, failures);
  service_.failures.set(id + " gone", std::move(failures));
  service_.settled.set(id + " gone", settledOfGone(view, stored.turn, concerned));
  if (stored != known->stored || rolls != known->rolls) {
    for (const BoundPolicy* policy : concerned.policies)
      service_.changes.note(Topic::Kind::Selection, policy->spec->ns);
  }
  StoredTurns::Entry& entry = service_.turns.put(std::move(stored), {});
  entry.rolls = std::move(rolls);
  count_(entry.usage, std::move(usage));
  due_.schedule(id, wakeups.alarm.due);
  service_.subscriptions.set({Subscriber::Kind::GoneNode, id}, std::move(wakeups.topics));
}

std::string controlPlaneExcuse(const ServiceState& service) {
  const std::size_t present = service.counters.count({Count::ControlPlaneNodes, {}});
  const std::size_t expected = service.turns.controlPlaneNodes();
  return present >= expected ? "" : fmt::format("control-plane-{}-of-{}", present, expected);
}

void TurnKeeper::countControlPlane() {
  const std::size_t present = service_.counters.count({Count::ControlPlaneNodes, {}});
  // Quorums are odd. A fourth node stands in for one of three while that is replaced, and then goes.
  const std::size_t meant = present >= 4 && present % 2 == 0 ? present - 1 : present;
  const bool excused = service_.cluster.rollControlOf("").excused.contains(controlPlaneExcuse(service_));
  if (excused || meant > service_.turns.controlPlaneNodes()) service_.turns.setControlPlaneNodes(meant);
}

}  // namespace draino::drain
