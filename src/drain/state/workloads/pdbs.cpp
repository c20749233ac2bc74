#include "state/workloads/pdbs.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>
#include "draino/model/names.hpp"

namespace draino::drain {
namespace {

// The keys and values of the selectors that are tried on one pod: 500 budgets of two labels each.
constexpr std::size_t kMostSelectorWork = 2000;
constexpr std::size_t kMostCheapBudgets = 500;

std::size_t sizeOf(const model::Selector& selector) {
  std::size_t size = 0;
  for (const model::Requirement& requirement : selector.requirements) size += 1 + requirement.values.size();
  return std::max<std::size_t>(size, 1);
}

bool ignoresBudgets(const model::Pod& pod) {
  return pod.finished() || pod.phase == model::PodPhase::Pending || pod.deleteBy;
}

bool letsUnreadyPodsGo(const model::Pdb& budget) {
  return budget.alwaysAllowUnhealthy || (budget.currentHealthy >= budget.desiredHealthy && budget.desiredHealthy > 0);
}

std::string refusalBy(const model::Pdb& budget) {
  if (budget.syncError.empty()) return fmt::format("PodDisruptionBudget {} allows no disruption", budget.name);
  return fmt::format("PodDisruptionBudget {} allows no disruption, as its controller cannot work out its status: {}",
                     budget.name, budget.syncError);
}

}  // namespace

std::vector<std::string> Pdbs::clear() {
  std::vector<std::string> namespaces;
  for (const auto& [ns, budgets] : std::exchange(byNamespace_, {})) namespaces.push_back(ns);
  return namespaces;
}

void Pdbs::put(model::Pdb budget) {
  remove(budget);
  OfNamespace& budgets = byNamespace_[budget.ns];
  Entry& entry = budgets.byName[budget.name];
  entry.budget = std::move(budget);
  if (entry.budget.outline) ++budgets.outlines;
  if (entry.budget.selector) budgets.bySelector.add(demandOf(*entry.budget.selector), &entry);
}

void Pdbs::remove(const model::Pdb& budget) {
  OfNamespace& budgets = byNamespace_[budget.ns];
  if (const auto found = budgets.byName.find(budget.name); found != budgets.byName.end()) {
    const model::Pdb& known = found->second.budget;
    if (known.outline) --budgets.outlines;
    if (known.selector) budgets.bySelector.remove(demandOf(*known.selector), &found->second);
    budgets.claimed.erase(budget.name);
    budgets.byName.erase(found);
  }
  if (budgets.byName.empty()) byNamespace_.erase(budget.ns);
}

const model::Pdb* Pdbs::find(const std::string& ns, const std::string& name) const {
  const auto budgets = byNamespace_.find(ns);
  if (budgets == byNamespace_.end()) return nullptr;
  const auto found = budgets->second.byName.find(name);
  return found == budgets->second.byName.end() ? nullptr : &found->second.budget;
}

PdbCheck Pdbs::check(const model::Pod& pod) const {
  if (!ignoresBudgets(pod)) return checkAgainstBudgets(pod);
  // The owner of a terminating pod is still told why it had no surge.
  return {.byHash = pod.deleteBy && checkAgainstBudgets(pod).byHash};
}

bool Pdbs::mayBeUnderSeveral(const model::Pod& pod) const {
  const auto found = byNamespace_.find(pod.ns());
  int candidates = 0;
  return found != byNamespace_.end() &&
         !found->second.bySelector.visitCandidates(*pod.labels, [&](const Entry*) { return ++candidates < 2; });
}

PdbCheck Pdbs::checkAgainstBudgets(const model::Pod& pod) const {
  const auto found = byNamespace_.find(pod.ns());
  if (found == byNamespace_.end()) return {};
  std::vector<const Entry*> covering;
  std::size_t work = 0;
  const bool triedAll = found->second.bySelector.visitCandidates(*pod.labels, [&](const Entry* entry) {
    work += sizeOf(*entry->budget.selector);
    if (work > kMostSelectorWork) return false;
    if (entry->budget.selector->matches(*pod.labels)) covering.push_back(entry);
    return true;
  });
  work_ += std::min(work, kMostSelectorWork);
  PdbCheck check{.uncertain = !triedAll || found->second.outlines > 0,
                 .costly = found->second.byName.size() > kMostCheapBudgets};
  if (!triedAll || covering.empty()) return check;
  std::ranges::sort(covering, {}, [](const Entry* entry) -> const std::string& { return entry->budget.name; });
  covering.resize(std::min<std::size_t>(covering.size(), 2));
  for (const Entry* entry : covering) {
    check.names.push_back(entry->budget.name);
    check.stamp += entry->budget.resourceVersion + ' ';
    const auto& tests = entry->budget.selector->requirements;
    check.byHash |= std::ranges::count(tests, model::names::kPodTemplateHash, &model::Requirement::key) > 0;
  }
  if (covering.size() > 1) {
    check.allows = false;
    check.closed = true;
    check.refusal =
        fmt::format("under more than one PodDisruptionBudget ({} and {}), so Kubernetes refuses to evict it",
                    check.names[0], check.names[1]);
    return check;
  }
  const Entry& entry = *covering.front();
  check.spends = pod.ready || !letsUnreadyPodsGo(entry.budget);
  check.openings = entry.budget.disruptionsAllowed - static_cast<int>(entry.claims.size());
  check.allows = !check.spends || check.openings > 0;
  check.mostMissing = entry.budget.expectedPods - entry.budget.desiredHealthy;
  check.lacksPods = entry.budget.currentHealthy < entry.budget.desiredHealthy;
  check.refusal = refusalBy(entry.budget);
  check.forever =
      !check.allows && entry.budget.expectedPods > 0 && entry.budget.desiredHealthy >= entry.budget.expectedPods;
  check.closed = isClosed(entry.budget, pod.ready);
  if (!check.spends) check.stamp += "unready";
  return check;
}

void Pdbs::claim(const model::Pod& pod, const PdbCheck& check) {
  if (!check.spends || !check.allows) return;
  OfNamespace& budgets = byNamespace_.at(pod.ns());
  budgets.byName.at(check.names.front()).claims.insert(pod.uid);
  budgets.claimed.insert(check.names.front());
}

bool Pdbs::unclaim(const std::string& ns, const std::string& podUid) {
  const auto found = byNamespace_.find(ns);
  if (found == byNamespace_.end()) return false;
  std::size_t returned = 0;
  for (const std::string& name : found->second.claimed) returned += found->second.byName.at(name).claims.erase(podUid);
  return returned > 0;
}

}  // namespace draino::drain
