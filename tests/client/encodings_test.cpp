#include <map>
#include <set>

#include "cluster.hpp"
#include "draino/kube/informer.hpp"
#include "draino/kube/snapshot.hpp"
#include "draino/kube/supporting.hpp"
#include "protobuf/protobuf.hpp"
#include "protobuf/protobuf_list.hpp"

namespace draino::kube {
namespace {

/// Each described field, and whether some object has had a value in it.
class Comparison {
 public:
  /// JSON leaves out most zero values, which protobuf writes.
  void compare(const Json& json, const Json& protobuf, Fields fields) {
    for (const Field& field : fields) {
      INFO(std::string(field.name));
      if (field.type == Field::Type::Inline) {
        compare(json, protobuf, field.fields);
      } else if (!field.repeated) {
        compareValues(json[field.name], protobuf[field.name], field);
      } else {
        const auto itself = [](const Json& each) { return each; };
        const std::vector<Json> expected = json[field.name].map(itself);
        const std::vector<Json> found = protobuf[field.name].map(itself);
        REQUIRE(found.size() == expected.size());
        set_.try_emplace(&field, false);
        for (std::size_t at = 0; at < found.size(); ++at) compareValues(expected[at], found[at], field);
      }
    }
  }

  std::multiset<std::string_view> neverSet() const {
    std::multiset<std::string_view> names;
    for (const auto& [field, set] : set_) {
      // Kubernetes 1.35 has these in a pod's status. Older fields have the same names.
      const bool podLevel = (field->name == "allocatedResources" && field->number == 19) ||
                            (field->name == "resources" && field->number == 20);
      if (!set && !podLevel) names.insert(field->name);
    }
    return names;
  }

 private:
  void compareValues(const Json& json, const Json& protobuf, const Field& field) {
    const auto same = [&](const auto& read) {
      CHECK(read(json) == read(protobuf));
      set_[&field] |= read(protobuf) != decltype(read(protobuf)){};
    };
    switch (field.type) {
      case Field::Type::Integer: return same([](const Json& each) { return each.integer(); });
      case Field::Type::Flag: return same([](const Json& each) { return each.flag(); });
      case Field::Type::TextMap:
      case Field::Type::QuantityMap: return same([](const Json& each) { return each.labels(); });
      case Field::Type::Object:
        same([](const Json& each) { return static_cast<bool>(each); });
        return compare(json, protobuf, field.fields);
      default: return same([](const Json& each) { return each.text(); });
    }
  }

  std::map<const Field*, bool> set_;
};

bool equalWhenDecoded(const model::Node& a, const model::Node& b) {
  const auto partsOf = [](const model::Node& x) {
    return std::tie(x.name, x.uid, x.resourceVersion, x.createdAt, x.labels, x.unschedulable, x.taints,
                    x.retryRequested, x.allocatable, x.drainConditions, x.info, x.maintenance, x.deleting);
  };
  const auto sameCondition = [](const model::Condition& x, const model::Condition& y) {
    return std::tie(x.type, x.status, x.lastHeartbeat, x.lastTransition) ==
           std::tie(y.type, y.status, y.lastHeartbeat, y.lastTransition);
  };
  return partsOf(a) == partsOf(b) && std::ranges::equal(a.conditions, b.conditions, sameCondition);
}

bool equalWhenDecoded(const model::Heartbeat& a, const model::Heartbeat& b) {
  return a.node == b.node && a.renewTime == b.renewTime;
}

bool equalWhenDecoded(const model::WorkloadSize& a, const model::WorkloadSize& b) {
  return std::tie(a.kind, a.ns, a.name, a.deployment, a.wanted) ==
         std::tie(b.kind, b.ns, b.name, b.deployment, b.wanted);
}

template <class T>
bool equalWhenDecoded(const T& a, const T& b) {
  return a == b;
}

struct BothEncodings : Cluster {
  std::string read(const Resource& resource, bool asProtobuf) {
    const std::string target =
        fmt::format("/{}/{}/{}", resource.apiVersion == "v1" ? "api" : "apis", resource.apiVersion, resource.plural);
    const Request request{.http = {.method = "GET", .target = target, .acceptsProtobuf = asProtobuf}};
    return await<Reply>([&](auto done) { client.send(request, done); }).body;
  }

  template <class T>
  std::vector<T> decoded(const Kind<T>& kind) {
    std::unique_ptr<Lister> lister;
    auto listed = await<Listed<std::vector<T>>>([&](auto done) { lister = list<T>(client, {}, done, {}, kind); });
    REQUIRE_MESSAGE(listed.error.empty(), listed.error);
    return listed.items;
  }

