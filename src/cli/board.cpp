#include "board.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <chrono>

#include "display.hpp"
#include "draino/model/text.hpp"
#include "tenant_status.hpp"

namespace draino::cli {
namespace {

void addStatusConfig(const std::string& ns, const TenantStatus::Config& config, Board& board) {
  const std::string id = ns + '/' + config.name;
  Board::Tenant& tenant = board.tenants.back();
  tenant.policies.push_back({id, config.selectedNodes, config.outsideGrant});
  if (!config.recycling.empty()) tenant.warnings.push_back("recyclePods waits: " + config.recycling);
  if (config.moreNodes > 0) {
    board.notes.push_back(
        fmt::format("{} has {} in progress", id, counted(config.moreNodes, "more node", "more nodes")));
  }
  for (const TenantStatus::Node& node : config.nodes) board.nodes.push_back({node.name, node.state, id, node.reason});
}

model::Result<Board> tenantBoard(const Invocation& call, Source& source, const std::string& node) {
  const std::string& ns = source.currentNamespace();
  const std::string& name = call.settings.configName;
  if (name.empty()) return model::Error{"--config-name is empty, so there is no draino/status to read"};
  const auto listed = source.list<model::ConfigMap>({.ns = ns, .name = name});
  if (!listed.error.empty()) return model::Error{listed.error + "; name your namespace with -n"};
  if (listed.items.empty()) {
    return model::Error{fmt::format("namespace {} has no ConfigMap {}; name yours with -n", model::quote(ns), name)};
  }
  Board board{.time = std::chrono::floor<model::Duration>(std::chrono::system_clock::now())};
  const std::optional<TenantStatus> status = readTenantStatus(listed.items.front());
  if (!status) {
    board.notes.push_back(
        fmt::format("{}/{} has no draino/status that can be read; is the service running?", ns, name));
    return board;
  }
  board.tenants.push_back({ns, status->accepted, status->errors, status->warnings});
  for (const TenantStatus::Config& config : status->configs) addStatusConfig(ns, config, board);
  if (!node.empty()) {
    std::erase_if(board.nodes, [&](const Board::Node& each) { return each.name != node; });
    if (board.nodes.empty()) {
      board.nodes.push_back(
          {node, "unlisted", "", fmt::format("no policy of {} fires on it, or it is outside the grant", ns)});
    }
  }
  board.notes.push_back(fmt::format("this is the draino/status of {}, as you may not read the whole cluster", ns));
  return board;
}

/// A tenant's status only counts the pods of other namespaces.
std::string withOthersNamed(const TenantStatus::Node& published, drain::NodeReport report) {
  if (!published.hidesPods) return published.reason;
  std::erase_if(report.pods, [&](const drain::PodReport& pod) { return pod.ns == drain::tenantOf(report.policy); });
  report.reason.text = published.reason;
  return report.describe();
}

/// Builds the board from the cluster as it is. The forecast supplies only reasons, never a state or a count.
class ClusterBoard {
 public:
  explicit ClusterBoard(const Survey& survey)
      : survey_(survey), scene_(survey.scene), forecast_(plan::forecast(survey.scene)) {
    for (const auto& [ns, configMap] : scene_.configMaps) {
      if (auto status = readTenantStatus(configMap)) statuses_[ns] = std::move(*status);
    }
    for (const model::Node& node : scene_.nodes) {
      if (node.unschedulable) cordoned_.push_back(&node);
      const model::Record* record = recordOf(node);
      if (record != nullptr && record->state == model::NodeState::Draining) drainOwners_.insert(record->policy);
    }
  }

  Board build(const std::string& onlyTenant, const std::string& onlyNode) const {
    Board board{.time = scene_.time, .cluster = cluster(), .notes = survey_.notesOn(forecast_)};
    for (const auto& [ns, forecast] : forecast_.tenants) {
      const bool wanted = onlyTenant.empty() || ns == onlyTenant;
      if (wanted && !scene_.foreignTenants.contains(ns)) board.tenants.push_back(tenant(ns, forecast));
    }
    for (const model::Node& each : scene_.nodes) {
      const plan::NodeForecast* forecast = forecast_.find(each.name);
      const bool inProgress =
          forecast != nullptr && (each.record || forecast->report.reason.why != drain::Why::Healthy);
      const bool listed = inProgress && (onlyTenant.empty() || forecast->concerns(onlyTenant));
      if (onlyNode.empty() ? listed : each.name == onlyNode) board.nodes.push_back(node(each, !onlyNode.empty()));
    }
    std::ranges::sort(board.nodes, {}, &Board::Node::name);
    if (survey_.service.flagsFrom != Service::FlagsFrom::Lease) board.notes.push_back(survey_.service.describeFlags());
    return board;
  }

 private:
  const model::Record* recordOf(const model::Node& node) const {
    return node.record && scene_.settings.wrote(*node.record) ? &*node.record : nullptr;
  }

