#include "matching.hpp"

#include <algorithm>

#include "draino/model/names.hpp"

namespace draino::drain {
namespace {

/// Counts the node in the rule's figures, or with a `step` of -1 out of them. Returns whether the rule covers it.
bool countInRule(Rule& rule, const model::Labels& labels, int step, Actions& outbox) {
  if (!rule.policy->selects(labels)) return false;
  const bool granted = rule.grant.allows(labels);
  (granted ? rule.selectedNodes : rule.outsideGrant) += static_cast<std::size_t>(step);
  outbox.changedTenants.insert(rule.policy->ns);
  return granted;
}

model::Labels withoutState(model::Labels labels) {
  labels.erase(model::names::kState);
  return labels;
}

/// A change to a namespace's rules may let one of its pods stay, so that the others fit.
void forgetMisfitsOf(World& world, const std::string& ns) {
  const auto ofNamespace = [&](const capacity::PodPlacement& placed) { return placed.pod->ns() == ns; };
  for (const std::string& name : world.openNodes) {
    std::optional<capacity::Placement>& misfit = world.find(name)->open->misfit;
    if (misfit && std::ranges::any_of(misfit->pods, ofNamespace)) misfit.reset();
  }
}

}  // namespace

bool selectedAlike(const model::Labels& a, const model::Labels& b) {
  return a == b || withoutState(a) == withoutState(b);
}

std::vector<const Rule*> countNode(World& world, const model::Labels& labels, int step, Actions& outbox) {
  std::vector<const Rule*> covering;
  for (Rule* rule : world.rulebook.maySelect(labels)) {
    if (countInRule(*rule, labels, step, outbox)) covering.push_back(rule);
  }
  std::ranges::stable_sort(covering, outranks);
  return covering;
}

void changeRules(World& world, Stepper& stepper, const std::string& ns, const std::function<void()>& change) {
  const bool hadRules = !world.rulebook.of(ns).empty();
  for (auto node = world.nodes.begin(); hadRules && node != world.nodes.end(); ++node) {
    if (std::erase_if(node->second.rules, [&](const Rule* rule) { return rule->policy->ns == ns; }) > 0) {
      stepper.touch(node->first);
    }
  }
  change();
  for (const auto& rule : world.rulebook.of(ns)) {
    rule->selectedNodes = rule->outsideGrant = 0;
    for (auto& [name, tracked] : world.nodes) {
      if (!countInRule(*rule, tracked.node->labels, 1, stepper.outbox())) continue;
      tracked.rules.insert(std::ranges::upper_bound(tracked.rules, rule.get(), outranks), rule.get());
      if (tracked.open) tracked.open->misfit.reset();
      stepper.touch(name);
    }
    stepper.recycler().reconsider(*rule);
  }
  stepper.outbox().changedTenants.insert(ns);
  if (!hadRules && world.rulebook.of(ns).empty() && ns != world.settings.ownNamespace) return;
  // A namespace's protections hold on every node, and the service's own can pause everyone.
  forgetMisfitsOf(world, ns);
  stepper.touchOpen();
  stepper.recycler().reconsiderAll();
}

}  // namespace draino::drain
