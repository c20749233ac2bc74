#include "policy_size.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <span>

namespace draino::policy {
namespace {

constexpr std::size_t kMostRules = 1024;
constexpr std::size_t kMostComparedValues = 2048;
constexpr std::size_t kMostScratchVolumes = 64;
constexpr std::size_t kMostAlertMatchers = 64;

}  // namespace

void PolicySize::add(const model::Selector& selector) {
  rules_ += selector.requirements.size();
  for (const model::Requirement& requirement : selector.requirements) values_ += requirement.values.size();
}

void PolicySize::add(const PodRule& rule) {
  ++rules_;
  values_ += rule.includeNamespaces.size() + rule.excludeNamespaces.size();
  add(rule.selector);
}

void PolicySize::add(const Policy& policy, const Policy& defaults) {
  add(policy.nodeSelector);
  if (policy.nodeLabelExpr) {
    rules_ += policy.nodeLabelExpr->tests;
    values_ += policy.nodeLabelExpr->values;
  }
  rules_ += policy.conditions.size() + policy.taints.size() + policy.after.size();
  if (policy.holdOnAlerts != defaults.holdOnAlerts) matchers_ += policy.holdOnAlerts.size();
  rules_ += policy.windows.size() - std::min(policy.windows.size(), defaults.windows.size());
  rules_ += policy.protectedPodAnnotations.size() - defaults.protectedPodAnnotations.size();
  for (const PodRule& rule : std::span(policy.protectedPods).subspan(defaults.protectedPods.size())) add(rule);
  for (const RecycleRule& rule : policy.recyclePods) add(rule.pods);
  scratchVolumes_ += policy.scratchVolumes.size() - defaults.scratchVolumes.size();
}

void PolicySize::add(const Workloads& rules) {
  for (const WorkloadRule& rule : rules) {
    add(rule.pods);
    if (rule.keys.windows) rules_ += rule.keys.windows->size();
  }
}

std::optional<std::string> PolicySize::excess() const {
  if (rules_ > kMostRules) {
    return fmt::format("the policies have more than {} label tests, triggers, pod rules and windows in all",
                       kMostRules);
  }
  if (values_ > kMostComparedValues) {
    return fmt::format("the policies compare labels and namespaces with more than {} values in all",
                       kMostComparedValues);
  }
  if (scratchVolumes_ > kMostScratchVolumes) {
    return fmt::format("the policies name more than {} scratchVolumes in all", kMostScratchVolumes);
  }
  if (matchers_ > kMostAlertMatchers) {
    return fmt::format("the policies have more than {} holdOnAlerts matchers in all", kMostAlertMatchers);
  }
  return std::nullopt;
}

}  // namespace draino::policy
