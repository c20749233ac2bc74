// Which workloads would keep their nodes from being drained.
#pragma once

#include <cstddef>
#include <set>
#include <string>
#include <vector>

#include "draino/plan/forecast.hpp"

namespace draino::plan {

/// A workload that would not move.
struct AuditFinding {
  std::string ns;
  /// Such as `Deployment/api`.
  std::string workload;
  std::size_t pods = 0;
  std::size_t nodes = 0;
  std::string cause;
  /// YAML: a setting on each line, or a comment for what no setting mends.
  std::string fix;
};

/// One of the settings that together let every node finish with the fewest outages, as far as any setting can.
struct Suggested {
  std::string where;
  /// One line of YAML.
  std::string setting;
  std::string loses;
};

/// If each node were drained alone, now.
struct Audit {
  std::size_t nodes = 0;
  std::size_t drainable = 0;
  /// The worst first.
  std::vector<AuditFinding> findings;
  /// By namespace and workload.
  std::vector<drain::Outage> outages;
  std::vector<Suggested> suggestion;
  /// Those that there would be with the suggestion applied.
  std::vector<drain::Outage> outagesLeft;
  /// Those that are not drainable.
  std::vector<std::string> stuckNodes;
  /// Those on the nodes of a policy that has planned work.
  std::vector<drain::GangReport> gangs;
  /// As in Forecast.
  std::set<model::SupportingKind> missedKinds;
  std::vector<std::string> notes;
};

/// With an `ns`, it is about that namespace's pods, on the nodes that run them or that its policies select.
Audit audit(const Inputs& inputs, const Overrides& overrides, const std::string& ns);

}  // namespace draino::plan
