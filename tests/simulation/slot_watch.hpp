// Checks that no drain keeps a slot which it should have given up.
#pragma once

#include "replicas.hpp"

namespace draino::sim {

/// Times the drain slots. To keep one is no write, so the oracle would never hear of it.
class SlotWatch {
 public:
  SlotWatch(Stage& stage, Replicas& replicas) : stage_(stage), replicas_(replicas) { look(); }

 private:
  struct Slot {
    std::string leader;
    std::string policy;
    Instant heldSince;
    /// When the drain last had anything to do but wait for owners.
    Instant busyAt;
  };

  void look();

  Stage& stage_;
  Replicas& replicas_;
  /// By the node's UID.
  std::map<std::string, Slot> slots_;
};

}  // namespace draino::sim
