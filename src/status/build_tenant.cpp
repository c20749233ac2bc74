#include <fmt/format.h>

#include <algorithm>

#include "draino/model/text.hpp"
#include "draino/status/build.hpp"
#include "policy_view.hpp"

namespace draino::status {
namespace {

constexpr std::size_t kMostFindings = 20;
constexpr std::size_t kMostNodesPerPolicy = 50;
constexpr std::size_t kMostFindingBytes = 600;
constexpr std::size_t kMostReasonBytes = 2000;

std::vector<std::string> findingTexts(std::vector<std::string> texts, const Findings& findings) {
  const std::size_t count = texts.size() + findings.count;
  for (std::string& text : texts) text = model::printable(text, kMostFindingBytes);
  texts.insert(texts.end(), findings.first.begin(), findings.first.end());
  if (count > kMostFindings) {
    texts.resize(kMostFindings);
    texts.push_back(fmt::format("and {} more", count - kMostFindings));
  }
  return texts;
}

/// Those that need a person come first, since the list may be cut.
int urgency(const drain::NodeReport* node) {
  if (node->state == model::NodeState::Blocked || node->state == model::NodeState::Incomplete) return 0;
  if (node->state == model::NodeState::Draining) return 1;
  return node->state ? 2 : 3;
}

Policy policyForTenant(const std::string& ns, const drain::PolicyReport& report) {
  Policy policy = policyView(report);
  policy.recycling = model::printable(policy.recycling, kMostFindingBytes);
  std::vector<const drain::NodeReport*> listed;
  listed.reserve(report.nodes.size());
  for (const drain::NodeReport& node : report.nodes) listed.push_back(&node);
  std::ranges::stable_sort(listed, {}, urgency);
  listed.resize(std::min(listed.size(), kMostNodesPerPolicy));
  policy.moreNodes = report.nodes.size() - listed.size();
  for (const drain::NodeReport* node : listed) {
    const auto others = std::ranges::count_if(node->pods, [&](const drain::PodReport& pod) { return pod.ns != ns; });
    policy.nodes.push_back({.name = node->name,
                            .state = std::string(node->stateName()),
                            .policy = report.id,
                            .reason = model::printable(node->describe(ns), kMostReasonBytes),
                            .otherPods = static_cast<std::size_t>(others),
                            .step = node->step});
  }
  return policy;
}

}  // namespace

Findings Findings::of(const std::vector<policy::Diagnostic>& diagnostics) {
  Findings findings{.count = diagnostics.size()};
  for (std::size_t index = 0; index < std::min(diagnostics.size(), kMostFindings); ++index) {
    findings.first.push_back(model::printable(diagnostics[index].text(), kMostFindingBytes));
  }
  return findings;
}

Tenant buildForTenant(const std::string& ns, const Verdict& verdict, const drain::TenantReport& report) {
  Tenant tenant{ns, verdict.accepted(), findingTexts({}, verdict.errors),
                findingTexts(report.problems, verdict.warnings)};
  for (const drain::PolicyReport& policy : report.policies) tenant.policies.push_back(policyForTenant(ns, policy));
  tenant.pods = report.pods;
  tenant.morePods = report.morePods;
  for (drain::OwnedPod& pod : *tenant.pods) pod.reason = model::printable(pod.reason, kMostFindingBytes);
  return tenant;
}

}  // namespace draino::status
