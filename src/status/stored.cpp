#include "draino/status/stored.hpp"

#include "draino/kube/json.hpp"
#include "draino/kube/json_writer.hpp"
#include "draino/model/names.hpp"
#include "draino/model/text.hpp"
#include "stored_parts.hpp"

namespace draino::status {
namespace {

constexpr int kStatusVersion = 1;
constexpr std::size_t kMostStatusBytes = std::size_t{96} * 1024;
constexpr std::size_t kMostPodListBytes = std::size_t{32} * 1024;
constexpr std::size_t kMostGangBytes = std::size_t{8} * 1024;
constexpr std::string_view kUpdatedAt = R"(,"updatedAt":")";

void writeNode(kube::JsonWriter& json, const Node& node) {
  json.beginObject().field("name", node.name).field("state", node.state).field("reason", node.reason);
  if (node.otherPods > 0) json.field("otherPods", node.otherPods);
  if (!node.step.empty()) json.field("step", node.step);
  if (!node.why.empty()) json.field("why", node.why);
  if (node.planned) json.field("planned", true);
  if (node.retrying) json.field("retrying", true);
  json.endObject();
}

Node readNode(const kube::Json& json, const std::string& policy) {
  Node node{json["name"].text(), json["state"].text(), policy, json["reason"].text(), readCount(json["otherPods"])};
  node.step = json["step"].text();
  node.why = json["why"].text();
  node.planned = json["planned"].flag();
  node.retrying = json["retrying"].flag();
  node.uncordoned = node.state == toString(model::NodeState::Overridden);
  return node;
}

void writePolicy(kube::JsonWriter& json, const Policy& policy) {
  json.beginObject().field("name", policy.name);
  json.field("selectedNodes", policy.selectedNodes).field("outsideGrant", policy.outsideGrant);
  json.beginArray("nodes");
  std::size_t listed = 0;
  while (listed < policy.nodes.size() && json.text().size() < kMostStatusBytes) writeNode(json, policy.nodes[listed++]);
  json.endArray();
  if (const std::size_t more = policy.moreNodes + policy.nodes.size() - listed; more > 0) json.field("moreNodes", more);
  if (!policy.recycling.empty()) json.field("recycling", policy.recycling);
  writeWork(json, "roll", policy.id, policy.roll, policy.hold);
  writeWork(json, "plannedWork", policy.id, policy.plannedWork, policy.hold);
  json.endObject();
}

Policy readPolicy(const kube::Json& json, const std::string& ns) {
  const std::string id = ns + '/' + json["name"].text();
  return {.id = id,
          .name = json["name"].text(),
          .selectedNodes = readCount(json["selectedNodes"]),
          .outsideGrant = readCount(json["outsideGrant"]),
          .recycling = json["recycling"].text(),
          .nodes = json["nodes"].map([&](const kube::Json& node) { return readNode(node, id); }),
          .moreNodes = readCount(json["moreNodes"]),
          .roll = readWork(json["roll"]),
          .plannedWork = readWork(json["plannedWork"])};
}

void writePods(kube::JsonWriter& json, const std::vector<drain::OwnedPod>& pods, std::size_t morePods) {
  const std::size_t most = json.text().size() + kMostPodListBytes;
  json.beginArray("pods");
  std::size_t listed = 0;
  for (; listed < pods.size() && json.text().size() < most; ++listed) {
    const drain::OwnedPod& pod = pods[listed];
    json.beginObject().field("name", pod.name).field("node", pod.node).field("action", toString(pod.action));
    json.field("reason", pod.reason);
    if (pod.obstacle) json.field("obstacle", drain::infoOf(pod.obstacle.kind)->word);
    if (!pod.obstacle.budget.empty()) json.field("budget", pod.obstacle.budget);
    json.endObject();
  }
  json.endArray();
  if (const std::size_t more = morePods + pods.size() - listed; more > 0) json.field("morePods", more);
}

drain::OwnedPod readOwnedPod(const kube::Json& json) {
  drain::OwnedPod pod{json["name"].text(), json["node"].text(), readPodAction(json["action"]), json["reason"].text()};
  pod.obstacle = {drain::obstacleNamed(json["obstacle"].view()), json["budget"].text()};
  return pod;
}

void writeVerdict(kube::JsonWriter& json, const Tenant& tenant) {
  json.field("version", kStatusVersion).field("accepted", tenant.accepted).array("errors", tenant.errors);
}

Tenant readVerdict(const kube::Json& json) {
  json["version"].expect(json["version"].integer() == kStatusVersion, "a known version");
  return {.accepted = json["accepted"].flag(), .errors = json["errors"].texts()};
}

}  // namespace

