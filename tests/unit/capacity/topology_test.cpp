#include "scene.hpp"

namespace draino::capacity::test {
namespace {

std::string podTerm(const std::string& kind, const std::string& app, const std::string& more = "") {
  return "'affinity':{'" + kind + "':{'requiredDuringSchedulingIgnoredDuringExecution':[{'topologyKey':'zone'," +
         "'labelSelector':{'matchLabels':{'app':'" + app + "'}}" + andThen(more) + "}]}}";
}

std::string spreadOfWeb(const std::string& more = "") {
  return "'topologySpreadConstraints':[{'topologyKey':'zone','maxSkew':1,'whenUnsatisfiable':'DoNotSchedule'," +
         std::string("'labelSelector':{'matchLabels':{'app':'web'}}") + andThen(more) + "}]";
}

/// The node in zone 1 has the most room.
struct TwoZones : Scene {
  TwoZones() {
    node("bad", {.labels = "'zone':'1'"});
    node("n1", {.cpu = "16", .labels = "'zone':'1'"});
    node("n2", {.labels = "'zone':'2'"});
  }
};

}  // namespace

TEST_CASE_FIXTURE(TwoZones, "a replacement is kept apart from others, and not from the pod that it replaces") {
  for (const char* name : {"a", "b", "c"})
    pod(name, "bad", {.spec = podTerm("podAntiAffinity", "web"), .labels = "'app':'web'"});
  CHECK(outcome() == "n1 n2 no");
  CHECK(reason(2) == "shop/c fits nowhere; 2 nodes fail its pod anti-affinity");
  CHECK(place().mayGainFrom(RoomChange::Neighbours));
}

TEST_CASE_FIXTURE(TwoZones, "nodes that join, change zone or leave between placements count as they are now") {
  for (const char* name : {"a", "b", "c"})
    pod(name, "bad", {.spec = podTerm("podAntiAffinity", "web"), .labels = "'app':'web'"});
  CHECK(outcome() == "n1 n2 no");
  node("n3", {.cpu = "2", .labels = "'zone':'2'"});
  CHECK(outcome() == "n1 n2 no");
  for (int zone = 3; zone < 20; ++zone) {
    node("n3", {.cpu = "2", .labels = fmt::format("'zone':'{}'", zone)});
    CHECK(outcome() == "n1 n2 n3");
  }
  cluster.removeNode("n2");
  node("n4", {.labels = "'zone':'1'"});
  CHECK(outcome() == "n1 n3 no");
}

TEST_CASE_FIXTURE(TwoZones, "the anti-affinity of another namespace's pod holds where its namespace selector matches") {
  pod("guard", "n1",
      {.spec = podTerm("podAntiAffinity", "web", "'namespaceSelector':{'matchLabels':{'team':'a'}}"), .ns = "ops"});
  pod("a", "bad", {.labels = "'app':'web'"});
  CHECK(outcome() == "unknown");
  cluster.put(model::Namespace{.name = "shop", .labels = {{"team", "a"}}});
  CHECK(outcome() == "n2");
  cluster.put(model::Namespace{.name = "shop"});
  CHECK(outcome() == "n1");
}

TEST_CASE_FIXTURE(TwoZones, "a pod follows the smaller pod that it has affinity for") {
  pod("a", "bad", {.cpu = "2", .spec = podTerm("podAffinity", "db")});
  CHECK(reason() == "shop/a fits nowhere; 2 nodes fail its pod affinity");
  pod("db", "bad", {.spec = "'nodeSelector':{'zone':'2'}", .labels = "'app':'db'"});
  CHECK(outcome() == "n2 n2");
}

TEST_CASE_FIXTURE(TwoZones, "a pod that fits only if the scheduler puts its neighbour in the right zone is unknown") {
  pod("a", "bad", {.cpu = "8", .spec = podTerm("podAffinity", "db")});
  pod("db", "bad", {.labels = "'app':'db'"});
  CHECK(outcome() == "unknown n1");
  CHECK(reason() == "shop/a may not fit: its neighbours decide that, and the scheduler may place them otherwise");
  CHECK(place().pods[0].reservation.has_value());
  node("n3", {.cpu = "12", .labels = "'zone':'2'"});
  CHECK(outcome() == "n1 n1");
}

TEST_CASE_FIXTURE(TwoZones, "the first pod of a group with affinity for itself may go anywhere") {
  pod("a", "bad", {.spec = podTerm("podAffinity", "web"), .labels = "'app':'web'"});
  CHECK(outcome() == "n1");
  pod("b", "n2", {.labels = "'app':'web'"});
  CHECK(outcome() == "n2");
}

TEST_CASE_FIXTURE(TwoZones, "spread counts the pods placed so far, and no terminating ones") {
  pod("old", "n1", {.labels = "'app':'web'", .metadata = "'deletionTimestamp':'2030-01-01T00:00:00Z'"});
  for (const char* name : {"a", "b", "c"}) pod(name, "bad", {.spec = spreadOfWeb(), .labels = "'app':'web'"});
  CHECK(outcome() == "n1 n2 n1");
}

TEST_CASE("the zone that a drain empties still counts for spread, unless taints are honoured") {
  const std::vector<std::pair<std::string, std::string>> cases{{"", "no"},
                                                               {"'nodeTaintsPolicy':'Honor'", "n1"},
                                                               {"'nodeTaintsPolicy':'Honor','minDomains':3", "no"},
                                                               {"'matchLabelKeys':['rev']", "n1"}};
  for (const auto& [more, expected] : cases) {
    TwoZones scene;
    scene.node("bad", {.labels = "'zone':'3'"});
    scene.pod("one", "n1", {.labels = "'app':'web'"});
    scene.pod("two", "n2", {.labels = "'app':'web'"});
    scene.pod("a", "bad", {.spec = spreadOfWeb(more), .labels = "'app':'web','rev':'2'"});
    CHECK(scene.outcome() == expected);
  }
}

}  // namespace draino::capacity::test
