#include <algorithm>
#include <map>
#include <set>

#include "draino/status/build.hpp"
#include "draino/status/stored.hpp"
#include "policy_view.hpp"

namespace draino::status {
namespace {

/// A tenant's status only counts the pods of other namespaces.
std::string withOthersNamed(const Node& published, drain::NodeReport report) {
  if (published.otherPods == 0) return published.reason;
  std::erase_if(report.pods, [&](const drain::PodReport& pod) { return pod.ns == drain::tenantOf(report.policy); });
  report.reason.text = published.reason;
  return report.describe();
}

class ClusterViewBuilder {
 public:
  ClusterViewBuilder(const plan::Inputs& inputs, const plan::Forecast& forecast)
      : inputs_(inputs), forecast_(forecast) {
    for (const auto& [ns, configMap] : inputs_.configMaps) {
      if (auto status = decode(configMap)) statuses_[ns] = std::move(*status);
    }
    for (const model::Node& node : inputs_.nodes) {
      if (node.unschedulable) cordoned_.push_back(&node);
      const model::Record* record = recordOf(node);
      if (record != nullptr) taken_.insert(node.name);
      if (record != nullptr && record->state == model::NodeState::Draining) drainOwners_.insert(record->policy);
    }
  }

  View build(const std::string& onlyTenant, const std::string& onlyNode) const {
    View view{.time = inputs_.time, .cluster = cluster()};
    for (const auto& [ns, forecast] : forecast_.tenants) {
      const bool wanted = onlyTenant.empty() || ns == onlyTenant;
      if (wanted && !inputs_.foreignTenants.contains(ns)) view.tenants.push_back(tenant(ns, forecast));
    }
    for (const model::Node& each : inputs_.nodes) {
      const plan::NodeForecast* forecast = forecast_.find(each.name);
      const bool inProgress =
          forecast != nullptr && (each.record || forecast->report.reason.why != drain::Why::Healthy);
      const bool listed = inProgress && (onlyTenant.empty() || forecast->concerns(onlyTenant));
      if (onlyNode.empty() ? listed : each.name == onlyNode) view.nodes.push_back(node(each, !onlyNode.empty()));
    }
    std::ranges::sort(view.nodes, {}, &Node::name);
    return view;
  }

 private:
  const model::Record* recordOf(const model::Node& node) const {
    return node.record && inputs_.settings.wrote(*node.record) ? &*node.record : nullptr;
  }

  Cluster cluster() const {
    const policy::ClusterLimits& limits = inputs_.settings.limits;
    return {.nodes = inputs_.nodes.size(),
            .cordons = {cordoned_.size(), limits.maxCordoned.of(inputs_.nodes.size())},
            .drains = {drainOwners_.size(), limits.maxConcurrentDrains},
            .paused = forecast_.cluster.paused,
            .trippedZones = forecast_.cluster.trippedZones};
  }

  Tenant tenant(const std::string& ns, const plan::TenantForecast& forecast) const {
    Tenant entry{.ns = ns,
                 .accepted = forecast.config.errors.empty() && forecast.report.errors.empty(),
                 .errors = forecast.report.errors,
                 .warnings = forecast.report.problems};
    for (const policy::Diagnostic& error : forecast.config.errors) entry.errors.push_back(error.text());
    for (const policy::Diagnostic& warning : forecast.config.warnings) entry.warnings.push_back(warning.text());
    for (const policy::Policy& policy : forecast.config.policies) {
      const auto report = std::ranges::find(forecast.report.policies, policy.id(), &drain::PolicyReport::id);
      const auto cordoned = std::ranges::count_if(cordoned_, [&](const model::Node* node) {
        return policy.selects(node->labels) && forecast.grant.allows(node->labels);
      });
      Policy& shown = entry.policies.emplace_back(policyView(*report));
      shown.cordons = Limit{static_cast<std::size_t>(cordoned), policy.maxCordoned.of(report->selectedNodes)};
      shown.drains = Limit{drainOwners_.count(policy.id()), policy.maxConcurrentDrains};
    }
    addPods(forecast.report, entry);
    return entry;
  }

