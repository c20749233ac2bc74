#include <map>
#include <random>

#include "scene.hpp"

namespace draino::capacity::test {

TEST_CASE_FIXTURE(Scene, "the largest pod goes first, to the node with the most room") {
  node("n1", {.cpu = "2"});
  node("n2", {.cpu = "3"});
  pod("small", "bad", {.cpu = "2"});
  pod("large", "bad", {.cpu = "3"});
  CHECK(outcome() == "n1 n2");
  pod("tiny", "bad", {.cpu = "1m"});
  CHECK(outcome() == "n1 n2 no");
  CHECK(toString(place().verdict()) == "no");
}

TEST_CASE_FIXTURE(Scene, "destinations show their use before and after") {
  node("n1");
  pod("old", "n1", {.cpu = "500m"});
  pod("a", "bad");
  pod("b", "bad");
  const NodeUse use = place().destinations.at(0);
  CHECK(fmt::format("{} {} {} {} {}", use.node, use.before.cpu, use.after.cpu, use.allocatable.cpu, use.after.pods) ==
        "n1 500 2500 4000 3");
}

TEST_CASE_FIXTURE(Scene, "cordoned, not Ready and excluded nodes take nothing") {
  node("cordoned", {.spec = "'unschedulable':true"});
  node("down", {.ready = "Unknown"});
  node("triggered");
  request.excluded = [](const model::Node& node) { return node.name == "triggered"; };
  pod("a", "bad", {.cpu = "4", .spec = "'tolerations':[{'operator':'Exists'}]"});
  CHECK(reason() == "shop/a fits nowhere; no other node takes pods");
  request.sourceStaysOpen = true;
  CHECK(outcome() == "bad");
}

TEST_CASE("a pod goes only to a node that declares the features which it needs") {
  const std::map<std::string, PodSketch> needs{
      {"'RestartAllContainersOnContainerExits'",
       {.container = "'restartPolicyRules':[{'action':'RestartAllContainers'}]"}},
      {"'UserNamespacesHostNetworkSupport'", {.spec = "'hostNetwork':true,'hostUsers':false"}},
      {"'VolumeBindMountOptions'", {.container = "'volumeMounts':[{'bindMountOptions':['noexec']}]"}},
  };
  for (const auto& need : needs) {
    CAPTURE(need.first);
    Scene scene;
    scene.node("old", {.cpu = "8", .features = "'Other'"});
    scene.pod("a", "bad", need.second);
    CHECK(scene.outcome() == "old");
    scene.node("bad", {.features = need.first});
    CHECK(scene.reason().ends_with("1 node does not declare a feature that it needs"));
    scene.node("new", {.features = need.first});
    scene.pod("plain", "bad", {.spec = "'hostNetwork':true"});
    CHECK(scene.outcome() == "new old");
  }
}

TEST_CASE_FIXTURE(Scene, "a shortfall is concrete, and names only what the reader may see") {
  node("n8", {.cpu = "1", .labels = "'pool':'a'"});
  node("n9", {.cpu = "1500m", .labels = "'pool':'a'"});
  node("x1");
  node("x2");
  pod("api-0", "bad", {.cpu = "4", .spec = "'nodeSelector':{'pool':'a'}"});
  const auto nothing = [](const std::string&) { return false; };
  CHECK(reason() ==
        "shop/api-0 needs 4 CPU; the most free on a matching node is 1.5 (n9); 2 nodes fail its node selector");
  CHECK(reason(0, {.seesNode = nothing}) ==
        "shop/api-0 needs 4 CPU; the most free on a matching node is 1.5; 2 nodes fail its node selector");
  CHECK(reason(0, {.seesNamespace = nothing}) == "a pod of another namespace fits nowhere");
}

TEST_CASE("each rule gives its own reason") {
  struct Case {
    NodeSketch node;
    PodSketch pod;
    std::string reason;
  };
  const std::string port = "'ports':[{'hostPort':80,'hostIP':'10.0.0.1'}]";
  const std::string affinity = "'affinity':{'nodeAffinity':{'requiredDuringSchedulingIgnoredDuringExecution':";
  const std::vector<Case> cases{
      {{.spec = "'taints':[{'key':'k','effect':'NoExecute'}]"},
       {},
       "fits nowhere; 1 node has a taint that it does not tolerate"},
      {{.spec = "'taints':[{'key':'k','effect':'PreferNoSchedule'}]"}, {}, ""},
      {{}, {.spec = affinity + onlyOn("z", "zone") + "}}"}, "fits nowhere; 1 node fails its node affinity"},
      {{}, {.spec = affinity + "{'nodeSelectorTerms':[{}]}}}"}, "fits nowhere; 1 node fails its node affinity"},
      {{}, {.requests = "'memory':'9Gi'"}, "needs 9Gi memory; the most free on a matching node is 8Gi (n1)"},
      {{}, {.requests = "'a.io/gpu':1"}, "needs 1 a.io/gpu; none is free on a matching node"},
      {{.allocatable = "'pods':1"}, {}, "needs a pod slot; the matching nodes are at their pod limit"},
      {{.cpu = "500m"}, {.cpu = "0"}, ""},
      {{}, {.container = "'ports':[{'hostPort':80}]"}, "fits nowhere; 1 node has its host port in use"},
      {{}, {.container = "'ports':[{'hostPort':80,'hostIP':'10.0.0.2'},{'hostPort':80,'protocol':'UDP'}]"}, ""},
      {{},
       {.spec = "'schedulerName':'volcano'"},
       "may not fit: cannot evaluate the rules of the scheduler volcano, so any fit is a guess"},
      {{},
       {.cpu = "9", .spec = "'schedulerName':'volcano'"},
       "needs 9 CPU; the most free on a matching node is 3 (n1)"},
      {{}, {.spec = "'volumes':[{'iscsi':{}}]"}, "may not fit: cannot evaluate an inline volume of the type iscsi"},
      {{}, {.spec = "'nodeSelector':{'kubernetes.io/hostname':'bad'}"}, "is pinned to its node by its node selector"},
  };
  for (const Case& entry : cases) {
    Scene scene;
    scene.node("n1", entry.node);
    scene.pod("resident", "n1", {.container = port});
    scene.pod("a", "bad", entry.pod);
    CHECK(scene.reason() == (entry.reason.empty() ? "" : "shop/a " + entry.reason));
  }
}

TEST_CASE_FIXTURE(Scene, "an unknown pod has no destination, and still takes room") {
  node("n1");
  pod("a", "bad", {.cpu = "3", .spec = "'schedulerName':'volcano'"});
  CHECK(toString(place().verdict()) == "unknown");
  pod("b", "bad", {.cpu = "2"});
  CHECK(outcome() == "unknown no");
}

TEST_CASE_FIXTURE(Scene, "a DaemonSet's pod needs no room elsewhere") {
  pod("agent", "bad", {.metadata = "'ownerReferences':[{'kind':'DaemonSet','controller':true}]"});
  CHECK(outcome() == "yes");
}

TEST_CASE_FIXTURE(Scene, "a pod goes where most of its extended resource is free") {
  node("n1", {.allocatable = "'a.io/gpu':1"});
  node("n2", {.allocatable = "'a.io/gpu':4"});
  pod("a", "bad", {.requests = "'a.io/gpu':1"});
  CHECK(outcome() == "n2");
}

TEST_CASE_FIXTURE(Scene, "room that is reserved to another drain is taken") {
  node("n1");
  pod("a", "bad", {.cpu = "3"});
  request.reservations.push_back(place().pods.at(0).reservation.value());
  CHECK(outcome() == "n1");
  request.reservations.clear();
  thenDrain("worse");
  pod("b", "worse", {.cpu = "3"});
  CHECK(outcome() == "no");
  request.reservations.clear();
  CHECK(outcome() == "n1");
}

TEST_CASE("pending pods take their room first, unless they are gated or unschedulable; finished pods take none") {
  const std::vector<std::tuple<std::string, PodSketch, std::string>> cases{
      {"", {}, "no"},
      {"", {.spec = "'schedulingGates':[{'name':'wait'}]"}, "n1"},
      {"", {.status = "'conditions':[{'type':'PodScheduled','status':'False','reason':'Unschedulable'}]"}, "n1"},
      {"n1", {.status = "'phase':'Succeeded'"}, "n1"},
      {"n1", {.metadata = "'deletionTimestamp':'2030-01-01T00:00:00Z'"}, "no"},
  };
  for (const auto& [on, other, expected] : cases) {
    Scene scene;
    scene.pod("other", on, other);
    scene.node("n1");
    scene.pod("a", "bad", {.cpu = "4"});
    CHECK(scene.outcome() == expected);
  }
}

TEST_CASE_FIXTURE(Scene, "only changes that may make room wake a held drain") {
  pod("a", "bad", {.cpu = "4"});
  CHECK(node("n1") == RoomChange::MoreRoom);
  CHECK(node("n1") == RoomChange::None);
  CHECK(pod("other", "n1") == RoomChange::Neighbours);
  CHECK(pod("other", "n1", {.status = "'phase':'Running'"}) == RoomChange::None);
  CHECK_FALSE(place().mayGainFrom(RoomChange::Neighbours));
  CHECK(place().mayGainFrom(RoomChange::MoreRoom));
  CHECK(pod("other", "n1", {.cpu = "500m"}) == RoomChange::MoreRoom);
  CHECK(pod("other", "n1", {.status = "'phase':'Failed'"}) == RoomChange::MoreRoom);
  CHECK(cluster.remove(*makePod("other", "n1")) == RoomChange::None);
  CHECK(outcome() == "n1");
  CHECK_FALSE(place().mayGainFrom(RoomChange::MoreRoom));
}

TEST_CASE_FIXTURE(Scene, "requests too large to add up leave no room, and removing them gives it back") {
  node("n1");
  pod("a", "bad");
  for (const char* name : {"x", "y", "z"}) pod(name, "n1", {.cpu = "9e18"});
  CHECK(outcome() == "no");
  for (const char* name : {"x", "y", "z"}) cluster.remove(*makePod(name, "n1"));
  CHECK(outcome() == "n1");
}

TEST_CASE("a cluster that was kept up to date answers as one that was built afresh") {
  const std::string apart =
      "'affinity':{'podAntiAffinity':{'requiredDuringSchedulingIgnoredDuringExecution':"
      "[{'topologyKey':'kubernetes.io/hostname','labelSelector':{'matchLabels':{'app':'0'}}}]}}";
  std::mt19937 random(1);
  Scene kept;
  std::map<std::string, NodePtr> nodes;
  std::map<std::string, PodPtr> pods;
  for (const char* name : {"a", "b", "c"})
    kept.pod(name, "bad", {.spec = *name == 'a' ? apart : "", .labels = "'app':'0'"});
  for (int step = 0; step < 400; ++step) {
    const auto number = random() % 16;
    const std::string node = fmt::format("n{}", number % 5);
    const std::string pod = fmt::format("p{}", number);
    const PodSketch sketch{.cpu = std::to_string(random() % 2),
                           .spec = random() % 4 == 0 ? apart : "",
                           .labels = fmt::format("'app':'{}'", random() % 4)};
    switch (random() % 5) {
      case 0:
        kept.cluster.removeNode(node);
        nodes.erase(node);
        break;
      case 1: kept.cluster.put(nodes[node] = makeNode(node)); break;
      case 2: kept.cluster.put(pods[pod] = makePod(pod, node, sketch)); break;
      default: kept.cluster.remove(*makePod(pod, node)); pods.erase(pod);
    }
    Scene fresh;
    fresh.request = kept.request;
    for (const PodPtr& moving : kept.request.pods) fresh.cluster.put(moving);
    for (const auto& entry : nodes) fresh.cluster.put(entry.second);
    for (const auto& entry : pods) fresh.cluster.put(entry.second);
    REQUIRE(kept.outcome() + kept.reason() == fresh.outcome() + fresh.reason());
  }
}

TEST_CASE_FIXTURE(Scene, "among hundreds of nodes, each pod goes to the one with the most room left") {
  for (int number = 100; number < 300; ++number) node(fmt::format("n{}", number));
  node("n170", {.cpu = "6500m"});
  node("n299", {.cpu = "6"});
  for (const char* name : {"a", "b", "c", "d", "e", "f"}) pod(name, "bad");
  CHECK(outcome() == "n170 n299 n170 n299 n170 n100");
}

TEST_CASE("Gt and Lt compare the taint's value with the toleration's") {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"'Gt','value':'5'", "no"}, {"'Gt','value':'4'", "n1"},  {"'Lt','value':'5'", "no"},
      {"'Lt','value':'6'", "n1"}, {"'Gt','value':'04'", "no"}, {"'Near','value':'5'", "no"},
  };
  for (const auto& [toleration, expected] : cases) {
    Scene scene;
    scene.node("n1", {.spec = "'taints':[{'key':'grade','value':'5','effect':'NoSchedule'}]"});
    scene.pod("a", "bad", {.spec = "'tolerations':[{'key':'grade','operator':" + toleration + "}]"});
    CHECK_MESSAGE(scene.outcome() == expected, toleration);
  }
}

