// Tells which installation of the service a tenant belongs to.
#pragma once

#include <optional>

#include "draino/kube/annotations.hpp"
#include "draino/kube/lease.hpp"
#include "draino/model/names.hpp"
#include "draino/model/selector.hpp"

/// A tenant belongs to the installation that its status names, for as long as that one is live.
namespace draino::status {

/// Empty unless the status names one by names that a Lease can have.
inline std::optional<kube::Installation> installationNamedBy(const model::ConfigMap& configMap) {
  const std::string* text = configMap.annotations.find(model::names::kStatus);
  auto named = text == nullptr ? std::nullopt : kube::installationOf(*text);
  return named && model::isDnsLabel(named->ns) && model::isDnsSubdomain(named->name) ? named : std::nullopt;
}

/// One whose Lease cannot be read counts as live, so that its tenants are left alone. `isRenewed` judges a Lease that
/// is an installation's: the service can time its changes, whereas drainoctl sees one moment.
template <class IsRenewed>
bool isLive(const kube::FoundLease& found, IsRenewed isRenewed) {
  return !found || (*found && kube::isOfInstallation(**found) && isRenewed(**found));
}

}  // namespace draino::status
