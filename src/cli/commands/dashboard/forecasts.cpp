#include "commands/dashboard/forecasts.hpp"

#include <algorithm>

#include "cluster/ask.hpp"
#include "commands/plan/forecast_output.hpp"

namespace draino::cli::dashboard {
namespace {

constexpr std::chrono::steady_clock::duration kLeastForecastRest = std::chrono::seconds(3);
constexpr int kRestPerForecastWork = 4;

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

std::optional<model::Result<yaml::Node>> Forecasts::document(const Sources& sources) {
  if (sources.cluster() == nullptr) {
    if (auto fault = sources.whyNotToAsk()) return *fault;
    Made made{wallClock(), rollNamesByPolicy(sources)};
    auto answer = askService(sources.call, sources.source, {.id = newQuestionId()});
    if (!answer) return answer.error();
    made.rolls = std::move(answer->rolls);
    take(std::move(made));
  } else if (making_.valid()) {
    if (making_.wait_for(std::chrono::seconds(0)) == std::future_status::ready) take(making_.get());
  } else if (Clock::now() >= againAt_) {
    making_ = std::async(std::launch::async, [inputs = *sources.cluster(), names = rollNamesByPolicy(sources)] {
      const Clock::time_point started = Clock::now();
      Made made{inputs.time, names, plan::forecastRolls(inputs, {}, {})};
      made.againAt = Clock::now() + std::max(kLeastForecastRest, kRestPerForecastWork * (Clock::now() - started));
      return made;
    });
  }
  if (!last_) return std::nullopt;
  return *last_;
}

void Forecasts::take(Made made) {
  using yaml::Node;
  const std::map<std::string, std::string>& names = made.rollNames;
  std::erase_if(first_, [&](const auto& each) {
    return !names.contains(each.first) || names.at(each.first) != each.second.roll;
  });
  std::erase_if(made.rolls, [&](const plan::RollForecast& roll) { return !names.contains(roll.policy); });
  Node latest = forecastsAsJson(made.rolls);
  for (std::size_t index = 0; index < made.rolls.size(); ++index) {
    const plan::RollForecast& roll = made.rolls[index];
    Node& json = latest.children[index];
    json.add("madeAt", timeOrNull(made.at)).add("roll", textOrNull(names.at(roll.policy)));
    json.add("pace", textOrNull(paceText(roll))).add("times", Node::string(roll.times));
    if (roll.finishesAt) first_.try_emplace(roll.policy, First{names.at(roll.policy), json});
  }
  Node first = Node::list();
  for (const auto& [policy, each] : first_) first.children.push_back(each.forecast);
  last_ = Node::map().add("latest", std::move(latest)).add("first", std::move(first));
  againAt_ = made.againAt;
}

}  // namespace draino::cli::dashboard
