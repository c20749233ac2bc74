#include <algorithm>

#include "claims/arbiter.hpp"
#include "preview/previewed_node.hpp"
#include "reports/reports.hpp"
#include "state/request_settings.hpp"

namespace draino::drain {
namespace {

// A few milliseconds.
constexpr std::size_t kMostStepsForTenant = 200'000;
// In a smaller cluster, trying every node costs no more than trying a few first.
constexpr std::size_t kFewNodes = 100;

/// The grant is read anew each time, since it may have shrunk.
PolicySet::Policies& bindTried(const ClusterState& cluster, PreviewState& preview) {
  if (preview.tried && preview.triedPolicies.empty()) {
    for (const policy::Policy& policy : preview.tried->policies) {
      preview.triedPolicies.push_back(
          std::make_unique<BoundPolicy>(BoundPolicy{std::make_shared<policy::Policy>(policy), policy.id()}));
    }
  }
  for (const auto& policy : preview.triedPolicies) policy->grant = cluster.policies().settingsOf(preview.ns).grant;
  return preview.triedPolicies;
}

}  // namespace

Preview::Preview(std::string ns, Reader reader, std::optional<TenantConfig> tried)
    : state_(std::make_unique<PreviewState>(PreviewState{std::move(ns), reader == Reader::Tenant, std::move(tried)})) {}
Preview::~Preview() = default;

std::vector<PolicyReport> Preview::triedPolicies() const {
  std::vector<PolicyReport> reports;
  reports.reserve(state_->triedPolicies.size());
  for (const auto& policy : state_->triedPolicies) {
    reports.push_back({.id = policy->id, .name = policy->spec->name, .selectedNodes = policy->selectedNodes});
  }
  return reports;
}

void Preview::suppose(std::set<std::string> nodes, std::optional<model::DrainRequest> request) {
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

void countSelected(const ClusterState& cluster, PreviewState& preview, const std::string& node) {
  for (const auto& policy : bindTried(cluster, preview)) {
    if (policy->covers(cluster.node(node)->node->labels)) ++policy->selectedNodes;
  }
}

PreviewedNode::PreviewedNode(const ServiceState& service, PreviewState& preview, const std::string& node)
    : service_(service),
      preview_(preview),
      standIn_(service.cluster.standIn()),
      tracked_(*service.cluster.node(node)),
      assumptions_{&tracked_, &service.nodes.at(node), preview.ns},
      view_(service, node) {
  std::vector<const BoundPolicy*>& policies = tracked_.policies;
  if (preview.tried) {
    assumptions_.policies = &bindTried(service.cluster, preview);
    assumptions_.workloads = &preview.tried->workloads;
    std::erase_if(policies, [&](const BoundPolicy* policy) { return policy->spec->ns == preview.ns; });
    for (const auto& policy : preview.triedPolicies) {
      if (policy->covers(tracked_.node->labels)) policies.push_back(policy.get());
    }
    std::ranges::sort(policies, outranks);
  }
  standIn_.selectedNodes = service.cluster.nodes().size();
  tracked_.supposed = preview.supposed.contains(node) && !preview.supposedRequest;
  if (preview.supposed.contains(node) && preview.supposedRequest) {
    auto asked = std::make_shared<model::Node>(*tracked_.node);
    asked->maintenance.request = preview.supposedRequest;
    tracked_.requestSettings = requestSettingsOf(*asked, service.cluster.settings());
    tracked_.node = std::move(asked);
  }
  if (tracked_.supposed &&
      std::ranges::none_of(policies, [](const auto* each) { return each->spec->hasNodeTrigger(); })) {
    policies.push_back(&standIn_);
  }
  if (!view_.hasProgress()) {
    reconciled_.usage = assumptions_.reconciled->usage;
    reconciled_.progress = std::make_unique<NodeProgress>();
    assumptions_.reconciled = &reconciled_;
  }
  for (const PodPtr& pod : view_.pods()) {
    if (preview.forTenant && pods_.size() == kMostPreviewedPods) break;
    if (preview.ns.empty() || pod->ns() == preview.ns) pods_.push_back(pod);
  }
  view_ = view_.assuming(assumptions_).withOnly(pods_);
}

Claim PreviewedNode::claim() const {
  if (Claim leading = leadingClaim(readClaims(view_))) return leading;
  const auto drains = std::ranges::find_if(tracked_.policies, [](const BoundPolicy* policy) {
    return policy->acts() && policy->spec->hasNodeTrigger() && !policy->spec->skipDrain;
  });
  if (drains == tracked_.policies.end()) return {&standIn_};
  return {*drains, (*drains)->spec->hasPlannedTrigger() ? ClaimKind::Planned : ClaimKind::Fault};
}

capacity::Placement PreviewedNode::place(const std::vector<PodPtr>& pods) const {
  const auto placeAmong = [&](std::set<std::string> nodes) {
    return service_.reservations.place(
        tracked_.node->name, pods, {.bounds = {std::move(nodes), preview_.forTenant ? kMostStepsForTenant : SIZE_MAX}});
  };
  if (!preview_.roomyNodes.empty()) {
    if (auto placement = placeAmong(preview_.roomyNodes); placement.verdict() == capacity::Verdict::Yes)
      return placement;
  }
  capacity::Placement placement = placeAmong({});
  if (service_.cluster.nodes().size() <= kFewNodes) return placement;
  if (preview_.roomyNodes.size() > kFewNodes) preview_.roomyNodes.clear();
  for (const capacity::NodeUse& use : placement.destinations) preview_.roomyNodes.insert(use.node);
  return placement;
}

std::string PreviewedNode::describeShortfall(const capacity::PodPlacement& placed) const {
  using enum capacity::Shortfall::Cause;
  const ClusterState& cluster = service_.cluster;
  if (!preview_.forTenant) return capacity::describeCause(*placed.shortfall);
  const bool aboutNodes = placed.shortfall->cause == NoRoom || placed.shortfall->cause == Chance;
  if (aboutNodes && cluster.grantedNodes(preview_.ns) < cluster.nodes().size()) return kNotKnownToFit;
  return capacity::describeCause(*placed.shortfall, audienceOf(cluster, preview_.ns));
}

}  // namespace draino::drain
