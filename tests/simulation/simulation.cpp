#include "simulation.hpp"

#include <set>

#include "chaos.hpp"
#include "settled.hpp"

namespace draino::sim {
namespace {

constexpr Duration kStormLength = 8min;
// Longer than any wait that a policy or a flag is given.
constexpr Duration kQuietLength = 3min;
// A node that flapped, or a drain that was blocked, has to sit out a longer one.
constexpr Duration kLongestSettling = 3h;
// Lease renewals, heartbeats and reopened watches take about a third of this.
constexpr std::size_t kMostIdleTasksPerMinute = 400;

/// Its pods' reasons are what a request or a placement found at the time. Pods are placed anew only when room appears.
bool tellsOfThePast(const drain::NodeReport& node) {
  const auto requestFailed = [](const drain::PodReport& pod) { return pod.reason.starts_with("cannot "); };
  return node.reason.why == drain::Why::Capacity || std::ranges::any_of(node.pods, requestFailed);
}

class Run {
 public:
  explicit Run(std::uint64_t seed) : stage_(seed) {}

  Result play() {
    replicas_.runFor(kStormLength);
    if (!stage_.result.violation) settle();
    if (!stage_.result.violation) restart();
    return std::move(stage_.result);
  }

 private:
  void settle() {
    chaos_.stop();
    const Instant start = stage_.now();
    while (!stage_.result.violation) {
      const std::size_t tasks = replicas_.runFor(1min);
      Verdict unsettled = Violation{"settles", "the writes do not end, or nobody leads"};
      const Replica* leader = replicas_.leader();
      // By a slow clock, windows open and pods ripen later.
      const Instant calm = start + 1min - (leader == nullptr ? 0s : std::min<Duration>(leader->clockError, 0s));
      if (leader != nullptr && stage_.now() >= std::max(calm, oracle_.lastWriteAt()) + kQuietLength) {
        if (tasks > kMostIdleTasksPerMinute * replicas_.all().size()) {
          stage_.judge(Violation{"no busy loop", fmt::format("{} tasks in an idle minute", tasks)});
        }
        unsettled = checkSettled(stage_, trueView(stage_, leader->clockError));
      }
      if (!unsettled) return;
      if (stage_.now() > start + kLongestSettling) stage_.judge(unsettled);
    }
  }

  /// What the leader has worked out step by step must be what a new process works out from nothing.
  void restart() {
    const std::string before = report();
    const Duration clockError = replicas_.leader()->clockError;
    const Instant start = stage_.now();
    for (Replica& replica : replicas_.all()) replica.crash();
    replicas_.start(kInstallation, clockError);
    replicas_.runFor(stage_.flags.leaseDuration() + kQuietLength);
    if (oracle_.lastActionAt() >= start) stage_.judge(Violation{"same after a restart", "the new process acts"});
    const std::string after = report();
    if (after != before)
      stage_.judge(Violation{"same after a restart", fmt::format("before:\n{}after:\n{}", before, after)});
  }

  std::string report() {
    const Replica* leader = replicas_.leader();
    if (leader == nullptr) return "nobody leads\n";
    const controller::Overview overview = leader->overview();
    const drain::ClusterReport& cluster = overview.cluster;
    std::string text = fmt::format("{} nodes, {} cordoned, {} draining, breakers [{}]\n", cluster.nodes,
                                   cluster.cordonedNodes, cluster.drainingNodes, fmt::join(cluster.trippedZones, ","));
    for (const drain::NodeReport& node : overview.nodes) {
      ++stage_.result.counts[fmt::format("settled as {}", toString(node.reason.why))];
      if (tellsOfThePast(node)) dated_.insert(node.name);
      text += fmt::format("{} {} {}: {}\n", node.name, node.policy, node.stateName(),
                          dated_.contains(node.name) ? node.reason.text : node.describe());
    }
    if (!dated_.empty()) return text;
    for (const auto& [key, configMap] : stage_.configMaps.all()) {
      text += fmt::format("{} {}\n", key, valueOf(configMap->annotations, "draino/status"));
    }
    return text;
  }

  /// The nodes whose pods are left out of the reports.
  std::set<std::string> dated_;
  Stage stage_;
  Oracle oracle_{stage_};
  ApiServer server_{stage_, oracle_};
  Replicas replicas_{stage_, server_};
  Chaos chaos_{stage_, replicas_};
};

}  // namespace

Result simulate(std::uint64_t seed) {
  return Run(seed).play();
}

}  // namespace draino::sim
