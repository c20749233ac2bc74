#include "schedule/roll_order.hpp"

#include <algorithm>
#include <cmath>
#include <map>

#include "pods/availability.hpp"
#include "pods/spent_budgets.hpp"
#include "turns/waves.hpp"
#include "types/past_turns.hpp"

namespace draino::drain {
namespace {

// A pod that can start elsewhere is missing for a part of a turn, and a pinned one for all of it.
constexpr float kTurnsToStartPod = 0.25F;
// A budget with less work than this share of the slots' cannot come to set the pace before it is ranked again.
constexpr float kLeastShareOfWork = 1.0F / 3;
// A larger wave is ranked again only once an eighth of it has changed, so that a roll costs no more than its nodes.
constexpr std::size_t kMostNodesRankedEachTime = 64;
constexpr std::size_t kChangedShareToRank = 8;

/// Others go past a node that is held for a cause of its own.
bool awaitsOnlyItsTurn(const Decision& decision) {
  using enum Why;
  constexpr EnumSet kOwnCauses{NotReady, DamagedDone, OutdatedReplacement, Postponed,
                               Capacity, GangHeld,    GangRestarted,       SameTurn};
  const Why why = decision.reason.why;
  return decision.takesSlot() || why == Replacements || why == NoRoomYet ||
         (decision.pods.empty() && isWaiting(why) && !kOwnCauses.has(why));
}

/// No node with jobs and no gang is to wait for a node that others keep from its turn.
bool goesSoon(const Decision& decision) {
  using enum Why;
  constexpr EnumSet kOthersDoing{OwnersWindow, OwnersLimit, ControlPlane};
  const Why why = decision.reason.why;
  return decision.takesSlot() || why == Replacements || why == NoRoomYet ||
         (!decision.wakeups.queues.empty() && !kOthersDoing.has(why));
}

bool isRanked(ClaimKind kind) {
  return kind == ClaimKind::Planned || kind == ClaimKind::Request;
}

std::vector<std::string> nodesOfWave(const WaitingNodes& waiting, bool later, const std::string& wave) {
  std::vector<std::string> nodes;
  auto each = waiting.order.lower_bound({{later, wave, Burden::None, INT_MIN}});
  for (; each != waiting.order.end() && each->rank.laterWave == later && each->rank.wave == wave; ++each)
    nodes.push_back(each->node);
  return nodes;
}

void setRank(WaitingNodes& waiting, const std::string& node, Rank rank, std::vector<std::string>& changed) {
  WaitingNodes::Node& entry = waiting.nodes.at(node);
  rank.burden = entry.rank.burden;
  if (entry.rank == rank) return;
  waiting.order.erase({entry.rank, entry.createdAt, node});
  entry.rank = std::move(rank);
  waiting.order.insert({entry.rank, entry.createdAt, node});
  changed.push_back(node);
}

int podsThatAreReplaced(const NodeView& view) {
  return static_cast<int>(std::ranges::count_if(view.pods(), [&](const PodPtr& pod) {
    if (!occupiesNode(*pod) || pod->deleteBy) return false;
    const std::string key = workloadKey(*pod);
    return !key.empty() && view.healthOf(key).of(key).wanted > 0 && !isPinned(view, *pod);
  }));
}

/// Some node that is no part of the work takes pods.
bool hasSpareNode(const ClusterState& cluster, const BoundPolicy& policy) {
  return std::ranges::any_of(cluster.nodes(), [&](const auto& each) {
    const auto& node = each.second.node;
    return node && node->taints.empty() && !node->unschedulable && node->ready() && !policy.covers(node->labels);
  });
}

}  // namespace

void RollOrder::note(const std::string& node, const Decision& decision) {
  const model::Node& known = *service_.cluster.node(node)->node;
  std::map<std::string, Place> places;
  const auto add = [&](const BoundPolicy* policy, ClaimKind kind) {
    if (policy == nullptr || !policy->acts() || !isRanked(kind) || known.record) return;
    const auto claim = std::ranges::find(decision.claims.planned, policy, &Claim::policy);
    const bool hasGang = service_.gangPlans.node(policy->id, node) != nullptr;
    const Burden burden = hasGang                                  ? Burden::Gang
                          : claim == decision.claims.planned.end() ? Burden::None
                                                                   : claim->turn.burden();
    places[policy->id] = {kind == ClaimKind::Planned ? policy->spec->waveOf(known.labels) : "", burden,
                          burden != Burden::Gang && goesSoon(decision)};
  };
  if (awaitsOnlyItsTurn(decision)) add(decision.claim.policy, decision.claim.kind);
  for (const auto& [key, reason] : decision.wakeups.queues)
    add(NodeView(service_, node).policyNamed(key.policy), key.kind);
  if (const auto before = policiesOf_.find(node); before != policiesOf_.end()) {
    for (const std::string& policy : std::set(before->second)) {
      const WaitingNodes::Node& entry = service_.waiting.at(policy).nodes.at(node);
      if (!places.contains(policy) || Place{entry.rank.wave, entry.rank.burden, entry.isAhead} != places.at(policy))
        leave(policy, node);
    }
  }
  for (const auto& [policy, place] : places) join(policy, node, place);
}

void RollOrder::forget(const std::string& node) {
  while (policiesOf_.contains(node)) leave(std::string(*policiesOf_.at(node).begin()), node);
}

void RollOrder::join(const std::string& policy, const std::string& node, const Place& place) {
  const std::string& wave = place.wave;
  WaitingNodes& waiting = service_.waiting[policy];
  const auto [found, added] = waiting.nodes.try_emplace(node);
  WaitingNodes::Node& entry = found->second;
  // It is decided again because something has changed, which may be its pods.
  entry.demands.reset();
  if (added || waiting.waves.at(wave) <= kMostNodesRankedEachTime) ++waiting.changes;
  if (!added) return;
  ++waiting.waves[wave];
  entry.rank.laterWave = waiting.wave != wave && !model::isRequestPolicy(policy);
  entry.rank.wave = wave;
  entry.rank.burden = place.burden;
  entry.isAhead = place.isAhead;
  countAhead(waiting, entry, 1);
  entry.createdAt = service_.cluster.node(node)->node->createdAt;
  waiting.order.insert({entry.rank, entry.createdAt, node});
  policiesOf_[node].insert(policy);
  service_.changes.note(Topic::Kind::Selection, std::string(tenantOf(policy)));
}

void RollOrder::countAhead(WaitingNodes& waiting, const WaitingNodes::Node& entry, int delta) {
  if (!entry.isAhead) return;
  std::map<std::string, std::size_t>& waves = waiting.ahead.at(static_cast<std::size_t>(entry.rank.burden));
  const bool wasEmpty = waves.empty();
  waves[entry.rank.wave] += static_cast<std::size_t>(delta);
  if (waves[entry.rank.wave] == 0) waves.erase(entry.rank.wave);
  if (wasEmpty != waves.empty()) service_.changes.note(Topic::Kind::Limits);
}

void RollOrder::leave(const std::string& policy, const std::string& node) {
  WaitingNodes& waiting = service_.waiting.at(policy);
  const WaitingNodes::Node entry = std::move(waiting.nodes.extract(node).mapped());
  waiting.order.erase({entry.rank, entry.createdAt, node});
  if (--waiting.waves.at(entry.rank.wave) == 0) waiting.waves.erase(entry.rank.wave);
  countAhead(waiting, entry, -1);
  ++waiting.changes;
  if (waiting.nodes.empty()) {
    service_.waiting.erase(policy);
    stalled_.erase(policy);
  }
  policiesOf_.at(node).erase(policy);
  if (policiesOf_.at(node).empty()) policiesOf_.erase(node);
  service_.changes.note(Topic::Kind::Selection, std::string(tenantOf(policy)));
}

Rank RollOrder::rankOf(const std::string& policy, const std::string& node) const {
  const auto waiting = service_.waiting.find(policy);
  if (waiting == service_.waiting.end()) return {};
  const auto found = waiting->second.nodes.find(node);
  return found == waiting->second.nodes.end() ? Rank() : found->second.rank;
}

std::string RollOrder::chooseWave(const BoundPolicy& policy, const WaitingNodes& waiting) const {
  if (auto out = service_.counters.firstAfter(Count::WaveOut, startKey(policy.id, ""))) return *out;
  const ServiceView view(service_);
  const SettledTurns::OfWork& settled = proofOf(view, policy).turns;
  const std::map<std::string, std::size_t>& waves =
      waiting.aheadWith(Burden::None).empty() ? waiting.waves : waiting.aheadWith(Burden::None);
  if (!settled.empty() && waves.contains(settled.rbegin()->second)) return settled.rbegin()->second;
  // Each wave rounds up by itself, so the canary comes from one that then needs a round less.
  const std::size_t canaries = canariesLeft(view, policy);
  const std::size_t atOnce = policy.spec->mostDrains(policy.selectedNodes);
  const auto gains = [&](const auto& wave) { return (wave.second - 1) % atOnce < canaries; };
  const auto found = canaries > 0 ? std::ranges::find_if(waves, gains) : waves.end();
  return (found == waves.end() ? waves.begin() : found)->first;
}

std::vector<std::string> RollOrder::update() {
  std::vector<std::string> changed;
  for (auto& [id, waiting] : service_.waiting) {
    const BoundPolicy* policy = service_.cluster.policies().find(id);
    if (policy == nullptr) continue;
    const std::string wave = chooseWave(*policy, waiting);
    const std::size_t before = changed.size();
    if (waiting.wave != wave) {
      for (const std::string& node : nodesOfWave(waiting, false, waiting.wave.value_or("")))
        setRank(waiting, node, {true, *waiting.wave}, changed);
      for (const std::string& node : nodesOfWave(waiting, true, wave)) setRank(waiting, node, {false, wave}, changed);
      waiting.wave = wave;
      waiting.changes = waiting.nodes.size();
    }
    const auto size = waiting.waves.find(wave);
    const std::size_t nodes = size == waiting.waves.end() ? 0 : size->second;
    const bool wasForFirstTurn = waiting.awaitsFirstTurn;
    waiting.awaitsFirstTurn = proofOf(ServiceView(service_), *policy).size() == 0;
    const bool due = waiting.changes > (nodes <= kMostNodesRankedEachTime ? 0 : nodes / kChangedShareToRank);
    if (nodes > 0 && (due || wasForFirstTurn != waiting.awaitsFirstTurn)) rankWave(*policy, waiting, changed);
    if (changed.size() > before) service_.changes.note(Topic::Kind::Selection, policy->spec->ns);
  }
  return changed;
}

void RollOrder::rankWave(const BoundPolicy& policy, WaitingNodes& waiting, std::vector<std::string>& changed) {
  const std::vector<std::string> nodes = nodesOfWave(waiting, false, waiting.wave.value());
  const std::size_t atOnce = policy.spec->mostDrains(policy.selectedNodes);
  std::unordered_map<std::size_t, Demand> left;
  // One at a time, every order takes as long.
  for (const std::string& node : atOnce > 1 ? nodes : std::vector<std::string>()) {
    for (const Demand& demand : demandsOf(node, waiting.nodes.at(node))) {
      left[demand.budget].turns += demand.turns;
      left[demand.budget].share += demand.share;
    }
  }
  const float least = kLeastShareOfWork * static_cast<float>(nodes.size()) / static_cast<float>(atOnce);
  std::erase_if(left, [&](const auto& each) { return each.second.share <= 1 || each.second.turns <= least; });
  const auto hundredths = [](float turns) { return static_cast<int>(std::lround(turns * 100)); };
  // Until a node is back, pods can go only to those that have their turn to come.
  const bool podsMoveTwice = waiting.awaitsFirstTurn && !hasSpareNode(service_.cluster, policy);
  waiting.changes = 0;
  waiting.budgetTurnsPerNode = 0;
  for (const std::string& node : nodes) {
    Rank rank{false, *waiting.wave};
    for (const Demand& demand : left.empty() ? std::vector<Demand>() : demandsOf(node, waiting.nodes.at(node))) {
      const auto budget = left.find(demand.budget);
      if (budget == left.end()) continue;
      float& turns = budget->second.turns;
      rank.busiest = std::min(rank.busiest, -hundredths(turns));
      rank.all -= hundredths(turns);
      waiting.budgetTurnsPerNode =
          std::max<double>(waiting.budgetTurnsPerNode, turns / static_cast<double>(nodes.size()));
      // These ranks must last for several turns, so each node has the one that it would have by then.
      if (nodes.size() > kMostNodesRankedEachTime) turns -= demand.turns;
    }
    if (podsMoveTwice) rank.movedTwice = podsThatAreReplaced({service_, node});
    setRank(waiting, node, std::move(rank), changed);
  }
}

const std::vector<Demand>& RollOrder::demandsOf(const std::string& node, WaitingNodes::Node& entry) const {
  if (entry.demands) return *entry.demands;
  const NodeView view(service_, node);
  std::vector<Demand>& demands = entry.demands.emplace();
  demands.reserve(view.pods().size());
  for (const PodPtr& pod : view.pods()) {
    const std::optional<Budget> budget = budgetOf(view, *pod, view.pdbCheck(*pod));
    if (!budget) continue;
    const float share = 1.0F / static_cast<float>(budget->mostMissing);
    demands.push_back(
        {std::hash<std::string>()(budget->key), share * (isPinned(view, *pod) ? 1 : kTurnsToStartPod), share});
  }
  return demands;
}

void RollOrder::noteSpentBudgets(const std::string& node, const Claim& claim) {
  const auto waiting = service_.waiting.find(claim.policy->id);
  if (waiting == service_.waiting.end()) return;
  for (const SpentBudget& spent : spentBudgets({service_, node}, claim))
    waiting->second.spent.insert(std::hash<std::string>()(spent.budget.key));
  stalled_.insert(claim.policy->id);
}

void RollOrder::forgetSpentBudgets() {
  for (const std::string& policy : std::exchange(stalled_, {})) service_.waiting.at(policy).spent.clear();
}

bool RollOrder::needsSpentBudget(const std::string& policy, const std::string& node) {
  WaitingNodes& waiting = service_.waiting.at(policy);
  const auto found = waiting.nodes.find(node);
  const auto isSpent = [&](const Demand& demand) { return waiting.spent.contains(demand.budget); };
  return found != waiting.nodes.end() && std::ranges::any_of(demandsOf(node, found->second), isSpent);
}

}  // namespace draino::drain
