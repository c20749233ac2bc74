#include "commands/dashboard/documents.hpp"

#include <algorithm>
#include <set>

#include "cluster/node_access.hpp"
#include "commands/audit/audit.hpp"
#include "commands/dashboard/moves_document.hpp"
#include "commands/dashboard/roll_documents.hpp"
#include "commands/history/history.hpp"
#include "commands/status/status_output.hpp"
#include "draino/model/text.hpp"
#include "output/display.hpp"
#include "output/plan_output.hpp"

namespace draino::cli::dashboard {
namespace {

using yaml::Node;

constexpr std::size_t kMostTimelineNodes = 200;

std::vector<std::string> labelKeysOf(const plan::Inputs* cluster) {
  if (cluster == nullptr) return {};
  std::set<std::string_view> keys;
  for (const model::Node& node : cluster->nodes) {
    for (const auto& [key, value] : node.labels) keys.insert(key);
  }
  return {keys.begin(), keys.end()};
}

model::Result<Node> viewDocument(const Sources& sources) {
  auto view = sources.reading.view({.tenant = sources.call.onlyNamespace(), .healthyNodes = true});
  if (!view) return view.error();
  sources.service.addTo(*view);
  // They come with a node's own document.
  for (status::Node& node : view->nodes) node.pods.reset();
  Node json = statusAsJson(*view);
  json.add("namespace", textOrNull(sources.onlyNamespace()));
  json.add("snapshot", textOrNull(sources.source.snapshotName()))
      .add("labelKeys", textList(labelKeysOf(sources.cluster())));
  return json;
}

Node labelDocument(const std::string& key, const plan::Inputs* cluster) {
  Node values = Node::map();
  if (cluster == nullptr) return values;
  for (const model::Node& node : cluster->nodes) {
    if (const std::string* value = node.labels.find(key)) values.add(node.name, Node::string(*value));
  }
  return values;
}

model::Result<Node> nodeDocument(const std::string& name, const Sources& sources) {
  auto view = sources.reading.view({.node = name});
  if (!view) return view.error();
  sources.service.addTo(*view);
  const plan::Inputs* cluster = sources.cluster();
  if (cluster == nullptr) return statusAsJson(*view);
  view->tenants.clear();
  Node json = statusAsJson(*view);
  json.add("history",
           historyAsJson({plan::standingOf(*std::ranges::find(cluster->nodes, name, &model::Node::name), {})}, {}));
  if (!view->nodes.front().record && view->nodes.front().podsToEvict() == 0) {
    const plan::Forecast supposed = plan::forecast(*cluster, {.triggeredNodes = {name}});
    if (const plan::NodeForecast* node = supposed.find(name)) json.add("ifDrained", podPlansAsJson(node->pods));
  }
  return json;
}

model::Result<Node> historyDocument(const Sources& sources) {
  if (auto fault = sources.whyNotToAsk()) return *fault;
  NodeAccess access(sources.call, sources.source);
  auto nodes = access.look({});
  if (!nodes) return nodes.error();
  std::vector<std::string> notes = access.takeNotes();
  if (const std::string tenant = sources.call.onlyNamespace(); !tenant.empty() && !access.asTenant()) {
    for (plan::NodeStanding& node : *nodes) {
      std::erase_if(node.history,
                    [&](const model::PastCordon& past) { return drain::tenantOf(past.policy) != tenant; });
    }
  }
  std::erase_if(*nodes, [](const plan::NodeStanding& node) { return node.history.empty(); });
  // Faults come first, or a large roll would push them out.
  std::ranges::stable_sort(*nodes, std::greater(), [](const plan::NodeStanding& node) {
    return std::pair(node.faults(), node.history.back().cordonedAt);
  });
  if (nodes->size() > kMostTimelineNodes) {
    notes.push_back(counted(nodes->size() - kMostTimelineNodes, "node", "nodes") +
                    " with fewer faults or older cordons left out; drainoctl history has them");
    nodes->resize(kMostTimelineNodes);
  }
  return historyAsJson(*nodes, notes);
}

/// By policy, the nodes that it selects within its grant.
Node selectionsDocument(const Sources& sources) {
  Node json = Node::map();
  if (sources.cluster() == nullptr) return json;
  const std::string only = sources.onlyNamespace();
  for (const auto& [ns, tenant] : sources.reading.forecast().tenants) {
    if (!only.empty() && ns != only) continue;
    for (const policy::Policy& policy : tenant.config.policies) {
      std::vector<std::string> names;
      for (const model::Node& node : sources.cluster()->nodes) {
        if (tenant.grant.allows(node.labels) && policy.selects(node.labels)) names.push_back(node.name);
      }
      json.add(policy.id(), textList(names));
    }
  }
  return json;
}

model::Result<Node> auditDocument(const Sources& sources) {
  if (auto fault = sources.whyNotToAsk()) return *fault;
  if (std::string fault = sources.source.staleness(); !fault.empty()) return model::Error{std::move(fault)};
  const model::WallTime madeAt = wallClock();
  auto json = readAuditAsJson(sources.call, sources.source);
  if (json) json->add("madeAt", timeOrNull(madeAt));
  return json;
}

model::Result<Node> documentNamed(const std::string& name, const Sources& sources) {
  if (name == "view") return viewDocument(sources);
  if (name == "history") return historyDocument(sources);
  if (name == "audit") return auditDocument(sources);
  if (name == "moves") return movesDocument(sources);
  if (name == "selections") return selectionsDocument(sources);
  const std::string subject = name.substr(name.find('/') + 1);
  if (name.starts_with("label/")) return labelDocument(subject, sources.cluster());
  if (name.starts_with("node/") && !subject.empty()) return nodeDocument(subject, sources);
  if (name.starts_with("roll/")) return rollDocument(sources, subject);
  if (name.starts_with("report.csv/")) return reportDocument(sources, subject, true);
  if (name.starts_with("report.json/")) return reportDocument(sources, subject, false);
  return model::Error{"there is no document " + model::quote(name)};
}

}  // namespace

std::optional<model::Result<std::string>> Documents::make(const std::string& name, const Sources& sources) {
  const auto json = name == "forecast" ? forecasts_.document(sources) : std::optional(documentNamed(name, sources));
  if (!json) return std::nullopt;
  if (!*json) return json->error();
  return yaml::toJson(**json);
}

std::chrono::seconds lifeOf(const std::string& name, bool asTenant) {
  using std::chrono::seconds;
  if (name == "audit" || (name == "history" && asTenant)) return seconds(30);
  if (name == "forecast") return seconds(asTenant ? 10 : 0);
  if (name == "moves" || name.starts_with("roll/") || name.starts_with("report.")) return seconds(asTenant ? 5 : 1);
  return {};
}

}  // namespace draino::cli::dashboard
