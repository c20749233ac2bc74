#include "draino/plan/steering.hpp"

#include <algorithm>

#include "draino/model/selector.hpp"

namespace draino::plan {
namespace {

using Entry = model::RollControl::OfPolicy;

/// What the service makes of the control for this policy, under the policy's present name and roll.
Entry entryInForce(const model::RollControl& control, const std::string& policy, const std::string& roll) {
  Entry entry{policy, roll, !control.error.empty() && !model::isRequestPolicy(policy)};
  const Entry* found = control.of(policy, roll);
  if (found == nullptr) return entry;
  entry.paused = found->paused;
  if (found->roll == roll) entry.ignoredNamespaces = found->ignoredNamespaces;
  std::erase_if(entry.ignoredNamespaces, [](const std::string& ns) { return !model::isDnsLabel(ns); });
  return entry;
}

bool saysAnything(const Entry& entry) {
  return entry.paused || !entry.ignoredNamespaces.empty();
}

}  // namespace

model::RollControl steered(const model::RollControl& control, const Work& work, const Steering& steering) {
  std::map<std::string, std::string> rolls = work.rolls;
  rolls.try_emplace(model::requestPolicyId(std::string(drain::tenantOf(work.policy))));
  rolls.try_emplace(work.policy);
  std::vector<Entry> entries;
  for (const auto& [policy, roll] : rolls) {
    Entry& entry = entries.emplace_back(entryInForce(control, policy, roll));
    if (policy != work.policy) continue;
    entry.paused = steering.paused;
    // Work that is no roll has no end by which its list would lapse.
    if (roll.empty() && !steering.paused) entry.ignoredNamespaces.clear();
    entry.ignoredNamespaces.insert(steering.ignoredNamespaces.begin(), steering.ignoredNamespaces.end());
  }
  model::RollControl next;
  // A policy with no entry would take that of another with the same roll.
  std::ranges::copy_if(entries, std::back_inserter(next.policies), [&](const Entry& entry) {
    return saysAnything(entry) || std::ranges::any_of(entries, [&](const Entry& other) {
             return saysAnything(other) && !other.roll.empty() && other.roll == entry.roll;
           });
  });
  std::ranges::set_intersection(control.excused, work.excusesInUse, std::inserter(next.excused, next.excused.end()));
  return next;
}

}  // namespace draino::plan
