#include "simulation.hpp"

#include <doctest/doctest.h>

#include <cstdlib>

namespace draino::sim {
namespace {

constexpr std::uint64_t kDefaultSeeds = 100;
constexpr std::uint64_t kMostSeeds = 1000;

using Play = Result (*)(std::uint64_t);
constexpr std::array<Play, 2> kRuns{simulate, simulateGangs};

/// What so many seeds must have met or done, or they prove little.
constexpr std::array kMustHappen{"410",
                                 "429",
                                 "5xx",
                                 "5xx after the write",
                                 "Deployment deletion",
                                 "SIGTERM",
                                 "action",
                                 "action on a dead node",
                                 "answer",
                                 "attach",
                                 "bad policy edit",
                                 "bad patch",
                                 "action withdrawn",
                                 "damaged handover",
                                 "forged draino/roll-control",
                                 "lost Lease",
                                 "lost copy of the handover",
                                 "moved policy",
                                 "no replacement",
                                 "renamed policy",
                                 "resume after a failure",
                                 "roll pause",
                                 "turn failed for action-failed",
                                 "turn failed for daemonset-not-ready",
                                 "turn failed for node-unwell",
                                 "turn failed for still-outdated",
                                 "turn failed for workload-not-ready",
                                 "turn postponed",
                                 "breaker tripped",
                                 "conflict",
                                 "cordon",
                                 "crash",
                                 "cut watch",
                                 "damaged draino/done",
                                 "dead watch",
                                 "delayed request",
                                 "detach",
                                 "drain under require",
                                 "draino/ignore",
                                 "draino/paused",
                                 "draino/release",
                                 "draino/request",
                                 "eviction",
                                 "eviction after a surge",
                                 "eviction after an answer",
                                 "eviction past --protection-limit",
                                 "eviction with no answer",
                                 "extra pod dropped",
                                 "flapping",
                                 "force deletion",
                                 "forged annotation",
                                 "freeze",
                                 "gang crash",
                                 "gang held",
                                 "gang restarted by a fault",
                                 "job ended on a cordoned node",
                                 "grant edit",
                                 "lagging watch",
                                 "late pod",
                                 "later page",
                                 "lost reply",
                                 "manual cordon",
                                 "manual uncordon",
                                 "mute connection",
                                 "mute watch",
                                 "new leader",
                                 "no return",
                                 "node deleted by an action",
                                 "node deletion",
                                 "old draino's cordon",
                                 "pod conflict",
                                 "pod patch denied",
                                 "policy deletion",
                                 "recycling",
                                 "refused by budget",
                                 "remediation deleted",
                                 "remediation made",
                                 "remediation timed out",
                                 "removed annotation",
                                 "repaired",
                                 "repaired in a roll",
                                 "repeated request",
                                 "replacements never ready",
                                 "request",
                                 "request taken back",
                                 "restore of etcd",
                                 "rival installation",
                                 "rival leader",
                                 "rollout",
                                 "scaling",
                                 "Alertmanager away",
                                 "afterDrain for a drained node",
                                 "alert",
                                 "drain for a tenant's request",
                                 "drain for condition",
                                 "drain for maxNodeAge",
                                 "drain for notice",
                                 "drain for outdated",
                                 "drain for request",
                                 "drain for roll",
                                 "planned drain of a taken node",
                                 "tenant's command",
                                 "then for a drained node",
                                 "slot given up",
                                 "state blocked",
                                 "state drained",
                                 "state incomplete",
                                 "state overridden",
                                 "status",
                                 "status with pods",
                                 "stuck loop",
                                 "surge on a cordon",
                                 "tainted",
                                 "uncordon",
                                 "unreadable kind",
                                 "wrong clock"};

/// From DRAINO_SEEDS, which is `N` or `FIRST-LAST`.
std::pair<std::uint64_t, std::uint64_t> chosenSeeds() {
  const char* chosen = std::getenv("DRAINO_SEEDS");
  if (chosen == nullptr) return {1, kDefaultSeeds};
  const std::string text = chosen;
  return {std::stoull(text), std::stoull(text.substr(text.find('-') + 1))};
}

/// With DRAINO_ONLY_GANGS set, only the second.
std::span<const Play> chosenRuns() {
  return std::span(kRuns).subspan(std::getenv("DRAINO_ONLY_GANGS") == nullptr ? 0 : 1);
}

using Counts = std::map<std::string, std::size_t>;

void print(const char* title, const Counts& counts) {
  if (!counts.empty()) fmt::print("{}:\n", title);
  for (const auto& [what, count] : counts) fmt::print("{:>9} {}\n", count, what);
}

TEST_CASE("every seed keeps the invariants, and settles once the faults stop") {
  const auto [first, last] = chosenSeeds();
  REQUIRE(first <= last);
  Counts counts;
  Counts broken;
  Tally tally;
  // Which seeds have the rarest happenings depends on the compiler, so the default run goes on until it has had each.
  const bool chosen = std::getenv("DRAINO_SEEDS") != nullptr;
  const auto hadAll = [&] {
    return std::ranges::all_of(kMustHappen, [&](const char* what) { return counts[what] > 0; }) &&
           std::ranges::all_of(kInvariants, [&](const char* invariant) { return tally.tests[invariant] > 0; });
  };
  for (std::uint64_t seed = first; seed <= last || (!chosen && seed <= kMostSeeds && !hadAll()); ++seed) {
    CAPTURE(seed);
    for (const auto play : chosenRuns()) {
      const Result result = play(seed);
      for (const auto& [what, count] : result.counts) counts[what] += count;
      tally.add(result.tally);
      if (first == last) fmt::print("{}\n", fmt::join(result.trace, "\n"));
      if (!result.violation) continue;
      ++broken[result.violation->invariant];
      const std::size_t shown = first == last ? 0 : std::min<std::size_t>(result.trace.size(), 15);
      FAIL_CHECK(fmt::format("seed {0} breaks \"{1}\"; DRAINO_SEEDS={0} prints its whole trace, which ends:\n{2}", seed,
                             result.violation->invariant, fmt::join(std::span(result.trace).last(shown), "\n")));
    }
  }
  if (last - first + 1 < kDefaultSeeds) return;
  for (const char* invariant : kInvariants) tally.tests.try_emplace(invariant);
  print("What happened", counts);
  print("How often each invariant was put to the test", tally.tests);
  print("Checks that were skipped", tally.skips);
  print("Seeds that broke an invariant", broken);
  CHECK_MESSAGE(tally.tests.size() == kInvariants.size(), "an invariant is counted that kInvariants does not name");
  if ((chosen && last - first + 1 < kMostSeeds) || chosenRuns().size() < kRuns.size()) return;
  for (const std::string what : kMustHappen) CHECK_MESSAGE(counts[what] > 0, what);
  for (const std::string invariant : kInvariants)
    CHECK_MESSAGE(tally.tests[invariant] > 0, (invariant + " was never put to the test"));
}

TEST_CASE("a seed replays exactly, and another gives another run") {
  std::map<Play, std::vector<std::string>> previous;
  for (const std::uint64_t seed : {1U, 2U, 3U}) {
    for (const auto play : kRuns) {
      const Result result = play(seed);
      CHECK((result.trace == play(seed).trace));
      CHECK((result.trace != previous[play]));
      previous[play] = result.trace;
    }
  }
}

}  // namespace
}  // namespace draino::sim
