// Counts the times that a rule alone kept the service from acting. To hold back is no write, so the oracle never hears
// of it, and could not tell a rule that was kept from one that never applied.
#pragma once

#include "holds.hpp"
#include "replicas.hpp"

namespace draino::sim {

class HoldWatch {
 public:
  HoldWatch(Stage& stage, Replicas& replicas);

 private:
  void lookNowAndThen();
  void look();
  void lookAtTriggers(const View& view, const Node& node);
  void lookAtTaken(const View& view, const Node& node);
  /// Only a hold that stands alone counts, since otherwise its loss would not show.
  void note(const Holds& holds, const Node& node);
  /// Counts once for each node.
  void note(std::string_view invariant, const Node& node);

  Stage& stage_;
  Replicas& replicas_;
  bool looksSoon_ = false;
  std::set<std::pair<std::string_view, std::string>> noted_;
};

}  // namespace draino::sim
