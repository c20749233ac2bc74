// Keeps a node in service while its pods could only queue behind those of other nodes.
#pragma once

#include "gates/gates.hpp"
#include "pods/spent_budgets.hpp"

namespace draino::drain::gates {

inline Reason awaitsReplacements() {
  return {Why::Replacements, "pods that were evicted elsewhere have yet to be replaced"};
}

inline std::optional<Hold> replacements(const NodeView& view, const Claim& claim) {
  std::vector<PodReport> waiting;
  for (SpentBudget& spent : spentBudgets(view, claim)) waiting.push_back(std::move(spent.pod));
  if (waiting.empty()) return std::nullopt;
  return Hold(awaitsReplacements(), std::move(waiting));
}

}  // namespace draino::drain::gates
