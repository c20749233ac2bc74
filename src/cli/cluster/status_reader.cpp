#include "cluster/status_reader.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <chrono>

#include "cluster/ask.hpp"
#include "draino/model/text.hpp"
#include "draino/status/stored.hpp"
#include "output/display.hpp"

namespace draino::cli {
namespace {

model::Result<model::ConfigMap> readOwnConfigMap(const Invocation& call, Source& source) {
  const std::string& ns = source.currentNamespace();
  const std::string& name = call.settings.configName;
  if (name.empty()) return model::Error{"--config-name is empty, so there is no draino/status to read"};
  auto listed = source.list<model::ConfigMap>({.ns = ns, .name = name});
  if (listed.status == 403) {
    auto found = source.getConfigMap(name);
    listed = {.error = found ? "" : found.error().message};
    if (found && *found) listed.items.push_back(std::move(**found));
  }
  if (!listed.error.empty()) return model::Error{listed.error + "; name your namespace with -n"};
  if (listed.items.empty()) return noConfigMap(ns, name);
  return std::move(listed.items.front());
}

}  // namespace

model::Result<StatusReading> StatusReading::take(const Invocation& call, Source& source) {
  StatusReading reading;
  auto data = readClusterData(call, source, false);
  if (data) {
    reading.forecast_ = plan::forecast(data->inputs);
    reading.data_ = std::move(*data);
    return reading;
  }
  if (!source.wasForbidden() || call.line.isOn("all-namespaces")) return data.error();
  auto configMap = readOwnConfigMap(call, source);
  if (!configMap) return configMap.error();
  reading.configMap_ = std::move(*configMap);
  return reading;
}

model::Result<status::View> StatusReading::view(const status::Scope& scope) const {
  if (!data_) return tenantView(scope);
  status::View view = clusterView(scope);
  if (!scope.node.empty() && view.nodes.empty()) return model::Error{"there is no node " + model::quote(scope.node)};
  return view;
}

status::View StatusReading::tenantView(const status::Scope& scope) const {
  const std::string& ns = configMap_.ns;
  std::optional<status::Tenant> tenant = status::decode(configMap_);
  const std::string note =
      tenant ? fmt::format("this is the draino/status of {}, as you may not read the whole cluster", ns)
             : fmt::format("{}/{} has no draino/status that can be read; is the service running?", ns, configMap_.name);
  status::View view = tenant ? status::buildFromStored(std::move(*tenant), scope) : status::View();
  view.time = std::chrono::floor<model::Duration>(std::chrono::system_clock::now());
  view.configName = configMap_.name;
  view.notes.push_back(note);
  return view;
}

status::View StatusReading::clusterView(const status::Scope& scope) const {
  const ClusterData& data = data_.value();
  status::View view = status::buildForCluster(data.inputs, forecast_, scope);
  const Service& service = data.service;
  view.cluster->lease = service.leaseName;
  if (service.lease && (isHeld(*service.lease, view.time) || !data.snapshotName.empty())) {
    view.cluster->leader = service.lease->holder;
    if (data.snapshotName.empty() && view.time > *service.lease->renewTime + service.lease->duration)
      view.silence = status::Silence{lastRenewalText(service), true};
  }
  view.notes = data.notesOn(forecast_);
  if (!view.unknownNamespace.empty()) view.notes.push_back("there is no namespace " + model::quote(scope.tenant));
  const auto damaged = [&](const model::Node& node) {
    return !node.maintenance.historyError.empty() && (scope.node.empty() || node.name == scope.node);
  };
  if (const auto count = static_cast<std::size_t>(std::ranges::count_if(data.inputs.nodes, damaged)); count > 0) {
    view.notes.push_back(
        fmt::format("draino/history of {} cannot be read; see drainoctl history", counted(count, "node", "nodes")));
  }
  if (service.flagsFrom != Service::FlagsFrom::Lease) view.notes.push_back(service.describeFlags());
  return view;
}

}  // namespace draino::cli
