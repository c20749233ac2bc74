// Judges the start of a turn by the canary, the waves, their soaks and `after`.
#pragma once

#include <functional>
#include <map>
#include <vector>

#include "holds.hpp"

namespace draino::sim {

/// Whether the node surely has a turn of the policy's planned work.
bool isOutFor(const View& view, const Policy& policy, const Node& node);

/// All of these that may hold the node.
void addWaveHolds(const View& view, const Policy& policy, const Node& node, Holds& holds);

class WaveJudge {
 public:
  explicit WaveJudge(Stage& stage) : stage_(stage) {}

  /// `taken` is the node with its new record, and `out` are the others that the writer must know to have a turn.
  /// `isWell` says whether a node's turn has all that it needs to settle.
  Verdict check(const View& view, const Policy& policy, const Node& taken, const std::vector<const Node*>& out,
                const std::function<bool(const Node&, const Turn&)>& isWell) const;

  /// Each is called just before the server stores the change.
  void nodePatched(const Node& after);
  void nodeDeleted(const Node& node);

 private:
  Verdict checkSoak(const View& view, const Policy& policy, const Node& taken) const;

  Stage& stage_;
  /// By the name of a roll, the UIDs of the nodes that may ever have had it.
  std::map<std::string, std::set<std::string>> rolled_;
  /// The rolls that a node had before it was deleted.
  std::set<std::string> rollsOfGoneNodes_;
};

}  // namespace draino::sim
