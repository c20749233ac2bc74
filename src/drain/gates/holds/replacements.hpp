// Keeps a node in service while its pods could only queue behind those that the service has evicted elsewhere.
#pragma once

#include "gates/gates.hpp"
#include "pods/availability.hpp"
#include "pods/filters.hpp"
#include "pods/preparations/surge.hpp"

namespace draino::drain::gates {

inline std::optional<Hold> replacements(const NodeView& view, const Claim& claim) {
  if (claim.settings().skipDrain) return std::nullopt;
  std::vector<PodReport> waiting;
  for (PodVerdict& verdict : judgePods(view, claim)) {
    if (verdict.action != PodAction::Evict || !onlyAwaitsReplacement(view, verdict) ||
        preparations::willSurge(view, verdict))
      continue;
    const PdbCheck check = view.pdbCheck(*verdict.pod);
    verdict.reason = check.allows ? whyNotSpared(view, verdict) : check.refusal;
    if (!verdict.reason.empty()) waiting.push_back(verdict.report());
  }
  if (waiting.empty()) return std::nullopt;
  return Hold({Why::Replacements, "pods that were evicted elsewhere have yet to be replaced"}, std::move(waiting));
}

}  // namespace draino::drain::gates
