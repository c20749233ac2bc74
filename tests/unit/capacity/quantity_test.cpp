#include "draino/model/quantity.hpp"

#include "scene.hpp"

namespace draino::capacity::test {

TEST_CASE("quantities are read exactly, rounded away from zero, and stop at a ceiling") {
  constexpr auto most = model::maxAmount;
  const std::vector<std::pair<std::string, model::Quantity>> cases{
      {"0", {0, 0}},
      {"250m", {1, 250}},
      {"1.5", {2, 1500}},
      {".5", {1, 500}},
      {"+2.", {2, 2000}},
      {"1n", {1, 1}},
      {"-1500m", {-2, -1500}},
      {"1.5Ki", {1536, 1536000}},
      {"0.1Ki", {103, 102400}},
      {"2G", {2000000000, 2000000000000}},
      {"12e2", {1200, 1200000}},
      {"1E+2", {100, 100000}},
      {"5e-4", {1, 1}},
      {"1E", {1000000000000000000, most}},
      {"8Ei", {most, most}},
      {"1e999", {most, most}},
      {"0e999", {0, 0}},
      {"1e-999", {1, 1}},
      {"1e99999", {most, most}},
      {std::string(200, '1'), {most, most}},
  };
  for (const auto& entry : cases) {
    CAPTURE(entry.first);
    CHECK(*model::parseQuantity(entry.first) == entry.second);
  }
  for (const std::string bad : {"", "Gi", ".", "1 Gi", "1gi", "1K", "1e", "1e+-2", "1.2.3", "--1"}) {
    CAPTURE(bad);
    CHECK_FALSE(model::parseQuantity(bad));
  }
  CHECK(model::formatMilli(1500) + " " + model::formatMilli(40000) + " " + model::formatMilli(5) == "1.5 40 0.005");
  CHECK(model::formatBytes(1610612736) + " " + model::formatBytes(100) + " " + model::formatBytes(most) ==
        "1.5Gi 100 4Ei");
}

TEST_CASE("a quantity that cannot be read is named") {
  CHECK(makePod("a", "n1", {.cpu = "lots"})->shape->unreadable == "cpu is not a quantity");
}

TEST_CASE("a pod's requests are counted as the scheduler counts them") {
  const auto init = [](const std::string& cpu, const std::string& policy = "") {
    return "{'name':'i','restartPolicy':'" + policy + "','resources':{'requests':{'cpu':'" + cpu + "'}}}";
  };
  const std::string resized = "'containerStatuses':[{'name':'app','resources':{'requests':{'cpu':'2'}}}]";
  const std::string podLevel = "'resources':{'requests':{'cpu':'3'}}";
  const auto podHas = [](const std::string& actual, const std::string& allocated) {
    return "'resources':{'requests':{'cpu':'" + actual + "'}},'allocatedResources':{'cpu':'" + allocated + "'}";
  };
  const std::string infeasible = ",'conditions':[{'type':'PodResizePending','reason':'Infeasible'}]";
  const std::vector<std::pair<PodSketch, int>> cases{
      {{.spec = "'initContainers':[" + init("3") + "," + init("2") + "]"}, 3000},
      {{.spec = "'initContainers':[" + init("2", "Always") + "]"}, 3000},
      {{.spec = "'initContainers':[" + init("2", "Always") + "," + init("3") + "]"}, 5000},
      {{.spec = "'initContainers':[" + init("4") + "," + init("2", "Always") + "]"}, 4000},
      {{.spec = "'overhead':{'cpu':'250m'},'resources':{'requests':{'cpu':2.5}}"}, 2750},
      {{.status = resized}, 2000},
      {{.cpu = "9", .status = resized + infeasible}, 2000},
      {{.spec = podLevel, .status = podHas("6", "3")}, 6000},
      {{.spec = podLevel, .status = podHas("2", "5")}, 5000},
      {{.spec = podLevel, .status = podHas("2", "2")}, 3000},
      {{.spec = podLevel, .status = podHas("2", "2") + infeasible}, 2000},
      {{.status = podHas("6", "6")}, 1000},
  };
  for (const auto& entry : cases) {
    CAPTURE(entry.first.spec + entry.first.status);
    CHECK(makePod("a", "n1", entry.first)->shape->requests.cpu == entry.second);
  }
}

TEST_CASE("the pods of a StatefulSet share one shape, and so do those of a DaemonSet") {
  const auto stateful = [](const std::string& name) {
    return makePod(name, "n1", {.spec = "'volumes':[{'persistentVolumeClaim':{'claimName':'data-" + name + "'}}]"});
  };
  const auto daemon = [](const std::string& node) {
    return makePod(
        "agent-" + node, node,
        {.spec = "'affinity':{'nodeAffinity':{'requiredDuringSchedulingIgnoredDuringExecution':" + onlyOn(node) + "}}",
         .metadata = "'ownerReferences':[{'kind':'DaemonSet','controller':true}]"});
  };
  CHECK(stateful("db-0")->shape == stateful("db-1")->shape);
  CHECK(daemon("n1")->shape == daemon("n2")->shape);
}

}  // namespace draino::capacity::test
