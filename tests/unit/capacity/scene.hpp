#pragma once

#include <doctest/doctest.h>
#include <fmt/core.h>

#include <algorithm>
#include <ostream>
#include <stdexcept>
#include <string>
#include <vector>

#include "draino/capacity/cluster.hpp"
#include "draino/kube/snapshot.hpp"
#include "draino/kube/supporting.hpp"

namespace draino::capacity::test {

/// Test objects are JSON with ' for " and ` for an escaped ".
template <class T>
T decoded(const std::string& sketch, const kube::Kind<T>& kind = kube::kindOf<T>()) {
  std::string json = fmt::format(R"({{"kind":"{}",)", kind.resource.kind);
  for (const char c : sketch) {
    if (c == '`') json += '\\';
    json += c == '\'' || c == '`' ? '"' : c;
  }
  const auto snapshot = kube::Snapshot::parse(json + "}");
  if (!snapshot) throw std::invalid_argument(snapshot.error().message + " in " + json);
  auto objects = snapshot->all(kind);
  if (!objects) throw std::invalid_argument(objects.error().message);
  return std::move(objects->at(0));
}

inline std::string andThen(const std::string& more) {
  return more.empty() ? "" : "," + more;
}

/// `count` copies with commas between. In each, # stands for its number.
inline std::string many(int count, const std::string& sketch) {
  std::string text;
  for (int number = 0; number < count; ++number) {
    if (number != 0) text += ',';
    for (const char c : sketch) text += c == '#' ? std::to_string(number) : std::string(1, c);
  }
  return text;
}

/// Terms that keep away from pods with the label `app=web`.
inline std::string avoidingWeb(int terms = 1, const std::string& more = "") {
  const std::string term = "{'topologyKey':'kubernetes.io/hostname','labelSelector':{'matchLabels':{'app':'web'}}";
  return "'affinity':{'podAntiAffinity':{'requiredDuringSchedulingIgnoredDuringExecution':[" +
         many(terms, term + andThen(more) + "}") + "]}}";
}

struct NodeSketch {
  std::string cpu = "4";
  std::string labels;
  std::string spec;
  std::string allocatable;
  std::string ready = "True";
  std::string features;
};

struct PodSketch {
  std::string cpu = "1";
  std::string spec;
  std::string labels;
  std::string requests;
  std::string container;
  std::string metadata;
  std::string status;
  std::string ns = "shop";
};

inline NodePtr makeNode(const std::string& name, const NodeSketch& node = {}) {
  return std::make_shared<const model::Node>(decoded<model::Node>(fmt::format(
      "'metadata':{{'name':'{0}','labels':{{'kubernetes.io/hostname':'{0}'{1}}}}},'spec':{{{2}}},"
      "'status':{{'allocatable':{{'cpu':'{3}','memory':'8Gi','pods':110{4}}},'conditions':[{{'type':'Ready'"
      ",'status':'{5}'}}],'declaredFeatures':[{6}]}}",
      name, andThen(node.labels), node.spec, node.cpu, andThen(node.allocatable), node.ready, node.features)));
}

inline PodPtr makePod(const std::string& name, const std::string& node, const PodSketch& pod = {}) {
  return std::make_shared<const model::Pod>(decoded<model::Pod>(fmt::format(
      "'metadata':{{'name':'{0}','uid':'{0}','namespace':'{1}','labels':{{{2}}}{3}}},'status':{{{4}}},"
      "'spec':{{'nodeName':'{5}','containers':[{{'name':'app','resources':{{'requests':{{'cpu':'{6}'{7}}}}}{8}}}]{9}}}",
      name, pod.ns, pod.labels, andThen(pod.metadata), pod.status, node, pod.cpu, andThen(pod.requests),
      andThen(pod.container), andThen(pod.spec))));
}

inline std::string onlyOn(const std::string& value, const std::string& key = "kubernetes.io/hostname") {
  return "{'nodeSelectorTerms':[{'matchExpressions':[{'key':'" + key + "','operator':'In','values':['" + value +
         "']}]}]}";
}

/// A cluster in which the node `bad` is to be drained.
struct Scene {
  Cluster cluster;
  Request request{.source = "bad"};

  Scene() { node("bad"); }

  RoomChange node(const std::string& name, const NodeSketch& sketch = {}) {
    return cluster.put(makeNode(name, sketch));
  }

  RoomChange pod(const std::string& name, const std::string& on, const PodSketch& sketch = {}) {
    const PodPtr made = makePod(name, on, sketch);
    if (on == request.source) request.pods.push_back(made);
    return cluster.put(made);
  }

  RoomChange add(model::SupportingKind kind, const std::string& key, const std::string& body) {
    const auto slash = key.find('/');
    const std::string ns = slash == std::string::npos ? "" : key.substr(0, slash);
    return cluster.put(
        decoded(fmt::format("'metadata':{{'namespace':'{}','name':'{}'}},{}", ns, key.substr(slash + 1), body),
                kube::supportingKind(kind)));
  }

  Placement place() const { return cluster.place(request); }

  /// Each pod's destination or verdict, such as "n1 n2 no".
  std::string outcome() const {
    std::string text;
    for (const PodPlacement& placed : place().pods) {
      text += text.empty() ? "" : " ";
      text += placed.destination.empty() ? std::string(toString(placed.verdict)) : placed.destination;
    }
    return text;
  }

  std::string reason(std::size_t pod = 0, const Audience& audience = {}) const {
    const auto shortfall = place().pods.at(pod).shortfall;
    if (!shortfall) return "";
    const bool named = !audience.seesNamespace || audience.seesNamespace(shortfall->ns);
    return (named ? shortfall->ns + '/' + shortfall->pod + ' ' : "") + describeCause(*shortfall, audience);
  }

  /// Keeps the reservations of this drain, and turns to another node.
  void thenDrain(const std::string& source) {
    for (const PodPlacement& placed : place().pods) request.reservations.push_back(placed.reservation.value());
    request.excluded = [first = request.source](const model::Node& node) { return node.name == first; };
    request.source = source;
    request.pods.clear();
    node(source);
  }
};

}  // namespace draino::capacity::test
