#include "json.hpp"
#include "oracle.hpp"
#include "statuses.hpp"

namespace draino::sim {
namespace {

Verdict checkNodesNamed(const View& view, const std::string& ns, const std::string& text, const std::string& besides) {
  for (const auto& [name, node] : view.nodes) {
    if (name == besides || text.find(name) == std::string::npos || view.grants(ns, *node)) continue;
    return Violation{"private status", fmt::format("{} is told of {}: {}", ns, name, text)};
  }
  return {};
}

/// With or without a grant, a tenant may know the node of its own pod.
Verdict checkOwnPod(const Stage& stage, const View& view, const std::string& ns, const rapidjson::Value& entry) {
  const std::string node = textAt(entry, {"node"});
  view.tally.tested("own pods only");
  // A write that is sent again may name a pod that has gone since.
  if (!stage.pods.everWas(ns + '/' + textAt(entry, {"name"}), [&](const Pod& pod) { return pod.node == node; })) {
    return Violation{"own pods only", fmt::format("{} is told of {}", ns, printJson(entry))};
  }
  return checkNodesNamed(view, ns, printJson(entry), node);
}

Verdict checkStatus(const Stage& stage, const View& view, const std::string& ns, const std::string& status) {
  rapidjson::Document document = parseJson(status);
  if (!document.IsObject()) return {};
  view.tally.tested("private status");
  for (const auto& [path, entry] : entriesOf(ns, status)) {
    const std::string why = valueOf(entry.fields, "why");
    const bool alerts = why == "alerts" || why == "asking-alertmanager" || why == "no-alertmanager";
    if (alerts && !entry.fields.contains("planned") && valueOf(entry.fields, "state") == "held")
      return Violation{"alerts never hold a fault", path};
  }
  if (document.HasMember("pods")) {
    for (const rapidjson::Value& entry : document["pods"].GetArray()) {
      if (Verdict verdict = checkOwnPod(stage, view, ns, entry)) return verdict;
    }
    document.RemoveMember("pods");
  }
  for (const std::string other : kTenants) {
    const bool named =
        status.find(other + '/') != std::string::npos || status.find(other + "-app") != std::string::npos;
    if (other != ns && named)
      return Violation{"private status", fmt::format("{} is told of {}: {}", ns, other, status)};
  }
  return checkNodesNamed(view, ns, printJson(document), "");
}

}  // namespace

void Oracle::statusSent(const Sender& sender, const std::string& ns, const std::string& status) {
  if (stage_.result.violation || !sender.seen.contains("namespaces")) return;
  if (status.find(R"("pods":[{"name")") != std::string::npos) ++stage_.result.counts["status with pods"];
  stage_.judge(inAnyView({viewsOf(stage_, sender).front()},
                         [&](const View& view) { return checkStatus(stage_, view, ns, status); }));
}

}  // namespace draino::sim
