#include "cluster/cluster_data.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <chrono>

#include "draino/kube/supporting.hpp"

namespace draino::cli {
namespace {

model::Error lacking(const ClusterData& data, std::string_view kinds) {
  return {fmt::format("{} has no {}, on which the answer depends; make a whole snapshot with: {}", data.snapshotName,
                      kinds, snapshotCommand())};
}

template <class T>
std::optional<model::Error> readAll(Source& source, std::vector<T>& target, const kube::Scope& scope = {}) {
  auto listed = source.list<T>(scope);
  target = std::move(listed.items);
  if (listed.error.empty()) return std::nullopt;
  const char* advice = listed.status == 403 ? "; this takes the right to list it in the whole cluster" : "";
  return model::Error{listed.error + advice};
}

std::optional<model::Error> readConfigMaps(Source& source, const std::string& name, ConfigMaps& target) {
  target.clear();
  if (name.empty()) return std::nullopt;
  std::vector<model::ConfigMap> all;
  if (auto fault = readAll(source, all, {.name = name})) return fault;
  for (model::ConfigMap& configMap : all) {
    if (configMap.name == name) target[configMap.ns] = configMap;
  }
  return std::nullopt;
}

/// The ConfigMaps name the Lease, whose flags may in turn give the ConfigMaps another name.
std::optional<model::Error> readTenancy(const Invocation& call, Source& source, ClusterData& data) {
  plan::Inputs& inputs = data.inputs;
  if (auto fault = readConfigMaps(source, call.settings.configName, inputs.configMaps)) return fault;
  auto service = findService(call, source, inputs.configMaps);
  if (!service) return service.error();
  data.service = std::move(*service);
  data.notes = data.service.notes;
  inputs.settings = data.service.settings;
  inputs.handover = data.service.handover;
  if (inputs.settings.configName != call.settings.configName) {
    if (auto fault = readConfigMaps(source, inputs.settings.configName, inputs.configMaps)) return fault;
  }
  inputs.foreignTenants = findForeignTenants(source, inputs.configMaps, inputs.settings, inputs.time);
  if (!inputs.foreignTenants.empty()) {
    data.notes.push_back(fmt::format("left out, as another installation serves them: {}; -n picks a tenant's",
                                     fmt::join(inputs.foreignTenants, ", ")));
  }
  return readAll(source, inputs.namespaces);
}

void readOptional(Source& source, const model::SupportingApi& api, plan::Inputs& inputs) {
  for (std::size_t version = 0; version < api.versions(); ++version) {
    auto listed = source.list<model::Supporting>({}, kube::supportingKind(api.kind, version));
    if (listed.status == 404) continue;
    inputs.supporting[api.kind] = std::move(listed.items);
    return;
  }
}

std::optional<model::Error> readSupporting(Source& source, ClusterData& data) {
  const bool snapshot = !data.snapshotName.empty();
  for (const model::SupportingApi& api : model::supportingApis) {
    if (api.isOptional()) {
      readOptional(source, api, data.inputs);
      continue;
    }
    auto listed = source.list<model::Supporting>({}, kube::supportingKind(api.kind));
    if (snapshot && !listed.error.empty()) return model::Error{listed.error};
    // A kind that was left out of a snapshot looks just like one that the cluster has none of.
    if (snapshot && listed.items.empty()) {
      listed.error = fmt::format("{} has no {}; a whole snapshot comes from: {}", data.snapshotName, api.resource,
                                 snapshotCommand());
    }
    if (listed.error.empty()) {
      data.inputs.supporting[api.kind] = std::move(listed.items);
    } else {
      data.missingKinds[api.kind] = std::move(listed.error);
    }
  }
  return std::nullopt;
}

/// They are many, and only a turn that has not ended depends on them.
void readWorkloadSizes(Source& source, plan::Inputs& inputs) {
  const auto awaitsPods = [](const model::TurnRecord& turn) {
    return !turn.workloads.empty() || !turn.daemonSets.empty();
  };
  const auto onNode = [&](const model::Node& node) { return std::ranges::any_of(node.maintenance.turns, awaitsPods); };
  if (std::ranges::none_of(inputs.nodes, onNode) &&
      std::ranges::none_of(inputs.handover.turns, awaitsPods, &model::StoredTurn::turn)) {
    return;
  }
  for (const model::WorkloadKind kind : model::kWorkloadKinds) {
    auto listed = source.list<model::WorkloadSize>({}, kube::workloadKind(kind));
    const bool leftOut = !source.snapshotName().empty() && listed.items.empty();
    if (listed.error.empty() && !leftOut) inputs.workloadSizes[kind] = std::move(listed.items);
  }
}

void readSurgeKinds(Source& source, ClusterData& data) {
  std::vector<model::Deployment> deployments;
  std::optional<model::Error> fault = readAll(source, deployments);
  const auto ofDeployment = [](const model::Pod& pod) { return !model::deploymentOf(pod).empty(); };
  const bool matters = std::ranges::any_of(data.inputs.pods, ofDeployment);
  if (!fault && !data.snapshotName.empty() && deployments.empty() && matters)
    fault = model::Error{data.snapshotName + " has no Deployments"};
  if (!fault) data.inputs.deployments = std::move(deployments);
  if (!fault) fault = readAll(source, data.inputs.services);
  if (!fault) fault = readAll(source, data.inputs.quotas);
  if (fault && matters)
    data.notes.push_back("a Deployment, a Service or a quota may rule out a surge that is shown here: " +
                         fault->message);
}

std::optional<model::Error> checkSnapshot(Source& source, bool hasOwnPolicy, ClusterData& data) {
  const plan::Inputs& inputs = data.inputs;
  if (inputs.nodes.empty()) return lacking(data, "Nodes");
  if (inputs.pods.empty()) return lacking(data, "Pods");
  if (auto fault = inputs.configMaps.empty() ? std::nullopt : requireGrants(data)) return fault;

  std::vector<std::string_view> absent;
  if (!inputs.settings.configName.empty() && source.list<model::ConfigMap>().items.empty()) {
    if (!hasOwnPolicy && !inputs.settings.platform) return lacking(data, "ConfigMaps");
    absent.emplace_back("ConfigMaps");
  }
  if (inputs.namespaces.empty()) absent.emplace_back("Namespaces");
  if (inputs.budgets.empty()) absent.emplace_back("PodDisruptionBudgets");
  const auto elsewhere = [&](const model::Pod& pod) { return pod.ns() != inputs.pods.front().ns(); };
  if (inputs.namespaces.size() > 1 && std::ranges::none_of(inputs.pods, elsewhere)) {
    absent.emplace_back("Pods outside one namespace");
  }
  if (!absent.empty()) {
    data.notes.push_back(fmt::format("{} has no {}; if the cluster has some, make a whole snapshot with: {}",
                                     data.snapshotName, fmt::join(absent, " and no "), snapshotCommand()));
  }
  return std::nullopt;
}

}  // namespace

model::Result<Service> readService(const Invocation& call, Source& source) {
  ConfigMaps configMaps;
  if (auto fault = readConfigMaps(source, call.settings.configName, configMaps)) return *fault;
  return findService(call, source, configMaps);
}

std::vector<std::string> ClusterData::notesOn(const plan::Forecast& forecast) const {
  std::vector<std::string> all = notes;
  for (const model::SupportingKind kind : forecast.missedKinds) {
    all.push_back(fmt::format("a pod's fit depends on {} objects: {}", model::apiOf(kind).name, missingKinds.at(kind)));
  }
  all.insert(all.end(), forecast.caveats.begin(), forecast.caveats.end());
  return all;
}

std::optional<model::Error> requireGrants(const ClusterData& data) {
  if (data.snapshotName.empty() || !data.inputs.namespaces.empty()) return std::nullopt;
  return lacking(data, "Namespaces");
}

model::Result<ClusterData> readClusterData(const Invocation& call, Source& source, bool hasOwnPolicy) {
  ClusterData data{.snapshotName = source.snapshotName()};
  plan::Inputs& inputs = data.inputs;
  inputs.time = std::chrono::ceil<model::Duration>(std::chrono::system_clock::now());
  std::optional<model::Error> fault = readAll(source, inputs.nodes);
  if (!fault) fault = readTenancy(call, source, data);
  if (!fault) fault = readAll(source, inputs.pods);
  if (!fault) fault = readAll(source, inputs.budgets);
  if (!fault) fault = readSupporting(source, data);
  if (!fault && !data.snapshotName.empty()) fault = checkSnapshot(source, hasOwnPolicy, data);
  if (fault) return *fault;
  readWorkloadSizes(source, inputs);
  readSurgeKinds(source, data);
  return data;
}

}  // namespace draino::cli
