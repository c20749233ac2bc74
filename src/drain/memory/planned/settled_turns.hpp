// The turns that have settled and are still well, by the work that they speak for.
#pragma once

#include <map>
#include <set>
#include <string>
#include <tuple>
#include <unordered_map>
#include <vector>

#include "draino/drain/report.hpp"
#include "draino/model/time.hpp"
#include "types/topics.hpp"

namespace draino::drain {

struct SettledTurn {
  std::string policy;
  /// The startKey() of a roll, or else the policy's id. Empty if the turn only tells how long one takes.
  std::string work;
  model::WallTime wellSince;
  std::string wave;
  /// Zero if that is not known.
  model::Duration took{};

  bool operator==(const SettledTurn&) const = default;
};

/// All of it is read from the nodes and the Lease, so a canary, a wave and a soak outlast their leader.
class SettledTurns {
 public:
  /// Since when each has been well, and its wave.
  using OfWork = std::multiset<std::pair<model::WallTime, std::string>>;

  explicit SettledTurns(ChangeLog& changes) : changes_(changes) {}

  /// Replaces those of a node, or of the turn of one that is gone.
  void set(const std::string& source, std::vector<SettledTurn> fresh) {
    const auto known = bySource_.find(source);
    if (known == bySource_.end() ? fresh.empty() : known->second == fresh) return;
    for (const SettledTurn& turn : bySource_[source]) count(turn, -1);
    for (const SettledTurn& turn : fresh) count(turn, 1);
    fresh.empty() ? void(bySource_.erase(source)) : void(bySource_[source] = std::move(fresh));
    changes_.note(Topic::Kind::Limits);
    changes_.note(Topic::Kind::Failures);
  }

  const OfWork& of(const std::string& work) const {
    static const OfWork none;
    const auto found = byWork_.find(work);
    return found == byWork_.end() ? none : found->second;
  }

  /// Empty if the policy's nodes remember no turn.
  std::optional<model::Duration> meanTime(const std::string& policy) const {
    const auto found = times_.find(policy);
    return found == times_.end() ? std::nullopt : std::optional(found->second.sum / found->second.turns);
  }

 private:
  struct Total {
    model::Duration sum{};
    int turns = 0;
  };

  void count(const SettledTurn& turn, int delta) {
    changes_.note(Topic::Kind::Selection, std::string(tenantOf(turn.policy)));
    if (turn.took > model::Duration::zero()) {
      Total& total = times_[turn.policy];
      total = {total.sum + delta * turn.took, total.turns + delta};
      if (total.turns == 0) times_.erase(turn.policy);
    }
    if (turn.work.empty()) return;
    OfWork& turns = byWork_[turn.work];
    delta > 0 ? turns.emplace(turn.wellSince, turn.wave) : turns.erase(turns.find({turn.wellSince, turn.wave}));
    if (turns.empty()) byWork_.erase(turn.work);
  }

  ChangeLog& changes_;
  std::unordered_map<std::string, std::vector<SettledTurn>> bySource_;
  std::map<std::string, OfWork> byWork_;
  std::map<std::string, Total> times_;
};

}  // namespace draino::drain
