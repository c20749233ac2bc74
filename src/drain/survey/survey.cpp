#include <algorithm>

#include "reports/drain_plan.hpp"
#include "reports/reports.hpp"
#include "state/requester.hpp"
#include "survey/survey_state.hpp"

namespace draino::drain {
namespace {

// A few milliseconds.
constexpr std::size_t kMostStepsForTenant = 200'000;
// In a smaller cluster, trying every node costs no more than trying a few first.
constexpr std::size_t kFewNodes = 100;

/// The grant is read anew each time, since it may have shrunk.
PolicySet::Policies& bindTried(const ClusterState& cluster, SurveyState& survey) {
  if (survey.tried && survey.triedPolicies.empty()) {
    for (const policy::Policy& policy : survey.tried->policies) {
      survey.triedPolicies.push_back(
          std::make_unique<BoundPolicy>(BoundPolicy{std::make_shared<policy::Policy>(policy), policy.id()}));
    }
  }
  for (const auto& policy : survey.triedPolicies) policy->grant = cluster.policies().settingsOf(survey.ns).grant;
  return survey.triedPolicies;
}

}  // namespace

Survey::Survey(std::string ns, Reader reader, std::optional<TenantConfig> tried)
    : state_(std::make_unique<SurveyState>(SurveyState{std::move(ns), reader == Reader::Tenant, std::move(tried)})) {}
Survey::Survey(Survey&&) noexcept = default;
Survey& Survey::operator=(Survey&&) noexcept = default;
Survey::~Survey() = default;

std::vector<PolicyReport> Survey::triedPolicies() const {
  std::vector<PolicyReport> reports;
  reports.reserve(state_->triedPolicies.size());
  for (const auto& policy : state_->triedPolicies) {
    reports.push_back({.id = policy->id, .name = policy->spec->name, .selectedNodes = policy->selectedNodes});
  }
  return reports;
}

void Survey::suppose(std::set<std::string> nodes, std::optional<model::DrainRequest> request) {
  state_->supposed = std::move(nodes);
  state_->supposedRequest = std::move(request);
}

TenantConfig configOf(const ClusterState& cluster, const std::string& ns) {
  TenantConfig config;
  for (const auto& policy : cluster.policies().of(ns)) {
    if (policy->standing != BoundPolicy::Standing::Retired) config.policies.push_back(*policy->spec);
  }
  if (const policy::Workloads* workloads = cluster.workloads().of(ns)) config.workloads = *workloads;
  return config;
}

void countSelected(const ClusterState& cluster, SurveyState& survey, const std::string& node) {
  for (const auto& policy : bindTried(cluster, survey)) {
    if (policy->covers(cluster.node(node)->node->labels)) ++policy->selectedNodes;
  }
}

SurveyedNode::SurveyedNode(const ServiceState& service, SurveyState& survey, const std::string& node)
    : service_(service),
      survey_(survey),
      standIn_(service.cluster.standIn()),
      tracked_(*service.cluster.node(node)),
      supposition_{&tracked_, &service.nodes.at(node), survey.ns},
      view_(service, node, unused_) {
  std::vector<const BoundPolicy*>& policies = tracked_.policies;
  if (survey.tried) {
    supposition_.policies = &bindTried(service.cluster, survey);
    supposition_.workloads = &survey.tried->workloads;
    std::erase_if(policies, [&](const BoundPolicy* policy) { return policy->spec->ns == survey.ns; });
    for (const auto& policy : survey.triedPolicies) {
      if (policy->covers(tracked_.node->labels)) policies.push_back(policy.get());
    }
    std::ranges::sort(policies, outranks);
  }
  standIn_.selectedNodes = service.cluster.nodes().size();
  tracked_.supposed = survey.supposed.contains(node) && !survey.supposedRequest;
  if (survey.supposed.contains(node) && survey.supposedRequest) {
    auto asked = std::make_shared<model::Node>(*tracked_.node);
    asked->maintenance.request = survey.supposedRequest;
    tracked_.requester = requesterOf(*asked, service.cluster.settings());
    tracked_.node = std::move(asked);
  }
  if (tracked_.supposed &&
      std::ranges::none_of(policies, [](const auto* each) { return each->spec->hasNodeTrigger(); })) {
    policies.push_back(&standIn_);
  }
  if (!view_.hasProgress()) {
    reconciled_.usage = supposition_.reconciled->usage;
    reconciled_.progress = std::make_unique<NodeProgress>();
    supposition_.reconciled = &reconciled_;
  }
  for (const PodPtr& pod : view_.pods()) {
    if (survey.forTenant && pods_.size() == kMostSurveyedPods) break;
    if (survey.ns.empty() || pod->ns() == survey.ns) pods_.push_back(pod);
  }
  view_ = view_.supposing(supposition_).withOnly(pods_);
}

const BoundPolicy& SurveyedNode::drainer() const {
  if (const BoundPolicy* triggered = policyToPlan(readTriggers(view_))) return *triggered;
  const auto drains = std::ranges::find_if(tracked_.policies, [](const BoundPolicy* policy) {
    return policy->acts() && policy->spec->hasNodeTrigger() && !policy->spec->skipDrain;
  });
  return drains == tracked_.policies.end() ? standIn_ : **drains;
}

capacity::Placement SurveyedNode::place(const std::vector<PodPtr>& pods) const {
  const auto placeAmong = [&](std::set<std::string> nodes) {
    return service_.reservations.place(tracked_.node->name, pods, false, {}, nullptr,
                                       {std::move(nodes), survey_.forTenant ? kMostStepsForTenant : SIZE_MAX});
  };
  if (!survey_.roomyNodes.empty()) {
    if (auto placement = placeAmong(survey_.roomyNodes); placement.verdict() == capacity::Verdict::Yes)
      return placement;
  }
  capacity::Placement placement = placeAmong({});
  if (service_.cluster.nodes().size() <= kFewNodes) return placement;
  if (survey_.roomyNodes.size() > kFewNodes) survey_.roomyNodes.clear();
  for (const capacity::NodeUse& use : placement.destinations) survey_.roomyNodes.insert(use.node);
  return placement;
}

std::string SurveyedNode::describeShortfall(const capacity::PodPlacement& placed) const {
  using enum capacity::Shortfall::Cause;
  const ClusterState& cluster = service_.cluster;
  if (!survey_.forTenant) return capacity::describeCause(*placed.shortfall);
  const bool aboutNodes = placed.shortfall->cause == NoRoom || placed.shortfall->cause == Chance;
  if (aboutNodes && cluster.grantedNodes(survey_.ns) < cluster.nodes().size()) return kNotKnownToFit;
  return capacity::describeCause(*placed.shortfall, audienceOf(cluster, survey_.ns));
}

}  // namespace draino::drain
