#include "draino/kube/maintenance_lease.hpp"

#include "client/protocol.hpp"
#include "draino/kube/json.hpp"
#include "draino/kube/json_writer.hpp"
#include "draino/kube/lease.hpp"
#include "draino/model/text.hpp"

namespace draino::kube {
namespace {

constexpr std::string_view kCoordination = "coordination.k8s.io/v1";
constexpr std::string_view kNodeLeasePrefix = "node-";

std::string leaseNameOf(const std::string& node) {
  return std::string(kNodeLeasePrefix) + node;
}

model::MaintenanceLease decodeMaintenanceLease(const Json& object) {
  constexpr std::size_t kLongestHolder = 400;
  const std::string_view name = object["metadata"]["name"].view();
  const Json spec = object["spec"];
  return {.node = std::string(name.starts_with(kNodeLeasePrefix) ? name.substr(kNodeLeasePrefix.size()) : ""),
          .resourceVersion = object["metadata"]["resourceVersion"].nonEmptyText(),
          .holder = model::printable(spec["holderIdentity"].view(), kLongestHolder),
          .renewedAt = spec["renewTime"].time().value_or(model::WallTime()),
          .duration = spec["renewTime"] ? spec["leaseDurationSeconds"].seconds() : model::Duration()};
}

Request maintenanceLeaseRequest(std::string verb, std::string method, std::string path, std::string body) {
  return {.verb = std::move(verb),
          .resource = "leases",
          .http = {std::move(method), std::move(path), "application/json", std::move(body)},
          .priority = Priority::Urgent};
}

}  // namespace

Kind<model::MaintenanceLease> MaintenanceLeaseApi::kind() const {
  return {{.apiVersion = kCoordination, .kind = "Lease", .plural = "leases", .onlyNamespace = ns_},
          decodeMaintenanceLease};
}

Request MaintenanceLeaseApi::take(const model::RepairCall& call, model::WallTime now) const {
  const std::string name = leaseNameOf(call.node);
  const bool exists = !call.resourceVersion.empty();
  JsonWriter json;
  json.beginObject().field("apiVersion", kCoordination).field("kind", "Lease");
  json.beginObject("metadata").field("name", name);
  if (exists) json.field("resourceVersion", call.resourceVersion);
  json.beginArray("ownerReferences").beginObject().field("apiVersion", "v1").field("kind", "Node");
  json.field("name", call.node).field("uid", call.uid).endObject().endArray().endObject();
  const std::string time = model::formatPreciseTimestamp(now);
  json.beginObject("spec").field("holderIdentity", holder_).field("acquireTime", time).field("renewTime", time);
  json.field("leaseDurationSeconds", model::MaintenanceLease::kOwnDuration / std::chrono::seconds(1));
  std::string body = json.endObject().endObject().take();
  if (exists)
    return maintenanceLeaseRequest("update", "PUT", objectPath(kCoordination, ns_, "leases", name), std::move(body));
  return maintenanceLeaseRequest("create", "POST", collectionPath(kCoordination, ns_, "leases"), std::move(body));
}

Request MaintenanceLeaseApi::release(const model::RepairCall& call) const {
  Request request = deleteLeaseRequest(ns_, leaseNameOf(call.node), call.resourceVersion);
  request.priority = Priority::Urgent;
  return request;
}

}  // namespace draino::kube
