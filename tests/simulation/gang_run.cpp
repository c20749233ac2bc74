#include "simulation.hpp"

#include <algorithm>
#include <set>
#include "gang_judge.hpp"
#include "gang_pool.hpp"
#include "replicas.hpp"

namespace draino::sim {

namespace {

/// Rolls a pool while leaders die and the network fails, and in some runs while nodes and gangs fail too.
class GangRun {
 public:
  explicit GangRun(std::uint64_t seed) : stage_(seed, flagsOfGangRun) {
    Dice& dice = stage_.dice;
    stage_.trace(fmt::format("draino {}", fmt::join(commandLine(stage_.flags, kInstallation), " ")));
    stage_.weather = {dice.oneOf({0, 10, 25}), dice.oneOf<Duration>({0s, 500ms, 8s})};
    for (const Deed deed : {&GangRun::crashLeader, &GangRun::freezeLeader, &GangRun::pause}) {
      if (dice.chance(50)) deeds_.push_back(deed);
    }
    for (const Deed deed : {&GangRun::failNode, &GangRun::crashGang, &GangRun::uncordon}) {
      if (dice.chance(15)) deeds_.push_back(deed);
    }
    stage_.nodes.listeners.emplace_back([this] { stage_.after(0s, [this] { rebootMarkedNodes(); }); });
    keepRunning(dice.between(1, 2));
    strike();
  }

  Result play() {
    replicas_.runFor(kStorm);
    stage_.trace("the faults stop");
    stage_.calm = true;
    stage_.weather = {};
    for (Replica& replica : replicas_.all()) replica.spare();
    // A freeze may outlast the faults, and whoever leads after it times a stuck drain anew.
    const Instant start = std::max(stage_.now(), frozenUntil_);
    const auto isQuiet = [&] { return stage_.now() >= std::max(start, judge_.lastActionAt()) + kQuiet; };
    while (!stage_.result.violation && !isQuiet() && stage_.now() < start + kLongestRoll) replicas_.runFor(1min);
    if (!isQuiet()) stage_.judge(Violation{"a roll of gangs ends", "the writes do not end"});
    if (!stage_.result.violation) stage_.judge(judge_.checkEnd(disturbed_));
    if (!stage_.result.violation) wakeAll();
    return std::move(stage_.result);
  }

 private:
  using Deed = void (GangRun::*)();

  static constexpr Duration kStorm = 10min;
  // Longer than settleTimeout and waitForJobs.
  static constexpr Duration kQuiet = 6min;
  static constexpr Duration kLongestRoll = 3h;

  void wakeAll() {
    const Instant start = stage_.now();
    replicas_.leader()->wakeAll();
    replicas_.runFor(15s);
    if (judge_.lastActionAt() >= start) stage_.judge(Violation{"no missed wake-up", "the service acts"});
  }

  void keepRunning(int replicas) {
    if (std::ssize(replicas_.all()) < (stage_.calm ? 1 : replicas)) replicas_.start(kInstallation, 0s);
    stage_.after(stage_.dice.wait(1s, 20s), [this, replicas] { keepRunning(replicas); });
  }

  void strike() {
    if (stage_.calm || deeds_.empty()) return;
    (this->*stage_.dice.pick(deeds_))();
    stage_.after(stage_.dice.wait(1s, 3min), [this] { strike(); });
  }

  void crashLeader() {
    if (Replica* leader = replicas_.leader()) leader->crashInMidAction();
  }

  void freezeLeader() {
    Replica* leader = replicas_.leader();
    if (leader == nullptr) return;
    const Duration time = stage_.dice.wait(1s, 2min);
    frozenUntil_ = std::max(frozenUntil_, stage_.now() + time);
    leader->freeze(time);
  }

  void setPaused(bool paused) {
    stage_.trace(paused ? "paused" : "resumed");
    stage_.namespaces.change(*stage_.namespaces.find(kGangTenant),
                             [&](Namespace& ns) { ns.annotations["draino/paused"] = paused ? "true" : "false"; });
  }

  void pause() {
    setPaused(true);
    stage_.after(stage_.dice.wait(1s, 90s), [this] { setPaused(false); });
  }

  const Node& anyNode() {
    disturbed_ = true;
    return *stage_.dice.pick(stage_.nodes.all()).second;
  }

  void failNode() {
    stage_.nodes.change(anyNode(), [&](Node& node) {
      stage_.note("condition", node.name + " KernelDeadlock=True");
      node.conditions["KernelDeadlock"] = {"True", stage_.wall(), stage_.now()};
    });
  }

  void uncordon() {
    const Node& node = anyNode();
    if (!node.unschedulable || node.isActedOn()) return;
    stage_.note("manual uncordon", node.name);
    stage_.nodes.change(node, [](Node& opened) { opened.unschedulable = false; });
  }

  void crashGang() {
    if (stage_.pods.all().empty()) return;
    const Pod& pod = *stage_.dice.pick(stage_.pods.all()).second;
    Batch* batch = pool_.batchOf(pod);
    if (batch == nullptr || !pool_.isWhole(*batch)) return;
    disturbed_ = true;
    stage_.note("gang crash", pod.key());
    batch->brokenIn = stage_.latest + 1;
    batch->brokenBy.clear();
    stage_.pods.remove(pod);
  }

  void rebootMarkedNodes() {
    for (const auto& [name, node] : Objects<Node>(stage_.nodes.all())) {
      const bool asked = node->annotations.contains(kRebootMark) && node->isRepairing() &&
                         node->record->repair->bootId == std::to_string(node->boots);
      if (!asked || !node->kubeletRuns) continue;
      setRunning(name, false);
      stage_.after(stage_.dice.wait(2s, 50s), [this, own = name] { setRunning(own, true); });
    }
  }

  void setRunning(const std::string& name, bool runs) {
    stage_.trace(name + (runs ? " is back" : " goes down"));
    stage_.nodes.change(*stage_.nodes.find(name), [&](Node& node) {
      node.kubeletRuns = runs;
      node.boots += runs ? 1 : 0;
      node.conditions["Ready"] = {runs ? "True" : "Unknown", stage_.wall(), stage_.now()};
      if (runs) node.conditions.erase("KernelDeadlock");
    });
  }

  Stage stage_;
  GangPool pool_{stage_};
  GangJudge judge_{stage_, pool_};
  ApiServer server_{stage_, judge_};
  Replicas replicas_{stage_, server_};
  std::vector<Deed> deeds_;
  Instant frozenUntil_;
  bool disturbed_ = false;
};

}  // namespace

Result simulateGangs(std::uint64_t seed) {
  return GangRun(seed).play();
}

}  // namespace draino::sim
