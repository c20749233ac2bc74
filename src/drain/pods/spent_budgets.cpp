#include "pods/spent_budgets.hpp"

#include "draino/model/text.hpp"
#include "pods/availability.hpp"
#include "pods/filters.hpp"
#include "pods/preparations/surge.hpp"

namespace draino::drain {
namespace {

/// Empty unless the pod would wait for other drains' pods.
std::string whyQueued(const NodeView& view, const PodVerdict& verdict, const PdbCheck& check, const Budget& budget,
                      BudgetUse::Use others) {
  if (onlyAwaitsReplacement(view, verdict)) {
    if (std::string why = check.allows ? whyNotSpared(view, verdict) : check.refusal; !why.empty()) return why;
  }
  // One budget can cover several workloads.
  if (others.evicted > 0 && !check.allows && !check.forever) return check.refusal;
  if (others.wanted == 0) return {};
  const Availability workload = availabilityOf(view, verdict);
  const int openings = check.names.empty() ? workload.ready - workload.wanted + budget.mostMissing : check.openings;
  if (openings > others.wanted) return {};
  return "another node's drain needs all that " + model::printable(budget.name) + " allows";
}

}  // namespace

std::vector<SpentBudget> spentBudgets(const NodeView& view, const Claim& claim) {
  std::vector<SpentBudget> spent;
  if (claim.settings().skipDrain) return spent;
  // Whoever asks for several nodes wants them all cordoned, so that no pod moves from one to the next.
  const bool yields = claim.kind != ClaimKind::Request && !view.usesBudgets();
  for (PodVerdict& verdict : judgePods(view, claim)) {
    if (verdict.action != PodAction::Evict || !keepsWorkloadUp(verdict)) continue;
    const PdbCheck check = view.pdbCheck(*verdict.pod);
    std::optional<Budget> budget = budgetOf(view, *verdict.pod, check);
    if (!budget) continue;
    verdict.reason = whyQueued(view, verdict, check, *budget, yields ? view.useOf(budget->key) : BudgetUse::Use());
    if (!verdict.reason.empty() && !preparations::willSurge(view, verdict))
      spent.push_back({std::move(*budget), verdict.report()});
  }
  return spent;
}

std::map<model::Uid, std::string> budgetsWanted(const NodeView& view, const Claim& claim) {
  std::map<model::Uid, std::string> wanted;
  for (const PodVerdict& verdict : judgePods(view, claim)) {
    if (verdict.action != PodAction::Evict || preparations::willSurge(view, verdict) || verdict.isInGang()) continue;
    if (std::optional<Budget> budget = budgetOf(view, *verdict.pod, view.pdbCheck(*verdict.pod)))
      wanted.emplace(verdict.pod->uid, std::move(budget->key));
  }
  return wanted;
}

}  // namespace draino::drain
