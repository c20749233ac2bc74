#include "rolls/known_times.hpp"

#include <fmt/format.h>
#include <algorithm>
#include <array>

#include "draino/model/text.hpp"

namespace draino::plan {
namespace {

using Samples = std::vector<model::Duration>;

// A pod that took longer has more likely been not Ready since it started.
constexpr model::Duration kLongestPodStart = std::chrono::minutes(10);
constexpr model::Duration kLongestAssumedTime = std::chrono::days(1);

/// With 2 parts, the median.
std::optional<model::Duration> firstQuantile(Samples samples, std::size_t parts) {
  if (samples.empty()) return std::nullopt;
  std::ranges::sort(samples);
  return std::clamp<model::Duration>(samples[(samples.size() - 1) / parts], {}, kLongestAssumedTime);
}

std::optional<model::Duration> lastStartOf(const model::Pod& pod) {
  if (!pod.ready || !pod.startedAt) return std::nullopt;
  const model::Duration took = pod.readySince - *pod.startedAt;
  return took >= model::Duration::zero() && took <= kLongestPodStart ? std::optional(took) : std::nullopt;
}

std::string firstActionOf(const policy::Policy& policy) {
  return policy.afterDrain.empty() ? "" : policy.afterDrain.front();
}

std::string lastOf(const std::vector<std::string>& actions) {
  return actions.empty() ? "" : actions.back();
}

}  // namespace

model::Result<AssumedTimes> parseAssumedTimes(std::string_view text) {
  using Part = std::pair<std::string_view, std::optional<model::Duration> AssumedTimes::*>;
  constexpr auto kParts = std::to_array<Part>(
      {{"action", &AssumedTimes::action}, {"podstart", &AssumedTimes::podStart}, {"podstop", &AssumedTimes::podStop}});
  AssumedTimes assumed;
  for (const std::string_view item : model::split(text, ',')) {
    if (model::trim(item).empty()) continue;
    const std::size_t equals = item.find('=');
    const auto* part = std::ranges::find(kParts, model::lowerCase(model::trim(item.substr(0, equals))), &Part::first);
    if (part == kParts.end() || equals == std::string_view::npos)
      return model::Error{model::quote(item) + " is not action=TIME, podStart=TIME or podStop=TIME"};
    const auto time = model::parseDuration(item.substr(equals + 1));
    if (!time) return time.error();
    if (*time > kLongestAssumedTime) return model::Error{model::quote(item) + " is longer than 1d"};
    assumed.*part->second = *time;
  }
  return assumed;
}

KnownTimes::KnownTimes(const Inputs& inputs, const AssumedTimes& assumed) : assumed_(assumed) {
  std::map<std::string, Samples> ofTurns;
  std::map<std::string, Samples> ofCordons;
  Samples drains;
  const auto add = [&](const model::TurnRecord& turn) {
    if (turn.stage != model::TurnStage::Done || !turn.drainedAt || !turn.workedAt) return;
    ofTurns[lastOf(turn.actions)].push_back(*turn.workedAt - *turn.drainedAt);
    if (turn.podsMoved > 0) drains.push_back(*turn.drainedAt - turn.startedAt);
  };
  for (const model::StoredTurn& stored : inputs.handover.turns) add(stored.turn);
  for (const model::Node& node : inputs.nodes) {
    std::ranges::for_each(node.maintenance.turns, add);
    for (const model::PastCordon& past : node.maintenance.history) {
      if (past.ended == model::endings::kRepaired) ofCordons[lastOf(past.actions)].push_back(past.lasted);
    }
  }
  // A longer drain has also waited for its budgets, which the forecast does by itself.
  podStop_ = firstQuantile(std::move(drains), 4);
  ofTurns.merge(ofCordons);
  for (auto& [name, samples] : ofTurns) actions_[name] = firstQuantile(std::move(samples), 2).value();
  Samples starts;
  for (const model::Pod& pod : inputs.pods) {
    if (const std::optional<model::Duration> took = lastStartOf(pod)) starts.push_back(*took);
  }
  podStart_ = firstQuantile(std::move(starts), 2);
}

model::Duration KnownTimes::ofAction(const std::string& name) const {
  return assumed_.action.value_or(actions_.contains(name) ? actions_.at(name) : drain::Times().action);
}

model::Duration KnownTimes::toStart(const model::Pod& pod) const {
  return assumed_.podStart.value_or(lastStartOf(pod).value_or(podStart_.value_or(drain::Times().podStart)));
}

model::Duration KnownTimes::toStop() const {
  return assumed_.podStop.value_or(podStop_.value_or(drain::Times().podStop));
}

model::Duration KnownTimes::turnOf(const policy::Policy& policy) const {
  return toStop() + ofAction(firstActionOf(policy));
}

std::string KnownTimes::describe(const policy::Policy& policy) const {
  const auto part = [](std::string_view name, model::Duration time, bool assumed, bool known) {
    if (!assumed) time = std::chrono::round<std::chrono::seconds>(time);
    return fmt::format("{} {} ({})", name, model::formatDuration(time),
                       assumed ? "assumed"
                       : known ? "from history"
                               : "a guess");
  };
  const std::string action = firstActionOf(policy);
  return fmt::format("{}, {}, {}",
                     part("action", ofAction(action), assumed_.action.has_value(), actions_.contains(action)),
                     part("podStart", toStart({}), assumed_.podStart.has_value(), podStart_.has_value()),
                     part("podStop", toStop(), assumed_.podStop.has_value(), podStop_.has_value()));
}

}  // namespace draino::plan
