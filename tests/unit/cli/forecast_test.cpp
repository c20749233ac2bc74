#include "snapshot.hpp"

namespace draino::cli::testing {
namespace {

/// So many nodes, in turn in two zones, and a pod elsewhere.
Objects fleet(int nodes, const std::string& keys, Objects more = {}) {
  for (int number = 1; number <= nodes; ++number) {
    std::string text = node({fmt::format("n{}", number)});
    more.push_back(text.insert(text.find("pool: a"), fmt::format("topology.kubernetes.io/zone: z{}, ", number % 2)));
  }
  more.insert(more.end(),
              {tenant("draino/allowed-nodes: pool=a, draino/allowed-actions: reboot"), node({"x1", false, "b"}),
               pod({"web", "x1"}), config("roll: r1, afterDrain: reboot, maxCordoned: 100%, " + keys)});
  return more;
}

Ran plan(const Objects& objects, const std::string& output,
         const std::string& times = "action=5m,podStart=0s,podStop=0s") {
  return onSnapshot(objects, {"plan", output, "--assume=" + times, "--action={name: reboot, annotate: {r: now}}",
                              "--cluster-max-cordoned=100%"});
}

std::string forecastInBrief(const Objects& objects) {
  const yaml::Node json = jsonOf(plan(objects, "-ojson"));
  const yaml::Node& forecast = json["forecasts"].children.at(0);
  std::string text;
  for (const char* key : {"seconds", "limitedBy", "raisedTo", "gainSeconds", "neverDrained", "late"})
    text += yaml::toJson(forecast[key]) + ' ';
  return text;
}

TEST_CASE("the forecast says when a roll ends, what sets its pace, and what raising that gains") {
  CHECK(forecastInBrief(fleet(6, "")) == R"(3300 "drainBuffer" "drainBuffer: 0s" 1500 [] false )");
  CHECK(forecastInBrief(fleet(6, "drainBuffer: 0s")) ==
        R"(1800 "maxConcurrentDrains" "maxConcurrentDrains: 2" 600 [] false )");
  CHECK(forecastInBrief(fleet(6, "drainBuffer: 0s, maxConcurrentDrains: 50%, soak: 1h, finishBy: 2020-01-01")) ==
        R"(8100 "soak" "soak: 0s" 7200 [] true )");
}

TEST_CASE("the forecast names the nodes that would never be drained, and goes on with the others") {
  const std::string keys = "drainBuffer: 0s, protectedPodAnnotations: keep";
  CHECK(forecastInBrief(fleet(3, keys, {pod({"kept", "n2", "1", "keep: me"})})) ==
        R"(600 "maxConcurrentDrains" "maxConcurrentDrains: 2" 0 ["n2"] false )");
  checkRan(plan(fleet(2, keys), "-A"), 0, "another limit would set the same pace");
}

TEST_CASE("the forecast draws the waves on a time line") {
  const Ran ran = plan(fleet(6, "drainBuffer: 0s, maxConcurrentDrains: 3, soak: 150s"), "-A");
  checkRan(ran, 0, "Forecast for team/default: 6 nodes in 20m");
  checkRan(ran, 0, "|########........................|");
  checkRan(ran, 0, "|........................########|");
}

TEST_CASE("a roll that is too large to run through ends when the whole run would have") {
  const Objects objects = fleet(3'601, "drainBuffer: 0s, maxConcurrentDrains: 4");
  const yaml::Node json = jsonOf(plan(objects, "-ojson"));
  const yaml::Node& forecast = json["forecasts"].children.at(0);
  CHECK(yaml::toJson(forecast["estimated"]) == "true");
  CHECK(yaml::toJson(forecast["seconds"]) == std::to_string((1 + 3'600 / 4) * 300));
  CHECK(forecast["neverDrained"].children.empty());
}

TEST_CASE("the forecast names what keeps a roll from ending") {
  checkRan(plan(fleet(2, ""), "-A", "action=2h"), 0, "It is held by: the timeout of the action reboot.");
  checkRan(plan(fleet(2, "", {pod({"a", "n1"}), pod({"b", "n2"}), budget(0)}), "-A"), 1,
           "It is held by: the budget of web in team.");
}

TEST_CASE("times that cannot be read are refused with their cause") {
  checkRan(plan(fleet(1, ""), "-A", "reboot=5m"), 2, "is not action=TIME");
  checkRan(plan(fleet(1, ""), "-A", "action=2d"), 2, "longer than 1d");
}

}  // namespace
}  // namespace draino::cli::testing
