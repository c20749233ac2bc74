#include "budgets.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace draino::drain {
namespace {

// The keys and values of the selectors that are tried on one pod: 500 budgets of two labels each.
constexpr std::size_t kMostSelectorWork = 2000;

std::size_t sizeOf(const model::Selector& selector) {
  std::size_t size = 0;
  for (const model::Requirement& requirement : selector.requirements) size += 1 + requirement.values.size();
  return std::max<std::size_t>(size, 1);
}

bool ignoresBudgets(const model::Pod& pod) {
  return pod.finished() || pod.phase == model::PodPhase::Pending || pod.deleteBy;
}

bool letsUnreadyPodsGo(const model::Budget& budget) {
  return budget.alwaysAllowUnhealthy || (budget.currentHealthy >= budget.desiredHealthy && budget.desiredHealthy > 0);
}

std::string refusalBy(const model::Budget& budget) {
  if (budget.syncError.empty()) return fmt::format("PodDisruptionBudget {} allows no disruption", budget.name);
  return fmt::format("PodDisruptionBudget {} allows no disruption, as its controller cannot work out its status: {}",
                     budget.name, budget.syncError);
}

}  // namespace

void Budgets::replace(std::vector<model::Budget> budgets) {
  byNamespace_.clear();
  for (model::Budget& budget : budgets) put(std::move(budget));
}

void Budgets::put(model::Budget budget) {
  remove(budget);
  OfNamespace& budgets = byNamespace_[budget.ns];
  Entry& entry = budgets.byName[budget.name];
  entry.budget = std::move(budget);
  if (entry.budget.outline) ++budgets.outlines;
  if (entry.budget.selector) budgets.bySelector.add(demandOf(*entry.budget.selector), &entry);
}

void Budgets::remove(const model::Budget& budget) {
  OfNamespace& budgets = byNamespace_[budget.ns];
  if (const auto found = budgets.byName.find(budget.name); found != budgets.byName.end()) {
    const model::Budget& known = found->second.budget;
    if (known.outline) --budgets.outlines;
    if (known.selector) budgets.bySelector.remove(demandOf(*known.selector), &found->second);
    budgets.claimed.erase(budget.name);
    budgets.byName.erase(found);
  }
  if (budgets.byName.empty()) byNamespace_.erase(budget.ns);
}

Budgets::Cover Budgets::cover(const model::Pod& pod) const {
  const auto found = byNamespace_.find(pod.ns());
  if (found == byNamespace_.end() || ignoresBudgets(pod)) return {};
  std::vector<const Entry*> covering;
  std::size_t work = 0;
  const bool triedAll = found->second.bySelector.visitCandidates(*pod.labels, [&](const Entry* entry) {
    work += sizeOf(*entry->budget.selector);
    if (work > kMostSelectorWork) return false;
    if (entry->budget.selector->matches(*pod.labels)) covering.push_back(entry);
    return true;
  });
  work_ += std::min(work, kMostSelectorWork);
  if (!triedAll) return {.uncertain = true};

  Cover cover{.uncertain = found->second.outlines > 0};
  if (covering.empty()) return cover;
  std::ranges::sort(covering, {}, [](const Entry* entry) -> const std::string& { return entry->budget.name; });
  covering.resize(std::min<std::size_t>(covering.size(), 2));
  for (const Entry* entry : covering) {
    cover.names.push_back(entry->budget.name);
    cover.stamp += entry->budget.resourceVersion + ' ';
  }
  if (covering.size() > 1) {
    cover.allows = false;
    cover.refusal =
        fmt::format("under more than one PodDisruptionBudget ({} and {}), so Kubernetes refuses to evict it",
                    cover.names[0], cover.names[1]);
    return cover;
  }
  const Entry& entry = *covering.front();
  cover.spends = pod.ready || !letsUnreadyPodsGo(entry.budget);
  cover.openings = entry.budget.disruptionsAllowed - static_cast<int>(entry.claims.size());
  cover.allows = !cover.spends || cover.openings > 0;
  cover.refusal = refusalBy(entry.budget);
  if (!cover.spends) cover.stamp += "unready";
  return cover;
}

void Budgets::claim(const model::Pod& pod, const Cover& cover) {
  if (!cover.spends || !cover.allows) return;
  OfNamespace& budgets = byNamespace_.at(pod.ns());
  budgets.byName.at(cover.names.front()).claims.insert(pod.uid);
  budgets.claimed.insert(cover.names.front());
}

bool Budgets::unclaim(const std::string& ns, const std::string& podUid) {
  const auto found = byNamespace_.find(ns);
  if (found == byNamespace_.end()) return false;
  std::size_t returned = 0;
  for (const std::string& name : found->second.claimed) returned += found->second.byName.at(name).claims.erase(podUid);
  return returned > 0;
}

}  // namespace draino::drain
