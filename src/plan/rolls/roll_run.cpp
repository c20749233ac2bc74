#include "rolls/roll_run.hpp"

#include "rolls/extrapolation.hpp"

#include <algorithm>

namespace draino::plan {
namespace {

// Every window has opened within that time.
constexpr model::Duration kLongestWait = std::chrono::days(8);
// Nodes that come due again and again keep the engine busy for ever.
constexpr std::size_t kMostStepsWithoutProgress = 50'000;
// Asking for a pace costs a decision, so a large run asks only at some of its steps.
constexpr std::size_t kNodesPerSample = 250;
constexpr std::size_t kPoliciesPerSample = 4;
// A few seconds of a core. A turn costs as much as three evictions.
constexpr std::size_t kMostEvictionsToSimulate = 10'000;
constexpr std::size_t kEvictionsPerTurn = 3;
// All gangs are planned anew several times in each turn.
constexpr std::size_t kGangNodesPerEviction = 16;

std::optional<drain::Pace> whatKept(const model::Node& node) {
  for (const model::TurnRecord& turn : node.maintenance.turns) {
    if (turn.stage != model::TurnStage::Postponed || turn.pods.empty()) continue;
    const model::TurnPod& pod = turn.pods.front();
    return pod.budget.empty() ? drain::Pace{drain::Why::Postponed}
                              : drain::Pace{drain::Why::Replacements, pod.budget, pod.ns};
  }
  return std::nullopt;
}

/// Where the run was cut short, each gang that only waits has its restart to come.
std::vector<drain::GangReport> gangsAtEnd(std::vector<drain::GangReport> gangs, const RollForecast& forecast) {
  using namespace drain::gang_states;
  for (drain::GangReport& gang : gangs) {
    if (!forecast.estimated || gang.state == kHeld || gang.state == kFailed ||
        std::ranges::binary_search(forecast.neverDrained, gang.nodes.front()))
      continue;
    gang.restarts += gang.state == kWaiting || gang.state == kCordoned ? 1 : 0;
    gang.state = kDone;
    gang.reason.clear();
  }
  return gangs;
}

void append(std::vector<WaveForecast>& waves, const WaveForecast& next) {
  if (waves.empty() || waves.back().name != next.name || waves.back().canary != next.canary)
    return waves.push_back(next);
  waves.back().nodes += next.nodes;
  waves.back().until = std::max(waves.back().until, next.until);
}

}  // namespace

std::vector<WaveForecast> atMost(std::vector<WaveForecast> waves, std::size_t most) {
  if (waves.size() <= most) return waves;
  WaveForecast& last = waves.at(most - 1);
  last.name = std::to_string(waves.size() - most + 1) + " more waves";
  for (const WaveForecast& wave : std::span(waves).subspan(most)) {
    last.nodes += wave.nodes;
    last.until = std::max(last.until, wave.until);
  }
  waves.resize(most);
  return waves;
}

bool RollRun::advance() {
  const bool acted = cluster_.act();
  if (++stepsSinceProgress_ > kMostStepsWithoutProgress + due_.size()) return false;
  if (acted) return true;
  if (!std::exchange(begun_, true)) findWork();
  noteEndedTurns();
  const std::optional<model::Instant> next = cluster_.next();
  if (due_.empty() || !next || *next > lastProgress_ + patience_) return false;
  cutShort_ =
      turnsHad_ > 0 && cluster_.evictions() + (kEvictionsPerTurn + gangNodes_ / kGangNodesPerEviction) * turnsHad_ >
                           kMostEvictionsToSimulate;
  if (cutShort_) return false;
  noteWaits(*next - cluster_.now().steady);
  cluster_.moveTo(*next);
  return true;
}

void RollRun::findWork() {
  const drain::Engine& engine = cluster_.engine();
  for (drain::NodeReport& report : engine.nodeReports()) {
    report.triggered.push_back(report.policy);
    for (const std::string& id : report.triggered) {
      const policy::Policy* policy = cluster_.policyNamed(id);
      const auto turn =
          policy == nullptr ? std::nullopt : engine.turnReport(id, report.name, drain::Preview::Reader::Admin);
      if (!turn || turn->outcome != drain::TurnOutcome::Waiting || !due_[report.name].insert(id).second) continue;
      const auto [work, added] = work_.try_emplace(id, Work{{.policy = id, .finishBy = policy->finishBy}});
      if (added) work->second.left = engine.workLeft(id);
      ++work->second.forecast.nodes;
      patience_ = std::max(patience_, kLongestWait + policy->soak + policy->drainBuffer +
                                          std::max(policy->waitForJobs, rules_.settings.finishLimit));
    }
  }
  for (const auto& [id, work] : work_) {
    for (const drain::GangReport& gang : engine.gangsOf(id)) gangNodes_ += gang.nodeCount;
  }
  lastProgress_ = start_.steady;
  sampleEvery_ = (due_.size() / kNodesPerSample + work_.size() / kPoliciesPerSample) | 1U;
}

void RollRun::noteEndedTurns() {
  const drain::Engine& engine = cluster_.engine();
  for (const std::string& node : cluster_.takeEnded()) {
    const auto due = due_.find(node);
    if (due == due_.end()) continue;
    std::erase_if(due->second, [&](const std::string& id) {
      const auto report = engine.turnReport(id, node, drain::Preview::Reader::Admin);
      if (!report || report->outcome != drain::TurnOutcome::Done) return false;
      const model::WallTime began = std::max(report->startedAt.value_or(cluster_.now().wall), start_.wall);
      const model::Turns& turns = engine.node(node)->maintenance.turns;
      const auto turn = std::ranges::find(turns, report->startedAt, &model::TurnRecord::startedAt);
      const bool canary = turn != turns.end() && turn->canary;
      work_.at(id).turns[{began, node}] = {cluster_.policyNamed(id)->waveOf(engine.node(node)->labels), canary, 1,
                                           began - start_.wall, cluster_.now().wall - start_.wall};
      turnsHad_ += canary ? 0 : 1;
      lastProgress_ = cluster_.now().steady;
      stepsSinceProgress_ = 0;
      return true;
    });
    if (due->second.empty() || engine.node(node)->ignored) {
      for (const std::string& id : due->second) work_.at(id).forecast.neverDrained.push_back(node);
      due_.erase(due);
    }
  }
}

void RollRun::noteWaits(model::Duration wait) {
  if (waits_++ % sampleEvery_ != 0) return;
  for (auto& [id, work] : work_) {
    if (const std::optional<drain::Pace> pace = cluster_.engine().paceOf(id)) work.waits[*pace] += wait;
  }
}

void RollRun::extrapolate() {
  const drain::Engine& engine = cluster_.engine();
  std::map<std::string, std::vector<std::string>> left;
  for (const auto& [name, policies] : due_) {
    const model::Node& node = *engine.node(name);
    for (const model::TurnRecord& turn : node.maintenance.turns) {
      if (turn.isOpen() && policies.contains(turn.policy)) left[turn.policy].push_back(name);
    }
  }
  std::vector<Unfinished> unfinished;
  for (auto& [id, work] : work_) {
    std::ranges::copy(engine.waitingIn(id), std::back_inserter(left[id]));
    std::erase_if(left[id], [&, &policy = id](const auto& node) { return due_[node].erase(policy) == 0; });
    const std::optional<drain::WorkLeft> rest = engine.workLeft(id);
    if (left[id].empty() || !rest) continue;
    Unfinished& each = unfinished.emplace_back(Unfinished{cluster_.policyNamed(id), *rest});
    each.left.turn = scene_.times.turnOf(*each.policy);
    for (const auto& [start, turn] : work.turns) each.turns.push_back(turn);
  }
  extrapolateWaves(unfinished, rules_.settings.limits, start_.wall, cluster_.now().wall);
  for (Unfinished& each : unfinished) {
    Work& work = work_.at(each.policy->id());
    work.later = std::move(each.later);
    work.forecast.order = std::move(left.at(each.policy->id()));
    work.forecast.estimated = true;
  }
}

std::map<std::string, RollRun::Work> RollRun::finish() {
  if (cutShort_) extrapolate();
  for (const auto& [node, policies] : due_) {
    for (const std::string& id : policies) work_.at(id).forecast.neverDrained.push_back(node);
  }
  for (auto& [id, work] : work_) {
    RollForecast& forecast = work.forecast;
    std::ranges::sort(forecast.neverDrained);
    const std::vector<std::string> later = std::exchange(forecast.order, {});
    for (const auto& [start, turn] : work.turns) {
      forecast.order.push_back(start.second);
      append(forecast.waves, turn);
    }
    forecast.order.insert(forecast.order.end(), later.begin(), later.end());
    for (const WaveForecast& wave : work.later) append(forecast.waves, wave);
    for (const WaveForecast& wave : forecast.waves) {
      forecast.takes = std::max(forecast.takes, wave.until);
      forecast.finishesAt = start_.wall + forecast.takes;
    }
    forecast.gangs = gangsAtEnd(cluster_.engine().gangsOf(id), forecast);
    // What holds the work for good sets its pace, although no time passes.
    std::optional<drain::Pace> pace = cluster_.engine().paceOf(id);
    if (!pace && !forecast.neverDrained.empty())
      pace = whatKept(*cluster_.engine().node(forecast.neverDrained.front()));
    if (pace && !forecast.finishesAt) work.waits = {{*pace, model::Duration(1)}};
  }
  return std::move(work_);
}

}  // namespace draino::plan
