#include "cluster.hpp"

namespace draino::kube {
namespace {

using model::Outcome;

struct Writes : Cluster {
  Outcome patch(const model::NodePatch& change) {
    return await<Outcome>([&](auto done) { writer.patchNode(change, done); });
  }
  Outcome evict(const std::string& name, const std::string& uid, std::chrono::seconds grace = 5s) {
    return await<Outcome>([&](auto done) { writer.evict({ns, name, uid, grace}, done); });
  }
  Outcome annotate(const std::string& name, const std::string& uid) {
    return await<Outcome>([&](auto done) {
      writer.annotateConfigMap(ns, name, uid, {{"draino/status", "\"é\n"}}, done);
    });
  }
  void addBudget(std::string_view name) {
    create(path("poddisruptionbudgets", "/apis/policy/v1"), name,
           R"({"minAvailable":1,"selector":{"matchLabels":{"app":"web"}}})");
  }
};

}  // namespace

TEST_CASE_FIXTURE(Writes, "a node patch applies whole, and only to the version that it names") {
  create("/api/v1/nodes", ns);
  call("PATCH", "/api/v1/nodes/" + ns, R"({"metadata":{"annotations":{"draino/drain-retry":"true"}}})");
  const model::Record record{
      .installation = "draino", .policy = "a/b", .ownCordon = true, .cordonedAt = loop.now().wall};
  const model::NodePatch cordon{ns, get<model::Node>({.name = ns}).resourceVersion, true, record, true};
  const Outcome cordoned = patch(cordon);
  auto node = get<model::Node>({.name = ns});
  CHECK((cordoned.kind == Outcome::Kind::Done && cordoned.resourceVersion == node.resourceVersion));
  CHECK((node.unschedulable && node.record == record && !node.retryRequested));
  CHECK(node.labels.has("draino/state", "cordoned"));
  CHECK(patch(cordon).kind == Outcome::Kind::Conflict);

  CHECK(patch({ns, node.resourceVersion, false}).kind == Outcome::Kind::Done);
  node = get<model::Node>({.name = ns});
  CHECK((!node.unschedulable && !node.record && node.labels == model::Labels{{"app", ns}}));
  CHECK(patch({"absent", "1"}).kind == Outcome::Kind::Gone);
}

TEST_CASE_FIXTURE(Writes, "an eviction takes only the pod with its UID, and grace 0 removes a terminating one") {
  const std::string uid = runPod("web").uid;
  CHECK(evict("web", "another").kind == Outcome::Kind::Conflict);
  CHECK(!get<model::Pod>({ns}).deleteBy);
  CHECK(evict("web", uid).kind == Outcome::Kind::Done);
  CHECK(evict("web", uid).kind == Outcome::Kind::Done);
  CHECK(get<model::Pod>({ns}).deletionGrace == 5s);
  CHECK(evict("web", uid, 0s).kind == Outcome::Kind::Done);
  CHECK(evict("web", uid).kind == Outcome::Kind::Gone);
}

TEST_CASE_FIXTURE(Writes, "an eviction in a terminating namespace is refused in the server's words") {
  const std::string uid = runPod("web").uid;
  call("DELETE", "/api/v1/namespaces/" + ns);
  // The server's admission learns of the deletion through a cache.
  Outcome outcome = evict("web", uid);
  for (int tries = 0; outcome.kind == Outcome::Kind::Done && tries < 10'000; ++tries) outcome = evict("web", uid);
  CHECK(outcome.kind == Outcome::Kind::Refused);
  CHECK_MESSAGE(outcome.message.ends_with("because it is being terminated (HTTP 403)"), outcome.message);
}

TEST_CASE_FIXTURE(Writes, "a budget's refusals are told apart") {
  const std::string uid = runPod("web").uid;
  addBudget("one");
  const Outcome unprocessed = evict("web", uid);
  CHECK((unprocessed.kind == Outcome::Kind::BudgetRefused && unprocessed.retryAfter == 10s));
  call("PATCH", path("poddisruptionbudgets/one/status", "/apis/policy/v1"),
       R"({"status":{"observedGeneration":1,"currentHealthy":1,"desiredHealthy":1,"expectedPods":1}})");
  CHECK(evict("web", uid).kind == Outcome::Kind::BudgetRefused);
  CHECK(get<model::Pdb>({ns}).selector->matches({{"app", "web"}}));
  addBudget("two");
  CHECK(evict("web", uid).kind == Outcome::Kind::SeveralBudgets);
}

TEST_CASE_FIXTURE(Writes, "annotations reach only the ConfigMap with the right UID") {
  create(path("configmaps"), "config");
  const std::string uid = get<model::ConfigMap>({ns, "config"}).uid;
  CHECK(annotate("config", "another").kind == Outcome::Kind::Conflict);
  CHECK(annotate("absent", uid).kind == Outcome::Kind::Gone);
  CHECK(annotate("config", uid).kind == Outcome::Kind::Done);
  CHECK(get<model::ConfigMap>({ns, "config"}).annotations.has("draino/status", "\"é\n"));
}

TEST_CASE_FIXTURE(Writes, "kubectl describe shows the events of a node, a ConfigMap and a pod") {
  const std::string node = ns + std::string(230, 'n');
  call("POST", "/api/v1/nodes", fmt::format(R"({{"metadata":{{"name":"{}"}}}})", node));
  create(path("configmaps"), "config");
  const std::vector<std::pair<std::string, Subject>> subjects{
      {"node", {.name = node}},
      {"configmap", {Subject::Kind::ConfigMap, ns, "config", get<model::ConfigMap>({ns, "config"}).uid}},
      {"pod", {Subject::Kind::Pod, ns, "web", runPod("web").uid}},
  };
  for (const auto& entry : subjects) {
    const Event event{entry.second, "Tested", "the reason why" + std::string(5000, '.'), true};
    const auto outcome = await<Outcome>([&](auto done) { writer.recordEvent(event, done); });
    CHECK_MESSAGE(outcome.kind == Outcome::Kind::Done, outcome.message);
    const std::string shown = kubectl(fmt::format("describe {} {}", entry.first, entry.second.name));
    CHECK_MESSAGE(shown.find("draino  the reason why") != std::string::npos, shown);
  }
}

}  // namespace draino::kube
