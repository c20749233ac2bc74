// What a new leader inherits through the Lease.
#pragma once

#include <optional>
#include <utility>

#include "memory/service_state.hpp"

namespace draino::drain {

/// Keeps the Lease's `draino/handover` in step with the drain starts, the breakers, the rolls, the turns and the
/// alerts.
class HandoverSync {
 public:
  explicit HandoverSync(ServiceState& service) : service_(service) {}

  void takeOver(const model::Handover& stored) {
    published_ = saved_ = stored;
    service_.drainStarts.inherit(stored.lastDrainStarts, service_.cluster.now());
    for (const std::string& zone : stored.trippedZones) service_.breakers.inherit(zone);
    service_.rolls.inherit(stored.rolls);
    tookOverAlerts_ = !stored.alerts.empty();
  }

  void saved(const model::Handover& stored) {
    saved_ = stored;
    service_.drainStarts.markSaved(stored.lastDrainStarts);
    service_.rolls.markSaved(stored.rolls);
    service_.turns.markSaved(stored.turns);
  }

  /// What to store, if that has changed.
  std::optional<model::Handover> takeUpdate() {
    std::set<std::string> zones = service_.breakers.trippedZones();
    const bool rollsChanged = service_.rolls.takeChanged();
    const bool turnsChanged = service_.turns.takeChanged();
    const bool alertsChanged = service_.alerts.takeChanged() || std::exchange(tookOverAlerts_, false);
    if (!service_.drainStarts.takeChanged() && !rollsChanged && !turnsChanged && !alertsChanged &&
        zones == published_.trippedZones)
      return std::nullopt;
    const ClusterState& cluster = service_.cluster;
    model::Handover current{service_.drainStarts.toStore(cluster.policies(), cluster.now()),
                            std::move(zones),
                            service_.rolls.toStore(),
                            service_.alerts.toStore(),
                            service_.turns.toStore(),
                            service_.turns.controlPlaneNodes()};
    if (current != published_) return published_ = std::move(current);
    if (current == saved_) saved(current);
    return std::nullopt;
  }

 private:
  ServiceState& service_;
  model::Handover published_;
  model::Handover saved_;
  /// The last leader's answers are out of date.
  bool tookOverAlerts_ = false;
};

}  // namespace draino::drain
