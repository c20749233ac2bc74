// Checks that no mark outlives its reason. To leave one on is no write, so the oracle would never hear of it.
#pragma once

#include "replicas.hpp"

namespace draino::sim {

class MarkWatch {
 public:
  MarkWatch(Stage& stage, Replicas& replicas) : stage_(stage), replicas_(replicas) {
    if (stage.flags.maintenance) look();
  }

 private:
  void look();

  Stage& stage_;
  Replicas& replicas_;
  /// By the leader, the node and the cause, since when the mark should have been off.
  std::map<std::string, Instant> overdue_;
};

}  // namespace draino::sim