std::size_t writeGangs(kube::JsonWriter& json, const std::vector<drain::GangReport>& gangs, std::size_t mostBytes) {
  if (gangs.empty()) return 0;
  json.beginArray("gangs");
  std::size_t listed = 0;
  for (; listed < gangs.size() && json.text().size() < mostBytes; ++listed) {
    const drain::GangReport& gang = gangs[listed];
    json.beginObject().field("namespace", gang.ns).field("name", gang.name).array("nodes", gang.nodes);
    json.field("nodeCount", gang.nodeCount).field("restarts", gang.restarts).field("state", gang.state);
    json.field("reason", model::printable(gang.reason, 600)).endObject();
  }
  json.endArray();
  return gangs.size() - listed;
}

drain::GangReport readGang(const kube::Json& json) {
  return {json["namespace"].text(),    json["name"].text(),  json["nodes"].texts(), readCount(json["nodeCount"]),
          readCount(json["restarts"]), json["state"].text(), json["reason"].text()};
}

void writeWork(kube::JsonWriter& json, std::string_view name, const std::string& policy,
               const std::optional<drain::RollReport>& work, const std::string& hold) {
  if (!work) return;
  json.beginObject(name);
  if (!work->name.empty()) json.field("name", work->name);
  json.field("done", work->done).field("total", work->total).field("halted", work->halted);
  json.field("failed", work->failed).field("skipped", work->skipped).array("next", work->next);
  if (work->since) json.field("since", model::formatTimestamp(*work->since));
  if (!work->wave.empty()) json.field("wave", work->wave);
  if (work->finishesAt) json.field("finishesAt", model::formatTimestamp(*work->finishesAt));
  if (work->late) json.field("late", true);
  if (work->removed > 0) json.field("removed", work->removed);
  if (!hold.empty() && json.text().size() < kMostStatusBytes) json.field("held", hold);
  if (work->paused) json.field("paused", true);
  const std::size_t room = std::min(json.text().size() + kMostGangBytes, kMostStatusBytes);
  if (const std::size_t more = work->moreGangs + writeGangs(json, work->gangs, room); more > 0)
    json.field("moreGangs", more);
  if (work->failures.empty()) return void(json.endObject());

  const auto writeCause = [&](const drain::FailureReport& failure, std::size_t mostBytes) {
    json.field("node", failure.node)
        .field("cause", failure.cause)
        .field("reason", model::printable(failure.reason, mostBytes));
  };
  if (work->halted) {
    json.beginObject("haltedBy");
    writeCause(work->failures.front(), json.text().size() < kMostStatusBytes ? 1200 : 100);
    json.field("command", drain::resumeCommand(policy)).endObject();
  }
  json.beginArray("failures");
  for (const drain::FailureReport& failure : work->failures) {
    const bool first = &failure == &work->failures.front();
    if (!first && json.text().size() >= kMostStatusBytes) break;
    json.beginObject().field("id", failure.id);
    writeCause(failure, first && json.text().size() < kMostStatusBytes ? 1200 : 100);
    json.endObject();
  }
  json.endArray().endObject();
}

