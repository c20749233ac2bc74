#pragma once

#include <optional>
#include <utility>

#include "service_state.hpp"

namespace draino::drain {

/// Keeps the Lease's `draino/handover` in step with the drain starts, the breakers and the rolls.
class HandoverSync {
 public:
  explicit HandoverSync(ServiceState& service) : service_(service) {}

  void takeOver(const model::Handover& stored) {
    published_ = saved_ = stored;
    service_.drainStarts.inherit(stored.lastDrainStarts, service_.cluster.now());
    for (const std::string& zone : stored.trippedZones) service_.breakers.inherit(zone);
    service_.rolls.inherit(stored.rolls);
  }

  void saved(const model::Handover& stored) {
    saved_ = stored;
    service_.drainStarts.markSaved(stored.lastDrainStarts);
    service_.rolls.markSaved(stored.rolls);
  }

  /// What to store, if that has changed.
  std::optional<model::Handover> takeUpdate() {
    std::set<std::string> zones = service_.breakers.trippedZones();
    const bool rollsChanged = service_.rolls.takeChanged();
    if (!service_.drainStarts.takeChanged() && !rollsChanged && zones == published_.trippedZones) return std::nullopt;
    const ClusterState& cluster = service_.cluster;
    model::Handover current{service_.drainStarts.toStore(cluster.policies(), cluster.now()), std::move(zones),
                            service_.rolls.toStore()};
    if (current != published_) return published_ = std::move(current);
    if (current == saved_) saved(current);
    return std::nullopt;
  }

 private:
  ServiceState& service_;
  model::Handover published_;
  model::Handover saved_;
};

}  // namespace draino::drain
