#include "draino/plan/audit.hpp"

#include <fmt/core.h>

#include "audit_tally.hpp"
#include "offline_run.hpp"

namespace draino::plan {

Audit audit(const Inputs& inputs, const Overrides& overrides, const std::string& ns) {
  const OfflineRun run(inputs, overrides, /*acts=*/false);
  drain::Preview preview(ns, drain::Preview::Reader::Admin);
  AuditTally tally(inputs.settings.allowPodPatch);
  for (const auto& entry : run.nodes()) {
    if (const auto pods = run.engine().audit(preview, entry.first)) tally.addNode(entry.first, *pods);
  }
  Audit result = tally.finish();
  for (const auto& [name, tenant] : run.tenants()) {
    if (tenant.config.errors.empty() || (!ns.empty() && name != ns)) continue;
    result.notes.push_back(
        fmt::format("{}: the ConfigMap's present text is rejected: {}", name, tenant.config.errors.front().text()));
  }
  return result;
}

}  // namespace draino::plan
