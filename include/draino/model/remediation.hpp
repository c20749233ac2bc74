// The objects and the calls that the repair of a node can need.
#pragma once

#include <chrono>
#include <cstdint>
#include <string>

#include "draino/model/time.hpp"

namespace draino::model {

/// An object that asks a remediator to repair a node.
struct Remediation {
  /// RemediationTemplate::madeKind() of the action that makes such objects.
  std::string kind;
  std::string node;
  std::string uid;
  /// The annotation `draino/repair`. Empty if someone else made the object.
  std::string repairId;
  bool deleting = false;
  bool timedOut = false;
  /// From its condition Succeeded.
  bool succeeded = false;
  bool failed = false;
  /// The node's, unless it was generated.
  std::string name;

  bool operator==(const Remediation&) const = default;
};

/// The Lease with which medik8s' operators keep each other off a node.
struct MaintenanceLease {
  /// How long the service's own lasts. The chart's fence allows no more.
  static constexpr Duration kOwnDuration = std::chrono::minutes(10);

  /// Empty for a Lease of that namespace that is about no node.
  std::string node;
  std::string resourceVersion;
  /// It holds with no holder too.
  std::string holder;
  WallTime renewedAt;
  Duration duration{};

  WallTime lapsesAt() const { return renewedAt + duration; }
};

/// A request that an action needs, besides a patch of the node. Each is safe to repeat.
struct RepairCall {
  enum class Kind : std::uint8_t {
    CreateRemediation,
    TimeOutRemediation,
    DeleteRemediation,
    DeleteNode,
    TakeLease,
    ReleaseLease
  };

  Kind kind = Kind::DeleteNode;
  std::string node;
  /// Of the node or the remediation that is there.
  std::string uid;
  /// An action whose template gives the remediation's kind.
  std::string action;
  std::string repairId;
  /// Of the remediation that is there.
  std::string name;
  /// Of the maintenance Lease, if there is one.
  std::string resourceVersion;

  bool isAboutLease() const { return kind == Kind::TakeLease || kind == Kind::ReleaseLease; }
  bool carriesOutAction() const { return kind == Kind::CreateRemediation || kind == Kind::DeleteNode; }
  bool operator==(const RepairCall&) const = default;
};

}  // namespace draino::model