  template <class T>
  void compareKind(const Kind<T>& kind) {
    INFO(std::string(kind.resource.kind));
    std::string text = read(kind.resource, false);
    const JsonDocument json(text);
    std::map<std::string, Json> full;
    json.root()["items"].forEach([&](const Json& item) {
      if (item["metadata"]["name"].view().starts_with("full")) full.emplace(item["metadata"]["name"].text(), item);
    });
    const std::string encoded = read(kind.resource, true);
    const auto skip = [](std::string_view /*metadata*/) {};
    protobuf::ListReader().read(encoded, kind.resource.kind, skip, [&](std::string_view message) {
      const protobuf::Document item(message, kind.resource.fields);
      const auto same = full.extract(item.root()["metadata"]["name"].text());
      if (same) comparison.compare(same.mapped(), item.root(), kind.resource.fields);
    });
    CHECK(full.empty());

    Kind<T> asJson = kind;
    asJson.resource.fields = {};
    const std::vector<T> expected = decoded(asJson);
    REQUIRE(!expected.empty());
    CHECK(std::ranges::equal(decoded(kind), expected, [](const T& a, const T& b) { return equalWhenDecoded(a, b); }));
  }

  Comparison comparison;
};

}  // namespace

TEST_CASE_FIXTURE(BothEncodings, "every field that is read is the same in protobuf and in JSON") {
  const bool hasResizing = kubectl("get --raw /api/v1").find("pods/resize") != std::string::npos;
  kubectl("create -n '' --validate=false -f '" DRAINO_FULL_OBJECTS "' 2>&1");
  call("PATCH", "/api/v1/namespaces/default/pods/full/status", R"({"status":{"phase":"Running",
    "startTime":"2026-01-01T00:00:00Z",
    "conditions":[{"type":"Ready","status":"True","reason":"Probed","lastTransitionTime":"2026-01-01T00:00:09Z"}],
    "initContainerStatuses":[{"name":"sidecar"}],
    "containerStatuses":[{"name":"app","allocatedResources":{"memory":"2Gi"},
                          "resources":{"requests":{"ephemeral-storage":"1Gi"}}}]}})");
  call("PATCH", "/api/v1/namespaces/default/pods/full-pending/status", R"({"status":{"nominatedNodeName":"full"}})");
  call("DELETE", "/api/v1/namespaces/default/pods/full");
  call("PATCH", "/apis/apps/v1/namespaces/default/daemonsets/full/status",
       R"({"status":{"desiredNumberScheduled":4}})");

  compareKind(kindOf<model::Node>());
  compareKind(kindOf<model::Pod>());
  compareKind(kindOf<model::Heartbeat>());
  for (const model::WorkloadKind kind : model::kWorkloadKinds) compareKind(workloadKind(kind));
  for (const model::SupportingApi& api : model::supportingApis) {
    if (const auto kind = supportingKind(api.kind); kind.resource.fields) compareKind(kind);
  }
  std::set<std::string_view> tooNew{"workloadRef",        "schedulingGroup",  "declaredFeatures",
                                    "restartPolicyRules", "bindMountOptions", "podGroup",
                                    "podGroupReplicaKey", "podGroupName",     "name"};
  // That of workloadRef.
  CHECK(comparison.neverSet().count("name") <= 1);
  if (!hasResizing)
    tooNew.insert({"resources", "allocatedResources", "resourceClaims", "resourceClaimName",
                   "resourceClaimTemplateName", "hostUsers"});
  for (const std::string_view name : comparison.neverSet()) CHECK_MESSAGE(tooNew.contains(name), std::string(name));
}

TEST_CASE_FIXTURE(Cluster, "a watch in protobuf brings what a list in JSON has") {
  std::vector<model::Pod> watched;
  bool live = false;
  const Informer<model::Pod> informer(client, {{ns}},
                                      {.replace = [](const auto& /*none*/) {},
                                       .put = [&](const model::Pod& pod) { watched.push_back(pod); },
                                       .live = [&](bool now) { live = now; },
                                       .failed = [](const std::string& message) { FAIL_CHECK(message); }});
  until([&] { return live; });
  runPod("web");
  until([&] { return !watched.empty() && watched.back().ready; });
  const auto snapshot = Snapshot::parse(kubectl("get pods -o json"));
  CHECK(watched.back() == snapshot->all<model::Pod>()->at(0));
}

}  // namespace draino::kube
