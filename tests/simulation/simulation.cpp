#include "simulation.hpp"

#include <set>

#include "chaos.hpp"
#include "json.hpp"
#include "settled.hpp"
#include "slot_watch.hpp"

namespace draino::sim {
namespace {

constexpr Duration kStormLength = 8min;
// Longer than any wait that a policy or a flag is given.
constexpr Duration kQuietLength = 3min;
// A node that flapped, or a drain that was blocked, has to sit out a longer one.
constexpr Duration kLongestSettling = 3h;
// The watchdog, Lease renewals, heartbeats and reopened watches take about half of this.
constexpr std::size_t kMostIdleTasksPerMinute = 600;

/// All that a leader tells of the cluster.
struct Account {
  controller::Overview overview;
  Objects<ConfigMap> configMaps;
};

/// Whether two processes may rightly give different reasons: of two limits that both hold, either may have been met
/// first, and a failed request, a placement or a timeout tells what was found at the time.
bool mayDiffer(const drain::NodeReport& old, const drain::NodeReport& fresh) {
  using drain::Why;
  const auto isCordonLimit = [](Why why) { return drain::isOfKind(why, {drain::ReasonKind::CordonLimit}); };
  // Which nodes take a dry run's slots depends on the order in which they failed.
  const auto wouldBeHeld = [](const drain::Reason& reason) {
    return reason.text.find("would be held") != std::string::npos;
  };
  const bool dryRuns = old.reason.why == Why::DryRun && fresh.reason.why == Why::DryRun;
  if (dryRuns && (wouldBeHeld(old.reason) || wouldBeHeld(fresh.reason))) return true;
  // A node that waits is not woken by a further cause to wait, such as a window that closes.
  const bool waited =
      isCordonLimit(old.reason.why) || old.reason.why == Why::LastSlot || old.reason.why == Why::Capacity;
  const bool further =
      isCordonLimit(fresh.reason.why) || fresh.reason.why == Why::Window || fresh.reason.why == Why::Halted;
  if (old.reason != fresh.reason)
    return (waited && further) || (old.reason.why == Why::Blocked && fresh.reason.why == Why::Breaker);
  const auto isOfItsTime = [](const drain::PodReport& pod) {
    return pod.reason.starts_with("cannot ") || pod.reason.starts_with("still terminating, until") ||
           pod.reason.starts_with("surge: given up");
  };
  // Only the process that saw a pod arrive knows that it came too late to be asked.
  const auto toBeAsked = [](const drain::PodReport& pod) { return pod.reason.starts_with("handshake: it is asked"); };
  if (std::ranges::count_if(fresh.pods, toBeAsked) > std::ranges::count_if(old.pods, toBeAsked)) return true;
  return old.reason.why == Why::Capacity || std::ranges::any_of(old.pods, isOfItsTime);
}

std::string lastingPartOf(const std::string& text) {
  rapidjson::Document status = parseJson(text);
  if (!status.IsObject()) return text;
  status.EraseMember("updatedAt");
  return printJson(status);
}

/// Only the process that was refused a patch, or saw a pod come back, knows of it. A new one tries again.
bool tellsOfFailedAttempt(const Objects<ConfigMap>::value_type& entry) {
  const std::string status = valueOf(entry.second->annotations, "draino/status");
  return status.find("cannot patch pods") != std::string::npos ||
         status.find("replaced an evicted pod") != std::string::npos;
}

/// Leaves out the reasons of the `excused` nodes, and so the status that repeats them.
std::string describe(const Account& account, const std::set<std::string>& excused) {
  const drain::ClusterReport& cluster = account.overview.cluster;
  std::string text = fmt::format("{} nodes, {} cordoned, {} draining, breakers [{}]\n", cluster.nodes,
                                 cluster.cordonedNodes, cluster.drainingNodes, fmt::join(cluster.trippedZones, ","));
  for (const drain::NodeReport& node : account.overview.nodes) {
    text += fmt::format("{} {} {}: {}\n", node.name, node.policy, node.stateName(),
                        excused.contains(node.name) ? "" : node.describe());
  }
  if (!excused.empty()) return text;
  for (const auto& [key, configMap] : account.configMaps) {
    text += fmt::format("{} {}\n", key, lastingPartOf(valueOf(configMap->annotations, "draino/status")));
  }
  return text;
}

Verdict checkSame(const char* invariant, const Account& old, const Account& fresh) {
  std::set<std::string> excused;
  for (const drain::NodeReport& before : old.overview.nodes) {
    for (const drain::NodeReport& after : fresh.overview.nodes) {
      if (before.name == after.name && mayDiffer(before, after)) excused.insert(before.name);
    }
  }
  const std::string before = describe(old, excused);
  const std::string after = describe(fresh, excused);
  if (before == after) return {};
  return Violation{invariant, fmt::format("before:\n{}after:\n{}", before, after)};
}

/// An admin's cordon under the old draino's annotation. Only a process that saw the uncordon before it can tell.
bool looksAdoptable(const Objects<Node>::value_type& entry) {
  const Node& node = *entry.second;
  return node.cordonedBy == "admin" && !node.record && node.annotations.contains("draino.planet.com/conditions");
}

class Run {
 public:
  explicit Run(std::uint64_t seed) : stage_(seed) {}

