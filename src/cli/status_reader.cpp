#include "status_reader.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <chrono>

#include "ask.hpp"
#include "cluster_data.hpp"
#include "display.hpp"
#include "draino/model/text.hpp"
#include "draino/status/build.hpp"
#include "draino/status/stored.hpp"

namespace draino::cli {
namespace {

model::Result<status::View> tenantView(const Invocation& call, Source& source, const std::string& node) {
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
  status::View view{.time = std::chrono::floor<model::Duration>(std::chrono::system_clock::now())};
  const std::optional<status::Tenant> tenant = status::decode(listed.items.front());
  if (!tenant) {
    view.notes.push_back(fmt::format("{}/{} has no draino/status that can be read; is the service running?", ns, name));
    return view;
  }
  view.tenants.push_back(*tenant);
  view.nodes = tenant->requests;
  for (const status::Policy& policy : tenant->policies) {
    view.nodes.insert(view.nodes.end(), policy.nodes.begin(), policy.nodes.end());
    if (policy.moreNodes == 0) continue;
    view.notes.push_back(
        fmt::format("{} has {} in progress", policy.id, counted(policy.moreNodes, "more node", "more nodes")));
  }
  if (!node.empty()) {
    auto& pods = view.tenants.front().pods;
    if (pods) std::erase_if(*pods, [&](const auto& pod) { return pod.node != node; });
    std::erase_if(view.nodes, [&](const status::Node& each) { return each.name != node; });
    if (view.nodes.empty()) {
      const std::string reason = pods && !pods->empty()
                                     ? fmt::format("someone else has taken it, and it holds pods of {}", ns)
                                     : fmt::format("no policy of {} fires on it, or it is outside the grant", ns);
      view.nodes.push_back({node, "unlisted", "", reason});
    }
  }
  view.notes.push_back(fmt::format("this is the draino/status of {}, as you may not read the whole cluster", ns));
  return view;
}

status::View clusterView(const ClusterData& data, const std::string& onlyTenant, const std::string& onlyNode) {
  const plan::Forecast forecast = plan::forecast(data.inputs);
  status::View view = status::buildForCluster(data.inputs, forecast, onlyTenant, onlyNode);
  const Service& service = data.service;
  view.cluster->lease = service.leaseName;
  if (service.lease && (isHeld(*service.lease, view.time) || !data.snapshotName.empty())) {
    view.cluster->leader = service.lease->holder;
  }
  view.notes = data.notesOn(forecast);
  const auto damaged = [&](const model::Node& node) {
    return !node.maintenance.historyError.empty() && (onlyNode.empty() || node.name == onlyNode);
  };
  if (const auto count = static_cast<std::size_t>(std::ranges::count_if(data.inputs.nodes, damaged)); count > 0) {
    view.notes.push_back(
        fmt::format("draino/history of {} cannot be read; see drainoctl history", counted(count, "node", "nodes")));
  }
  if (service.flagsFrom != Service::FlagsFrom::Lease) view.notes.push_back(service.describeFlags());
  return view;
}

}  // namespace

model::Result<status::View> readStatusView(const Invocation& call, Source& source, const std::string& node) {
  const auto data = readClusterData(call, source, false);
  if (!data && source.wasForbidden() && !call.line.isOn("all-namespaces")) return tenantView(call, source, node);
  if (!data) return data.error();
  status::View view = clusterView(*data, call.onlyNamespace(), node);
  if (!node.empty() && view.nodes.empty()) return model::Error{"there is no node " + model::quote(node)};
  return view;
}

}  // namespace draino::cli