  /// The service's own list if there is one, since it knows why an eviction failed.
  void addPods(const drain::TenantReport& report, Tenant& entry) const {
    const auto published = statuses_.find(entry.ns);
    const Tenant* stored = published == statuses_.end() ? nullptr : &published->second;
    if (stored != nullptr) entry.updatedAt = stored->updatedAt;
    const bool listed = stored != nullptr && stored->pods;
    entry.pods = listed ? *stored->pods : report.pods;
    entry.morePods = listed ? stored->morePods : report.morePods;
    std::erase_if(*entry.pods, [&](const drain::OwnedPod& pod) { return !taken_.contains(pod.node); });
  }

  std::vector<std::string> selectorsOf(const model::Node& node) const {
    std::vector<std::string> ids;
    for (const auto& [ns, tenant] : forecast_.tenants) {
      for (const policy::Policy& policy : tenant.config.policies) {
        if (!policy.selects(node.labels)) continue;
        ids.push_back(policy.id() + (tenant.grant.allows(node.labels) ? "" : " (outside its grant)"));
      }
    }
    return ids;
  }

  /// The service knows more than one moment shows: its timers, and why an eviction failed.
  const Node* publishedEntry(const Node& node) const {
    const auto status = statuses_.find(std::string(drain::tenantOf(node.policy)));
    if (status == statuses_.end()) return nullptr;
    for (const Policy& policy : status->second.policies) {
      if (policy.id != node.policy) continue;
      const auto found = std::ranges::find(policy.nodes, node.name, &Node::name);
      if (found != policy.nodes.end() && found->state == node.state && found->step == node.step) return &*found;
    }
    const auto found = std::ranges::find(status->second.requests, node.name, &Node::name);
    const bool same =
        found != status->second.requests.end() && found->policy == node.policy && found->state == node.state;
    return same ? &*found : nullptr;
  }

  Node node(const model::Node& source, bool detailed) const {
    Node entry{.name = source.name, .state = "healthy", .reason = "no trigger fires"};
    if (detailed) entry.selectedBy = selectorsOf(source);
    if (detailed && entry.selectedBy.empty()) entry.reason = "no policy selects it";
    if (source.unschedulable) {
      entry.state = "unschedulable";
      entry.reason = "cordoned by someone else; " + entry.reason;
    } else if (!source.ready()) {
      entry.state = "not-ready";
    }
    const plan::NodeForecast* forecast = forecast_.find(source.name);
    if (forecast == nullptr) return entry;
    const drain::NodeReport& report = forecast->report;
    const model::Record* record = recordOf(source);
    entry.policy = record != nullptr ? record->policy : report.policy;
    entry.triggers = report.triggers;
    entry.pods = forecast->pods;
    entry.reason = forecast->reason;
    entry.why = toString(report.reason.why);
    if (record != nullptr) {
      entry.record = *record;
      entry.step = record->step;
      entry.state = model::toString(record->state);
    } else if (report.reason.why != drain::Why::Healthy) {
      entry.state = drain::isHold(report.reason.why) && !report.state ? "held" : "pending";
    }
    const bool asItIs = report.state == (record != nullptr ? std::optional(record->state) : std::nullopt);
    if (!asItIs) entry.reason = "the service has yet to act: " + entry.reason;
    if (const auto* published = publishedEntry(entry)) entry.reason = withOthersNamed(*published, report);
    return entry;
  }

  const plan::Inputs& inputs_;
  const plan::Forecast& forecast_;
  std::map<std::string, Tenant> statuses_;
  std::vector<const model::Node*> cordoned_;
  std::set<std::string> taken_;
  std::multiset<std::string> drainOwners_;
};

}  // namespace

View buildForCluster(const plan::Inputs& inputs, const plan::Forecast& forecast, const std::string& onlyTenant,
                     const std::string& onlyNode) {
  return ClusterViewBuilder(inputs, forecast).build(onlyTenant, onlyNode);
}

}  // namespace draino::status
