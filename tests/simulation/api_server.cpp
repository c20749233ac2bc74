#include "api_server.hpp"

#include "json.hpp"

namespace draino::sim {
namespace {

void applyNodePatch(Node& node, const rapidjson::Value& body, const std::string& writer) {
  mergeInto(node.labels, valueAt(body, {"metadata", "labels"}));
  mergeInto(node.annotations, valueAt(body, {"metadata", "annotations"}));
  node.record = readRecord(valueOf(node.annotations, "draino/record"));
  node.request = readRequest(valueOf(node.annotations, kRequestKey));
  node.done = readDone(valueOf(node.annotations, kDoneKey));
  node.turns = readTurns(valueOf(node.annotations, kTurnsKey));
  if (const rapidjson::Value* taints = valueAt(body, {"spec", "taints"})) {
    node.taints.clear();
    for (const rapidjson::Value& taint : taints->GetArray()) node.taints.push_back(textAt(taint, {"key"}));
    node.outdated = std::erase(node.taints, "draino/outdated") > 0;
  }
  const rapidjson::Value* cordon = valueAt(body, {"spec", "unschedulable"});
  if (cordon == nullptr || cordon->GetBool() == node.unschedulable) return;
  node.unschedulable = cordon->GetBool();
  node.cordonedBy = node.unschedulable ? writer : "";
}

void applyConditions(Node& node, const rapidjson::Value& body, const model::Moment& now) {
  for (const rapidjson::Value& condition : valueAt(body, {"status", "conditions"})->GetArray()) {
    node.conditions[textAt(condition, {"type"})] = {textAt(condition, {"status"}), now.wall, now.steady,
                                                    textAt(condition, {"reason"}), textAt(condition, {"message"})};
  }
}

std::string_view takeField(std::string_view& text, char separator) {
  const std::string_view field = text.substr(0, text.find(separator));
  text.remove_prefix(std::min(text.size(), field.size() + 1));
  return field;
}

}  // namespace

Target::Target(const std::string& text) {
  std::string_view rest = std::string_view(text).substr(1);
  std::string_view path = takeField(rest, '?');
  if (takeField(path, '/') == "apis") takeField(path, '/');
  takeField(path, '/');
  if (path.starts_with("namespaces/")) {
    takeField(path, '/');
    ns = takeField(path, '/');
  }
  for (std::string* part : {&resource, &name, &subresource}) *part = takeField(path, '/');
  if (ns == "kube-node-lease") resource = "heartbeats";
  while (!rest.empty()) {
    const std::string key(takeField(rest, '='));
    query[key] = takeField(rest, '&');
  }
}

std::string Target::nodeOfPods() const {
  const std::string selector = valueOf(query, "fieldSelector");
  return selector.starts_with("spec.nodeName") ? selector.substr(selector.find("node-")) : "";
}

Response refusal(int status, const std::string& message, const std::string& cause) {
  return {status,
          fmt::format(R"({{"kind":"Status","code":{},"message":"{}","details":{{"causes":[{{"reason":"{}"}}]}}}})",
                      status, message, cause)};
}

Feed* ApiServer::feedOf(const std::string& resource) {
  if (resource == "nodes") return &stage_.nodes;
  if (resource == "pods") return &stage_.pods;
  if (resource == "namespaces") return &stage_.namespaces;
  if (resource == "configmaps") return &stage_.configMaps;
  if (resource == "poddisruptionbudgets") return &stage_.budgets;
  if (resource == "deployments") return &stage_.deployments;
  if (resource == "replicasets") return &stage_.replicaSets;
  if (resource == "statefulsets") return &stage_.statefulSets;
  if (resource == "daemonsets") return &stage_.daemonSets;
  if (resource == "services") return &stage_.services;
  if (resource == "resourcequotas") return &stage_.quotas;
  if (resource == "remediations") return &stage_.remediations;
  return resource == "heartbeats" ? &stage_.heartbeats : nullptr;
}

void ApiServer::sent(const Sender& sender, const Target& target, const kube::HttpRequest& request) {
  if (request.method == "GET" || target.resource == "leases") return;
  judge_.writeSent(sender);
  if (target.subresource == "eviction") judge_.evictionSent(sender, readEviction(target, request.body));
  const bool acts = target.resource == "nodes" || target.resource == "pods";
  if (const Pod* pod = target.resource == "pods" ? stage_.pods.find(target.ns + '/' + target.name) : nullptr)
    stage_.podsTried.insert(pod->uid);
  if (acts && target.subresource.empty()) judge_.patchSent(sender, target.name + ' ' + request.body);
  if (target.resource == "nodes" && request.method == "DELETE") {
    judge_.callSent(sender, target.name, "replace");
  } else if (target.resource == "remediations" && request.method == "POST") {
    judge_.callSent(sender, textAt(parseJson(request.body), {"metadata", "name"}), "fence");
  }
  if (target.resource == "configmaps") {
    judge_.statusSent(sender, target.ns, textAt(parseJson(request.body), {"metadata", "annotations", "draino/status"}));
  }
}

Response ApiServer::handle(const Sender& sender, const Target& target, const kube::HttpRequest& request) {
  if (target.resource == "remediationtemplates") return {200, R"({"spec":{"template":{"spec":{}}}})"};
  if (request.method == "GET") return target.name.empty() ? list(target) : getLease(target);
  if (target.resource == "leases" &&
      (target.name.ends_with("-rolls") || request.body.find("-rolls\"") != std::string::npos))
    return storeCopy(target, request.body);
  if (target.resource == "leases") return storeLease(sender, target, request.body);
  if (target.resource == "remediations") return writeRemediation(sender, target, request);
  if (target.resource == "nodes" && request.method == "DELETE") return deleteNode(target, request.body);
  if (target.resource == "nodes") return patchNode(sender, target, request.body);
  if (target.resource == "configmaps") return patchConfigMap(target, request.body);
  if (target.subresource == "eviction") return evict(sender, target, request.body);
  if (target.resource == "pods" && request.method == "PATCH") return patchPod(sender, target, request);
  return target.resource == "events" ? Response{201} : refusal(405, "not allowed");
}

Response ApiServer::list(const Target& target) {
  const Feed* feed = feedOf(target.resource);
  if (feed == nullptr) return refusal(404, "not served");
  Version version = stage_.latest;
  std::size_t first = 0;
  if (const std::string token = valueOf(target.query, "continue"); !token.empty()) {
    ++stage_.result.counts["later page"];
    version = std::stoull(token);
    first = std::stoull(token.substr(token.find('-') + 1));
    if (version < stage_.compacted) return refusal(410, "the continue token is too old");
  }
  std::vector<std::string> items = feed->listAt(version);
  const auto keepOnly = [&](const char* field, const std::string& value) {
    const std::string text = fmt::format(R"("{}":"{}")", field, value);
    if (!value.empty())
      std::erase_if(items, [&](const std::string& item) { return item.find(text) == std::string::npos; });
  };
  keepOnly("nodeName", target.nodeOfPods());
  if (target.resource == "configmaps") keepOnly("namespace", target.ns);
  const std::size_t count = std::min(items.size() - first, stage_.weather.pageSize);
  const std::string next = first + count < items.size() ? fmt::format("{}-{}", version, first + count) : "";
  return {200, fmt::format(R"({{"metadata":{{"resourceVersion":"{}","continue":"{}"}},"items":[{}]}})",
                           version - stage_.setback, next, fmt::join(std::span(items).subspan(first, count), ","))};
}

Response ApiServer::getLease(const Target& target) {
  const bool ofNode = target.resource == "heartbeats";
  const Store<Lease>& store = ofNode ? stage_.heartbeats : stage_.leases;
  const Lease* lease = store.find(ofNode ? target.name : target.ns + '/' + target.name);
  return lease == nullptr ? refusal(404, "no such Lease") : Response{200, store.jsonOf(*lease)};
}

Response ApiServer::storeLease(const Sender& sender, const Target& target, const std::string& text) {
  const rapidjson::Document body = parseJson(text);
  Lease lease{{target.ns, textAt(body, {"metadata", "name"})}};
  if (const Lease* stored = stage_.leases.find(lease.key())) {
    if (target.name.empty() || failsPrecondition(body, *stored)) return refusal(409, "the Lease has changed");
    lease.uid = stored->uid;
  } else if (!target.name.empty()) {
    return refusal(409, "the Lease is gone");
  }
  mergeInto(lease.annotations, valueAt(body, {"metadata", "annotations"}));
  lease.holder = textAt(body, {"spec", "holderIdentity"});
  lease.seconds = valueAt(body, {"spec", "leaseDurationSeconds"})->GetInt64();
  lease.renewTime = textAt(body, {"spec", "renewTime"});
  judge_.leaseStored(sender, lease);
  return {200, stage_.leases.jsonOf(stage_.leases.put(std::move(lease)))};
}

Response ApiServer::storeCopy(const Target& target, const std::string& text) {
  const rapidjson::Document body = parseJson(text);
  const bool creates = target.name.empty();
  Lease copy{{target.ns, creates ? textAt(body, {"metadata", "name"}) : target.name}};
  const Lease* stored = stage_.leases.find(copy.key());
  if (creates == (stored != nullptr)) return creates ? refusal(409, "it exists") : refusal(404, "no such Lease");
  if (!creates) copy = *stored;
  mergeInto(copy.annotations, valueAt(body, {"metadata", "annotations"}));
  return {200, stage_.leases.jsonOf(stage_.leases.put(std::move(copy)))};
}

Response ApiServer::patchNode(const Sender& sender, const Target& target, const std::string& text) {
  const Node* before = stage_.nodes.find(target.name);
  if (before == nullptr) return refusal(404, "no such node");
  const rapidjson::Document body = parseJson(text);
  if (failsPrecondition(body, *before)) {
    stage_.note("conflict", fmt::format("{} patches {}", sender.replica, target.name));
    return refusal(409, "the node has changed");
  }
  Node after = *before;
  if (target.subresource.empty()) {
    applyNodePatch(after, body, sender.installation);
    if (after.labels != before->labels) after.stateSince = stage_.now();
    if (after.annotations != before->annotations || after.unschedulable != before->unschedulable ||
        after.outdated != before->outdated) {
      judge_.nodePatched(sender, *before, after);
    } else {
      return {200, stage_.nodes.jsonOf(*before)};
    }
  } else {
    applyConditions(after, body, stage_.clock.now());
  }
  return {200, stage_.nodes.jsonOf(stage_.nodes.put(std::move(after)))};
}

Response ApiServer::patchConfigMap(const Target& target, const std::string& text) {
  const ConfigMap* before = stage_.configMaps.find(target.ns + '/' + target.name);
  if (before == nullptr) return refusal(404, "no such ConfigMap");
  const rapidjson::Document body = parseJson(text);
  if (textAt(body, {"metadata", "uid"}) != before->uid) return refusal(422, "the UID differs", "metadata.uid");
  if (failsPrecondition(body, *before)) return refusal(409, "the ConfigMap has changed");
  ConfigMap after = *before;
  mergeInto(after.annotations, valueAt(body, {"metadata", "annotations"}));
  if (const std::string control = textAt(body, {"metadata", "annotations", kControlKey}); !control.empty()) {
    const rapidjson::Document kept = parseJson(control);
    const rapidjson::Value& pause = itemsAt(kept, {"policies"}).front();
    after.control = {textAt(pause, {"policy"}), textAt(pause, {"roll"}), flagAt(pause, {"paused"})};
  }
  if (after.annotations == before->annotations) return {200, stage_.configMaps.jsonOf(*before)};
  stage_.note("status", target.ns + ' ' + valueOf(after.annotations, "draino/status"));
  return {200, stage_.configMaps.jsonOf(stage_.configMaps.put(std::move(after)))};
}

}  // namespace draino::sim
