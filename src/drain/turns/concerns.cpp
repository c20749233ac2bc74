#include "turns/concerns.hpp"

#include <fmt/format.h>
#include <algorithm>

#include "draino/model/text.hpp"
#include "turns/waves.hpp"
#include "types/past_turns.hpp"

namespace draino::drain {
namespace {

/// A roll's name and the tests of `outdated` say which patch it is.
bool hasSamePatch(const model::TurnRecord& turn, const policy::Policy& policy) {
  return (!policy.roll.empty() && turnIsFor(turn, policy, rollWork(policy))) ||
         (!policy.outdated.empty() && turnIsFor(turn, policy, outdatedWork(policy)));
}

}  // namespace

Concerned concernedBy(const ServiceView& view, const model::TurnRecord& turn,
                      const std::vector<const BoundPolicy*>& nearby) {
  Concerned concerned{.holders = {turn.policy}, .responsibleId = turn.policy};
  if (model::isRequestPolicy(turn.policy)) return concerned;
  const BoundPolicy* own = view.actingPolicy(turn.policy);
  if (own != nullptr) concerned.policies.push_back(own);
  for (const BoundPolicy* policy : nearby) {
    const policy::Policy& spec = *policy->spec;
    if (policy->id == turn.policy || !policy->acts() || !spec.hasPlannedTrigger()) continue;
    const bool inherits = spec.ns == tenantOf(turn.policy)
                              ? std::ranges::count(nearby, own) == 0
                              : own == nullptr && !spec.isPlatform() && !tenantOf(turn.policy).empty();
    if (!inherits && !hasSamePatch(turn, spec)) continue;
    concerned.policies.push_back(policy);
    if (own == nullptr || inherits) concerned.holders.push_back(policy->id);
  }
  if (concerned.policies.empty()) return concerned;
  const auto ofSameTenant =
      std::ranges::find(concerned.policies, tenantOf(turn.policy),
                        [](const BoundPolicy* policy) -> std::string_view { return policy->spec->ns; });
  concerned.responsible = ofSameTenant == concerned.policies.end() ? concerned.policies.front() : *ofSameTenant;
  concerned.responsibleId = concerned.responsible->id;
  return concerned;
}

std::string failureId(const std::string& nodeUid, const model::TurnRecord& turn) {
  return fmt::format("{}-{}{}", turnId(nodeUid, turn), turn.timesUnwell, turn.workedAt ? "" : "a");
}

void addFailure(const ServiceView& view, const std::string& node, const std::string& nodeUid,
                const model::TurnRecord& turn, const Concerned& concerned, FailuresOfNode& failures) {
  if (!turn.countsAsFailed()) return;
  const Failure failure{failureId(nodeUid, turn), node,       turn.cause,     model::printable(turn.reason, 600),
                        reportsOf(turn.pods),     turn.halts, turn.startedAt, turn.canary};
  std::set<std::string> policies{turn.policy};
  for (const BoundPolicy* policy : concerned.policies) policies.insert(policy->id);
  for (const std::string& policy : policies) {
    if (!view.rollControlOf(policy).excused.contains(failure.id)) failures.emplace_back(policy, failure);
  }
}

std::size_t failuresAllowed(const ServiceView& view, const std::string& policy) {
  const BoundPolicy* bound = view.actingPolicy(policy);
  const model::Share most = bound != nullptr ? bound->spec->maxFailed : view.settings().defaults.maxFailed;
  if (!most.percent) return most.amount;
  const std::size_t clusterNodes = view.clusterNodes();
  return (bound != nullptr ? bound->selectedNodes : clusterNodes) * most.amount / 100;
}

const Failure* causeOfHalt(const ServiceView& view, const std::string& policy) {
  const Failures::OfPolicy& failures = view.failuresOf(policy);
  if (failures.empty()) return nullptr;
  const auto halts = std::ranges::find_if(failures, [&](const auto& each) {
    return each.second.halts || (each.second.ofCanary && restsOnCanary(view, policy));
  });
  if (halts != failures.end()) return &halts->second;
  return failures.size() > failuresAllowed(view, policy) ? &failures.begin()->second : nullptr;
}

std::string nodeAsShownTo(const ServiceView& view, const std::string& policy, const std::string& node) {
  const std::string ns(tenantOf(policy));
  const TrackedNode* tracked = ns.empty() ? nullptr : view.nodeNamed(node);
  return tracked == nullptr || view.namespaceSettings(ns).grant->allows(tracked->node->labels) ? node : "";
}

std::string describeHalt(const ServiceView& view, const std::string& policy, const Failure& cause,
                         std::optional<std::string_view> tenant) {
  const std::string node = tenant ? nodeAsShownTo(view, policy, cause.node) : cause.node;
  return fmt::format("halted by {}: {}; to go on: {}", node.empty() ? "a node outside the grant" : "node " + node,
                     describeWithPods({Why::Halted, cause.reason}, cause.pods, tenant), resumeCommand(policy));
}

const model::RollControl::OfPolicy* controlOf(const ServiceView& view, const std::string& policy) {
  const BoundPolicy* bound = view.actingPolicy(policy);
  return view.rollControlOf(policy).of(policy, bound == nullptr ? "" : bound->spec->roll);
}

bool isRollPaused(const ServiceView& view, const std::string& policy) {
  const BoundPolicy* bound = view.actingPolicy(policy);
  if (view.rollControlOf(policy).lastTriggerRemoved && bound != nullptr && bound->spec->hasPlannedTrigger())
    return true;
  const model::RollControl::OfPolicy* control = controlOf(view, policy);
  // What cannot be read may have said so.
  return control != nullptr ? control->paused
                            : !view.rollControlOf(policy).error.empty() && !model::isRequestPolicy(policy);
}

std::vector<PodReport> reportsOf(const std::vector<model::TurnPod>& pods) {
  std::vector<PodReport> reports;
  reports.reserve(pods.size());
  for (const model::TurnPod& pod : pods) {
    reports.push_back({.ns = pod.ns,
                       .name = pod.name,
                       .action = PodAction::Wait,
                       .reason = model::printable(pod.reason, 400),
                       .obstacle = {obstacleNamed(pod.obstacle), pod.budget}});
  }
  return reports;
}

}  // namespace draino::drain
