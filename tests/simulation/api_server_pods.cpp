#include "api_server.hpp"
#include "controllers.hpp"
#include "json.hpp"

namespace draino::sim {
namespace {

/// The first field that the body names and that the server would have to apply, but `Pod` has no place for.
std::string strayField(const rapidjson::Value& body) {
  static const std::set<std::string> kKnown{"resourceVersion", "uid", "labels", "annotations", "ownerReferences"};
  for (const auto& member : membersOf(body)) {
    if (member.name != "metadata") return member.name.GetString();
  }
  for (const auto& member : membersOf(body["metadata"])) {
    if (!kKnown.contains(member.name.GetString())) return fmt::format("metadata.{}", member.name.GetString());
  }
  return "";
}

/// Merges by UID. Returns false if that gives the pod two controllers, or one that lacks a field.
bool mergeOwner(Owner& owner, const rapidjson::Value* references) {
  if (references == nullptr) return true;
  for (const rapidjson::Value& each : references->GetArray()) {
    if (textAt(each, {"$patch"}) == "delete" && textAt(each, {"uid"}) == owner.uid) owner = {};
  }
  for (const rapidjson::Value& each : references->GetArray()) {
    if (each.HasMember("$patch") || !each.HasMember("controller") || !each["controller"].GetBool()) continue;
    const Owner added{textAt(each, {"kind"}), textAt(each, {"name"}), textAt(each, {"uid"})};
    if (added.name.empty() || added.uid.empty() || (!owner.uid.empty() && owner.uid != added.uid)) return false;
    owner = added;
  }
  return true;
}

}  // namespace

Eviction readEviction(const Target& target, const std::string& text) {
  const rapidjson::Document body = parseJson(text);
  return {target.ns + '/' + target.name, textAt(body, {"deleteOptions", "preconditions", "uid"}),
          std::chrono::seconds(valueAt(body, {"deleteOptions", "gracePeriodSeconds"})->GetInt())};
}

Response ApiServer::evict(const Sender& sender, const Target& target, const std::string& text) {
  const Eviction eviction = readEviction(target, text);
  const Pod* pod = stage_.pods.find(eviction.pod);
  if (pod == nullptr) return refusal(404, "no such pod");
  if (!eviction.uid.empty() && eviction.uid != pod->uid) return refusal(409, "the UID differs");
  const Budget* budget = stage_.budgets.find(pod->ns + '/' + pod->workload);
  // A pod that is not Ready goes for free while its budget is met.
  const bool free = budget == nullptr || !pod->running || pod->deleteBy ||
                    (!pod->ready() && budget->status.healthy >= budget->status.desired);
  if (!free) {
    if (budget->status.allowed == 0) {
      stage_.note("refused by budget", eviction.pod);
      return refusal(429, "the budget allows no disruption", "DisruptionBudget");
    }
    stage_.budgets.change(*budget, [](Budget& spent) { --spent.status.allowed; });
  }
  judge_.evicted(sender, *pod, eviction);
  deletePod(stage_, *pod, eviction.gracePeriod);
  return {201};
}

Response ApiServer::patchPod(const Sender& sender, const Target& target, const kube::HttpRequest& request) {
  if (!stage_.flags.allowPodPatch) stage_.judge(Violation{"pod patch", "patches a pod without --allow-pod-patch"});
  if (request.contentType != "application/strategic-merge-patch+json") return refusal(415, "unsupported media type");
  const Pod* before = stage_.pods.find(target.ns + '/' + target.name);
  if (before == nullptr) return refusal(404, "no such pod");
  const rapidjson::Document body = parseJson(request.body);
  if (const std::string field = strayField(body); !field.empty()) {
    stage_.judge(Violation{"pod patch", fmt::format("sets {} of {}", field, before->key())});
  }
  if (textAt(body, {"metadata", "resourceVersion"}).empty() || textAt(body, {"metadata", "uid"}).empty()) {
    stage_.judge(Violation{"pod patch", before->key() + " is patched with no precondition"});
  }
  if (failsPrecondition(body, *before)) {
    stage_.note("pod conflict", fmt::format("{} patches {}", sender.replica, before->key()));
    return refusal(409, "the pod has changed");
  }
  if (textAt(body, {"metadata", "uid"}) != before->uid) return refusal(422, "the UID differs", "metadata.uid");
  Pod after = *before;
  mergeInto(after.labels, valueAt(body, {"metadata", "labels"}));
  mergeInto(after.annotations, valueAt(body, {"metadata", "annotations"}));
  if (!mergeOwner(after.owner, valueAt(body, {"metadata", "ownerReferences"}))) {
    stage_.judge(Violation{"pod patch", before->key() + " would have no valid controller: " + request.body});
    return refusal(422, "the owners are invalid", "metadata.ownerReferences");
  }
  if (stage_.now() < stage_.weather.podPatchesDeniedUntil[target.ns]) {
    judge_.podPatchDenied(sender, *before);
    return refusal(403, "an admission webhook denied the request");
  }
  if (after.labels == before->labels && after.annotations == before->annotations && after.owner == before->owner) {
    return {200, stage_.pods.jsonOf(*before)};
  }
  judge_.podPatched(sender, *before, after);
  return {200, stage_.pods.jsonOf(stage_.pods.put(std::move(after)))};
}

}  // namespace draino::sim
