#include "client/protocol.hpp"
#include "draino/kube/json.hpp"
#include "draino/kube/json_writer.hpp"
#include "draino/kube/stand_in.hpp"
#include "election/lease_requests.hpp"
#include "informer/list_page.hpp"

namespace draino::kube {
namespace {

constexpr std::string_view kLeaseApiVersion = "coordination.k8s.io/v1";

Lease decodeLease(const Json& object) {
  const Json metadata = object["metadata"];
  const Json spec = object["spec"];
  return {.resourceVersion = metadata["resourceVersion"].nonEmptyText(),
          .labels = metadata["labels"].labels(),
          .annotations = metadata["annotations"].labels(),
          .holder = spec["holderIdentity"].text(),
          .acquireTime = spec["acquireTime"].time(),
          .renewTime = spec["renewTime"].time(),
          .duration = spec["leaseDurationSeconds"].seconds(),
          .transitions = spec["leaseTransitions"].int32(),
          .ns = metadata["namespace"].text(),
          .name = metadata["name"].text()};
}

std::string encodeLease(const std::string& name, const Lease& lease) {
  JsonWriter json;
  json.beginObject().field("apiVersion", kLeaseApiVersion).field("kind", "Lease");
  json.beginObject("metadata").field("name", name);
  if (!lease.resourceVersion.empty()) json.field("resourceVersion", lease.resourceVersion);
  json.object("labels", lease.labels).object("annotations", lease.annotations).endObject();
  json.beginObject("spec").field("holderIdentity", lease.holder).field("leaseTransitions", lease.transitions);
  json.field("leaseDurationSeconds", std::chrono::ceil<std::chrono::seconds>(lease.duration).count());
  if (lease.acquireTime) json.field("acquireTime", model::formatPreciseTimestamp(*lease.acquireTime));
  if (lease.renewTime) json.field("renewTime", model::formatPreciseTimestamp(*lease.renewTime));
  return json.endObject().endObject().take();
}

FoundHeartbeat foundHeartbeatFrom(const Reply& reply) {
  if (reply.status == 404) return std::optional<model::Heartbeat>();
  if (!reply.ok()) return model::Error{reply.message};
  return decodeText(reply.body, [](const Json& object) {
    const Kind<model::Heartbeat> kind = withStandIns<model::Heartbeat>();
    BatchOf<model::Heartbeat> batch(kind);
    decodeOrStandIn(batch, kind.resource, object);
    return std::optional(BatchOf<model::Heartbeat>::items(batch).front());
  });
}

}  // namespace

template <>
Kind<Lease> kindOf() {
  return {{.apiVersion = kLeaseApiVersion, .kind = "Lease", .plural = "leases"}, decodeLease};
}

Request getLeaseRequest(const std::string& ns, const std::string& name) {
  return {.verb = "get", .resource = "leases", .http = {"GET", objectPath(kLeaseApiVersion, ns, "leases", name)}};
}

Request storeLeaseRequest(const std::string& ns, const std::string& name, const Lease& lease) {
  const bool fresh = lease.resourceVersion.empty();
  return {.verb = fresh ? "create" : "update",
          .resource = "leases",
          .http = {
              fresh ? "POST" : "PUT",
              fresh ? collectionPath(kLeaseApiVersion, ns, "leases") : objectPath(kLeaseApiVersion, ns, "leases", name),
              "application/json", encodeLease(name, lease)}};
}

Request createLeaseRequest(const std::string& ns, const std::string& name, const model::Labels& annotations) {
  return storeLeaseRequest(ns, name, {.annotations = annotations, .duration = std::chrono::seconds(1)});
}

Request annotateLeaseRequest(const std::string& ns, const std::string& name, const model::Labels& annotations) {
  JsonWriter json;
  json.beginObject().beginObject("metadata").object("annotations", annotations).endObject().endObject();
  return {
      .verb = "patch",
      .resource = "leases",
      .http = {"PATCH", objectPath(kLeaseApiVersion, ns, "leases", name), "application/merge-patch+json", json.take()}};
}

Request deleteLeaseRequest(const std::string& ns, const std::string& name, const std::string& resourceVersion) {
  JsonWriter json;
  json.beginObject().field("apiVersion", "v1").field("kind", "DeleteOptions");
  json.beginObject("preconditions").field("resourceVersion", resourceVersion).endObject().endObject();
  return {.verb = "delete",
          .resource = "leases",
          .http = {"DELETE", objectPath(kLeaseApiVersion, ns, "leases", name), "application/json", json.take()}};
}

model::Result<Lease> leaseFrom(const Reply& reply) {
  if (!reply.ok()) return model::Error{reply.message};
  auto lease = decodeText(reply.body, decodeLease);
  if (!lease) return model::Error{"cannot read the Lease: " + lease.error().message};
  return lease;
}

FoundLease foundLeaseFrom(const Reply& reply) {
  if (reply.status == 404) return std::optional<Lease>();
  auto lease = leaseFrom(reply);
  if (!lease) return lease.error();
  return std::optional(std::move(*lease));
}

void readLease(Client& client, const std::string& ns, const std::string& name, std::function<void(FoundLease)> done) {
  client.send(getLeaseRequest(ns, name), [done = std::move(done)](const Reply& reply) { done(foundLeaseFrom(reply)); });
}

void readHeartbeat(Client& client, const std::string& node, std::function<void(FoundHeartbeat)> done) {
  client.send(getLeaseRequest(std::string(kindOf<model::Heartbeat>().resource.onlyNamespace), node),
              [done = std::move(done)](const Reply& reply) { done(foundHeartbeatFrom(reply)); });
}

}  // namespace draino::kube
