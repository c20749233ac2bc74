#include "commands/uninstall/target.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <ostream>

#include "draino/kube/json.hpp"
#include "draino/model/selector.hpp"
#include "draino/model/text.hpp"
#include "draino/status/installation.hpp"
#include "output/display.hpp"

namespace draino::cli {
namespace {

/// By default a standby tries for a free Lease every 2 s.
constexpr model::Duration kStandbysTurn = std::chrono::seconds(3);
constexpr model::Duration kLeasePoll = std::chrono::milliseconds(250);
constexpr model::Duration kLongestLeaseWatch = std::chrono::minutes(10);

struct ServiceDeployment {
  std::string ns;
  std::string name;
  bool wantsPods = false;
  std::vector<std::string> args;
};

ServiceDeployment decodeServiceDeployment(const kube::Json& object) {
  ServiceDeployment found{object["metadata"]["namespace"].text(), object["metadata"]["name"].text(),
                          object["spec"]["replicas"].integer(1) > 0};
  object["spec"]["template"]["spec"]["containers"].forEach(
      [&](const kube::Json& container) { std::ranges::move(container["args"].texts(), back_inserter(found.args)); });
  return found;
}

model::Result<std::set<std::string>> findInstallations(Source& source, const std::string& likelyNamespace) {
  const auto leases = source.listCluster<kube::Lease>();
  if (!leases.error.empty()) return model::Error{leases.error};
  const auto nodes = source.listCluster<model::Node>();
  if (!nodes.error.empty()) return model::Error{nodes.error};
  std::set<std::string> found;
  std::set<std::string> withoutNamespace;
  for (const kube::Lease& lease : leases.items) {
    if (kube::isOfInstallation(lease)) found.insert(lease.ns + '/' + lease.name);
  }
  for (const model::Node& node : nodes.items) {
    if (!node.maintenance.taintedBy.empty()) found.insert(node.maintenance.taintedBy);
    for (const model::TurnRecord& turn : node.maintenance.turns) found.insert(turn.installation);
    if (!node.record) continue;
    const std::string& ns = node.record->installationNamespace;
    (ns.empty() ? withoutNamespace : found).insert(ns + '/' + node.record->installation);
  }
  for (const std::string& name : withoutNamespace) {
    const auto hasName = [&](const std::string& each) { return each.ends_with(name); };
    if (std::ranges::none_of(found, hasName)) found.insert(likelyNamespace + name);
  }
  return found;
}

/// As the command line gives it, in kubectl's way or in the service's. Empty if it does not.
model::Result<std::string> givenPart(const Invocation& call, const std::string& kubectls, std::string_view flag,
                                     const std::string& services) {
  if (!givesFlag(call, flag)) return kubectls;
  if (kubectls.empty() || kubectls == services) return services;
  return model::Error{fmt::format("{} and {}={} name two installations", model::quote(kubectls), flag, services)};
}

kube::Installation splitLeaseName(std::string_view text) {
  const std::size_t slash = std::min(text.find('/'), text.size());
  return {std::string(text.substr(0, slash)), std::string(text.substr(std::min(slash + 1, text.size())))};
}

model::Result<kube::Installation> chooseInstallation(const kube::Installation& given,
                                                     const std::set<std::string>& present,
                                                     const policy::Settings& defaults) {
  if (!given.ns.empty() && !given.name.empty()) return given;
  if (present.empty()) {
    return kube::Installation{given.ns.empty() ? defaults.ownNamespace : given.ns,
                              given.name.empty() ? defaults.installation : given.name};
  }
  std::vector<kube::Installation> matching;
  for (const std::string& each : present) {
    kube::Installation one = splitLeaseName(each);
    if ((given.ns.empty() || given.ns == one.ns) && (given.name.empty() || given.name == one.name))
      matching.push_back(std::move(one));
  }
  if (matching.size() == 1) return matching.front();
  return model::Error{fmt::format("name the installation, as in `drainoctl uninstall NAME -n NAMESPACE`; there is {}",
                                  shown(fmt::format("{}", fmt::join(present, ", "))))};
}

/// Tenants can forge these traces, so they show only that a name is no slip.
model::Result<bool> isNamedByTenants(Source& source, const Service& service) {
  const policy::Settings& settings = service.settings;
  const auto pods = source.listCluster<model::Pod>();
  if (!pods.error.empty()) return model::Error{pods.error};
  for (const model::Pod& pod : pods.items) {
    if (model::isDetached(pod) && pod.shape->detachment->installation == service.leaseName) return true;
  }
  if (settings.configName.empty()) return false;
  const auto configMaps = source.listCluster<model::ConfigMap>({.name = settings.configName});
  if (!configMaps.error.empty()) return model::Error{configMaps.error};
  return std::ranges::any_of(configMaps.items, [&](const model::ConfigMap& each) {
    return status::installationNamedBy(each) == kube::Installation{settings.ownNamespace, settings.installation};
  });
}

/// For an installation that no Lease and no node names, in a cluster that has `others`.
std::optional<model::Error> requireTrace(Source& source, const Service& service, const std::set<std::string>& others) {
  const kube::FoundLease copy = source.lease(service.settings.ownNamespace, service.settings.installation + "-rolls");
  if (!copy) return copy.error();
  if (*copy) return std::nullopt;
  const auto named = isNamedByTenants(source, service);
  if (!named) return named.error();
  if (*named) return std::nullopt;
  return model::Error{
      shown(fmt::format("there is no trace of {}; there is {}", service.leaseName, fmt::join(others, ", ")))};
}

}  // namespace

model::Result<UninstallTarget> findUninstallTarget(const Invocation& call, Source& source) {
  const policy::Settings& flags = call.settings;
  const auto ns = givenPart(call, call.line.last("namespace"), "--namespace", flags.ownNamespace);
  if (!ns) return ns.error();
  const std::string argument = call.line.arguments.empty() ? "" : call.line.arguments.front();
  const auto name = givenPart(call, argument, "--leader-election-token-name", flags.installation);
  if (!name) return name.error();
  auto present = findInstallations(source, ns->empty() ? flags.ownNamespace : *ns);
  if (!present) return present.error();
  const auto chosen = chooseInstallation({*ns, *name}, *present, flags);
  if (!chosen) return chosen.error();
  if (!model::isDnsLabel(chosen->ns) || !model::isDnsSubdomain(chosen->name))
    return model::Error{model::quote(chosen->ns + '/' + chosen->name) + " is not the name of an installation"};

  Invocation named = call;
  named.settings.ownNamespace = chosen->ns;
  named.settings.installation = chosen->name;
  auto service = findService(named, source, {});
  if (!service) return service.error();
  if (present->erase(service->leaseName) == 0 && !present->empty()) {
    if (auto fault = requireTrace(source, *service, *present)) return *fault;
  }
  return UninstallTarget{std::move(*service), std::move(*present)};
}

std::optional<model::Error> requireSameLease(Source& source, const Service& service) {
  const kube::FoundLease now = source.lease(service.settings.ownNamespace, service.settings.installation);
  if (!now) return now.error();
  if (!*now || (service.lease && service.lease->resourceVersion == (*now)->resourceVersion)) return std::nullopt;
  return model::Error{fmt::format("the service still runs: {} writes the Lease {}; stop it, as with helm uninstall",
                                  model::quote((*now)->holder), service.leaseName)};
}

std::optional<model::Error> requireStopped(Source& source, const Service& service, const Console& console) {
  // Pods that crash or wait for a node write no Lease, but may start at any time.
  const kube::Kind<ServiceDeployment> kind{{.apiVersion = "apps/v1", .kind = "Deployment", .plural = "deployments"},
                                           decodeServiceDeployment};
  const auto deployments = source.listCluster({.ns = service.settings.ownNamespace}, kind);
  if (!deployments.error.empty()) return model::Error{deployments.error};
  for (const ServiceDeployment& each : deployments.items) {
    if (each.wantsPods &&
        std::ranges::count(each.args, "--leader-election-token-name=" + service.settings.installation))
      return model::Error{shown(fmt::format(
          "the service still has the Deployment {}/{}; remove it, as with helm uninstall", each.ns, each.name))};
  }
  // The holder's clock is not ours, so only a Lease that is seen to stand still has lapsed.
  model::Duration patience = kStandbysTurn;
  if (service.lease && !service.lease->holder.empty()) {
    patience += std::clamp(service.lease->duration, {}, kLongestLeaseWatch);
    console.err << fmt::format("Watching the Lease {} for {}, as it was not given up.\n", service.leaseName,
                               model::formatDuration(patience));
  }
  for (const auto end = std::chrono::steady_clock::now() + patience; std::chrono::steady_clock::now() < end;) {
    source.idle(kLeasePoll);
    if (auto fault = requireSameLease(source, service)) return fault;
  }
  return std::nullopt;
}

}  // namespace draino::cli
