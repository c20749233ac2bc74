#include "memory/planned/gang_plans.hpp"

#include <tuple>
#include <utility>

namespace draino::drain {

namespace {

/// A turn that has begun wakes its nodes for no change of who else is in it.
bool isSameForNodes(const GangPlan& a, const GangPlan& b) {
  const auto parts = [](const GangPlan& each) {
    return std::tie(each.id, each.begun, each.hold, each.wait, each.awaitsJobs, each.leaving);
  };
  return parts(a) == parts(b) && (a.begun || (a.nodes == b.nodes && a.demand == b.demand));
}

}  // namespace

void GangPlans::setNode(const std::string& node, const std::map<std::string, GangNode>& fresh) {
  if (const auto known = policiesOfNode_.extract(node)) {
    for (const std::string& policy : known.mapped()) {
      if (fresh.contains(policy)) continue;
      policies_.at(policy).nodes.erase(node);
      changes_.note(Topic::Kind::GangNodes, policy);
      changes_.note(Topic::Kind::GangPlan, node);
    }
  }
  for (const auto& [policy, told] : fresh) {
    policiesOfNode_[node].push_back(policy);
    const auto [entry, added] = policies_[policy].nodes.try_emplace(node);
    if (!added && entry->second == told) continue;
    entry->second = told;
    changes_.note(Topic::Kind::GangNodes, policy);
    changes_.note(Topic::Kind::GangPlan, node);
  }
}

void GangPlans::setPlans(const std::string& policy, std::vector<GangPlan> plans) {
  OfPolicy& known = policies_[policy];
  OfPolicy before{{}, std::exchange(known.plans, {}), std::exchange(known.holdsOfFirst, {})};
  const auto noteChange = [&](const std::string& node) {
    changes_.note(Topic::Kind::GangPlan, node);
    changes_.note(Topic::Kind::Selection, std::string(tenantOf(policy)));
  };
  for (GangPlan& each : plans) {
    const auto plan = std::make_shared<const GangPlan>(std::move(each));
    known.holdsOfFirst.insert(before.holdsOfFirst.extract(plan->id));
    GangPlanPtr same;
    for (const std::string& node : plan->nodes) {
      const auto old = before.plans.extract(node);
      if (old && (old.mapped() == same || isSameForNodes(*old.mapped(), *plan))) {
        same = old.mapped();
      } else {
        noteChange(node);
      }
      known.plans[node] = plan;
    }
  }
  for (const auto& [node, plan] : before.plans) noteChange(node);
  if (known.nodes.empty() && known.plans.empty()) policies_.erase(policy);
}

void GangPlans::begin(const std::string& policy, const GangPlan& plan) {
  const auto begun = std::make_shared<const GangPlan>(GangPlan{plan.id, true, plan.nodes});
  for (const std::string& node : begun->nodes) {
    policies_.at(policy).plans[node] = begun;
    changes_.note(Topic::Kind::Node, node);
  }
  changes_.note(Topic::Kind::GangNodes, policy);
}

void GangPlans::setHoldOfFirst(const std::string& policy, const GangPlan& plan, Hold hold) {
  constexpr std::size_t kMostSharedPods = 10;
  if (hold.pods.size() > kMostSharedPods) hold.pods.resize(kMostSharedPods);
  const Hold* known = holdOfFirst(policy, plan);
  if (known != nullptr && *known == hold) return;
  if (known == nullptr || known->reason.why != hold.reason.why) changes_.note(Topic::Kind::GangNodes, policy);
  policies_.at(policy).holdsOfFirst.insert_or_assign(plan.id, std::move(hold));
  changes_.note(Topic::Kind::GangTurn, plan.id);
}

const GangPlans::OfPolicy& GangPlans::of(const std::string& policy) const {
  static const OfPolicy none;
  const auto found = policies_.find(policy);
  return found == policies_.end() ? none : found->second;
}

const GangNodes& GangPlans::nodesOf(const std::string& policy) const {
  return of(policy).nodes;
}

const GangNode* GangPlans::node(const std::string& policy, const std::string& node) const {
  const auto found = of(policy).nodes.find(node);
  return found == of(policy).nodes.end() ? nullptr : &found->second;
}

GangPlanPtr GangPlans::planOf(const std::string& policy, const std::string& node) const {
  const auto found = of(policy).plans.find(node);
  return found == of(policy).plans.end() ? nullptr : found->second;
}

const Hold* GangPlans::holdOfFirst(const std::string& policy, const GangPlan& plan) const {
  const auto found = of(policy).holdsOfFirst.find(plan.id);
  return found == of(policy).holdsOfFirst.end() ? nullptr : &found->second;
}

}  // namespace draino::drain
