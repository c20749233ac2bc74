#pragma once

#include "triggers/triggers.hpp"

namespace draino::drain::triggers {

/// What the record makes of its owner's triggers. A quarantine, or a repair that has not worked, keeps the node
/// whatever they say. Planned work is over once its action has worked, even if there is more to come.
inline void applyRecord(const model::Record& record, TriggerResult& own) {
  if (record.planned && record.isAt(model::Repair::Stage::Succeeded)) {
    own = {.policy = own.policy, .planned = true};
  } else if ((record.quarantined || record.awaitsRepair()) && own.signal != Signal::Firing) {
    own.signal = Signal::Firing;
    own.kept = true;
    own.fired = {record.quarantined ? "quarantine" : "afterDrain"};
  }
}

}  // namespace draino::drain::triggers
