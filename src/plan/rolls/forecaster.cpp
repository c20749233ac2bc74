#include "rolls/forecaster.hpp"

#include <fmt/format.h>
#include <algorithm>

namespace draino::plan {
namespace {

constexpr std::size_t kMostCandidates = 3;
// A larger cluster is run once, and the gain of a limit is scaled from drain::endOfWork.
constexpr std::size_t kMostNodesToRunAgain = 300;
constexpr std::size_t kMostPodsToRunAgain = 5'000;
constexpr const char* kRaisedBudgets = "one more pod missing at once";

/// Nothing here renews a Lease, and recycling never ends.
Rules rulesOf(const Inputs& inputs, Tenants tenants) {
  Rules rules{inputs.settings, std::move(tenants)};
  rules.settings.defaults.dryRun = false;
  for (auto& [ns, tenant] : rules.tenants) {
    for (policy::Policy& policy : tenant.config.policies) {
      policy.dryRun &= !hasWorkToForecast(policy);
      policy.heartbeatTimeout.reset();
      policy.recyclePods.clear();
    }
  }
  return rules;
}

template <class AnyRules>
auto& policyIn(AnyRules& rules, const std::string& id) {
  return *std::ranges::find(rules.tenants.at(std::string(drain::tenantOf(id))).config.policies, id,
                            &policy::Policy::id);
}

/// The share of the time that raising the limit would save.
double estimatedSaving(const PaceLimit& limit, policy::Policy policy, policy::ClusterLimits limits,
                       drain::WorkLeft work) {
  const model::Duration before = drain::endOfWork(policy, limits, work) - work.from;
  if (limit.raise != nullptr) limit.raise(policy, limits);
  if (limit.why == drain::Why::Replacements) work.budgetTurnsPerNode /= 2;
  work.canaries = std::min(work.canaries, policy.canary);
  const model::Duration after = drain::endOfWork(policy, limits, work) - work.from;
  return before > after ? std::chrono::duration<double>(before - after) / before : 0;
}

std::string raisedText(const PaceLimit& limit, policy::Policy policy, policy::ClusterLimits limits) {
  return limit.raise != nullptr                  ? limit.raise(policy, limits)
         : limit.why == drain::Why::Replacements ? kRaisedBudgets
                                                 : "";
}

}  // namespace

Forecaster::Forecaster(const Inputs& inputs, Tenants tenants, const AssumedTimes& assumed, bool roomElsewhere)
    : scene_{inputs, sharedPodsOf(inputs), {inputs, assumed}, roomElsewhere},
      rules_(rulesOf(inputs, std::move(tenants))) {}

bool Forecaster::advance() {
  if (done_) return false;
  if (!run_) {
    run_.emplace(scene_, runs_ == 0 ? rules_ : raised(runs_ - 1));
    return true;
  }
  if (run_->advance()) return true;
  std::map<std::string, RollRun::Work> work = run_->finish();
  run_.reset();
  if (runs_++ == 0) {
    work_ = std::move(work);
    listCandidates();
  } else {
    for (auto& [id, candidates] : candidates_) {
      if (runs_ - 2 >= candidates.size() || !work.contains(id)) continue;
      const RollForecast& before = work_.at(id).forecast;
      const RollForecast& after = work.at(id).forecast;
      const bool comparable = after.order.size() == before.order.size();
      candidates[runs_ - 2].gain =
          comparable ? std::max(before.takes - after.takes, model::Duration()) : model::Duration();
    }
  }
  const bool large = scene_.inputs.nodes.size() > kMostNodesToRunAgain || scene_.pods.size() > kMostPodsToRunAgain;
  done_ = large || std::ranges::none_of(candidates_, [&](const auto& each) {
            return each.second.size() >= runs_ && work_.at(each.first).forecast.finishesAt;
          });
  return !done_;
}

void Forecaster::listCandidates() {
  for (const auto& [id, work] : work_) {
    std::vector<std::pair<drain::Pace, model::Duration>> waits(work.waits.begin(), work.waits.end());
    std::ranges::stable_sort(waits, std::greater(), [](const auto& each) { return each.second; });
    std::vector<Candidate>& candidates = candidates_[id];
    for (const auto& [pace, held] : waits) {
      const PaceLimit limit = limitFor(pace.why, rules_.settings.limits, scene_.inputs.nodes.size());
      auto known = std::ranges::find(candidates, limit.why, [](const Candidate& each) { return each.limit.why; });
      if (known == candidates.end()) known = candidates.insert(known, {limit});
      known->held += held;
      if (!pace.budget.empty()) known->budgets.push_back(pace);
    }
    std::ranges::stable_sort(candidates, std::greater(), &Candidate::held);
    if (candidates.size() > kMostCandidates) candidates.erase(candidates.begin() + kMostCandidates, candidates.end());
  }
}

Rules Forecaster::raised(std::size_t round) const {
  Rules rules = rules_;
  for (const auto& [id, candidates] : candidates_) {
    if (round >= candidates.size()) continue;
    const Candidate& candidate = candidates[round];
    policy::ClusterLimits limits = rules_.settings.limits;
    if (candidate.limit.raise != nullptr) candidate.limit.raise(policyIn(rules, id), limits);
    policy::ClusterLimits& shared = rules.settings.limits;
    shared.maxConcurrentDrains = std::max(shared.maxConcurrentDrains, limits.maxConcurrentDrains);
    shared.maxCordoned.amount = std::max(shared.maxCordoned.amount, limits.maxCordoned.amount);
    for (const drain::Pace& budget : candidate.budgets) rules.raisedBudgets.emplace(budget.ns, budget.budget);
  }
  return rules;
}

std::optional<std::string> Forecaster::timeoutThatHalts(const policy::Policy& policy) const {
  const policy::Action* action =
      policy.afterDrain.empty() ? nullptr : rules_.settings.action(policy.afterDrain.front());
  if (action != nullptr && scene_.times.ofAction(action->name) >= action->timeout)
    return "the timeout of the action " + action->name;
  return scene_.times.toStart({}) >= policy.settleTimeout ? std::optional<std::string>("settleTimeout") : std::nullopt;
}

std::vector<RollForecast> Forecaster::finish() {
  std::vector<RollForecast> forecasts;
  for (auto& [id, work] : work_) {
    RollForecast& forecast = forecasts.emplace_back(std::move(work.forecast));
    const policy::Policy& policy = policyIn(rules_, id);
    forecast.times = scene_.times.describe(policy);
    forecast.limitedBy = "afterDrain";
    std::vector<Candidate>& candidates = candidates_.at(id);
    if (candidates.empty()) continue;
    for (Candidate& each : candidates) {
      if (each.gain || !work.left) continue;
      work.left->turn = scene_.times.turnOf(policy);
      const double saving = estimatedSaving(each.limit, policy, rules_.settings.limits, *work.left);
      each.gain = std::chrono::floor<std::chrono::seconds>(forecast.takes * saving);
    }
    // A node may wait longest for a slot, although a later limit would take its place at once.
    const Candidate& best = *std::ranges::max_element(candidates, {}, &Candidate::gain);
    const Candidate& chosen = best.gain > forecast.takes / 10 ? best : candidates.front();
    forecast.limitedBy = chosen.budgets.empty() ? std::string(chosen.limit.name) : chosen.budgets.front().budget;
    if (!chosen.budgets.empty()) forecast.limitedIn = chosen.budgets.front().ns;
    if (chosen.limit.why == drain::Why::Halted)
      forecast.limitedBy = timeoutThatHalts(policy).value_or(forecast.limitedBy);
    if (!forecast.finishesAt) continue;
    forecast.raisedTo = raisedText(chosen.limit, policy, rules_.settings.limits);
    if (chosen.budgets.size() > 1) forecast.raisedTo += fmt::format(" under each of {} budgets", chosen.budgets.size());
    forecast.gain = chosen.gain.value_or(model::Duration());
  }
  return forecasts;
}

RollForecast estimateOf(const policy::Policy& policy, const policy::ClusterLimits& limits, const drain::WorkLeft& work,
                        model::WallTime now) {
  const model::WallTime end = std::max(drain::endOfWork(policy, limits, work), now);
  RollForecast forecast{.policy = policy.id(),
                        .takes = end - now,
                        .finishesAt = end,
                        .finishBy = policy.finishBy,
                        .limitedBy = "afterDrain",
                        .times = "a turn " + model::formatDuration(std::chrono::round<std::chrono::seconds>(work.turn)),
                        .estimated = true};
  for (const drain::WaveTimes& wave : drain::timesOfWaves(policy, limits, work)) {
    forecast.nodes += wave.nodes;
    forecast.waves.push_back(
        {wave.name, wave.canary, wave.nodes, std::max(wave.from, now) - now, std::max(wave.until, now) - now});
  }
  for (const PaceLimit& limit : paceLimits()) {
    const auto gain =
        std::chrono::floor<std::chrono::seconds>(forecast.takes * estimatedSaving(limit, policy, limits, work));
    if (gain <= forecast.gain) continue;
    forecast.gain = std::chrono::duration_cast<model::Duration>(gain);
    forecast.limitedBy = limit.name;
    forecast.raisedTo = raisedText(limit, policy, limits);
  }
  return forecast;
}

std::vector<RollForecast> forecastRolls(const Inputs& inputs, const Overrides& overrides, const AssumedTimes& assumed) {
  Tenants tenants = readTenants(inputs, overrides);
  const auto hasWork = [](const auto& each) {
    return std::ranges::any_of(each.second.config.policies, hasWorkToForecast);
  };
  if (std::ranges::none_of(tenants, hasWork)) return {};
  Forecaster forecaster(inputs, std::move(tenants), assumed);
  while (forecaster.advance()) {
  }
  return forecaster.finish();
}

}  // namespace draino::plan
