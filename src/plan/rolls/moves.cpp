#include "draino/plan/moves.hpp"

#include <algorithm>

#include "offline_run.hpp"

namespace draino::plan {

const MoveFinder::Schedule& MoveFinder::scheduleOf(const std::string& policy) {
  const auto [entry, added] = schedules_.try_emplace(policy);
  Schedule& schedule = entry->second;
  if (!added) return schedule;
  for (policy::Policy& each : engine_.configOf(std::string(drain::tenantOf(policy))).policies) {
    if (each.id() == policy) schedule.policy = std::move(each);
  }
  const std::optional<drain::WorkLeft> left = engine_.workLeft(policy);
  if (!schedule.policy || !left || !engine_.workDetails(policy, drain::Preview::Reader::Admin).report.finishesAt)
    return schedule;
  schedule.waves = drain::timesOfWaves(*schedule.policy, limits_, *left);
  for (std::string& node : engine_.waitingIn(policy)) schedule.places.emplace(std::move(node), schedule.places.size());
  for (const drain::GangReport& gang : engine_.gangsOf(policy))
    schedule.gangNodes.insert(gang.nodes.begin(), gang.nodes.end());
  return schedule;
}

std::optional<Move> MoveFinder::moveOf(const std::string& node) {
  if (!engine_.runsPodOf(ns_, node)) return std::nullopt;
  const std::optional<drain::NodeReport> report = engine_.nodeReport(node);
  if (!report) return std::nullopt;
  const drain::Why why = report->reason.why;
  const bool begun = drain::isOfKind(why, {drain::ReasonKind::Drain});
  if (!begun && !drain::isWaiting(why) && why != drain::Why::Writing) return std::nullopt;
  const Schedule& schedule = scheduleOf(report->policy);
  if (schedule.policy && schedule.policy->skipDrain) return std::nullopt;
  Move move{node, begun || report->state.has_value()};
  const auto place = schedule.places.find(node);
  if (move.begun || !schedule.policy || place == schedule.places.end()) return move;

  const std::string name = schedule.policy->waveOf(engine_.node(node)->labels);
  for (const drain::WaveTimes& wave : schedule.waves) {
    if (wave.canary ? place->second >= wave.nodes : wave.name != name) continue;
    move.from = std::min(move.from.value_or(wave.from), wave.from);
    move.until = std::max(move.until.value_or(wave.until), wave.until);
  }
  // Gangs and jobs go after other nodes, whatever their wave.
  if (move.until && (why == drain::Why::GoesLater || schedule.gangNodes.contains(node)))
    move.until = schedule.waves.back().until;
  return move;
}

std::vector<Move> findMoves(const Inputs& inputs, const std::string& ns) {
  OfflineRun run(inputs, {}, false);
  run.decide();
  MoveFinder finder(run.engine(), inputs.settings.limits, ns);
  std::vector<Move> moves;
  for (const model::Node& node : inputs.nodes) {
    if (std::optional<Move> move = finder.moveOf(node.name)) moves.push_back(std::move(*move));
  }
  return moves;
}

}  // namespace draino::plan
