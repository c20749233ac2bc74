#include "commands/uninstall/marked_node.hpp"

#include "draino/kube/json.hpp"
#include "draino/model/names.hpp"

namespace draino::cli {
namespace {

constexpr std::string_view kAgentsConditionReason = "DrainoAgent";

MarkedNode decodeMarkedNode(const kube::Json& object) {
  MarkedNode marked{kube::kindOf<model::Node>().decode(object), object["metadata"]["annotations"].labels()};
  object["status"]["conditions"].forEach([&](const kube::Json& condition) {
    const std::string_view reason = condition["reason"].view();
    if (reason == model::names::kConditionReason) marked.serviceConditions.push_back(condition["type"].text());
    if (reason == kAgentsConditionReason) marked.agentConditions.push_back(condition["type"].text());
  });
  marked.cordonWriter = kube::cordonWriterOf(object, marked.node);
  return marked;
}

}  // namespace

bool MarkedNode::hasRebooted() const {
  if (!node.record || !node.record->repair) return false;
  const std::string& before = node.record->repair->bootId;
  return !before.empty() && !node.info.bootId.empty() && before != node.info.bootId;
}

kube::Kind<MarkedNode> markedNodeKind() {
  return {{.apiVersion = "v1", .kind = "Node", .plural = "nodes", .pageSize = 250}, decodeMarkedNode};
}

}  // namespace draino::cli
