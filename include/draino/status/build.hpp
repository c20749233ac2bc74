// Builds the status that people are shown.
#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "draino/policy/parse.hpp"
#include "draino/status/view.hpp"

/// From the engine's reports to the view.
namespace draino::status {

/// As much of a list of errors or warnings as a tenant's status shows, so it is small enough to keep for each tenant.
struct Findings {
  std::vector<std::string> first;
  std::size_t count = 0;

  static Findings of(const std::vector<policy::Diagnostic>& diagnostics);
};

/// About a ConfigMap's present text.
struct Verdict {
  Findings errors;
  Findings warnings;

  bool accepted() const { return errors.count == 0; }
};

/// What a tenant may see of itself. It names no other namespace's pod, and each list and text is cut to a limit.
Tenant buildForTenant(const std::string& ns, const Verdict& verdict, const drain::TenantReport& report);

/// Which part of the cluster a view is about.
struct Scope {
  /// Empty for all of them.
  std::string tenant;
  /// If set, the view has that node alone, even if it is healthy.
  std::string node;
  /// Otherwise it has the nodes in progress, and with this the others too.
  bool healthyNodes = false;
};

/// For those who may read the whole cluster; nothing is cut. States and counts are those of the cluster as it is, and
/// not those that the forecast's writes would lead to. The Lease and the notes are left to the caller.
View buildForCluster(const plan::Inputs& inputs, const plan::Forecast& forecast, const Scope& scope);

/// From a tenant's own status. The scope's `tenant` is not read.
View buildFromStored(Tenant tenant, const Scope& scope);

}  // namespace draino::status
