// Reads from a cluster all that the engine needs.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "cluster/installation.hpp"
#include "cluster/source.hpp"
#include "draino/plan/forecast.hpp"

namespace draino::cli {

/// All that the service would see, read once.
struct ClusterData {
  plan::Inputs inputs;
  Service service;
  /// Why each supporting kind that `inputs` lacks is missing.
  std::map<model::SupportingKind, std::string> missingKinds;
  /// Empty for a cluster.
  std::string snapshotName;
  std::vector<std::string> notes;

  /// Its own notes, and all else that the forecast must be read with.
  std::vector<std::string> notesOn(const plan::Forecast& forecast) const;
};

/// `hasOwnPolicy` says that the caller brings a policy or a trigger, so that a snapshot need not hold a ConfigMap.
model::Result<ClusterData> readClusterData(const Invocation& call, Source& source, bool hasOwnPolicy);
/// Only the installation.
model::Result<Service> readService(const Invocation& call, Source& source);
/// An error if the snapshot cannot tell which nodes a tenant is granted.
std::optional<model::Error> requireGrants(const ClusterData& data);

}  // namespace draino::cli
