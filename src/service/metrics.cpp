#include "metrics.hpp"

#include "draino/model/text.hpp"

#include <prometheus/metric_family.h>
#include <prometheus/text_serializer.h>

#include <algorithm>
#include <chrono>
#include <vector>

namespace draino::service {
namespace {

using prometheus::MetricFamily;
using prometheus::MetricType;
using Families = std::vector<MetricFamily>;
using Bounds = prometheus::Histogram::BucketBoundaries;
using enum drain::Notice::Kind;

struct NoticeCounter {
  const char* name;
  const char* help;
  std::vector<std::pair<const char*, drain::Notice::Kind>> results;
};

const std::vector<NoticeCounter>& noticeCounters() {
  static const std::vector<NoticeCounter> counters{
      {"draino_cordoned_nodes_total", "Nodes cordoned.", {{"succeeded", CordonSucceeded}, {"failed", CordonFailed}}},
      {"draino_uncordoned_nodes_total",
       "Nodes uncordoned.",
       {{"succeeded", UncordonSucceeded}, {"failed", UncordonFailed}}},
      {"draino_drain_scheduled_nodes_total",
       "Nodes lined up for a drain.",
       {{"succeeded", DrainScheduled}, {"failed", DrainSchedulingFailed}}},
      {"draino_drained_nodes_total",
       "Drains that ended drained or incomplete (succeeded), or blocked (failed).",
       {{"succeeded", DrainSucceeded}, {"failed", DrainFailed}}},
      {"draino_evictions_total",
       "Evictions. A pod that keeps failing for one cause counts once.",
       {{"accepted", PodEvicted},
        {"forced", PodForceDeleted},
        {"refused", EvictionRefused},
        {"failed", EvictionFailed}}},
      {"draino_actions_total",
       "Actions that started, worked, failed with another to follow, or failed as the last.",
       {{"started", ActionStarted},
        {"succeeded", ActionSucceeded},
        {"escalated", ActionFailed},
        {"failed", RepairFailed}}},
  };
  return counters;
}

double seconds(model::Duration duration) {
  return std::chrono::duration<double>(duration).count();
}

MetricFamily& addFamily(Families& families, const char* name, const char* help, MetricType type = MetricType::Gauge) {
  return families.emplace_back(MetricFamily{name, help, type, {}});
}

template <class Number>
void addSample(MetricFamily& family, std::vector<prometheus::ClientMetric::Label> labels, Number value) {
  prometheus::ClientMetric& sample = family.metric.emplace_back();
  sample.label = std::move(labels);
  sample.counter.value = sample.gauge.value = static_cast<double>(value);
}

void addNodeGauges(Families& families, const controller::Overview& overview) {
  using Counts = std::map<std::pair<std::string, std::string>, std::size_t>;
  constexpr std::string_view kAwaitingRelease = "awaitingRelease";
  Counts states;
  Counts holds;
  Counts steps;
  std::map<std::string, std::size_t> overridden{{"", 0}};
  for (const auto step : {model::kAwaitingOwners, model::kRepairing, model::kRepaired, model::kFailed,
                          model::kQuarantined, kAwaitingRelease})
    steps[{"", std::string(step)}] = 0;
  for (const char* state : {"held", "cordoned", "draining", "blocked", "drained", "incomplete", "overridden"}) {
    states[{"", state}] = 0;
  }
  for (const drain::ReasonInfo& reason : drain::kReasons) {
    if (drain::isHold(reason.why)) holds[{"", std::string(reason.word)}] = 0;
  }
  for (const drain::NodeReport& node : overview.nodes) {
    std::string tenant(drain::tenantOf(node.policy));
    if (!overview.tenants.contains(tenant)) tenant.clear();
    const bool held =
        drain::isHold(node.reason.why) && (node.reason.why != drain::Why::ForeignRecord || !node.triggered.empty());
    if (node.state || held) ++states[{tenant, std::string(node.stateName())}];
    // Whoever can annotate a node can write any step.
    if (steps.contains({"", node.step})) ++steps[{tenant, node.step}];
    if (node.state == model::NodeState::Overridden && !node.planned && !node.triggers.empty()) ++overridden[tenant];
    if (node.planned && node.reason.why == drain::Why::Drained && drain::waitsForRelease(node.policy, node.reason.text))
      ++steps[{tenant, std::string(kAwaitingRelease)}];
    if (held) ++holds[{tenant, std::string(drain::toString(node.reason.why))}];
  }
  const auto add = [&](const char* name, const char* help, const char* label, const Counts& counts) {
    MetricFamily& family = addFamily(families, name, help);
    for (const auto& [key, count] : counts) addSample(family, {{label, key.second}, {"tenant", key.first}}, count);
  };
  add("draino_nodes", "Nodes in each state. Only the leader counts any.", "state", states);
  add("draino_held_nodes", "Nodes that are held back, by reason. Only the leader counts any.", "reason", holds);
  add("draino_node_steps", "Nodes at each step within their state. Only the leader counts any.", "step", steps);
  MetricFamily& faults =
      addFamily(families, "draino_overridden_faults", "Nodes that someone uncordoned, and whose fault is still there.");
  for (const auto& [tenant, count] : overridden) addSample(faults, {{"tenant", tenant}}, count);
}

void addBlockingPods(Families& families, const controller::Overview& overview) {
  std::map<std::pair<std::string_view, std::string_view>, std::size_t> counts{{{"", "budget"}, 0}};
  for (const drain::NodeReport& node : overview.nodes) {
    if (node.reason.why == drain::Why::DryRun) continue;
    for (const drain::PodReport& pod : node.pods) {
      if (pod.obstacle) ++counts[{pod.ns, drain::infoOf(pod.obstacle.kind)->word}];
    }
  }
  MetricFamily& family =
      addFamily(families, "draino_blocking_pods", "Pods that hold up a drain, by their own namespace.");
  for (const auto& [key, count] : counts) {
    addSample(family, {{"namespace", std::string(key.first)}, {"reason", std::string(key.second)}}, count);
  }
}

void addRolls(Families& families, const controller::Overview& overview) {
  struct Totals {
    std::size_t done = 0;
    std::size_t left = 0;
    std::size_t failed = 0;
    std::size_t skipped = 0;
    std::size_t halted = 0;
    std::size_t late = 0;
  };
  std::map<std::string, Totals> tenants{{"", {}}};
  for (const auto& [policy, roll] : overview.rolls) {
    Totals& totals = tenants[std::string(drain::tenantOf(policy))];
    totals.halted += roll.halted ? 1 : 0;
    totals.late += roll.late ? 1 : 0;
    if (roll.name.empty()) continue;
    totals.done += roll.done;
    totals.left += roll.left();
    totals.failed += roll.failed;
    totals.skipped += roll.skipped;
  }
  MetricFamily& nodes =
      addFamily(families, "draino_roll_nodes", "Nodes that have had their turn in a roll, or have it to come.");
  for (const auto& [tenant, totals] : tenants) {
    addSample(nodes, {{"progress", "done"}, {"tenant", tenant}}, totals.done);
    addSample(nodes, {{"progress", "left"}, {"tenant", tenant}}, totals.left);
    addSample(nodes, {{"progress", "failed"}, {"tenant", tenant}}, totals.failed);
    addSample(nodes, {{"progress", "skipped"}, {"tenant", tenant}}, totals.skipped);
  }
  MetricFamily& halted = addFamily(families, "draino_halted_rolls", "Policies whose planned work is halted.");
  for (const auto& [tenant, totals] : tenants) addSample(halted, {{"tenant", tenant}}, totals.halted);

  MetricFamily& late =
      addFamily(families, "draino_late_rolls", "Policies whose planned work would end after finishBy.");
  for (const auto& [tenant, totals] : tenants) addSample(late, {{"tenant", tenant}}, totals.late);
  MetricFamily& causes =
      addFamily(families, "draino_halt_info", "1 for each halt, with its cause and the command that goes on.");
  for (const auto& [policy, roll] : overview.rolls) {
    if (!roll.halted) continue;
    const drain::FailureReport& cause = roll.failures.front();
    addSample(causes,
              {{"cause", model::printable(cause.cause, 40)},
               {"command", drain::resumeCommand(policy)},
               {"node", cause.node},
               {"policy", model::printable(policy, 140)},
               {"tenant", std::string(drain::tenantOf(policy))}},
              1);
  }
}

void addWebhook(Families& families, const WebhookCounts& counts) {
  MetricFamily& messages = addFamily(families, "draino_webhook_messages_total",
                                     "Messages that the webhook took, or that were given up.", MetricType::Counter);
  addSample(messages, {{"result", "delivered"}}, counts.delivered);
  addSample(messages, {{"result", "dropped"}}, counts.dropped);
  addSample(addFamily(families, "draino_webhook_failures_total", "Attempts that failed.", MetricType::Counter), {},
            counts.failed);
  addSample(addFamily(families, "draino_webhook_waiting_messages", "Messages that are still to be delivered."), {},
            counts.waiting);
}

void addGauges(Families& families, const controller::Overview& overview) {
  addSample(addFamily(families, "draino_build_info", "Always 1."), {{"version", DRAINO_VERSION}}, 1);
  addSample(addFamily(families, "draino_leader", "1 on the leader, 0 on a standby."), {}, overview.leading);
  const drain::ClusterReport& cluster = overview.cluster;
  addSample(addFamily(families, "draino_cluster_nodes", "Nodes in the cluster."), {}, cluster.nodes);
  addSample(addFamily(families, "draino_cluster_cordoned_nodes", "Nodes cordoned by anyone."), {},
            cluster.cordons.used);
  addSample(addFamily(families, "draino_paused", "1 while everyone is paused."), {}, cluster.paused);
  addSample(addFamily(families, "draino_tripped_zones", "Zones whose breaker is open or cooling down."), {},
            cluster.trippedZones.size());

  const auto accepted = std::ranges::count_if(overview.tenants, [](const auto& tenant) { return tenant.second; });
  MetricFamily& configs = addFamily(families, "draino_configs", "ConfigMaps, by the verdict on their present text.");
  addSample(configs, {{"result", "accepted"}}, accepted);
  addSample(configs, {{"result", "rejected"}}, std::ssize(overview.tenants) - accepted);
  MetricFamily& verdicts = addFamily(families, "draino_config_accepted", "1 if the tenant's present text is accepted.");
  for (const auto& [tenant, verdict] : overview.tenants) addSample(verdicts, {{"tenant", tenant}}, verdict);

  MetricFamily& stale = addFamily(families, "draino_watch_stale_seconds",
                                  "How long a cache has not been known to be current; 0 while it is.");
  for (const auto& [resource, age] : overview.staleFor) addSample(stale, {{"resource", resource}}, seconds(age));
  addNodeGauges(families, overview);
  addBlockingPods(families, overview);
  addRolls(families, overview);
}

}  // namespace

Metrics::Metrics()
    : cordonSeconds_(Bounds{0.01, 0.05, 0.25, 1, 5, 30, 300, 3600}),
      drainSeconds_(Bounds{1, 5, 15, 30, 60, 120, 300, 600, 1800, 3600, 14400}),
      requestSeconds_(Bounds{0.005, 0.025, 0.1, 0.5, 2, 10}) {}

void Metrics::count(const drain::Notice& notice) {
  const std::lock_guard lock(mutex_);
  const auto tenant = notices_.find(std::string(drain::tenantOf(notice.policy)));
  ++(tenant == notices_.end() ? notices_[""] : tenant->second).at(static_cast<std::size_t>(notice.kind));
  if (notice.took) (notice.kind == CordonSucceeded ? cordonSeconds_ : drainSeconds_).Observe(seconds(*notice.took));
  if (notice.pod && (notice.kind == PodEvicted || notice.kind == PodForceDeleted)) countMove(notice.pod->ns);
}

void Metrics::countMove(const std::string& ns) {
  // Nothing tells when a namespace without a ConfigMap has gone.
  constexpr auto kKeptFor = std::chrono::hours(24);
  const auto now = std::chrono::steady_clock::now();
  Moves& moves = moves_[ns];
  moves = {moves.count + 1, now};
  if (now < nextSweep_) return;
  nextSweep_ = now + std::chrono::hours(1);
  std::erase_if(moves_,
                [&](const auto& each) { return !notices_.contains(each.first) && each.second.last + kKeptFor < now; });
}

void Metrics::count(const kube::Observation& request) {
  const std::lock_guard lock(mutex_);
  ++requests_[{std::string(request.verb), std::string(request.resource), request.status}];
  requestSeconds_.Observe(seconds(request.took));
}

void Metrics::setTenant(const std::string& ns, bool present) {
  const std::lock_guard lock(mutex_);
  if (present) {
    notices_.try_emplace(ns);
    moves_.try_emplace(ns);
  } else {
    notices_.erase(ns);
    moves_.erase(ns);
  }
}

std::string Metrics::render(const controller::Overview& overview, const WebhookCounts& webhook) const {
  Families families;
  addGauges(families, overview);
  addWebhook(families, webhook);
  std::unique_lock lock(mutex_);
  for (const NoticeCounter& counter : noticeCounters()) {
    MetricFamily& family = addFamily(families, counter.name, counter.help, MetricType::Counter);
    for (const auto& [tenant, counts] : notices_) {
      for (const auto& [result, kind] : counter.results) {
        addSample(family, {{"result", result}, {"tenant", tenant}}, counts.at(static_cast<std::size_t>(kind)));
      }
    }
  }
  MetricFamily& moved =
      addFamily(families, "draino_moved_pods_total", "Evicted pods, by their own namespace.", MetricType::Counter);
  for (const auto& [ns, moves] : moves_) addSample(moved, {{"namespace", ns}}, moves.count);
  MetricFamily& requests = addFamily(families, "draino_api_requests_total",
                                     "Requests to the API server. Code 0 is no whole reply.", MetricType::Counter);
  for (const auto& [key, count] : requests_) {
    const auto& [verb, resource, status] = key;
    addSample(requests, {{"code", std::to_string(status)}, {"resource", resource}, {"verb", verb}}, count);
  }
  const auto addHistogram = [&](const char* name, const char* help, const prometheus::Histogram& histogram) {
    addFamily(families, name, help, MetricType::Histogram).metric.push_back(histogram.Collect());
  };
  addHistogram("draino_time_to_cordon_seconds", "From a trigger firing to its cordon.", cordonSeconds_);
  addHistogram("draino_time_to_drain_seconds", "From the start of a drain to its end.", drainSeconds_);
  addHistogram("draino_api_request_duration_seconds", "Time to the API server's reply.", requestSeconds_);
  lock.unlock();
  return prometheus::TextSerializer().Serialize(families);
}

}  // namespace draino::service
