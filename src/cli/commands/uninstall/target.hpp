// Finds the installation that is to be removed, and makes sure that it has stopped.
#pragma once

#include <optional>
#include <set>
#include <string>

#include "cluster/installation.hpp"

namespace draino::cli {

struct UninstallTarget {
  Service service;
  /// Every other installation of which there is a Lease or a trace on a node, as `NAMESPACE/NAME`.
  std::set<std::string> others;
};

/// An error unless the command line, or the cluster, leaves only one choice.
model::Result<UninstallTarget> findUninstallTarget(const Invocation& call, Source& source);

/// Why the service may still act. It watches the Lease for as long as a leader or a standby could leave it unwritten.
std::optional<model::Error> requireStopped(Source& source, const Service& service, const Console& console);
/// Why the service may have started since it was found.
std::optional<model::Error> requireSameLease(Source& source, const Service& service);

}  // namespace draino::cli
