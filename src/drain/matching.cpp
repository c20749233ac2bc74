#include "matching.hpp"

#include <algorithm>

#include "draino/model/names.hpp"

namespace draino::drain {
namespace {

/// Counts the node in the rule's figures, or with a `step` of -1 out of them.
void countInRule(Rule& rule, const TrackedNode& tracked, int step) {
  rule.selectedNodes += static_cast<std::size_t>(step);
  if (step < 0) {
    rule.recyclingNodes.erase(&tracked);
  } else if (!rule.policy->recyclePods.empty()) {
    rule.recyclingNodes.insert(&tracked);
  }
}

model::Labels withoutState(model::Labels labels) {
  labels.erase(model::names::kState);
  return labels;
}

bool anyGranted(const Rulebook::Rules& rules) {
  return std::ranges::any_of(rules, [](const auto& rule) { return rule->grant.nodes.has_value(); });
}

void matchNodes(World& world, Stepper& stepper, Rule& rule) {
  rule.selectedNodes = 0;
  rule.recyclingNodes.clear();
  if (!rule.grant.nodes) return;
  for (auto& [name, tracked] : world.nodes) {
    if (!rule.covers(tracked.node->labels)) continue;
    countInRule(rule, tracked, 1);
    tracked.rules.insert(std::ranges::upper_bound(tracked.rules, &rule, outranks), &rule);
    if (tracked.open) tracked.open->misfit.reset();
    stepper.touch(name);
  }
}

}  // namespace

bool selectedAlike(const model::Labels& a, const model::Labels& b) {
  return a == b || withoutState(a) == withoutState(b);
}

std::vector<const Rule*> countNode(World& world, Stepper& stepper, const TrackedNode& tracked,
                                   const model::Labels& labels, int step) {
  const std::vector<Rule*> covering = world.rulebook.covering(labels);
  for (Rule* rule : covering) {
    countInRule(*rule, tracked, step);
    stepper.outbox().changedTenants.insert(rule->policy->ns);
  }
  world.grantSizes.count(labels, step);
  stepper.nodeCountsChanged();
  return {covering.begin(), covering.end()};
}

void changeRules(World& world, Stepper& stepper, const std::string& ns, const std::function<void()>& change) {
  const bool hadRules = !world.rulebook.of(ns).empty();
  if (anyGranted(world.rulebook.of(ns))) {
    for (auto& [name, tracked] : world.nodes) {
      if (std::erase_if(tracked.rules, [&](const Rule* rule) { return rule->policy->ns == ns; }) > 0)
        stepper.touch(name);
    }
  }
  change();
  const Rulebook::Rules& rules = world.rulebook.of(ns);
  for (const auto& rule : rules) {
    matchNodes(world, stepper, *rule);
    stepper.recycler().reconsider(*rule);
  }
  world.grantSizes.assign(
      ns, rules.empty() ? std::nullopt : world.rulebook.terms(ns).grant.nodes, [&](const auto& grant) {
        const auto granted = [&](const auto& entry) { return grant.matches(entry.second.node->labels); };
        return static_cast<std::size_t>(std::ranges::count_if(world.nodes, granted));
      });
  stepper.outbox().changedTenants.insert(ns);
  // A namespace's protections hold on every node, and the service's own can pause everyone.
  if (hadRules || !rules.empty()) stepper.protectionsChanged(ns);
  if (ns != world.settings.ownNamespace) return;
  stepper.touchOpen();
  stepper.recycler().reconsiderAll();
}

}  // namespace draino::drain