TEST_CASE("the fit of a pod in a gang, or of another scheduler's, is unknown") {
  const std::vector<std::pair<PodSketch, std::string>> cases{
      {{.spec = "'workloadRef':{'name':'train','podGroup':'workers'}"}, "gang"},
      {{.spec = "'schedulingGroup':{'podGroupName':'workers'}"}, "gang"},
      {{.labels = "'scheduling.x-k8s.io/pod-group':'workers'"}, "gang"},
      {{.spec = "'schedulerName':'volcano'"}, "the scheduler volcano, so any fit is a guess"},
  };
  for (const auto& [sketch, cause] : cases) {
    Scene scene;
    scene.node("n1");
    scene.pod("a", "bad", sketch);
    CHECK(scene.outcome() == "unknown");
    CHECK_MESSAGE(scene.reason().find(cause) != std::string::npos, scene.reason());
  }
}

TEST_CASE_FIXTURE(Scene, "a pending pod takes the room on the node that it is nominated to") {
  node("n1");
  pod("victim", "n1", {.cpu = "2", .metadata = "'deletionTimestamp':'2030-01-01T00:00:00Z'"});
  pod("urgent", "",
      {.cpu = "4",
       .status = "'nominatedNodeName':'n1','conditions':[{'type':'PodScheduled','reason':'Unschedulable'}]"});
  pod("a", "bad");
  CHECK(outcome() == "no");
}

}  // namespace draino::capacity::test
