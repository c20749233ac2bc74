#include "cluster/installation.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <chrono>

#include "draino/model/names.hpp"
#include "draino/options/service_options.hpp"
#include "draino/status/installation.hpp"
#include "draino/yaml/load.hpp"
#include "output/display.hpp"

namespace draino::cli {
namespace {

// The holder's clock is not ours.
constexpr model::Duration kClockAllowance = std::chrono::minutes(1);

/// A Lease's namespace and name.
using LeaseKey = std::pair<std::string, std::string>;

std::optional<LeaseKey> leaseNamedBy(const model::ConfigMap& configMap) {
  const auto named = status::installationNamedBy(configMap);
  if (!named) return std::nullopt;
  return LeaseKey{named->ns, named->name};
}

std::string_view sourceName(Service::FlagsFrom source) {
  switch (source) {
    case Service::FlagsFrom::CommandLine: return "command-line";
    case Service::FlagsFrom::Lease: return "lease";
    case Service::FlagsFrom::RunningService: return "service";
    case Service::FlagsFrom::Defaults: break;
  }
  return "defaults";
}

/// The likeliest first.
std::vector<LeaseKey> candidateLeases(const Invocation& call, const std::string& currentNamespace,
                                      const ConfigMaps& configMaps) {
  std::map<LeaseKey, std::size_t> votes;
  for (const auto& [ns, configMap] : configMaps) {
    if (const auto named = leaseNamedBy(configMap)) votes[*named] += ns == currentNamespace ? configMaps.size() : 1;
  }
  std::vector<LeaseKey> candidates;
  for (const auto& [lease, count] : votes) {
    if (givesFlag(call, "--namespace") && lease.first != call.settings.ownNamespace) continue;
    if (givesFlag(call, "--leader-election-token-name") && lease.second != call.settings.installation) continue;
    candidates.push_back(lease);
  }
  std::ranges::stable_sort(candidates, std::greater(), [&](const LeaseKey& lease) { return votes[lease]; });
  candidates.emplace_back(call.settings.ownNamespace, call.settings.installation);
  return candidates;
}

model::Result<std::vector<std::string>> decodeFlags(std::string_view text) {
  const yaml::Loaded loaded = yaml::load(text);
  if (loaded.documents.size() != 1 || !loaded.documents[0]["args"].isList()) return model::Error{"it is damaged"};
  if (loaded.documents[0]["version"].text != "1") return model::Error{"its version is not 1"};
  std::vector<std::string> args;
  for (const yaml::Node& arg : loaded.documents[0]["args"].children) {
    // Above all no @FILE, which would have a Lease's writer choose a local file to read.
    if (!arg.text.starts_with("--")) return model::Error{"it holds something other than flags"};
    args.push_back(arg.text);
  }
  return args;
}

std::optional<model::Error> takeFlags(const std::string& text, Service& service) {
  auto args = decodeFlags(text);
  if (!args) return args.error();
  auto parsed = options::parseServiceOptions(*args, [](const std::string&) { return std::nullopt; });
  if (!parsed) return parsed.error();
  service.settings = std::move(parsed->settings);
  service.flags = std::move(*args);
  service.flagsFrom = Service::FlagsFrom::Lease;
  return std::nullopt;
}

/// Returns false if the Lease has none that can be read.
bool takeHandover(const kube::Lease& lease, Service& service) {
  const std::string* stored = lease.annotations.find(model::names::kHandover);
  if (stored == nullptr) return false;
  auto handover = kube::decodeHandover(*stored);
  if (!handover) {
    service.notes.push_back("the Lease's draino/handover cannot be read: " + handover.error().message);
    return false;
  }
  service.handover = std::move(*handover);
  return true;
}

/// As a new leader does, it turns to the copy if the first is lost.
void readHandover(Source& source, Service& service) {
  if (service.lease && takeHandover(*service.lease, service)) return;
  const kube::FoundLease copy = source.lease(service.settings.ownNamespace, service.settings.installation + "-rolls");
  if (copy && *copy) takeHandover(**copy, service);
}

std::optional<model::Error> takeLease(const LeaseKey& key, kube::Lease lease, Service& service) {
  service.leaseName = key.first + '/' + key.second;
  const std::string* flags = lease.annotations.find(model::names::kFlags);
  if (flags != nullptr && service.flagsFrom == Service::FlagsFrom::Defaults) {
    if (const auto fault = takeFlags(*flags, service)) {
      return model::Error{fmt::format("cannot use {} of the Lease {}: {}; give the service's flags after --",
                                      model::names::kFlags, service.leaseName, fault->message)};
    }
  }
  std::tie(service.settings.ownNamespace, service.settings.installation) = key;
  service.lease = std::move(lease);
  return std::nullopt;
}

}  // namespace

bool givesFlag(const Invocation& call, std::string_view flag) {
  return std::ranges::any_of(call.serviceArgs,
                             [&](std::string_view arg) { return arg.substr(0, arg.find('=')) == flag; });
}

std::string Service::describeFlags() const {
  const std::string list = flags.empty() ? "(none)" : shown(fmt::format("{}", fmt::join(flags, " ")));
  switch (flagsFrom) {
    case FlagsFrom::CommandLine: return "Flags from the command line: " + list;
    case FlagsFrom::Lease: return fmt::format("Flags from the Lease {}: {}", leaseName, list);
    case FlagsFrom::RunningService: return "Flags: those of the running service.";
    case FlagsFrom::Defaults: break;
  }
  return fmt::format("Default flags: none were given, and none were found in the Lease {}.", leaseName);
}

yaml::Node Service::flagsAsJson() const {
  yaml::Node json = yaml::Node::map();
  json.add("source", yaml::Node::string(sourceName(flagsFrom)));
  return json.add("lease", textOrNull(lease ? leaseName : "")).add("args", textList(flags));
}

model::Result<Service> findService(const Invocation& call, Source& source, const ConfigMaps& configMaps) {
  Service service{.settings = call.settings, .flags = call.serviceArgs};
  // Flags that only say which installation is meant leave the rest to its Lease.
  const bool configures = std::ranges::any_of(call.serviceArgs, [](const std::string& arg) {
    return !arg.starts_with("--namespace=") && !arg.starts_with("--leader-election-token-name=") &&
           !arg.starts_with("--master=");
  });
  if (configures) service.flagsFrom = Service::FlagsFrom::CommandLine;
  for (const LeaseKey& key : candidateLeases(call, source.currentNamespace(), configMaps)) {
    kube::FoundLease found = source.lease(key.first, key.second);
    if (found && *found) {
      if (const auto fault = takeLease(key, std::move(**found), service)) return *fault;
      break;
    }
    if (!found) service.notes.push_back(found.error().message);
    if (!service.leaseName.empty()) continue;
    // Without its Lease, the name still tells which nodes' records are this installation's.
    service.leaseName = key.first + '/' + key.second;
    std::tie(service.settings.ownNamespace, service.settings.installation) = key;
    if (!found) break;
  }
  readHandover(source, service);
  return service;
}

bool isHeld(const kube::Lease& lease, model::WallTime now) {
  return !lease.holder.empty() && lease.renewTime && now < *lease.renewTime + lease.duration + kClockAllowance;
}

std::string lastRenewalText(const Service& service) {
  return fmt::format("the Lease {} was last renewed at {}", service.leaseName,
                     model::formatTimestamp(service.lease.value().renewTime.value()));
}

std::set<std::string> findForeignTenants(Source& source, const ConfigMaps& configMaps, const policy::Settings& settings,
                                         model::WallTime now) {
  std::map<LeaseKey, bool> servesOthers{{{settings.ownNamespace, settings.installation}, false}};
  std::set<std::string> foreign;
  for (const auto& [ns, configMap] : configMaps) {
    const std::optional<LeaseKey> named = leaseNamedBy(configMap);
    if (!named) continue;
    const auto [entry, added] = servesOthers.try_emplace(*named);
    if (added) {
      // A snapshot's Leases are all old.
      entry->second = status::isLive(source.lease(named->first, named->second), [&](const kube::Lease& lease) {
        return isHeld(lease, now) || !source.snapshotName().empty();
      });
    }
    if (entry->second) foreign.insert(ns);
  }
  return foreign;
}

}  // namespace draino::cli
