#include "draino/kube/remediation.hpp"

#include "client/protocol.hpp"
#include "draino/kube/json.hpp"
#include "draino/kube/json_writer.hpp"
#include "draino/model/names.hpp"
#include "draino/model/selector.hpp"
#include "draino/model/text.hpp"

namespace draino::kube {
namespace {

/// As Kubernetes guesses it. The chart's role has the same rule.
std::string pluralOf(std::string_view kind) {
  const std::string name = model::lowerCase(kind);
  if (name.ends_with('y')) return name.substr(0, name.size() - 1) + "ies";
  return name + (name.ends_with('s') ? "es" : "s");
}

model::Remediation decodeRemediation(const Json& object) {
  const Json metadata = object["metadata"];
  model::Remediation remediation{.node = metadata["name"].nonEmptyText(),
                                 .uid = metadata["uid"].text(),
                                 .repairId = metadata["annotations"][model::names::kRepair].text(),
                                 .deleting = static_cast<bool>(metadata["deletionTimestamp"]),
                                 .timedOut = metadata["annotations"].has(model::names::kRemediationTimedOut),
                                 .name = metadata["name"].text()};
  const std::string_view named = metadata["annotations"][model::names::kRemediationNode].view();
  if (model::isDnsSubdomain(named)) remediation.node = named;
  // A remediator need not have conditions at all, and may use `status` for anything.
  const auto verdict = tryDecode([&] {
    std::string status;
    object["status"]["conditions"].forEach([&](const Json& condition) {
      if (condition["type"].view() == "Succeeded") status = condition["status"].text();
    });
    return status;
  });
  remediation.succeeded = verdict && *verdict == "True";
  remediation.failed = verdict && *verdict == "False";
  return remediation;
}

}  // namespace

RemediationApi::RemediationApi(std::string apiVersion, std::string kind, std::string ns)
    : apiVersion_(std::move(apiVersion)), kind_(std::move(kind)), ns_(std::move(ns)), plural_(pluralOf(kind_)) {}

Kind<model::Remediation> RemediationApi::kind() const {
  return {{.apiVersion = apiVersion_, .kind = kind_, .plural = plural_, .onlyNamespace = ns_}, decodeRemediation};
}

Request RemediationApi::request(std::string verb, HttpRequest http) const {
  return {.verb = std::move(verb), .resource = plural_, .http = std::move(http), .priority = Priority::Urgent};
}

Request RemediationApi::readTemplate(const std::string& name) const {
  const std::string templates = pluralOf(kind_ + "Template");
  return {.verb = "get", .resource = templates, .http = {"GET", objectPath(apiVersion_, ns_, templates, name)}};
}

Request RemediationApi::create(const model::RepairCall& call, std::string_view spec) const {
  JsonWriter json;
  json.beginObject().field("apiVersion", apiVersion_).field("kind", kind_);
  json.beginObject("metadata").field("name", call.node).field("namespace", ns_);
  json.beginObject("annotations").field(model::names::kRepair, call.repairId).endObject().endObject();
  json.key("spec").raw(spec).endObject();
  return request("create", {"POST", collectionPath(apiVersion_, ns_, plural_), "application/json", json.take()});
}

Request RemediationApi::markTimedOut(const model::RepairCall& call, model::WallTime now) const {
  JsonWriter json;
  json.beginObject().beginObject("metadata").field("uid", call.uid).beginObject("annotations");
  json.field(model::names::kRemediationTimedOut, model::formatTimestamp(now)).endObject().endObject().endObject();
  return request("patch", {"PATCH", objectPath(apiVersion_, ns_, plural_, call.name), "application/merge-patch+json",
                           json.take()});
}

Request RemediationApi::remove(const model::RepairCall& call) const {
  return request("delete", {"DELETE", objectPath(apiVersion_, ns_, plural_, call.name), "application/json",
                            deleteOptionsBody(call.uid)});
}

}  // namespace draino::kube
