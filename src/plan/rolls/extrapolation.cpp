#include "rolls/extrapolation.hpp"

#include <algorithm>

namespace draino::plan {
namespace {

/// How many turns ran side by side, while any did. Zero if that is not known.
double meanAtOnce(const std::vector<WaveForecast>& turns, model::Duration until) {
  model::Duration sum{};
  model::Duration busy{};
  model::Duration covered{};
  for (const WaveForecast& turn : turns) {
    const model::Duration end = std::min(turn.until, until);
    if (turn.canary || end <= turn.from) continue;
    sum += end - turn.from;
    busy += std::max(end, covered) - std::max(turn.from, covered);
    covered = std::max(covered, end);
  }
  return busy > model::Duration::zero() ? std::chrono::duration<double>(sum) / busy : 0;
}

void learnPace(Unfinished& work, const policy::ClusterLimits& limits, model::Duration elapsed) {
  std::erase_if(work.left.waves, std::mem_fn(&drain::WorkLeft::Wave::held));
  if (work.turns.empty()) return;
  const auto lengthOf = [](const WaveForecast& turn) { return turn.until - turn.from; };
  std::vector<model::Duration> lengths;
  std::ranges::transform(work.turns, std::back_inserter(lengths), lengthOf);
  std::ranges::sort(lengths);
  // Such a turn has waited for its next window, and the estimate goes by the windows itself.
  if (!work.policy->windows.empty())
    std::erase_if(work.turns, [&](const auto& turn) { return lengthOf(turn) > 3 * lengths[(lengths.size() - 1) / 2]; });
  model::Duration sum{};
  model::Duration longest{};
  for (const WaveForecast& turn : work.turns) {
    sum += lengthOf(turn);
    longest = std::max(longest, lengthOf(turn));
  }
  work.left.turn = sum / work.turns.size();
  // Turns that began later may still be open, and would be missed.
  const double atOnce = meanAtOnce(work.turns, elapsed - longest);
  const bool isSpaced = work.policy->drainBuffer * drain::turnsAtOnce(*work.policy, limits, work.left) > work.left.turn;
  if (atOnce > 0 && !isSpaced) work.left.budgetTurnsPerNode = 1 / atOnce;
}

std::size_t nodesIn(const drain::WorkLeft& work) {
  std::size_t nodes = 0;
  for (const drain::WorkLeft::Wave& wave : work.waves) nodes += wave.nodes;
  return nodes;
}

}  // namespace

void extrapolateWaves(std::vector<Unfinished>& work, const policy::ClusterLimits& limits, model::WallTime start,
                      model::WallTime now) {
  std::vector<std::pair<std::size_t, model::Duration>> sizes;
  for (Unfinished& each : work) {
    learnPace(each, limits, now - start);
    sizes.emplace_back(nodesIn(each.left), each.left.turn);
  }
  for (Unfinished& each : work) {
    // Tenants take fair turns at the cluster's slots, of which the last is kept for faults.
    const std::size_t own = nodesIn(each.left);
    model::Duration inSlots{};
    for (const auto& [nodes, turn] : sizes) inSlots += std::min(nodes, own) * turn;
    const std::size_t slots = std::min(limits.maxConcurrentDrains, limits.maxCordoned.of(each.left.clusterNodes));
    const model::Duration shared = inSlots / std::max<std::size_t>(slots - std::min<std::size_t>(slots, 1), 1);

    const std::vector<drain::WaveTimes> waves = drain::timesOfWaves(*each.policy, limits, each.left);
    if (waves.empty()) continue;
    const model::WallTime from = std::min(each.left.from, now);
    const double stretch = std::max(std::chrono::duration<double>(shared) / (waves.back().until - from), 1.0);
    const auto sinceStart = [&](model::WallTime time) {
      return from - start + std::chrono::round<model::Duration>((time - from) * stretch);
    };
    for (const drain::WaveTimes& wave : waves)
      each.later.push_back({wave.name, wave.canary, wave.nodes, sinceStart(wave.from), sinceStart(wave.until)});
  }
}

}  // namespace draino::plan
