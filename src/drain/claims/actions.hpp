// The actions that a policy has in store for a drained node.
#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <span>
#include <string>

#include "claims/claim.hpp"

namespace draino::drain {

/// A policy's afterDrain. If one of its actions may not run, none does.
struct ActionList {
  /// Empty if there is a refusal.
  std::span<const std::string> actions;
  std::string refusal;
  /// The tenant has named an action that is unknown or not granted.
  bool mistaken = false;

  /// The first that this cordon has not tried. Null if there is none.
  const std::string* next(const model::Record& record) const {
    const auto found = std::ranges::find_if(actions, [&](const std::string& name) {
      return !record.repair || std::ranges::count(record.repair->actions, name) == 0;
    });
    return found == actions.end() ? nullptr : &*found;
  }
};

inline ActionList actionsOf(const policy::Policy& policy, const policy::ActionGrant& grant,
                            const policy::Settings& settings, const Remediations& remediations) {
  for (const std::string& name : policy.afterDrain) {
    if (std::optional<std::string> refusal = policy::refusalOfAction(name, policy.ns, grant, settings)) {
      // The flags' list is a default only for those who are granted it.
      return policy.inheritsAfterDrain ? ActionList() : ActionList{.refusal = std::move(*refusal), .mistaken = true};
    }
  }
  for (const std::string& name : policy.afterDrain) {
    const std::optional<policy::RemediationTemplate>& create = settings.action(name)->create;
    if (create && create->isClusterApis()) {
      return {.refusal =
                  fmt::format("the action {} is off, as Cluster API's providers act only on a {} that a Machine owns; "
                              "use deleteNode, which a MachineHealthCheck answers",
                              name, create->remediationKind())};
    }
    if (create && remediations.accessTo(create->madeKind()) == Access::Forbidden) {
      return {.refusal = fmt::format("the action {} is off, as the cluster has no kind {}, or the service's role may "
                                     "not list and watch it",
                                     name, create->remediationKind())};
    }
  }
  return {policy.skipDrain ? std::span<const std::string>() : policy.afterDrain};
}

inline ActionList actionsOf(const NodeView& view, const BoundPolicy& policy) {
  if (policy.spec->afterDrain.empty()) return {};
  return actionsOf(*policy.spec, view.namespaceSettings(policy.spec->ns).actions, view.settings(), view.remediations());
}

inline ActionList actionsOf(const NodeView& view, const Claim& claim) {
  return claim.mayAct() ? actionsOf(view, *claim.policy) : ActionList();
}

}  // namespace draino::drain
