#include <set>

#include "cluster.hpp"
#include "draino/kube/informer.hpp"

namespace draino::kube {
namespace {

/// The names of what an informer has delivered.
template <class T>
struct Mirror {
  Mirror(Client& client, Scope scope, const Kind<T>& kind = kindOf<T>())
      : informer(client, {std::move(scope)},
                 {[this](const std::vector<T>& all) {
                    names.clear();
                    for (const T& object : all) names.insert(object.name);
                  },
                  [this](const T& object) { names.insert(object.name); },
                  [this](const T& object) { names.erase(object.name); }, [this](bool now) { live = now; },
                  [](const std::string& message) { MESSAGE(message); }, [this] { served = false; }},
                 kind) {}

  std::set<std::string> names;
  bool live = false;
  bool served = true;
  Informer<T> informer;
};

}  // namespace

TEST_CASE_FIXTURE(Cluster, "a list follows its pages") {
  for (int index = 0; index < 7; ++index) runPod(fmt::format("web-{}", index));
  Kind<model::Pod> kind = kindOf<model::Pod>();
  kind.resource.pageSize = 3;
  std::vector<std::size_t> progress;
  std::unique_ptr<Lister> lister;
  const auto listed = await<Listed<std::vector<model::Pod>>>([&](auto done) {
    lister = list<model::Pod>(
        client, {.ns = ns, .fields = "spec.nodeName=n1"}, done, [&](std::size_t count) { progress.push_back(count); },
        kind);
  });
  CHECK(progress == std::vector<std::size_t>{3, 6, 7});
  CHECK((listed.items.at(6).name == "web-6" && listed.items[6].ready));
  CHECK(listed.items[0].shape == listed.items[6].shape);
}

TEST_CASE_FIXTURE(Cluster, "an informer follows additions and deletions, through a resync") {
  runPod("before");
  Mirror<model::Pod> pods(client, {ns});
  until([&] { return pods.live; });
  CHECK(pods.names == std::set<std::string>{"before"});
  runPod("after");
  until([&] { return pods.names.contains("after"); });
  pods.informer.resync();
  CHECK(!pods.live);
  until([&] { return pods.live; });
  call("DELETE", path("pods/before?gracePeriodSeconds=0"));
  until([&] { return pods.names == std::set<std::string>{"after"}; });
}

TEST_CASE_FIXTURE(Cluster, "only ConfigMaps of the right name are fetched, however large") {
  Mirror<model::ConfigMap> maps(client, {.name = ns});
  until([&] { return maps.live; });
  create(path("configmaps"), "other");
  // The server writes each `<` as six bytes.
  call("POST", path("configmaps"),
       fmt::format(R"({{"metadata":{{"name":"{}"}},"data":{{"k":"{}"}}}})", ns, std::string(1'000'000, '<')));
  until([&] { return !maps.names.empty(); });
  CHECK(maps.names == std::set{ns});
  // A list of this size comes compressed.
  CHECK(get<model::ConfigMap>({ns, ns}).data.has("k", std::string(1'000'000, '<')));
  call("DELETE", path("configmaps/" + ns));
  until([&] { return maps.names.empty(); });
}

TEST_CASE_FIXTURE(Cluster, "an optional kind that the server lacks is empty and live") {
  Kind<model::Pdb> kind = kindOf<model::Pdb>();
  kind.resource.apiVersion = "policy/v1beta1";
  Mirror<model::Pdb> budgets(client, {}, kind);
  until([&] { return budgets.live; });
  CHECK(!budgets.served);
}

TEST_CASE_FIXTURE(Cluster, "namespaces and heartbeats are read where the server keeps them") {
  CHECK(get<model::Namespace>({.name = ns}).name == ns);
  create("/apis/coordination.k8s.io/v1/namespaces/kube-node-lease/leases", ns,
         R"({"renewTime":"2026-01-01T00:00:00.000001Z"})");
  CHECK(get<model::Heartbeat>({.name = ns}).renewTime == "2026-01-01T00:00:00.000001Z");
}

}  // namespace draino::kube
