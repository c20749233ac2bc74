#include "commands/dashboard/documents.hpp"

#include <algorithm>
#include <set>

#include "cluster/node_access.hpp"
#include "commands/audit/audit.hpp"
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

model::Result<Node> viewDocument(const Invocation& call, const Source& source, const StatusReading& reading) {
  auto view = reading.view({.tenant = call.onlyNamespace(), .healthyNodes = true});
  if (!view) return view.error();
  // They come with a node's own document.
  for (status::Node& node : view->nodes) node.pods.reset();
  Node json = statusAsJson(*view);
  json.add("namespace", textOrNull(view->cluster ? call.onlyNamespace() : source.currentNamespace()));
  json.add("snapshot", textOrNull(source.snapshotName())).add("labelKeys", textList(labelKeysOf(reading.cluster())));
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

model::Result<Node> nodeDocument(const std::string& name, const StatusReading& reading) {
  auto view = reading.view({.node = name});
  if (!view) return view.error();
  const plan::Inputs* cluster = reading.cluster();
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

model::Result<Node> historyDocument(const Invocation& call, Source& source) {
  NodeAccess access(call, source);
  auto nodes = access.look({});
  if (!nodes) return nodes.error();
  std::vector<std::string> notes = access.takeNotes();
  if (const std::string tenant = call.onlyNamespace(); !tenant.empty() && !access.asTenant()) {
    for (plan::NodeStanding& node : *nodes) {
      std::erase_if(node.history,
                    [&](const model::PastCordon& past) { return drain::tenantOf(past.policy) != tenant; });
    }
  }
  std::erase_if(*nodes, [](const plan::NodeStanding& node) { return node.history.empty(); });
  std::ranges::stable_sort(*nodes, std::greater(),
                           [](const plan::NodeStanding& node) { return node.history.back().cordonedAt; });
  if (nodes->size() > kMostTimelineNodes) {
    notes.push_back(counted(nodes->size() - kMostTimelineNodes, "node", "nodes") +
                    " with older cordons left out; drainoctl history has them");
    nodes->resize(kMostTimelineNodes);
  }
  return historyAsJson(*nodes, notes);
}

model::Result<Node> documentNamed(const std::string& name, const Invocation& call, Source& source,
                                  const StatusReading& reading) {
  if (name == "view") return viewDocument(call, source, reading);
  if (name == "history") return historyDocument(call, source);
  if (name == "audit") return readAuditAsJson(call, source);
  const std::string subject = name.substr(name.find('/') + 1);
  if (name.starts_with("label/")) return labelDocument(subject, reading.cluster());
  if (name.starts_with("node/") && !subject.empty()) return nodeDocument(subject, reading);
  return model::Error{"there is no document " + model::quote(name)};
}

}  // namespace

model::Result<std::string> makeDocument(const std::string& name, const Invocation& call, Source& source,
                                        const StatusReading& reading) {
  const auto json = documentNamed(name, call, source, reading);
  if (!json) return json.error();
  return yaml::toJson(*json);
}

}  // namespace draino::cli::dashboard
