#include "simulation.hpp"

#include "chaos.hpp"
#include "hold_watch.hpp"
#include "mark_watch.hpp"
#include "oracle.hpp"
#include "settled.hpp"
#include "slot_watch.hpp"
#include "statuses.hpp"

namespace draino::sim {
namespace {

constexpr Duration kStormLength = 8min;
// Longer than any wait that a policy or a flag is given.
constexpr Duration kQuietLength = 3min;
// A node that flapped, or a drain that was blocked, has to sit out a longer one.
constexpr Duration kLongestSettling = 3h;
// The watchdog, Lease renewals, heartbeats and reopened watches take about half of this.
constexpr std::size_t kMostIdleTasksPerMinute = 600;

/// An admin's cordon under the old draino's annotation. Only a process that saw the uncordon before it can tell.
bool looksAdoptable(const Objects<Node>::value_type& entry) {
  const Node& node = *entry.second;
  return node.cordonedBy == "admin" && !node.record && node.annotations.contains("draino.planet.com/conditions");
}

/// Whether a new process may rightly act, as it lacks what only the leader knows or goes by another clock.
bool mayActAnew(const View& truth, const std::string& leader, bool wrongClock) {
  const auto anyPod = [&](const auto& test) {
    return std::ranges::any_of(truth.pods, [&](const auto& entry) { return test(*entry.second); });
  };
  const auto wasDenied = [&](const Pod& pod) { return truth.stage.deniedPatches.contains({leader, pod.uid}); };
  const auto cameBack = [&](const Pod& pod) {
    const Node* node = lookUp(truth.nodes, pod.node);
    return node != nullptr && pod.toleratesCordon && node->gotDuringDrain(pod);
  };
  const auto awaitsEvicted = [&](const Pod& pod) {
    const Node* node = lookUp(truth.nodes, pod.node);
    return node != nullptr && !node->record && !truth.planning(*node).empty() && truth.isShort(pod);
  };
  Tally& tally = truth.tally;
  return tally.skipIf(std::ranges::any_of(truth.nodes, looksAdoptable),
                      "restart: a cordon looks like the old draino's") ||
         tally.skipIf(anyPod(awaitsEvicted), "restart: only the leader knows which pods it has evicted") ||
         tally.skipIf(anyPod(wasDenied), "restart: the leader was denied a patch of a pod") ||
         tally.skipIf(anyPod(cameBack), "restart: a pod came back to its cordoned node") ||
         tally.skipIf(wrongClock && anyNodeIsContested(truth), "restart: a wrong clock decides between two policies");
}

bool anyDrainRetriesEachMinute(const View& truth) {
  return std::ranges::any_of(truth.nodes, [&](const auto& entry) {
    const Node& node = *entry.second;
    return node.request && node.record && node.annotations.contains("draino/drain-retry") &&
           std::ranges::any_of(truth.podsOn(node), [&](const Pod* pod) { return truth.isShort(*pod); });
  });
}

class Run {
 public:
  explicit Run(std::uint64_t seed) : stage_(seed, randomFlags) {}

  Result play() {
    replicas_.runFor(kStormLength);
    if (!stage_.result.violation) settle();
    judge(checkDrainsInUse);
    const bool goesOn =
        !stage_.result.violation && !stage_.tally().skipIf(anyDrainRetriesForEver(stage_, truth()),
                                                           "wake-up and restart: a drain or a turn may yet move on");
    if (goesOn) wakeAll();
    if (goesOn && !stage_.result.violation) restart();
    return std::move(stage_.result);
  }

 private:
  View truth() {
    const Replica* leader = replicas_.leader();
    return trueView(stage_, leader == nullptr ? 0s : leader->clockError);
  }

  void judge(const std::function<Verdict(const View&)>& check) {
    if (stage_.result.violation) return;
    const View view = truth();
    stage_.judge(check(view));
    stage_.tally().add(view.tally);
  }

  void settle() {
    chaos_.stop();
    const Instant start = stage_.now();
    Verdict unsettled = Violation{"settles", "the writes do not end, or nobody leads"};
    while (!stage_.result.violation) {
      const std::size_t tasks = replicas_.runFor(1min);
      const Replica* leader = replicas_.leader();
      // By a slow clock, windows open and pods ripen later.
      const Instant calm = start + 1min - (leader == nullptr ? 0s : std::min<Duration>(leader->clockError, 0s));
      if (leader != nullptr && stage_.now() >= std::max(calm, oracle_.lastWriteAt()) + kQuietLength) {
        stage_.tally().tested("no busy loop");
        if (tasks > kMostIdleTasksPerMinute * replicas_.all().size()) {
          stage_.judge(Violation{"no busy loop", fmt::format("{} tasks in an idle minute", tasks)});
        }
        const View view = truth();
        unsettled = checkSettled(stage_, view);
        if (!unsettled) return stage_.tally().add(view.tally);
      }
      if (stage_.now() <= start + kLongestSettling) continue;
      if (!stage_.tally().skipIf(anyDrainRetriesEachMinute(truth()), "settles: a stuck request has draino/drain-retry"))
        stage_.judge(unsettled);
      return;
    }
  }

  /// For so long, the service must touch no node or pod, and tell the tenants nothing new.
  void expectNoChange(const char* invariant, Duration length) {
    const Objects<ConfigMap> before = stage_.configMaps.all();
    const Instant start = stage_.now();
    replicas_.runFor(length);
    stage_.tally().tested(invariant);
    if (oracle_.lastActionAt() >= start) stage_.judge(Violation{invariant, "the service acts"});
    judge([&](const View& view) { return checkSameStatus(invariant, view, before); });
  }

  /// Deciding every node anew changes something only if a wake-up was missed.
  void wakeAll() {
    stage_.trace("every node is woken");
    replicas_.leader()->wakeAll();
    expectNoChange("no missed wake-up", 15s);
    judge(checkDryRuns);
  }

  /// What the leader has worked out step by step must be what a new process works out from nothing.
  void restart() {
    const Replica& leader = *replicas_.leader();
    const Duration clockError = leader.clockError;
    const View view = truth();
    const bool skipped = mayActAnew(view, leader.name, clockError != 0s);
    stage_.tally().add(view.tally);
    if (skipped) return;
    for (Replica& replica : replicas_.all()) replica.crash();
    replicas_.start(kInstallation, clockError);
    expectNoChange("same after a restart", stage_.flags.leaseDuration() + kQuietLength);
  }

  Stage stage_;
  Oracle oracle_{stage_};
  ApiServer server_{stage_, oracle_};
  Replicas replicas_{stage_, server_};
  Chaos chaos_{stage_, replicas_};
  SlotWatch slotWatch_{stage_, replicas_};
  MarkWatch markWatch_{stage_, replicas_};
  HoldWatch holdWatch_{stage_, replicas_};
};

}  // namespace

Result simulate(std::uint64_t seed) {
  return Run(seed).play();
}

}  // namespace draino::sim
