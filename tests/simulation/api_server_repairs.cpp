#include "api_server.hpp"
#include "json.hpp"

namespace draino::sim {

Response ApiServer::deleteNode(const Target& target, const std::string& body) {
  const Node* node = stage_.nodes.find(target.name);
  if (node == nullptr) return refusal(404, "no such node");
  if (textAt(parseJson(body), {"preconditions", "uid"}) != node->uid) return refusal(409, "the UID differs");
  stage_.note("node deleted by an action", node->name);
  judge_.nodeDeleted(*node);
  stage_.nodes.remove(*node);
  return {};
}

Response ApiServer::writeRemediation(const Sender& sender, const Target& target, const kube::HttpRequest& request) {
  const rapidjson::Document body = parseJson(request.body);
  const bool creates = request.method == "POST";
  Remediation written{{target.ns, creates ? textAt(body, {"metadata", "name"}) : target.name}};
  const Remediation* stored = stage_.remediations.find(written.key());
  if (creates == (stored != nullptr)) return creates ? refusal(409, "it exists") : refusal(404, "no such remediation");
  if (stored != nullptr) {
    const bool deletes = request.method == "DELETE";
    if (textAt(body, {deletes ? "preconditions" : "metadata", "uid"}) != stored->uid)
      return refusal(409, "another UID");
    stage_.note(deletes ? "remediation deleted" : "remediation timed out", stored->name);
    if (deletes) {
      stage_.remediations.remove(*stored);
      return {};
    }
    written = *stored;
  }
  mergeInto(written.annotations, valueAt(body, {"metadata", "annotations"}));
  if (creates) judge_.remediationMade(sender, written);
  return {creates ? 201 : 200, stage_.remediations.jsonOf(stage_.remediations.put(std::move(written)))};
}

}  // namespace draino::sim
