#include "draino/drain/estimate.hpp"

#include <algorithm>
#include <cmath>

namespace draino::drain {
namespace {

// Each costs a search of the policy's windows. The rest is taken to go on at the same rate.
constexpr int kMostOpenSpans = 100;
constexpr model::Duration kLongestEstimate = std::chrono::years(100);

/// Lays starts out over a policy's windows.
class Calendar {
 public:
  Calendar(const std::vector<policy::Window>& windows, model::WallTime from)
      : windows_(windows), from_(from), span_(policy::nextOpenSpan(windows, from)) {}

  /// The first moment from `time` on at which a window is open, as far as windows are searched.
  model::WallTime firstStart(model::WallTime time) {
    if (time >= span_.until && ++spans_ <= kMostOpenSpans) span_ = policy::nextOpenSpan(windows_, time);
    return std::max(time, span_.from);
  }

  /// When the last of so many starts is, if the first is at `time` or later, and they are `gap` apart.
  model::WallTime lastStart(model::WallTime time, std::int64_t starts, model::Duration gap) {
    while (true) {
      time = firstStart(time);
      if (spans_ > kMostOpenSpans) {
        const double stretch = std::chrono::duration<double>(span_.until - from_) / std::max(used_, gap);
        return time + std::chrono::ceil<model::Duration>(std::min<std::chrono::duration<double>>(
                          stretch * static_cast<double>(starts) * gap, kLongestEstimate));
      }
      const std::int64_t more = std::min(starts - 1, (span_.until - time - model::Duration(1)) / gap);
      used_ += (more + 1) * gap;
      time += more * gap;
      starts -= more + 1;
      if (starts == 0) return time;
      time += gap;
    }
  }

 private:
  const std::vector<policy::Window>& windows_;
  model::WallTime from_;
  policy::OpenSpan span_;
  int spans_ = 0;
  model::Duration used_{};
};

}  // namespace

std::size_t turnsAtOnce(const policy::Policy& policy, const policy::ClusterLimits& limits, const WorkLeft& work) {
  // The last slot of each of the cluster's limits is kept for faults.
  const auto butLast = [](std::size_t slots) { return slots > 1 ? slots - 1 : slots; };
  const std::size_t drains = limits.maxConcurrentDrains;
  const std::size_t most = std::min({policy.mostDrains(work.selectedNodes), policy.maxCordoned.of(work.selectedNodes),
                                     work.mostCordons, butLast(limits.maxCordoned.of(work.clusterNodes)),
                                     butLast(drains), policy.isPlatform() ? drains : drains - drains / 2});
  return std::max<std::size_t>(most, 1);
}

std::vector<WaveTimes> timesOfWaves(const policy::Policy& policy, const policy::ClusterLimits& limits,
                                    const WorkLeft& work) {
  const auto atOnce = static_cast<double>(turnsAtOnce(policy, limits, work));
  const model::Duration turn = std::max(work.turn, model::Duration(1));
  const model::Duration buffer = std::min<model::Duration>(policy.drainBuffer, std::chrono::years(1));
  Calendar calendar(policy.windows, work.from);
  std::vector<WaveTimes> waves;
  model::WallTime next = work.from;
  const auto takeTogether = [&](const std::string& name, bool canary, std::size_t count) {
    if (count == 0) return;
    next = calendar.firstStart(next);
    const auto nodes = static_cast<std::int64_t>(count);
    const double turns = static_cast<double>(count) * std::max(1 / atOnce, work.budgetTurnsPerNode);
    const std::int64_t rounds = std::clamp<std::int64_t>(std::llround(std::ceil(turns - 1e-6)), 1, nodes * 100);
    const model::WallTime last = (nodes - 1) * buffer > (rounds - 1) * turn ? calendar.lastStart(next, nodes, buffer)
                                                                            : calendar.lastStart(next, rounds, turn);
    const model::WallTime end = std::min(last + turn, work.from + kLongestEstimate);
    waves.push_back({name, canary, count, std::min(next, end), end});
    next = std::max(end + policy.soak, std::min(last, end) + buffer);
  };
  std::size_t canaries = work.canaries;
  std::size_t unparted = 0;
  for (const WorkLeft::Wave& wave : work.waves) {
    const std::size_t first = std::min(canaries, wave.nodes);
    canaries -= first;
    takeTogether(wave.name, true, first);
    policy.waveLabel.empty() ? void(unparted += wave.nodes - first)
                             : takeTogether(wave.name, false, wave.nodes - first);
  }
  takeTogether("", false, unparted);
  // Jobs are taken to need all their time. Their nodes wait side by side, as far as they may be cordoned.
  const std::size_t cordons = std::max<std::size_t>(
      std::min({policy.maxCordoned.of(work.selectedNodes), work.mostCordons, limits.maxCordoned.of(work.clusterNodes)}),
      1);
  if (!waves.empty())
    waves.back().until += static_cast<int>((work.nodesWithJobs + cordons - 1) / cordons) * policy.waitForJobs;
  return waves;
}

model::WallTime endOfWork(const policy::Policy& policy, const policy::ClusterLimits& limits, const WorkLeft& work) {
  const std::vector<WaveTimes> waves = timesOfWaves(policy, limits, work);
  return waves.empty() ? work.from : waves.back().until;
}

}  // namespace draino::drain
