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

/// For those who may read the whole cluster; nothing is cut. States and counts are those of the cluster as it is, and
/// the forecast supplies only reasons. `onlyTenant` may be empty. With `onlyNode`, the view has that node alone, even
/// if it is healthy. The Lease and the notes are left to the caller.
View buildForCluster(const plan::Inputs& inputs, const plan::Forecast& forecast, const std::string& onlyTenant,
                     const std::string& onlyNode);

}  // namespace draino::status
