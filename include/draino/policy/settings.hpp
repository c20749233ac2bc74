// The settings that the admin gives for the whole cluster.
#pragma once

#include <algorithm>
#include <chrono>
#include <cstddef>
#include <optional>
#include <string>

#include "draino/model/record.hpp"
#include "draino/model/share.hpp"
#include "draino/model/time.hpp"
#include "draino/policy/action.hpp"
#include "draino/policy/policy.hpp"

namespace draino::policy {

struct ClusterLimits {
  model::Share maxCordoned{33, true};
  std::size_t maxConcurrentDrains = 10;
  /// Evictions a second; above zero.
  double evictionRate = 100;
  model::Share unhealthyZoneThreshold{55, true};
  model::Duration breakerCooldown = std::chrono::minutes(5);
  model::Duration nodeStartupGracePeriod = std::chrono::minutes(5);
};

/// The admin's flags, as far as they bear on decisions.
struct Settings {
  /// The per-key flags, without selectors and triggers. Its dryRun, skipDrain and protections bind every tenant.
  Policy defaults;
  /// Present if the command line has a trigger.
  std::optional<Policy> platform;

  /// Empty turns tenants off.
  std::string configName = "draino-config";
  /// Selector templates, in which `{namespace}` is replaced; or `*`. Empty if the flag is not given.
  std::string defaultAllowedNodes;
  std::string maxAllowedNodes;
  model::Duration gracePeriodLimit = std::chrono::hours(2);
  model::Duration evictionHeadroom = std::chrono::seconds(30);
  bool allowForceDelete = false;
  bool allowPodPatch = false;
  model::Duration surgeTimeout = std::chrono::minutes(10);
  model::Duration handshakeLimit = std::chrono::hours(1);
  model::Duration finishLimit = std::chrono::hours(24);
  /// If empty, never.
  std::optional<model::Duration> protectionLimit;
  model::Duration volumeDetachTimeout = std::chrono::minutes(2);
  ClusterLimits limits;
  std::vector<Action> actions;
  /// Empty turns maintenance Leases off.
  std::string maintenanceLeaseNamespace = "medik8s-leases";

  /// --namespace.
  std::string ownNamespace = "kube-system";
  /// --leader-election-token-name.
  std::string installation = "draino";

  /// An installation is known by its Lease's namespace and name. A record without a namespace goes by the name alone.
  bool wrote(const model::Record& record) const {
    return record.installation == installation &&
           (record.installationNamespace.empty() || record.installationNamespace == ownNamespace);
  }
  /// Null if there is none of that name.
  const Action* action(std::string_view name) const {
    const auto found = std::ranges::find(actions, name, &Action::name);
    return found == actions.end() ? nullptr : &*found;
  }
  std::string leaseName() const { return ownNamespace + '/' + installation; }
  void sign(model::Record& record) const {
    record.installation = installation;
    record.installationNamespace = ownNamespace;
  }
};

}  // namespace draino::policy