std::optional<drain::RollReport> readWork(const kube::Json& json) {
  if (!json) return std::nullopt;
  const auto readFailure = [](const kube::Json& each) {
    return drain::FailureReport{each["id"].text(), each["node"].text(), each["cause"].text(), each["reason"].text()};
  };
  return drain::RollReport{json["name"].text(),         readCount(json["done"]),
                           readCount(json["total"]),    json["halted"].flag(),
                           readCount(json["failed"]),   readCount(json["skipped"]),
                           readCount(json["removed"]),  json["paused"].flag(),
                           json["next"].texts(),        json["failures"].map(readFailure),
                           json["since"].time(),        json["wave"].text(),
                           json["finishesAt"].time(),   json["late"].flag(),
                           json["gangs"].map(readGang), readCount(json["moreGangs"])};
}

std::string encode(const Tenant& tenant, const kube::Installation& writer) {
  kube::JsonWriter json;
  writeVerdict(json.beginObject(), tenant);
  json.array("warnings", tenant.warnings);
  if (tenant.pods) writePods(json, *tenant.pods, tenant.morePods);
  if (!tenant.requests.empty()) {
    json.beginArray("requests");
    for (const Node& node : tenant.requests) {
      if (json.text().size() < kMostStatusBytes) writeNode(json, node);
    }
    json.endArray();
  }
  writeWork(json, "requestWork", model::requestPolicyId(tenant.ns), tenant.requestWork);
  json.beginArray("configs");
  for (const Policy& policy : tenant.policies) writePolicy(json, policy);
  json.endArray().beginObject("installation").field("namespace", writer.ns).field("name", writer.name);
  json.endObject();
  if (tenant.updatedAt) json.field("updatedAt", model::formatTimestamp(*tenant.updatedAt));
  return json.endObject().take();
}

std::vector<drain::RollReport> rollsOf(const model::ConfigMap& configMap) {
  const std::string* text = configMap.annotations.find(model::names::kStatus);
  std::vector<drain::RollReport> rolls;
  // Most tenants have none, and a list of them all is not to be slowed.
  if (text == nullptr || text->find(R"("since")") == std::string::npos) return rolls;
  Tenant tenant = decode(configMap).value_or(Tenant());
  for (Policy& policy : tenant.policies) {
    if (policy.roll) rolls.push_back(std::move(*policy.roll));
  }
  return rolls;
}

std::optional<Tenant> decode(const model::ConfigMap& configMap) {
  const std::string* text = configMap.annotations.find(model::names::kStatus);
  if (text == nullptr) return std::nullopt;
  auto decoded = kube::decodeText(*text, [&](const kube::Json& json) {
    Tenant tenant = readVerdict(json);
    tenant.ns = configMap.ns;
    tenant.warnings = json["warnings"].texts();
    tenant.policies = json["configs"].map([&](const kube::Json& policy) { return readPolicy(policy, configMap.ns); });
    if (json["pods"]) tenant.pods = json["pods"].map(readOwnedPod);
    const std::string requester = model::requestPolicyId(configMap.ns);
    tenant.requests = json["requests"].map([&](const kube::Json& node) { return readNode(node, requester); });
    tenant.requestWork = readWork(json["requestWork"]);
    tenant.morePods = readCount(json["morePods"]);
    tenant.updatedAt = json["updatedAt"].time();
    return tenant;
  });
  if (!decoded) return std::nullopt;
  return std::move(*decoded);
}

std::string digestOfContent(std::string_view text) {
  constexpr std::string_view kEnd = "\"}";
  const std::size_t at = text.rfind(kUpdatedAt);
  if (at == std::string_view::npos || !text.ends_with(kEnd)) return model::digestOf(text);
  const std::string_view rest = text.substr(at + kUpdatedAt.size());
  const bool isTime = static_cast<bool>(model::parseTimestamp(rest.substr(0, rest.size() - kEnd.size())));
  return model::digestOf(isTime ? text.substr(0, at) : text);
}

std::string digestOfVerdict(std::string_view text) {
  const auto verdict = kube::decodeText(std::string(text), readVerdict);
  if (!verdict) return {};
  kube::JsonWriter json;
  writeVerdict(json.beginObject(), *verdict);
  return model::digestOf(json.endObject().text());
}

}  // namespace draino::status