  Result play() {
    replicas_.runFor(kStormLength);
    if (!stage_.result.violation) settle();
    if (stage_.result.violation || anyDrainRetriesForEver(stage_, trueView(stage_, replicas_.leader()->clockError)))
      return std::move(stage_.result);
    wakeAll();
    const Duration clockError = replicas_.leader()->clockError;
    const bool mayActAnew = std::ranges::any_of(stage_.nodes.all(), looksAdoptable) ||
                            std::ranges::any_of(stage_.configMaps.all(), tellsOfFailedAttempt) ||
                            (clockError != 0s && anyNodeIsContested(trueView(stage_, clockError)));
    if (!stage_.result.violation && !mayActAnew) restart();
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

  /// Deciding every node anew changes something only if a wake-up was missed.
  void wakeAll() {
    const Account before = account();
    const Instant start = stage_.now();
    replicas_.leader()->wakeAll();
    replicas_.runFor(5s);
    if (oracle_.lastActionAt() >= start)
      stage_.judge(Violation{"no missed wake-up", "the leader acts once it is woken"});
    stage_.judge(checkSame("no missed wake-up", before, account()));
  }

  /// What the leader has worked out step by step must be what a new process works out from nothing.
  void restart() {
    const Account before = account();
    for (const drain::NodeReport& node : before.overview.nodes) {
      ++stage_.result.counts[fmt::format("settled as {}", toString(node.reason.why))];
    }
    const Duration clockError = replicas_.leader()->clockError;
    const Instant start = stage_.now();
    for (Replica& replica : replicas_.all()) replica.crash();
    replicas_.start(kInstallation, clockError);
    replicas_.runFor(stage_.flags.leaseDuration() + kQuietLength);
    if (oracle_.lastActionAt() >= start) stage_.judge(Violation{"same after a restart", "the new process acts"});
    stage_.judge(checkSame("same after a restart", before, account()));
  }

  Account account() {
    const Replica* leader = replicas_.leader();
    return {leader == nullptr ? controller::Overview{} : leader->overview(), stage_.configMaps.all()};
  }

  Stage stage_;
  Oracle oracle_{stage_};
  ApiServer server_{stage_, oracle_};
  Replicas replicas_{stage_, server_};
  Chaos chaos_{stage_, replicas_};
  SlotWatch slotWatch_{stage_, replicas_};
};

}  // namespace

Result simulate(std::uint64_t seed) {
  return Run(seed).play();
}

}  // namespace draino::sim
