#include <fmt/format.h>

#include <algorithm>

#include "draino/model/text.hpp"
#include "draino/status/build.hpp"
#include "policy_view.hpp"

namespace draino::status {
namespace {

constexpr std::size_t kMostFindings = 20;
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

Node nodeForTenant(const std::string& ns, const std::string& policy, const drain::NodeReport& node,
                   std::size_t mostReasonBytes) {
  const auto others = std::ranges::count_if(node.pods, [&](const drain::PodReport& pod) { return pod.ns != ns; });
  return {.name = node.name,
          .state = std::string(node.stateName()),
          .policy = policy,
          .reason = model::printable(node.describe(ns), mostReasonBytes),
          .otherPods = static_cast<std::size_t>(others),
          .step = model::printable(node.step, 64),
          .why = std::string(toString(node.reason.why)),
          .planned = node.planned,
          .retrying = node.retrying};
}

Policy policyForTenant(const std::string& ns, const drain::PolicyReport& report) {
  Policy policy = policyView(report);
  policy.recycling = model::printable(policy.recycling, kMostFindingBytes);
  policy.moreNodes = report.moreNodes;
  for (const drain::NodeReport& node : report.nodes) {
    policy.nodes.push_back(nodeForTenant(ns, report.id, node, kMostReasonBytes));
  }
  const auto isInTurn = [](const Node& node) { return node.planned && node.state != "held"; };
  const auto waiting = std::ranges::find_if(policy.nodes, &Node::planned);
  if (waiting != policy.nodes.end() && std::ranges::none_of(policy.nodes, isInTurn))
    policy.hold = model::printable(waiting->reason, kMostFindingBytes);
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
  Tenant tenant{ns, verdict.accepted() && report.errors.empty(), findingTexts(report.errors, verdict.errors),
                findingTexts(report.problems, verdict.warnings)};
  for (const drain::PolicyReport& policy : report.policies) tenant.policies.push_back(policyForTenant(ns, policy));
  for (const drain::NodeReport& node : report.requests) {
    tenant.requests.push_back(nodeForTenant(ns, model::requestPolicyId(ns), node, kMostFindingBytes));
  }
  tenant.requestWork = report.requestWork;
  tenant.pods = report.pods;
  tenant.morePods = report.morePods;
  for (drain::OwnedPod& pod : *tenant.pods) pod.reason = model::printable(pod.reason, kMostFindingBytes);
  return tenant;
}

}  // namespace draino::status
