// How far each turn of gangs has got, and which gangs have been restarted.
#pragma once

#include <map>
#include <set>
#include <string>
#include <unordered_map>
#include <vector>
#include "state/workloads/gangs.hpp"
#include "types/topics.hpp"

namespace draino::drain {

/// One node's part in a turn of gangs.
struct GangTurnPart {
  std::string turn;
  std::string node;
  /// Its action has yet to work, or the node has yet to be well.
  bool pending = false;
  bool open = false;
  /// And is not excused.
  bool failed = false;
  model::WallTime since;
  /// Its keys in `draino/done`, or with none its policy's id.
  std::vector<std::string> work;
  /// As TurnRecord has them.
  std::map<std::string, std::string> gangs;

  bool operator==(const GangTurnPart&) const = default;
};

/// All but the last evictions is read from the nodes and the Lease, and so outlasts its leader.
class GangTurns {
 public:
  struct Progress {
    bool anyPending = false;
    /// When the last of its actions worked.
    model::WallTime since;

    bool operator==(const Progress&) const = default;
  };

  struct Restarts {
    std::string name;
    /// By turn, the nodes that the gang has left.
    std::map<std::string, std::set<std::string>> turns;
    int openParts = 0;
    int failedParts = 0;
  };

  /// The group of a service that has last been evicted from.
  struct Eviction {
    std::string gang;
    model::Uid pod;
    /// Of the whole service.
    int readyBefore = 0;
    model::Instant at;
  };

  explicit GangTurns(ChangeLog& changes) : changes_(changes) {}

  /// Replaces those of a node, or of the turn of one that is gone.
  void set(const std::string& source, std::vector<GangTurnPart> fresh);
  Progress progressOf(const std::string& turn) const;
  /// By the gang's key.
  const std::map<std::string, Restarts>& restartsIn(const std::string& work) const;

  /// The watch of pods lags an eviction, and a group that is gone may not have been made again yet.
  void evictionSent(const std::string& service, Eviction eviction);
  /// Null if there is none.
  const Eviction* lastEvictionOf(const std::string& service) const;

  /// After this, only the pods and the open turns tell whether a group is down.
  static constexpr model::Duration kEvictionCountsFor = std::chrono::minutes(2);

 private:
  struct OfTurn {
    int pending = 0;
    std::multiset<model::WallTime> since;
  };

  void count(const GangTurnPart& part, int delta);

  ChangeLog& changes_;
  std::unordered_map<std::string, std::vector<GangTurnPart>> bySource_;
  std::map<std::string, OfTurn> turns_;
  std::map<std::string, std::map<std::string, Restarts>> restarts_;
  std::map<std::string, Eviction> evictions_;
};

}  // namespace draino::drain
