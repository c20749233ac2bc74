#include "commands/dashboard/roll_documents.hpp"

#include <algorithm>
#include <array>

#include "cluster/ask.hpp"
#include "commands/dashboard/short_workloads.hpp"
#include "commands/plan/forecast_output.hpp"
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

model::Result<std::vector<plan::RollForecast>> readForecasts(const Sources& sources) {
  if (const plan::Inputs* cluster = sources.cluster()) return plan::forecastRolls(*cluster, {}, {});
  if (auto fault = sources.whyNotToAsk()) return *fault;
  auto answer = askService(sources.call, sources.source, {.id = newQuestionId()});
  if (!answer) return answer.error();
  return std::move(answer->rolls);
}

std::map<std::string, std::string> rollNamesByPolicy(const Sources& sources) {
  std::map<std::string, std::string> names;
  const auto view = sources.reading.view({.tenant = sources.call.onlyNamespace()});
  if (!view) return names;
  for (const status::Tenant& tenant : view->tenants) {
    for (const status::Policy& policy : tenant.policies) {
      if (policy.roll || policy.plannedWork) names[policy.id] = policy.roll ? policy.roll->name : "";
    }
  }
  return names;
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

model::Result<Node> Forecasts::document(const Sources& sources) {
  const model::WallTime madeAt = sources.cluster() != nullptr ? sources.cluster()->time : wallClock();
  auto rolls = readForecasts(sources);
  if (!rolls) return rolls.error();
  const std::map<std::string, std::string> names = rollNamesByPolicy(sources);
  std::erase_if(first_, [&](const auto& each) {
    return !names.contains(each.first) || names.at(each.first) != each.second.roll;
  });
  std::erase_if(*rolls, [&](const plan::RollForecast& roll) { return !names.contains(roll.policy); });
  Node latest = forecastsAsJson(*rolls);
  for (std::size_t index = 0; index < rolls->size(); ++index) {
    const plan::RollForecast& roll = (*rolls)[index];
    Node& json = latest.children[index];
    json.add("madeAt", timeOrNull(madeAt)).add("roll", textOrNull(names.at(roll.policy)));
    json.add("pace", textOrNull(paceText(roll))).add("times", Node::string(roll.times));
    if (roll.finishesAt) first_.try_emplace(roll.policy, First{names.at(roll.policy), json});
  }
  Node first = Node::list();
  for (const auto& [policy, each] : first_) first.children.push_back(each.forecast);
  return Node::map().add("latest", std::move(latest)).add("first", std::move(first));
}

}  // namespace draino::cli::dashboard
