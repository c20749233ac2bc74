// What the service would do now, from a run of its own engine on a copy of the cluster.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "draino/drain/report.hpp"
#include "draino/drain/tenant.hpp"
#include "draino/model/handover.hpp"
#include "draino/model/node.hpp"
#include "draino/model/objects.hpp"
#include "draino/model/pod.hpp"
#include "draino/model/quota.hpp"
#include "draino/model/supporting.hpp"
#include "draino/policy/grant.hpp"
#include "draino/policy/settings.hpp"

namespace draino::plan {

/// A cluster and its installation, at one moment.
struct Inputs {
  policy::Settings settings;
  model::WallTime time;
  std::vector<model::Node> nodes;
  std::vector<model::Pod> pods;
  std::vector<model::Namespace> namespaces;
  /// The tenants' own, by namespace.
  std::map<std::string, model::ConfigMap> configMaps;
  /// The tenants that another installation serves.
  std::set<std::string> foreignTenants;
  std::vector<model::Pdb> budgets;
  /// A kind that is not here could not be read.
  std::map<model::SupportingKind, std::vector<model::Supporting>> supporting;
  model::Handover handover;
  /// Empty if they could not be read.
  std::optional<std::vector<model::Deployment>> deployments;
  std::vector<model::Service> services;
  std::vector<model::Quota> quotas;
  /// For turns that have yet to settle. Where a kind is not here, only the running service can fail such a turn.
  std::map<model::WorkloadKind, std::vector<model::WorkloadSize>> workloadSizes;
};

/// What to take as so, although it is not.
struct Overrides {
  /// Each takes the place of its namespace's own.
  std::vector<model::ConfigMap> configMaps;
  std::set<std::string> triggeredNodes;
};

enum class Action : std::uint8_t { Drain, Act, Cordon, Hold, Uncordon, None };

std::string_view toString(Action action);

struct PodForecast {
  drain::PodReport report;
  /// Empty if it stays, is not replaced elsewhere, or is not known to fit.
  std::string destination;
};

struct NodeForecast {
  /// As the service would report the node after its writes. Its `pods` are those that the reason is about.
  drain::NodeReport report;
  Action action = Action::None;
  std::string reason;
  /// The service would cordon it now.
  bool cordons = false;
  capacity::Verdict fits = capacity::Verdict::Yes;
  /// Why its drain would not complete, or would strand a pod. Empty if neither, or if there is no drain.
  std::string obstacle;
  /// The only obstacle is a lack of room, for which this drain does not wait.
  bool goesAhead = false;
  std::vector<PodForecast> pods;
  std::vector<capacity::NodeUse> destinations;
  /// Those for which the service's answer to a tenant had no room.
  std::size_t morePods = 0;
  /// Its place in its policy's planned work, from 1. Zero for any other node.
  std::size_t turn = 0;

  /// Those of its drain, unless something keeps that from ever starting.
  std::vector<drain::Outage> outages;
  /// Set if the only obstacle is a lack of room: the outages that there are once it has room.
  std::optional<std::vector<drain::Outage>> outagesWithRoom;

  /// A policy of this namespace owns it or is triggered on it.
  bool concerns(std::string_view ns) const;
};

struct TenantForecast {
  drain::TenantConfig config;
  policy::Grant grant;
  drain::TenantReport report;

  /// How many of the nodes the policy asks for by its selector, and is not granted. The service never tells a tenant
  /// this: it is for those who may list the nodes themselves.
  std::size_t selectedOutsideGrant(const policy::Policy& policy, const std::vector<model::Node>& nodes) const;
};

struct Forecast {
  /// By name: those that are triggered or about to be, have a record, or lose a pod to recyclePods.
  std::vector<NodeForecast> nodes;
  /// By namespace; the platform policy has the empty one.
  std::map<std::string, TenantForecast> tenants;
  drain::ClusterReport cluster;
  /// The kinds that could not be read, and on which some pod's fit depends.
  std::set<model::SupportingKind> missedKinds;
  /// What one moment cannot tell.
  std::vector<std::string> caveats;

  /// Null if the node is of no concern.
  const NodeForecast* find(std::string_view node) const;
};

/// By namespace and workload.
std::vector<drain::Outage> onceEach(std::vector<drain::Outage> outages);

/// Runs the service's own core over the inputs, until it can do no more without time passing or a pod leaving.
Forecast forecast(const Inputs& inputs, const Overrides& overrides = {});

}  // namespace draino::plan
