#include "draino/kube/writer.hpp"

#include <fmt/core.h>

#include "client/protocol.hpp"
#include "draino/kube/json.hpp"
#include "draino/kube/json_writer.hpp"
#include "draino/model/names.hpp"
#include "draino/model/text.hpp"
#include "writer/node_patch.hpp"
#include "writer/pod_patch.hpp"

namespace draino::kube {
namespace {

using model::Outcome;

constexpr const char* kJsonType = "application/json";
constexpr const char* kMergePatchType = "application/merge-patch+json";
constexpr const char* kStrategicPatchType = "application/strategic-merge-patch+json";

Outcome::Kind outcomeKind(const Reply& reply) {
  if (reply.kind == Reply::Kind::Withdrawn) return Outcome::Kind::Withdrawn;
  if (reply.kind == Reply::Kind::NotSent || reply.denied) return Outcome::Kind::Refused;
  if (reply.ok()) return Outcome::Kind::Done;
  if (reply.status == 404) return Outcome::Kind::Gone;
  if (reply.status == 409) return Outcome::Kind::Conflict;
  return reply.status >= 300 && reply.status < 500 ? Outcome::Kind::Refused : Outcome::Kind::Unknown;
}

Outcome plainOutcome(const Reply& reply) {
  return {.kind = outcomeKind(reply),
          .message = reply.message,
          .retryAfter = reply.status == 429 ? throttlePause(reply.retryAfter) : model::Duration::zero(),
          .lasting = reply.denied || reply.status == 400 || reply.status == 403 || reply.status == 422,
          .forbidden = reply.status == 403 && !reply.denied};
}

Outcome patchOutcome(const Reply& reply) {
  Outcome outcome = plainOutcome(reply);
  if (reply.denied) return outcome;
  // The server takes a UID that differs for an attempt to change it.
  if (reply.status == 422 && hasCause(reply.body, "metadata.uid")) outcome.kind = Outcome::Kind::Conflict;
  if (!reply.ok()) return outcome;
  const auto version =
      decodeText(reply.body, [](const Json& root) { return root["metadata"]["resourceVersion"].nonEmptyText(); });
  if (!version) return {Outcome::Kind::Unknown, "cannot read the reply to a patch: " + version.error().message};
  outcome.resourceVersion = *version;
  return outcome;
}

Outcome evictionOutcome(const Reply& reply) {
  Outcome outcome = plainOutcome(reply);
  if (reply.denied) return outcome;
  if (reply.status == 429 && hasCause(reply.body, "DisruptionBudget")) {
    outcome.kind = Outcome::Kind::BudgetRefused;
    if (reply.retryAfter == model::Duration::zero()) outcome.retryAfter = {};
  }
  // This refusal has no reason or cause to go by.
  if (reply.status == 500 && reply.body.find("more than one PodDisruptionBudget") != std::string::npos) {
    outcome.kind = Outcome::Kind::SeveralBudgets;
  }
  return outcome;
}

Outcome eventOutcome(const Reply& reply) {
  // The name is ours alone, so it exists only if the request was sent twice.
  return reply.status == 409 && !reply.denied ? Outcome{} : plainOutcome(reply);
}

std::string conditionsBody(const std::string& resourceVersion, const model::DrainConditions& conditions,
                           model::WallTime time) {
  const std::string timestamp = model::formatTimestamp(time);
  JsonWriter json;
  json.beginObject().beginObject("metadata").field("resourceVersion", resourceVersion).endObject();
  json.beginObject("status").beginArray("conditions");
  const auto add = [&](std::string_view type, std::optional<bool> holds, std::string_view message) {
    if (!holds) return;
    json.beginObject().field("type", type).field("status", std::string_view(*holds ? "True" : "False"));
    json.field("reason", model::names::kConditionReason).field("message", message);
    json.field("lastHeartbeatTime", timestamp).field("lastTransitionTime", timestamp).endObject();
  };
  add(model::names::kDrainScheduled, conditions.scheduled, conditions.scheduledMessage);
  add(model::names::kDrainInProgress, conditions.inProgress, "See the label draino/state");
  add(model::names::kDrained, conditions.drained, "See the label draino/state");
  return json.endArray().endObject().endObject().take();
}

std::string evictionBody(const model::Eviction& eviction) {
  JsonWriter json;
  json.beginObject().field("apiVersion", "policy/v1").field("kind", "Eviction");
  json.beginObject("metadata").field("namespace", eviction.ns).field("name", eviction.name).endObject();
  json.beginObject("deleteOptions").field("gracePeriodSeconds", eviction.gracePeriod.count());
  json.beginObject("preconditions").field("uid", eviction.uid).endObject();
  return json.endObject().endObject().take();
}

void writeInvolvedObject(JsonWriter& json, const Subject& subject) {
  json.beginObject("involvedObject").field("apiVersion", "v1").field("name", subject.name);
  if (subject.kind == Subject::Kind::Node) {
    // `kubectl describe node` looks for the name in place of the UID, as the kubelet writes it.
    json.field("kind", "Node").field("uid", subject.name);
  } else {
    json.field("kind", subject.kind == Subject::Kind::Pod ? "Pod" : "ConfigMap");
    json.field("namespace", subject.ns).field("uid", subject.uid);
  }
  json.endObject();
}

std::string eventBody(const Event& event, std::string_view name, model::WallTime time) {
  const std::string timestamp = model::formatTimestamp(time);
  JsonWriter json;
  json.beginObject().field("apiVersion", "v1").field("kind", "Event");
  json.beginObject("metadata").field("name", name).endObject();
  writeInvolvedObject(json, event.subject);
  json.field("type", event.warning ? "Warning" : "Normal").field("reason", event.reason);
  json.field("message", model::printable(event.message, 1000));
  json.beginObject("source").field("component", "draino").endObject().field("reportingComponent", "draino");
  json.field("firstTimestamp", timestamp).field("lastTimestamp", timestamp).field("count", 1);
  return json.endObject().take();
}

/// Leaves room for a suffix within the 253 bytes of a name.
std::string_view eventNameStem(std::string_view subject) {
  subject = subject.substr(0, 200);
  return subject.substr(0, subject.find_last_not_of(".-") + 1);
}

}  // namespace

Writer::Writer(Client& client, WriterOptions options) : client_(client), options_(std::move(options)) {}

// Without a version, the server would apply the patch to whatever it has.
void Writer::refuseUnconditional(std::string_view resource, Done done) {
  if (!done) return;
  const Outcome refusal{.kind = Outcome::Kind::Refused,
                        .message = failureLine("patch", resource, "no resourceVersion is known"),
                        .lasting = true};
  client_.executor().post(lifetime_.guard([done = std::move(done), refusal] { done(refusal); }));
}

void Writer::patchNode(const model::NodePatch& patch, Done done, StillWanted stillWanted) {
  if (patch.resourceVersion.empty()) return refuseUnconditional("nodes", std::move(done));
  write({.verb = "patch",
         .resource = "nodes",
         .http = {"PATCH", objectPath("v1", "", "nodes", patch.node), kMergePatchType, nodePatchBody(patch)},
         .priority = patch.leavesRecord ? Priority::Status : Priority::Urgent,
         .stillWanted = std::move(stillWanted),
         .ns = patch.tenant},
        patchOutcome, std::move(done));
}

void Writer::deleteNode(const std::string& node, const std::string& uid, Done done, StillWanted stillWanted) {
  write({.verb = "delete",
         .resource = "nodes",
         .http = {"DELETE", objectPath("v1", "", "nodes", node), kJsonType, deleteOptionsBody(uid)},
         .priority = Priority::Urgent,
         .stillWanted = std::move(stillWanted)},
        plainOutcome, std::move(done));
}

void Writer::send(Request request, Done done) {
  write(std::move(request), plainOutcome, std::move(done));
}

void Writer::setNodeConditions(const std::string& node, const std::string& resourceVersion,
                               const model::DrainConditions& conditions, Done done) {
  // Only a strategic merge leaves the node's other conditions alone.
  write({.verb = "patch",
         .resource = "nodes/status",
         .http = {"PATCH", objectPath("v1", "", "nodes", node) + "/status", kStrategicPatchType,
                  conditionsBody(resourceVersion, conditions, client_.executor().now().wall)},
         .priority = Priority::Status},
        patchOutcome, std::move(done));
}

void Writer::removeNodeConditions(const std::string& node, const std::vector<std::string>& types, Done done) {
  JsonWriter json;
  json.beginObject().beginObject("status").beginArray("conditions");
  for (const std::string& type : types) json.beginObject().field("$patch", "delete").field("type", type).endObject();
  write({.verb = "patch",
         .resource = "nodes/status",
         .http = {"PATCH", objectPath("v1", "", "nodes", node) + "/status", kStrategicPatchType,
                  json.endArray().endObject().endObject().take()},
         .priority = Priority::Status},
        patchOutcome, std::move(done));
}

void Writer::patchPod(const model::PodPatch& patch, Done done, StillWanted stillWanted) {
  const model::Pod& pod = *patch.pod;
  if (pod.version == 0) return refuseUnconditional("pods", std::move(done));
  write({.verb = "patch",
         .resource = "pods",
         .http = {"PATCH", objectPath("v1", pod.ns(), "pods", pod.name), kStrategicPatchType, podPatchBody(patch)},
         // Any tenant can forge annotations to be taken back, and that must delay no eviction.
         .priority = patch.takesBack() ? Priority::Status : Priority::Eviction,
         .stillWanted = std::move(stillWanted),
         .ns = pod.ns()},
        patchOutcome, std::move(done));
}

void Writer::evict(const model::Eviction& eviction, Done done, StillWanted stillWanted) {
  const std::string path = objectPath("v1", eviction.ns, "pods", eviction.name) + "/eviction";
  write({.verb = "create",
         .resource = "pods/eviction",
         .http = {"POST", path, kJsonType, evictionBody(eviction)},
         .priority = Priority::Eviction,
         .stillWanted = std::move(stillWanted),
         .ns = eviction.ns},
        evictionOutcome, std::move(done));
}

void Writer::annotateConfigMap(const std::string& ns, const std::string& name, const std::string& uid,
                               const model::Labels& annotations, Done done, StillWanted stillWanted) {
  JsonWriter json;
  json.beginObject().beginObject("metadata").field("uid", uid).object("annotations", annotations).endObject();
  write({.verb = "patch",
         .resource = "configmaps",
         .http = {"PATCH", objectPath("v1", ns, "configmaps", name), kMergePatchType, json.endObject().take()},
         .priority = Priority::Status,
         .stillWanted = std::move(stillWanted),
         .ns = ns},
        patchOutcome, std::move(done));
}

void Writer::recordEvent(const Event& event, Done done) {
  const model::WallTime now = client_.executor().now().wall;
  // Names sort by time and then by order, which is how kubectl lists the events of one second.
  const std::string name = fmt::format("{}.{:011x}{:06x}{:016x}", eventNameStem(event.subject.name),
                                       now.time_since_epoch().count(), events_++, options_.seed);
  const bool aboutNode = event.subject.kind == Subject::Kind::Node;
  const std::string ns = aboutNode ? "default" : event.subject.ns;
  write({.verb = "create",
         .resource = "events",
         .http = {"POST", collectionPath("v1", ns, "events"), kJsonType, eventBody(event, name, now)},
         .priority = Priority::Event,
         .ns = aboutNode ? event.tenant : ns},
        eventOutcome, std::move(done));
}

void Writer::write(Request request, Interpret interpret, Done done) {
  request.timeout = options_.timeout;
  request.stillWanted = [this, alive = lifetime_.witness(), wanted = std::move(request.stillWanted)] {
    return !alive.expired() && (!wanted || wanted()) && (!options_.mayWrite || options_.mayWrite());
  };
  client_.send(std::move(request), lifetime_.guard([interpret, done = std::move(done)](const Reply& reply) {
    if (done) done(interpret(reply));
  }));
}

}  // namespace draino::kube
