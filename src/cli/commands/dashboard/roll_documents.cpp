#include "commands/dashboard/roll_documents.hpp"

#include <algorithm>
#include <array>
#include <map>

#include "commands/dashboard/short_workloads.hpp"
#include "commands/roll/verbs.hpp"

namespace draino::cli::dashboard {
namespace {

using drain::TurnOutcome;
using drain::TurnReport;
using yaml::Node;

constexpr std::size_t kMostListedTurns = 100;

model::Result<WorkReading> readWorkOf(const Sources& sources, const std::string& policy) {
  const std::string name = policy.substr(policy.find('/') + 1);
  if (const plan::Inputs* cluster = sources.cluster()) {
    auto found = plan::findWork(*cluster, std::string(drain::tenantOf(policy)), name, true);
    if (!found) return found.error();
    return WorkReading{.work = std::move(found->work), .turns = std::move(found->turns)};
  }
  if (auto fault = sources.whyNotToAsk()) return *fault;
  return WorkReader(sources.call, sources.source, name).readWithTurns();
}

/// A node whose drain was postponed has had a start, and waits again.
bool isInTurn(const TurnReport& turn) {
  return turn.outcome == TurnOutcome::Waiting && turn.startedAt && !turn.endedAt;
}

struct WaveTally {
  /// By TurnOutcome.
  std::array<std::size_t, 4> outcomes{};
  std::size_t inTurn = 0;
  std::optional<model::WallTime> startedAt;
  std::optional<model::WallTime> endedAt;

  void add(const TurnReport& turn) {
    ++outcomes.at(static_cast<std::size_t>(turn.outcome));
    if (turn.outcome == TurnOutcome::Waiting && !isInTurn(turn)) return;
    inTurn += isInTurn(turn) ? 1 : 0;
    if (const auto start = turn.startedAt ? turn.startedAt : turn.endedAt)
      startedAt = std::min(startedAt.value_or(*start), *start);
    endedAt = std::max(endedAt, turn.endedAt);
  }
};

Node wavesAsJson(const std::vector<TurnReport>& turns) {
  std::map<std::pair<bool, std::string>, WaveTally> waves;
  for (const TurnReport& turn : turns) waves[{turn.canary, turn.canary ? "" : turn.wave}].add(turn);
  Node list = Node::list();
  for (const auto& [key, wave] : waves) {
    Node& json = list.children.emplace_back(Node::map());
    json.add("canary", Node::boolean(key.first)).add("name", textOrNull(key.second));
    for (std::size_t outcome = 0; outcome < wave.outcomes.size(); ++outcome)
      json.add(toString(static_cast<TurnOutcome>(outcome)), Node::number(wave.outcomes.at(outcome)));
    json.add("inTurn", Node::number(wave.inTurn));
    json.add("startedAt", timeOrNull(wave.startedAt)).add("endedAt", timeOrNull(wave.endedAt));
  }
  return list;
}

template <class Wanted>
Node turnsAsJson(const std::vector<TurnReport>& turns, Wanted wanted) {
  Node list = Node::list();
  for (const TurnReport& turn : turns) {
    if (!wanted(turn) || list.children.size() == kMostListedTurns) continue;
    Node& json = list.children.emplace_back(Node::map());
    json.add("node", Node::string(turn.node)).add("outcome", Node::string(toString(turn.outcome)));
    json.add("reason", textOrNull(turn.reason)).add("startedAt", timeOrNull(turn.startedAt));
    json.add("endedAt", timeOrNull(turn.endedAt)).add("deadline", timeOrNull(turn.deadline));
  }
  return list;
}

}  // namespace

model::Result<Node> rollDocument(const Sources& sources, const std::string& policy) {
  auto reading = readWorkOf(sources, policy);
  if (!reading) return reading.error();
  const plan::Work& work = reading->work;
  std::vector<TurnReport>& turns = reading->turns;
  Node json = Node::map();
  json.add("name", textOrNull(work.roll())).add("canary", Node::number(work.canary));
  json.add("soakSeconds",
           Node::number(static_cast<std::size_t>(std::chrono::ceil<std::chrono::seconds>(work.soak).count())));
  json.add("finishBy", timeOrNull(work.finishBy)).add("waves", wavesAsJson(turns));
  json.add("canaries", turnsAsJson(turns, std::mem_fn(&TurnReport::canary)))
      .add("inTurn", turnsAsJson(turns, isInTurn));
  json.add("failed", turnsAsJson(turns, [](const TurnReport& turn) { return turn.outcome == TurnOutcome::Failed; }));
  std::ranges::stable_sort(turns, {}, &TurnReport::deadline);
  json.add("notices", turnsAsJson(turns, [](const TurnReport& turn) { return turn.deadline.has_value(); }));
  auto lacking = shortWorkloadsAsJson(sources, *reading);
  json.add("shortError", textOrNull(lacking ? "" : lacking.error().message));
  return json.add("short", lacking ? std::move(*lacking) : Node::list());
}

model::Result<Node> reportDocument(const Sources& sources, const std::string& policy, bool asCsv) {
  const auto reading = readWorkOf(sources, policy);
  if (!reading) return reading.error();
  return Node::map().add("text", Node::string(reportText(*reading, asCsv)));
}

}  // namespace draino::cli::dashboard
