#include "snapshot.hpp"

namespace draino::cli::testing {
namespace {

Objects blockedCluster(const std::string& annotations = {}) {
  const std::string record =
      R"("state":"blocked","triggers":["KernelDeadlock=True"],"drainStartedAt":"2020-01-01T00:00:00Z",)"
      R"("blockedAt":"2020-01-01T00:10:00Z","timesBlocked":1)";
  return cluster({tenant(), config("maxCordoned: 1", annotations), budget(0), lease(""),
                  node({"n3", true, "a", record}), pod({"stuck", "n3"})});
}

TEST_CASE("status shows the limits in use and what each node waits for") {
  const Ran ran = onSnapshot(blockedCluster(), {"status"});
  checkRan(ran, 0, "kube-system/draino, led by draino-0");
  checkRan(ran, 0, "7, with 1 cordoned (at most 3) and 0 draining (at most 10)");
  checkRan(ran, 0, "team/default   accepted   3       4               1/1        0/1\n");
  checkRan(ran, 0, "n1     held ");
  checkRan(ran, 0, "maxCordoned (1) is reached");
  checkRan(ran, 0, "n3     blocked ");
  checkRan(onSnapshot(blockedCluster(), {"status", "-n", "other"}), 0, "No node is in progress");
}

TEST_CASE("status tells one node's story") {
  const Ran ran = onSnapshot(blockedCluster(), {"status", "n3"});
  checkRan(ran, 0, "Selected by:   team/default\n");
  checkRan(ran, 0, "Triggered by:  KernelDeadlock=True\n");
  checkRan(ran, 0, "PodDisruptionBudget web allows no disruption");
  checkRan(onSnapshot(blockedCluster(), {"status", "node/x1"}), 0, "team/default (outside its grant)");
  checkRan(onSnapshot(blockedCluster(), {"status", "n9"}), 2, "there is no node");
}

TEST_CASE("status does not call a node healthy that someone cordoned") {
  std::string cordoned = node({"n3"});
  cordoned.replace(cordoned.find("false"), 5, "true");
  const Objects objects = cluster({tenant(), config(), cordoned});
  checkRan(onSnapshot(objects, {"status", "n3"}), 0,
           "unschedulable\nReason:        cordoned by someone else; no trigger");
  checkRan(onSnapshot(objects, {"status", "n2"}), 0, "State:         healthy");
}

TEST_CASE("status shows a node's state as it is, not as the plan has it") {
  const yaml::Node json = jsonOf(onSnapshot(cluster({tenant(), config()}), {"status", "-ojson"}));
  CHECK(json["nodes"].children.at(0)["state"].text == "pending");
  CHECK(json["cluster"]["cordons"]["used"].text == "0");
  CHECK(json["cluster"]["leader"].isNull());
}

TEST_CASE("status prefers the service's own reason while that is about the same state") {
  const auto published = [](const std::string& state) {
    const std::string entry = R"({"name":"n3","state":")" + state + R"(","reason":"webhook \u001b said no"})";
    const std::string status = R"({"version":1,"configs":[{"name":"default","nodes":[)" + entry + "]}]}";
    return onSnapshot(blockedCluster("draino/status: '" + status + "'"), {"status"});
  };
  checkRan(published("blocked"), 0, "said no");
  CHECK(published("blocked").out.find('\x1b') == std::string::npos);
  CHECK(published("cordoned").out.find("said no") == std::string::npos);
  checkRan(onSnapshot(blockedCluster("draino/status: '{['"), {"status"}), 0, "n3     blocked ");
}

TEST_CASE("status names the pods that the tenant's reason only counts") {
  const auto published = [](const std::string& members) {
    const std::string status = R"(draino/status: '{"version":1,"configs":[{"name":"default","nodes":[)"
                               R"({"name":"n3","state":"incomplete",)" +
                               members + "}]}]}'";
    std::string guest = pod({"guest", "n3", "1", "keep: x"});
    guest.replace(guest.find("team"), 4, "shop");
    return onSnapshot(
        cluster({tenant(), config("protectedPodAnnotations: keep", status), guest,
                 node({"n3", true, "a", R"("state":"incomplete","drainStartedAt":"2020-01-01T00:00:00Z")"})}),
        {"status"});
  };
  checkRan(published(R"("reason":"cut short...","otherPods":1)"), 0, "cut short...: shop/guest");
  checkRan(published(R"("reason":"all is said")"), 0, "all is said\n");
}

}  // namespace
}  // namespace draino::cli::testing
