#pragma once

#include <fmt/format.h>

#include <vector>

#include "gates/window.hpp"
#include "pods/filters.hpp"
#include "reports/drain_plan.hpp"

namespace draino::drain::gates {

/// The pods that a drain would not get off the node if it began now.
struct PodsInTheWay {
  std::vector<PodReport> staying;
  /// Those whose owners' windows are closed.
  std::vector<PodReport> notNow;
};

inline PodsInTheWay podsInTheWay(const NodeView& view, const BoundPolicy& policy) {
  PodsInTheWay found;
  for (PodVerdict& verdict : judgePods(view, policy)) {
    // One that stays only until --protection-limit goes in the end, and one that serves the others goes with them.
    if (!verdict.occupies || !verdict.limitText.empty() || verdict.keptBy == KeptBy::Nature) continue;
    if (verdict.action != PodAction::Evict) {
      found.staying.push_back(verdict.report());
    } else if (const PdbCheck check = view.pdbTerms(*verdict.pod);
               check.closed && !surgesPastBudget(view, verdict, check)) {
      verdict.reason = check.names.size() > 1
                           ? check.refusal
                           : fmt::format("PodDisruptionBudget {} can never allow a disruption", check.names.front());
      found.staying.emplace_back(verdict.report()).obstacle = check.obstacle();
    } else if (const auto opening = verdict.workload.windows && !verdict.pod->deleteBy
                                        ? closedUntil(view, *verdict.workload.windows)
                                        : std::nullopt) {
      verdict.reason = "the next window of its workloads entry opens at " + model::formatTimestamp(*opening);
      found.notNow.push_back(verdict.report());
    }
  }
  return found;
}

inline std::optional<Reason> podsStay(const NodeView& view, const BoundPolicy& policy) {
  if (policy.spec->skipDrain) return std::nullopt;
  const PodsInTheWay pods = podsInTheWay(view, policy);
  if (!pods.staying.empty()) return Reason{Why::PodsStay, "the drain could not finish, as pods would stay"};
  if (!pods.notNow.empty()) return Reason{Why::WorkloadWindow, "pods may not be moved now"};
  return std::nullopt;
}

}  // namespace draino::drain::gates
