#include "rolls/tenant_forecast.hpp"

#include <algorithm>

namespace draino::plan {
namespace {

constexpr std::size_t kMostCopiedNodes = 250;
constexpr std::size_t kMostCopiedPods = 2'500;

Inputs inputsOf(drain::TenantCopy copy, policy::Settings settings) {
  const std::string ns = copy.home.name;
  settings.platform.reset();
  settings.maxAllowedNodes.clear();
  settings.limits.maxCordoned = {settings.limits.maxCordoned.of(copy.clusterNodes)};
  Inputs inputs{.settings = std::move(settings),
                .time = copy.time,
                .nodes = std::move(copy.nodes),
                .pods = std::move(copy.pods),
                .configMaps = {{ns, {.ns = ns, .rollControl = std::exchange(copy.home.rollControl, std::nullopt)}}},
                .budgets = std::move(copy.budgets),
                .handover = std::move(copy.handover),
                .deployments = std::move(copy.deployments)};
  inputs.namespaces.push_back(std::move(copy.home));
  for (const model::SupportingApi& api : model::supportingApis) inputs.supporting[api.kind];
  return inputs;
}

}  // namespace

TenantForecaster::TenantForecaster(const drain::Engine& engine, const policy::Settings& settings, const std::string& ns,
                                   drain::TenantConfig config, const AssumedTimes& assumed)
    : engine_(engine), settings_(settings), ns_(ns), assumed_(assumed) {
  std::optional<drain::TenantCopy> copy = engine.copyFor(ns, kMostCopiedNodes, kMostCopiedPods);
  if (!copy) return;
  inputs_ = inputsOf(std::move(*copy), settings);
  // The room is that of nodes and pods which the copy lacks.
  for (policy::Policy& policy : config.policies) {
    if (policy.capacityCheck == policy::CapacityCheck::Prefer) policy.capacityCheck = policy::CapacityCheck::Off;
  }
  forecaster_.emplace(inputs_, Tenants{{ns, {std::move(config)}}}, assumed, true);
}

void TenantForecaster::finish(Answer& answer) {
  if (forecaster_ && forecaster_->hasForecasts()) {
    answer.rolls = forecaster_->finish();
    // A node may have left the grant since it was copied.
    const auto isHidden = [&](const std::string& node) { return !engine_.isGranted(ns_, node); };
    for (RollForecast& roll : answer.rolls) {
      std::erase_if(roll.neverDrained, isHidden);
      answer.grantedNodes.insert(roll.neverDrained.begin(), roll.neverDrained.end());
    }
    if (!answer.rolls.empty())
      answer.notes.emplace_back("the forecast goes by this namespace's own pods, and takes it that they find room");
    return;
  }
  for (const policy::Policy& policy : engine_.configOf(ns_).policies) {
    std::optional<drain::WorkLeft> work = engine_.workLeft(policy.id());
    if (!work) continue;
    const drain::Times guess;
    if (assumed_.action) {
      work->turn =
          *assumed_.action + assumed_.podStart.value_or(guess.podStart) + assumed_.podStop.value_or(guess.podStop);
    }
    answer.rolls.push_back(estimateOf(policy, settings_.limits, *work, engine_.now()));
  }
  answer.notes.emplace_back(
      "the service bounds its work on a forecast, so it gives an estimate, for the policies in force");
}

}  // namespace draino::plan
