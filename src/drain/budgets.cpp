#include "budgets.hpp"

#include <fmt/format.h>

namespace draino::drain {
namespace {

bool covers(const model::Budget& budget, const model::Pod& pod) {
  return budget.selector && budget.selector->matches(*pod.labels);
}

}  // namespace

std::string Budgets::Cover::refusal() const {
  if (names.size() > 1) {
    return fmt::format("under more than one PodDisruptionBudget ({} and {}), so Kubernetes refuses to evict it",
                       names[0], names[1]);
  }
  return names.empty() ? "a PodDisruptionBudget refuses its eviction"
                       : fmt::format("PodDisruptionBudget {} allows no disruption", names[0]);
}

void Budgets::replace(std::vector<model::Budget> budgets) {
  byNamespace_.clear();
  for (model::Budget& budget : budgets) put(std::move(budget));
}

void Budgets::put(model::Budget budget) {
  Entry& stored = byNamespace_[budget.ns][budget.name];
  stored = {.budget = std::move(budget)};
}

void Budgets::remove(const model::Budget& budget) {
  auto& budgets = byNamespace_[budget.ns];
  budgets.erase(budget.name);
  if (budgets.empty()) byNamespace_.erase(budget.ns);
}

Budgets::Cover Budgets::cover(const model::Pod& pod) const {
  Cover cover;
  const auto found = byNamespace_.find(pod.ns());
  if (found == byNamespace_.end()) return cover;
  for (const auto& [name, entry] : found->second) {
    if (!covers(entry.budget, pod)) continue;
    cover.allows = cover.names.empty() && entry.hasOpening();
    cover.names.push_back(name);
    cover.stamp += entry.budget.resourceVersion + ' ';
  }
  return cover;
}

void Budgets::claim(const model::Pod& pod) {
  const auto found = byNamespace_.find(pod.ns());
  if (found == byNamespace_.end()) return;
  for (auto& [name, entry] : found->second) {
    if (covers(entry.budget, pod) && entry.hasOpening()) entry.claims.insert(pod.uid);
  }
}

bool Budgets::unclaim(const std::string& ns, const std::string& podUid) {
  const auto found = byNamespace_.find(ns);
  if (found == byNamespace_.end()) return false;
  std::size_t returned = 0;
  for (auto& [name, entry] : found->second) returned += entry.claims.erase(podUid);
  return returned > 0;
}

}  // namespace draino::drain
