#include "wave_judge.hpp"

namespace draino::sim {
namespace {

constexpr std::string_view kRoll = "/roll ";

std::set<std::string> rollsIn(const std::vector<std::string>& work) {
  std::set<std::string> rolls;
  for (const std::string& key : work) {
    if (const std::size_t at = key.find(kRoll); at != std::string::npos) rolls.insert(key.substr(at + kRoll.size()));
  }
  return rolls;
}

/// By `draino/done` and by turns that have settled, or may have with no write.
std::map<std::string, WallTime> rollsHadBy(const Node& node) {
  std::map<std::string, WallTime> rolls;
  const auto add = [&](const std::vector<std::string>& work, WallTime time) {
    for (const std::string& roll : rollsIn(work)) {
      WallTime& earliest = rolls.try_emplace(roll, time).first->second;
      earliest = std::min(earliest, time);
    }
  };
  for (const auto& [key, time] : node.done) {
    const auto isWatched = [&, &work = key](const Turn& turn) {
      return turn.witnessed && std::ranges::count(turn.work, work) > 0;
    };
    if (std::ranges::none_of(node.turns, isWatched)) add({key}, time);
  }
  for (const Turn& turn : node.turns) {
    if (!turn.isOpen() || isOffLimits(node)) add(turn.work, turn.endedAt);
  }
  return rolls;
}

const Turn* settledTurn(const View& view, const Policy& policy, const Node& node) {
  const auto found = std::ranges::find_if(node.turns, [&](const Turn& turn) {
    return turn.stage == TurnStage::Done && turn.cause.empty() && turn.worked && turn.actions.size() < 2 &&
           turn.policy == policy.id() && turn.installation == view.installation &&
           rollsIn(turn.work).contains(policy.roll);
  });
  const bool counts = found != node.turns.end() && view.covers(policy, node) && node.ready() && !node.record &&
                      !isOffLimits(node) && !node.hasDamagedDone();
  return counts ? &*found : nullptr;
}

template <class Test>
bool anyNode(const View& view, Test test) {
  return std::ranges::any_of(view.nodes, [&](const auto& entry) { return test(*entry.second); });
}

Verdict checkAfter(const View& view, const Policy& policy, const std::string& detail) {
  if (policy.after.empty()) return {};
  view.tally.tested("after");
  const Policy* first = view.policy(policy.ns + '/' + policy.after);
  if (first == nullptr) return Violation{"after", detail + ", although its predecessor does not act"};
  const auto isLeft = [&](const Node& node) {
    if (first->roll.empty() || !view.covers(*first, node) || isOffLimits(node)) return false;
    const auto rolls = [&](const Turn& turn) { return rollsIn(turn.work).contains(first->roll); };
    return view.plannedWork(*first, node) == "roll" && std::ranges::none_of(node.turns, rolls);
  };
  return anyNode(view, isLeft) ? Violation{"after", detail + " before " + first->id() + " has ended"} : Verdict();
}

}  // namespace

bool isOutFor(const View& view, const Policy& policy, const Node& node) {
  const bool forOther = node.record && (!node.record->planned || node.record->notice);
  return !forOther && view.covers(policy, node) && view.hasTurnOf(policy, node);
}

void addWaveHolds(const View& view, const Policy& policy, const Node& node, Holds& holds) {
  const auto mayBeOut = [&](const Node& other) { return other.uid != node.uid && view.mayHaveTurnOf(policy, other); };
  const auto isOutElsewhere = [&](const Node& other) { return mayBeOut(other) && other.zone() != node.zone(); };
  const bool anyGone = view.openTurnsOfGoneNodes(policy) > 0;
  const auto proved = std::ranges::count_if(
      view.nodes, [&](const auto& entry) { return settledTurn(view, policy, *entry.second) != nullptr; });
  const bool recurs = policy.planned || policy.outdated || policy.agesNodes;
  if ((recurs ? 0 : proved) < policy.canary && (anyGone || anyNode(view, mayBeOut))) holds.push_back({"canary", ""});
  if (policy.waves && (anyGone || anyNode(view, isOutElsewhere))) holds.push_back({"wave", ""});
  // A node whose drain was stuck goes after those that have not been tried, of whichever wave.
  const auto waitsElsewhere = [&](const Node& other) {
    return other.zone() != node.zone() && view.covers(policy, other) && !view.plannedWork(policy, other).empty();
  };
  if (policy.waves && wasPostponed(node, policy.id()) && anyNode(view, mayBeOut) && anyNode(view, waitsElsewhere))
    holds.push_back({"wave", ""});
  // A clock that was ahead may have stored the end of a turn.
  const auto soaks = [&](const Turn& turn) { return turn.endedAt + policy.soak > view.wall; };
  const auto hasSoaking = [&](const Node& other) { return std::ranges::any_of(other.turns, soaks); };
  if (policy.soak > 0s &&
      (anyNode(view, hasSoaking) ||
       std::ranges::any_of(view.stored.turns, soaks, [](const auto& entry) { return entry.second; })))
    holds.push_back({"soak", "soak"});
  if (policy.after.empty()) return;
  const Policy* first = view.policy(policy.ns + '/' + policy.after);
  const auto mayBeLeft = [&](const Node& other) {
    const auto isUnfinished = [&](const Turn& turn) { return turn.stage != TurnStage::Done || !turn.cause.empty(); };
    return view.covers(*first, other) && (!view.plannedWork(*first, other).empty() || isOffLimits(other) ||
                                          other.record || std::ranges::any_of(other.turns, isUnfinished));
  };
  const auto isProof = [&](const Node& other) { return settledTurn(view, *first, other) != nullptr; };
  if (first == nullptr || view.mayBeHalted(*first) || anyNode(view, mayBeLeft) || !anyNode(view, isProof) ||
      !view.stored.turns.empty() || (!first->roll.empty() && !policy.roll.empty() && first->roll != policy.roll))
    holds.push_back({"after", "after"});
}

void WaveJudge::nodePatched(const Node& after) {
  for (const auto& [roll, time] : rollsHadBy(after)) rolled_[roll].insert(after.uid);
}

void WaveJudge::nodeDeleted(const Node& node) {
  std::set<std::string> rolls = node.record ? rollsIn(node.record->work) : std::set<std::string>();
  for (const auto& [roll, time] : rollsHadBy(node)) rolls.insert(roll);
  for (const Turn& turn : node.turns) rolls.merge(rollsIn(turn.work));
  for (const std::string& roll : rolls) rolled_[roll].insert(node.uid);
  rollsOfGoneNodes_.merge(rolls);
}

Verdict WaveJudge::check(const View& view, const Policy& policy, const Node& taken, const std::vector<const Node*>& out,
                         const std::function<bool(const Node&, const Turn&)>& isWell) const {
  const std::string detail = fmt::format("{} takes {}", policy.id(), taken.name);
  if (Verdict verdict = checkAfter(view, policy, detail)) return verdict;
  for (const Node* other : policy.waves ? out : std::vector<const Node*>()) {
    view.tally.tested("one wave");
    if (other->zone() != taken.zone()) return Violation{"one wave", detail + " beside " + other->name};
  }
  if (!rollsIn(taken.record->work).contains(policy.roll) ||
      view.tally.skipIf(stage_.hadRival, "canary and soak: a rival's nodes count as done"))
    return {};
  std::set<std::string> proofs = rolled_.contains(policy.roll) ? rolled_.at(policy.roll) : std::set<std::string>();
  for (const auto& [name, node] : view.nodes) {
    if (rollsHadBy(*node).contains(policy.roll)) proofs.insert(node->uid);
    // With no soak to wait for, the next cordon may overtake the patch that says that the canary has settled.
    const auto hasJustSettled = [&, &own = *node](const Turn& turn) {
      return turn.stage == TurnStage::Settling && turn.actions.size() < 2 && rollsIn(turn.work).contains(policy.roll) &&
             isWell(own, turn);
    };
    if (policy.soak == 0s && std::ranges::any_of(node->turns, hasJustSettled)) proofs.insert(node->uid);
  }
  const bool unproved = std::ssize(proofs) < policy.canary;
  view.tally.tested("canary", unproved && policy.maxConcurrentDrains > policy.canary);
  if (unproved && std::ssize(out) >= policy.canary) return Violation{"canary", detail + " beside " + out.front()->name};
  return policy.soak > 0s ? checkSoak(view, policy, taken) : Verdict();
}

Verdict WaveJudge::checkSoak(const View& view, const Policy& policy, const Node& taken) const {
  const auto isUnknown = [&](const Node& node) {
    const Node& actual = lookUp(stage_.nodes.all(), node.name) != nullptr ? *stage_.nodes.find(node.name) : node;
    return node.uid != taken.uid &&
           (view.mayHaveTurnOf(policy, node) || view.mayHaveTurnOf(policy, actual) ||
            rollsHadBy(node).contains(policy.roll) != (settledTurn(view, policy, node) != nullptr));
  };
  if (view.tally.skipIf(rollsOfGoneNodes_.contains(policy.roll) || anyNode(view, isUnknown),
                        "soak: the wave is out, or a node's part in the roll is in doubt"))
    return {};
  std::multimap<WallTime, const Node*> settled;
  bool wasUnwell = false;
  for (const auto& [name, node] : view.nodes) {
    const Turn* turn = settledTurn(view, policy, *node);
    if (turn != nullptr) settled.emplace(turn->endedAt, node.get());
    wasUnwell |= turn != nullptr && turn->timesUnwell > 0;
  }
  // The server's timestamps are in whole seconds.
  const auto soaks = [&](const auto& entry) { return entry.first + policy.soak > view.wall + 1s; };
  const bool proved = policy.canary > 0 && std::ssize(settled) >= policy.canary;
  const bool nextWave = policy.waves && !wasUnwell && !settled.empty() && settled.count(settled.rbegin()->first) == 1 &&
                        settled.rbegin()->second->zone() != taken.zone();
  view.tally.tested("soak", proved || nextWave);
  if ((proved && soaks(*std::next(settled.begin(), policy.canary - 1))) || (nextWave && soaks(*settled.rbegin())))
    return Violation{"soak", fmt::format("{} takes {}", policy.id(), taken.name)};
  return {};
}

}  // namespace draino::sim
