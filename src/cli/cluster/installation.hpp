// Finds the service that runs in a cluster, and its flags.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "cluster/source.hpp"
#include "draino/kube/annotations.hpp"
#include "draino/model/objects.hpp"
#include "draino/model/record.hpp"

namespace draino::cli {

/// By namespace.
using ConfigMaps = std::map<std::string, model::ConfigMap>;

/// What is known of the service that runs in the cluster.
struct Service {
  enum class FlagsFrom : std::uint8_t { CommandLine, Lease, Defaults, RunningService };

  policy::Settings settings;
  FlagsFrom flagsFrom = FlagsFrom::Defaults;
  std::vector<std::string> flags;
  /// Of its Lease, as `NAMESPACE/NAME`.
  std::string leaseName;
  /// Empty if there is none, or it cannot be read.
  std::optional<kube::Lease> lease;
  model::Handover handover;
  std::vector<std::string> notes;

  /// One sentence that says which flags are used.
  std::string describeFlags() const;
  yaml::Node flagsAsJson() const;
};

/// Whether the command line has this flag of the service's, such as `--namespace`.
bool givesFlag(const Invocation& call, std::string_view flag);

/// Looks for the Lease that the command line names; else the one that the tenants' status names; else the default.
model::Result<Service> findService(const Invocation& call, Source& source, const ConfigMaps& configMaps);

/// Whether someone holds the Lease and has renewed it lately.
bool isHeld(const kube::Lease& lease, model::WallTime now);
/// For a service whose Lease has a renewTime.
std::string lastRenewalText(const Service& service);

/// The namespaces whose status names another installation that is alive.
std::set<std::string> findForeignTenants(Source& source, const ConfigMaps& configMaps, const policy::Settings& settings,
                                         model::WallTime now);

}  // namespace draino::cli
