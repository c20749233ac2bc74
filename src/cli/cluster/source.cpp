#include "cluster/source.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <ostream>

#include "draino/http/connect.hpp"
#include "draino/kube/json.hpp"
#include "draino/kube/json_writer.hpp"
#include "draino/kube/supporting.hpp"
#include "draino/kubeconfig/kubeconfig.hpp"
#include "draino/model/names.hpp"
#include "draino/model/text.hpp"
#include "draino/yaml/load.hpp"
#include "files/input.hpp"

namespace draino::cli {
namespace {

constexpr std::size_t kMostSnapshotMebibytes = 2048;
constexpr yaml::Limits kSnapshotLimits{.depth = 200, .expansion = std::size_t{32} << 20U};
constexpr model::Duration kQuietLoad = std::chrono::milliseconds(300);
constexpr std::string_view kClearLine = "\r\x1b[K";

/// YAML also has `True` and `FALSE`.
void lowerBooleans(yaml::Node& node) {
  if (node.isScalar() && !node.quoted) {
    const std::string word = model::lowerCase(node.text);
    if (word == "true" || word == "false") node.text = word;
  }
  std::ranges::for_each(node.children, lowerBooleans);
}

model::Result<std::string> yamlAsJson(std::string_view text) {
  yaml::Loaded loaded = yaml::load(text, kSnapshotLimits);
  if (loaded.fault) {
    const std::size_t line = yaml::positionAt(text, std::min(loaded.fault->offset, text.size())).line;
    return model::Error{fmt::format("line {}: {}", line, loaded.fault->message)};
  }
  std::string json;
  for (yaml::Node& document : loaded.documents) {
    // YAML that is cut short often still parses, but kubectl prints a List's kind after its items.
    if (!document["items"].key.empty() && !document["kind"].text.ends_with("List")) {
      return model::Error{"the items are not followed by \"kind: List\""};
    }
    lowerBooleans(document);
    json += yaml::toJson(document);
  }
  return json;
}

model::Result<kube::Snapshot> parseSnapshot(std::string text) {
  const std::string_view content = model::trim(text);
  if (content.empty()) return model::Error{"it is empty"};
  if (const auto fault = yaml::findEncodingFault(text)) return model::Error{fault->message};
  if (content.starts_with('{')) return kube::Snapshot::parse(std::move(text));
  auto json = yamlAsJson(text);
  if (!json) return json.error();
  return kube::Snapshot::parse(std::move(*json));
}

std::string resourceOf(const ObjectName& object) {
  return object.ns.empty() ? "namespaces" : "configmaps";
}

std::string pathOf(const ObjectName& object) {
  const std::string within = object.ns.empty() ? "" : "namespaces/" + kube::percentEncode(object.ns) + '/';
  return fmt::format("/api/v1/{}{}/{}", within, resourceOf(object), kube::percentEncode(object.name));
}

kube::Request annotateRequest(const ObjectName& object, const std::string& resourceVersion,
                              const std::map<std::string_view, std::string_view>& annotations) {
  kube::JsonWriter json;
  json.beginObject().beginObject("metadata").field("resourceVersion", resourceVersion).beginObject("annotations");
  for (const auto& [key, text] : annotations) text.empty() ? json.key(key).null() : json.field(key, text);
  return {.verb = "patch",
          .resource = resourceOf(object),
          .http = {"PATCH", pathOf(object), "application/merge-patch+json",
                   json.endObject().endObject().endObject().take()}};
}

}  // namespace

std::string snapshotCommand() {
  std::vector<std::string_view> kinds;
  for (const kube::Resource& resource : kube::watchedResources(false)) kinds.push_back(resource.plural);
  return fmt::format("kubectl get -A -o json {}", fmt::join(kinds, ","));
}

options::Flag snapshotFlag() {
  return {"snapshot", options::Flag::Shape::Value, "Read this output of kubectl get in place of a cluster", "FILE"};
}

model::Result<std::unique_ptr<Source>> Source::open(const Invocation& call) {
  std::unique_ptr<Source> source(new Source(call.console));
  const bool fromFile = !call.line.all("snapshot").empty();
  if (fromFile && !call.impersonation.empty()) return model::Error{"--as needs a cluster, and --snapshot reads none"};
  if (auto fault = fromFile ? source->readSnapshot(call.line.last("snapshot")) : source->connect(call)) {
    return *fault;
  }
  if (std::string ns = call.line.last("namespace"); !ns.empty()) source->currentNamespace_ = std::move(ns);
  return source;
}

std::optional<model::Error> Source::readSnapshot(const std::string& path) {
  auto file = readInput(path, console_.in, kMostSnapshotMebibytes);
  if (!file) return file.error();
  auto snapshot = parseSnapshot(std::move(file->text));
  if (!snapshot) {
    return model::Error{fmt::format("{} is cut short, or is not a snapshot: {}; make a whole one with: {}", file->name,
                                    snapshot.error().message, snapshotCommand())};
  }
  snapshotName_ = file->name;
  snapshot_ = std::move(*snapshot);
  return std::nullopt;
}

std::optional<model::Error> Source::connect(const Invocation& call) {
  const options::CommandLine& line = call.line;
  auto connection = kubeconfig::load(
      {.path = line.last("kubeconfig"), .context = line.last("context"), .master = line.last("master")});
  if (!connection) return connection.error();
  currentNamespace_ = connection->defaultNamespace;
  auto transport = http::connect(std::move(*connection));
  if (!transport) return transport.error();
  transport_ = withHeaders(std::move(*transport), call.impersonation);
  client_.emplace(loop_, *transport_, kube::ClientOptions{.requestTimeout = call.requestTimeout});
  progressFrom_ = loop_.now().steady + kQuietLoad;
  return std::nullopt;
}

kube::FoundLease Source::lease(const std::string& ns, const std::string& name) {
  kube::FoundLease found = std::optional<kube::Lease>();
  if (!snapshot_) {
    kube::readLease(*client_, ns, name, storeIn(found));
    wait();
    return found;
  }
  auto leases = list<kube::Lease>();
  if (!leases.error.empty()) return model::Error{leases.error};
  for (kube::Lease& each : leases.items) {
    if (each.ns == ns && each.name == name) found = std::optional(std::move(each));
  }
  return found;
}

kube::Reply Source::send(kube::Request request) {
  kube::Reply reply;
  client_.value().send(std::move(request), storeIn(reply));
  wait();
  return reply;
}

model::Result<std::optional<model::ConfigMap>> Source::getConfigMap(const std::string& name) {
  kube::Reply reply = get({currentNamespace_, name});
  if (reply.status == 404) return std::optional<model::ConfigMap>();
  if (!reply.ok()) return model::Error{reply.message};
  return kube::decodeText(std::move(reply.body), [](const kube::Json& object) {
    return std::optional(kube::kindOf<model::ConfigMap>().decode(object));
  });
}

kube::Reply Source::get(const ObjectName& object) {
  return send({.verb = "get", .resource = resourceOf(object), .http = {"GET", pathOf(object)}});
}

kube::Reply Source::annotate(const ObjectName& object, const std::string& resourceVersion,
                             const std::map<std::string_view, std::string_view>& annotations) {
  return send(annotateRequest(object, resourceVersion, annotations));
}

model::Outcome Source::setAnnotations(const model::ConfigMap& configMap,
                                      const std::map<std::string_view, std::string_view>& annotations) {
  return write(annotateRequest({configMap.ns, configMap.name}, configMap.resourceVersion, annotations));
}

kube::Reply Source::setQuestion(const model::ConfigMap& configMap, std::string_view text) {
  return annotate({configMap.ns, configMap.name}, configMap.resourceVersion,
                  {{model::names::kAnswer, ""}, {model::names::kQuestion, text}});
}

model::Outcome Source::awaitWrite(const std::function<void(kube::Writer&, kube::Writer::Done)>& start) {
  model::Outcome outcome;
  kube::Writer writer(client_.value(), {});
  start(writer, storeIn(outcome));
  wait();
  return outcome;
}

model::Outcome Source::patchNode(const model::NodePatch& patch) {
  return awaitWrite([&](kube::Writer& writer, auto done) { writer.patchNode(patch, std::move(done)); });
}

model::Outcome Source::removeNodeConditions(const std::string& node, const std::vector<std::string>& types) {
  return awaitWrite(
      [&](kube::Writer& writer, auto done) { writer.removeNodeConditions(node, types, std::move(done)); });
}

model::Outcome Source::patchPod(const model::PodPatch& patch) {
  return awaitWrite([&](kube::Writer& writer, auto done) { writer.patchPod(patch, std::move(done)); });
}

model::Outcome Source::write(kube::Request request) {
  return awaitWrite([&](kube::Writer& writer, auto done) { writer.send(std::move(request), std::move(done)); });
}

void Source::idle(model::Duration time) {
  loop_.schedule(loop_.now().steady + time, [this] { loop_.stop(); });
  loop_.run();
}

std::string Source::staleness() const {
  for (const auto& [key, watched] : watched_) {
    if (!watched->fault.empty()) return watched->fault;
  }
  return {};
}

void Source::wait() {
  loop_.run();
  if (std::exchange(showsProgress_, false)) console_.out << kClearLine << std::flush;
}

void Source::showProgress(std::string_view resource, std::size_t count) {
  if (!console_.terminal || loop_.now().steady < progressFrom_) return;
  console_.out << fmt::format("{}Reading {}: {}", kClearLine, resource, count) << std::flush;
  showsProgress_ = true;
}

}  // namespace draino::cli
