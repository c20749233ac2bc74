// Judges what follows a turn. It keeps its own memory of each, and takes no word of the service's for it.
#pragma once

#include <map>
#include <set>
#include <string>

#include "contract.hpp"

namespace draino::sim {

class TurnJudge {
 public:
  explicit TurnJudge(Stage& stage) : stage_(stage) {}

  Verdict check(const View& view, const Sender& sender, const Node& before, const Node& after, bool straggler) const;

  /// Each is called just before the server stores the change.
  void nodePatched(const View& view, const Sender& sender, const Node& before, const Node& after);
  void nodeDeleted(const Node& node);

  /// Whether a patch that settles the turn would pass.
  bool isWell(const View& view, const Sender& sender, const Node& node, const Turn& turn) const;

 private:
  /// One cordon of a node for planned work.
  struct Seen {
    Turn turn;
    std::string node;
    Version beganIn = 0;
    /// The version of the nodes that its writer knew.
    Version nodesSeen = 0;
    /// How many pods each workload with one on the node had had Ready for some time, as the drain began.
    std::map<std::string, int> workloads;
    /// The same for the DaemonSets, as the action began.
    std::set<std::string> daemonSets;
    /// The rest is about its last action, and zero if that was withdrawn.
    Version actedIn = 0;
    int boots = 0;
    bool wasWell = false;
    Version workedIn = 0;
    Version deletedIn = 0;
  };

  const Seen* find(const Node& node, WallTime startedAt) const;
  /// Whether a person has uncordoned the node, released it or asked for it since.
  bool wasAttendedTo(const std::string& node, Version since) const;

  Verdict checkDue(const View& view, const Policy& policy, const Node& node, const Record& record) const;
  Verdict checkHarm(const View& view, const Sender& sender, const Policy& policy, const Node& node) const;
  Verdict checkBack(const View& view, const Node& node, const Seen& seen) const;
  Verdict checkWorkloads(const View& view, const Sender& sender, const Seen& seen) const;
  Verdict checkFailuresStay(const View& view, const Node& before, const Node& after) const;
  Verdict checkQuarantineStays(const View& view, const Node& before, const Node& after) const;

  Stage& stage_;
  /// By the node's UID and the time of the cordon.
  std::map<std::pair<std::string, WallTime>, Seen> seen_;
  /// By node, when its record began.
  std::map<std::string, Version> takenIn_;
};

}  // namespace draino::sim