  Board::Cluster cluster() const {
    const std::optional<kube::Lease>& lease = survey_.service.lease;
    const bool held = lease && (isHeld(*lease, scene_.time) || !survey_.snapshotName.empty());
    const policy::ClusterLimits& limits = scene_.settings.limits;
    return {.lease = survey_.service.leaseName,
            .leader = held ? lease->holder : "",
            .nodes = scene_.nodes.size(),
            .cordons = {cordoned_.size(), limits.maxCordoned.of(scene_.nodes.size())},
            .drains = {drainOwners_.size(), limits.maxConcurrentDrains},
            .paused = forecast_.cluster.paused,
            .trippedZones = forecast_.cluster.trippedZones};
  }

  Board::Tenant tenant(const std::string& ns, const plan::TenantForecast& forecast) const {
    Board::Tenant entry{.ns = ns, .accepted = forecast.config.errors.empty(), .warnings = forecast.report.problems};
    for (const policy::Diagnostic& error : forecast.config.errors) entry.errors.push_back(error.text());
    for (const policy::Diagnostic& warning : forecast.config.warnings) entry.warnings.push_back(warning.text());
    for (const policy::Policy& policy : forecast.config.policies) {
      const auto report = std::ranges::find(forecast.report.policies, policy.id(), &drain::PolicyReport::id);
      const auto cordoned = std::ranges::count_if(cordoned_, [&](const model::Node* node) {
        return policy.selects(node->labels) && forecast.grant.allows(node->labels);
      });
      entry.policies.push_back(
          {policy.id(), report->selectedNodes, report->outsideGrant,
           Board::Limit{static_cast<std::size_t>(cordoned), policy.maxCordoned.of(report->selectedNodes)},
           Board::Limit{drainOwners_.count(policy.id()), policy.maxConcurrentDrains}});
      if (!report->recycling.empty()) entry.warnings.push_back("recyclePods waits: " + report->recycling);
    }
    return entry;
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
  const TenantStatus::Node* publishedEntry(const Board::Node& node) const {
    const auto status = statuses_.find(std::string(drain::tenantOf(node.policy)));
    if (status == statuses_.end()) return nullptr;
    for (const TenantStatus::Config& config : status->second.configs) {
      if (status->first + '/' + config.name != node.policy) continue;
      const auto found = std::ranges::find(config.nodes, node.name, &TenantStatus::Node::name);
      if (found != config.nodes.end() && found->state == node.state) return &*found;
    }
    return nullptr;
  }

  Board::Node node(const model::Node& source, bool detailed) const {
    Board::Node entry{.name = source.name, .state = "healthy", .reason = "no trigger fires"};
    if (detailed) entry.selectedBy = selectorsOf(source);
    if (detailed && entry.selectedBy.empty()) entry.reason = "no policy selects it";
    const plan::NodeForecast* forecast = forecast_.find(source.name);
    if (forecast == nullptr) return entry;
    const drain::NodeReport& report = forecast->report;
    const model::Record* record = recordOf(source);
    entry.policy = record != nullptr ? record->policy : report.policy;
    entry.triggers = report.triggers;
    entry.pods = forecast->pods;
    entry.reason = forecast->reason;
    if (record != nullptr) {
      entry.record = *record;
      entry.state = model::toString(record->state);
    } else if (report.reason.why != drain::Why::Healthy) {
      entry.state = drain::isHold(report.reason.why) && !report.state ? "held" : "pending";
    }
    const bool asItIs = report.state == (record != nullptr ? std::optional(record->state) : std::nullopt);
    if (!asItIs) entry.reason = "the service has yet to act: " + entry.reason;
    if (const auto* published = publishedEntry(entry)) entry.reason = withOthersNamed(*published, report);
    return entry;
  }

  const Survey& survey_;
  const plan::Scene& scene_;
  const plan::Forecast forecast_;
  std::map<std::string, TenantStatus> statuses_;
  std::vector<const model::Node*> cordoned_;
  std::multiset<std::string> drainOwners_;
};

}  // namespace

std::size_t Board::Node::podsToEvict() const {
  const auto evicted = [](const plan::PodForecast& pod) { return pod.report.action == drain::PodAction::Evict; };
  return pods ? static_cast<std::size_t>(std::ranges::count_if(*pods, evicted)) : 0;
}

model::Result<Board> readBoard(const Invocation& call, Source& source, const std::string& node) {
  const auto survey = takeSurvey(call, source, false);
  if (!survey && source.wasForbidden() && !call.line.isOn("all-namespaces")) return tenantBoard(call, source, node);
  if (!survey) return survey.error();
  Board board = ClusterBoard(*survey).build(call.onlyNamespace(), node);
  if (!node.empty() && board.nodes.empty()) return model::Error{"there is no node " + model::quote(node)};
  return board;
}

}  // namespace draino::cli
