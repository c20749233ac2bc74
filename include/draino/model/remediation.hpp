// The calls that the repair of a node can need.
#pragma once

#include <cstdint>
#include <string>

namespace draino::model {

/// An object that asks a remediator to repair the node of its name.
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

  bool operator==(const Remediation&) const = default;
};

/// A request that an action needs, besides a patch of the node. Each is safe to repeat.
struct RepairCall {
  enum class Kind : std::uint8_t { CreateRemediation, TimeOutRemediation, DeleteRemediation, DeleteNode };

  Kind kind = Kind::DeleteNode;
  std::string node;
  /// Of the node or the remediation that is there.
  std::string uid;
  /// An action whose template gives the remediation's kind.
  std::string action;
  std::string repairId;

  bool carriesOutAction() const { return kind == Kind::CreateRemediation || kind == Kind::DeleteNode; }
  bool operator==(const RepairCall&) const = default;
};

}  // namespace draino::model
