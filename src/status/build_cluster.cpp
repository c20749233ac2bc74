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

DrainProgress progressOf(const model::Record& record, const std::vector<plan::PodForecast>& pods) {
  const auto left =
      static_cast<std::size_t>(std::ranges::count_if(pods, [](const auto& pod) { return pod.report.occupies; }));
  const std::size_t total = std::max(static_cast<std::size_t>(record.podsAtStart), left);
  return {total - left, total};
}

class ClusterViewBuilder {
 public:
  ClusterViewBuilder(const plan::Inputs& inputs, const plan::Forecast& forecast)
      : inputs_(inputs), forecast_(forecast) {
    for (const auto& [ns, configMap] : inputs_.configMaps) {
      if (auto status = decode(configMap)) statuses_[ns] = std::move(*status);
    }
    for (const model::Node& node : inputs_.nodes) {
      if (recordOf(node) != nullptr) taken_.insert(node.name);
    }
  }

  View build(const Scope& scope) const {
    View view{.time = inputs_.time, .cluster = Cluster{forecast_.cluster}, .configName = inputs_.settings.configName};
    for (const auto& [ns, forecast] : forecast_.tenants) {
      const bool wanted = scope.tenant.empty() || ns == scope.tenant;
      if (wanted && !inputs_.foreignTenants.contains(ns)) view.tenants.push_back(tenant(ns, forecast));
    }
    for (const model::Node& each : inputs_.nodes) {
      if (isInScope(each, scope)) view.nodes.push_back(node(each, !scope.node.empty()));
    }
    std::ranges::sort(view.nodes, {}, &Node::name);
    view.findHolds();
    const std::vector<model::Namespace>& known = inputs_.namespaces;
    if (!scope.tenant.empty() && !known.empty() &&
        std::ranges::count(known, scope.tenant, &model::Namespace::name) == 0) {
      view.unknownNamespace = scope.tenant;
    }
    return view;
  }

 private:
  bool isInScope(const model::Node& node, const Scope& scope) const {
    if (!scope.node.empty()) return node.name == scope.node;
    const plan::NodeForecast* forecast = forecast_.find(node.name);
    const bool inProgress = forecast != nullptr && (node.record || forecast->report.reason.why != drain::Why::Healthy);
    if (scope.tenant.empty()) return inProgress || scope.healthyNodes;
    if (inProgress && forecast->concerns(scope.tenant)) return true;
    if (!scope.healthyNodes) return false;
    const auto tenant = forecast_.tenants.find(scope.tenant);
    const auto ofTenant = [&](const plan::PodForecast& pod) { return pod.report.ns == scope.tenant; };
    return (tenant != forecast_.tenants.end() && tenant->second.grant.allows(node.labels)) ||
           (inProgress && std::ranges::any_of(forecast->pods, ofTenant));
  }

  const model::Record* recordOf(const model::Node& node) const {
    return node.record && inputs_.settings.wrote(*node.record) ? &*node.record : nullptr;
  }

  Tenant tenant(const std::string& ns, const plan::TenantForecast& forecast) const {
    Tenant entry{.ns = ns,
                 .accepted = forecast.config.errors.empty() && forecast.report.errors.empty(),
                 .errors = forecast.report.errors,
                 .warnings = forecast.report.problems};
    for (const policy::Diagnostic& error : forecast.config.errors) entry.errors.push_back(error.text());
    for (const policy::Diagnostic& warning : forecast.config.warnings) entry.warnings.push_back(warning.text());
    for (const drain::PolicyReport& report : forecast.report.policies) {
      Policy& shown = entry.policies.emplace_back(policyView(report));
      shown.cordons = report.cordons;
      shown.drains = report.drains;
    }
    entry.requestWork = forecast.report.requestWork;
    entry.pausedBy = forecast.report.pausedBy;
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

  /// What the service has told the pod's namespace, if that is why its eviction failed: no other reader can know that.
  const drain::OwnedPod* publishedFailure(const std::string& node, const drain::PodReport& pod) const {
    const auto status = statuses_.find(pod.ns);
    if (status == statuses_.end() || !status->second.pods) return nullptr;
    const auto found = std::ranges::find(*status->second.pods, pod.name, &drain::OwnedPod::name);
    if (found == status->second.pods->end() || found->node != node) return nullptr;
    using enum drain::Obstacle::Kind;
    return found->obstacle.kind == EvictionFailed || found->obstacle.kind == Surge ? &*found : nullptr;
  }

  void addBlockingPods(Node& entry) const {
    const plan::NodeForecast& forecast = *forecast_.find(entry.name);
    for (const drain::PodReport& pod : forecast.report.pods) {
      if (pod.obstacle) entry.blocking.push_back({pod.ns, pod.name, pod.reason, pod.obstacle});
    }
    if (!entry.record || !entry.record->drainStartedAt) return;
    for (plan::PodForecast& each : *entry.pods) {
      drain::PodReport& pod = each.report;
      if (const drain::OwnedPod* failure = publishedFailure(entry.name, pod)) {
        pod.reason = failure->reason;
        pod.obstacle = failure->obstacle;
      }
      const auto same = [&](const BlockingPod& known) { return known.ns == pod.ns && known.name == pod.name; };
      // A drain that has started does not wait for room.
      if (!pod.obstacle || pod.obstacle.kind == drain::Obstacle::Kind::NoRoom ||
          std::ranges::any_of(entry.blocking, same))
        continue;
      entry.blocking.push_back({pod.ns, pod.name, pod.reason, pod.obstacle});
    }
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
    entry.planned = report.planned;
    entry.pods = forecast->pods;
    entry.reason = forecast->reason;
    entry.why = toString(report.reason.why);
    if (record != nullptr) {
      entry.record = *record;
      entry.step = record->step;
      entry.uncordoned = !source.unschedulable;
      entry.state = model::toString(record->state);
      if (record->drainStartedAt) entry.progress = progressOf(*record, forecast->pods);
    } else if (report.reason.why != drain::Why::Healthy) {
      const bool named = !report.state && (drain::isHold(report.reason.why) || report.stateName() != "held");
      entry.state = named ? report.stateName() : "pending";
    }
    const bool asItIs = report.state == (record != nullptr ? std::optional(record->state) : std::nullopt);
    if (!asItIs) entry.reason = "the service has yet to act: " + entry.reason;
    if (const auto* published = publishedEntry(entry)) entry.reason = withOthersNamed(*published, report);
    addBlockingPods(entry);
    return entry;
  }

  const plan::Inputs& inputs_;
  const plan::Forecast& forecast_;
  std::map<std::string, Tenant> statuses_;
  std::set<std::string> taken_;
};

}  // namespace

View buildForCluster(const plan::Inputs& inputs, const plan::Forecast& forecast, const Scope& scope) {
  return ClusterViewBuilder(inputs, forecast).build(scope);
}

}  // namespace draino::status
