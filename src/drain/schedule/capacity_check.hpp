// Whether a drain's pods fit elsewhere.
#pragma once

#include <cstdint>
#include <deque>
#include <optional>
#include <string>
#include <vector>

#include "phases/decision.hpp"

namespace draino::drain {

/// Where the claim's drain would put the pods.
capacity::Placement placeFor(const Reservations& reservations, const std::string& node, const Claim& claim,
                             std::vector<PodPtr> pods, std::vector<capacity::Reservation> taken = {});

/// The last gate before a drain: whether its pods fit elsewhere. Placing is costly, so it is done only for the node
/// whose turn it is, a few at a time, and a misfit is remembered until there may be more room.
class CapacityCheck {
 public:
  enum class Answer : std::uint8_t { MayStart, DoesNotFit, OutOfTime };

  explicit CapacityCheck(ServiceState& service) : service_(service) {}

  void roomChanged(capacity::RoomChange change);
  /// Forgets a few misfits that may fit by now, longest waiting first, and returns their nodes.
  std::vector<std::string> takeRetries();
  std::optional<model::Instant> nextRetry() const;

  /// Allows a few more placements.
  void startRun();
  /// For a decision that takes a drain slot. `placement` is set if the pods were placed just now, and fit.
  Answer check(const std::string& node, const Decision& decision, std::optional<capacity::Placement>& placement);
  /// For a node whose pods do not fit. Planned work takes such nodes one at a time, and beside no other.
  bool mayStartWithoutRoom(const std::string& node, const Claim& claim) const;
  /// What the decision becomes if it may not.
  Decision held(const std::string& node, Decision decision) const;
  /// Reserves room for a drain that is starting, and has its decision name the pods that may not fit.
  void reserve(const std::string& node, Decision& decision, std::optional<capacity::Placement> placement);
  /// The same for a drain that was found under way.
  void reserveIfNeeded(const std::string& node, const Claim& owner);

 private:
  capacity::Placement placeDrain(const std::string& node, const Claim& claim, Wakeups& wakeups);
  std::vector<PodReport> reportMisfits(const std::string& node, const BoundPolicy& owner,
                                       const capacity::Placement& misfit) const;
  bool renewReservations();
  void listRetries();

  ServiceState& service_;
  capacity::RoomChange roomChange_ = capacity::RoomChange::None;
  std::deque<std::string> toRetry_;
  bool anyMisfit_ = false;
  int placementsLeft_ = 0;
  model::Instant nextRetryAt_;
};

}  // namespace draino::drain
