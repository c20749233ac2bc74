// Whose work a turn is part of, and what its failure means to them.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "view/node_view.hpp"

namespace draino::drain {

/// The policies that a turn counts for. An edit, a new name or a new namespace must free no slot and end no halt, so
/// those that carry its work on are among them.
struct Concerned {
  /// The ids of those whose slot it holds. The first is the turn's own, which need not exist.
  std::vector<std::string> holders;
  /// Those of them that act, and then those that have the same work on the node beside them.
  std::vector<const BoundPolicy*> policies;
  /// The policy whose settings and excuses count for the turn. Null for a request, or if none is left.
  const BoundPolicy* responsible = nullptr;
  std::string responsibleId;
};

/// `nearby` are the policies that select the turn's node.
Concerned concernedBy(const ServiceView& view, const model::TurnRecord& turn,
                      const std::vector<const BoundPolicy*>& nearby);

inline const policy::Policy& settingsOf(const ServiceView& view, const Concerned& concerned) {
  return concerned.responsible != nullptr ? *concerned.responsible->spec : view.settings().defaults;
}

/// Each time that a node is unwell is a failure of its own, and so is an action that failed before another worked.
std::string failureId(const std::string& nodeUid, const model::TurnRecord& turn);
/// Adds the turn, if it counts as failed, for each policy that has not excused it.
void addFailure(const ServiceView& view, const std::string& node, const std::string& nodeUid,
                const model::TurnRecord& turn, const Concerned& concerned, FailuresOfNode& failures);

/// The most failed turns with which the policy's work goes on.
std::size_t failuresAllowed(const ServiceView& view, const std::string& policy);
/// The failure that has halted the policy's work. Null if that goes on.
const Failure* causeOfHalt(const ServiceView& view, const std::string& policy);
/// The node's name, or empty if the policy's tenant is no longer granted it.
std::string nodeAsShownTo(const ServiceView& view, const std::string& policy, const std::string& node);
/// The node, the cause and the command. With a `tenant`, only that one's pods are named.
std::string describeHalt(const ServiceView& view, const std::string& policy, const Failure& cause,
                         std::optional<std::string_view> tenant);

/// What `drainoctl roll` has said of the policy. Null if it has said nothing.
const model::RollControl::OfPolicy* controlOf(const ServiceView& view, const std::string& policy);
bool isRollPaused(const ServiceView& view, const std::string& policy);

std::vector<PodReport> reportsOf(const std::vector<model::TurnPod>& pods);

}  // namespace draino::drain
